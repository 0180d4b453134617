package catalog

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
)

// The notifications that a catalog raises.
const (
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
)

// Event is a notification for every client that asked for its kind.
type Event struct {
	Method string
	URI    string         // with ResourceUpdated: whose subscribers get it
	Params jsontext.Value // may be nil; valid until the watcher returns
	Only   *Account       // if not nil, no other caller gets it
	// IsShownIn, if not nil, reports whether what the event is about exists in a view.
	IsShownIn func(View) bool
}

// IsFor reports whether a caller may get the event.
func (e *Event) IsFor(account Account) bool { return e.Only == nil || *e.Only == account }

// Publish replaces the contents, and tells clients of each list that now looks different.
func (c *Catalog) Publish(contents Contents) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.source = contents
	if c.frontend != nil {
		contents = c.frontend.Present(contents)
	}
	next := c.newSet(contents)
	previous := c.current.Swap(next)
	changed := func(kind Kind) bool { return !next.lists[kind].looksLike(previous.lists[kind]) }
	if changed(Tools) {
		c.raise(Event{Method: ToolsChanged})
	}
	if changed(Prompts) {
		c.raise(Event{Method: PromptsChanged})
	}
	if changed(Resources) || changed(Templates) {
		c.raise(Event{Method: ResourcesChanged})
	}
}

// Raise sends an event: a ResourceUpdated, or a change of list that Publish could not see.
func (c *Catalog) Raise(event Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.raise(event)
}

func (c *Catalog) raise(event Event) {
	for watcher := range c.watchers {
		(*watcher)(event)
	}
}

// Watch calls watcher with each event, one at a time, until stop returns. watcher must not block.
func (c *Catalog) Watch(watcher func(Event)) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers[&watcher] = struct{}{}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, &watcher)
	}
}

// Subscribe asks the source for the updates of a resource, until stop is called.
func (c *Catalog) Subscribe(ctx context.Context, uri string) (stop func(), err error) {
	if c.live == nil {
		return func() {}, nil
	}
	return c.live.Subscribe(ctx, uri)
}
