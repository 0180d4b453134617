package paging

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/duckfly-mcp/duckfly-mcp/internal/pagingrule"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// maxEmptyPages ends a series of empty pages that each point to another, as a feed of changes gives.
const maxEmptyPages = 1000

// advance prepares the next request, or stops. What the reply says comes before what the arguments suggest.
func (p *Pager) advance(pg *page) {
	link, hasOtherLinks := links(pg.about)
	switch {
	case p.style == pagingrule.None:
		p.stop(nil)
	case p.emptyPages >= maxEmptyPages:
		p.stop(fmt.Errorf("%d pages in a row were empty", maxEmptyPages))
	case pg.saysLast() && link == nil:
		p.finish()
	case p.follow(pg, link):
	case p.pages > 1 && (p.style == pagingrule.URL || p.style == pagingrule.Token):
		p.finishFollowing(pg, link)
	case link == nil && p.marksEnd(pg, hasOtherLinks) && p.signOfMore() == nil:
		p.stop(nil)
	case p.count(pg):
	default:
		p.giveUp(pg, link)
	}
}

// finish stops at what should be the last page.
func (p *Pager) finish() {
	if sign := p.signOfMore(); sign != nil {
		p.stop(fmt.Errorf("the API shows no next page, but %w", sign))
		return
	}
	p.stop(nil)
}

// finishFollowing is finish for a page whose URL or token was not followed, as those before it were.
func (p *Pager) finishFollowing(pg *page, link *field) {
	unused := pg.all.at(p.nextAt)
	if p.style == pagingrule.URL && p.nextAt == "" {
		unused = cmp.Or(link, pg.about.find(func(f *field) bool { return f.namesURL() && f.kind == kindText && !f.isBlank() }))
	}
	if unused != nil && !unused.isBlank() {
		p.stop(fmt.Errorf("no argument takes %.80s, which is %s", unused.place(), excerpt(unused.value)))
		return
	}
	p.finish()
}

func (p *Pager) allows(style pagingrule.Style) bool { return p.style == "" || p.style == style }

// follow goes on by the reply's URL or token, and reports whether it has one that the tool can take.
func (p *Pager) follow(pg *page, link *field) bool {
	token, argument := p.findToken(pg)
	if p.nextAt != "" && p.style != pagingrule.Token {
		link = cmp.Or(p.asURL(pg.all.at(p.nextAt)), link)
	} else if link == nil {
		link = pg.about.find(func(f *field) bool { return f.namesURL() && p.asURL(f) != nil })
	}
	// A URL cannot carry what belongs in a body, and a child's tool takes no URL.
	prefersToken := token != nil && (p.tool.path == "" || len(argument.keys) > 1)
	if link != nil && p.allows(pagingrule.URL) && (!prefersToken || !p.allows(pagingrule.Token)) && p.followURL(pg, link.text()) {
		return true
	}
	if token == nil || !p.allows(pagingrule.Token) {
		return false
	}
	p.style, p.nextAt = pagingrule.Token, token.place()
	// The same token may lead on, as a scroll id does. With an empty page it marks the end.
	if len(pg.items) == 0 && string(argument.encode(token.value)) == string(p.given(argument)) {
		p.finish()
		return true
	}
	p.set(argument, token.value)
	return true
}

// asURL returns f if it holds a URL, and otherwise nil.
func (p *Pager) asURL(f *field) *field {
	if f == nil || f.kind != kindText || f.isBlank() || p.rule.Style != pagingrule.URL && !f.holdsURL(p.arguments.token != nil) {
		return nil
	}
	return f
}

func (p *Pager) followURL(pg *page, target string) bool {
	switch {
	case len(pg.items) == 0 && target == p.next.URL:
		p.finish()
	case p.tool.path != "":
		p.next.URL = target
	case !p.copyQuery(target):
		return false
	}
	p.style = pagingrule.URL
	return true
}

// copyQuery sets the paging arguments that a URL's query names, and reports whether it names any.
func (p *Pager) copyQuery(target string) (found bool) {
	u, err := url.Parse(target)
	if err != nil {
		return false
	}
	for name, values := range u.Query() {
		if argument := p.arguments.positions().named([]string{fold(name)}); argument != nil {
			p.set(argument, rawjson.AppendString(nil, values[0]))
			found = true
		}
	}
	return found
}

