package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// A server may answer a tool call with a task, which must be polled until it has a result. The call
// then stays in flight, so that its owner sees progress, questions and one result, as with any other.

const (
	defaultPollInterval = time.Second
	minPollInterval     = 10 * time.Millisecond
	// maxPollFailures is how many polls in a row may get no reply.
	maxPollFailures = 4

	methodTasksUpdate mcp.MCPMethod = "tasks/update"
)

// task is the server's work on a call.
type task struct {
	id     string
	call   *Call
	ctx    context.Context // ends with the call
	cancel context.CancelFunc

	// The client's lock guards these.
	statusReports  int  // how many status messages the caller got as progress
	hasOwnProgress bool // the server sends progress, so its status messages are not needed

	// Only follow uses the rest.
	status, statusMessage string
	asked                 map[string]bool // the keys of the input requests that have been seen
	isFetching            bool            // tasks/result has been sent
}

// createdTask returns the state of the task that a reply announces, or nil if it is an ordinary result.
func createdTask(result catalog.Result, modern bool) jsontext.Value {
	state := result.JSON
	if !modern {
		state = rawjson.Get(result.JSON, "task")
	} else if result.Type != "task" {
		return nil
	}
	if !rawjson.IsString(rawjson.Get(state, "taskId")) {
		return nil
	}
	return bytes.Clone(state)
}

func taskID(state jsontext.Value) string { return rawjson.String(rawjson.Get(state, "taskId")) }

// startTaskLocked follows the task that a call's reply announces. It returns false if there is none.
func (c *Client) startTaskLocked(call *Call, result catalog.Result) bool {
	if !call.asTask || call.method != mcp.MethodToolsCall {
		return false
	}
	if call.task != nil {
		return true // The server has repeated its reply.
	}
	state := createdTask(result, call.modern)
	if state == nil {
		return false
	}
	t := &task{id: taskID(state), call: call, asked: map[string]bool{}}
	t.ctx, t.cancel = context.WithCancel(c.ctx)
	call.task = t
	c.extendLocked(call)
	c.spawnLocked(func() { t.follow(state) })
	return true
}

// cancelTaskLocked asks the server, in the background, to stop a task.
func (c *Client) cancelTaskLocked(id string, modern bool) {
	c.spawnLocked(func() {
		req := taskRequest(mcp.MethodTasksCancel, id, modern)
		req.Timeout = c.opts.Timeout
		_, _ = c.do(c.ctx, req) // It fails for a task that has just ended, and nobody waits for it.
	})
}

func taskRequest(method mcp.MCPMethod, id string, modern bool) Request {
	return Request{Method: method, More: stringParam("taskId", id), taskID: id, modern: modern, asTask: modern}
}

func (t *task) request(method mcp.MCPMethod) Request {
	req := taskRequest(method, t.id, t.call.modern)
	req.parent = t.call
	return req
}

// follow polls the task until its call ends.
func (t *task) follow(state jsontext.Value) {
	t.report(state)
	interval := t.pollInterval(state, defaultPollInterval)
	// The first state has neither a result nor questions, so they are fetched at once if it points to them.
	if t.status == "working" && !backoff.Sleep(t.ctx, interval) {
		return
	}
	for {
		state, err := t.poll(interval)
		if err != nil && t.isFetching {
			return // The server may have dropped a task whose result is on its way.
		}
		if err != nil {
			t.abort(fmt.Errorf("started a task and then did not give its state: %s", err.Error()))
			return
		}
		t.report(state)
		interval = t.pollInterval(state, interval)
		if !t.act(state) || !backoff.Sleep(t.ctx, interval) {
			return
		}
	}
}

// poll gets the task's state. A request that got no reply is repeated, since the task goes on meanwhile.
func (t *task) poll(interval time.Duration) (jsontext.Value, error) {
	for failures := 1; ; failures++ {
		state, err := t.call.client.do(t.ctx, t.request(mcp.MethodTasksGet))
		_, refused := errors.AsType[*jsonrpc.Error](err)
		if err == nil || refused || failures == maxPollFailures || !backoff.Sleep(t.ctx, interval) {
			return state, err
		}
	}
}

