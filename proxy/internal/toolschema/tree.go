package toolschema

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Tree is what building a request needs to know of a schema at every depth. It may have cycles,
// and never changes. Its methods take nil for a value that the schema does not describe.
type Tree struct {
	// Integer is set if a number here must be whole.
	Integer bool
	// Text is set if only a string (or null) can stand here, and Untyped if the schema says nothing of the value.
	Text, Untyped bool
	// AlwaysBase64 is set if the schema's format says that a string here is Base64. Base64 is also set
	// if only its description does.
	Base64, AlwaysBase64 bool
	XML                  XML
	// Component is the name of the component that the schema is or refers to, if any.
	Component string
	// Members are an object's properties in the schema's order, its variants' included.
	Members []Member

	others, items *Tree
	prefix        []*Tree
}

// Member is a property in a [Tree].
type Member struct {
	Name string
	*Tree
}

// Member returns the tree of an object's member.
func (t *Tree) Member(name string) *Tree { return t.MemberAt(t.Position(name)) }

// MemberAt is Member for a result of Position.
func (t *Tree) MemberAt(position int) *Tree {
	switch {
	case t == nil:
		return nil
	case position < len(t.Members):
		return t.Members[position].Tree
	}
	return t.others
}

// Position returns the index of a name in Members, or their number if it is not among them.
func (t *Tree) Position(name string) int {
	if t == nil {
		return 0
	}
	if i := slices.IndexFunc(t.Members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return i
	}
	return len(t.Members)
}

// Item returns the tree of an array's item.
func (t *Tree) Item(index int) *Tree {
	switch {
	case t == nil:
		return nil
	case index < len(t.prefix):
		return t.prefix[index]
	}
	return t.items
}

// XML is a schema's "xml" keyword, in the terms of OpenAPI 3.2.
type XML struct {
	Name, Namespace, Prefix string
	// Node is empty if the document leaves it to the default.
	Node XMLNode
}

// XMLNode is the kind of node that a value becomes.
type XMLNode string

// The kinds of node. A value of XMLNone has no node of its own, and its content stands in its parent.
const (
	XMLElement   XMLNode = "element"
	XMLAttribute XMLNode = "attribute"
	XMLText      XMLNode = "text"
	XMLCData     XMLNode = "cdata"
	XMLNone      XMLNode = "none"
)

func readXML(keyword jsontext.Value) *XML {
	x := &XML{}
	for name, value := range rawjson.Members(keyword) {
		switch {
		case name == "name":
			x.Name = rawjson.String(value)
		case name == "namespace":
			x.Namespace = rawjson.String(value)
		case name == "prefix":
			x.Prefix = rawjson.String(value)
		case name == "nodeType":
			x.Node = XMLNode(rawjson.String(value))
		case name == "attribute" && isSet(value):
			x.Node = XMLAttribute
		case name == "wrapped" && isSet(value):
			x.Node = XMLElement
		case name == "x-ms-text" && isSet(value):
			x.Node = XMLText
		}
	}
	return x
}

// mergeXML fills in what own leaves out. Either may be nil.
func mergeXML(own, inherited *XML) *XML {
	if own == nil || inherited == nil {
		return cmp.Or(own, inherited)
	}
	return &XML{
		Name: cmp.Or(own.Name, inherited.Name), Namespace: cmp.Or(own.Namespace, inherited.Namespace),
		Prefix: cmp.Or(own.Prefix, inherited.Prefix), Node: cmp.Or(own.Node, inherited.Node),
	}
}

// Tree reads s and all that it refers to. Keep the answer rather than ask on each call.
func (c *Converter) Tree(s spec.Schema) *Tree {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tree(&node{source: s})
}

func (c *Converter) tree(n *node) *Tree {
	if n == nil {
		return nil
	}
	if n.tree != nil {
		return n.tree
	}
	c.settle(n)
	t := &Tree{Integer: c.possibleTypes(n)&typeNumber == typeInteger, Component: n.componentName()}
	t.Text, t.Untyped = c.isText(n), n.isUntyped()
	t.Base64, t.AlwaysBase64 = t.Text && n.mayBeBase64(), n.hasBase64Format()
	n.tree = t
	if n.xml != nil {
		t.XML = *n.xml
	}
	for _, variant := range c.alternatives(n) {
		for _, p := range variant.properties {
			t.Members = append(t.Members, Member{p.name, c.tree(p.node)})
		}
		t.others = cmp.Or(t.others, c.tree(variant.others))
		t.items = cmp.Or(t.items, c.tree(variant.items))
		for _, item := range variant.prefix[min(len(t.prefix), len(variant.prefix)):] {
			t.prefix = append(t.prefix, c.tree(item))
		}
	}
	t.Members = distinct.By(t.Members, func(m Member) string { return m.Name })
	return t
}

// XMLRoot returns the name that s gives the root of an XML document, or "".
func (c *Converter) XMLRoot(s spec.Schema) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.settle(&node{source: s})
	if n.xml != nil && n.xml.Name != "" {
		return n.xml.Name
	}
	return n.componentName()
}

// componentName returns the name of the component that a node is, or that its first part is.
func (n *node) componentName() string {
	if n.component == "" && len(n.parts) > 0 {
		return n.parts[0].component
	}
	return n.component
}
