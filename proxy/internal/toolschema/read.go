package toolschema

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/outline"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// maxExample is the longest example that is worth its place in context.
const maxExample = 80

// keywordReader holds the keywords whose meaning depends on others.
type keywordReader struct {
	*node
	discriminator jsontext.Value
	// exclusive lists the bounds that a boolean, as in draft 4, makes exclusive.
	exclusive []string
	// conditional holds the then and else schemas.
	conditional []jsontext.Value
	// patterned holds the schemas of patternProperties.
	patterned []*node
	mediaType []byte
	encoded   bool
	// enumNames lists a name for each value of the enum.
	enumNames jsontext.Value
}

// read takes in the keywords of n itself. It follows no reference.
func (c *Converter) read(n *node) *node {
	if n.stage != unread {
		return n
	}
	n.stage, n.shape = read, &shape{origin: n}
	n.never = string(n.source.Raw) == "false"
	r := keywordReader{node: n}
	members := rawjson.NewReader(n.source.Raw)
	if members.Peek() != '{' {
		return n
	}
	for name := range members.Members() {
		if string(name) == "properties" {
			n.readProperties(members)
		} else if value := members.Value(); !r.readAnnotation(name, value) && !r.readConstraint(name, value) {
			c.readSubschemas(&r, name, value)
		}
	}
	r.finish()
	c.readConditionals(n, r.conditional)
	c.readUnions(n, r.discriminator)
	return n
}

func (n *node) nested(raw jsontext.Value) *node { return &node{source: n.source.Nested(raw)} }

func (n *node) nestedList(raw jsontext.Value) []*node {
	var list []*node
	for element := range rawjson.Elements(raw) {
		list = append(list, n.nested(element))
	}
	return list
}

func (n *node) readProperties(r *rawjson.Reader) {
	for name := range r.Members() {
		n.properties = append(n.properties, property{string(bytes.ToValidUTF8(name, []byte("\uFFFD"))), n.nested(r.Value())})
	}
	n.properties = distinct.By(n.properties, func(p property) string { return p.name })
}

func (r *keywordReader) readAnnotation(name []byte, value jsontext.Value) (known bool) {
	switch string(name) {
	case "title":
		r.title = text(value)
	case "description":
		r.description = text(value)
	case "default":
		r.defaultValue = value
	case "examples":
		for first := range rawjson.Elements(value) {
			return r.readAnnotation([]byte("example"), first)
		}
	case "example":
		if len(value) <= maxExample && string(value) != `"string"` {
			r.example = text(value)
		}
	case "nullable", "x-nullable":
		r.nullable = r.nullable || isSet(value)
	case "xml":
		r.xml = readXML(value)
	case "deprecated":
		r.deprecated = isSet(value)
	case "readOnly":
		r.readOnly = isSet(value)
	case "writeOnly":
		r.writeOnly = isSet(value)
	default:
		if !outline.NamesEnum(name) {
			return false
		}
		r.enumNames = value
	}
	return true
}

func (c *Converter) readSubschemas(r *keywordReader, name []byte, value jsontext.Value) {
	switch string(name) {
	case "$ref", "$dynamicRef", "$recursiveRef":
		if !rawjson.IsString(value) {
			return
		}
		resolve := r.source.ResolveDynamic
		if string(name) == "$ref" {
			resolve = r.source.Resolve
		}
		if d, ok := resolve(rawjson.String(value)); ok {
			r.parts = slices.Insert(r.parts, 0, c.definition(d))
		}
	case "allOf":
		r.parts = append(r.parts, r.nestedList(value)...)
	case "anyOf", "oneOf": // the variants of a published oneOf often overlap, so both become anyOf
		r.unions = append(r.unions, &union{variants: r.nestedList(value)})
	case "discriminator":
		r.discriminator = value
	case "then", "else":
		r.conditional = append(r.conditional, value)
	case "items", "prefixItems", "additionalItems":
		if value.Kind() == '[' {
			r.prefix = r.nestedList(value)
		} else if r.items == nil || string(name) == "items" {
			r.items = r.nested(value)
		}
	case "additionalProperties":
		r.others = r.nested(value)
	case "patternProperties":
		for pattern, schema := range rawjson.Members(value) {
			r.patterned = append(r.patterned, r.nested(schema))
			r.addRemark("Keys may match: " + pattern)
		}
	}
}

