// Package rawjson reads and writes JSON without decoding it, so that numbers, key order and unknown
// fields pass through untouched and a large value costs one scan and no allocation.
//
// It checks the grammar but not UTF-8, and allows duplicate names.
package rawjson

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// MaxDepth is the deepest nesting of arrays and objects that is read.
const MaxDepth = 500

// ErrTooDeep is the cause of a SyntaxError for a value nested past MaxDepth.
var ErrTooDeep = errors.New("nested more than 500 levels deep, which is the limit")

// SyntaxError says where and why data stops being JSON.
type SyntaxError struct {
	Offset int
	Cause  error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%v at byte %d", e.Cause, e.Offset) }
func (e *SyntaxError) Unwrap() error { return e.Cause }

func unexpected(data []byte, i int) error {
	if i >= len(data) {
		return &SyntaxError{len(data), errors.New("unexpected end of JSON")}
	}
	return &SyntaxError{i, fmt.Errorf("unexpected character %q", data[i:i+1])}
}

// Check reports whether data is exactly one JSON value, with optional space around it.
func Check(data []byte) error {
	r := NewReader(data)
	r.Value()
	return r.Finish()
}

// The modes of scan. They differ in size, so the compiler makes a scan for each, and the one that only
// checks has none of the other's code.
type (
	checking [0]byte
	escaping [1]byte
)

// chunk is how many bytes scan copies at once. Copying a fixed number, more than are kept, is far
// quicker than a call of memmove for each short token.
const chunk = 16

// scan checks the value that starts at data[i], inside depth containers, and returns its end.
// When escaping, it also writes the value's compact form to out[:n], as that stands inside a JSON
// string. out must then hold twice the length of data, and a chunk more.
//
// It is the grammar as a state machine that calls almost nothing, so that its state stays in registers.
func scan[Mode checking | escaping](data []byte, i, depth int, out []byte) (end, n int, err error) {
	var mode Mode
	var closers [MaxDepth + 1]byte // of the containers that it has opened, by depth
	var start int
	var c byte
	var ok, isName bool
	data, out = slices.Clip(data), slices.Clip(out) // so that no register holds a capacity

value:
	if uint(i) >= uint(len(data)) {
		goto malformed
	}
	c = data[i]
	if c == '"' {
		goto text
	}
	start = i
	switch c {
	case '{', '[':
		if depth >= MaxDepth {
			return i, 0, &SyntaxError{i, ErrTooDeep}
		}
		depth++
		closers[depth] = c + 2 // '}' and ']' are two past their openers
		if len(mode) > 0 {
			out[n] = c
			n++
		}
		i = skipSpace(data, i+1)
		if uint(i) < uint(len(data)) && data[i] == c+2 {
			goto after
		}
		goto item
	case ' ', '\t', '\r', '\n':
		i = skipSpace(data, i+1)
		goto value
	case 't':
		i, ok = skipWord(data, i, "true")
	case 'f':
		i, ok = skipWord(data, i, "false")
	case 'n':
		i, ok = skipWord(data, i, "null")
	default:
		i, ok = skipInteger(data, i)
		if ok && uint(i) < uint(len(data)) && data[i] == '.' {
			i, ok = skipDigits(data, i+1)
		}
		if ok && uint(i) < uint(len(data)) && data[i]|0x20 == 'e' {
			i, ok = skipExponent(data, i+1)
		}
	}
	if !ok {
		goto malformed
	}
	if len(mode) > 0 {
		if i-start <= chunk && start+chunk <= len(data) {
			*(*[chunk]byte)(out[n : n+chunk]) = [chunk]byte(data[start : start+chunk])
		} else {
			for k := range i - start {
				out[n+k] = data[start+k]
			}
		}
		n += i - start
	}

after:
	if closers[depth] == 0 {
		return i, n, nil
	}
	if uint(i) >= uint(len(data)) {
		goto malformed
	}
	c = data[i]
	if c != ',' && c != closers[depth] {
		if !isSpace(c) {
			goto malformed
		}
		i = skipSpace(data, i+1)
		goto after
	}
	i++
	if len(mode) > 0 {
		out[n] = c
		n++
	}
	if c != ',' {
		depth--
		goto after
	}

item:
	if closers[depth] == ']' {
		goto value
	}
	if uint(i) >= uint(len(data)) || data[i] != '"' {
		i = skipSpace(data, i)
		if uint(i) >= uint(len(data)) || data[i] != '"' {
			goto malformed
		}
	}
	isName = true

text:
	i++
	if len(mode) > 0 {
		out[n], out[n+1] = '\\', '"'
		n += 2
	}

inText:
	for ; i+chunk <= len(data); i, n = i+chunk, n+chunk {
		piece := (*[chunk]byte)(data[i : i+chunk])
		if len(mode) > 0 {
			*(*[chunk]byte)(out[n : n+chunk]) = *piece
		}
		if marks := firstSpecial(binary.LittleEndian.Uint64(piece[:8])); marks != 0 {
			i, n = i+firstMarked(marks), n+firstMarked(marks)
			break
		}
		if marks := firstSpecial(binary.LittleEndian.Uint64(piece[8:])); marks != 0 {
			i, n = i+8+firstMarked(marks), n+8+firstMarked(marks)
			break
		}
	}
	if uint(i) >= uint(len(data)) {
		goto malformed
	}
	c = data[i]
	if c != '"' {
		if c < ' ' {
			goto malformed
		}
		i++
		if c == '\\' {
			if uint(i) >= uint(len(data)) {
				goto malformed
			}
			c = data[i]
			if !isShortEscape(c) && (c != 'u' || !startsWithHex(data[i+1:])) {
				goto malformed
			}
			i++
			if len(mode) == 0 {
				i = skipQuotedText(data, i)
				goto inText
			}
			out[n], out[n+1] = '\\', '\\'
			n += 2
			if c == '"' || c == '\\' {
				out[n] = '\\'
				n++
			}
		}
		if len(mode) > 0 {
			out[n] = c
			n++
		}
		goto inText
	}
	i++
	if len(mode) > 0 {
		out[n], out[n+1] = '\\', '"'
		n += 2
	}
	if !isName {
		goto after
	}
	if uint(i) >= uint(len(data)) || data[i] != ':' {
		i = skipSpace(data, i)
		if uint(i) >= uint(len(data)) || data[i] != ':' {
			goto malformed
		}
	}
	i, isName = i+1, false
	if len(mode) > 0 {
		out[n] = ':'
		n++
	}
	goto value

malformed:
	return i, 0, unexpected(data, i)
}
