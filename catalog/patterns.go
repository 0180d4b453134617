package catalog

import (
	"slices"
	"strings"
	"sync"
)

// Patterns says what a policy's patterns mean for the tools that a catalog had at one time. It is safe for concurrent use.
type Patterns struct {
	index    func() *toolIndex
	isServer func(name string) bool
	// corrected maps a *Rule to the *Rule with its near patterns.
	corrected sync.Map
}

// Patterns returns the Patterns of the tools that are published now.
func (c *Catalog) Patterns() *Patterns { return c.current.Load().patterns }

// newPatterns takes over the index of previous, which may be nil, if that has the same tools.
func (c *Catalog) newPatterns(entries []*Entry, previous *set) *Patterns {
	p := &Patterns{isServer: func(name string) bool { return c.Servers() != nil && c.Servers().HasServer(View{}, name) }}
	if previous != nil && slices.EqualFunc(entries, previous.lists[Tools].entries, func(a, b *Entry) bool { return a.Tool == b.Tool }) {
		p.index = previous.patterns.index
	} else {
		p.index = sync.OnceValue(func() *toolIndex { return newToolIndex(entries) })
	}
	return p
}

// GroupOwnTools says that these tools are one list that a server gave to one caller, so that a mistyped
// pattern of Exclude is judged by them too. Call it before anyone else sees them.
func (c *Catalog) GroupOwnTools(tools []*Entry) {
	patterns := c.newPatterns(tools, nil)
	for _, entry := range tools {
		entry.Tool.ownList = patterns
	}
}

// Includes reports whether a pattern of Include matches any tool.
func (p *Patterns) Includes(pattern string) bool {
	return p.index().matchesAny(pattern, (*Tool).IsIncludedBy)
}

// Excludes reports whether a pattern of Exclude matches any tool.
func (p *Patterns) Excludes(pattern string) bool {
	return p.index().matchesAny(pattern, (*Tool).IsExcludedBy)
}

// Suggest is SuggestPattern for the tools.
func (p *Patterns) Suggest(pattern string) string { return SuggestPattern(pattern, p.index().tools) }

// Near keeps a typing mistake in a pattern of Exclude from exposing the tool that was meant. If the pattern matches
// no tool, it returns those that are one mistake away and do match. A pattern that starts with a server's name keeps that name.
func (p *Patterns) Near(pattern string) []string {
	qualifier := ""
	if server, _, found := strings.Cut(pattern, "__"); found && p.isServer(server) {
		qualifier = server + "__"
	}
	key, index := [2]string{qualifier, pattern}, p.index()
	if known, found := index.near.Load(key); found {
		return known.([]string)
	}
	var near []string
	if !p.Excludes(pattern) {
		for _, edited := range oneEditAway([]rune(pattern[len(qualifier):])) {
			if p.Excludes(qualifier + edited) {
				near = append(near, qualifier+edited)
			}
		}
	}
	index.near.Store(key, near)
	return near
}

// oneEditAway returns the patterns with one character added, changed, removed, or swapped with the next.
func oneEditAway(pattern []rune) []string {
	// Most names are one edit away from a very short pattern.
	const minLetters, maxLength = 4, 200
	if len(strings.ReplaceAll(string(pattern), "*", "")) < minLetters || len(pattern) > maxLength {
		return nil
	}
	edits := []string{string(pattern) + "?"}
	for i, c := range pattern {
		before, after := string(pattern[:i]), string(pattern[i+1:])
		edits = append(edits, before+"?"+string(c)+after)
		if c == '*' {
			continue
		}
		edits = append(edits, before+"?"+after, before+after)
		if after != "" {
			edits = append(edits, before+string(pattern[i+1])+string(c)+string(pattern[i+2:]))
		}
	}
	return edits
}

// correct returns a rule that also excludes the near patterns of its own.
func (p *Patterns) correct(rule *Rule) *Rule {
	if len(rule.Exclude) == 0 {
		return rule
	}
	if known, found := p.corrected.Load(rule); found {
		return known.(*Rule)
	}
	wider := *rule
	wider.Exclude = slices.Clone(rule.Exclude)
	for _, pattern := range rule.Exclude {
		if !p.Excludes(pattern) {
			wider.Exclude = append(wider.Exclude, p.Near(pattern)...)
			wider.unmatched = append(wider.unmatched, pattern)
		}
	}
	p.corrected.Store(rule, &wider)
	return &wider
}
