package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/process"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
)

const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = time.Minute
	// A new connection costs little beside a new process, and remote servers come and go more often.
	longestRemoteBackoff = 5 * time.Second
	// waitableBackoff is the longest pause before a restart that calls wait for.
	waitableBackoff = time.Second
	// steadyTime is how long a child must run for its backoff to start afresh.
	steadyTime = 10 * time.Second
	// defaultProbeTimeout is how long a child has to answer a probe after one of its calls has timed out.
	defaultProbeTimeout = 5 * time.Second
)

// startSupervisorsLocked gives a supervisor to each child that should run and has none.
func (b *Bridge) startSupervisorsLocked() {
	for _, c := range b.children() {
		c.startSupervisorLocked()
		for _, own := range c.callers {
			own.startSupervisorLocked()
		}
	}
}

func (c *child) startSupervisorLocked() {
	b := c.bridge
	isRunning := b.ctx != nil && b.ctx.Err() == nil
	if !isRunning || c.stopSupervisor != nil || c.status().phase == off {
		return
	}
	ctx, stop := context.WithCancel(b.ctx)
	previous, stopped := c.stopped, make(chan struct{})
	c.stopSupervisor, c.stopped = stop, stopped
	b.tasks.Go(func() {
		defer close(stopped)
		<-previous
		c.supervise(ctx)
	})
	if c.caller != nil && !c.caller.isWatched {
		c.caller.isWatched = true
		b.tasks.Go(func() { c.endWhenUnused(b.ctx) })
	}
}

// supervise keeps the child running whenever it is not idle, until ctx ends, and returns once it is gone.
func (c *child) supervise(ctx context.Context) {
	var lastReason config.Reason
	for delay := firstBackoff; ; delay *= 2 {
		c.awaitWake(ctx)
		settings := c.status().settings
		if ctx.Err() != nil {
			return // the settings may be meant for the next supervisor
		}
		inst, tools, err := c.startInstance(ctx, settings)
		if inst != nil {
			began := time.Now()
			err = c.serve(ctx, inst, tools)
			lastReason = ""
			if time.Since(began) > steadyTime {
				delay = firstBackoff
			}
		}
		if errors.Is(err, errUnused) {
			inst.stop()
			c.log.Debug("server stopped, since it is not in use")
			delay = firstBackoff / 2
			continue
		}
		delay = min(delay, longestBackoff)
		if settings.Launch.Remote != nil && !needsLogin(err) {
			delay = min(delay, longestRemoteBackoff)
		}

		reason, detail := c.describeFailure(settings, err)
		if reason == config.ReasonInvalidConfig {
			c.giveUp(ctx, detail)
		}
		if reason != lastReason && ctx.Err() == nil {
			lastReason = reason
			c.log.Warn("server is down; trying again", "reason", string(reason), "detail", detail)
		}
		login := c.markFailed(ctx, reason, detail, inst != nil && delay <= waitableBackoff)
		if inst != nil {
			inst.stop()
		}
		if ctx.Err() == nil {
			c.entry.restarts.Add(1)
		}
		if login != nil {
			c.awaitLogin(ctx, delay)
		} else {
			backoff.Sleep(ctx, delay)
		}
	}
}

// markFailed sets the status of a child that has ended or did not start. Calls wait for a quick restart, and
// otherwise fail. It returns the login of a remote child whose calls now fail, or else nil.
func (c *child) markFailed(ctx context.Context, reason config.Reason, detail string, isQuickRestart bool) (login *remoteLogin) {
	c.update(ctx, func(s *status) {
		if isQuickRestart {
			next := startingStatus(s.settings)
			next.keepListsOf(s)
			*s = next
			return
		}
		if s.settings.Launch.Remote != nil {
			login = c.login.Load()
		}
		*s = status{settings: s.settings, phase: failed, reason: reason, detail: detail, login: login}
	})
	return login
}

