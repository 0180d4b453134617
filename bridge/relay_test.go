package bridge_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

func compact(text string) string { return strings.Join(strings.Fields(text), "") }

func TestEveryDigitAndUnknownFieldSurvives(t *testing.T) {
	t.Parallel()
	const args = `{"z":` + testserver.Big + `,"a":1.0000000000000000001e+2,"s":"é\\"}`
	inEveryMix(t, func(t *testing.T, _ *rig, c *caller, server string) {
		reply := c.request("tools/call", executing(server, "echo", args))
		equal(t, reply.Tool(t).Text(), args)
		contains(t, compact(reply.Raw), `"structuredContent":`+args, `"x-unknown":`+testserver.Big)
		equal(t, strings.Count(reply.Raw, "resultType"), map[bool]int{true: 1}[c.modern || strings.HasSuffix(server, "new")])

		contains(t, c.request("tools/call", executing(server, "fail", args)).Raw, `"error":{"code":-32099,"message":"failed on request","data":`+args+`}`)
		contains(t, c.execute(server, "meta", "{}").Text(), `"com.example/tag":`+testserver.Big)
		equal(t, c.execute(server, "region", `{"region":"eu-west"}`).Text(), "eu-west")
	})
}

func TestProgressAndLogsComeInOrderWithTheCallersToken(t *testing.T) {
	t.Parallel()
	inEveryMix(t, func(t *testing.T, _ *rig, c *caller, server string) {
		equal(t, c.execute(server, "count", `{"label":"mine"}`).Text(), "mine")
		progress := `{"progress":%s,"progressToken":` + testserver.Big + `,"total":` + testserver.Big + `}`
		equal(t, strings.Join(c.notes, "\n"), fmt.Sprintf(progress+"\n%s\n"+progress, "1", `{"data":"mine","level":"info"}`, testserver.Big))
	})
}

func TestCancellationReachesTheChild(t *testing.T) {
	t.Parallel()
	inEveryMix(t, func(t *testing.T, _ *rig, c *caller, server string) {
		held := c.hold(server)
		if c.modern {
			held.Close()
		} else {
			c.Do(http.MethodPost, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).Last()
		}
		equal(t, c.execute(server, "await_cancel", "{}").Text(), "cancelled")
	})
}

func TestPromptsResourcesAndCompletions(t *testing.T) {
	t.Parallel()
	inEveryMix(t, func(t *testing.T, _ *rig, c *caller, server string) {
		prompt := server + "__test_prompt_with_arguments"
		contains(t, c.request("prompts/get", `{"name":"`+prompt+`","arguments":{"arg1":"a","arg2":"b"}}`).Raw, "arg1=a arg2=b")
		contains(t, c.request("prompts/list", "{}").Raw, `"name":"`+prompt+`"`)
		contains(t, compact(c.request("completion/complete", `{"ref":{"type":"ref/prompt","name":"`+prompt+`"},"argument":{"name":"arg1","value":""}}`).Raw),
			`["test_prompt_with_arguments"]`)
		contains(t, c.request("prompts/get", `{"name":"`+server+`__test_input_required_result_prompt"}`).Raw, c.name)
		for _, uri := range []string{"test://static-text", "test://template/7/data", "unlisted://note"} {
			contains(t, c.request("resources/read", `{"uri":"bridge://`+server+"/"+uri+`"}`).Raw, uri+" from the")
		}
	})
}

func TestClashingResourcesStayApart(t *testing.T) {
	t.Parallel()
	r := start(t, servers{"a": testserver.Child(), "b": testserver.Child("-era", "new")})
	must(t, r.Wait(t.Context()))
	c := r.caller(t, false)
	contains(t, c.request("resources/list", "{}").Raw, `"uri":"test://static-text"`, `"uri":"bridge://b/test://static-text"`)
	contains(t, c.request("resources/templates/list", "{}").Raw, `"test://template/{id}/data"`, `"bridge://b/test://template/{id}/data"`)
	read := func(uri string) string { return c.request("resources/read", `{"uri":"`+uri+`"}`).Raw }
	contains(t, read("test://static-text"), "the old server")
	contains(t, read("bridge://b/test://static-text"), "the new server")
	contains(t, read("bridge://b/test://template/1/data"), "the new server")
	contains(t, read("unlisted://note"), "the old server")
	contains(t, read("test://nothing"), `"code":-32002`, `"uri":"test://nothing"`)
	contains(t, c.request("completion/complete", `{"ref":{"type":"ref/resource","uri":"bridge://b/test://template/{id}/data"},"argument":{"name":"id","value":""}}`).Raw,
		`["test://template/{id}/data"]`)
}

