package metatools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sort"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/fold"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/search"
)

const (
	defaultHits = 10
	maxHits     = 100
)

// findings are what a search found, before either mode writes them in its own form.
type findings struct {
	hits []hit
	note string
}

// hit is a tool, with as much detail as its place deserves.
type hit struct {
	tool          *catalog.Tool
	args, returns string
}

// find answers the arguments "query", "group" and "limit".
func find(x *index, given *arguments) (findings, error) {
	query, group, limit := given.text("query"), strings.TrimSpace(given.text("group")), given.limit()
	switch {
	case given.failed():
		return findings{}, given.err
	case strings.TrimSpace(query) == "" && group == "":
		return findings{}, errors.New(`"query" is required: say in a few words what you want to do`)
	case len(query) > search.MaxQuery:
		return findings{}, fmt.Errorf(`"query" is over the limit of %d bytes: search for one step at a time`, search.MaxQuery)
	}
	if group != "" {
		if err := checkGroup(x.tools, group); err != nil {
			return findings{}, err
		}
	}
	if strings.TrimSpace(query) == "" {
		if given.value("limit") == nil {
			limit = noLimit
		}
		return x.browse(group, limit), nil
	}
	var f findings
	allowed := func(i int) bool { return group == "" || inGroup(x.tools[i].Tool, group) }
	for place, ranked := range x.ranking().SearchAmong(query, min(limit, maxHits), allowed) {
		f.hits = append(f.hits, x.present(query, place, ranked))
	}
	if len(f.hits) == 0 {
		f.note = "Nothing matches. Try other words."
	} else if len(f.hits) == maxHits && limit > maxHits {
		f.note = fmt.Sprintf("A search gives at most %d results. Narrow the query to see others.", maxHits)
	}
	return f, nil
}

// browse lists the first operations of a group, in the document's order.
func (x *index) browse(group string, limit int) findings {
	var f findings
	for _, entry := range x.tools {
		if inGroup(entry.Tool, group) {
			f.hits = append(f.hits, hit{tool: entry.Tool})
		}
	}
	if len(f.hits) > limit {
		f.note = fmt.Sprintf(`The group has %d operations. Leave out "limit" to see all.`, len(f.hits))
		f.hits = f.hits[:limit]
	}
	return f
}

// browseGroups ends the note of an answer that shows groups.
const browseGroups = ` Or give one of these groups as "group", to list its operations.`

// limit also takes a number that is written as text. Any number past maxHits becomes maxHits+1.
func (a *arguments) limit() int {
	value := a.value("limit")
	if value == nil {
		return defaultHits
	}
	limit, err := strconv.ParseFloat(strings.Trim(string(value), `"`), 64)
	if err == nil && limit >= 1 {
		return int(min(limit, maxHits+1))
	}
	a.fail(`"limit" must be a number from 1 to %d`, maxHits)
	return 0
}

// present gives a hit as much detail as its place deserves.
func (x *index) present(query string, place int, ranked search.Hit) hit {
	const closeSecond = 0.75
	h := hit{tool: x.tools[ranked.Document].Tool}
	var room int
	switch {
	case place == 0:
		room, h.returns = 1400, x.signaturesOf(h.tool).reply()
	case ranked.AnswersStep:
		room = 700
	case place < 3 && ranked.Score >= closeSecond:
		room = 350
	default:
		return h
	}
	h.args = fold.Arguments(x.signaturesOf(h.tool).arguments(), search.NewMatcher(query, Headline(h.tool)).Match, room)
	return h
}

// fitFindings encodes findings within the budget. From the last hit up it gives up details, then whole hits.
func (l *Layer) fitFindings(f findings, encode func(findings) jsontext.Value) jsontext.Value {
	budget, found := l.budget(nil), len(f.hits)
	text := encode(f)
	for i := found - 1; i >= 0 && len(text) > budget; i-- {
		if h := &f.hits[i]; h.args != "" {
			h.args, h.returns = "", ""
			f.note = "Arguments are left out to fit the result budget: see " + l.names.describe + "."
			text = encode(f)
		}
	}
	if len(text) <= budget || found <= 1 {
		return text
	}
	first := func(count int) jsontext.Value {
		note := fmt.Sprintf("%d more did not fit the result budget. A narrower query finds them.", found-count)
		return encode(findings{f.hits[:count], note})
	}
	tooMany := sort.Search(found, func(count int) bool { return len(first(count)) > budget })
	return first(max(1, tooMany-1))
}

// Headline says in one line what a tool does.
func Headline(tool *catalog.Tool) string { return prose.Headline(tool.Summary, tool.Description) }

// apiTool is how API mode shows a tool.
type apiTool struct {
	Name    string `json:"tool"`
	Method  string `json:"method"`
	Path    string `json:"path"`
	Summary string `json:"summary,omitempty"`
	// ReadOnly is shown only where the method suggests a write.
	ReadOnly   bool   `json:"readOnly,omitzero"`
	Deprecated bool   `json:"deprecated,omitzero"`
	Args       string `json:"args,omitempty"`
	Returns    string `json:"returns,omitempty"`
}

func newAPITool(h hit) apiTool {
	t := h.tool
	looksLikeRead := t.Method == http.MethodGet || t.Method == http.MethodHead
	return apiTool{t.Name, t.Method, t.Path, Headline(t), t.ReadOnly && !looksLikeRead, t.Deprecated, h.args, h.returns}
}

// searchAPI answers api__search.
func (l *Layer) searchAPI(ctx context.Context, req *catalog.Request) (jsontext.Value, error) {
	l.catalog.Refresh(ctx, catalog.BeforeSearch)
	given := readArguments(req.Arguments, "query", "group", "limit")
	x := l.indexes.get("", l.toolsFor(ctx))
	f, err := find(x, &given)
	if err != nil {
		return nil, err
	}
	var groups jsontext.Value
	if len(f.hits) == 0 {
		groups = largestGroups(countGroups(x.tools), l.groupsRoom())
	}
	if groups != nil {
		f.note += browseGroups
	}
	return l.fitFindings(f, func(f findings) jsontext.Value {
		answer := struct {
			Results []apiTool      `json:"results"`
			Note    string         `json:"note,omitempty"`
			Groups  jsontext.Value `json:"groups,omitzero"`
		}{Note: f.note, Groups: groups}
		for _, h := range f.hits {
			answer.Results = append(answer.Results, newAPITool(h))
		}
		return rawjson.Marshal(answer)
	}), nil
}
