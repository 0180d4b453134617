package bridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/bridge"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

func toolNames(t *testing.T, c *caller) (names []string) {
	var list struct{ Tools []struct{ Name string } }
	must(t, json.Unmarshal(c.request("tools/list", "{}").Result, &list))
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func TestOwnToolsAreListedAndTheRestCallable(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"a": testserver.Child()}).caller(t, false)
	equal(t, c.call("a__echo", `{"k":1}`).Text(), `{"k":1}`)
	equal(t, strings.Join(toolNames(t, c), " "), "bridge__disable_server bridge__enable_server bridge__execute bridge__list_server_tools bridge__list_servers bridge__read bridge__read_script bridge__result bridge__write_script")
}

func TestExecuteForgivesAndExplains(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"files": testserver.Child()}).caller(t, false)
	for arguments, want := range map[string]string{
		`{"server":"files","tool":"echo","args":"{\n \"n\": 9007199254740993}"}`: `{"n":9007199254740993}`,
		`{"server":"files","tool":"echo"}`:                                       `{}`,
		`{"server":"files","tool":"files__echo","args":null,"operations":[]}`:    `{}`,
	} {
		equal(t, c.call("bridge__execute", arguments).Text(), want)
	}
	for arguments, want := range map[string]string{
		`{}`:                                              `give "server" and "tool"`,
		`{"server":"file","tool":"echo"}`:                 "did you mean files?",
		`{"server":"zzz","tool":"echo"}`:                  "the config has files",
		`{"server":"files","tool":"ecko"}`:                "did you mean echo",
		`{"server":"files","tool":"echo","args":[1]}`:     `"args" must be an object`,
		`{"server":"files","tool":"echo","args":"{no"}`:   "not valid JSON",
		`{"server":"files","tool":"echo","arguments":{}}`: `unknown argument "arguments"`,
		`{"operations":[]}`:                               "is empty",
		`{"operations":[{"server":"files"}]}`:             "operation 0",
		`{"operations":[1],"stopOnError":2}`:              "true or false",
		`{"server":"files","tool":"a","operations":[{}]}`: "not both",
	} {
		fails(t, c.call("bridge__execute", arguments), want)
	}
}

func batchOf(more string, operations ...string) string {
	return `{"operations":[` + strings.Join(operations, ",") + `]` + more + `}`
}

func TestBatch(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"a": testserver.Child()}).caller(t, false)
	operations := []string{
		operation("a", "test_simple_text", "{}"), operation("a", "test_error_handling", "{}"),
		operation("a", "fail", `{"n":`+testserver.Big+`}`), operation("b", "echo", "{}"), operation("a", "test_image_content", "{}"),
	}
	stopped := c.call("bridge__execute", batchOf("", operations...))
	equal(t, stopped.Text(), `{"mode":"batch","total":5,"completed":2,"stoppedOnError":true,"results":[`+
		`{"index":0,"server":"a","tool":"test_simple_text","ok":true,"result":{"content":[{"text":"This is a simple text response for testing.","type":"text"}]}},`+
		`{"index":1,"server":"a","tool":"test_error_handling","ok":false,"result":{"content":[{"text":"This tool always fails","type":"text"}],"isError":true}}]}`)
	equal(t, stopped.IsError, true)

	all := c.call("bridge__execute", batchOf(`,"stopOnError":false`, operations...))
	contains(t, all.Text(), `"completed":5,"stoppedOnError":false`, `"ok":false,"error":{"code":-32099,"message":"failed on request","data":{"n":`+testserver.Big+`}}`,
		`"error":{"code":-32602,"message":"unknown server \"b\"`, `{"mimeType":"image/png","type":"image","block":1}`)
	equal(t, all.IsError, false)
	equal(t, string(all.Content[1].Data[1:4]), "PNG")
}