// pollInterval returns the pause that a state asks for, or else previous. It leaves room for a poll before the call times out.
func (t *task) pollInterval(state jsontext.Value, previous time.Duration) time.Duration {
	member := "pollInterval"
	if t.call.modern {
		member = "pollIntervalMs"
	}
	longest := cmp.Or(t.call.timeout/2, time.Hour)
	milliseconds, err := strconv.ParseFloat(string(rawjson.Get(state, member)), 64)
	if err != nil {
		return min(previous, longest)
	}
	milliseconds = min(max(milliseconds, 0), float64(longest.Milliseconds()))
	return max(time.Duration(milliseconds)*time.Millisecond, minPollInterval)
}

// act does what a state calls for, and reports whether polling must go on.
func (t *task) act(state jsontext.Value) (again bool) {
	switch {
	case t.status == "working":
		return true
	case t.status == "cancelled":
		t.fail(t.withStatusMessage("cancelled the task"))
	case t.status != "input_required" && t.status != "completed" && t.status != "failed":
		t.abort(fmt.Errorf("gave its task the unknown status %.100q", t.status))
	case !t.call.modern:
		t.fetchResultOnce()
		return t.status == "input_required"
	case t.status == "input_required":
		t.ask(rawjson.Get(state, "inputRequests"))
		return true
	case t.status == "failed":
		t.failWith(t.statusMessage, jsonrpc.ParseErrorObject(rawjson.Get(state, "error")))
	default:
		t.finish(rawjson.Get(state, "result"))
	}
	return false
}

// fetchResultOnce sends tasks/result of revision 2025-11-25. The server holds that request until the task has
// ended, and asks its questions meanwhile.
func (t *task) fetchResultOnce() {
	if t.isFetching {
		return
	}
	t.isFetching = true
	c, reason := t.call.client, ""
	if t.status == "failed" {
		reason = t.statusMessage
	}
	c.spawn(func() {
		result, err := c.do(t.ctx, t.request(mcp.MethodTasksResult))
		failure, refused := errors.AsType[*jsonrpc.Error](err)
		switch {
		case refused:
			t.failWith(reason, failure)
		case err != nil:
			t.abort(fmt.Errorf("started a task and then did not give its result: %s", err.Error()))
		default:
			t.finish(withoutRelatedTask(result))
		}
	})
}

// finish ends the call with the task's result.
func (t *task) finish(result jsontext.Value) {
	if !rawjson.IsObject(result) {
		t.fail(errors.New("completed the task with no result"))
		return
	}
	c := t.call.client
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finishLocked(t.call, catalog.Result{
		JSON: result, IsError: rawjson.IsTrue(rawjson.Get(result, "isError")), Type: rawjson.String(rawjson.Get(result, "resultType")),
	}, nil)
}

// failWith ends the call of a task that has failed. The error is passed on as text, because its code
// could say that nothing was done and that the call should be sent again.
func (t *task) failWith(reason string, failure *jsonrpc.Error) {
	text := fmt.Sprintf("%s (error %d)", failure.Message, failure.Code)
	if reason != "" && reason != failure.Message {
		text = reason + "; " + text
	}
	t.fail(fmt.Errorf("reports that the task failed: %s", text))
}

func (t *task) withStatusMessage(text string) error {
	if t.statusMessage == "" {
		return errors.New(text)
	}
	return fmt.Errorf("%s: %s", text, t.statusMessage)
}

// fail ends the call of a task that has ended.
func (t *task) fail(cause error) {
	c := t.call.client
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finishLocked(t.call, catalog.Result{}, t.call.unanswered(cause))
}

// abort ends the call of a task that may still run, and cancels the task.
func (t *task) abort(cause error) {
	c := t.call.client
	c.mu.Lock()
	defer c.mu.Unlock()
	t.abortLocked(cause)
}

func (t *task) abortLocked(cause error) {
	t.call.client.giveUpLocked(t.call, t.call.unanswered(cause))
}
