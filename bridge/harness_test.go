package bridge_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/duckfly-mcp/duckfly-mcp/bridge"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/metatools"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
	"github.com/duckfly-mcp/duckfly-mcp/transport"
)

func TestMain(m *testing.M) {
	if code, ran := testserver.RunChild(); ran {
		os.Exit(code)
	}
	// These tests mostly wait for child processes, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", strconv.Itoa(max(12, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	goleak.VerifyTestMain(m)
}

type servers = map[string]testserver.Entry

// rig is a running bridge behind the real HTTP transport.
type rig struct {
	*bridge.Bridge
	layer     *metatools.Layer
	t         testing.TB
	path, url string
	stop      func()
}

func start(t testing.TB, entries servers, tweaks ...func(*bridge.Options)) *rig {
	t.Helper()
	opts := bridge.Options{ConfigPath: testkit.WriteFile(t, "mcp.json", testserver.Config(entries)), Version: "test", StartAll: true}
	for _, tweak := range tweaks {
		tweak(&opts)
	}
	b, err := bridge.New(opts)
	must(t, err)
	layer := metatools.Attach(b.Catalog(), metatools.Options{ReadOnly: opts.ReadOnly, MaxResultBytes: settings.NoLimit})
	t.Cleanup(layer.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx) })
	running.Go(func() {
		server := transport.New(b.Catalog(), transport.Options{Name: "bridge", Version: "test", DrainTimeout: time.Nanosecond})
		if err := server.Serve(ctx, listener, transport.HTTPOptions{KeyHeaders: b.KeyHeaders}); err != nil {
			t.Error(err)
		}
	})
	stop := func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return &rig{b, layer, t, opts.ConfigPath, "http://" + listener.Addr().String() + "/mcp", stop}
}

func readOnly(opts *bridge.Options) { opts.ReadOnly = true }

func exposeAll(opts *bridge.Options) { opts.ExposeAll = true }

// save replaces the config as an editor does.
func (r *rig) save(text string) { must(r.t, atomicfile.Write(r.path, []byte(text), 0o600)) }

// reason is why a server is skipped, or else "loaded" or "absent".
func (r *rig) reason(name string) string {
	summary := r.Summary()
	for _, s := range summary.Skipped {
		if s.Name == name {
			return s.Reason
		}
	}
	for _, s := range summary.Loaded {
		if s.Name == name {
			return "loaded"
		}
	}
	return "absent"
}

func (r *rig) await(name, reason string) {
	r.t.Helper()
	testkit.Eventually(r.t, name+" is "+reason, func() bool { return strings.Contains(r.reason(name), reason) })
}

// remote serves a fixture on loopback. wrap, if given, stands in front of it.
func remote(t testing.TB, era testserver.Era, wrap ...func(http.Handler) http.Handler) (*testserver.Server, *httptest.Server) {
	server := testserver.NewServer(era)
	handler := server.Handler()
	for _, w := range wrap {
		handler = w(handler)
	}
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return server, web
}

// everyKind is one child for each transport and era.
func everyKind(t testing.TB) servers {
	at := func(era testserver.Era, path string) testserver.Entry {
		_, web := remote(t, era)
		return testserver.Entry{"url": web.URL + path}
	}
	return servers{
		"stdio-old": testserver.Child(), "stdio-new": testserver.Child("-era", "new"),
		"http-old": at(testserver.Old, "/mcp"), "http-new": at(testserver.New, "/mcp"), "http-both": at(testserver.Both, "/mcp"),
		"sse": at(testserver.Old, "/sse"),
	}
}

// inEveryMix runs a test for each kind of child with each era of caller.
func inEveryMix(t *testing.T, test func(t *testing.T, r *rig, c *caller, server string)) {
	for _, modern := range []bool{false, true} {
		entries := everyKind(t)
		r := start(t, entries)
		for server := range entries {
			t.Run(fmt.Sprintf("%s, modern caller %t", server, modern), func(t *testing.T) { test(t, r, r.caller(t, modern), server) })
		}
	}
}

const allCapabilities = `{"elicitation":{},"sampling":{},"roots":{}}`

// caller is a client of either era that answers every question with its own name.
type caller struct {
	*testkit.Client
	t            testing.TB
	name         string
	modern       bool
	capabilities string
	lastID       atomic.Int64

	// notes and questions are what came during the latest request.
	notes, questions []string
}

var callers atomic.Int64

func (r *rig) caller(t testing.TB, modern bool) *caller {
	return r.callerWith(t, modern, allCapabilities)
}

func (r *rig) callerWith(t testing.TB, modern bool, capabilities string, headers ...string) *caller {
	c := &caller{Client: testkit.NewClient(t, r.url, headers...), t: t, modern: modern, capabilities: capabilities, name: fmt.Sprint("caller-", callers.Add(1), ".")}
	if !modern {
		c.Initialize(capabilities)
	}
	return c
}

