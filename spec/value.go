package spec

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// place is a position in one of the files of a document.
type place struct {
	file    *file
	pointer string
}

// String gives the place as a reference from the main file. It is a [Definition]'s ID.
func (p place) String() string { return p.file.name + "#" + p.pointer }

func (p place) child(name string) place {
	if strings.ContainsAny(name, "~/") {
		name = strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
	}
	return place{p.file, p.pointer + "/" + name}
}

func (p place) parent() place {
	return place{p.file, p.pointer[:max(strings.LastIndexByte(p.pointer, '/'), 0)]}
}

func unescapeToken(token string) string {
	return strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
}

// value is raw JSON and where it stands. An absent value has no raw.
type value struct {
	place
	raw jsontext.Value
}

func (v value) absent() bool { return rawjson.IsAbsent(v.raw) }

func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		i := 0
		for raw := range rawjson.Elements(v.raw) {
			if !yield(value{v.child(strconv.Itoa(i)), raw}) {
				return
			}
			i++
		}
	}
}

// object splits v into its members. Any other kind of value has none.
func (v value) object() object { return readObject(rawjson.NewReader(v.raw), v.place) }

// object is a JSON object's members in order. Of two with one name, the later
// counts, as it does in JavaScript; that is also how siblings of a $ref win.
type object []member

type member struct {
	name  string
	raw   jsontext.Value
	owner *place
}

func (m member) value() value { return value{m.owner.child(m.name), m.raw} }

func readObject(r *rawjson.Reader, at place) object {
	var o object
	for name := range r.Members() {
		if o == nil {
			o = make(object, 0, 4)
		}
		o = append(o, member{string(name), r.Value(), &at})
	}
	return o
}

func (o object) byName() map[string]jsontext.Value {
	members := make(map[string]jsontext.Value, len(o))
	for _, m := range o {
		members[m.name] = m.raw
	}
	return members
}

func (o object) find(name string) (member, bool) {
	for _, m := range slices.Backward(o) {
		if m.name == name {
			return m, true
		}
	}
	return member{}, false
}

func (o object) get(name string) value {
	if m, ok := o.find(name); ok {
		return m.value()
	}
	return value{}
}

func (o object) raw(name string) jsontext.Value {
	m, _ := o.find(name)
	return m.raw
}

func (o object) has(name string) bool { return !rawjson.IsAbsent(o.raw(name)) }

func (o object) text(name string) string { return text(o.raw(name)) }

// flag reads a boolean, which documents also write as "true" or yes.
func (o object) flag(name string) bool {
	written := o.text(name)
	return strings.EqualFold(written, "true") || strings.EqualFold(written, "yes")
}

// texts reads a list of strings, or one string that stands for the list.
func (o object) texts(name string) []string { return texts(o.raw(name)) }

// distinct drops each member that a later one overrides.
func (o object) distinct() object {
	return lastOfEach(o, func(m member) string { return m.name })
}

// lastOfEach keeps one item for each key: the last, in the position of the first.
func lastOfEach[S ~[]T, T any, K comparable](items S, key func(T) K) S {
	if len(items) < 2 {
		return items
	}
	kept := make(S, 0, len(items))
	positions := map[K]int{}
	for _, item := range items {
		k := key(item)
		if i, repeated := positions[k]; repeated {
			kept[i] = item
			continue
		}
		positions[k] = len(kept)
		kept = append(kept, item)
	}
	return kept
}

// text reads a string, or a number or boolean as it was written.
func text(raw jsontext.Value) string {
	switch raw.Kind() {
	case '"':
		return rawjson.String(raw)
	case '0', 't', 'f':
		return string(raw)
	default:
		return ""
	}
}

func texts(raw jsontext.Value) []string {
	if one := text(raw); one != "" {
		return []string{one}
	}
	var all []string
	for element := range rawjson.Elements(raw) {
		if one := text(element); one != "" {
			all = append(all, one)
		}
	}
	return all
}
