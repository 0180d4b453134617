package bridge

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yosida95/uritemplate/v3"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// maxOwnedNames is the size of one kind's table at which the names that running children have dropped are forgotten.
const maxOwnedNames = 200_000

// ownerTable records which child each plain name belongs to. A name that has been granted stays with its
// child when that fails, is disabled or is removed, so that a caller who knows it never reaches another.
// It is safe for concurrent use, and its zero value is empty.
type ownerTable struct {
	mu     sync.RWMutex
	byName [catalog.KindCount]map[string]*child
	// templates are the granted templates, oldest first. The first that matches a URI decides whose it is.
	templates []uriTemplate
}

type uriTemplate struct {
	text    string
	pattern *regexp.Regexp // nil if text is no valid template
}

// owner returns the child that a name has been granted to, or nil. A URI may also be covered by a template.
func (t *ownerTable) owner(kind catalog.Kind, name string) *child {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.ownerLocked(kind, name)
}

func (t *ownerTable) ownerLocked(kind catalog.Kind, name string) *child {
	if c := t.byName[kind][name]; c != nil || kind != catalog.Resources {
		return c
	}
	for _, template := range t.templates {
		if template.pattern != nil && template.pattern.MatchString(name) {
			return t.byName[catalog.Templates][template.text]
		}
	}
	return nil
}

// grant gives a name to c unless it belongs to another child.
func (t *ownerTable) grant(kind catalog.Kind, name string, c *child) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ownerLocked(kind, name) != nil {
		return
	}
	if t.byName[kind] == nil {
		t.byName[kind] = map[string]*child{}
	}
	t.byName[kind][name] = c
	if kind == catalog.Templates {
		template := uriTemplate{text: name}
		if parsed, err := uritemplate.New(name); err == nil {
			template.pattern = parsed.Regexp()
		}
		t.templates = append(t.templates, template)
	}
	if kind == catalog.Resources && len(t.byName[kind])%maxOwnedNames == 0 {
		t.forgetDroppedResourcesLocked()
	}
}

// forgetDroppedResourcesLocked bounds the table for a child whose resources come and go.
func (t *ownerTable) forgetDroppedResourcesLocked() {
	maps.DeleteFunc(t.byName[catalog.Resources], func(uri string, c *child) bool {
		list := c.status().lists[catalog.Resources]
		return list != nil && list.get(uri) == nil
	})
}

// transfer gives all the names of one child to another.
func (t *ownerTable) transfer(from, to *child) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, owners := range t.byName {
		for name, owner := range owners {
			if owner == from {
				owners[name] = to
			}
		}
	}
}

// grantNames gives out the plain names that have no owner yet. The earliest entry in the file that offers a
// name gets it, even for a tool that it hides. So that this does not depend on which children are up, a name
// is held back while an earlier entry that could offer it has never given its list.
func (p *publication) grantNames(owners *ownerTable) {
	var unknown [catalog.KindCount][]string // the prefixes of the earlier entries whose lists are not known
	for i, c := range p.children {
		s := p.statuses[i]
		if s.reason == config.ReasonNotInOnly {
			continue
		}
		for kind := range catalog.KindCount {
			if list := s.lastLists[kind]; list != nil {
				p.grantList(owners, c, kind, s.settings.Prefix, list, unknown[kind])
			}
		}
		for kind := range catalog.KindCount {
			if !s.hasListed(kind) {
				unknown[kind] = append(unknown[kind], s.settings.Prefix)
			}
		}
	}
}

// hasListed reports whether the child has ever said which names of that kind it offers.
func (s *status) hasListed(kind catalog.Kind) bool {
	if isURIKind(kind) { // either list can cover a URI
		return s.lastLists[catalog.Resources] != nil && s.lastLists[catalog.Templates] != nil
	}
	return s.lastLists[kind] != nil
}

func (p *publication) grantList(owners *ownerTable, c *child, kind catalog.Kind, prefix string, list *itemList, unknownPrefixes []string) {
	if isURIKind(kind) {
		if len(unknownPrefixes) > 0 {
			return // URIs have no prefix, so any child could offer any of them
		}
		prefix = ""
	}
	for _, source := range list.sources {
		name := plainName(kind, prefix, source.Name)
		if owners.owner(kind, name) != nil || kind == catalog.Tools && isReserved(name) {
			continue
		}
		whole := prefix + source.Name
		isOpen := !slices.ContainsFunc(unknownPrefixes, func(other string) bool { return strings.HasPrefix(whole, other) })
		if qualified := qualifiedOwner(p.children, kind, whole); qualified != nil {
			isOpen = qualified == c && !isURIKind(kind) // a child's own "bridge://" URI would be read as a qualified one
		}
		if isOpen {
			owners.grant(kind, name, c)
		}
	}
}