// post sends a request that wants progress and logs. more is further params, each after a comma.
func (c *caller) post(method, params, more string) *testkit.Response {
	meta := `"progressToken":` + testserver.Big + `,"com.example/tag":` + testserver.Big
	params = strings.TrimSuffix(params, "}") + more
	if params != "{" {
		params += ","
	}
	if !c.modern {
		return c.Do(http.MethodPost, testkit.Request(int(c.lastID.Add(1)), method, params+`"_meta":{`+meta+`}}`))
	}
	const key = `,"io.modelcontextprotocol/`
	meta += key + `protocolVersion":"` + testkit.NewRevision + `"` + key + `logLevel":"debug"` + key + `clientCapabilities":` + c.capabilities
	return c.PostModern(method, params+`"_meta":{`+meta+`}}`)
}

func (c *caller) answer() string {
	return `{"action":"accept","by":"` + c.name + `","n":` + testserver.Big + `}`
}

// request sees a request through to its final reply.
func (c *caller) request(method, params string) testkit.Message {
	c.t.Helper()
	c.notes, c.questions = nil, nil
	for more := ""; ; {
		reply := c.finish(c.post(method, params, more))
		var asking struct {
			ResultType    string
			InputRequests map[string]json.RawMessage
			RequestState  json.RawMessage
		}
		if json.Unmarshal(reply.Result, &asking) != nil || asking.ResultType != "input_required" {
			return reply
		}
		var answers []string
		for key, question := range asking.InputRequests {
			c.questions = append(c.questions, string(question))
			answers = append(answers, strconv.Quote(key)+":"+c.answer())
		}
		more = `,"inputResponses":{` + strings.Join(answers, ",") + `}`
		if asking.RequestState != nil {
			more += `,"requestState":` + string(asking.RequestState)
		}
	}
}

func (c *caller) finish(response *testkit.Response) testkit.Message {
	c.t.Helper()
	for {
		switch m := response.Next(); {
		case m.Method == "":
			if rest := response.All(); len(rest) > 0 {
				c.t.Errorf("after the reply came %s", rest[0].Raw)
			}
			return m
		case m.ID == nil:
			c.notes = append(c.notes, string(m.Params))
		default:
			c.questions = append(c.questions, m.Raw)
			c.Do(http.MethodPost, `{"jsonrpc":"2.0","id":`+string(m.ID)+`,"result":`+c.answer()+`}`).Last()
		}
	}
}

func (c *caller) call(tool, arguments string) testkit.ToolResult {
	c.t.Helper()
	return c.request("tools/call", testkit.CallParams(tool, arguments)).Tool(c.t)
}

func operation(server, tool, args string) string {
	return fmt.Sprintf(`{"server":%q,"tool":%q,"args":%s}`, server, tool, args)
}

func executing(server, tool, args string) string {
	return testkit.CallParams("bridge__execute", operation(server, tool, args))
}

func (c *caller) execute(server, tool, args string) testkit.ToolResult {
	c.t.Helper()
	return c.call("bridge__execute", operation(server, tool, args))
}

// hold starts a call and returns once the child is at work on it.
func (c *caller) hold(server string) *testkit.Response {
	c.t.Helper()
	response := c.post("tools/call", executing(server, "hold", "{}"), "")
	contains(c.t, response.Next().Method, "notifications/progress")
	return response
}

// listen opens the caller's channel for list changes and for the updates of a resource, if one is named.
func (c *caller) listen(uris ...string) *testkit.Response {
	c.t.Helper()
	var channel *testkit.Response
	if c.modern {
		list, _ := json.Marshal(append([]string{}, uris...))
		channel = c.post("subscriptions/listen", `{"notifications":{"toolsListChanged":true,"resourceSubscriptions":`+string(list)+`}}`, "")
		contains(c.t, channel.Next().Method, "acknowledged")
	} else {
		channel = c.Do(http.MethodGet, "")
		for _, uri := range uris {
			contains(c.t, c.request("resources/subscribe", `{"uri":"`+uri+`"}`).Raw, `"result"`)
		}
	}
	c.t.Cleanup(channel.Close)
	return channel
}

func skipTo(channel *testkit.Response, method string) testkit.Message {
	for {
		if m := channel.Next(); m.Method == method || m.Raw == "" {
			return m
		}
	}
}

// pids reads the file that a fixture's -starts names.
func pids(path string) []int {
	text, _ := os.ReadFile(path)
	var list []int
	for field := range strings.FieldsSeq(string(text)) {
		pid, _ := strconv.Atoi(field)
		list = append(list, pid)
	}
	return list
}

func scratch(t testing.TB) string { return filepath.Join(t.TempDir(), "file") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is missing from %.1500s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s should not be in %.1500s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.1500s\nwant %.1500s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// fails checks that a result is a tool error that says all of parts.
func fails(t testing.TB, result testkit.ToolResult, parts ...string) {
	t.Helper()
	if !result.IsError {
		t.Errorf("got a success: %.500s", result.Text())
	}
	contains(t, result.Text(), parts...)
}

// direct calls a child's tool with no transport in between.
func (r *rig) direct(server, tool, args string) []byte {
	req := &catalog.Request{Name: "bridge__execute", Arguments: []byte(operation(server, tool, args))}
	result, err := r.Catalog().Call(r.t.Context(), catalog.Tools, req)
	must(r.t, err)
	return result.JSON
}

// apply saves a config and returns once it is in force.
func (r *rig) apply(entries servers) {
	r.save(testserver.Config(entries))
	must(r.t, r.ReloadConfig())
}
