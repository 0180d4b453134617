package duckfly

import (
	"context"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

const (
	// documentLag is how long after a write a document may still change. Kubernetes takes about a second
	// to describe a new kind, so one check that finds nothing is not the last.
	documentLag = time.Minute
	// longestCheckWait is how long a caller waits for a check. The check goes on without it.
	longestCheckWait = 10 * time.Second

	// Checks before searches may take checkBurst in a row, and one part in checkShare of the time after that.
	// This holds back only a document that is slow to download and has no ETag, or that differs every time.
	checkBurst = 5 * time.Second
	checkShare = 5
)

// checkScope says what a check reads. Each scope includes those before it.
type checkScope int

const (
	remoteFiles checkScope = iota // Ask the servers for changes, and read the description if there are any.
	localFiles                    // A local file has changed.
	everything                    // The user asked, so Core and snapshots are read too.
)

// check is one look at a description, which many callers may wait for.
type check struct {
	scope checkScope
	// writes is how many writes had ended when it started.
	writes uint64
	done   chan struct{}
	err    error
}

func (c *check) wait(ctx context.Context) error {
	select {
	case <-c.done:
		return c.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// checkQueue decides when a description is checked. At most one check runs, and all requests that come
// meanwhile share the next.
type checkQueue struct {
	wake chan struct{} // holds a value while there is a next check

	mu            sync.Mutex
	running, next *check
	isClosed      bool
	writes        uint64
	lastWrite     time.Time
	// isDue is set from a write until the end of a check that started at least documentLag after it.
	isDue bool
	// quietUntil is when the checks so far will be one part in checkShare of the time, if no more run.
	quietUntil time.Time
}

func (q *checkQueue) recordWrite() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.writes++
	q.lastWrite, q.isDue = time.Now(), true
}

// afterWrite returns a check that will see the effect of every write so far, or nil if none is needed.
func (q *checkQueue) afterWrite(cause catalog.RefreshCause) *check {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case !q.isDue:
		return nil
	case q.running != nil && q.running.writes == q.writes:
		return q.running
	case cause == catalog.BeforeSearch && time.Until(q.quietUntil) > checkBurst*checkShare:
		return nil
	}
	return q.requestLocked(remoteFiles)
}

// request returns a check that has not started yet.
func (q *checkQueue) request(scope checkScope) *check {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.requestLocked(scope)
}

func (q *checkQueue) requestLocked(scope checkScope) *check {
	if q.isClosed {
		refused := &check{done: make(chan struct{}), err: ErrClosed}
		close(refused.done)
		return refused
	}
	if q.next == nil {
		q.next = &check{done: make(chan struct{})}
		q.wake <- struct{}{}
	}
	q.next.scope = max(q.next.scope, scope)
	return q.next
}

// runNext runs the next check. Call it once for each value from wake.
func (q *checkQueue) runNext(run func(checkScope) error) {
	q.mu.Lock()
	c := q.next
	q.running, q.next = c, nil
	c.writes = q.writes
	q.mu.Unlock()

	started := time.Now()
	c.err = run(c.scope)

	q.mu.Lock()
	defer q.mu.Unlock()
	if c.err == nil && started.Sub(q.lastWrite) >= documentLag {
		q.isDue = false
	}
	if c.scope == remoteFiles {
		q.countTimeLocked(started)
	}
	q.running = nil
	close(c.done)
}

// countTimeLocked moves quietUntil on for a check that has just ended. The move is bounded, so that one
// stalled download does not hold back searches' checks for long.
func (q *checkQueue) countTimeLocked(started time.Time) {
	pause := max(q.quietUntil.Sub(started), 0) + time.Since(started)*checkShare
	q.quietUntil = started.Add(min(pause, 2*checkBurst*checkShare))
}

// close fails the next check, and all later ones.
func (q *checkQueue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.isClosed = true
	if q.next != nil {
		q.next.err = ErrClosed
		close(q.next.done)
		q.next = nil
	}
}
