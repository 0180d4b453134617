package policy_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

const everything = `{"rules": [{}]}`

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		unwanted, isNegated := strings.CutPrefix(part, "!")
		if strings.Contains(got, unwanted) == isNegated {
			t.Errorf("want %s in %.1500s", part, got)
		}
	}
}

func TestEditReachesOpenSessionsAndABrokenOneChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, listedAPI, everything)
	client := w.client(object{"sub": "ann"}).Initialize("{}")
	events := client.Do(http.MethodGet, "")
	defer events.Close()
	wantText(t, client.Request("tools/list", "{}").Raw, "drop_bison")
	w.save(`{"rules": [{"readOnly": true}]}`)
	wantText(t, events.Next().Raw, catalog.ToolsChanged)

	for _, damage := range []func(){
		func() { w.save("") }, func() { w.save(`{"rules": [{"readonly": false}]}`) }, func() { w.must(os.Remove(w.path)) },
	} {
		damage()
		if w.server.Reload(t.Context()) == nil {
			t.Error("a broken policy was taken")
		}
		wantText(t, client.Request("tools/list", "{}").Raw, "get_alpaca", "!drop_bison", "!write_script")
	}
	w.audit.take()
	wantText(t, client.Request("tools/call", testkit.CallParams("drop_bison", "{}")).Raw, "unknown tool")
	wantText(t, w.audit.take(), `#ann","tool":"drop_bison","outcome":"refused"}`)
	client.URL = w.url + "/metrics"
	wantText(t, client.Do(http.MethodGet, "").Last().Raw, "duckfly_policy_refusals_total 1\n")
}

func TestEditReachesRunningScriptsAndBatches(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plainBridge, everything)
	client := w.client(object{"sub": "ann"})
	w.onRequest.Store(new(func() {
		w.save(`{"rules": [{"exclude": ["*drop*"]}]}`)
		if err := w.server.Reload(t.Context()); err != nil {
			t.Error(err)
		}
	}))
	for tool, arguments := range map[string]string{
		"bridge__write_script": `{"code": "await call('quarry__get_alpaca'); await call('quarry__drop_bison')"}`,
		"bridge__execute":      `{"operations": [{"tool": "quarry__get_alpaca"}, {"tool": "quarry__drop_bison"}]}`,
	} {
		w.save(everything)
		w.must(w.server.Reload(t.Context()))
		wantText(t, client.Call(tool, arguments).Text(), "no tool is named")
		wantText(t, w.reached.take(), "alpaca", "!bison")
	}
}

func TestAMisspeltExcludeHidesTheToolThatWasMeant(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plainBridge, everything)
	client := w.client(object{"sub": "ann"})
	for pattern, want := range map[string]string{
		"quarry__drop_bisn": "!bison", "quarry__drop_bisson": "!bison", "quarry__drop_bizon": "!bison", "quarry__dorp_bison": "!bison",
		"qarry__drop_bison": "!bison", "*drp_*": "!bison", "DELET /bison": "!bison",
		"*purge*": "bison", "*drx*": "bison", downServer + "__drop_bison": "bison",
	} {
		w.save(encode(object{"rules": []object{{"exclude": []string{pattern}}}}))
		w.must(w.server.Reload(t.Context()))
		client.Call("bridge__execute", `{"operations": [{"tool": "quarry__get_alpaca"}, {"tool": "quarry__drop_bison"}]}`)
		wantText(t, w.reached.take(), "alpaca", want)
	}
}

func TestAMisspeltExcludeHidesAToolThatOnlyACallersOwnListHas(t *testing.T) {
	t.Parallel()
	w := newWorld(t, keyedBridge, everything)
	client := w.client(object{"sub": "ann"})
	client.Header.Set("X-Key", "ann's key")
	for pattern, want := range map[string]string{
		"lagoon__drop_geko": "!gecko", "lagon__drop_gecko": "!gecko", "*drop_gekco": "!gecko", "lagoon__drop_gecko": "!gecko",
		"*purge*": "gecko", downServer + "__drop_gecko": "gecko",
	} {
		w.save(encode(object{"rules": []object{{"exclude": []string{pattern}}}}))
		w.must(w.server.Reload(t.Context()))
		client.Call("bridge__execute", `{"operations": [{"tool": "lagoon__get_ferret"}, {"tool": "lagoon__drop_gecko"}]}`)
		wantText(t, w.reached.take(), "ferret", want)
		wantText(t, client.Call("bridge__list_server_tools", `{"server": "lagoon"}`).Text(), "ferret", want)
	}
}

func TestEditEndsUpdatesOfAHiddenResource(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plainBridge, everything)
	subscribe := func(subject string) *testkit.Response {
		client := w.client(object{"sub": subject}).Initialize("{}")
		wantText(t, client.Request("resources/subscribe", `{"uri": "map://tundra"}`).Raw, `"result":{}`)
		return client.Do(http.MethodGet, "")
	}
	ann, bob := subscribe("ann"), subscribe("bob")
	defer ann.Close()
	defer bob.Close()
	w.save(`{"rules": [{"when": {"subject": "ann"}, "exclude": ["tundra__*"]}, {}]}`)
	w.must(w.server.Reload(t.Context()))
	w.updates <- `{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":"map://tundra"}}`
	for bob.Next().Method != catalog.ResourceUpdated {
		continue
	}
	w.server.Catalog().Raise(catalog.Event{Method: "notifications/last"})
	for event := ann.Next(); event.Method != "notifications/last"; event = ann.Next() {
		wantText(t, event.Raw, "!tundra")
	}
}

