package config

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// unknownFields returns the names of the entry's fields that nothing has read. One that looks like a
// restriction, or holds one, fails the entry: to ignore it would allow what the user meant to forbid.
func (f *fields) unknownFields(isAPI bool) []string {
	var unknown []string
	for _, m := range f.members {
		name := plainName(m.name)
		if f.read[name] || isComment(m.name) || m.kind() == 'n' || slices.Contains([]string{"type", "description", "source"}, name) {
			continue
		}
		if field := likelyRestriction(m); field != "" {
			f.fail("%q is not a field; did you mean %q?", m.name, field)
		}
		if isAPI && (isSlipFor(name, "upstream") || name == "upstreamurl" || name == "baseurl") && f.first("upstream") == "" {
			f.fail(`%q is not a field, so calls would go to the document's own server; did you mean "upstream"?`, m.name)
		}
		if isAPI && (isSlipFor(name, "overlay") || strings.Contains(name, "overlay")) {
			f.fail(`%q is not a field, so what its overlay hides would be served; did you mean "overlay"?`, m.name)
		}
		f.refuseNestedRestriction(m.name, m, 0)
		if name == "tools" && len(m.members()) > 0 {
			f.fail(`%q cannot be an object; name tools in "includeTools" or "disabledTools"`, m.name)
		}
		unknown = append(unknown, m.name)
	}
	return unknown
}

// refuseNestedRestriction looks inside an unknown field, whose place in the entry is path.
func (f *fields) refuseNestedRestriction(path string, parent member, depth int) {
	const deepest = 2
	for _, item := range parent.elements() {
		for _, m := range item.members() {
			// A nested "enabled" is about what holds it, as in Gemini's "oauth".
			field := likelyRestriction(m)
			if restrictsTools(field) || field != "" && plainName(path) == "tools" {
				f.fail("%q has no effect there; did you mean the entry's own %q?", path+"."+m.name, field)
			}
			if depth < deepest && plainName(path) != "tools" {
				f.refuseNestedRestriction(path+"."+m.name, m, depth+1)
			}
		}
	}
}

// restrictsTools reports whether a result of likelyRestriction is more than a server's switch.
func restrictsTools(field string) bool {
	return field != "" && field != "enabled" && field != "disabled"
}

// likelyRestriction returns the restriction that a member seems meant to be, or "". A member whose
// value would restrict nothing, such as "isReadOnly": false, is none.
func likelyRestriction(m member) string {
	if isComment(m.name) || m.kind() == 'n' {
		return ""
	}
	if m.kind() == '"' && plainName(m.literal()) == "readonly" && slices.Contains([]string{"mode", "access", "permission", "permissions"}, plainName(m.name)) {
		return "readOnly"
	}
	meant, ok := nearestRestriction(plainName(m.name))
	isEmpty := m.kind() == 'f' || m.kind() == '[' && len(m.elements()) == 0
	switch {
	case !ok, meant.allows && m.kind() == 't', !meant.allows && isEmpty:
		return ""
	case m.kind() == '[' && meant.field == "disabled":
		return "disabledTools"
	case m.kind() == '[' && meant.field == "enabled":
		return "includeTools"
	}
	return meant.field
}

// restriction is a field that restricts an entry.
type restriction struct {
	field string
	// allows is set if the field says what is allowed, and not what is forbidden.
	allows bool
}

// nearestRestriction returns the restriction that a plain name is, is a slip for, or is another word for.
func nearestRestriction(name string) (restriction, bool) {
	known := []restriction{
		{"disabled", false}, {"disabledTools", false}, {"exclude", false}, {"excludeTools", false},
		{"enabled", true}, {"enabledTools", true}, {"include", true}, {"includeTools", true},
		{"readOnly", false}, {"readOnlyTools", false}, {"sandboxEnabled", false},
	}
	distance := func(r restriction) int { return levenshtein.ComputeDistance(name, plainName(r.field)) }
	known = slices.DeleteFunc(known, func(r restriction) bool { return !isSlipFor(name, plainName(r.field)) })
	if len(known) > 0 {
		return slices.MinFunc(known, func(a, b restriction) int { return distance(a) - distance(b) }), true
	}
	for _, synonym := range synonyms() {
		if synonym.names.MatchString(name) {
			return synonym.restriction, true
		}
	}
	return restriction{}, false
}

// isSlipFor reports whether two plain names differ by at most two letters.
func isSlipFor(name, field string) bool {
	const most = 2
	return utf8.RuneCountInString(name) <= len(field)+most && levenshtein.ComputeDistance(name, field) <= most
}

type synonym struct {
	names *regexp.Regexp
	restriction
}

// synonyms match the names that other programs, and people who guess, give to restrictions:
// one verb among nouns, as in "blockedTools", "toolsToHide" or "allowList". The first that fits counts.
var synonyms = sync.OnceValue(func() []synonym {
	const nouns = "tool function action operation method tag path route endpoint resource prompt command directory directorie dir folder " +
		"mcp json server list name pattern mode hint only is to"
	among := func(verbs string) *regexp.Regexp {
		noun := "((" + strings.ReplaceAll(nouns, " ", "|") + ")s?)*"
		return regexp.MustCompile("^" + noun + "(" + strings.ReplaceAll(verbs, " ", "|") + ")" + noun + "$")
	}
	return []synonym{
		{among("readonly onlyreads? (no|deny|disable|block)writes?"), restriction{"readOnly", false}},
		{among("write?able (allow|enable)writes?"), restriction{"readOnly", true}},
		{among("(use|enable)?sandbox(ed)?"), restriction{"sandboxEnabled", false}},
		{regexp.MustCompile("^(is)?(active|enabled)$"), restriction{"enabled", true}},
		{regexp.MustCompile("^(is)?(inactive|disabled|off)$"), restriction{"disabled", false}},
		{
			among("exclude[ds]? exclusions? disable[ds]? deny denied block(ed)? black(list(ed)?) hide hidden forbid(den)? disallow(ed)? " +
				"ignored? except skip omit restrict(ed|ions)?"),
			restriction{"disabledTools", false},
		},
		{among("include[ds]? enabled? allow(ed)? whitelist(ed)? only permit(ted)? filters?"), restriction{"includeTools", true}},
	}
})
