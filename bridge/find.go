package bridge

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// How long after a child's launch a list waits for it. Some clients list once and ignore changes,
// but many also list all kinds as they connect, and a slow child must not hold that up.
const (
	toolListWait  = 5 * time.Second
	otherListWait = 2 * time.Second
)

// live is the bridge as a catalog.Live and a catalog.Servers. It keeps those methods out of the bridge's own.
type live struct{ *Bridge }

func (b live) Settle(ctx context.Context, kind catalog.Kind) {
	if kind != catalog.Tools || b.opts.ExposeAll {
		b.settle(ctx, kind)
	}
}

// settle gives the children a short while to bring their lists of one kind up to date, and publishes those.
// It returns the statuses that the caller of ctx sees, in the file's order.
func (b *Bridge) settle(ctx context.Context, kind catalog.Kind) []*status {
	children := b.childrenSeenBy(ctx)
	for _, c := range children {
		c.awaitBriefly(ctx, kind)
	}
	var refreshing sync.WaitGroup
	for _, c := range children {
		if inst := c.status().instance; inst != nil && inst.IsStale(kind) {
			refreshing.Go(func() { c.refresh(ctx, kind) })
		}
	}
	refreshing.Wait()
	p := b.publish()
	statuses := slices.Clone(p.statuses)
	for _, c := range children {
		if c.caller == nil {
			continue
		}
		if i := slices.Index(p.children, c.entry); i >= 0 {
			statuses[i] = c.status()
		}
	}
	return shownIn(b.catalog.View(ctx), statuses)
}

// awaitBriefly waits for a list of a child that has only just been launched.
func (c *child) awaitBriefly(ctx context.Context, kind catalog.Kind) {
	s := c.statusAfterLogin()
	if !s.isLoading(kind) {
		return
	}
	wait := otherListWait
	if kind == catalog.Tools {
		wait = toolListWait
	}
	ctx, cancel := context.WithDeadline(ctx, s.since.Add(wait))
	defer cancel()
	_, _ = c.awaitListed(ctx, kind) // a child that is not ready is left out of the list
}

// Find looks for a name that the catalog lacks. It waits for the children that could offer it.
func (b live) Find(ctx context.Context, kind catalog.Kind, name string) (*catalog.Entry, error) {
	switch kind {
	case catalog.Resources:
		return &catalog.Entry{Name: name, Handle: b.readResource}, nil
	case catalog.Templates:
		return b.findTemplate(ctx, name)
	}
	view, candidates := b.catalog.View(ctx), b.candidates(kind, name)
	if view.HidesTools() {
		if alias := b.lookUp(catalog.View{}, kind, name, candidates); alias != nil && alias.Name != name {
			view.ReportIfHidden(ctx, kind, alias) // The catalog reports a published name.
		}
		// A name's owner is ignored, or a hidden tool would be answered differently from one that never existed.
		candidates = slices.DeleteFunc(b.childrenWithinReach(view), func(c *child) bool { return !c.mayOffer(kind, name) })
	}
	found, err := b.awaitName(ctx, kind, name, candidates)
	if found != nil || err != nil {
		return found, err
	}
	candidates = slices.DeleteFunc(candidates, func(c *child) bool { return !c.awaitShown(ctx) })
	for _, c := range candidates {
		if c.status().perCaller {
			found, err := b.findInOwn(ctx, c, kind, name)
			if found != nil || err != nil {
				return found, err
			}
			continue
		}
		if c.status().isLoaded() {
			_, _, _ = c.ensureRunning(ctx, kind) // Saved lists may lack the name. If the child fails, explainMissing says so.
		}
		c.lookAgain(ctx, kind)
		if found := b.lookUp(view, kind, name, candidates); found != nil {
			return found, nil
		}
	}
	return nil, b.explainMissing(view, kind, name, candidates)
}

// findInOwn looks for a tool or prompt in the caller's own run of an entry.
func (b *Bridge) findInOwn(ctx context.Context, c *child, kind catalog.Kind, name string) (*catalog.Entry, error) {
	if c.status().phase == off {
		return nil, nil
	}
	own, _, err := c.ensureRunning(ctx, kind)
	if err != nil && c.status().settings.Prefix == "" && !mayHavePrefix(name, c.qualifier(kind)) {
		return nil, nil // An empty prefix fits every name, so this entry need not be the one that was meant.
	}
	if err != nil {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "%v", err)
	}
	find := func() *catalog.Entry {
		p := b.latest()
		for _, it := range own.status().lists[kind].all() {
			entry := b.entryFor(p, it)
			isNamed := name == entry.Name || name == it.qualifiedName() && p.canQualify(it, &b.owners)
			if isNamed && b.catalog.View(ctx).Allows(kind, entry) {
				return entry
			}
		}
		return nil
	}
	if entry := find(); entry != nil {
		return entry, nil
	}
	own.forceRefresh(ctx, kind)
	return find(), nil
}

