package policy

import (
	"fmt"
	"slices"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// maxSuggestions is how many warnings name similar tools, since those take long to find in a large API.
const maxSuggestions = 20

// Review returns a warning for each part of the policy that has no effect, and so may be a mistake. tools are
// the source's, and unlisted names the servers whose tools are not known.
func (p *Policy) Review(tools *catalog.Patterns, unlisted []string) []string {
	r := reviewer{tools: tools, unlisted: unlisted, faults: map[[2]string]string{}}
	for i, rule := range p.rules {
		r.checkPatterns(i+1, "include", rule.grant.Include)
		r.checkPatterns(i+1, "exclude", rule.grant.Exclude)
		if len(rule.when) == 0 && i+1 < len(p.rules) {
			r.warnings = append(r.warnings, fmt.Sprintf(`rule %d has no "when" and fits everyone, so no later rule applies; put it last`, i+1))
		}
	}
	if len(p.rules) == 0 {
		r.warnings = append(r.warnings, "there is no rule, so nobody gets a tool")
	}
	return r.warnings
}

type reviewer struct {
	tools    *catalog.Patterns
	unlisted []string
	// faults remembers the results of faultOf, by field and pattern.
	faults   map[[2]string]string
	warnings []string
}

func (r *reviewer) checkPatterns(rule int, field string, patterns []string) {
	for _, pattern := range patterns {
		key := [2]string{field, pattern}
		if _, isKnown := r.faults[key]; !isKnown {
			r.faults[key] = r.faultOf(field, pattern)
		}
		if fault := r.faults[key]; fault != "" {
			r.warnings = append(r.warnings, fmt.Sprintf("rule %d: %s %q %s", rule, field, pattern, fault))
		}
	}
}

// faultOf says what is wrong with a pattern, or returns "".
func (r *reviewer) faultOf(field, pattern string) string {
	matches := r.tools.Includes
	if field == "exclude" {
		matches = r.tools.Excludes
	}
	if matches(pattern) || slices.ContainsFunc(r.unlisted, func(server string) bool { return catalog.NamesServer(pattern, server) }) {
		return ""
	}
	fault := "matches no tool"
	if field == "exclude" && r.tools.Near(pattern) != nil {
		fault += ", so the tools that are one typing mistake away are hidden"
	}
	if len(r.warnings) >= maxSuggestions {
		return fault + "; correct it or remove it"
	}
	return fault + r.tools.Suggest(pattern)
}
