package request

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// field writes one parameter or form field in its style, as RFC 6570 expands a variable.
type field struct {
	name    string // escaped
	named   bool
	explode bool
	deep    bool
	prefix  string // before everything
	between string // between exploded items
	join    string // between items that are not exploded
	escape  escaper
	// marksEmptyLists makes a deepObject write an empty list as "key=", which is how Stripe is told to clear one.
	marksEmptyLists bool
}

// escaper appends text in the form that its place in the request needs.
type escaper func(dst, text []byte) []byte

func newField(name string, in spec.Location, style spec.Style, explode, allowReserved bool) field {
	f := field{explode: explode, between: ",", join: ",", escape: Escape}
	switch {
	case in == spec.InHeader || style == spec.StyleCookie:
		f.escape = func(dst, text []byte) []byte { return append(dst, text...) }
	case allowReserved && in == spec.InPath:
		f.escape = escaperExcept(":@!$&'()*+,;=/")
	case allowReserved && in == spec.InQuery:
		f.escape = escaperExcept(":@!$'()*,=/?%") // the other reserved characters would end or change the value
	}
	f.name = string(Escape(nil, []byte(name)))
	switch in {
	case spec.InQuery:
		f.named, f.between, f.deep = true, "&", style == spec.StyleDeepObject
	case spec.InCookie:
		f.named, f.between, f.name = true, "; ", name
	}
	switch style {
	case spec.StyleLabel:
		f.prefix, f.between = ".", "."
	case spec.StyleMatrix:
		f.prefix, f.between, f.named = ";", ";", true
	case spec.StyleSpaceDelimited:
		f.join = string(f.escape(nil, []byte(" ")))
	case spec.StylePipeDelimited:
		f.join = string(f.escape(nil, []byte("|")))
	case spec.StyleTabDelimited:
		f.join = string(f.escape(nil, []byte("\t")))
	}
	return f
}

func parameterField(p *spec.Parameter) field {
	if p.ContentType != "" {
		return newField(p.Name, p.In, "", false, false)
	}
	f := newField(p.Name, p.In, p.Style, p.Explode, p.AllowReserved)
	if p.MultiSegment && !p.AllowReserved {
		f.escape = escaperExcept("/")
	}
	return f
}

// appendTo appends value to a list of pairs, after a separator if it needs one.
func (f *field) appendTo(list []byte, value jsontext.Value) []byte {
	if len(list) == 0 {
		return f.append(list, value)
	}
	out := f.append(append(list, f.between...), value)
	if len(out) == len(list)+len(f.between) {
		return list
	}
	return out
}

// append appends nothing for an empty array or object. Null items are left out, and where a style
// has no form for nesting, the nested value is written as JSON.
//
// It stops writing past MaxBytes, since a name that repeats for each item can make the
// output far longer than the input.
func (f *field) append(dst []byte, value jsontext.Value) []byte {
	if f.deep {
		w := deepWriter{out: dst, key: []byte(strings.TrimSuffix(f.name, "%5B%5D")), escape: f.escape, marksEmptyLists: f.marksEmptyLists}
		w.write(rawjson.NewReader(value))
		return bytes.TrimSuffix(w.out, []byte("&"))
	}
	if !isStructured(value) {
		return f.appendNamed(append(dst, f.prefix...), value)
	}
	count := 0
	next := func() {
		count++
		switch {
		case count > 1 && f.explode:
			dst = append(dst, f.between...)
		case count > 1:
			dst = append(dst, f.join...)
		case f.named && !f.explode:
			dst = append(append(append(dst, f.prefix...), f.name...), '=')
		default:
			dst = append(dst, f.prefix...)
		}
	}
	for item := range rawjson.Elements(value) {
		if rawjson.IsAbsent(item) || len(dst) > MaxBytes {
			continue
		}
		next()
		if f.explode {
			dst = f.appendNamed(dst, item)
		} else {
			dst = f.escape(dst, plainText(item))
		}
	}
	for key, member := range rawjson.Members(value) {
		for item := range items(member, f.explode && f.named) {
			if len(dst) > MaxBytes {
				return dst
			}
			next()
			dst = f.appendKey(dst, key)
			if f.explode {
				dst = append(dst, '=')
			} else {
				dst = append(dst, f.join...)
			}
			dst = f.escape(dst, plainText(item))
		}
	}
	return dst
}

func (f *field) appendKey(dst []byte, key string) []byte {
	if f.between == "&" {
		return Escape(dst, []byte(key))
	}
	return f.escape(dst, []byte(key))
}

func (f *field) appendNamed(dst []byte, value jsontext.Value) []byte {
	text := plainText(value)
	if f.named {
		dst = append(dst, f.name...)
		if len(text) > 0 || f.prefix != ";" {
			dst = append(dst, '=')
		}
	}
	return f.escape(dst, text)
}

// items yields the elements of an array if spread is set, and otherwise value itself. It leaves out null.
func items(value jsontext.Value, spread bool) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		if !spread || value.Kind() != '[' {
			if !rawjson.IsAbsent(value) {
				yield(value)
			}
			return
		}
		for item := range rawjson.Elements(value) {
			if !rawjson.IsAbsent(item) && !yield(item) {
				return
			}
		}
	}
}

// deepWriter writes key[a][0]=text& for each leaf of a value.
type deepWriter struct {
	out, key        []byte
	texts           textReader
	escape          escaper
	marksEmptyLists bool
}

func (w *deepWriter) write(r *rawjson.Reader) {
	parent := len(w.key)
	switch r.Peek() {
	case '{':
		for name := range r.Members() {
			w.key = append(Escape(append(w.key[:parent], "%5B"...), name), "%5D"...)
			w.write(r)
		}
	case '[':
		isEmpty := true
		for i := range r.Elements() {
			isEmpty = false
			w.key = append(strconv.AppendInt(append(w.key[:parent], "%5B"...), int64(i), 10), "%5D"...)
			w.write(r)
		}
		if isEmpty && w.marksEmptyLists && len(w.out) <= MaxBytes {
			w.out = append(append(w.out, w.key...), "=&"...)
		}
	default:
		if value := r.Value(); !rawjson.IsAbsent(value) && len(w.out) <= MaxBytes {
			w.out = append(w.escape(append(append(w.out, w.key...), '='), w.texts.plainText(value)), '&')
		}
	}
}

// plainText is a value as it stands outside JSON. It may point into value.
func plainText(value jsontext.Value) []byte {
	switch value.Kind() {
	case '"':
		return rawjson.Text(value)
	case '0':
		return withoutExponent(value)
	case '{', '[':
		return rawjson.AppendCompact(nil, value)
	}
	return value
}

// textReader gives the plain text of many values, with one buffer for the strings that have escapes.
type textReader struct{ unescaped []byte }

// plainText is like the function, but its result is valid only until the next call.
func (r *textReader) plainText(value jsontext.Value) []byte {
	if !rawjson.IsString(value) || bytes.IndexByte(value, '\\') < 0 {
		return plainText(value)
	}
	r.unescaped, _ = jsontext.AppendUnquote(r.unescaped[:0], value) // It fails only on bad Unicode, which it replaces.
	return r.unescaped
}
