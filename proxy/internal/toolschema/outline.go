package toolschema

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Outline is what building a request needs to know of the top of a schema.
type Outline struct {
	// Structured is set if only an object or an array (or null) can stand here.
	Structured bool
	// Text is set if only a string (or null) can stand here.
	Text bool
	// Binary is set if the value is a file's bytes, or a list of such.
	Binary bool
	// Default is nil if there is none that the schema allows.
	Default jsontext.Value
	// Enum lists the only values that can stand here, if the schema does.
	Enum []jsontext.Value
	// Properties are an object's writable ones, its variants' included.
	Properties []Property
}

// Property is a property in an [Outline]. Structured and Binary mean what they do there.
type Property struct {
	Name       string
	Required   bool
	Structured bool
	Binary     bool
	// Untyped is set if the schema says nothing of the value, or of the items of a list. That is
	// how OpenAPI 3.1 writes a file in a multipart body.
	Untyped bool
}

// Outline looks one level into s. Keep the answer rather than ask on each call.
func (c *Converter) Outline(s spec.Schema) Outline {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.settle(&node{source: s})
	types := c.possibleTypes(n)
	outline := Outline{
		Structured: types.structured(), Text: c.isText(n), Binary: c.isBinary(n),
		Default: n.defaultValue, Enum: n.enum,
	}
	places := map[string]int{}
	for _, variant := range c.alternatives(n) {
		for _, p := range variant.properties {
			if c.settle(p.node).hidden(forInput) {
				continue
			}
			at, seen := places[p.name]
			if !seen {
				at = len(outline.Properties)
				places[p.name] = at
				outline.Properties = append(outline.Properties, Property{Name: p.name, Structured: true, Untyped: true})
			}
			found := &outline.Properties[at]
			found.Required = found.Required || p.node.mandatory || slices.Contains(variant.required, p.name)
			found.Structured = found.Structured && c.possibleTypes(p.node).structured()
			found.Binary = found.Binary || c.isBinary(p.node)
			found.Untyped = found.Untyped && (p.node.isUntyped() || p.node.items != nil && c.settle(p.node.items).isUntyped())
		}
	}
	return outline
}

// isUntyped reports whether a settled node allows any value, and hints at none.
func (n *node) isUntyped() bool {
	return n.types == 0 && n.onlyTypes() && n.likelyType() == 0
}
