package overlay

import (
	"regexp"
	"strconv"

	pathspec "github.com/theory/jsonpath/spec"
)

// filter is a filter selector, and what it looks at. Most look at a member or two of each candidate,
// and then only those are decoded.
type filter struct {
	*pathspec.FilterSelector
	// names are the members that it looks at, unless readsWhole is set.
	names                 []string
	readsWhole, readsRoot bool
}

// filterToken matches @["name"], a string, or any other @ or $, in the library's own spelling of a filter.
var filterToken = regexp.MustCompile(`@\[("(?:[^"\\]|\\.)*")\]|"(?:[^"\\]|\\.)*"|[@$]`)

func newFilter(selector *pathspec.FilterSelector) filter {
	f := filter{FilterSelector: selector}
	for _, match := range filterToken.FindAllStringSubmatch(selector.String(), -1) {
		if name, err := strconv.Unquote(match[1]); err == nil {
			f.names = append(f.names, name)
		}
		f.readsWhole = f.readsWhole || match[0] == "@"
		f.readsRoot = f.readsRoot || match[0] == "$"
	}
	return f
}

// test returns a function that reports whether a node passes, in the document as it now stands.
func (f filter) test(document *node) func(*node) bool {
	var root any
	if f.readsRoot {
		root = document.decode()
	}
	if f.readsWhole {
		return func(n *node) bool { return f.Eval(n.decode(), root) }
	}
	members := map[string]any{}
	passesWithout := f.Eval(members, root)
	return func(n *node) bool {
		clear(members)
		for _, name := range f.names {
			for _, member := range n.members(name) {
				members[name] = member.decode()
			}
		}
		if len(members) == 0 {
			return passesWithout
		}
		return f.Eval(members, root)
	}
}

// needs returns members of which whatever passes has at least one. It is nil if there are none such.
func (f filter) needs() []member {
	var needed []member
	for _, alternative := range f.LogicalOr {
		if m, found := comparedMember(alternative); found {
			needed = append(needed, m)
		}
	}
	if len(needed) == len(f.LogicalOr) {
		return needed
	}
	if f.readsWhole || f.readsRoot || f.Eval(map[string]any{}, nil) {
		return nil
	}
	needed = nil
	for _, name := range f.names {
		needed = append(needed, member{name: name})
	}
	return needed
}

// comparedMember finds a condition of the form @.name == 'text' among those that must all hold.
func comparedMember(conditions pathspec.LogicalAnd) (member, bool) {
	for _, condition := range conditions {
		switch condition := condition.(type) {
		case *pathspec.ParenExpr:
			if len(condition.LogicalOr) == 1 {
				return comparedMember(condition.LogicalOr[0])
			}
		case *pathspec.CompExpr:
			query, isQuery := condition.Left().(*pathspec.SingularQueryExpr)
			literal, isLiteral := condition.Right().(*pathspec.LiteralArg)
			if condition.Op() != pathspec.EqualTo || !isQuery || !isLiteral || !query.IsRelative() || len(query.Selectors()) != 1 {
				continue
			}
			name, isName := query.Selectors()[0].(pathspec.Name)
			if text, isText := literal.Value().(string); isName && isText {
				return member{name: string(name), text: text}, true
			}
		}
	}
	return member{}, false
}
