package client

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
)

// wire stands for the server and the caller, and holds all that is sent to either to be one line of JSON.
type wire struct{ t *testing.T }

func (w wire) check(message []byte) {
	if message != nil && (!json.Valid(message) || bytes.ContainsAny(message, "\r\n")) {
		w.t.Errorf("sent %q", message)
	}
}

func (w wire) request(_ context.Context, _ *Call, _ *Request, m *buffer.Buffer) {
	w.check(bytes.TrimSuffix(m.Bytes, []byte("\n")))
}
func (w wire) tell(_ context.Context, message []byte) error { w.check(message); return nil }
func (wire) stalled(time.Duration) bool                     { return false }
func (wire) close()                                         {}
func (w wire) Notify(_ string, params jsontext.Value)       { w.check(params) }

func (wire) Ask(context.Context, string, jsontext.Value) (jsontext.Value, error) { return nil, nil }

// Whatever a server writes, the call in flight ends and nothing malformed is passed on.
func FuzzReceive(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":"1","result":{"a":`+"\r"+`1}}`, "log line")
	f.Add(`{"jsonrpc":"2.0","id":7,"method":"roots/list"}`, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
	f.Add(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1}}`, `{"jsonrpc":"2.0","id":1,"error":{"code":1}}`)
	f.Add(`{"jsonrpc":"2.0","method":"notifications/resources/updated"}`, `{"result":NaN,"jsonrpc":"2.0","id":1}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		w := wire{t}
		c := newClient(Options{
			Timeout: time.Minute, OnChanged: func(catalog.Kind) {}, OnText: func(_, _ string) {},
			OnUpdated: func(_ string, params jsontext.Value) { w.check(params) },
		})
		c.link = w
		from := &catalog.Request{Meta: []byte(`{"progressToken":"p"}`), Caller: catalog.Caller{Peer: w}}
		call, err := c.Start(t.Context(), &Request{Method: mcp.MethodToolsCall, Name: first, For: from, Timeout: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		c.receive(&buffer.Buffer{Bytes: []byte(first)}, nil)
		c.receive(&buffer.Buffer{Bytes: []byte(second)}, nil)
		c.Close()
		question, result, err := call.Next(t.Context())
		w.check(result.JSON)
		if question != nil || (err == nil) == (result.JSON == nil) {
			t.Errorf("the call ended with %v, %s and %v", question, result.JSON, err)
		}
	})
}
