package excerpt

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// sketch returns the body's structure in a small part of budget, with a type's name in place of each
// value and an array's first item standing for all. It is what a caller needs to write a narrower filter.
func (b *Body) sketch(budget int) jsontext.Value {
	const deepest, widest = 5, 100
	s := sketcher{Body: b, room: min(max(budget, minBudget)/5, maxShape)}
	for _, try := range []struct{ depth, width int }{{deepest, widest}, {3, widest}, {2, widest}, {2, 30}, {1, widest}, {2, 8}, {1, 30}, {1, 8}, {1, 2}} {
		s.width = try.width
		if out := s.appendNode(nil, b.root, try.depth); len(out) <= s.room {
			return out
		}
	}
	return rawjson.AppendString(nil, kindName(b.root.raw[0]))
}

// A sketcher shows up to width members of each object, and gives up once it has passed room bytes.
type sketcher struct {
	*Body
	room, width int
}

// appendNode goes down depth levels. That counts objects, and arrays only inside arrays.
func (s *sketcher) appendNode(dst []byte, n *node, depth int) []byte {
	kind := n.raw[0]
	if depth > 0 && (kind == '{' || kind == '[') {
		s.open(n)
	}
	switch {
	case depth == 0 || n.count == 0:
		return rawjson.AppendString(dst, kindName(kind))
	case kind == '[':
		if n.first.raw[0] == '[' {
			depth--
		}
		return append(s.appendNode(append(dst, '['), n.first, depth), ']')
	}
	dst = append(dst, '{')
	shown := min(s.width, len(n.members))
	for _, m := range n.members[:shown] {
		if len(dst) > s.room {
			return dst
		}
		dst = s.appendNode(rawjson.AppendMember(dst, m.name, nil), m.node, depth-1)
	}
	if shown < n.count {
		dst = rawjson.AppendMember(dst, "...", fmt.Appendf(nil, `"%d more"`, n.count-shown))
	}
	return append(dst, '}')
}

func kindName(first byte) string {
	switch first {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// HoldsOnlyNulls reports whether a value has no string, number or boolean in it. That is what a
// filter gives when it names fields that the reply lacks.
func HoldsOnlyNulls(value jsontext.Value) bool { return holdsOnlyNulls(rawjson.NewReader(value)) }

func holdsOnlyNulls(r *rawjson.Reader) bool {
	switch r.Peek() {
	case '{':
		for range r.Members() {
			if !holdsOnlyNulls(r) {
				return false
			}
		}
	case '[':
		for range r.Elements() {
			if !holdsOnlyNulls(r) {
				return false
			}
		}
	default:
		return rawjson.IsAbsent(r.Value())
	}
	return true
}
