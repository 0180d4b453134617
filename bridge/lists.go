package bridge

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
)

const (
	// relistPause keeps a server that reports a change on every listing from taking a whole core.
	relistPause = 100 * time.Millisecond
	// refreshTimeout is how long a caller waits for a list that it could also do without.
	refreshTimeout = 2 * time.Second
)

// listState tracks whether the bridge's copy of one list is current.
type listState struct {
	version atomic.Uint64 // rises whenever the list may have changed
	read    atomic.Uint64 // the version that the copy has

	reading chan struct{} // a lock that a caller can stop waiting for
	tried   uint64        // the latest version that was asked for; reading guards it
}

// markChanged has a list read again. Resources stands for the templates too.
func (inst *instance) markChanged(kind catalog.Kind) {
	inst.lists[kind].version.Add(1)
	if kind == catalog.Resources {
		inst.lists[catalog.Templates].version.Add(1)
	}
	inst.listChanged.send()
}

// followLists reads each list again when the child reports a change, and saves it, until the instance ends.
func (c *child) followLists(inst *instance) {
	for {
		select {
		case <-inst.ctx.Done():
			return
		case <-inst.listChanged:
		}
		asked := c.relistChanged(inst)
		if inst.hasUnsavedLists.Load() {
			c.recordLists(inst)
		}
		if asked {
			backoff.Sleep(inst.ctx, relistPause)
		}
	}
}

func (c *child) relistChanged(inst *instance) (asked bool) {
	for kind := range catalog.KindCount {
		if c.relist(inst.ctx, inst, kind) {
			asked = true
		}
	}
	return asked
}

// relist reads a list again if it may have changed, after waiting for any reading under way. If
// that fails, the list stays as it was. It reports whether it asked the child.
func (c *child) relist(ctx context.Context, inst *instance, kind catalog.Kind) (asked bool) {
	state := &inst.lists[kind]
	select {
	case state.reading <- struct{}{}:
		defer func() { <-state.reading }()
	case <-ctx.Done():
		return false
	}
	version := state.version.Load()
	if state.tried == version {
		return false
	}
	state.tried = version
	sources, err := inst.List(ctx, kind)
	switch {
	case err == nil:
		c.storeList(inst, kind, sources)
		state.read.Store(version)
	case ctx.Err() != nil:
		inst.markChanged(kind) // the supervisor finishes what this caller gave up on
	case inst.Err() == nil:
		c.log.Warn("the server's "+kind.String()+"s could not be listed", "error", inst.redact(err.Error()))
	}
	return true
}

// storeList takes a list that a running instance has given.
func (c *child) storeList(inst *instance, kind catalog.Kind, sources []*catalog.Entry) {
	changed := false
	c.update(inst.ctx, func(s *status) {
		if s.instance == inst {
			list := c.updatedList(s, kind, sources)
			changed = list != s.lists[kind]
			s.lists[kind] = list
		}
	})
	if !changed {
		return
	}
	if kind == catalog.Tools {
		c.reportToolChanges(inst, sources)
	}
	inst.hasUnsavedLists.Store(true) // followLists saves them, so that no caller waits for the disk.
	inst.listChanged.send()
}

// refresh brings a list up to date for a caller, if the child is ready and is quick about it.
func (c *child) refresh(ctx context.Context, kind catalog.Kind) {
	inst := c.status().instance
	if inst == nil {
		return
	}
	if inst.IsStale(kind) {
		inst.lists[kind].version.Add(1)
	}
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	c.relist(ctx, inst, kind)
}

// forceRefresh is refresh for a child that may have changed the list without saying so.
func (c *child) forceRefresh(ctx context.Context, kind catalog.Kind) {
	if inst := c.status().instance; inst != nil {
		inst.lists[kind].version.Add(1)
		c.refresh(ctx, kind)
	}
}

// syncTools returns once the child's status shows every change of its tools that the instance has reported
// so far. It fails if they cannot be read.
func (c *child) syncTools(ctx context.Context, inst *instance) error {
	state := &inst.lists[catalog.Tools]
	reported := state.version.Load()
	if state.read.Load() >= reported {
		return nil
	}
	state.version.Add(1) // an earlier attempt may have failed
	c.relist(ctx, inst, catalog.Tools)
	if state.read.Load() < reported && inst.Err() == nil {
		return fmt.Errorf("server %q has changed its tools and did not list them again, so the bridge cannot tell which only read; nothing was called", c.name)
	}
	return nil
}
