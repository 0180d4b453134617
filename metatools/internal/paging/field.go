package paging

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/pagingrule"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// maxDepth is how many names the path of a field may have.
const maxDepth = 4

// kind is the type of a field's value.
type kind uint8

const (
	kindUnknown kind = iota // null in a reply; untyped or of several types in a schema
	kindText
	kindNumber
	kindFlag
	kindList
	kindObject
)

// field is a named value outside any list: in a reply, in a reply's schema, or among a tool's arguments.
type field struct {
	keys []string
	// name and parent are the last two keys, folded.
	name, parent string
	kind         kind
	isHeader     bool
	// value is set in a reply, and declared in a schema.
	value jsontext.Value
	declared
}

func newField(parent *field, key string) *field {
	return &field{keys: append(slices.Clip(parent.keys), key), name: fold(key), parent: parent.name}
}

// fold keeps the letters and digits of a name, in lower case, so that next_page and NextPage are equal.
func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}

// place returns the field's name as a rule writes it.
func (f *field) place() string {
	if f.isHeader {
		return pagingrule.HeaderPrefix + f.keys[0]
	}
	return strings.Join(f.keys, ".")
}

// text returns a string's text, or a number as it is written.
func (f *field) text() string {
	if f.kind == kindNumber {
		return string(f.value)
	}
	return rawjson.String(f.value)
}

// isBlank reports whether the value is one by which APIs say that there is no next page.
func (f *field) isBlank() bool {
	switch string(f.value) {
	case "", "null", `""`, "false", "0", "-1", "{}":
		return true
	}
	return false
}

func (f *field) hasElements() bool {
	for range rawjson.Elements(f.value) {
		return true
	}
	return false
}

// scalarText returns a short value without its quotes. It does not copy a long one, which is no number or flag.
func scalarText(value jsontext.Value) string {
	const longest = 30
	if len(value) > longest {
		return ""
	}
	return strings.Trim(string(value), `"`)
}

// integer reads a whole number, which may be written as a string.
func integer(value jsontext.Value) (int64, bool) {
	text := strings.TrimSuffix(scalarText(value), ".0")
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}

func kindOf(value jsontext.Value) kind {
	switch value.Kind() {
	case '"':
		return kindText
	case '0':
		return kindNumber
	case 't', 'f':
		return kindFlag
	case '[':
		return kindList
	case '{':
		return kindObject
	}
	return kindUnknown
}

// fields are in the order of their source, each object before its members.
type fields []*field

func (list fields) find(matches func(*field) bool) *field {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

func (list fields) filter(matches func(*field) bool) fields {
	return slices.DeleteFunc(slices.Clone(list), func(f *field) bool { return !matches(f) })
}

// at returns the field at a rule's place, or nil.
func (list fields) at(place string) *field {
	return list.find(func(f *field) bool { return f.place() == place || f.isHeader && strings.EqualFold(f.place(), place) })
}

// named returns a field with the earliest of the folded names, or nil.
func (list fields) named(names []string) *field {
	for _, name := range names {
		if f := list.find(func(f *field) bool { return f.name == name }); f != nil {
			return f
		}
	}
	return nil
}

// appendMembers appends the members of parent's value, and theirs.
func (list fields) appendMembers(parent *field) fields {
	for key, value := range rawjson.Members(parent.value) {
		f := newField(parent, key)
		f.value, f.kind = value, kindOf(value)
		list = append(list, f)
		if len(f.keys) < maxDepth {
			list = list.appendMembers(f)
		}
	}
	return list
}

// appendHeaders appends a reply's headers. X-Pagination-Total gets the name of a field called total.
func (list fields) appendHeaders(headers jsontext.Value) fields {
	for key, value := range rawjson.Members(headers) {
		name := fold(strings.TrimPrefix(strings.ToLower(key), "x-"))
		for _, prefix := range []string{"pagination", "paging", "wp", "ms"} {
			name = strings.TrimPrefix(name, prefix)
		}
		list = append(list, &field{keys: []string{key}, name: name, kind: kindText, isHeader: true, value: value})
	}
	return list
}

// with returns an object in which the value at keys is replaced. Objects on the way are added as needed.
func with(object jsontext.Value, keys []string, value jsontext.Value) jsontext.Value {
	if len(keys) > 1 {
		value = with(asObject(rawjson.Get(object, keys[0])), keys[1:], value)
	}
	return rawjson.With(object, keys[0], value)
}

// lookup returns the value at keys in a call's arguments, or nil if it is absent, null or "".
func lookup(object jsontext.Value, keys []string) jsontext.Value {
	for _, key := range keys {
		object = rawjson.Get(asObject(object), key)
	}
	if rawjson.IsAbsent(object) || string(object) == `""` {
		return nil
	}
	return object
}

// asObject unwraps an object that is given as JSON text, as a tool's body may be.
func asObject(value jsontext.Value) jsontext.Value {
	if text := rawjson.Text(value); rawjson.IsObject(text) && rawjson.Check(text) == nil {
		return rawjson.AppendCompact(nil, text)
	}
	return value
}
