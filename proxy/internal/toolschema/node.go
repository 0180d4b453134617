package toolschema

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// A node is one place where a schema stands. It is read, then settled, each when
// first needed, so a question about the top of a schema does not pay for the rest.
type node struct {
	source spec.Schema
	stage  stage
	// component is the name of the definition that this node is, if it is one.
	component string
	// parts are what the node refers to or is made of: $ref and allOf.
	parts []*node
	// generation counts the overrides that led here. See [Converter.override].
	generation uint8
	// tag is set on the variants of a schema that has a discriminator.
	tag *tag
	// mandatory is "required": true written on a property itself.
	mandatory bool
	// tree is set once [Converter.Tree] has reached the node.
	tree *Tree

	annotations
	*shape
}

type stage uint8

const (
	unread   stage = iota
	read           // annotations and shape hold the node's own keywords
	settling       // its parts are being merged in
	settled        // annotations and shape hold all that applies
)

// annotations are what one use of a shape says about it. Texts are JSON strings.
type annotations struct {
	title, description    jsontext.Value
	defaultValue, example jsontext.Value
	xml                   *XML

	nullable, deprecated, readOnly, writeOnly bool
	// never is the schema false.
	never bool
}

// A shape is the constraints of a schema. Nodes that differ only in their annotations
// share one, which is how repeats and cycles are seen.
type shape struct {
	// origin is the node that the shape was made for.
	origin *node

	types           typeSet
	enum            []jsontext.Value
	format, pattern jsontext.Value
	limits          []limit
	binary          bool

	properties []property
	required   []string
	// others is the schema of the members that properties does not name.
	others *node

	items  *node
	prefix []*node

	// remark is a rule that no portable keyword can state, as a JSON string.
	remark jsontext.Value
	unions []*union
}

type property struct {
	name string
	node *node
}

// A limit is a numeric keyword, such as maxLength, or uniqueItems.
type limit struct{ keyword, value string }

// A union is an anyOf or a oneOf, or the subtypes that a discriminator implies.
type union struct {
	variants []*node
	subtypes bool
}

// onlyTypes reports whether s constrains nothing but the type.
func (s *shape) onlyTypes() bool {
	return s.isLeaf() && s.format == nil && s.pattern == nil && s.remark == nil && !s.binary && len(s.limits)+len(s.required) == 0
}

// isLeaf reports whether s is sure to be short.
func (s *shape) isLeaf() bool {
	return s.others == nil && s.items == nil && len(s.enum)+len(s.properties)+len(s.prefix)+len(s.unions) == 0
}

// ownShape gives n a copy of its shape, so that its fields can be replaced.
func (n *node) ownShape() {
	own := *n.shape
	own.origin = n
	n.shape = &own
}

type direction bool

const (
	forInput  direction = true
	forOutput direction = false
)

// hidden reports whether a settled property is left out.
func (n *node) hidden(d direction) bool { return n.never || d == forInput && n.readOnly }

// definition returns the one node of a definition.
func (c *Converter) definition(d *spec.Definition) *node {
	n := c.definitions[d]
	if n == nil {
		n = &node{source: d.Schema, component: d.Name}
		c.definitions[d] = n
	}
	return n
}

// madeOf returns a node that stands for allOf the parts.
func madeOf(parts ...*node) *node {
	n := &node{stage: read, parts: parts}
	n.shape = &shape{origin: n}
	return n
}
