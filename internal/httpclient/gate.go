package httpclient

import (
	"context"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// maxGateWait keeps one slow handshake from holding up the other requests for long.
const maxGateWait = 2 * time.Second

// dialGates lets requests that start together share one HTTP/2 connection. net/http alone would make
// a TLS handshake for each, and then close all connections but one.
type dialGates struct{ byHost sync.Map }

// dialGate is held by the one request that is getting a connection to a host.
type dialGate struct {
	isHTTP1 atomic.Bool // Each request then needs a connection of its own, so none waits.

	mu     sync.Mutex
	opened chan struct{} // nil while nobody holds the gate
}

// enter returns the gate of an https host, which the caller must open. If another request holds
// it, enter waits for that one's connection and returns nil.
func (gates *dialGates) enter(ctx context.Context, target *url.URL) *dialGate {
	if target.Scheme != "https" {
		return nil
	}
	found, ok := gates.byHost.Load(target.Host)
	if !ok {
		found, _ = gates.byHost.LoadOrStore(target.Host, new(dialGate))
	}
	g := found.(*dialGate)
	if g.isHTTP1.Load() {
		return nil
	}
	g.mu.Lock()
	opened := g.opened
	if opened == nil {
		g.opened = make(chan struct{})
	}
	g.mu.Unlock()
	if opened == nil {
		return g
	}
	select {
	case <-opened:
	case <-ctx.Done():
	case <-time.After(maxGateWait):
	}
	return nil
}

func (g *dialGate) open(isHTTP1 bool) {
	g.isHTTP1.Store(isHTTP1)
	g.mu.Lock()
	defer g.mu.Unlock()
	close(g.opened)
	g.opened = nil
}
