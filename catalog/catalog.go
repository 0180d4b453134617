// Package catalog is where sources of tools meet the transports. A source publishes its entries,
// whole; a transport lists and calls them, and never asks which mode is running.
package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// Live is a source that relays other servers, whose contents come and go while it is served.
type Live interface {
	// Settle is called before a list is given, and may wait for entries that are on their way.
	Settle(ctx context.Context, kind Kind)
	// Find is asked for a name that is not published, and may wait for it. With no entry and no
	// error, the caller is told the nearest names.
	Find(ctx context.Context, kind Kind, name string) (*Entry, error)
	// Subscribe asks for ResourceUpdated to be called for uri, until stop is called. Each of
	// several subscribers to a uri calls it.
	Subscribe(ctx context.Context, uri string) (stop func(), err error)
}

// Frontend is the layer between clients and what a source publishes. Package metatools has the one in use.
type Frontend interface {
	// Present returns what clients see of the source's contents. The catalog calls it for one
	// publication at a time.
	Present(source Contents) Contents
	// Call answers a client's call of a tool. It reaches the tool through req.Invoke.
	Call(ctx context.Context, req *Request, tool *Entry) (Result, error)
}

// Interceptor is middleware for every call of a tool that is not a Router.
type Interceptor func(ctx context.Context, req *Request, next Handler) (Result, error)

// Catalog is the current contents of a source. It is safe for concurrent use.
type Catalog struct {
	current   atomic.Pointer[set]
	live      Live
	frontend  Frontend
	intercept Interceptor
	roots     Roots
	policy    atomic.Pointer[Policy]
	onRefusal func(ctx context.Context, caller *Caller, kind Kind, name string)

	mu       sync.Mutex // orders publications, and guards source and watchers
	source   Contents   // as last published
	watchers map[*func(Event)]struct{}
}

type set struct {
	instructions    string
	instructionsFor func(View) string
	reloader        Reloader
	lists           [KindCount]*list
	patterns        *Patterns
}

// New returns a catalog of contents. live is nil for a source that relays no other server.
func New(contents Contents, live Live) *Catalog {
	c := &Catalog{live: live, source: contents, watchers: map[*func(Event)]struct{}{}}
	c.current.Store(c.newSet(contents))
	return c
}

func (c *Catalog) newSet(contents Contents) *set {
	return &set{
		instructions: contents.Instructions, instructionsFor: contents.InstructionsFor, reloader: contents.Reloader,
		lists:    [...]*list{newList(contents.Tools), newList(contents.Prompts), newList(contents.Resources), newList(contents.Templates)},
		patterns: c.newPatterns(contents.Tools, c.current.Load()),
	}
}

// Intercept sets the interceptor. Call it before the catalog is served.
func (c *Catalog) Intercept(intercept Interceptor) { c.intercept = intercept }

// SetFrontend puts f between clients and the source. Call it before the catalog is served.
func (c *Catalog) SetFrontend(f Frontend) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.frontend = f
	c.current.Store(c.newSet(f.Present(c.source)))
}

// Servers returns the source if its tools belong to named servers, and otherwise nil.
func (c *Catalog) Servers() Servers {
	servers, _ := c.live.(Servers)
	return servers
}

// IsLive reports whether the source relays other servers, and so logs and takes subscriptions.
func (c *Catalog) IsLive() bool { return c.live != nil }

// Instructions tell the model what the server is for. A client asks only once, so this waits for a live
// source as briefly as a list of tools does.
func (c *Catalog) Instructions() string {
	if c.live != nil {
		c.live.Settle(context.Background(), Tools)
	}
	return c.current.Load().instructions
}

// List returns the definitions of the listed entries that the caller of ctx has, by name. Nobody may change them.
func (c *Catalog) List(ctx context.Context, kind Kind) []jsontext.Value {
	if c.live != nil {
		c.live.Settle(ctx, kind)
	}
	published := c.current.Load().lists[kind]
	own, differs := c.Personalize(ctx, kind, published.listed)
	if view := c.View(ctx); view.HidesTools() {
		own, differs = view.reword(own), true
	}
	if apps, ok := c.live.(Apps); ok && kind == Tools {
		if listed, changed := apps.ListWithApps(ctx, own); changed {
			own, differs = listed, true
		}
	}
	if differs {
		return newList(own).definitions()
	}
	return published.definitions()
}

// Lookup returns the published entry of that name, or nil, whatever the policy says. It never waits.
func (c *Catalog) Lookup(kind Kind, name string) *Entry {
	return c.current.Load().lists[kind].byName[name]
}

// Call answers a request for a tool, prompt or resource. A resource may also match a template.
func (c *Catalog) Call(ctx context.Context, kind Kind, req *Request) (Result, error) {
	entry, err := c.require(ctx, kind, req.Name)
	if err != nil {
		return Result{}, err
	}
	req.catalog = c
	switch {
	case kind != Tools:
		c.View(ctx).restrict(req)
		return entry.Handle(ctx, req)
	case c.frontend != nil:
		return c.frontend.Call(ctx, req, entry)
	}
	return req.run(ctx, entry)
}

// Complete answers completion/complete for the prompt or template that req names.
func (c *Catalog) Complete(ctx context.Context, kind Kind, req *Request) (Result, error) {
	entry, err := c.require(ctx, kind, req.Name)
	if err != nil {
		return Result{}, err
	}
	if entry.Complete == nil {
		return NoCompletions(), nil
	}
	c.View(ctx).restrict(req)
	return entry.Complete(ctx, req)
}

// Find returns the entry of that name that the caller of ctx has, or nil. It may wait for one that is on its way.
func (c *Catalog) Find(ctx context.Context, kind Kind, name string) (*Entry, error) {
	view, published := c.View(ctx), c.published(kind, name)
	if view.ifAllowed(kind, published) != nil {
		return published, nil
	}
	view.ReportIfHidden(ctx, kind, published)
	if kind == Tools {
		c.Refresh(ctx, UnknownName)
	}
	if c.live != nil {
		if entry, err := c.live.Find(ctx, kind, name); entry != nil || err != nil {
			return c.View(ctx).ifAllowed(kind, entry), err
		}
	}
	return c.View(ctx).ifAllowed(kind, c.published(kind, name)), nil // it may have come while the source waited
}

// require is Find with an error, which suggests the nearest names, in place of nil.
func (c *Catalog) require(ctx context.Context, kind Kind, name string) (*Entry, error) {
	if entry, err := c.findNamed(ctx, kind, name); entry != nil || err != nil {
		return entry, err
	}
	var known []string
	for _, entry := range c.View(ctx).Filter(kind, slices.Collect(maps.Values(c.current.Load().lists[kind].byName))) {
		known = append(known, entry.Name)
	}
	message := fmt.Sprintf("unknown %v %.200q%s", kind, name, DidYouMean(name, known))
	if kind == Resources {
		return nil, ResourceNotFound(name, "%s", message)
	}
	return nil, &jsonrpc.Error{Code: jsonrpc.InvalidParams, Message: message}
}

func (c *Catalog) published(kind Kind, name string) *Entry {
	lists := &c.current.Load().lists
	entry := lists[kind].byName[name]
	switch {
	case entry == nil && kind == Resources:
		return lists[Templates].match(name)
	case entry == nil && kind == Templates: // a completion may also name a plain resource
		return lists[Resources].byName[name]
	}
	return entry
}
