package fold

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/outline"
	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// mostOptions is how many values of an enum, or variants of a union, are shown.
const mostOptions = 12

// options returns the forms that a value may take, each once. level counts the objects around it.
func (w *writer) options(s *outline.Schema, level int) []string {
	w.budget--
	if s == nil || w.budget <= 0 {
		return []string{"any"}
	}
	f := w.forms.of(s)
	if slices.Contains(w.open, openForm{f, level}) {
		return []string{"…"}
	}
	w.open = append(w.open, openForm{f, level})
	defer func() { w.open = w.open[:len(w.open)-1] }()

	if f.Enum != nil && w.typed {
		return w.literals(f)
	}
	var unions [][]string
	for _, variants := range f.unions {
		if options := w.variants(variants, level); !slices.Contains(options, "any") {
			unions = append(unions, options)
		}
	}
	if len(unions) == 0 {
		return w.typeOptions(f, level)
	}
	if len(unions) == 1 && f.Properties == nil {
		return unions[0]
	}
	var parts []string
	if f.Properties != nil {
		parts = append(parts, w.object(f, level))
	}
	for _, options := range unions {
		parts = append(parts, group(options))
	}
	return []string{strings.Join(distinct.Values(parts), " & ")}
}

// variants returns the options of a union. Objects that are too deep to spell out show what tells them apart.
func (w *writer) variants(variants []*outline.Schema, level int) []string {
	objects := 0
	for _, variant := range variants {
		if w.forms.of(variant).Properties != nil {
			objects++
		}
	}
	var options []string
	for _, variant := range variants {
		own := w.options(variant, level)
		if objects > 1 && w.notes >= essentials && own[0] == closedObject {
			own[0] = w.label(w.forms.of(variant))
		}
		options = distinct.Values(append(options, own...))
		if len(options) > mostOptions {
			return append(options[:mostOptions], "…")
		}
	}
	return options
}

func (w *writer) typeOptions(f *form, level int) []string {
	types := f.types()
	var options []string
	add := func(t outline.Types, option func() string) {
		if types&t != 0 {
			options = append(options, option())
		}
	}
	add(outline.Object, func() string { return w.object(f, level) })
	add(outline.Array, func() string { return w.array(f, level) })
	add(outline.String, func() string { return strings.TrimSuffix("string("+f.Format+")", "()") })
	add(outline.Integer, func() string { return "integer" })
	add(outline.Number, func() string { return "number" })
	add(outline.Boolean, func() string { return "boolean" })
	switch {
	case options != nil:
		return options
	case types == outline.Null:
		return []string{"null"}
	}
	return []string{"any"}
}

func (w *writer) array(f *form, level int) string {
	if f.Tuple == nil {
		return group(w.options(f.Items, level)) + "[]"
	}
	var elements []string
	for _, element := range f.Tuple {
		elements = append(elements, strings.Join(w.options(element, level), "|"))
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

// literals writes an enum. If it is too long to show whole, the values that match come first.
func (w *writer) literals(f *form) []string {
	const longestName = 40
	if len(f.Enum) > mostOptions && w.match != nil && !f.ordered {
		var matched, rest []outline.Choice
		for _, choice := range f.Enum {
			if w.matchChoice(choice) > 0 {
				matched = append(matched, choice)
			} else {
				rest = append(rest, choice)
			}
		}
		f.Enum, f.ordered = slices.Concat(matched, rest), true
	}
	enum := f.Enum
	var options []string
	for _, choice := range enum[:min(mostOptions, len(enum))] {
		if rawjson.IsAbsent(choice.Value) && len(enum) > 1 {
			continue
		}
		option := literal(choice.Value)
		if choice.Name != "" && choice.Value.Kind() == '0' && w.notes >= essentials {
			option += "/*" + prose.Clip(choice.Name, longestName) + "*/"
		}
		options = append(options, option)
	}
	if len(enum) > mostOptions || options == nil {
		options = append(options, "…")
	}
	return options
}

// literal uses single quotes where it can, as they need no escape in JSON.
func literal(value jsontext.Value) string {
	if text := rawjson.String(value); rawjson.IsString(value) && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return string(value)
}

func group(options []string) string {
	if len(options) > 1 || len(options) == 1 && strings.Contains(options[0], "} & ") {
		return "(" + strings.Join(options, "|") + ")"
	}
	return cmp.Or(strings.Join(options, ""), "any")
}
