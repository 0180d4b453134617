package catalog

import (
	"index/suffixarray"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// toolIndex finds out whether a pattern matches any tool, without trying every one. A large policy asks that
// of thousands of patterns, and of dozens of variants of each that matches nothing.
type toolIndex struct {
	tools []*Tool
	// names has, for one tool after another, every text that a pattern may be matched against, in lower case.
	names *suffixarray.Index
	ends  []int // for each tool, where its part of names ends
	// near remembers the results of Patterns.Near, by the pattern's qualifier and the pattern.
	near sync.Map
}

func newToolIndex(entries []*Entry) *toolIndex {
	x := &toolIndex{}
	var names []byte
	add := func(qualifier string, texts ...string) {
		for _, text := range texts {
			names = append(names, foldCase(qualifier+text)+" "...)
		}
	}
	for _, entry := range entries {
		t := entry.Tool
		if t == nil {
			continue
		}
		add(t.qualifier(), t.Name)
		if t.ListedName != t.qualifier()+t.Name {
			add("", t.ListedName)
		}
		if t.OperationID != "" && t.OperationID != t.Name {
			add(t.qualifier(), t.OperationID)
		}
		if t.IsOperation() {
			add(t.qualifier(), "tag", t.Method, t.Path)
			add("", t.Tags...)
		}
		x.tools, x.ends = append(x.tools, t), append(x.ends, len(names))
	}
	x.names = suffixarray.New(names)
	return x
}

// matchesAny tries only the tools that have the rarest of the pattern's literal parts.
func (x *toolIndex) matchesAny(pattern string, matches func(*Tool, string) bool) bool {
	isBetweenParts := func(c rune) bool { return c == '*' || c == '?' || c == ':' || unicode.IsSpace(c) }
	var rarest []int
	limit := len(x.tools) // A part that stands more often than this saves nothing.
	for part := range strings.FieldsFuncSeq(foldCase(pattern), isBetweenParts) {
		places := x.names.Lookup([]byte(part), limit)
		if len(places) == 0 {
			return false
		}
		if len(places) < limit {
			rarest, limit = places, len(places)
		}
	}
	if rarest == nil {
		return slices.ContainsFunc(x.tools, func(tool *Tool) bool { return matches(tool, pattern) })
	}
	return slices.ContainsFunc(rarest, func(place int) bool {
		i, _ := slices.BinarySearch(x.ends, place+1)
		return matches(x.tools[i], pattern)
	})
}

// foldCase gives one text for all that differ only in case, or in how their accents are written.
func foldCase(text string) string { return norm.NFD.String(strings.ToLower(strings.ToUpper(text))) }
