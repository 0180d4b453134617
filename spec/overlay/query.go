package overlay

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/theory/jsonpath"
	pathspec "github.com/theory/jsonpath/spec"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// query is an RFC 9535 JSONPath. The library parses it and evaluates its filters. The walk is our
// own, because the library's needs the whole document decoded into maps, which have no order.
type query struct {
	// field is "target" or "copy".
	field, text string
	segments    []*pathspec.Segment
}

func parseQuery(field string, raw jsontext.Value) (query, error) {
	if !rawjson.IsString(raw) {
		return query{}, fmt.Errorf("its %q must be a JSONPath, such as $.paths['/pets'].get", field)
	}
	text := strings.TrimSpace(rawjson.String(raw))
	var patterns patterns
	path, err := jsonpath.NewParser(jsonpath.WithRegistry(patterns.functions())).Parse(bracketHyphens(text))
	if patterns.err != nil {
		return query{}, fmt.Errorf("in its %s %.200s, %w", field, text, patterns.err)
	}
	if err != nil {
		return query{}, fmt.Errorf("its %s %.200s is not a JSONPath (%w); start it with $, and put a name that has a character such as / or { in brackets, as in $.paths['/pets'].get", field, text, err)
	}
	return query{field: field, text: text, segments: path.Query().Segments()}, nil
}

// stringOrHyphenated matches a string literal, or a name with hyphens that follows one or two dots.
var stringOrHyphenated = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\.\.?[A-Za-z_]\w*(?:-\w+)+`)

// bracketHyphens rewrites .x-name as ['x-name']. RFC 9535 has no such shorthand, but Overlay 1.0 uses it.
func bracketHyphens(text string) string {
	return stringOrHyphenated.ReplaceAllStringFunc(text, func(match string) string {
		if name, isDescendant := strings.CutPrefix(match, ".."); isDescendant {
			return "..['" + name + "']"
		}
		if name, isChild := strings.CutPrefix(match, "."); isChild {
			return "['" + name + "']"
		}
		return match
	})
}

// find returns the nodes that q selects, each once. It is an error if there are none.
func (d *Document) find(q query, withCopies bool) ([]*node, error) {
	if route := d.routeFor(q); route != nil {
		if nodes, err := d.walk(q, withCopies, route); err == nil {
			return nodes, nil
		}
	}
	return d.walk(q, withCopies, nil) // Only the whole walk can explain a miss.
}

func (d *Document) walk(q query, withCopies bool, route *route) ([]*node, error) {
	nodes := []*node{d.root}
	for i, segment := range q.segments {
		if route != nil && i > route.lastSegment {
			route = nil
		}
		from := nodes
		if segment.IsDescendant() {
			from = withDescendants(nodes, route)
		}
		var next []*node
		for _, selector := range segment.Selectors() {
			next = d.appendSelected(next, from, selector, route)
		}
		if len(next) == 0 {
			return nil, fmt.Errorf("its %s %.200s matches nothing: %s", q.field, q.text, explainMiss(nodes, segment))
		}
		if withCopies {
			next = d.withCopies(next)
		}
		nodes = distinct.Values(next)
	}
	return nodes, nil
}

func (d *Document) appendSelected(selected, from []*node, selector pathspec.Selector, route *route) []*node {
	switch selector := selector.(type) {
	case pathspec.Name:
		for _, n := range from {
			selected = append(selected, n.members(string(selector))...)
		}
	case pathspec.WildcardSelector:
		for _, n := range from {
			selected = append(selected, route.children(n)...)
		}
	case *pathspec.FilterSelector:
		passes := newFilter(selector).test(d.root)
		for _, n := range from {
			for _, child := range route.children(n) {
				if passes(child) {
					selected = append(selected, child)
				}
			}
		}
	default: // An index or a slice.
		for _, n := range from {
			if n.isArray() {
				for _, element := range selector.Select(n.children(), nil) {
					selected = append(selected, element.(*node))
				}
			}
		}
	}
	return selected
}

// withDescendants returns the objects and arrays at or below the nodes.
func withDescendants(nodes []*node, route *route) []*node {
	var all []*node
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if n.isPrimitive() || seen[n] {
			return
		}
		if len(nodes) > 1 {
			seen[n] = true
		}
		all = append(all, n)
		n.splitTo(allLevels)
		for _, child := range route.children(n) {
			visit(child)
		}
	}
	for _, n := range nodes {
		visit(n)
	}
	return all
}
