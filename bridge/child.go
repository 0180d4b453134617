package bridge

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// child is one name in the config, through all edits of its entry and all restarts. It can also be
// one caller's own run of that entry: see callers.go.
type child struct {
	bridge        *Bridge
	name          string
	log           *slog.Logger
	current       atomic.Pointer[status]
	subscriptions subscriptions
	login         atomic.Pointer[remoteLogin]
	leftOutTools  sync.Map // the names of the tools that a warning has been given for
	usage         usage

	entry  *child      // the entry's own child, which may be this one
	caller *callerInfo // nil for the entry's own child
	// restarts and relistedAt are kept by the entry's child, for its callers' children too.
	restarts   atomic.Int64
	relistedAt atomic.Pointer[time.Time]

	// The bridge's lock guards these.
	callers        map[callerKey]*child
	recorder       *listRecorder
	stopSupervisor context.CancelFunc // nil when there is no supervisor
	stopped        chan struct{}      // closed once the latest supervisor and its process have ended
}

// phase is where a child stands in its life.
type phase int

const (
	off      phase = iota // not meant to run
	starting              // calls wait
	idle                  // its lists are known and shown, and a call starts it
	waking                // its lists are still shown, and calls wait
	ready                 // calls are sent
	failed                // calls fail, while the supervisor tries again
)

// status is the state of a child at one time. It never changes once it is stored.
type status struct {
	settings config.Server
	phase    phase
	reason   config.Reason // why the child is not ready: a word, or the error of its last start
	detail   string
	since    time.Time // when the child began starting
	// perCaller is set if each caller has its own child.
	perCaller bool

	login *remoteLogin // of the failed try, while a remote child is down

	instance  *instance // set while the child is ready
	toolsOnly bool      // the child is ready, but has not given its other lists yet

	// lists and instructions are what callers are offered. They outlast a crash, so that a quick
	// restart changes no list.
	lists        [catalog.KindCount]*itemList
	instructions string
	// hasUnlistedResources is set if the child may serve URIs that its lists do not cover.
	hasUnlistedResources bool
	// listedAt is when the lists of an idle child were last known to be right. It is zero if they never expire.
	listedAt time.Time
	// lastLists are the latest lists that the child has given, even if it has stopped since.
	lastLists [catalog.KindCount]*itemList

	replaced chan struct{} // closed when another status takes this one's place
}

func startingStatus(settings config.Server) status {
	return status{settings: settings, phase: starting, reason: "starting", since: time.Now()}
}

// keepListsOf makes s offer callers what other does.
func (s *status) keepListsOf(other *status) {
	s.lists, s.instructions, s.hasUnlistedResources = other.lists, other.instructions, other.hasUnlistedResources
}

// isDown reports whether a call would fail without waiting.
func (s *status) isDown() bool { return s.phase == off || s.phase == failed }

// isLoaded reports whether the child's lists are known and a call can be expected to work.
func (s *status) isLoaded() bool { return s.phase == idle || s.phase == waking || s.phase == ready }

// isLoading reports whether the list of that kind is on its way.
func (s *status) isLoading(kind catalog.Kind) bool {
	return s.phase == starting || s.toolsOnly && kind != catalog.Tools
}

func anyLoading(children []*child, kind catalog.Kind) bool {
	return slices.ContainsFunc(children, func(c *child) bool { return c.status().isLoading(kind) })
}

func newChild(b *Bridge, name string) *child {
	c := &child{bridge: b, name: name, log: b.opts.Logger.With("server", name), stopped: make(chan struct{})}
	c.entry, c.callers, c.recorder = c, map[callerKey]*child{}, &listRecorder{}
	close(c.stopped)
	c.current.Store(&status{replaced: make(chan struct{})})
	return c
}

func (c *child) status() *status { return c.current.Load() }

func (c *child) setLocked(next status) {
	previous := c.status()
	for kind, list := range next.lists {
		next.lastLists[kind] = cmp.Or(list, previous.lastLists[kind])
	}
	next.perCaller = c.caller == nil && c.bridge.runsPerCaller(&next.settings)
	next.replaced = make(chan struct{})
	if c.caller == nil {
		c.bridge.revision.Add(1)
	}
	c.current.Store(&next)
	close(previous.replaced)
	if c.caller == nil {
		c.bridge.signalChangeLocked()
	} else {
		c.announceOwnLists(previous, &next)
	}
}

// update changes the status for the supervisor that ctx belongs to, unless that has been stopped.
func (c *child) update(ctx context.Context, change func(*status)) {
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	next := *c.status()
	change(&next)
	c.setLocked(next)
}

func (c *child) stopSupervisorLocked() {
	if c.stopSupervisor != nil {
		c.stopSupervisor()
		c.stopSupervisor = nil
	}
}

// turnOffLocked stops the child and withdraws what it offers.
func (c *child) turnOffLocked(settings config.Server, reason config.Reason, detail string) {
	c.stopSupervisorLocked()
	c.setLocked(status{settings: settings, phase: off, reason: reason, detail: detail})
	c.configureCallersLocked()
}

// skipLocked is turnOffLocked for a fault that the user should hear of.
func (c *child) skipLocked(settings config.Server, reason config.Reason, detail string) {
	c.turnOffLocked(settings, reason, detail)
	c.log.Warn("server skipped", "reason", string(reason), "detail", detail)
}

// awaitReady waits until the child has given its list of that kind and takes calls, and fails if it is
// down. It starts a child that is idle. Every request gets its instance from the status that this
// returns, and holds the child meanwhile.
func (c *child) awaitReady(ctx context.Context, kind catalog.Kind) (*status, error) {
	s, err := c.awaitStatus(ctx, func(s *status) bool {
		if s.phase == idle && !s.perCaller {
			c.wake()
		}
		return s.perCaller || s.phase == ready && !s.isLoading(kind) && s.instance.Err() == nil
	})
	if err == nil && s.perCaller { // The entry's own child must stay untouched by any caller.
		return nil, fmt.Errorf("server %q was edited just now to run for each caller; nothing was sent, so try again", c.name)
	}
	return s, err
}

// awaitListed is awaitReady for one who needs only the list. It starts nothing.
func (c *child) awaitListed(ctx context.Context, kind catalog.Kind) (*status, error) {
	return c.awaitStatus(ctx, func(s *status) bool { return !s.isLoading(kind) })
}

// awaitStatus returns the first status of the child that isWanted accepts. It fails if the child is down.
func (c *child) awaitStatus(ctx context.Context, isWanted func(*status) bool) (*status, error) {
	for {
		s := c.statusAfterLogin()
		if s.isDown() {
			return nil, c.downError(c.bridge.catalog.View(ctx), s)
		}
		if isWanted(s) {
			return s, nil
		}
		select {
		case <-s.replaced:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// downError tells a caller why the child takes no calls.
func (c *child) downError(view catalog.View, s *status) error {
	switch {
	case s.reason == config.ReasonDisabled && s.detail == "" && !c.bridge.opts.ReadOnly && view.CanManage():
		return fmt.Errorf("server %q is disabled; %s turns it on", c.name, enableTool)
	case s.reason == config.ReasonNotInOnly:
		return fmt.Errorf("server %q is left out by the bridge's %s", c.name, c.bridge.opts.onlyName())
	case s.detailIn(view) != "":
		return fmt.Errorf("server %q is not running: %s (%s)", c.name, s.reason, s.detail)
	}
	return fmt.Errorf("server %q is not running: %s", c.name, s.reason)
}
