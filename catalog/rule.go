package catalog

import (
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/glob"
)

// Rule says what some callers may use. It never changes. The zero value allows every tool of the source,
// and none that manages the server.
type Rule struct {
	// Include, unless it is empty, keeps only the tools that a pattern matches. Exclude then removes some.
	Include, Exclude []string
	// ReadOnly removes every tool that may write.
	ReadOnly bool
	// Manage allows the tools that manage the server.
	Manage bool

	// unmatched holds the patterns of Exclude that match no published tool. Patterns.correct sets it.
	unmatched []string
}

func (r *Rule) hidesSourceTools() bool { return r.ReadOnly || len(r.Include)+len(r.Exclude) > 0 }

func (r *Rule) allows(tool *Tool) bool {
	return (tool.ReadOnly || !r.ReadOnly) &&
		(len(r.Include) == 0 || slices.ContainsFunc(r.Include, tool.IsIncludedBy)) &&
		!slices.ContainsFunc(r.Exclude, tool.IsExcludedBy) &&
		!r.nearlyExcludes(tool)
}

// nearlyExcludes does for a tool in a caller's own list what Patterns.correct does for the published ones.
func (r *Rule) nearlyExcludes(tool *Tool) bool {
	return tool.ownList != nil && slices.ContainsFunc(r.unmatched, func(pattern string) bool {
		return slices.ContainsFunc(tool.ownList.Near(pattern), tool.IsExcludedBy)
	})
}

// IsIncludedBy reports whether a pattern selects the tool: by "tag:NAME", "/path" or "METHOD /path" for an
// operation, or by its name or operationId. In a bridge the name is SERVER__TOOL, and SERVER__ may also stand
// before the other forms.
func (t *Tool) IsIncludedBy(pattern string) bool { return t.matches(pattern, exactCase) }

// IsExcludedBy is IsIncludedBy for a pattern that hides tools, where a slip must not expose one. It ignores
// case, and in a bridge it also takes the tool's name alone, or as it is listed.
func (t *Tool) IsExcludedBy(pattern string) bool {
	return t.matches(pattern, anyCase) || t.Server != "" && (glob.MatchFold(pattern, t.Name) || glob.MatchFold(pattern, t.ListedName))
}

// matcher says whether case counts. Unlike a function value, it lets the names stay on the stack.
type matcher int

const (
	exactCase matcher = iota
	anyCase
)

func (m matcher) match(pattern, name string) bool {
	if m == anyCase {
		return glob.MatchFold(pattern, name)
	}
	return glob.Match(pattern, name)
}

func (t *Tool) matches(pattern string, m matcher) bool {
	if t.IsOperation() && t.matchesRoute(pattern, m) {
		return true
	}
	if t.Server == "" {
		return m.match(pattern, t.Name) || t.OperationID != "" && m.match(pattern, t.OperationID)
	}
	if m == exactCase && !mayStartWith(pattern, t.Server) {
		return false // Most patterns are for another server, and this spares them the joined names.
	}
	if end := len(t.Server) + len("__"); t.IsOperation() && len(pattern) > end && m.match(pattern[:end], t.Server+"__") && t.matchesRoute(pattern[end:], m) {
		return true
	}
	return m.match(pattern, t.Server+"__"+t.Name) || t.OperationID != "" && m.match(pattern, t.Server+"__"+t.OperationID)
}

// mayStartWith reports whether a pattern could match a text that starts with prefix.
func mayStartWith(pattern, prefix string) bool {
	for i := range len(prefix) {
		if i == len(pattern) || pattern[i] != prefix[i] {
			return i < len(pattern) && (pattern[i] == '*' || pattern[i] == '?')
		}
	}
	return true
}

func (t *Tool) matchesRoute(pattern string, m matcher) bool {
	if wanted, isTag := cutTag(pattern); isTag {
		return slices.ContainsFunc(t.Tags, func(tag string) bool { return glob.MatchFold(wanted, tag) })
	}
	if strings.HasPrefix(pattern, "/") {
		return m.match(pattern, t.Path)
	}
	method, path, isRoute := strings.Cut(pattern, " ")
	return isRoute && glob.MatchFold(method, t.Method) && m.match(strings.TrimSpace(path), t.Path)
}

// cutTag returns what follows "tag:" in a pattern. As in the tag itself, case does not count.
func cutTag(pattern string) (tag string, isTag bool) {
	const prefix = "tag:"
	if len(pattern) < len(prefix) || !strings.EqualFold(pattern[:len(prefix)], prefix) {
		return "", false
	}
	return strings.TrimSpace(pattern[len(prefix):]), true
}

// SuggestPattern returns the end of a message about a pattern that matches none of the tools.
func SuggestPattern(pattern string, tools []*Tool) string {
	var known []string
	advice := `; use a tool's name (* stands for any text), tag:NAME or "METHOD /path/*"`
	for _, t := range tools {
		if t.Server == "" {
			known = append(known, t.Name)
		} else {
			known = append(known, t.Server+"__"+t.Name, t.Server+"__*")
			advice = "; use SERVER__TOOL, in which * stands for any text"
		}
		if !t.IsOperation() {
			continue
		}
		known = append(known, t.Method+" "+t.Path)
		for _, tag := range t.Tags {
			known = append(known, "tag:"+tag)
		}
	}
	slices.Sort(known)
	if suggestion := DidYouMean(pattern, slices.Compact(known)); suggestion != "" {
		return suggestion
	}
	return advice
}

// NamesServer reports whether a pattern is meant for a server, whatever tools that has.
func NamesServer(pattern, server string) bool {
	return strings.HasPrefix(pattern, server+"__") || strings.HasSuffix(pattern, "*") && glob.Match(pattern, server+"__")
}

// namesServer reports whether the rule is meant to give some of a server's tools.
func (r *Rule) namesServer(server string) bool {
	names := func(pattern string) bool { return NamesServer(pattern, server) }
	return !r.excludesServer(server) && (len(r.Include) == 0 || slices.ContainsFunc(r.Include, names))
}

// mayReachServer reports whether a server could have a tool that the rule allows.
func (r *Rule) mayReachServer(server string, isAPI bool) bool {
	qualifier := server + "__"
	mayMatch := func(pattern string) bool {
		method, _, hasMethod := strings.Cut(pattern, " ")
		_, isTag := cutTag(pattern)
		isRoute := isTag || strings.HasPrefix(pattern, "/") || hasMethod && !strings.Contains(method, "__")
		return isRoute && isAPI || mayStartWith(pattern, qualifier)
	}
	return !r.excludesServer(server) && (len(r.Include) == 0 || slices.ContainsFunc(r.Include, mayMatch))
}

func (r *Rule) excludesServer(server string) bool {
	return slices.ContainsFunc(r.Exclude, func(pattern string) bool {
		return strings.HasSuffix(pattern, "*") && glob.MatchFold(pattern, server+"__")
	})
}
