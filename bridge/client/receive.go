package client

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const byteOrderMark = "\uFEFF"

// receive handles one message from the server, and releases data when it is no longer needed. via is the call on whose own stream it came, if any.
func (c *Client) receive(data *buffer.Buffer, via *Call) {
	text := jsonrpc.OneLine(bytes.TrimPrefix(data.Bytes, []byte(byteOrderMark)))
	m, malformed := jsonrpc.Parse(text)
	switch {
	case malformed != nil && malformed.Code == jsonrpc.ParseError && isReply(text):
		c.failUnreadable(m.ID, via, fmt.Errorf("sent a reply that cannot be read: %s", malformed.Message))
	case malformed != nil:
		c.opts.OnText("stdout", string(text))
	case m.Method == "":
		c.handleResponse(&m, data, via)
		return
	case m.ID != nil:
		c.handleRequest(&m, via)
	default:
		c.handleNotification(&m, via)
	}
	data.Release()
}

// isReply reports whether text that is not valid JSON looks like a reply, and not like a log line.
func isReply(text []byte) bool {
	start := text[:min(len(text), 256)]
	return rawjson.IsObject(start) && bytes.Contains(text, []byte(`"jsonrpc"`)) &&
		(bytes.Contains(start, []byte(`"result"`)) || bytes.Contains(start, []byte(`"error"`)))
}

// parseID reads one of our ids, which some servers give back as a string. It is 0 for any other.
func parseID(id jsontext.Value) int64 {
	n, _ := strconv.ParseInt(string(bytes.Trim(id, `"`)), 10, 64)
	return n
}

func (c *Client) handleResponse(m *jsonrpc.Message, data *buffer.Buffer, via *Call) {
	var result catalog.Result
	var err error
	switch {
	case m.Error != nil:
		err = jsonrpc.ParseErrorObject(m.Error)
	case !rawjson.IsObject(m.Result):
		err = errors.New("sent a result that is not an object")
	default:
		result = catalog.Result{JSON: m.Result, IsError: m.IsError, Type: m.ResultType, Buffer: data}
	}
	id := parseID(m.ID)
	if m.ID == nil && via != nil {
		id = via.id
	}
	c.mu.Lock()
	call := c.calls[id]
	isTask := call != nil && c.startTaskLocked(call, result)
	if call != nil {
		if !isTask {
			c.finishLocked(call, result, err)
		}
		if call != via && call.abort != nil {
			call.abort() // the reply came on another stream, so the call's own has no more to give
		}
	} else {
		c.handleLateReplyLocked(id, result)
	}
	c.mu.Unlock()
	if call == nil || err != nil || isTask {
		data.Release()
	}
}

// handleLateReplyLocked takes the reply to a call that has been cancelled.
func (c *Client) handleLateReplyLocked(id int64, result catalog.Result) {
	if call := c.abandoned[id]; call.asTask {
		if state := createdTask(result, call.modern); state != nil {
			c.cancelTaskLocked(taskID(state), call.modern)
			return
		}
	}
	delete(c.abandoned, id)
}

// failUnreadable fails the call that a broken reply was for. If nothing says which, it fails them all:
// one of them would otherwise wait in vain.
func (c *Client) failUnreadable(id jsontext.Value, via *Call, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.calls {
		if call == via || via == nil && (call.id == parseID(id) || id == nil && call.timeout > 0) {
			c.giveUpLocked(call, call.unanswered(err))
		}
	}
}

// handleTooLong fails the call whose reply was too long. It returns false if err is any other error.
func (c *Client) handleTooLong(err error, via *Call) bool {
	long, ok := errors.AsType[*jsonrpc.TooLongError](err)
	if ok {
		m, _ := jsonrpc.Parse(bytes.TrimPrefix(long.Start, []byte("data:")))
		c.failUnreadable(m.ID, via, errTooLong)
	}
	return ok
}

var errTooLong = fmt.Errorf("sent too much: %w", jsonrpc.ErrTooLong)

func (c *Client) handleNotification(m *jsonrpc.Message, via *Call) {
	switch m.Method {
	case string(mcp.MethodNotificationProgress):
		c.handleProgress(m.Params)
	case catalog.ToolsChanged:
		c.opts.OnChanged(catalog.Tools)
	case catalog.PromptsChanged:
		c.opts.OnChanged(catalog.Prompts)
	case catalog.ResourcesChanged:
		c.opts.OnChanged(catalog.Resources)
	case catalog.ResourceUpdated:
		c.opts.OnUpdated(rawjson.String(m.URI), withoutInner(m.Params, "_meta", mcp.MetaKeySubscriptionID))
	case string(mcp.MethodNotificationCancelled):
		c.handleCancellation(rawjson.Get(m.Params, "requestId"))
	case mcp.MethodNotificationSubscriptionsAcknowledged:
		c.mu.Lock()
		defer c.mu.Unlock()
		if call := c.calls[parseID(rawjson.Get(m.Meta, mcp.MetaKeySubscriptionID))]; call != nil && call.acknowledged != nil {
			call.acknowledged()
		}
	case string(mcp.MethodNotificationMessage), string(mcp.MethodNotificationElicitationComplete):
		var peer catalog.Peer
		c.mu.Lock()
		if call, _ := c.relatedCauseLocked(m.Meta, via); call != nil {
			peer = call.origin.peer
		}
		c.mu.Unlock()
		if peer != nil {
			peer.Notify(m.Method, withoutRelatedTask(m.Params))
		} else {
			c.opts.OnText("log", string(m.Params))
		}
	}
}

// withoutInner removes a member from the object that is the member outer, and that object too if it is then empty.
func withoutInner(object jsontext.Value, outer, name string) jsontext.Value {
	rest := rawjson.With(rawjson.Get(object, outer), name, nil)
	if string(rest) == "{}" {
		rest = nil
	}
	return rawjson.With(object, outer, rest)
}

func (c *Client) handleProgress(params jsontext.Value) {
	var to origin
	c.mu.Lock()
	if call := c.calls[parseID(rawjson.Get(params, "progressToken"))]; call != nil {
		c.extendLocked(call)
		if call.task == nil || call.task.admitProgressLocked(params) {
			to = call.origin
		}
	}
	c.mu.Unlock()
	if to.peer != nil && to.token != nil {
		to.peer.Notify(string(mcp.MethodNotificationProgress), rawjson.With(withoutRelatedTask(params), "progressToken", to.token))
	}
}

// handleCancellation takes the server's cancellation of its own question, or of our subscription.
func (c *Client) handleCancellation(id jsontext.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if q := c.questions[string(id)]; q != nil {
		c.closeLocked(q)
	} else if call := c.calls[parseID(id)]; call != nil && call.acknowledged != nil {
		c.finishLocked(call, catalog.Result{}, errors.New("ended the subscription"))
	}
}