// candidates returns the children that a tool or prompt of that name could come from, in the file's order.
func (b *Bridge) candidates(kind catalog.Kind, name string) []*child {
	if owner := b.owners.owner(kind, name); owner != nil {
		return []*child{owner}
	}
	var candidates []*child
	for _, c := range b.children() {
		if c.mayOffer(kind, name) {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

func (c *child) mayOffer(kind catalog.Kind, name string) bool {
	return mayHavePrefix(name, c.status().settings.Prefix) || mayHavePrefix(name, c.qualifier(kind))
}

// awaitName returns the entry as soon as a candidate offers it, and nil once none of them is loading.
func (b *Bridge) awaitName(ctx context.Context, kind catalog.Kind, name string, candidates []*child) (*catalog.Entry, error) {
	var found *catalog.Entry
	view := b.catalog.View(ctx)
	seen := make([]*status, len(candidates))
	err := b.waitUntil(ctx, func() bool {
		changed, loading := false, false
		for i, c := range candidates {
			s := c.status()
			changed = changed || s != seen[i]
			loading = loading || s.isLoading(kind)
			seen[i] = s
		}
		if changed { // the start of any other child is not worth a publication
			found = b.lookUp(view, kind, name, candidates)
		}
		return found != nil || !loading
	})
	return found, err
}

// lookUp finds a tool or prompt by its published name or its qualified one. Either may be written as it was
// before it was changed to suit clients.
func (b *Bridge) lookUp(view catalog.View, kind catalog.Kind, name string, candidates []*child) *catalog.Entry {
	p := b.publish()
	if entry := b.catalog.Lookup(kind, name); entry != nil && view.Allows(kind, entry) {
		return entry
	}
	for i, s := range p.statuses {
		c := p.children[i]
		if !slices.Contains(candidates, c) {
			continue
		}
		qualifier := c.qualifier(kind)
		for _, it := range s.lists[kind].all() {
			isPlain := name == s.settings.Prefix+it.source.Name && p.renamed[it] == nil
			isQualified := name == qualifier+it.source.Name || name == it.qualifiedName()
			if (isPlain || isQualified && p.canQualify(it, &b.owners)) && view.Allows(kind, p.entryOf(it)) {
				return p.entryOf(it)
			}
		}
	}
	return nil
}

// explainMissing names the child that a missing name belongs to, or may, if that child is down. Otherwise it
// returns nil, and the catalog suggests similar names.
func (b *Bridge) explainMissing(view catalog.View, kind catalog.Kind, name string, candidates []*child) error {
	// An empty prefix fits every name, so it counts only if some child is known to offer this one.
	isOffered := b.owners.owner(kind, name) != nil || slices.ContainsFunc(candidates, func(c *child) bool {
		return c.status().lists[kind].get(name) != nil
	})
	isOffered = isOffered && !view.HidesTools() // It may be a hidden tool's name.
	for _, c := range candidates {
		s := c.status()
		if s.isDown() && (isOffered || s.settings.Prefix != "" || mayHavePrefix(name, c.qualifier(kind))) {
			return jsonrpc.Errorf(jsonrpc.InvalidParams, "%v", c.downError(view, s))
		}
	}
	return nil
}

// findTemplate finds the template or resource that a completion names.
func (b *Bridge) findTemplate(ctx context.Context, name string) (*catalog.Entry, error) {
	c, own, err := b.awaitOwner(ctx, catalog.Templates, name)
	if c == nil && err == nil {
		c = b.ownHolderOf(ctx, name)
	}
	if c == nil || !c.awaitShown(ctx) {
		return nil, err
	}
	_, s, err := c.listedFor(ctx, catalog.Templates)
	if err != nil {
		return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "%v", err)
	}
	it := cmp.Or(s.lists[catalog.Templates].get(own), s.lists[catalog.Resources].get(own))
	if it == nil {
		return nil, nil
	}
	return it.entry, nil
}
