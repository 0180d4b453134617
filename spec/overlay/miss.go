package overlay

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	pathspec "github.com/theory/jsonpath/spec"
)

// explainMiss says why a segment selects nothing from the nodes, and what to do.
func explainMiss(nodes []*node, segment *pathspec.Segment) string {
	where := nodes[0].String()
	if len(nodes) > 1 {
		where = fmt.Sprintf("each of %d places such as %s", len(nodes), where)
	}
	name, isName := segment.Selectors()[0].(pathspec.Name)
	missed := segment.String()
	if isName {
		missed = name.String()
	}
	text := fmt.Sprintf("%s has no %s", where, missed)
	if ref := nodes[0].members("$ref"); len(ref) > 0 {
		return fmt.Sprintf("%s, since it is a reference; target what %.200s points to", text, ref[0].raw)
	}
	if near := nearestNames(nodes[0], string(name)); isName && len(near) > 0 {
		text += fmt.Sprintf(" (it has %s)", strings.Join(near, ", "))
	}
	return text + `; correct it, or to add something, target its parent and put it in "update"`
}

// nearestNames returns the few member names of n that are most like name, quoted.
func nearestNames(n *node, name string) []string {
	const most, longest = 3, 200
	if !n.isObject() || len(name) > longest {
		return nil
	}
	var names []string
	distances := map[string]int{}
	for _, child := range n.children() {
		if len(child.name) <= longest {
			quoted := strconv.Quote(child.name)
			names = append(names, quoted)
			distances[quoted] = levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(child.name))
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return names[:min(most, len(names))]
}

// nameSegment returns the shortest JSONPath segment that selects a member.
func nameSegment(name string) string {
	if name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return "." + name
	}
	quoted := strconv.Quote(name)
	if strings.ContainsAny(quoted, `'\`) {
		return "[" + quoted + "]"
	}
	return "['" + name + "']"
}
