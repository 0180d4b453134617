package bridge

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// instance is one run of a child: its backend, and what the bridge tracks about it. Starting one does not
// change the child's status.
type instance struct {
	backend
	ctx    context.Context // ends when the instance must stop
	cancel context.CancelCauseFunc
	redact func(string) string

	recorder *listRecorder // of the launch that this is a run of

	lists           [catalog.KindCount]listState
	hasUnsavedLists atomic.Bool

	listChanged, callTimedOut, callCancelled signal
	// answered counts the calls that the child has answered, which show that it is not frozen.
	answered atomic.Uint64
}

// signal wakes one goroutine. Those that are sent while it is busy count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// startInstance starts the child and reads its tools, within the entry's timeout.
func (c *child) startInstance(ctx context.Context, settings config.Server) (*instance, []*catalog.Entry, error) {
	inst := &instance{redact: c.redactor(settings), listChanged: newSignal(), callTimedOut: newSignal(), callCancelled: newSignal()}
	for kind := range inst.lists {
		inst.lists[kind].reading = make(chan struct{}, 1)
	}
	c.bridge.mu.Lock()
	inst.recorder = c.recorder
	c.bridge.mu.Unlock()
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx) // The recorder may be meant for the next supervisor.
	}
	inst.ctx, inst.cancel = context.WithCancelCause(ctx)
	late := fmt.Errorf(`did not start within %v (the entry's "timeout")`, settings.Timeout)
	deadline := time.AfterFunc(settings.Timeout, func() { inst.cancel(late) })
	defer deadline.Stop()
	// explain keeps an error that wraps the timeout, since it may add the likely cause.
	explain := func(err error) error {
		if !deadline.Stop() && !errors.Is(err, late) {
			return late
		}
		return err
	}

	var err error
	inst.backend, err = c.openBackend(inst.ctx, settings, backendHooks{listChanged: inst.markChanged, callTimedOut: inst.callTimedOut.send})
	if err != nil {
		inst.cancel(nil)
		return nil, nil, explain(err)
	}
	version := inst.lists[catalog.Tools].version.Load()
	tools, err := inst.List(inst.ctx, catalog.Tools)
	err = explain(err)
	if err != nil {
		inst.stop()
		return nil, nil, err
	}
	inst.lists[catalog.Tools].tried = version
	inst.lists[catalog.Tools].read.Store(version)
	return inst, tools, nil
}

// stop returns once the child is gone.
func (inst *instance) stop() {
	inst.cancel(nil)
	inst.Close()
}
