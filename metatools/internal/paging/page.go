package paging

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// page is what one reply holds. It points into that reply.
type page struct {
	items []jsontext.Value
	// all has every field of the reply, and about those that may speak of its list.
	all, about fields
	// flag is the field that says whether more remain, or nil.
	flag    *field
	hasMore bool
}

// saysLast reports whether the reply's flag says that no more remain.
func (pg *page) saysLast() bool { return pg.flag != nil && !pg.hasMore }

func (p *Pager) readPage(reply Reply) (*page, error) {
	root := &field{value: bytes.TrimSpace(reply.Body), kind: kindOf(reply.Body)}
	body := fields{}.appendMembers(root)
	list, err := p.findItems(root, body)
	if err != nil {
		return nil, err
	}
	pg := &page{items: slices.Collect(rawjson.Elements(list.value)), all: body.appendHeaders(reply.Headers)}
	pg.about = aboutPage(pg.all, list.keys)
	// Where flags disagree, the one beside the list that says more remain is believed.
	pg.flag, pg.hasMore = moreFlag(pg.about.beside(list.keys), p.rule.More)
	if !pg.hasMore {
		pg.flag, pg.hasMore = moreFlag(pg.about, p.rule.More)
	}
	for _, f := range body {
		if len(f.keys) == 1 {
			p.envelope[f.name] = true
		}
	}
	return pg, nil
}

// findItems returns the reply's list. Its value is nil where the API leaves out a list that is empty.
func (p *Pager) findItems(root *field, body fields) (*field, error) {
	if rawjson.IsAbsent(root.value) && p.moreSaid != "" && len(p.envelope) > 0 {
		return nil, fmt.Errorf("the reply is empty, though on the page before %.100s", p.moreSaid)
	}
	if root.kind == kindList || rawjson.IsAbsent(root.value) {
		return root, nil
	}
	if root.kind != kindObject {
		return nil, fmt.Errorf("the reply is no JSON list or object: %s", excerpt(root.value))
	}
	lists := candidateLists(body)
	if p.itemsAt == "" {
		// The schema also knows of the lists that this reply leaves out.
		if f := cmp.Or(chooseList(p.declaredLists(), p.tool).ifIn(body, lists), chooseList(lists, p.tool)); f != nil {
			p.itemsAt = f.place()
		}
	}
	list := body.at(p.itemsAt)
	switch {
	case list != nil && list.kind == kindList:
		return list, nil
	case p.itemsAt == "" && len(lists) > 0 && !slices.ContainsFunc(lists, (*field).hasElements):
		return &field{}, nil
	case p.itemsAt == "" && len(lists) > 0:
		return nil, fmt.Errorf("the reply has several lists (%.300s), and it is not clear which holds the items", lists.places())
	case (list == nil || list.isBlank()) && p.isEmptyPage(body, lists):
		return &field{}, nil
	case p.itemsAt != "":
		return nil, fmt.Errorf("the reply has no list at %.80s: %s", p.itemsAt, excerpt(root.value))
	}
	return nil, fmt.Errorf("the reply has no list: %s", excerpt(root.value))
}

// ifIn returns a schema's list unless the reply lacks it and has others, which shows that the schema is wrong.
func (f *field) ifIn(body, lists fields) *field {
	if f == nil || body.at(f.place()) == nil && len(lists) > 0 {
		return nil
	}
	return f
}

// isEmptyPage tells a reply that leaves out its empty list from a failure that came with the status 200.
func (p *Pager) isEmptyPage(body, lists fields) bool {
	if p.pages == 0 && slices.ContainsFunc(lists, (*field).hasElements) {
		return false // the items are elsewhere than was stated
	}
	_, declared := p.tool.output()
	// A token shows a page wherever it stands, as in meta.next_cursor.
	isPage := len(body) == 0 || slices.ContainsFunc(body, func(f *field) bool { return f.namesToken() && !f.isBlank() })
	for _, f := range body.filter(func(f *field) bool { return len(f.keys) == 1 }) {
		hasFailed := (f.name == "ok" || f.name == "success") && string(f.value) == "false" ||
			(f.name == "error" || f.name == "errors") && !f.isBlank() && (f.kind != kindList || f.hasElements())
		isAboutPages := f.namesToken() || f.namesURL() || slices.Contains(slices.Concat(totals, moreFlags, lastFlags, pagingGroups), f.name)
		isKnown := p.envelope[f.name] || p.itemsAt != "" && declared.at(f.place()) != nil
		if hasFailed || p.pages > 0 && !isAboutPages && !isKnown {
			return false
		}
		isPage = isPage || isAboutPages || isKnown || f.isBlank() && slices.Contains(listNames, f.name)
	}
	return isPage
}

func (p *Pager) declaredLists() fields {
	_, declared := p.tool.output()
	return candidateLists(declared)
}

func excerpt(value jsontext.Value) string {
	const longest = 200
	if len(value) <= longest {
		return string(value)
	}
	return prose.Clip(string(value[:longest+1]), longest) + "…"
}
