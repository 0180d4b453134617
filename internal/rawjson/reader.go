package rawjson

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// Reader walks a value once, checking it on the way. What it returns points into the data. After an
// error every method does nothing, and Err and Finish report it.
type Reader struct {
	data  []byte
	pos   int
	depth int
	err   error
}

// NewReader stands at the start of data.
func NewReader(data []byte) *Reader { return &Reader{data: data} }

// Offset is where the next value starts.
func (r *Reader) Offset() int {
	r.pos = skipSpace(r.data, r.pos)
	return r.pos
}

// Since returns all that was read from an earlier Offset on: the whole of a value that was walked.
func (r *Reader) Since(offset int) jsontext.Value { return r.data[offset:r.pos:r.pos] }

// Peek returns the first byte of the next value, or 0 when there is none.
func (r *Reader) Peek() byte {
	if r.err != nil || r.Offset() >= len(r.data) {
		return 0
	}
	return r.data[r.pos]
}

// Value reads the next value whole. It is nil after an error.
func (r *Reader) Value() jsontext.Value {
	if r.err != nil {
		return nil
	}
	start := r.Offset()
	r.pos, _, r.err = scan[checking](r.data, start, r.depth, nil)
	if r.err != nil {
		return nil
	}
	return r.Since(start)
}

// Members reads an object and yields each name, unescaped, with the reader at its value. A value
// that the loop does not read is skipped, as is the rest after a break. Any other kind of value is
// skipped and yields nothing.
func (r *Reader) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		wanted := true
		for more := r.enter('{'); more; {
			name := r.name()
			start := r.Offset()
			wanted = wanted && r.err == nil && yield(name)
			more = r.next(start, '}')
		}
	}
}

// Elements is Members for an array: it yields each index.
func (r *Reader) Elements() iter.Seq[int] {
	return func(yield func(int) bool) {
		wanted := true
		for i, more := 0, r.enter('['); more; i++ {
			start := r.Offset()
			wanted = wanted && yield(i)
			more = r.next(start, ']')
		}
	}
}

// Err returns the first error, a *SyntaxError.
func (r *Reader) Err() error { return r.err }

// Finish is Err, and also refuses anything after the value.
func (r *Reader) Finish() error {
	if r.err == nil && r.Offset() < len(r.data) {
		r.err = unexpected(r.data, r.pos)
	}
	return r.err
}

// enter steps into a container and reports whether it has anything in it.
func (r *Reader) enter(opener byte) bool {
	if r.Peek() != opener || r.depth >= MaxDepth {
		r.Value()
		return false
	}
	r.pos++
	if r.Peek() == opener+2 {
		r.pos++
		return false
	}
	r.depth++
	return true
}

// next steps past the item that starts at start and reports whether another follows.
func (r *Reader) next(start int, closer byte) bool {
	if r.pos == start {
		r.Value()
	}
	switch c := r.Peek(); {
	case c == ',':
		r.pos++
		return true
	case c == closer:
		r.pos++
		r.depth--
	case r.err == nil:
		r.err = unexpected(r.data, r.pos)
	}
	return false
}

// name reads a member's name and its colon.
func (r *Reader) name() []byte {
	if !r.expect('"') {
		return nil
	}
	var name []byte
	start := r.pos + 1
	if end := skipPlainText(r.data, start); end < len(r.data) && r.data[end] == '"' {
		name, r.pos = r.data[start:end:end], end+1
	} else {
		name = Text(r.Value())
	}
	if !r.expect(':') {
		return nil
	}
	r.pos++
	return name
}

// expect reports whether c is next. If it is not, that is an error.
func (r *Reader) expect(c byte) bool {
	if r.Peek() != c && r.err == nil {
		r.err = unexpected(r.data, r.pos)
	}
	return r.err == nil
}

// unquote takes a valid JSON string. It allocates only when the string has escapes.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted) // fails only on bad Unicode, which it replaces
	return text
}
