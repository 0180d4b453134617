package client

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
)

// sharedChannel is a connection on which all calls share one channel, as with a process. It also stands for the callers.
type sharedChannel struct {
	wire
	client         *Client
	sent, notified chan string
}

func newSharedChannel(t *testing.T) *sharedChannel {
	s := &sharedChannel{wire{t}, newClient(Options{Timeout: time.Minute}), make(chan string, 100), make(chan string, 100)}
	s.client.link = s
	t.Cleanup(s.client.Close)
	return s
}

func (s *sharedChannel) request(_ context.Context, _ *Call, _ *Request, m *buffer.Buffer) {
	s.sent <- string(m.Bytes)
}
func (s *sharedChannel) Notify(_ string, params jsontext.Value) { s.notified <- string(params) }

func (s *sharedChannel) tell(_ context.Context, message []byte) error {
	s.sent <- string(message)
	return nil
}

func (s *sharedChannel) receive(format string, args ...any) {
	s.client.receive(&buffer.Buffer{Bytes: fmt.Appendf(nil, `{"jsonrpc":"2.0",`+format+"}", args...)}, nil)
}

func (s *sharedChannel) expect(from chan string, part string) {
	s.t.Helper()
	select {
	case got := <-from:
		if !strings.Contains(got, part) {
			s.t.Fatalf("%s is missing from %s", part, got)
		}
	case <-time.After(time.Minute):
		s.t.Fatalf("no message came with %s", part)
	}
}

func (s *sharedChannel) start(session string) *Call {
	from := &catalog.Request{Meta: []byte(`{"progressToken":"p"}`), Caller: catalog.Caller{Session: session, Peer: s}}
	call, err := s.client.Start(s.t.Context(), &Request{Method: mcp.MethodToolsCall, Name: "work", For: from, asTask: true})
	if err != nil {
		s.t.Fatal(err)
	}
	s.expect(s.sent, `"task":{}`)
	return call
}

// announce answers a call with a task that is not due to be polled during the test.
func (s *sharedChannel) announce(call *Call, id string) {
	s.receive(`"id":%d,"result":{"task":{"taskId":%q,"status":"working","statusMessage":"begun","pollInterval":3600000}}`, call.id, id)
}

func TestATaskThatIsAnnouncedAfterItsCallEndedIsCancelled(t *testing.T) {
	s := newSharedChannel(t)
	call := s.start("one")
	call.Cancel()
	s.expect(s.sent, "notifications/cancelled")
	s.announce(call, "late")
	s.expect(s.sent, `"tasks/cancel","params":{"taskId":"late"}`)
}

func TestAQuestionGoesToTheCallerOfItsTask(t *testing.T) {
	const question = `"id":7,"method":"elicitation/create","params":{"_meta":{"io.modelcontextprotocol/related-task":{"taskId":%q}}}`
	s := newSharedChannel(t)
	first := s.start("one")
	s.announce(first, "first")
	s.receive(question, "forgotten")
	s.expect(s.sent, "cannot tell which of its clients")

	s.announce(s.start("two"), "second")
	s.receive(question, "first")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	asked, _, err := first.Next(ctx)
	if err != nil {
		t.Fatal(err)
	}
	asked.Answer([]byte(`{"action":"decline"}`), nil)
	s.expect(s.sent, `{"action":"decline","_meta":{"io.modelcontextprotocol/related-task":{"taskId":"first"}}}`)
}

func TestATasksProgressNeverGoesBackwards(t *testing.T) {
	s := newSharedChannel(t)
	call := s.start("one")
	s.announce(call, "first")
	s.expect(s.notified, `"progress":0.001,"message":"begun"`)
	for progress := range 2 {
		s.receive(`"method":"notifications/progress","params":{"progressToken":%d,"progress":%d}`, call.id, progress)
	}
	s.expect(s.notified, `{"progressToken":"p","progress":1}`)
}

func TestATaskIsPolledAtTheIntervalThatItAsksFor(t *testing.T) {
	for _, test := range []struct {
		modern bool
		state  string
		want   time.Duration
	}{
		{false, `{"pollInterval":2500}`, 2500 * time.Millisecond},
		{true, `{"pollIntervalMs":40}`, 40 * time.Millisecond},
		{true, `{"pollIntervalMs":"soon"}`, time.Second},
		{true, `{"pollIntervalMs":-1}`, minPollInterval},
		{false, `{"pollInterval":1e300}`, 30 * time.Second},
	} {
		work := &task{call: &Call{modern: test.modern, timeout: time.Minute}}
		if got := work.pollInterval([]byte(test.state), time.Second); got != test.want {
			t.Errorf("%s: got %v, want %v", test.state, got, test.want)
		}
	}
}
