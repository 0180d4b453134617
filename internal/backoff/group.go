package backoff

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"
)

var errEnded = errors.New("the call ended while it waited for the API's rate limit")

// group is the requests of one script. Those that a server has turned away are sent again one at a
// time, and new ones wait behind them, so that none is crowded out. It is safe for concurrent use.
type group struct {
	ctx context.Context

	mu     sync.Mutex
	queues map[any]*queue
}

// queue orders a group's requests to one server.
type queue struct {
	// turn is full while a request waits out a 429, or is sent again after one.
	turn chan struct{}
}

type groupKey struct{}

// WithGroup returns a context whose requests belong together, as those of one script do. They may wait
// until the deadline of ctx. Once ctx has ended none is sent again, even if its own context lives on.
func WithGroup(ctx context.Context) context.Context {
	return context.WithValue(ctx, groupKey{}, &group{ctx: ctx, queues: map[any]*queue{}})
}

// InGroupOf returns ctx as a part of the group that member belongs to, if it belongs to one.
func InGroupOf(ctx, member context.Context) context.Context {
	if group := member.Value(groupKey{}); group != nil {
		return context.WithValue(ctx, groupKey{}, group)
	}
	return ctx
}

func (g *group) queueFor(server any) *queue {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.queues[server] == nil {
		g.queues[server] = &queue{turn: make(chan struct{}, 1)}
	}
	return g.queues[server]
}

func (g *group) timeLeft() time.Duration {
	if deadline, ok := g.ctx.Deadline(); ok {
		return max(time.Until(deadline), 0)
	}
	return math.MaxInt64
}

// done returns a channel that never closes for a nil group.
func (g *group) done() <-chan struct{} {
	if g == nil {
		return nil
	}
	return g.ctx.Done()
}

// takeTurn returns false if the call or its group has ended.
func (r *Retrier) takeTurn(ctx context.Context) bool {
	if !r.hasTurn {
		select {
		case r.queue.turn <- struct{}{}:
			r.hasTurn = true
		case <-ctx.Done():
		case <-r.group.done():
		}
	}
	return !r.hasEnded(ctx)
}

// EndTurn lets the group's other requests go on. Call it once the server has accepted this one, or it has failed.
func (r *Retrier) EndTurn() {
	if r.hasTurn {
		r.hasTurn = false
		<-r.queue.turn
	}
}
