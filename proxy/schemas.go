package proxy

import (
	"slices"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// schemaNames leaves out, once a filter or a policy has removed anything, the schemas that none of the tools reaches.
func (p *Proxy) schemaNames(tools []*tool) []string {
	if len(tools) == len(p.api.Operations) {
		return p.api.SchemaNames()
	}
	used := schemaWalker{seen: map[*spec.Definition]bool{}}
	for _, t := range tools {
		for _, argument := range t.inputs().Describe() {
			used.pending = append(used.pending, argument.Schema)
		}
		for _, response := range t.op.Detail().Responses {
			used.pending = append(used.pending, response.Schema)
		}
	}
	for len(used.pending) > 0 {
		next := used.pending[0]
		used.pending = used.pending[1:]
		used.walk(next, rawjson.NewReader(next.Raw), "")
	}
	return slices.DeleteFunc(slices.Clone(p.api.SchemaNames()), func(name string) bool {
		definition, _ := p.api.Schema(name)
		return !used.seen[definition]
	})
}

// schemaWalker collects the definitions that schemas refer to.
type schemaWalker struct {
	seen    map[*spec.Definition]bool
	pending []spec.Schema
}

// walk reads the value that stands under the key parent in schema.
func (c *schemaWalker) walk(schema spec.Schema, r *rawjson.Reader, parent string) {
	if r.Peek() == '[' {
		for range r.Elements() {
			c.walk(schema, r, "")
		}
		return
	}
	for key := range r.Members() {
		var found *spec.Definition
		switch isString := r.Peek() == '"'; {
		case isString && string(key) == "$ref":
			found, _ = schema.Resolve(rawjson.String(r.Value()))
		case isString && (string(key) == "$dynamicRef" || string(key) == "$recursiveRef"):
			found, _ = schema.ResolveDynamic(rawjson.String(r.Value()))
		case isString && parent == "mapping":
			found, _ = schema.ResolveMapping(rawjson.String(r.Value()))
		default:
			c.walk(schema, r, string(key))
		}
		if found != nil && !c.seen[found] {
			c.seen[found] = true
			c.pending = append(c.pending, found.Schema)
		}
	}
}