// findToken returns the reply's token for the next page and the argument that takes it, or two nils.
func (p *Pager) findToken(pg *page) (token, argument *field) {
	candidates := slices.Concat(pg.about.filter((*field).namesToken), pg.about.filter(p.mayNameToken))
	if p.nextAt != "" {
		candidates = fields{pg.all.at(p.nextAt)}
	}
	for _, f := range candidates {
		if f == nil || f.isBlank() || p.style != pagingrule.Token && f.namesURL() && p.asURL(f) != nil {
			continue
		}
		argument := p.arguments.takerOf(f)
		repeatsRequest := p.nextAt == "" && !f.namesToken() && string(f.value) == string(p.given(argument))
		if argument != nil && !repeatsRequest {
			return f, argument
		}
	}
	return nil, nil
}

// mayNameToken reports whether a field is named like the argument that takes a token. It may hold the
// next token, or the one that was sent.
func (p *Pager) mayNameToken(f *field) bool {
	a := &p.arguments
	_, isCount := integer(f.value)
	switch {
	case f.kind > kindNumber || f.namesToken():
		return false
	case a.offset != nil && f.name == a.offset.name: // Airtable's offset is a token
		return f.kind == kindText && f.value != nil && !isCount
	case a.token != nil && f.name == a.token.name:
		isPosition := isCount && slices.Contains([]string{"page", "offset", "start"}, f.name)
		return !isPosition && f.name != "startcursor"
	}
	return slices.Contains(vagueTokens, f.name) || f.name == "next"+cmp.Or(a.after, a.before, f).name
}

// marksEnd reports whether the first reply has a place for a next page, and leaves it blank.
func (p *Pager) marksEnd(pg *page, hasOtherLinks bool) bool {
	if !p.allows(pagingrule.URL) && !p.allows(pagingrule.Token) {
		return false
	}
	places := pg.about.filter(func(f *field) bool { return f.namesToken() || f.namesURL() })
	if p.nextAt != "" {
		stated := pg.all.at(p.nextAt)
		places = pg.all.filter(func(f *field) bool { return f == stated })
	}
	isFilled := func(f *field) bool { return !f.isBlank() }
	return (len(places) > 0 || hasOtherLinks) && !slices.ContainsFunc(places, isFilled)
}

// giveUp stops where no way to go on is known, with an error if there is any sign that more remain.
func (p *Pager) giveUp(pg *page, link *field) {
	sign := p.signOfMore()
	unused := cmp.Or(link, unusedToken(pg.about))
	switch {
	case sign != nil:
	case unused != nil:
		sign = fmt.Errorf("%.80s is %s", unused.place(), excerpt(unused.value))
	case len(pg.items) == 0 || p.hasReachedTotal() || p.declaredNext() != nil:
	case int64(len(pg.items)) == p.size:
		sign = fmt.Errorf("the page is full, with %s at %d", p.arguments.size.place(), p.size)
	case p.arguments.after != nil || p.arguments.before != nil:
		sign = errors.New("the items have no id to go on from")
	}
	if sign != nil {
		sign = fmt.Errorf("it is not clear how to ask for the next page, and %w", sign)
	}
	p.stop(sign)
}

// declaredNext returns the field that the reply's schema has for a next URL or token, or nil.
func (p *Pager) declaredNext() *field {
	_, declared := p.tool.output()
	if p.nextAt != "" {
		return declared.at(p.nextAt)
	}
	var keys []string
	if list := declared.at(p.itemsAt); list != nil {
		keys = list.keys
	}
	about := aboutPage(declared, keys)
	isTaken := func(f *field) bool { return p.arguments.takerOf(f) != nil }
	isURL := func(f *field) bool { return f.namesURL() && f.kind <= kindText }
	return cmp.Or(about.filter((*field).namesToken).find(isTaken), about.filter(p.mayNameToken).find(isTaken), about.find(isURL))
}
