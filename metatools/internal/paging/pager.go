// Package paging works out how a tool pages, from its schemas and its replies. It does no I/O: a [Pager]
// says what to send, and is given the reply.
//
// A Pager gives every item once, or an error. It never takes a short page for the last one, since a server
// may cap the size that was asked for.
package paging

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/pagingrule"
)

// Tool is what the pagers of one tool share. It is safe for concurrent use.
type Tool struct {
	name string
	// path is set for an operation of an HTTP API, which can be sent to a next URL.
	path  string
	input fields
	// isChange is set for an operation that changes or deletes what it is given. It is not repeated on a guess.
	isChange bool
	// output returns the reply's schema as readSchema does. Most replies are understood without it.
	output func() (*field, fields)
}

// NewTool reads a tool's schemas.
func NewTool(tool *catalog.Tool) *Tool {
	return &Tool{
		name: tool.Name, path: tool.Path, input: readInput(tool.Schemas.InputSchema()),
		isChange: !tool.ReadOnly && slices.Contains([]string{http.MethodPut, http.MethodPatch, http.MethodDelete}, tool.Method),
		output:   sync.OnceValues(func() (*field, fields) { return readSchema(tool.Schemas.OutputSchema(), maxDepth) }),
	}
}

// Request is the call for one page.
type Request struct {
	Args jsontext.Value
	// URL, if set, is the API's own link to the page, as the API wrote it.
	URL string
}

// Reply is a successful reply. Body is checked JSON or nil, and Headers an object of strings or nil.
type Reply struct{ Body, Headers jsontext.Value }

// Pager goes through the pages of one call. It is not safe for concurrent use.
type Pager struct {
	tool      *Tool
	rule      pagingrule.Rule
	arguments arguments

	next   Request
	isDone bool
	// err is why there is no next request, though more may remain.
	err error

	// style is empty until a reply has shown it. itemsAt and nextAt are likewise the places of the list and the token.
	style           pagingrule.Style
	itemsAt, nextAt string
	// size is the number of items in a full page, or 0 if that is not known.
	size int64
	progress
	counter  counter
	lastID   lastID
	seen     seen
	envelope map[string]bool // the names at the top of the replies so far
}

// New returns the pager for a call. args is a compact object. It and rule may be nil.
func New(tool *Tool, rule *pagingrule.Rule, args jsontext.Value) (*Pager, error) {
	if tool.isChange && rule == nil {
		return nil, fmt.Errorf("%s was not called: it changes data, and lists nothing. Use call", tool.name)
	}
	p := &Pager{tool: tool, rule: *cmp.Or(rule, &pagingrule.Rule{}), next: Request{Args: args}, seen: newSeen(), envelope: map[string]bool{}}
	p.style, p.itemsAt, p.nextAt = p.rule.Style, p.rule.Items, p.rule.Next
	var err error
	p.arguments, err = readArguments(tool.input, &p.rule)
	if err != nil {
		return nil, fmt.Errorf("%s was not called: %w", tool.name, err)
	}
	p.readStart()
	p.chooseSize()
	return p, nil
}

// given returns the value of an argument in the next request, or nil. The argument may be nil.
func (p *Pager) given(argument *field) jsontext.Value {
	if argument == nil {
		return nil
	}
	return lookup(p.next.Args, argument.keys)
}

func (p *Pager) set(argument *field, value jsontext.Value) {
	p.next.Args = with(p.next.Args, argument.keys, argument.encode(value))
}

func (p *Pager) setCount(argument *field, n int64) { p.set(argument, strconv.AppendInt(nil, n, 10)) }

// chooseSize asks for large pages, unless the caller chose a size or a page whose start depends on it.
func (p *Pager) chooseSize() {
	usual, large := p.arguments.sizes()
	switch given := p.given(p.arguments.size); {
	case given != nil:
		p.size, _ = integer(given)
	case large > 0 && p.style != pagingrule.None && (p.knowsStart || p.given(p.arguments.page) == nil):
		p.size = large
		p.setCount(p.arguments.size, large)
	default:
		p.size = usual
	}
}

// Next returns the request for the next page. ok is false after the last one, and with an error.
func (p *Pager) Next() (_ Request, ok bool, err error) {
	return p.next, !p.isDone, p.err
}

// Read takes the reply to the request that Next gave, and returns the page's items, which point into it.
// If the reply shows no way to go on, its items are still returned, and Next gives the error.
func (p *Pager) Read(reply Reply) []jsontext.Value {
	pg, err := p.readPage(reply)
	if err != nil {
		p.stop(err)
		return nil
	}
	pg.items = p.lastID.withoutBoundary(pg.items)
	if !p.seen.addPage(pg.items, p.isCounting()) {
		p.afterRepeat()
		return nil
	}
	if item := p.seen.addItems(pg.items); item != nil {
		p.stop(fmt.Errorf("an item came again on page %d, so the list changed or its order is not stable: %s", p.pages+1, excerpt(item)))
		return nil
	}
	p.record(pg)
	p.advance(pg)
	if !p.isDone && !p.seen.addRequest(p.next) {
		p.stop(errors.New("the next page is one that was asked for before, so the pages go round in a circle"))
	}
	return pg.items
}

// EndsWith reports whether a failure of the request that Next gave is the API's way to say that there is no such page.
func (p *Pager) EndsWith(status int) bool {
	isPastEnd := status == http.StatusNotFound || status == http.StatusRequestedRangeNotSatisfiable ||
		p.hasReachedTotal() && (status == http.StatusBadRequest || status == http.StatusUnprocessableEntity)
	p.isDone = p.isCounting() && isPastEnd && p.signOfMore() == nil
	return p.isDone
}

// isCounting reports whether the pages after the first are being asked for by an offset or a number.
func (p *Pager) isCounting() bool {
	return p.pages > 0 && (p.style == pagingrule.Offset || p.style == pagingrule.Page)
}

// afterRepeat deals with a page that came before.
func (p *Pager) afterRepeat() {
	switch {
	case p.counter.mayRepeat:
		p.skipRepeatedPage()
	case p.hasReachedTotal() && p.total.source != "count" && p.signOfMore() == nil: // the API gives its last page for any later one
		p.stop(nil)
	case p.next.URL != "":
		p.stop(errors.New("the next URL gave a page that came before"))
	default:
		p.stop(fmt.Errorf("a page came again, so the API may ignore or misread its paging argument in %s", excerpt(p.next.Args)))
	}
}

// stop ends the paging. A reason means that it ends early.
func (p *Pager) stop(reason error) {
	p.isDone = true
	if reason != nil {
		p.err = fmt.Errorf("%s stopped after %d items, and more may remain: %w. Loop over its pages by hand, or state how it pages, "+
			`in the third argument of paginate or listAll or in the operation's x-mcp-paging: {style: "url"|"token"|"lastId"|"offset"|"page"|"none", `+
			`argument: "cursor", next: "meta.next", items: "data"}`, p.tool.name, p.items, reason)
	}
}
