package request

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/toolschema"
)

// xmlNote tells a model how to give an XML body. root is empty if the schema does not name it.
func xmlNote(root string) string {
	if root == "" {
		return `Sent as XML. Give {"ROOT": these fields}, where ROOT is the root element's name, or the document as text.`
	}
	return "Sent as XML with the root element " + root + ". Give its content as shown here, or the document as text."
}

// encodeXML writes an object or an array as a document, by the "xml" keywords of its schema.
// fallbackName is for a root that the schema does not name, and may be empty.
func encodeXML(argument, fallbackName string, tree *toolschema.Tree, value jsontext.Value) (content, error) {
	rootName := fallbackName
	if tree != nil {
		rootName = cmp.Or(tree.XML.Name, tree.Component, fallbackName)
	}
	root := xmlValue{name: []byte(rootName), tree: tree, value: value}
	// An object of one member may be the root by its name.
	if members := root.appendMembers(nil); len(members) == 1 {
		only := members[0]
		isDeclared := tree != nil && only.position < len(tree.Members)
		switch {
		case !isDeclared && (rootName == "" || rootName == string(only.name)) && isStructured(only.value):
			root.name, root.value = only.name, only.value
		case isDeclared && (rootName == "" || root.keywords().Node == toolschema.XMLNone) && rawjson.IsObject(only.value):
			root = only
		}
	}
	if len(root.name) == 0 {
		return content{}, fmt.Errorf(`%s is sent as XML, and the API's description does not name its root element; give {"ROOT": ...}, or the document as text`, argument)
	}
	return writePooled(2*len(value), func(dst []byte) ([]byte, error) {
		w := xmlWriter{out: dst}
		if err := w.element(root); err != nil {
			return nil, fmt.Errorf("%s cannot be sent as XML: %w", argument, err)
		}
		return w.out, nil
	})
}

// xmlValue is a value with its schema, and the name that it has unless the schema gives another.
type xmlValue struct {
	name  []byte
	tree  *toolschema.Tree
	value jsontext.Value
	// position is that of a member among its object's properties.
	position int
}

func (v xmlValue) keywords() toolschema.XML {
	if v.tree == nil {
		return toolschema.XML{}
	}
	return v.tree.XML
}

func (v xmlValue) node() toolschema.XMLNode {
	switch {
	case v.tree != nil && v.tree.XML.Node != "":
		return v.tree.XML.Node
	case v.value[0] == '[':
		return toolschema.XMLNone
	}
	return toolschema.XMLElement
}

// appendMembers appends those of an object in the schema's order, which an XML schema usually insists on.
func (v xmlValue) appendMembers(list []xmlValue) []xmlValue {
	if v.value[0] != '{' {
		return list
	}
	start := len(list)
	r := rawjson.NewReader(v.value)
	for name := range r.Members() {
		position := v.tree.Position(string(name))
		list = append(list, xmlValue{name, v.tree.MemberAt(position), r.Value(), position})
	}
	if v.tree != nil {
		slices.SortStableFunc(list[start:], func(a, b xmlValue) int { return a.position - b.position })
	}
	return list
}
