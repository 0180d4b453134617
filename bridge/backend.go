package bridge

import (
	"context"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// backend is a running child of any kind: a process, a remote server or an API. It deals in the child's
// own names, and knows nothing of prefixes, restrictions or restarts. It is safe for concurrent use.
type backend interface {
	// Instructions returns what the child tells a model about itself, or "".
	Instructions() string
	// List returns one of the child's lists.
	List(ctx context.Context, kind catalog.Kind) ([]*catalog.Entry, error)
	// IsStale reports whether the time for which the child vouched for its latest list has passed.
	IsStale(kind catalog.Kind) bool
	// Reloader returns what reads the child's description again. It is nil for an MCP server.
	Reloader() catalog.Reloader
	// HasUnlistedResources reports whether the child may serve URIs that its lists do not cover.
	HasUnlistedResources() bool

	// Call calls a tool, gets a prompt or reads a resource. After client.ErrNotSent it is safe to
	// make the request of another backend.
	Call(ctx context.Context, req childRequest) (catalog.Result, error)
	// Complete answers completion/complete for a prompt, resource or template.
	Complete(ctx context.Context, req childRequest) (catalog.Result, error)
	// Subscribe asks for the updates of a resource. It succeeds if the child has none to give.
	Subscribe(ctx context.Context, uri string) error
	Unsubscribe(uri string)

	// Probe returns nil if the child shows that it is alive before ctx ends.
	Probe(ctx context.Context) error
	// Done is closed once the backend has ended, and Err then says why. The owner must still call Close.
	Done() <-chan struct{}
	Err() error
	// Close fails the calls in flight and returns once the child is gone.
	Close()
}

// childRequest is a caller's request, addressed to one child.
type childRequest struct {
	from    *catalog.Request
	kind    catalog.Kind
	name    string        // as the child knows it
	timeout time.Duration // how long it may go without progress
	// forApp allows a tool that is hidden from the model.
	forApp bool
	// hides replaces from.Hides, which does not know the child's own names.
	hides func(tool string) bool
}

// backendHooks are how a backend reports events. None of them may block.
type backendHooks struct {
	listChanged  func(catalog.Kind)
	callTimedOut func()
}

// openBackend starts the kind of backend that the entry names. ctx lasts as long as the backend is used.
func (c *child) openBackend(ctx context.Context, settings config.Server, hooks backendHooks) (backend, error) {
	if settings.Launch.API != nil {
		return c.openAPI(ctx, settings, hooks)
	}
	return c.connect(ctx, settings, hooks)
}
