package toolschema

import (
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

const (
	fileProperties = `"properties":{"filename":{"type":"string"},"contentType":{"type":"string"},` +
		`"base64":{"type":"string","description":"The file's bytes. Give this or text."},"text":{"type":"string"}}`
	pathProperty = `"path":{"type":"string","description":"A local file to send, in place of base64 or text"}`
	fileSchema   = `{"type":"object",` + fileProperties + `}`
	// A field with no type is a file in OpenAPI 3.1, and any value in many documents.
	fileOrValueSchema = `{"type":["object","string"],` + fileProperties + `}`
)

// isBinary reports whether a settled node can be a file's bytes, or a list of such.
func (c *Converter) isBinary(n *node) bool {
	binary := func(n *node) bool { return n.binary }
	return slices.ContainsFunc(c.alternatives(n), func(n *node) bool {
		return n.binary || n.items != nil && slices.ContainsFunc(c.alternatives(c.settle(n.items)), binary)
	})
}

// file returns the file object, or a list of them, to stand in place of a settled node.
func (c *Converter) file(replaced *node, schema string, list bool) *node {
	if c.offersPaths {
		schema = strings.Replace(schema, `"properties":{`, `"properties":{`+pathProperty+`,`, 1)
	}
	if list {
		schema = `{"type":"array","items":` + schema + `}`
	}
	n := c.settle(&node{source: spec.Schema{Raw: []byte(schema)}})
	n.description, n.deprecated, n.mandatory = replaced.description, replaced.deprecated, replaced.mandatory
	return n
}

// fileInPlaceOf returns the file, or the list of files, for a settled node that is binary or has no type.
func (c *Converter) fileInPlaceOf(n *node) *node {
	schema := fileSchema
	if n.isUntyped() || n.items != nil && c.settle(n.items).isUntyped() {
		schema = fileOrValueSchema
	}
	return c.file(n, schema, c.possibleTypes(n)&typeArray != 0)
}

// withFileItems returns a copy of a settled array in which the binary and untyped items take files.
func (c *Converter) withFileItems(array *node) *node {
	n := &node{stage: settled, annotations: array.annotations, shape: array.shape}
	n.ownShape()
	n.prefix = c.asFiles(array.prefix)
	if array.items == nil {
		return n
	}
	items := []*node{c.settle(array.items)}
	if len(array.prefix) > 0 && len(array.items.unions) == 1 { // read has joined the prefix to the items
		items = array.items.unions[0].variants
	}
	n.items = anyOf(c.asFiles(items), nil)
	return n
}

func (c *Converter) asFiles(nodes []*node) []*node {
	nodes = slices.Clone(nodes)
	for i, n := range nodes {
		if c.settle(n).binary || n.isUntyped() {
			nodes[i] = c.fileInPlaceOf(n)
		}
	}
	return nodes
}

// withFileFields returns a copy of a settled node in which the named properties take files.
func (c *Converter) withFileFields(root *node, fields []string) *node {
	originals := c.alternatives(root)
	copies := map[*node]*node{}
	for _, original := range originals {
		copies[original] = &node{stage: settled, annotations: original.annotations, shape: original.shape}
	}
	undeclared := slices.Clone(fields)
	for original, n := range copies {
		n.ownShape()
		n.properties = slices.Clone(n.properties)
		for i, p := range n.properties {
			if slices.Contains(fields, p.name) {
				n.properties[i].node = c.fileInPlaceOf(c.settle(p.node))
				undeclared = slices.DeleteFunc(undeclared, func(name string) bool { return name == p.name })
			}
		}
		n.unions = nil
		for _, u := range original.unions {
			variants := make([]*node, len(u.variants))
			for i, variant := range u.variants {
				variants[i] = copies[variant]
			}
			n.unions = append(n.unions, &union{variants: variants})
		}
	}
	n := copies[root]
	for _, name := range distinct.Values(undeclared) {
		n.properties = append(n.properties, property{name, c.file(madeOf(), fileSchema, false)})
		n.types |= typeObject
	}
	return n
}