func TestSubscriptions(t *testing.T) {
	t.Parallel()
	inEveryMix(t, func(t *testing.T, _ *rig, c *caller, server string) {
		uri := "bridge://" + server + "/test://watched-resource"
		listeners := func(want string) func() bool {
			return func() bool { return c.execute(server, "touch", `{"uri":"test://watched-resource"}`).Text() == want }
		}
		channel := c.listen(uri)
		testkit.Eventually(t, "the child has a listener", listeners("1"))
		contains(t, skipTo(channel, "notifications/resources/updated").Raw, `"uri":"`+uri+`"`)
		if c.modern {
			channel.Close()
		} else {
			c.request("resources/unsubscribe", `{"uri":"`+uri+`"}`)
		}
		testkit.Eventually(t, "the child has no listener", listeners("0"))
	})
}

func TestSubscriptionsOutliveARestart(t *testing.T) {
	t.Parallel()
	for _, era := range []string{"old", "new"} {
		c := start(t, servers{"a": testserver.Child("-era", era)}).caller(t, false)
		channel := c.listen("test://watched-resource")
		fails(t, c.execute("a", "crash", "{}"))
		testkit.Eventually(t, "the child has a listener", func() bool { return c.execute("a", "touch", `{"uri":"test://watched-resource"}`).Text() == "1" })
		contains(t, skipTo(channel, "notifications/resources/updated").Raw, "test://watched-resource")
	}
}

func TestListChangesAndAllPagesAreRead(t *testing.T) {
	t.Parallel()
	entries := everyKind(t)
	r := start(t, entries, exposeAll)
	must(t, r.Wait(t.Context()))
	c := r.caller(t, false)
	channel := c.listen()
	for server := range entries {
		contains(t, c.request("tools/list", "{}").Raw, `"`+server+`__ask"`, `"`+server+`__touch"`) // on the first page and the last
		c.execute(server, "grow", `{"name":"fresh"}`)
		for !strings.Contains(c.request("tools/list", "{}").Raw, `"`+server+`__fresh"`) {
			skipTo(channel, "notifications/tools/list_changed")
		}
		c.execute(server, "grow", `{"name":"at-once"}`)
		equal(t, c.call(server+"__at-once", "{}").Text(), "ran at-once")
	}
}

func TestTraceContextReachesTheChild(t *testing.T) {
	t.Parallel()
	const parent = "00-0af7651916cd43dd8448eb211c80319c-00f067aa0ba902b7-01"
	c := start(t, servers{"a": testserver.Child()}).caller(t, true)
	c.Header.Set("Traceparent", parent)
	meta := c.execute("a", "meta", "{}").Text()
	contains(t, meta, `"traceparent":"`+parent+`"`)
	lacks(t, meta, "io.modelcontextprotocol/")
}

func TestALargeResultPassesOverHTTPOnBothSides(t *testing.T) {
	t.Parallel()
	const size = 20 << 20
	_, web := remote(t, testserver.Old)
	c := start(t, servers{"a": {"url": web.URL + "/mcp"}}).caller(t, false)
	equal(t, strings.Count(c.execute("a", "fill", fmt.Sprintf(`{"size":%d}`, size)).Text(), "x"), size)
}

func TestMessageLimit(t *testing.T) {
	t.Parallel()
	r := start(t, servers{"a": testserver.Child()})
	fill := func(size int) (int, string) {
		result := r.direct("a", "fill", fmt.Sprintf(`{"size":%d}`, size))
		return len(result), string(result[:min(len(result), 200)])
	}
	if length, text := fill(jsonrpc.MaxMessageBytes - 100); length < jsonrpc.MaxMessageBytes-100 {
		t.Errorf("just under the limit: %s", text)
	}
	_, text := fill(jsonrpc.MaxMessageBytes)
	contains(t, text, "64 MiB")
	_, text = fill(3)
	contains(t, text, `"xxx"`)
}
