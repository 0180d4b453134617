package overlay

import (
	"math"
	"slices"

	pathspec "github.com/theory/jsonpath/spec"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// A target such as $..[?@.operationId == 'x'] walks the whole document, and an overlay may have one for
// each operation. So the second search below a node indexes its members. A search then looks up the few
// that it needs, and its walk takes only the branches that lead to them.

// allLevels is more levels than any document has.
const allLevels = 1 << 30

// member describes the members with a name and, unless it is empty, a string value.
type member struct{ name, text string }

// index finds the members below one node. It may also return ones that were removed or changed since.
type index struct {
	// levels is how far down it reaches. It is 0 until the second search.
	levels int
	byName map[string][]*node
	// byText has the names whose values were asked for.
	byText map[string]map[string][]*node
}

// reach makes the index of top hold at least that many levels.
func (x *index) reach(top *node, levels int) {
	if levels > x.levels {
		*x = index{levels: levels, byName: map[string][]*node{}, byText: map[string]map[string][]*node{}}
		x.addBelow(top, levels)
	}
}

// add indexes n and what is in it, to that many levels in all.
func (x *index) add(n *node, levels int) {
	if levels < 1 {
		return
	}
	if n.parent.isObject() {
		x.byName[n.name] = append(x.byName[n.name], n)
		x.addText(n)
	}
	if levels > 1 {
		x.addBelow(n, levels-1)
	}
}

func (x *index) addBelow(n *node, levels int) {
	n.splitTo(levels)
	for _, child := range n.children() {
		x.add(child, levels)
	}
}

func (x *index) addText(n *node) {
	if byText := x.byText[n.name]; byText != nil {
		text := rawjson.String(n.raw)
		byText[text] = append(byText[text], n)
	}
}

func (x *index) find(m member) []*node {
	if m.text == "" {
		return x.byName[m.name]
	}
	if x.byText[m.name] == nil {
		x.byText[m.name] = map[string][]*node{}
		for _, n := range x.byName[m.name] {
			x.addText(n)
		}
	}
	return x.byText[m.name][m.text]
}

// addToIndexes adds a new value to the index of each node above it.
func (n *node) addToIndexes() {
	for above, between := n.parent, 0; above != nil; above, between = above.parent, between+1 {
		if above.index != nil {
			above.index.add(n, above.index.levels-between)
		}
	}
}

// route is the branches that a walk must take, up to and including one of its segments.
type route struct {
	lastSegment int
	branches    map[*node][]*node
}

// children returns the children of n that may lead to a match. A nil route takes all.
func (r *route) children(n *node) []*node {
	if r != nil && r.branches[n] != nil {
		return r.branches[n]
	}
	return n.children()
}

// routeFor returns the route to all that q may select, or nil if the walk must take every branch.
func (d *Document) routeFor(q query) *route {
	names := q.leadingNames()
	tops := d.at(names)
	if len(names) == len(q.segments) || len(tops) != 1 {
		return nil
	}
	top := tops[0]
	if top.index == nil {
		top.index = &index{}
		return nil
	}
	// The route is that of the segment which leaves the fewest branches.
	r := &route{lastSegment: -1, branches: map[*node][]*node{}}
	var fewest [][]*node
	fewestCount, levels := math.MaxInt, 0
	for i := len(names); i < len(q.segments); i++ {
		levels++
		if q.segments[i].IsDescendant() || levels > allLevels {
			levels = allLevels
		}
		needed, further := neededBy(q.segments[i])
		if needed == nil {
			continue
		}
		top.index.reach(top, min(levels+further, allLevels))
		var found [][]*node
		count := 0
		for _, m := range needed {
			found = append(found, top.index.find(m))
			count += len(found[len(found)-1])
		}
		if count < fewestCount {
			fewest, fewestCount, r.lastSegment = found, count, i
		}
	}
	if fewest == nil {
		return nil
	}
	ends := slices.Concat(fewest...)
	for original := range d.copies { // It may lead to a match in its copy.
		ends = append(ends, original)
	}
	r.addBranches(top, ends)
	return r
}

// addBranches adds the way from top to each of ends.
func (r *route) addBranches(top *node, ends []*node) {
	added := map[*node]bool{top: true}
	for _, end := range ends {
		if !end.isWithin(top) {
			continue
		}
		for n := end; !added[n]; n = n.parent {
			added[n] = true
			r.branches[n.parent] = append(r.branches[n.parent], n)
		}
	}
}

// neededBy returns members of which the segment needs one to select anything, or nil. They lie
// that many levels below what it selects.
func neededBy(segment *pathspec.Segment) (needed []member, levels int) {
	if len(segment.Selectors()) != 1 {
		return nil, 0
	}
	switch selector := segment.Selectors()[0].(type) {
	case pathspec.Name:
		return []member{{name: string(selector)}}, 0
	case *pathspec.FilterSelector:
		return newFilter(selector).needs(), 1
	}
	return nil, 0
}

// leadingNames returns the names that q starts with, such as "paths" for $.paths.*.get.
func (q query) leadingNames() []string {
	var names []string
	for _, segment := range q.segments {
		name, isName := segment.Selectors()[0].(pathspec.Name)
		if !isName || segment.IsDescendant() || len(segment.Selectors()) > 1 {
			break
		}
		names = append(names, string(name))
	}
	return names
}
