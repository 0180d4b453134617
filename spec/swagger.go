package spec

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// This file restates Swagger 2's parameters in OpenAPI 3's terms. Its forms are
// also accepted in later documents, where half-done conversions leave them.

func collectionStyle(format string, usual Style) (style Style, explode bool) {
	switch format {
	case "ssv":
		return StyleSpaceDelimited, false
	case "tsv":
		return StyleTabDelimited, false
	case "pipes":
		return StylePipeDelimited, false
	default:
		return usual, format == "multi"
	}
}

// schemaOfParameter gathers the schema keywords that stand on the parameter itself.
func schemaOfParameter(parameter object) jsontext.Value {
	schema := []byte{'{'}
	for _, m := range parameter.distinct() {
		switch m.name {
		case "type", "format", "items", "default", "enum", "pattern", "multipleOf", "uniqueItems", "properties", "x-nullable",
			"maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum", "maxLength", "minLength", "maxItems", "minItems":
			schema = rawjson.AppendMember(schema, m.name, m.raw)
		}
	}
	if len(schema) == 1 {
		return nil
	}
	schema = withBinaryFile(append(schema, '}'))
	if items := rawjson.Get(schema, "items"); items != nil {
		schema = rawjson.With(schema, "items", withBinaryFile(items))
	}
	return schema
}

func withBinaryFile(schema jsontext.Value) jsontext.Value {
	if text(rawjson.Get(schema, "type")) != "file" {
		return schema
	}
	return rawjson.With(rawjson.With(schema, "type", []byte(`"string"`)), "format", []byte(`"binary"`))
}

// bodySchema is the schema at v, which in Swagger may be of type "file".
func (d *document) bodySchema(v value) Schema {
	if d.swagger {
		v.raw = withBinaryFile(v.raw)
	}
	return d.schema(v)
}

func isFile(schema jsontext.Value) bool {
	return text(rawjson.Get(schema, "format")) == "binary" || text(rawjson.Get(schema, "items", "format")) == "binary"
}

// swaggerBody makes a body of the parameters that are "in" body or formData.
func (d *document) swaggerBody(op *Operation, declared []declaredParameter, consumes []string) *Body {
	var fields []declaredParameter
	var body *Body
	for _, p := range declared {
		switch p.In {
		case inFormData:
			fields = append(fields, p)
		case inBody:
			body = &Body{Description: p.Description, Required: p.Required, Media: withEachType(Media{Schema: p.Schema}, consumes)}
		}
	}
	switch {
	case body == nil && len(fields) > 0:
		return d.formBody(fields, consumes)
	case len(fields) > 0:
		d.warn(op, "it has both a body and formData parameters, and the formData ones are left out")
	}
	if body != nil && len(body.Media) == 0 {
		body.Media = []Media{{Type: typeJSON}}
	}
	return body
}

func (d *document) formBody(fields []declaredParameter, consumes []string) *Body {
	properties, required := []byte{'{'}, []byte{'['}
	encoding := map[string]Encoding{}
	hasFile := false
	for _, p := range fields {
		schema := p.Schema.Raw
		if !rawjson.IsObject(schema) {
			schema = jsontext.Value("{}")
		}
		if p.Description != "" {
			schema = rawjson.With(schema, "description", rawjson.AppendString(nil, p.Description))
		}
		properties = rawjson.AppendMember(properties, p.Name, schema)
		if p.Required {
			required = append(rawjson.AppendString(required, p.Name), ',')
		}
		if isFile(schema) {
			hasFile = true
		} else if text(rawjson.Get(schema, "type")) == "array" {
			encoding[p.Name] = Encoding{Style: p.Style, Explode: p.Explode}
		}
	}
	body := &Body{Required: len(required) > 1}
	schema := rawjson.AppendMember([]byte(`{"type":"object"`), "properties", append(properties, '}'))
	if body.Required {
		schema = rawjson.AppendMember(schema, "required", append(required[:len(required)-1], ']'))
	}
	if len(encoding) == 0 {
		encoding = nil
	}
	form := Media{Schema: d.schema(value{fields[0].at, append(schema, '}')}), PartEncodings: PartEncodings{Encoding: encoding}}
	body.Media = withEachType(form, formTypes(consumes, hasFile))
	return body
}

// formTypes picks those of an operation's "consumes" that can carry its form.
func formTypes(consumes []string, hasFile bool) []string {
	types := slices.DeleteFunc(slices.Clone(consumes), func(mediaType string) bool {
		mediaType = strings.ToLower(mediaType)
		return !strings.HasPrefix(mediaType, typeMultipart) && (hasFile || !strings.HasPrefix(mediaType, typeForm))
	})
	switch {
	case len(types) > 0:
		return types
	case hasFile:
		return []string{typeMultipart}
	default:
		return []string{typeForm}
	}
}
