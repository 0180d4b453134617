package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// Call is a request in flight. It has no goroutine or timer of its own, so it can be left for a
// while and taken up again. One goroutine at a time may use it.
type Call struct {
	client       *Client
	id           int64
	method       mcp.MCPMethod
	modern       bool
	asTask       bool  // the server may answer with a task
	parent       *Call // for a request about a task, the call that the task belongs to
	timeout      time.Duration
	acknowledged func()
	wake         chan struct{}

	// The client's lock guards the rest.
	origin    origin
	deadline  time.Time
	questions []*Question // open ones
	done      bool
	isDelayed bool // it waits out a rate limit, which does not count toward its timeout
	result    catalog.Result
	err       error
	abort     func() // closes the call's HTTP request
	task      *task  // set once the server has answered with one
}

// origin is the caller on whose behalf a call is made.
type origin struct {
	isCaller    bool // false for the bridge's own calls
	id, session string
	// request is the client's request that the call serves. A script or a batch has several calls for one.
	request *catalog.Caller
	modern  bool // the caller speaks revision 2026-07-28
	peer    catalog.Peer
	token   jsontext.Value // the caller's own progress token
}

func originOf(from *catalog.Request) origin {
	if from == nil {
		return origin{}
	}
	caller := &from.Caller
	token := bytes.Clone(rawjson.Get(from.Meta, "progressToken"))
	return origin{isCaller: true, id: caller.ID, session: caller.Session, modern: caller.Modern(), peer: caller.Peer, token: token}
}

// Start sends a request. Its only error is ErrNotSent.
func (c *Client) Start(ctx context.Context, req *Request) (*Call, error) {
	call := &Call{
		client: c, id: c.lastID.Add(1), method: req.Method, modern: c.Modern(req), timeout: req.Timeout,
		acknowledged: req.acknowledged, wake: make(chan struct{}, 1), origin: originOf(req.For),
	}
	call.asTask, call.parent = c.needsTask(req, call.modern), req.parent
	call.origin.request = catalog.CallerOf(ctx)
	if req.For != nil && !call.modern {
		c.wantLogs(ctx, req.For.Caller.LogLevel)
	}
	message := c.encode(call, req)

	c.mu.Lock()
	if c.ctx.Err() != nil {
		c.mu.Unlock()
		message.Release()
		return nil, ErrNotSent
	}
	c.calls[call.id] = call
	c.extendLocked(call)
	c.mu.Unlock()
	c.link.request(ctx, call, req, message)
	return call, nil
}

// Next waits for the server's next question, or else for the end of the call. A server's own error
// is a *jsonrpc.Error. If ctx ends first, the call is cancelled.
func (call *Call) Next(ctx context.Context) (*Question, catalog.Result, error) {
	c := call.client
	for {
		select {
		case <-call.wake:
		case <-ctx.Done():
			call.Cancel()
			return nil, catalog.Result{}, context.Cause(ctx)
		}
		c.mu.Lock()
		done, question := call.done, call.takeQuestionLocked()
		c.mu.Unlock()
		switch {
		case done:
			return nil, call.result, call.err
		case question != nil:
			call.signal() // there may be another
			return question, catalog.Result{}, nil
		}
	}
}

// isAnswered reports whether the call needs no more from the response to its request.
func (call *Call) isAnswered() bool {
	call.client.mu.Lock()
	defer call.client.mu.Unlock()
	return call.done || call.task != nil
}

// unanswered is the error of a call that was sent and got no usable reply. For a tool it warns that the
// work may have been done, so that nobody repeats a write unawares.
func (call *Call) unanswered(cause error) error {
	if call.method != mcp.MethodToolsCall {
		return cause
	}
	const note = "The call may have been carried out."
	return fmt.Errorf("%w\n%s", cause, note) // on its own line, since the cause may end with quoted output
}