// describeFailure returns what listings say of a child that ended with err. It holds no secrets.
func (c *child) describeFailure(settings config.Server, err error) (reason config.Reason, detail string) {
	text := c.redactor(settings)(err.Error())
	if _, invalid := errors.AsType[*InvalidConfigError](err); invalid {
		return config.ReasonInvalidConfig, text
	}
	if errors.Is(err, process.ErrMissingCommand) {
		return config.ReasonMissingCommand, text
	}
	if settings.ListsDifferByCaller() && c.caller == nil {
		return config.Reason(text), "it was tried without a caller's key"
	}
	return config.Reason(text), ""
}

// giveUp skips an entry that no restart would mend, and so ends the supervisor that ctx belongs to.
func (c *child) giveUp(ctx context.Context, detail string) {
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	if ctx.Err() == nil {
		c.skipLocked(c.status().settings, config.ReasonInvalidConfig, detail)
	}
}

// serve offers an instance to callers until it ends or must stop, and returns the cause.
func (c *child) serve(ctx context.Context, inst *instance, tools []*catalog.Entry) error {
	c.reportToolChanges(inst, tools)
	c.admit(ctx, inst, tools)
	if inst.ctx.Err() != nil {
		return context.Cause(inst.ctx)
	}
	c.log.Info("server ready", "tools", len(tools))
	if c.caller != nil {
		c.relistEntryIfOutdated()
	}

	var tasks sync.WaitGroup
	defer tasks.Wait()
	tasks.Go(func() {
		inst.markChanged(catalog.Prompts)
		inst.markChanged(catalog.Resources)
		c.relistChanged(inst)
		c.restoreSubscriptions(inst)
		c.recordLists(inst)
		c.restartIdleTime()
		c.update(inst.ctx, func(s *status) { s.toolsOnly = false })
		c.followLists(inst)
	})
	if c.caller == nil {
		tasks.Go(func() { c.stopWhenUnused(inst) })
	}
	probeTimeout := cmp.Or(c.bridge.opts.probeTimeout, defaultProbeTimeout)
	tasks.Go(func() { inst.probeAfter(inst.callTimedOut, func() time.Duration { return probeTimeout }) })
	// Most clients cancel a call long before it times out. The child may then be busy and not frozen,
	// so it has as long to answer as the call would have had.
	tasks.Go(func() {
		inst.probeAfter(inst.callCancelled, func() time.Duration { return max(c.status().settings.CallTimeout, probeTimeout) })
	})
	select {
	case <-inst.ctx.Done():
	case <-inst.Done():
		inst.cancel(inst.Err())
	}
	return context.Cause(inst.ctx)
}

// admit makes the child ready, or skips it if its restrictions do not fit its tools. The lock is held
// throughout, so that an edit of the entry cannot come between the check and the first call.
func (c *child) admit(ctx context.Context, inst *instance, tools []*catalog.Entry) {
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	next := *c.status()
	if err := next.settings.CheckTools(namesOf(tools)); err != nil {
		c.skipLocked(next.settings, config.ReasonInvalidConfig, err.Error())
		return
	}
	next.phase, next.reason, next.detail = ready, "", ""
	next.instance, next.toolsOnly = inst, true
	next.instructions, next.hasUnlistedResources = inst.Instructions(), inst.HasUnlistedResources()
	next.lists[catalog.Tools] = c.updatedList(&next, catalog.Tools, tools)
	c.setLocked(next)
}

// probeAfter probes the child at each signal, and ends the instance if it answers neither that nor
// any call within the timeout.
func (inst *instance) probeAfter(trigger signal, timeout func() time.Duration) {
	for {
		select {
		case <-inst.ctx.Done():
			return
		case <-trigger:
		}
		limit, answered := timeout(), inst.answered.Load()
		ctx, cancel := context.WithTimeout(inst.ctx, limit)
		err := inst.Probe(ctx)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && inst.answered.Load() == answered {
			inst.cancel(fmt.Errorf("is frozen: it did not answer a probe within %v", limit))
		}
	}
}
