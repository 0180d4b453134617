package overlay

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// node is a JSON value in a document. It is split into its children only when they are asked for.
type node struct {
	// raw is the value as it was read. Once isChanged is set, only its first byte still holds.
	raw    jsontext.Value
	parent *node
	// name is set if the parent is an object. Two of its members may have the same name.
	name string
	// split holds the children once isSplit is set. While hasRemoved is set, some of them are removed ones.
	split                 []*node
	isSplit, isChanged    bool
	isRemoved, hasRemoved bool
	// byName finds the members of a large object, removed ones too. It is nil until it is needed.
	byName map[string][]*node
	// index is set once a target has searched below the node.
	index *index
	// decoded caches the result of decode.
	decoded any
}

func (n *node) isObject() bool { return n.raw[0] == '{' }

func (n *node) isArray() bool { return n.raw[0] == '[' }

func (n *node) isNull() bool { return n.raw[0] == 'n' }

func (n *node) isPrimitive() bool { return !n.isObject() && !n.isArray() }

// kind names the node's type for a message.
func (n *node) kind() string {
	switch {
	case n.isObject():
		return "an object"
	case n.isArray():
		return "a list"
	default:
		return "a single value"
	}
}

// children returns the members of an object, or the elements of an array.
func (n *node) children() []*node {
	n.splitTo(1)
	if n.hasRemoved {
		n.split = slices.DeleteFunc(n.split, func(child *node) bool { return child.isRemoved })
		n.hasRemoved = false
	}
	return n.split
}

// splitTo splits a node that is still whole, down to that many levels. It reads each byte once,
// where splitting one level at a time would read it again for each.
func (n *node) splitTo(levels int) {
	if !n.isSplit && !n.isPrimitive() {
		n.read(rawjson.NewReader(n.raw), levels)
	}
}

// read takes the reader's next value as n's own.
func (n *node) read(r *rawjson.Reader, levels int) {
	start := r.Offset()
	readChild := func(name []byte) {
		child := &node{parent: n, name: string(name)}
		child.read(r, levels-1)
		n.split = append(n.split, child)
	}
	n.isSplit = levels > 0
	switch {
	case n.isSplit && r.Peek() == '{':
		for name := range r.Members() {
			readChild(name)
		}
	case n.isSplit && r.Peek() == '[':
		for range r.Elements() {
			readChild(nil)
		}
	default:
		r.Value()
	}
	n.raw = r.Since(start)
}

// members returns every member that has the name.
func (n *node) members(name string) []*node {
	const mostScanned = 32
	if !n.isObject() {
		return nil
	}
	n.splitTo(1)
	candidates := n.split
	if len(n.split) > mostScanned {
		if n.byName == nil {
			n.byName = make(map[string][]*node, len(n.split))
			for _, child := range n.split {
				n.byName[child.name] = append(n.byName[child.name], child)
			}
		}
		candidates = n.byName[name]
	}
	var found []*node
	for _, child := range candidates {
		if child.name == name && !child.isRemoved {
			found = append(found, child)
		}
	}
	return found
}

func (n *node) add(name string, raw jsontext.Value) {
	child := &node{raw: raw, parent: n, name: name}
	n.splitTo(1)
	n.split = append(n.split, child)
	if n.byName != nil {
		n.byName[name] = append(n.byName[name], child)
	}
	n.markChanged()
	child.addToIndexes()
}

// replace gives a primitive another value.
func (n *node) replace(raw jsontext.Value) {
	*n = node{raw: raw, parent: n.parent, name: n.name}
	n.parent.markChanged()
	n.addToIndexes()
}

func (n *node) remove() {
	n.isRemoved, n.parent.hasRemoved = true, true
	n.parent.markChanged()
}

// isWithin reports whether n is still in the document, at or below top.
func (n *node) isWithin(top *node) bool {
	for n != top && n != nil && !n.isRemoved {
		n = n.parent
	}
	return n == top
}

func (n *node) markChanged() {
	for ; n != nil; n = n.parent {
		n.isChanged, n.decoded = true, nil
	}
}

func (n *node) appendJSON(out []byte) []byte {
	if !n.isChanged {
		return append(out, n.raw...)
	}
	out = append(out, n.raw[0])
	for i, child := range n.children() {
		if i > 0 {
			out = append(out, ',')
		}
		if n.isObject() {
			out = append(rawjson.AppendString(out, child.name), ':')
		}
		out = child.appendJSON(out)
	}
	if n.isObject() {
		return append(out, '}')
	}
	return append(out, ']')
}

// decode returns the value in the form that the JSONPath library evaluates filters on.
func (n *node) decode() any {
	if n.decoded != nil {
		return n.decoded
	}
	switch n.raw.Kind() {
	case '{':
		object := make(map[string]any, len(n.children()))
		for _, child := range n.children() {
			object[child.name] = child.decode()
		}
		n.decoded = object
	case '[':
		array := make([]any, len(n.children()))
		for i, child := range n.children() {
			array[i] = child.decode()
		}
		n.decoded = array
	case '"':
		n.decoded = rawjson.String(n.raw)
	case '0':
		n.decoded, _ = strconv.ParseFloat(string(n.raw), 64) // The library compares numbers as floats.
	case 't', 'f':
		n.decoded = rawjson.IsTrue(n.raw)
	}
	return n.decoded
}

// path returns the names that lead from the root to n. That of an element is empty.
func (n *node) path() []string {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.path(), n.name)
}

// String returns a JSONPath that selects n.
func (n *node) String() string {
	switch {
	case n.parent == nil:
		return "$"
	case n.parent.isArray():
		return n.parent.String() + "[" + strconv.Itoa(slices.Index(n.parent.children(), n)) + "]"
	default:
		return n.parent.String() + nameSegment(n.name)
	}
}
