package config

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// member is a name and its value in a JSON object. The zero member stands for one that is absent.
type member struct {
	name  string
	value hujson.Value
	// start is the offset of the name in the document.
	start int
}

// kind is hujson's kind of the value, or 0 if the member is absent.
func (m member) kind() hujson.Kind {
	if m.value.Value == nil {
		return 0
	}
	return m.value.Value.Kind()
}

// literal returns a string's text, or a number, boolean or null as written. It is "" for any other value.
func (m member) literal() string {
	literal, _ := m.value.Value.(hujson.Literal)
	if literal == nil {
		return ""
	}
	return literal.String()
}

// members lists the members of the value, or none if it is not an object.
func (m member) members() object {
	var all object
	if value, ok := m.value.Value.(*hujson.Object); ok {
		for _, inner := range value.Members {
			name := member{value: inner.Name}.literal()
			all = append(all, member{name: name, value: inner.Value, start: inner.Name.StartOffset})
		}
	}
	return all
}

// holds reports whether another member of the document stands inside this one's value.
func (m member) holds(inner member) bool {
	return m.value.StartOffset < inner.start && inner.start < m.value.EndOffset
}

// elements lists the items of an array, each under the array's name. Any other value is its own one item.
func (m member) elements() []member {
	array, ok := m.value.Value.(*hujson.Array)
	if !ok {
		return []member{m}
	}
	all := make([]member, len(array.Elements))
	for i, element := range array.Elements {
		all[i] = member{name: m.name, value: element}
	}
	return all
}

// object is the members of a JSON object, in order and with any repeats.
type object []member

// all returns the members of that name that are not null, in order.
func (o object) all(name string) object {
	var found object
	name = plainName(name)
	for _, m := range o {
		if plainName(m.name) == name && m.kind() != 'n' {
			found = append(found, m)
		}
	}
	return found
}

// find returns the last member of that name, as clients do.
func (o object) find(name string) (member, bool) {
	name = plainName(name)
	for _, m := range slices.Backward(o) {
		if plainName(m.name) == name {
			return m, true
		}
	}
	return member{}, false
}

// last is find for a caller that takes the zero member for an absent one.
func (o object) last(name string) member {
	m, _ := o.find(name)
	return m
}

// hasSchemaFrom reports whether the URL in "$schema" names a program.
func (o object) hasSchemaFrom(program string) bool {
	return strings.Contains(o.last("$schema").literal(), program)
}

// plainName is a field's name without what does not count in it: case, "_", "-" and spaces.
func plainName(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || c == '-' || c == ' ' {
			return -1
		}
		return c
	}, strings.ToLower(name))
}

// isComment reports whether a name is of the kind that stands in for a comment in plain JSON.
func isComment(name string) bool { return strings.IndexAny(name, "/_$#") == 0 }

// withUnderscores returns name with "_" for each character that is no ASCII letter or digit, and is not in kept.
func withUnderscores(name, kept string) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.ContainsRune(kept, c) {
			return c
		}
		return '_'
	}, name)
}
