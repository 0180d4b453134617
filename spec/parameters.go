package spec

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// Swagger's two locations that become the body.
const (
	inBody     Location = "body"
	inFormData Location = "formData"
)

// declaredParameter is a parameter as a document lists it. Its In is empty if it is unusable.
type declaredParameter struct {
	Parameter
	at place
}

type parameterKey struct {
	in   Location
	name string
}

func (p Parameter) key() parameterKey {
	switch p.In {
	case InHeader:
		return parameterKey{p.In, strings.ToLower(p.Name)}
	case inBody:
		return parameterKey{in: p.In}
	default:
		return parameterKey{p.In, p.Name}
	}
}

// declaredParameters merges the lists of a path item and one of its operations, and
// counts the entries that could not be read.
func (d *document) declaredParameters(item, operation object) (all []declaredParameter, unread int) {
	for _, owner := range []object{item, operation} {
		list := d.follow(owner.get("parameters"))
		if !list.absent() && list.raw.Kind() != '[' && len(list.object()) > 0 {
			d.warn(list, "the parameters are not a list, and are left out")
			unread++
		}
		if list.absent() && owner.has("parameters") { // a broken reference
			unread++
		}
		for element := range list.elements() {
			if p := readCached(d.parameters, element, d.parameter); p.In != "" {
				all = append(all, p)
			} else {
				unread++
			}
		}
	}
	return lastOfEach(all, declaredParameter.key), unread
}

// lacksParameters reports whether more parameters could not be read than the path key makes up for.
func lacksParameters(r route, declared []declaredParameter, unread int) bool {
	for _, v := range r.variables {
		if !slices.ContainsFunc(declared, func(p declaredParameter) bool { return p.Name == v.name || p.Name == v.alias }) {
			unread--
		}
	}
	return unread > 0
}

func (d *document) parameter(v value) declaredParameter {
	target, o, err := d.dereference(v)
	if err != nil {
		d.warn(v, "a parameter is left out: %v", err)
		return declaredParameter{}
	}
	p := Parameter{
		Name:          o.text("name"),
		In:            location(o.text("in")),
		Description:   o.text("description"),
		Required:      o.flag("required"),
		Deprecated:    o.flag("deprecated"),
		AllowEmpty:    o.flag("allowEmptyValue"),
		AllowReserved: o.flag("allowReserved"),
		MultiSegment:  o.flag("x-multi-segment") || o.flag("x-ms-skip-url-encoding"),
	}
	if p.In == "" || p.Name == "" && p.In != inBody {
		d.warn(v, `a parameter is left out: it needs a "name", and an "in" of path, query, header or cookie`)
		return declaredParameter{}
	}
	p.Style, p.Explode = d.style(o, p.In)
	if content := d.content(o.get("content")); len(content) > 0 {
		p.ContentType, p.Schema, p.Encoding = content[0].Type, content[0].Schema, content[0].Encoding
	} else if o.has("schema") {
		p.Schema = d.bodySchema(o.get("schema"))
	} else {
		p.Schema = d.schema(value{target.place, schemaOfParameter(o)})
	}
	p.MultiSegment = p.In == InPath && (p.MultiSegment || isResourceName(p.Schema))
	return declaredParameter{p, target.place}
}

// isResourceName spots the pattern, such as "shelves/[^/]+", that gRPC gateways
// give a parameter of several segments. An ARN has colons, and is one segment.
func isResourceName(s Schema) bool {
	pattern := text(rawjson.Get(s.Raw, "pattern"))
	return strings.Contains(pattern, "/[^/]+") && !strings.Contains(pattern, ":")
}

func location(written string) Location {
	for _, in := range []Location{InQuery, InPath, InHeader, InCookie, InQueryString, inBody, inFormData} {
		if strings.EqualFold(written, string(in)) {
			return in
		}
	}
	return ""
}

// stylesIn lists the styles of a location, its default first.
func stylesIn(in Location) []Style {
	switch in {
	case InPath:
		return []Style{StyleSimple, StyleLabel, StyleMatrix}
	case InHeader:
		return []Style{StyleSimple}
	case InCookie:
		return []Style{StyleForm, StyleCookie}
	default:
		return []Style{StyleForm, StyleSpaceDelimited, StylePipeDelimited, StyleDeepObject}
	}
}

// style reads how a parameter, or a property of a form, is written.
func (d *document) style(o object, in Location) (style Style, explode bool) {
	styles := stylesIn(in)
	if !o.has("style") && !o.has("explode") && (o.has("collectionFormat") || d.swagger && o.text("type") == "array") {
		return collectionStyle(o.text("collectionFormat"), styles[0])
	}
	style = Style(o.text("style"))
	explode = style == StyleForm || style == StyleCookie || style == StyleDeepObject || style == "" && styles[0] == StyleForm
	if o.has("explode") {
		explode = o.flag("explode")
	}
	if slices.Contains(styles, style) {
		return style, explode
	}
	if style != "" {
		d.warn(o.get("style"), "there is no style %q in the %s, so %q is used", style, in, styles[0])
	}
	return styles[0], explode
}

// placeParameters matches the declared parameters to the variables of the path key. It adds those
// that are not declared, and drops path parameters that the path lacks.
func (d *document) placeParameters(op *Operation, r route, declared []declaredParameter) []Parameter {
	wanted := map[parameterKey]variable{}
	for _, v := range r.variables {
		wanted[parameterKey{InPath, v.alias}] = v
	}
	for _, v := range r.variables {
		wanted[parameterKey{v.in, v.name}] = v
	}
	fixed, _ := url.ParseQuery(r.query) // what it cannot read hides no parameter
	var parameters []Parameter
	placed := map[parameterKey]bool{}
	add := func(p Parameter) {
		if !placed[p.key()] {
			placed[p.key()] = true
			parameters = append(parameters, p)
		}
	}
	for _, p := range declared {
		switch v, asked := wanted[p.key()]; {
		case p.In == inBody || p.In == inFormData:
		case asked:
			add(v.fill(p.Parameter))
		case p.In == InPath && slices.Contains(d.hostParameters, p.Name):
		case p.In == InPath:
			d.warn(op, "the path parameter %q is not in the path, and is left out", p.Name)
		case p.In != InQuery || !fixed.Has(p.Name):
			add(p.Parameter)
		}
	}
	for _, v := range r.variables {
		if v.in == InPath && !placed[parameterKey{v.in, v.name}] {
			d.warn(op, "the path parameter %q is not declared, and is taken as a string", v.name)
		}
		add(v.fill(Parameter{Schema: Schema{Raw: jsontext.Value(`{"type":"string"}`)}}))
	}
	return parameters
}

// fill makes p the parameter that v asks for.
func (v variable) fill(p Parameter) Parameter {
	if p.In != v.in {
		p.In, p.Style, p.Explode = v.in, stylesIn(v.in)[0], v.in == InQuery
	}
	p.Name = v.name
	p.Required = p.Required || !v.optional
	p.MultiSegment = v.in == InPath && (p.MultiSegment || v.multiSegment)
	if v.form != "" {
		p.Description = strings.TrimSpace(p.Description + " Written as " + v.form)
	}
	return p
}
