package rawjson

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/utf8"
)

// AppendString appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendString[Text ~string | ~[]byte](dst []byte, text Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // fails only on bad UTF-8, which it replaces
	return dst
}

// AppendCompact appends a checked value without the space between its tokens. dst may be value[:0].
func AppendCompact(dst, value []byte) []byte {
	copied := 0
	for i := 0; i < len(value); {
		switch c := value[i]; {
		case c == '"':
			i = endOfString(value, i+1)
		case isSpace(c):
			dst = append(dst, value[copied:i]...)
			i = skipSpace(value, i)
			copied = i
		default:
			i++
		}
	}
	return append(dst, value[copied:]...)
}

// endOfString passes the rest of a checked string whose opening quote is before i.
func endOfString(data []byte, i int) int {
	for i = skipPlainText(data, i); i < len(data) && data[i] != '"'; i = skipPlainText(data, i+1) {
		if data[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// AppendEscapedCompact checks value and appends its compact form as it stands inside a JSON string,
// with no quotes around it: the way an API's reply enters a text block. Bytes that are not UTF-8
// become U+FFFD. On an error dst is returned as it was.
func AppendEscapedCompact(dst, value []byte) ([]byte, error) {
	if !utf8.Valid(value) {
		value = bytes.ToValidUTF8(value, []byte("\uFFFD"))
	}
	out := slices.Grow(dst, 2*len(value)+chunk)
	end, written, err := scan[escaping](value, 0, 0, out[len(dst):cap(out)])
	r := Reader{data: value, pos: end, err: err}
	if err := r.Finish(); err != nil {
		return dst, err
	}
	return out[:len(dst)+written], nil
}

// AppendMember appends a member to an object that is being written, after a comma unless it is the first.
func AppendMember(dst []byte, name string, value []byte) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(append(AppendString(dst, name), ':'), value...)
}

// With returns a copy of a checked object in which name has the value, at its old place or else at
// the end. A nil value removes the member, and a nil object counts as empty.
func With(object []byte, name string, value []byte) jsontext.Value {
	out := append(make([]byte, 0, len(object)+len(name)+len(value)+8), '{')
	for key, old := range Members(object) {
		if key != name {
			out = AppendMember(out, key, old)
		} else if value != nil {
			out, value = AppendMember(out, key, value), nil
		}
	}
	if value != nil {
		out = AppendMember(out, name, value)
	}
	return append(out, '}')
}

// AppendText appends a member whose value is text, unless that is empty.
func AppendText(dst []byte, name, text string) []byte {
	if text == "" {
		return dst
	}
	return AppendString(AppendMember(dst, name, nil), text)
}

// Insert returns a copy of a checked, compact value with a last member added to the object at path.
// If there is no object there, it returns value itself.
func Insert(value []byte, path []string, name string, member []byte) jsontext.Value {
	r := Reader{data: value}
	if !IsObject(r.find(path)) {
		return value
	}
	brace := r.pos - 1
	out := make([]byte, 0, len(value)+len(name)+len(member)+len(`,"":`))
	out = AppendMember(append(out, value[:brace]...), name, member)
	return append(out, value[brace:]...)
}

// Array returns an array of checked values.
func Array[Value ~[]byte](values []Value) jsontext.Value {
	out := []byte("[")
	for i, value := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, value...)
	}
	return append(out, ']')
}

// Marshal encodes a value of one of our own types, which always encode. Raw values in it must be checked.
func Marshal[T any](value T) jsontext.Value {
	out, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return out
}
