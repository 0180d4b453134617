package bridge

import (
	"context"
	"slices"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
)

// publishPause gathers the children that start together into one publication.
const publishPause = 50 * time.Millisecond

// publication is what the catalog held at one time. It never changes once it is stored.
type publication struct {
	revision int64
	children []*child
	statuses []*status // parallel to children
	// renamed holds the items that are not published under their plain names.
	renamed map[*item]*catalog.Entry
}

// entryOf returns the entry that an item is published as.
func (p *publication) entryOf(it *item) *catalog.Entry {
	if entry := p.renamed[it]; entry != nil {
		return entry
	}
	return it.entry
}

// publishChanges keeps the catalog up to date until ctx ends.
func (b *Bridge) publishChanges(ctx context.Context) {
	for ctx.Err() == nil {
		changed := b.nextChange()
		b.publish()
		select {
		case <-changed:
			backoff.Sleep(ctx, publishPause)
		case <-ctx.Done():
		}
	}
}

// publish brings the catalog up to date, and returns what it then holds.
func (b *Bridge) publish() *publication {
	b.publishing.Lock()
	defer b.publishing.Unlock()
	previous := b.published.Load()
	if previous.revision == b.revision.Load() {
		return previous
	}
	p := b.newPublication()
	p.followRenames(previous, &b.owners)
	p.grantNames(&b.owners)
	b.catalog.Publish(catalog.Contents{
		Instructions:    b.instructions(catalog.View{}, p),
		InstructionsFor: func(view catalog.View) string { return b.instructions(view, p) },
		Tools:           slices.Concat(b.ownTools, p.gather(catalog.Tools, &b.owners)),
		Prompts:         p.gather(catalog.Prompts, &b.owners),
		Resources:       p.gather(catalog.Resources, &b.owners),
		Templates:       p.gather(catalog.Templates, &b.owners),
	})
	if len(p.renamed) > 0 && !b.toldOfRenaming && !anyLoading(p.children, catalog.Templates) {
		b.toldOfRenaming = true
		b.opts.Logger.Info("names that belong to another server, or may, are listed as SERVER__NAME or bridge://SERVER/URI")
	}
	b.published.Store(p)
	return p
}

// newPublication takes the children and their statuses at one instant.
func (b *Bridge) newPublication() *publication {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := &publication{revision: b.revision.Load(), children: b.children(), renamed: map[*item]*catalog.Entry{}}
	for _, c := range p.children {
		p.statuses = append(p.statuses, c.status())
	}
	return p
}

// followRenames lets an entry keep its plain names when an edit changes its name and not its launch.
func (p *publication) followRenames(previous *publication, owners *ownerTable) {
	for i, old := range previous.children {
		settings := previous.statuses[i].settings
		if settings.Skip != nil || slices.Contains(p.children, old) {
			continue
		}
		for j, c := range p.children {
			if p.statuses[j].settings.RunsLike(settings) && !slices.Contains(previous.children, c) {
				owners.transfer(old, c)
				c.bridge.appNames.transfer(old.name, c.name)
			}
		}
	}
}

// gather returns the children's entries of one kind. An item whose plain name is not its child's gets another.
func (p *publication) gather(kind catalog.Kind, owners *ownerTable) []*catalog.Entry {
	var entries []*catalog.Entry
	var displaced []*item
	taken := map[string]bool{}
	for _, s := range p.statuses {
		for _, it := range s.lists[kind].all() {
			if taken[it.entry.Name] || owners.owner(kind, it.entry.Name) != it.child {
				displaced = append(displaced, it)
				continue
			}
			taken[it.entry.Name] = true
			entries = append(entries, it.entry)
		}
	}
	for _, it := range displaced {
		name := it.qualifiedName()
		if !isURIKind(kind) && (taken[name] || !p.canQualify(it, owners)) {
			name = it.hashedName()
		}
		if it.renamed == nil || it.renamed.Name != name {
			it.renamed = it.newEntry(name)
		}
		taken[name] = true
		p.renamed[it] = it.renamed
		entries = append(entries, it.renamed)
	}
	return entries
}

// canQualify reports whether the qualified name of a tool or prompt can mean nothing else.
func (p *publication) canQualify(it *item, owners *ownerTable) bool {
	name := it.qualifiedName()
	owner := owners.owner(it.kind, name)
	if owner != nil && owner != it.child || it.kind == catalog.Tools && isReserved(name) {
		return false
	}
	return qualifiedOwner(p.children, it.kind, it.child.qualifier(it.kind)+it.source.Name) == it.child
}

// latest is publish for the call path: it takes no lock if nothing has changed.
func (b *Bridge) latest() *publication {
	if p := b.published.Load(); p.revision == b.revision.Load() {
		return p
	}
	return b.publish()
}
