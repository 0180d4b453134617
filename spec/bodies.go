package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	typeJSON      = "application/json"
	typeForm      = "application/x-www-form-urlencoded"
	typeMultipart = "multipart/form-data"
)

func (d *document) requestBody(v value) *Body {
	if v.absent() {
		return nil
	}
	return readCached(d.bodies, v, func(v value) *Body {
		target, o, err := d.dereference(v)
		body := &Body{Description: o.text("description"), Required: o.flag("required"), Media: d.content(o.get("content"))}
		switch schema := d.looseSchema(target, o); {
		case len(body.Media) > 0:
		case err != nil:
			d.warn(v, "the body is taken as any JSON: %v", err)
			body.Media = []Media{{Type: typeJSON}}
		case !schema.IsZero() || body.Required:
			body.Media = []Media{{Type: typeJSON, Schema: schema}}
		default:
			return nil
		}
		return body
	})
}

// looseSchema finds the schema of a body or response that has no "content":
// Swagger's "schema", or the object itself if a reference led to a schema.
func (d *document) looseSchema(v value, o object) Schema {
	if o.has("schema") {
		return d.bodySchema(o.get("schema"))
	}
	if slices.ContainsFunc([]string{"type", "properties", "allOf", "oneOf", "anyOf"}, o.has) {
		return d.schema(v)
	}
	return Schema{}
}

func (d *document) content(v value) []Media {
	var all []Media
	for _, m := range d.open(v).distinct() {
		o := d.open(m.value())
		all = append(all, Media{Type: cmp.Or(strings.TrimSpace(m.name), typeJSON), Schema: d.mediaSchema(o), PartEncodings: d.partEncodings(o)})
	}
	return all
}

// mediaSchema returns the schema of a media type's whole content.
func (d *document) mediaSchema(media object) Schema {
	if media.has("schema") || !media.has("itemSchema") {
		return d.bodySchema(media.get("schema"))
	}
	item := media.get("itemSchema")
	return d.schema(value{item.place, slices.Concat([]byte(`{"type":"array","items":`), item.raw, []byte("}"))})
}

func (d *document) partEncodings(o object) PartEncodings {
	var parts PartEncodings
	for _, property := range o.get("encoding").object() {
		if parts.Encoding == nil {
			parts.Encoding = map[string]Encoding{}
		}
		parts.Encoding[property.name] = d.encoding(property.value().object())
	}
	for element := range o.get("prefixEncoding").elements() {
		parts.PrefixEncoding = append(parts.PrefixEncoding, d.encoding(element.object()))
	}
	if o.has("itemEncoding") {
		parts.ItemEncoding = new(d.encoding(o.get("itemEncoding").object()))
	}
	return parts
}

func (d *document) encoding(o object) Encoding {
	e := Encoding{ContentType: o.text("contentType"), AllowReserved: o.flag("allowReserved"), PartEncodings: d.partEncodings(o)}
	if o.has("style") || o.has("explode") || o.has("allowReserved") || o.has("collectionFormat") {
		e.Style, e.Explode = d.style(o, InQuery)
	}
	return e
}

// successMedia reads the 2xx responses, or the default one if there are none.
func (d *document) successMedia(responses value, produces []string) []Media {
	all := d.open(responses).distinct()
	successes := slices.DeleteFunc(slices.Clone(all), func(m member) bool { return !strings.HasPrefix(m.name, "2") })
	slices.SortFunc(successes, func(a, b member) int { return cmp.Compare(a.name, b.name) })
	if fallback, found := all.find("default"); found && len(successes) == 0 {
		successes = object{fallback}
	}
	var media []Media
	positions := map[string]int{}
	for _, response := range successes {
		for _, offered := range readCached(d.responses, response.value(), d.response) {
			for _, m := range withEachType(offered, produces) {
				i, seen := positions[m.Type]
				switch {
				case !seen:
					positions[m.Type] = len(media)
					media = append(media, m)
				case media[i].Schema.IsZero():
					media[i] = m
				}
			}
		}
	}
	return media
}

// response gives Swagger's as one Media with no type, for [withEachType] to complete.
func (d *document) response(v value) []Media {
	target, o, err := d.dereference(v)
	if err != nil {
		d.warn(v, "%v", err)
	}
	if schema := d.looseSchema(target, o); !o.has("content") && (d.swagger || !schema.IsZero()) {
		return []Media{{Schema: schema}}
	}
	return d.content(o.get("content"))
}

// withEachType gives a Media with no type each of Swagger's "consumes" or "produces".
func withEachType(m Media, types []string) []Media {
	if m.Type != "" {
		return []Media{m}
	}
	if len(types) == 0 && !m.Schema.IsZero() {
		types = []string{typeJSON}
		if text(rawjson.Get(m.Schema.Raw, "format")) == "binary" {
			types = []string{"application/octet-stream"}
		}
	}
	var all []Media
	for _, mediaType := range types {
		m.Type = mediaType
		all = append(all, m)
	}
	return all
}
