package search

import (
	"net/http"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
)

// A profile is what ranking needs of a document besides its terms.
type profile struct {
	source, name, method, path string

	title    []termID // the headline's terms, in order
	verb     termID   // the headline's first word
	nameVerb termID   // the first word of its name, if it has no path
	ending   termID   // the last fixed segment of its path, if that is one word
	onItem   bool     // its path ends in a parameter
	action   action
	many     bool    // it deals with a collection, not with one item
	prior    float32 // how likely it is to be wanted, all else being equal

	needsUser bool    // it takes the identifier of a user, who may be the caller
	needs     []int32 // the documents that find the identifiers in its path
	item      int32   // for a finder, the document that reads one of the things it finds, or -1
	patch     int32   // for a PUT, the PATCH of the same path, or -1
	kind      int32   // the first document that does the same to the same kind of thing
}

func (b *builder) profile(d *Document, f *texts) profile {
	p := profile{source: d.Source, name: d.Name, method: d.Method, path: d.Path, title: f.title, verb: noTerm, nameVerb: noTerm, ending: noTerm, prior: 1, item: -1, patch: -1}
	if len(p.title) == 0 {
		p.title = f.name
	}
	if len(p.title) > 0 {
		p.verb = p.title[0]
		b.terms[p.verb].leads = true
	}
	if d.Path == "" && len(f.name) > 0 {
		p.nameVerb = f.name[0]
	}
	if last := f.route.last(); len(last) == 1 {
		p.ending = last[0]
	}
	p.onItem = f.route.endsInParameter
	if d.Deprecated || saysDeprecated(d.Summary) || saysDeprecated(d.Description) {
		p.prior = 0.6
	}
	// What a tool says it does counts before its method, which may be POST for everything.
	said := unknown
	verbs := slices.Concat(f.title[:min(1, len(f.title))], f.name)
	if d.Path == "" { // such a tool's name is chosen with more care than its description
		verbs = slices.Concat(f.name, verbs)
	}
	for _, id := range verbs {
		a := actionOf(b.terms[id].stem)
		if said == unknown || said == read && a.reads() {
			said = a
		}
	}
	p.action = toolAction(said, d, p.onItem)
	p.many = p.action == list || p.action == find || f.route.plural ||
		slices.ContainsFunc(f.title[:min(3, len(f.title))], func(id termID) bool { return b.terms[id].stem == "list" })
	return p
}

// saysDeprecated reports whether a sentence near the start of text opens with "Deprecated:" or the like.
func saysDeprecated(text string) bool {
	text = strings.ToLower(prose.Clip(text, 200))
	return strings.HasPrefix(text, "deprecated") || strings.Contains(text, ". deprecated:")
}

// toolAction decides what a tool does from the verb that it uses and its method.
func toolAction(said action, d *Document, onItem bool) action {
	if d.ReadOnly && !said.reads() {
		return read
	}
	switch d.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, "QUERY":
		if !said.reads() {
			return read
		}
	case http.MethodDelete:
		return remove
	case http.MethodPut, http.MethodPatch:
		if said != create {
			return update
		}
	case http.MethodPost:
		if said == unknown && onItem {
			return update
		}
		if said == unknown {
			return create
		}
	}
	return said
}