func TestTogglesNeedManageUnderOAuth(t *testing.T) {
	t.Parallel()
	const enable = `{"server": "yardang"}`
	for _, rules := range []string{"", everything} {
		w := newWorld(t, plainBridge, rules)
		client := w.client(object{"sub": "ann", "scope": "admin"})
		wantText(t, client.Request("tools/list", "{}").Raw, "bridge__execute", "!able_server")
		wantText(t, client.Request("tools/call", testkit.CallParams("bridge__enable_server", enable)).Raw, "unknown tool")
		wantText(t, client.Call("bridge__list_servers", "{}").Text(), "yardang: disabled")
		wantText(t, w.audit.take(), `"tool":"bridge__enable_server","outcome":"refused"`)
	}
	w := newWorld(t, plainBridge, `{"rules": [{"when": {"scope": "admin"}, "manage": true}]}`)
	wantText(t, w.client(object{"sub": "ann", "scope": "admin"}).Call("bridge__enable_server", enable).Text(), "is enabled and ready")
}

func TestServerWhoseToolsOnlyACallerCanList(t *testing.T) {
	t.Parallel()
	w := newWorld(t, keyedBridge, `{"rules": [
		{"when": {"subject": "other"}, "include": ["tundra__*", "tag:pasture"]},
		{"when": {"subject": "none"}, "include": ["*hyena", "lagoon__absent"]},
		{"include": ["*get*"]}]}`)
	w.reached.take()
	tour := func(subject string) (told string) {
		client := w.client(object{"sub": subject})
		client.Header.Set("X-Key", "key-of-"+subject)
		client.Request("resources/read", `{"uri": "bridge://lagoon/map://lagoon"}`)
		client.Request("prompts/get", `{"name": "lagoon__visit_lagoon"}`)
		for _, name := range []string{"lagoon__get_ferret", "lagoon__drop_gecko"} {
			client.Request("tools/call", testkit.CallParams(name, "{}"))
			client.Call("bridge__execute", `{"tool": "`+name+`"}`)
		}
		return client.Call("bridge__list_servers", "{}").Text() + client.Request("prompts/list", "{}").Raw +
			client.Call("bridge__list_server_tools", `{"query": "tend the animal"}`).Text()
	}
	wantText(t, tour("other"), "!lagoon")
	wantText(t, w.reached.take(), "!lagoon")
	wantText(t, tour("none"), "!lagoon")
	wantText(t, w.reached.take(), "!lagoon tools/call", "!lagoon prompts/get", "!lagoon resources/read")
	wantText(t, tour("reader"), "get_ferret", "visit_lagoon", "!gecko")
	wantText(t, w.reached.take(), "lagoon tools/call get_ferret", "lagoon prompts/get", "lagoon resources/read", "!gecko")
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	source := []string{"--spec", testkit.WriteFile(t, "api.json", apiDocument()), "--upstream", "http://127.0.0.1:9"}
	with := func(rules string, args ...string) []string {
		return append(append(args, "--policy", testkit.WriteFile(t, "policy.jsonc", rules)), source...)
	}
	const rules = `{"rules": [
		{"when": {"subject": "ann"}, "include": ["get_alpaca"]},
		{"when": {"subject": "bearer"}, "include": ["drop_bison", "get_cobra"], "exclude": ["get_corba"]},
		{"include": ["get_cobra", "get_cobbra"]}]}`

	basic := testkit.Serve(t, with(rules, "--auth-user", "ann", "--auth-pass", "correct horse")...)
	tools := testkit.NewClient(t, basic.URL, "Authorization", "Basic YW5uOmNvcnJlY3QgaG9yc2U=").Request("tools/list", "{}").Raw
	wantText(t, tools, "alpaca", "!bison", "!cobra")

	const token = "0123456789abcdef0123456789abcdef"
	bearer := testkit.Serve(t, with(rules, "--auth-token", token)...)
	wantText(t, testkit.NewClient(t, bearer.URL, "Authorization", "Bearer "+token).Request("tools/list", "{}").Raw, "!alpaca", "bison", "!cobra")

	stdio := testkit.Stdio(t, with(rules, "--mode", "stdio")...)
	wantText(t, stdio.Initialize("{}").Raw, `"tools":{"listChanged":true}`)
	wantText(t, stdio.Request("tools/list", "{}").Raw, "!alpaca", "!bison", "cobra")

	report, _ := testkit.Command(t, with(rules, "check")...).CombinedOutput()
	wantText(t, string(report), `rule 3: include "get_cobbra" matches no tool; did you mean get_cobra`, "5 loaded, 0 skipped, 0 filtered out")

	for _, command := range [][]string{{"check"}, {"--mode", "stdio"}, {"--port", "0"}} {
		output, err := testkit.Command(t, with(`{"rules": [{"excludes": []}]}`, command...)...).CombinedOutput()
		if err == nil {
			t.Errorf("%s ran with a broken policy", command)
		}
		wantText(t, string(output), "--policy: ", `line 1, column 13: a rule has the unknown field "excludes"; did you mean exclude`)
	}
}
