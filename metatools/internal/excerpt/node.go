package excerpt

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	// nodesPerScan bounds the values that one scan opens. That covers the envelope and the first item of
	// nearly every reply. A value past them is scanned again if it has to be opened.
	nodesPerScan = 300
	// maxPadding is how many times longer than its compact form a value is taken to be at most. Only a value
	// within that multiple of the budget is compacted to see whether it fits.
	maxPadding = 8
)

// A node is a value of the body, with what cutting it and sketching it need to know.
type node struct {
	// raw is the value as it stands in the body, and compact the same without spaces, once that is known.
	raw, compact jsontext.Value
	// isOpen says that the fields below are filled in.
	isOpen bool
	// count is the number of an array's items or an object's members.
	count int
	// first is an array's first item.
	first *node
	// members are an object's first members, as many as could fit the budget.
	members []member
}

type member struct {
	name string
	*node
}

func (m member) key() []byte { return append(rawjson.AppendString(nil, m.name), ':') }

// A scanner checks a value and makes its nodes, in one pass.
type scanner struct {
	*rawjson.Reader
	budget, nodesLeft int
}

func (b *Body) scan(raw jsontext.Value) (*node, error) {
	s := scanner{Reader: rawjson.NewReader(raw), budget: b.budget, nodesLeft: nodesPerScan}
	n := s.readNode()
	return n, s.Finish()
}

func (s *scanner) readNode() *node {
	start := s.Offset()
	n := &node{isOpen: s.nodesLeft > 0}
	s.nodesLeft--
	switch {
	case n.isOpen && s.Peek() == '{':
		s.readMembers(n)
	case n.isOpen && s.Peek() == '[':
		for i := range s.Elements() {
			if i == 0 {
				n.first = s.readNode()
			}
			n.count++
		}
	default:
		s.Value()
	}
	n.raw = s.Since(start)
	return n
}

// readMembers takes the last of the members that share a name, as jq does.
func (s *scanner) readMembers(n *node) {
	places, leastSize := map[string]int{}, 0
	for name := range s.Members() {
		if at, seen := places[string(name)]; seen {
			n.members[at].node = s.readNode()
			continue
		}
		n.count++
		if leastSize <= s.budget {
			m := member{string(name), s.readNode()}
			places[m.name] = len(n.members)
			n.members = append(n.members, m)
			leastSize += len(name) + len(`"":0,`)
		}
	}
}

// open fills in a node that its scan passed over.
func (b *Body) open(n *node) {
	if !n.isOpen {
		opened, _ := b.scan(n.raw) // it was checked with the body
		opened.compact = n.compact
		*n = *opened
	}
}

// text returns a value as a result would show it. One that is far too long to show stays as it is.
func (b *Body) text(n *node) jsontext.Value {
	if n.compact == nil {
		n.compact = b.compacted(n.raw)
	}
	return n.compact
}

func (b *Body) compacted(raw jsontext.Value) jsontext.Value {
	if b.isCompact || len(raw)/maxPadding > b.budget {
		return raw
	}
	compact := rawjson.AppendCompact(make([]byte, 0, len(raw)), raw)
	if !utf8.Valid(compact) {
		return bytes.ToValidUTF8(compact, []byte("\uFFFD"))
	}
	return compact
}
