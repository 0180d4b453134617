package bridge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// An entry that runs per caller has a child for each caller, besides the entry's own. The entry's child takes
// no requests: it runs only to give the lists that the shared catalog shows, and never sees a caller's keys.
// A caller's child has its own status, supervisor and subscriptions, and its lists are neither published nor saved.

const (
	// callerIdleTimeout ends a caller's child, unless the entry has an "idleTimeout".
	callerIdleTimeout = 30 * time.Minute
	// shortestRelistGap bounds how often callers' children make the entry's child give its lists again.
	shortestRelistGap = time.Minute
)

// callerKey tells callers apart for one entry.
type callerKey struct {
	account catalog.Account
	// forwarded is a digest of the keys for this entry. The account lacks them if the config changed during the request.
	forwarded [sha256.Size]byte
}

// callerInfo says whom a child runs for.
type callerInfo struct {
	key    callerKey
	header http.Header // the headers that the entry forwards
	// isWatched is set once endWhenUnused runs. The bridge's lock guards it.
	isWatched bool
}

func newCallerInfo(caller *catalog.Caller, settings *config.Server) callerInfo {
	var info callerInfo
	if caller == nil {
		return info
	}
	info.key.account = caller.Account()
	if names := settings.KeyHeaders(); len(names) > 0 {
		info.key.forwarded, info.header = catalog.DigestKeys(caller.Header, names), http.Header{}
		for _, name := range names {
			info.header[http.CanonicalHeaderKey(name)] = slices.Clone(caller.Header.Values(name))
		}
	}
	return info
}

// runsPerCaller reports whether each caller gets its own process or session. An API has neither.
func (b *Bridge) runsPerCaller(settings *config.Server) bool {
	return settings.Launch.API == nil &&
		(settings.Instance == config.InstancePerCaller || settings.Instance == "" && b.opts.PerCaller)
}

// KeyHeaders names the headers in which callers bring their own keys, for the config in force. The
// caller must not change the slice.
func (b *Bridge) KeyHeaders() []string { return b.configured.Load().keyHeaders }

func (b *Bridge) forwardsAdmissionHeader(settings *config.Server) bool {
	admission := b.opts.AdmissionHeader
	return admission != "" && slices.ContainsFunc(settings.KeyHeaders(), func(name string) bool { return strings.EqualFold(name, admission) })
}

// acquire returns the child that takes a caller's requests to this entry, and holds it. caller may be nil.
func (c *child) acquire(caller *catalog.Caller) (*child, error) {
	if !c.status().perCaller {
		c.hold()
		return c, nil
	}
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	s := c.status()
	if s.phase == off {
		return nil, c.downError(c.bridge.catalog.ViewFor(caller), s)
	}
	if !s.perCaller { // The entry was edited just now.
		c.hold()
		return c, nil
	}
	info := newCallerInfo(caller, &s.settings)
	own := c.callers[info.key]
	if own == nil {
		if len(c.callers) >= s.settings.CallerLimit() {
			return nil, fmt.Errorf(`server %q is running for %d other callers, which is the limit (the entry's "maxInstances"); nothing was sent. `+
				`A place is freed when a caller has been idle for %v`, c.name, len(c.callers), idleTimeoutOfCaller(s))
		}
		own = c.addCallerLocked(info)
	}
	own.hold()
	return own, nil
}

func idleTimeoutOfCaller(s *status) time.Duration {
	return cmp.Or(s.settings.IdleTimeout, callerIdleTimeout)
}

func (c *child) addCallerLocked(info callerInfo) *child {
	own := newChild(c.bridge, c.name)
	own.entry, own.caller = c, &info
	if id := info.key.account.ID; id != "" {
		own.log = own.log.With("caller", id)
	}
	c.callers[info.key] = own
	own.startForCallerLocked()
	own.startSupervisorLocked()
	return own
}

// startForCallerLocked starts a caller's child. Until that gives its own lists, it shows the entry's.
func (c *child) startForCallerLocked() {
	shared := c.entry.status()
	next := startingStatus(shared.settings)
	if shared.isLoaded() && !shared.settings.ListsDifferByCaller() {
		next.phase, next.reason = waking, ""
		next.keepListsOf(shared)
	}
	c.stopSupervisorLocked()
	c.recorder = &listRecorder{}
	c.setLocked(next)
}

// endWhenUnused removes a caller's child once it is idle. One that is down goes at once, so that a
// wrong key holds no place and the caller's next request tries afresh.
func (c *child) endWhenUnused(ctx context.Context) {
	limit := func(s *status, _ bool) time.Duration {
		if s.isDown() {
			return unusedGrace
		}
		return idleTimeoutOfCaller(s)
	}
	c.whenUnused(ctx, limit, c.endLocked)
}

// endLocked removes a caller's child that nobody holds. The caller's next request gets a new one.
func (c *child) endLocked() {
	if c.entry.callers[c.caller.key] == c {
		delete(c.entry.callers, c.caller.key)
		c.turnOffLocked(c.status().settings, "stopped, since it was not in use", "")
	}
}

// configureCallersLocked applies the entry's new status to its callers' children.
func (c *child) configureCallersLocked() {
	shared := c.status()
	for _, own := range c.callers {
		current := own.status()
		switch {
		case shared.phase == off:
			own.turnOffLocked(shared.settings, shared.reason, shared.detail)
		case !shared.perCaller:
			own.turnOffLocked(shared.settings, "now shared by all callers", "")
		case !current.isDown() && current.settings.RunsLike(shared.settings):
			own.reconfigureLocked(shared.settings)
		case own.resetUsage():
			own.startForCallerLocked()
		default:
			own.endLocked()
		}
	}
}

// seenBy returns the child whose lists the caller of ctx sees: its own if it has one, and otherwise the
// entry's. Where there are no shared lists, it starts the caller's own.
func (c *child) seenBy(ctx context.Context) *child {
	s := c.status()
	if !s.perCaller || s.phase == off {
		return c
	}
	caller := catalog.CallerOf(ctx)
	if caller == nil {
		return c
	}
	if !s.settings.ListsDifferByCaller() {
		c.bridge.mu.Lock()
		defer c.bridge.mu.Unlock()
		return cmp.Or(c.callers[callerKey{account: caller.Account()}], c)
	}
	own, err := c.acquire(caller)
	if err != nil {
		return c // A call or a listing of this server says why.
	}
	own.release()
	return own
}

// childrenSeenBy is seenBy for every entry that could have a tool for the caller, in the file's order.
func (b *Bridge) childrenSeenBy(ctx context.Context) []*child {
	children := b.childrenWithinReach(b.catalog.View(ctx))
	for i, c := range children {
		children[i] = c.seenBy(ctx)
	}
	return children
}

// relistEntryIfOutdated is called when a caller's child has started. If its tools are not the entry's, those
// may be out of date. They are read again from a run that no caller has touched.
func (c *child) relistEntryIfOutdated() {
	own, shared := c.status(), c.entry.status()
	if own.lists[catalog.Tools] == shared.lists[catalog.Tools] || shared.settings.ListsDifferByCaller() {
		return
	}
	last := c.entry.relistedAt.Load()
	if last == nil || time.Since(*last) > shortestRelistGap {
		c.entry.relistedAt.Store(new(time.Now()))
		c.entry.wake()
	}
}

// raise sends an event to those who use this child: everyone, or its one caller.
func (c *child) raise(event catalog.Event) {
	if c.caller != nil {
		event.Only = &c.caller.key.account
	}
	c.bridge.catalog.Raise(event)
}
