package spec

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"

	"go.yaml.in/yaml/v4"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
)

// A YAML node tree is many times the size of its text, and one parser uses one
// core. So a large block-style document is cut at mapping keys, and the library
// parses the pieces side by side.
//
// The cuts are guesses from indentation, and the library checks them: a cut
// inside a quoted scalar or a flow collection leaves a piece that does not
// parse. Then, or if there are aliases, the document is parsed whole.
const (
	pieceSize = 32 << 10
	// maxCutDepth is how far into nested mappings cuts are made.
	maxCutDepth = 6
	// maxParsers bounds the node trees that are in memory at once.
	maxParsers = 8
)

// piece is a run of entries of one block mapping.
type piece struct {
	text []byte
	// indent is that of the entries, and depth the number of mappings around theirs.
	indent, depth int
	// opens is set if the last entry is a bare key, whose mapping the next pieces hold.
	opens bool
	// members is the result: JSON members, without the braces around them.
	members []byte
}

func convertInPieces(text []byte, size int) ([]byte, bool) {
	if bytes.Contains(text, []byte("\n...")) {
		return nil, false
	}
	pieces := cutMapping(nil, text, 0, 0, size)
	var next atomic.Int64
	var failed atomic.Bool
	var parsers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxParsers) {
		parsers.Go(func() {
			var scratch []byte
			for i := next.Add(1) - 1; i < int64(len(pieces)) && !failed.Load(); i = next.Add(1) - 1 {
				if !pieces[i].convert(&scratch) {
					failed.Store(true)
				}
			}
		})
	}
	parsers.Wait()
	if failed.Load() || len(pieces) == 0 {
		return nil, false
	}
	return joinPieces(pieces), true
}

// cutMapping appends the pieces of text, a block mapping whose keys stand at indent.
func cutMapping(pieces []piece, text []byte, indent, depth, size int) []piece {
	start := 0
	for entry := 0; entry < len(text); {
		body := lineEnd(text, entry)
		end := nextKey(text, body, indent)
		inner, nested := 0, false
		if end-entry > size && depth < maxCutDepth && bytes.HasSuffix(bytes.TrimSpace(text[entry:body]), []byte(":")) {
			inner, nested = firstKeyIndent(text[body:end])
		}
		switch {
		case nested && inner > indent && isKeyLine(text[entry:], indent):
			pieces = append(pieces, piece{text: text[start:body], indent: indent, depth: depth, opens: true})
			pieces = cutMapping(pieces, text[body:end], inner, depth+1, size)
			start = end
		case end-start > size && (entry > 0 || isKeyLine(text, indent)) || end == len(text):
			pieces = append(pieces, piece{text: text[start:end], indent: indent, depth: depth})
			start = end
		}
		entry = end
	}
	return pieces
}

func lineEnd(text []byte, from int) int {
	if i := bytes.IndexByte(text[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(text)
}

// nextKey returns the start of the first line, from the one at from, with a key at indent.
func nextKey(text []byte, from, indent int) int {
	for from < len(text) && !isKeyLine(text[from:], indent) {
		from = lineEnd(text, from)
	}
	return from
}

func isKeyLine(line []byte, indent int) bool {
	if len(line) <= indent {
		return false
	}
	c := line[indent]
	startsKey := c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '/' || c == '"' || c == '\''
	return startsKey && len(bytes.TrimLeft(line[:indent], " ")) == 0
}

// firstKeyIndent reports whether text starts, after comments, with a key, and at what indent.
func firstKeyIndent(text []byte) (int, bool) {
	for line := range bytes.Lines(text) {
		if content := bytes.TrimSpace(line); len(content) > 0 && content[0] != '#' {
			indent := len(line) - len(bytes.TrimLeft(line, " "))
			return indent, isKeyLine(line, indent)
		}
	}
	return 0, false
}

// convert fills in p.members, unless the piece is not what it was taken for.
func (p *piece) convert(scratch *[]byte) bool {
	var document yaml.Node
	if yaml.Load(p.text, &document) != nil {
		return false
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode || root.Style != 0 || root.Content[0].Column != p.indent+1 {
		return false
	}
	if p.opens && !isEmpty(root.Content[len(root.Content)-1]) {
		return false
	}
	w := jsonWriter{out: (*scratch)[:0], limit: min(aliasGrowth*len(p.text), fetch.MaxBytes)}
	w.node(root, p.depth)
	*scratch = w.out
	if w.err != nil || w.aliased {
		return false
	}
	members := w.out[1 : len(w.out)-1]
	if p.opens {
		members = append(bytes.TrimSuffix(members, []byte("null")), '{')
	}
	p.members = bytes.Clone(members)
	return true
}

func joinPieces(pieces []piece) []byte {
	size := 2
	for _, p := range pieces {
		size += len(p.members) + 2
	}
	out := append(make([]byte, 0, size), '{')
	for i, p := range pieces {
		out = append(out, p.members...)
		nextDepth, last := 0, i+1 == len(pieces)
		if !last {
			nextDepth = pieces[i+1].depth
		}
		for range p.depth - nextDepth {
			out = append(out, '}')
		}
		if !last && !p.opens {
			out = append(out, ',')
		}
	}
	return append(out, '}')
}