// explainNumbers adds a remark for what a number means, where the document says so only in keywords that are dropped.
func (r *keywordReader) explainNumbers() {
	if string(r.format) == `"unix-time"` && !bytes.Contains(r.description, []byte("epoch")) {
		r.addRemark("In seconds since the Unix epoch.")
	}
	names := slices.Collect(rawjson.Elements(r.enumNames))
	if len(names) == 0 || len(names) != len(r.enum) || r.enum[0].Kind() != '0' {
		return
	}
	pairs := make([]string, len(names))
	for i, name := range names {
		pairs[i] = string(r.enum[i]) + " = " + rawjson.String(name)
	}
	r.addRemark(strings.Join(pairs, ", "))
}

func (r *keywordReader) finish() {
	r.explainNumbers()
	for _, keyword := range r.exclusive {
		inclusive := "m" + keyword[len("exclusiveM"):]
		if at := slices.IndexFunc(r.limits, func(l limit) bool { return l.keyword == inclusive }); at >= 0 {
			r.limits[at].keyword = keyword
		}
	}
	if r.patterned != nil {
		r.others = anyOf(r.patterned, r.others)
	}
	if len(r.prefix) > 0 && r.items != nil { // draft-07 holds every element to "items"
		if string(r.items.source.Raw) == "false" {
			r.limits = append(r.limits, limit{"maxItems", strconv.Itoa(len(r.prefix))})
			r.items = nil
		} else {
			r.items = anyOf(r.prefix, r.items)
		}
	}
	isMedia := len(r.mediaType) > 0 && !r.encoded && !bytes.Contains(r.mediaType, []byte("json"))
	r.binary = r.binary || isMedia || string(r.format) == `"binary"`
	if string(r.format) == `"int-or-string"` {
		r.types, r.format = typeString|typeInteger, nil
	}
}

// anyOf returns the union of some variants and, if it is given and allows anything, one more.
func anyOf(variants []*node, more *node) *node {
	if more != nil && string(more.source.Raw) != "false" {
		variants = append(slices.Clip(variants), more)
	}
	if len(variants) == 1 {
		return variants[0]
	}
	n := madeOf()
	n.unions = []*union{{variants: variants}}
	return n
}

// readConditionals shows, as optional, the properties that only a then or an else declares.
func (c *Converter) readConditionals(n *node, branches []jsontext.Value) {
	for _, branch := range branches {
		n.properties = append(n.properties, c.read(n.nested(branch)).properties...)
		n.properties = distinct.By(n.properties, func(p property) string { return p.name })
	}
}

// readUnions takes null out of the unions of n, and makes a part of a variant that is left alone.
func (c *Converter) readUnions(n *node, discriminator jsontext.Value) {
	for _, u := range n.unions {
		u.variants = slices.DeleteFunc(u.variants, func(variant *node) bool {
			isNull := c.read(variant).isNull()
			n.nullable = n.nullable || isNull
			return isNull || variant.never
		})
	}
	tagged := c.readDiscriminator(n, discriminator)
	n.unions = slices.DeleteFunc(n.unions, func(u *union) bool {
		alone := len(u.variants) == 1 && !tagged
		if alone {
			n.parts = append(n.parts, u.variants[0])
		}
		return alone || len(u.variants) == 0
	})
}

// isNull reports whether the keywords of n itself allow only null.
func (n *node) isNull() bool {
	return n.types == typeNull || len(n.enum) == 1 && rawjson.IsAbsent(n.enum[0])
}