// setDelayed stops a caller's timeout, or starts it afresh. It reports whether the call is still to be sent.
// A nil call stands for a notification or a response.
func (call *Call) setDelayed(isDelayed bool) (isWanted bool) {
	if call == nil {
		return true
	}
	c := call.client
	c.mu.Lock()
	defer c.mu.Unlock()
	if call.done {
		return false
	}
	if call.origin.isCaller {
		call.isDelayed = isDelayed
		c.extendLocked(call)
	}
	return true
}

func (call *Call) signal() {
	select {
	case call.wake <- struct{}{}:
	default:
	}
}

// Redirect sends the call's progress and logs to a later request of the same caller.
func (call *Call) Redirect(to *catalog.Request) {
	call.client.mu.Lock()
	defer call.client.mu.Unlock()
	request := call.origin.request
	call.origin = originOf(to)
	call.origin.request = request
}

// Cancel tells the server to stop, unless the call is over.
func (call *Call) Cancel() {
	c := call.client
	c.mu.Lock()
	defer c.mu.Unlock()
	c.giveUpLocked(call, context.Canceled)
}

// giveUpLocked fails a call that is not over yet, and tells the server.
func (c *Client) giveUpLocked(call *Call, err error) {
	if !call.done {
		c.finishLocked(call, catalog.Result{}, err)
		c.abandonLocked(call)
	}
}

// do makes a request of the bridge's own, and returns a copy of the result.
func (c *Client) do(ctx context.Context, req Request) (jsontext.Value, error) {
	call, err := c.Start(ctx, &req)
	if err != nil {
		return nil, c.Err()
	}
	_, result, err := call.Next(ctx)
	defer result.Buffer.Release()
	return rawjson.AppendCompact(make([]byte, 0, len(result.JSON)), result.JSON), err
}

// fail ends a call whose request has failed, unless that was answered with a task.
func (c *Client) fail(call *Call, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call.task == nil {
		c.finishLocked(call, catalog.Result{}, err)
	}
}

func (c *Client) finishLocked(call *Call, result catalog.Result, err error) {
	if call.done {
		return
	}
	call.done, call.result, call.err = true, result, err
	delete(c.calls, call.id)
	c.closeQuestionsLocked(call)
	if call.task != nil {
		call.task.cancel()
	}
	call.signal()
}

// abandonLocked tells the server that nobody waits for a call any more.
func (c *Client) abandonLocked(call *Call) {
	if call.task != nil {
		if !call.modern {
			c.noteAbandonedLocked(call)
		}
		c.cancelTaskLocked(call.task.id, call.modern)
		return
	}
	if call.abort != nil {
		call.abort()
		if call.modern {
			return // in revision 2026-07-28, closing the HTTP request cancels the call
		}
	}
	if call.origin.isCaller {
		c.noteAbandonedLocked(call)
	}
	params := fmt.Appendf(nil, `{"requestId":%d}`, call.id)
	c.tellLocked(jsonrpc.AppendRequest(nil, nil, string(mcp.MethodNotificationCancelled), params))
}

// extendLocked gives a call its whole timeout from now on.
func (c *Client) extendLocked(call *Call) {
	if call.timeout > 0 {
		call.deadline = time.Now().Add(call.timeout)
		c.setTimerLocked(call.deadline)
	}
}

func (c *Client) setTimerLocked(deadline time.Time) {
	if c.timerAt.IsZero() || deadline.Before(c.timerAt) {
		c.timerAt = deadline
		c.timer.Reset(time.Until(deadline))
	}
}

// expire ends the calls that are past their deadline.
func (c *Client) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timerAt = time.Time{}
	now, stalled := time.Now(), false
	for _, call := range c.calls {
		switch {
		case call.timeout == 0 || call.isDelayed:
		case call.deadline.After(now):
			c.setTimerLocked(call.deadline)
		default:
			stalled = stalled || c.link.stalled(call.timeout/2)
			c.giveUpLocked(call, call.unanswered(fmt.Errorf("gave no reply or progress for %v", call.timeout)))
			if call.origin.isCaller && c.opts.OnTimeout != nil {
				c.opts.OnTimeout()
			}
		}
	}
	if stalled {
		c.endIfIdleLocked(errors.New("stopped reading its input"))
	}
}
