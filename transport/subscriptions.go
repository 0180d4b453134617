package transport

import (
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// maxSubscriptions bounds the resources that one client follows.
const maxSubscriptions = 1000

// subscriptions are the resources that one client follows.
type subscriptions struct {
	mu     sync.Mutex
	stops  map[string]func() // by URI
	closed bool
}

func (s *subscriptions) add(ctx context.Context, source *catalog.Catalog, uri string) error {
	stop, err := source.Subscribe(ctx, uri)
	if err != nil {
		return err
	}
	kept, err := s.keep(uri, stop)
	if !kept {
		stop()
	}
	return err
}

// keep records how to end a subscription. It returns false for one that is not needed or not allowed.
func (s *subscriptions) keep(uri string, stop func()) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.stops[uri] != nil {
		return false, nil
	}
	if len(s.stops) >= maxSubscriptions {
		return false, jsonrpc.Errorf(jsonrpc.InvalidParams, "a client may follow %d resources, which is the limit", maxSubscriptions)
	}
	if s.stops == nil {
		s.stops = map[string]func(){}
	}
	s.stops[uri] = stop
	return true, nil
}

func (s *subscriptions) remove(_ context.Context, _ *catalog.Catalog, uri string) error {
	s.mu.Lock()
	stop := s.stops[uri]
	delete(s.stops, uri)
	s.mu.Unlock()
	if stop != nil {
		stop()
	}
	return nil
}

func (s *subscriptions) has(uri string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stops[uri] != nil
}

func (s *subscriptions) close() {
	s.mu.Lock()
	stops := s.stops
	s.stops, s.closed = nil, true
	s.mu.Unlock()
	for _, stop := range stops {
		stop()
	}
}

// changeSubscription answers resources/subscribe and resources/unsubscribe of the older revisions.
func (c *call) changeSubscription(change func(*subscriptions, context.Context, *catalog.Catalog, string) error) reply {
	uri := rawjson.String(c.message.URI)
	if uri == "" {
		return c.invalid("uri", "a string that names the resource")
	}
	if c.from.session == nil {
		return c.fail(jsonrpc.Errorf(jsonrpc.InvalidRequest, "%s needs a session; revision 2026-07-28 has subscriptions/listen, which needs none", c.message.Method))
	}
	if err := change(&c.from.session.subscriptions, c.ctx, c.server.catalog, uri); err != nil {
		return c.fail(err)
	}
	return c.succeed([]byte("{}"))
}

// forwardEvents posts the catalog's events to a client of the older revisions, until stop is called.
func (s *Server) forwardEvents(to *session, caller func() *catalog.Caller, out *outbox) (stop func()) {
	return s.catalog.Watch(func(event catalog.Event) {
		if to.wants(event) && s.mayGet(caller(), &event) {
			_ = out.postRequest(nil, event.Method, event.Params) // it fails only if the client has gone or does not read
		}
	})
}

// mayGet reports whether an event may be sent to a caller, whose token and rule may have ended since it subscribed.
func (s *Server) mayGet(caller *catalog.Caller, event *catalog.Event) bool {
	return event.IsFor(caller.Account()) && !caller.Identity.HasExpired(time.Now()) &&
		(event.IsShownIn == nil || event.IsShownIn(s.catalog.ViewFor(caller)))
}

// eventFilter is what a subscriptions/listen request asks for, and what it is granted.
type eventFilter struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

func (c *call) listen() reply {
	var filter eventFilter
	if json.Unmarshal(rawjson.Get(c.message.Params, "notifications"), &filter) != nil {
		return c.invalid("notifications", `a filter, such as {"toolsListChanged":true}`)
	}
	if c.from.out == nil {
		return c.fail(jsonrpc.Errorf(jsonrpc.InvalidRequest, "subscriptions/listen needs the header Accept: text/event-stream"))
	}
	source := c.server.catalog
	if !source.CanChange() {
		filter = eventFilter{}
	}
	if !source.IsLive() {
		filter.URIs = nil
	}
	var followed subscriptions
	defer followed.close()
	asked := filter.URIs
	filter.URIs = nil
	for _, uri := range asked {
		if followed.add(c.ctx, source, uri) == nil {
			filter.URIs = append(filter.URIs, uri)
		}
	}

	tagged := func(params []byte) []byte {
		return rawjson.With(params, "_meta", rawjson.With(rawjson.Get(params, "_meta"), mcp.MetaKeySubscriptionID, c.message.ID))
	}
	// The acknowledgement comes first, yet no event after it may be missed.
	acknowledge := sync.OnceFunc(func() {
		c.Notify("notifications/subscriptions/acknowledged", tagged(rawjson.With(nil, "notifications", rawjson.Marshal(filter))))
	})
	wanted := map[string]bool{catalog.ToolsChanged: filter.Tools, catalog.PromptsChanged: filter.Prompts, catalog.ResourcesChanged: filter.Resources}
	stopWatching := source.Watch(func(event catalog.Event) {
		if !c.server.mayGet(&c.request.Caller, &event) {
			return
		}
		if wanted[event.Method] || event.Method == catalog.ResourceUpdated && followed.has(event.URI) {
			acknowledge()
			c.Notify(event.Method, tagged(event.Params))
		}
	})
	defer stopWatching()
	acknowledge()
	ctx := c.ctx
	if identity := c.from.identity; identity.CanExpire() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, identity.Expires)
		defer cancel()
	}
	c.server.keepOpen(ctx, c.from.out, nil)
	return c.succeed(tagged(nil))
}