func TestBatchLimit(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"a": testserver.Child()}).caller(t, false)
	of := func(n int) string {
		return batchOf("", strings.Repeat(operation("a", "echo", "{}")+",", n-1)+operation("a", "echo", "{}"))
	}
	contains(t, c.call("bridge__execute", of(100)).Text(), `"completed":100,"stoppedOnError":false`)
	fails(t, c.call("bridge__execute", of(101)), "at most 100")
}

func TestBatchProgressOnlyRises(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"a": testserver.Child()}).caller(t, false)
	count := operation("a", "count", "{}")
	c.call("bridge__execute", batchOf("", count, count))
	equal(t, strings.Join(regexp.MustCompile(`"progress":\d\.\d`).FindAllString(strings.Join(c.notes, ""), -1), " "),
		`"progress":0.5 "progress":0.6 "progress":1.5 "progress":1.6`)
}

func TestABatchThatNeedsInputRunsNothingTwice(t *testing.T) {
	t.Parallel()
	inEveryMix(t, func(t *testing.T, _ *rig, c *caller, server string) {
		result := c.call("bridge__execute", batchOf("",
			operation(server, "count", `{"label":"once"}`), operation(server, "ask", `{"label":"x"}`), operation(server, "test_elicitation", "{}"), operation(server, "echo", `{"last":1}`)))
		contains(t, result.Text(), `"completed":4,"stoppedOnError":false`, `"structuredContent":{"last":1}`)
		equal(t, strings.Count(result.Text(), c.name), 4)
		equal(t, strings.Count(strings.Join(c.notes, ""), "once"), 1)
	})
}

func TestTheInterceptorSeesTheRealToolAndTheToggledServer(t *testing.T) {
	t.Parallel()
	r := start(t, servers{"a": testserver.Child()})
	var seen []string
	r.Catalog().Intercept(func(ctx context.Context, req *catalog.Request, next catalog.Handler) (catalog.Result, error) {
		defer func() { seen = append(seen, req.Name+" "+req.Target) }()
		return next(ctx, req)
	})
	r.direct("a", "echo", "{}")
	_, err := r.Catalog().Call(t.Context(), catalog.Tools, &catalog.Request{Name: "bridge__disable_server", Arguments: []byte(`{"server":"a"}`)})
	must(t, err)
	equal(t, strings.Join(seen, ","), "a__echo ,bridge__disable_server a")
}

func TestListServers(t *testing.T) {
	t.Parallel()
	r := start(t, servers{
		"a": testserver.Child(), "asleep": testserver.Child().With("disabled", true), "outside": testserver.Child(),
		"odd": {"url": "no address"}, "lost": {"command": "no-such-program-anywhere"}, "sick": testserver.Child("-refuse", "no licence"),
	}, func(opts *bridge.Options) { opts.Only = []string{"a", "asleep", "odd", "lost", "sick"} })
	must(t, r.Wait(t.Context()))
	c := r.caller(t, false)
	count := len(r.layer.Tools())
	contains(t, c.call("bridge__list_servers", "{}").Text(), fmt.Sprintf("Loaded servers: 1\n- a: %d tools", count), "Skipped servers: 5", "- asleep: disabled",
		"- outside: not-in-only", "- odd: invalid-config (", "- lost: missing-command (", "exit status 3", "no licence", fmt.Sprint("Total tools: ", count), "- a: ask, ask_and_hold, await_cancel")
	lacks(t, c.call("bridge__list_servers", `{"server":"a"}`).Text(), "asleep")
	equal(t, r.Summary().ToolNames[0], "a__ask")
	fails(t, c.execute("asleep", "echo", "{}"), "bridge__enable_server")
	contains(t, c.request("tools/call", `{"name":"asleep__echo"}`).Raw, "is disabled")
	fails(t, c.call("bridge__enable_server", `{"server":"outside"}`), "the bridge's Only")
	fails(t, c.call("bridge__enable_server", `{"server":"sick"}`), "no licence")
	fails(t, c.call("bridge__list_servers", `{"name":"a"}`), "unknown argument")

	_, err := bridge.New(bridge.Options{ConfigPath: r.path, Only: []string{"aslep"}, Naming: settings.FlagName})
	contains(t, fmt.Sprint(err), "--only", "did you mean asleep?")
}

