package client

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// This file passes a task's progress and questions to the caller, who knows nothing of the task.

const (
	relatedTaskKey = "io.modelcontextprotocol/related-task"
	// reportsPerUnit keeps the progress that stands for status messages below any that the server sends later.
	reportsPerUnit = 1000
)

// report notes a task's state. A change counts as progress, and the caller gets the new status message.
func (t *task) report(state jsontext.Value) {
	status, message := rawjson.String(rawjson.Get(state, "status")), rawjson.String(rawjson.Get(state, "statusMessage"))
	if status == t.status && message == t.statusMessage {
		return
	}
	isNewMessage := message != "" && message != t.statusMessage
	t.status, t.statusMessage = status, message

	c := t.call.client
	c.mu.Lock()
	c.extendLocked(t.call)
	to := t.call.origin
	isWanted := isNewMessage && !t.hasOwnProgress && !t.call.done && to.peer != nil && to.token != nil
	if isWanted {
		t.statusReports++
	}
	progress := t.reportedProgressLocked()
	c.mu.Unlock()
	if isWanted {
		to.peer.Notify(string(mcp.MethodNotificationProgress), rawjson.Marshal(struct {
			Token    jsontext.Value `json:"progressToken"`
			Progress float64        `json:"progress"`
			Message  string         `json:"message"`
		}{to.token, progress, message}))
	}
}

func (t *task) reportedProgressLocked() float64 { return float64(t.statusReports) / reportsPerUnit }

// admitProgressLocked reports whether the caller may get the server's own progress, which must not go backwards.
func (t *task) admitProgressLocked(params jsontext.Value) bool {
	t.hasOwnProgress = true
	progress, _ := strconv.ParseFloat(string(rawjson.Get(params, "progress")), 64)
	return t.statusReports == 0 || progress > t.reportedProgressLocked()
}

// ask gives the call the questions of a task in revision 2026-07-28. Each poll repeats those that are open.
func (t *task) ask(requests jsontext.Value) {
	c := t.call.client
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, request := range rawjson.Members(requests) {
		if t.asked[key] || t.call.done {
			continue
		}
		if len(t.asked) == maxQuestions {
			t.abortLocked(fmt.Errorf("asked more than %d questions in one task", maxQuestions))
			return
		}
		t.asked[key] = true
		q := &Question{Method: rawjson.String(rawjson.Get(request, "method")), Params: rawjson.Get(request, "params"), inputKey: key, call: t.call}
		q.ctx, q.withdraw = context.WithCancel(t.ctx)
		t.call.questions = append(t.call.questions, q)
		t.call.signal()
	}
}

// answerLocked sends the answer to a question that ask gave. The protocol has no way to refuse one, so an error ends the task.
func (t *task) answerLocked(key string, answer jsontext.Value, err error) {
	if err != nil {
		t.abortLocked(fmt.Errorf("needs input that the client did not give: %s", err.Error()))
		return
	}
	req := t.request(methodTasksUpdate)
	req.More = rawjson.With(req.More, "inputResponses", rawjson.With(nil, key, answer))
	c := t.call.client
	c.spawnLocked(func() {
		if _, err := c.do(t.ctx, req); err != nil {
			t.abort(fmt.Errorf("did not take the answer to its task's question: %s", err.Error()))
		}
	})
}

// relatedCauseLocked is causeLocked for a message whose _meta may name its task, as in revision 2025-11-25.
func (c *Client) relatedCauseLocked(meta jsontext.Value, via *Call) (cause *Call, isGuessed bool) {
	related := rawjson.Get(meta, relatedTaskKey)
	if related == nil || via != nil {
		return c.causeLocked(via), via == nil
	}
	id := taskID(related)
	for _, call := range c.calls {
		if call.task != nil && call.task.id == id {
			return call, false
		}
	}
	// Either the reply that announces the task is still to come, or the task's call is over.
	if call := c.causeLocked(nil); call != nil && call.asTask && call.task == nil {
		return call, true
	}
	return nil, false
}

// withoutRelatedTask removes from params or a result the mark of a task, which the caller could not look up.
func withoutRelatedTask(object jsontext.Value) jsontext.Value {
	if !bytes.Contains(object, []byte("related-task")) || rawjson.Get(object, "_meta", relatedTaskKey) == nil {
		return object
	}
	return withoutInner(object, "_meta", relatedTaskKey)
}

// withRelatedTask marks an answer as belonging to a task, as revision 2025-11-25 requires.
func withRelatedTask(answer jsontext.Value, id string) jsontext.Value {
	return rawjson.With(answer, "_meta", rawjson.With(rawjson.Get(answer, "_meta"), relatedTaskKey, stringParam("taskId", id)))
}
