package paging

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/pagingrule"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// Checkpoint remembers a page. Reading that page again shows whether later items have moved onto it, which
// happens when earlier ones are deleted, and which a list with no total shows in no other way.
type Checkpoint struct {
	// Request reads the page again.
	Request Request
	items   map[string]bool
	isFirst bool
}

// Checkpoint takes the request and the items of the page that was just read. It returns nil if the next
// page does not depend on how many items come before it.
func (p *Pager) Checkpoint(request Request, items []jsontext.Value) *Checkpoint {
	if p.isDone || p.startsAfterItem() {
		return nil
	}
	c := &Checkpoint{Request: request, items: make(map[string]bool, len(items)), isFirst: p.items == int64(len(items))}
	for _, item := range items {
		c.items[identity(item)] = true
	}
	return c
}

// Verify takes the reply to c.Request, and stops the paging if items may have been skipped.
func (p *Pager) Verify(c *Checkpoint, reply Reply) (ok bool) {
	pg, err := p.readPage(reply)
	isNew := func(item jsontext.Value) bool { return !c.items[identity(item)] }
	// A page that has become empty hides nothing only if there is none before it.
	if err == nil && !slices.ContainsFunc(pg.items, isNew) && (len(pg.items) > 0 || c.isFirst || len(c.items) == 0) {
		return true
	}
	p.items -= p.lastPageItems
	p.stop(errors.New("the script's writes moved items to an earlier page, and a list that shrinks while it is read skips items (use listAll before you change them)"))
	return false
}

// startsAfterItem reports whether a page starts after a named item, and not at a position.
func (p *Pager) startsAfterItem() bool {
	return p.style == pagingrule.LastID || p.style == pagingrule.Token && p.arguments.offset == nil && p.arguments.page == nil
}

// identity returns what tells an item from others, even after a change to it: its id, or else all of it.
func identity(item jsontext.Value) string {
	if key := idKey(item); key != "" {
		return string(rawjson.Get(item, key))
	}
	return string(item)
}