func TestListServerTools(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"a": testserver.Child().With("disabledTools", []string{"env"}), "b": testserver.Child()}).caller(t, false)
	list := func(arguments string) string { return c.call("bridge__list_server_tools", arguments).Text() }
	contains(t, list(`{"server":"a"}`), `{"server":"a","instructions":"Use the fixture with care.","toolCount":`,
		`{"name":"echo","description":"Repeats its arguments","readOnly":false,"inputSchema":{"type":"object"}}`)
	list(`{"server":"b"}`)
	contains(t, list(`{"query":"read environment variables"}`), `"tools":[{"server":"b","name":"env"`)
	contains(t, list(`{"server":"a","query":"process id"}`), `"tools":[{"server":"a","name":"pid"`)
	fails(t, c.call("bridge__list_server_tools", "{}"), `give "query"`)
}

func TestExposedNamesAreSafeAndDistinct(t *testing.T) {
	t.Parallel()
	r := start(t, servers{"a": testserver.Child().With("prefix", ""), "b": testserver.Child().With("prefix", ""), "my files!": testserver.Child()}, exposeAll)
	must(t, r.Wait(t.Context()))
	c := r.caller(t, false)
	equal(t, c.call("pid", "{}").Text(), c.execute("a", "pid", "{}").Text())
	equal(t, c.call("b__pid", "{}").Text(), c.execute("b", "pid", "{}").Text())

	odd := []string{"repo.get", "repo/get", "repo_get", "読む", "書く", strings.Repeat("long", 20) + "1", strings.Repeat("long", 20) + "2"}
	for _, name := range odd {
		c.execute("my files!", "grow", `{"name":"`+name+`"}`)
	}
	for _, name := range toolNames(t, c) {
		if strings.HasPrefix(name, "bridge__") { // A child's tool takes the name of none of the bridge's own.
			c.execute("a", "grow", `{"name":"`+name+`"}`)
			equal(t, c.execute("a", name, "{}").Text(), "ran "+name)
		}
	}
	equal(t, c.call("my files!__"+odd[6], "{}").Text(), "ran "+odd[6])
	for _, tool := range r.layer.Tools() {
		if tool.Tool.Summary == "Added later" {
			equal(t, c.call(tool.Name, "{}").Text(), "ran "+tool.Tool.Name)
		}
	}
	names, safe := toolNames(t, c), regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	equal(t, len(names), 9+len(r.layer.Tools()))
	for _, name := range names {
		equal(t, safe.FindString(name), name)
	}
}

func TestALongListingShrinksAndSaysHowToGetMore(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"api": {"openapi": "api.json"}}, func(opts *bridge.Options) {
		opts.OpenAPI = func(context.Context, config.Server, bridge.APIHooks) (contents catalog.Contents, _ error) {
			for i := range 500 {
				name := fmt.Sprint("op", i)
				contents.Tools = append(contents.Tools, &catalog.Entry{
					Name: name, Definition: catalog.Static([]byte(`{"name":"` + name + `","description":"First\n` + strings.Repeat("more ", 200) + `"}`)),
					Handle: func(_ context.Context, req *catalog.Request) (catalog.Result, error) {
						return catalog.Text(req.Name), nil
					},
				})
			}
			return contents, nil
		}
	}).caller(t, false)
	equal(t, c.execute("api", "op7", "{}").Text(), "op7")
	contains(t, c.call("bridge__list_server_tools", `{"server":"api"}`).Text(), `"toolCount":500,"note":`, `{"name":"op499","description":"First","readOnly":false,"args":"{}"}`)
	contains(t, c.call("bridge__list_server_tools", `{"server":"api","query":"op499"}`).Text(), `"tools":[{"server":"api","name":"op499"`, `"args":"{}"`)
	contains(t, c.call("bridge__list_servers", "{}").Text(), "op99, and 400 more")
}
