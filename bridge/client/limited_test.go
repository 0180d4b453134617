package client_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
)

// limitedServer answers the first tool call with a 429. It has no sockets, so that the clock can be a fake one.
type limitedServer struct {
	retryAfter string
	calls      atomic.Int32
	stream     *io.PipeWriter // nil unless the transport is HTTP+SSE
}

func (s *limitedServer) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	var r request
	if req.Body != nil {
		_ = json.NewDecoder(req.Body).Decode(&r)
	}
	reply := r.response("result", `{"protocolVersion":"2025-11-25"}`)
	switch {
	case req.Method == http.MethodGet && req.URL.Path == "/sse":
		return s.openStream(req), nil
	case r.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	case r.Method == "tools/call" && s.calls.Add(1) == 1:
		w.Header().Set("Retry-After", s.retryAfter)
		w.WriteHeader(http.StatusTooManyRequests)
	case s.stream != nil:
		fmt.Fprintf(s.stream, "data: %s\n\n", reply)
	default:
		fmt.Fprint(w, reply)
	}
	return w.Result(), nil
}

func (s *limitedServer) openStream(req *http.Request) *http.Response {
	body, stream := io.Pipe()
	s.stream = stream
	context.AfterFunc(req.Context(), func() { stream.Close() })
	go fmt.Fprint(stream, "event: endpoint\ndata: /messages\n\n")
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: body, Request: req}
}

func (*limitedServer) LoginAdvice(*http.Response) error { return nil }
func (*limitedServer) Hint(*http.Response) string       { return "" }
func (*limitedServer) TLSAdvice(error) string           { return "" }
func (*limitedServer) Close()                           {}

func TestHowLongA429IsWaitedOut(t *testing.T) {
	for _, c := range []struct {
		name, retryAfter string
		deadline         time.Duration
		isScript         bool
		want             string
		wantCalls        int32
	}{
		{"a short wait, past the call's timeout", "8", time.Hour, false, "<nil>", 2},
		{"a long wait", "60", time.Hour, false, `Retry-After is "60"`, 1},
		{"a long wait in a script", "60", time.Hour, true, "<nil>", 2},
		{"a wait past the script's deadline", "8", 5 * time.Second, true, `Retry-After is "8"`, 1},
		{"a call that is cancelled while it waits", "8", time.Second, false, "deadline exceeded", 1},
	} {
		for _, transport := range []config.Transport{config.TransportHTTP, config.TransportSSE} {
			t.Run(c.name+", "+string(transport), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					server, opts := &limitedServer{retryAfter: c.retryAfter}, options()
					opts.Credentials = server
					conn, err := client.Dial(t.Context(), config.Remote{URL: "http://127.0.0.1/" + string(transport), Transport: transport}, opts)
					if err != nil {
						t.Fatal(err)
					}
					defer conn.Close()
					ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
					defer cancel()
					if c.isScript {
						ctx = backoff.WithGroup(ctx)
					}
					call, err := conn.Start(ctx, &client.Request{Method: mcp.MethodToolsCall, Name: "work", For: &catalog.Request{}, Timeout: 3 * time.Second})
					if err == nil {
						_, _, err = call.Next(ctx)
					}
					contains(t, fmt.Sprint(err), c.want)
					time.Sleep(time.Hour) // Any repeat is sent within this time on the fake clock.
					if got := server.calls.Load(); got != c.wantCalls {
						t.Errorf("the call was sent %d times, want %d", got, c.wantCalls)
					}
				})
			})
		}
	}
}
