package bridge

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// APIHooks are what the bridge gives an API entry.
type APIHooks struct {
	// Publish replaces the entry's contents. It does not block.
	Publish func(catalog.Contents)
	// Redact hides the entry's secrets in a message.
	Redact func(string) string
}

// apiBackend is an HTTP API, which the bridge serves in its own process.
type apiBackend struct {
	ctx     context.Context
	current atomic.Pointer[apiContents]
}

// apiContents is one reading of an API's description. It never changes.
type apiContents struct {
	catalog.Contents
	index *catalog.Catalog // finds an entry by its name, or a template by a URI
}

func newAPIContents(contents catalog.Contents) *apiContents {
	indexed := contents
	indexed.Reloader = nil // The bridge decides when to look for changes.
	return &apiContents{contents, catalog.New(indexed, nil)}
}

func (c *child) openAPI(ctx context.Context, settings config.Server, hooks backendHooks) (backend, error) {
	open := c.bridge.opts.OpenAPI
	if open == nil {
		return nil, &InvalidConfigError{errors.New("this bridge does not serve API entries")}
	}
	a := &apiBackend{ctx: ctx}
	publish := func(contents catalog.Contents) {
		a.current.Store(newAPIContents(contents))
		for kind := range catalog.KindCount {
			hooks.listChanged(kind)
		}
	}
	contents, err := open(ctx, settings, APIHooks{Publish: publish, Redact: redactorFor(settings)})
	if err != nil {
		return nil, err
	}
	a.current.CompareAndSwap(nil, newAPIContents(contents)) // Newer contents may have been published already.
	return a, nil
}

func (a *apiBackend) Reloader() catalog.Reloader { return a.current.Load().Reloader }

// Instructions returns nothing, because an API's instructions only say how to read a result.
func (a *apiBackend) Instructions() string { return "" }

func (a *apiBackend) List(_ context.Context, kind catalog.Kind) ([]*catalog.Entry, error) {
	contents := a.current.Load()
	return [...][]*catalog.Entry{
		catalog.Tools:     contents.Tools,
		catalog.Prompts:   contents.Prompts,
		catalog.Resources: contents.Resources,
		catalog.Templates: contents.Templates,
	}[kind], nil
}

func (a *apiBackend) Call(ctx context.Context, req childRequest) (catalog.Result, error) {
	entry, err := a.find(ctx, req)
	if err != nil {
		return catalog.Result{}, err
	}
	// A reload may have come since the bridge checked the tool.
	if req.from.ReadOnly && entry.Tool != nil && !entry.Tool.ReadOnly {
		return catalog.Result{}, fmt.Errorf("the API no longer marks %q as read-only, so it was not called", req.name)
	}
	return runLocally(ctx, req, entry.Handle)
}

func (a *apiBackend) Complete(ctx context.Context, req childRequest) (catalog.Result, error) {
	entry, err := a.find(ctx, req)
	if err != nil {
		return catalog.Result{}, err
	}
	if entry.Complete == nil {
		return catalog.NoCompletions(), nil
	}
	return runLocally(ctx, req, entry.Complete)
}

func (a *apiBackend) find(ctx context.Context, req childRequest) (*catalog.Entry, error) {
	entry, err := a.current.Load().index.Find(ctx, req.kind, req.name)
	switch {
	case entry != nil || err != nil:
		return entry, err
	case req.kind == catalog.Resources:
		return nil, catalog.ResourceNotFound(req.name, "the API has no resource %.200q", req.name)
	}
	return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "the API has no %v %.200q", req.kind, req.name)
}

func runLocally(ctx context.Context, req childRequest, handler catalog.Handler) (catalog.Result, error) {
	if req.kind != catalog.Tools { // a tool has the API's own timeout, which allows for waiting and for long transfers
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, req.timeout)
		defer cancel()
	}
	inner := *req.from
	inner.Name, inner.Hides = req.name, req.hides
	return handler(ctx, &inner)
}

func (a *apiBackend) IsStale(catalog.Kind) bool               { return false }
func (a *apiBackend) HasUnlistedResources() bool              { return false }
func (a *apiBackend) Subscribe(context.Context, string) error { return nil }
func (a *apiBackend) Unsubscribe(string)                      {}
func (a *apiBackend) Probe(context.Context) error             { return nil }
func (a *apiBackend) Done() <-chan struct{}                   { return a.ctx.Done() }
func (a *apiBackend) Err() error                              { return context.Cause(a.ctx) }

// Close has nothing to do, since Options.OpenAPI frees the API when its context ends.
func (a *apiBackend) Close() {}
