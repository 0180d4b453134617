package config

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

// The tests here give a config to the real binary, and see which tools run.

// entryOfEachKind returns a process, a remote server and an API. Each has the tools echo and pid, and
// says of neither that it only reads.
func entryOfEachKind(t *testing.T) map[string]testserver.Entry {
	remote := httptest.NewServer(testserver.NewServer(testserver.Old).Handler())
	t.Cleanup(remote.Close)
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(api.Close)
	document := testkit.WriteFile(t, "api.json", `{"openapi": "3.0.0", "paths": {
		"/echo": {"post": {"operationId": "echo"}}, "/pid": {"post": {"operationId": "pid"}}}}`)
	return map[string]testserver.Entry{
		"process": testserver.Child(),
		"remote":  {"url": remote.URL + "/mcp"},
		"api":     {"openapi": document, "upstream": api.URL},
	}
}

func startBridge(t *testing.T, path string) *testkit.Pipe {
	return testkit.Stdio(t, "bridge", "--stdio", "--config", path)
}

func execute(bridge *testkit.Pipe, server, tool string) testkit.ToolResult {
	return bridge.Call("bridge__execute", fmt.Sprintf(`{"server": %q, "tool": %q, "args": {}}`, server, tool))
}

func TestRestrictionsOnEveryKindOfEntry(t *testing.T) {
	cases := []struct {
		fields testserver.Entry
		// reason is part of why the entry is skipped. Without one, echo runs and pid does not.
		reason string
	}{
		{fields: testserver.Entry{"readOnly": true, "readOnlyTools": []string{"ec*"}}},
		{fields: testserver.Entry{"include": []string{"ech?"}}},
		{fields: testserver.Entry{"exclude": []string{"p*d"}}},
		{fields: testserver.Entry{"enabled_tools": []string{"echo"}}},
		{fields: testserver.Entry{"disabled_tools": []string{"pi*"}}},
		{fields: testserver.Entry{"disabledTools": []string{"pi*"}}},
		{testserver.Entry{"disabledTools": []string{"pidd"}}, "did you mean pid"},
		{testserver.Entry{"exclude": []string{"pidd"}}, "did you mean pid"},
		{testserver.Entry{"disabledTools": "pid, grow"}, "must be an array"},
		{testserver.Entry{"excludes": []string{"pid"}}, "did you mean"},
		{testserver.Entry{"sandboxEnabled": true}, "sandbox"},
	}
	for kind, launch := range entryOfEachKind(t) {
		entries := map[string]testserver.Entry{"free": launch}
		for i, c := range cases {
			entry := maps.Clone(launch)
			maps.Copy(entry, c.fields)
			entries[fmt.Sprint("s", i)] = entry
		}
		t.Run(kind, func(t *testing.T) {
			bridge := startBridge(t, write(t, testserver.Config(entries)))
			if result := execute(bridge, "free", "pid"); result.IsError {
				t.Fatalf("with no restriction: %s", result.Text())
			}
			for i, c := range cases {
				echo, pid := execute(bridge, fmt.Sprint("s", i), "echo"), execute(bridge, fmt.Sprint("s", i), "pid")
				if !pid.IsError || echo.IsError != (c.reason != "") || !strings.Contains(echo.Text(), c.reason) {
					t.Errorf("with %v, echo gives %q and pid gives %q", c.fields, echo.Text(), pid.Text())
				}
			}
		})
	}
}

func TestGeminisExcludedServerStaysOff(t *testing.T) {
	servers := testserver.Config(map[string]testserver.Entry{"kept": testserver.Child(), "off": testserver.Child()})
	bridge := startBridge(t, write(t, `{"mcp": {"excluded": ["off"]},`+servers[1:]))
	enabling := bridge.Call("bridge__enable_server", `{"server": "off"}`)
	same(t, []bool{enabling.IsError, execute(bridge, "off", "pid").IsError, execute(bridge, "kept", "pid").IsError}, []bool{true, true, false})
}

func TestAToggleOfATOMLFileLastsForTheRun(t *testing.T) {
	t.Parallel()
	withEnabled := func(enabled bool, more string) string {
		text, err := toml.Marshal(map[string]any{"mcp_servers": map[string]testserver.Entry{"s": testserver.Child().With("enabled", enabled)}})
		must(t, err)
		return string(text) + more
	}
	path := testkit.WriteFile(t, "config.toml", withEnabled(false, ""))
	bridge := startBridge(t, path)
	toggle := func(tool string, wantNote, wantRunning bool) {
		t.Helper()
		result := bridge.Call(tool, `{"server": "s"}`)
		same(t, []bool{result.IsError, strings.Contains(result.Text(), "until the bridge stops")}, []bool{false, wantNote})
		same(t, !execute(bridge, "s", "pid").IsError, wantRunning)
	}
	toggle("bridge__enable_server", true, true)
	toggle("bridge__disable_server", false, false)
	toggle("bridge__enable_server", true, true)
	saved, _ := os.ReadFile(path)
	same(t, string(saved), withEnabled(false, ""))

	edit := func(enabled bool, added string) {
		t.Helper()
		must(t, atomicfile.Write(path, []byte(withEnabled(enabled, "[mcp_servers."+added+"]\n")), 0o600))
		testkit.Eventually(t, "the edit applies", func() bool { return strings.Contains(bridge.Call("bridge__list_servers", "{}").Text(), added) })
	}
	edit(false, "unrelated")
	same(t, execute(bridge, "s", "pid").IsError, false)
	edit(true, "agreeing")
	edit(false, "later")
	same(t, execute(bridge, "s", "pid").IsError, true)
}

func TestTogglesLeaveAReadOnlyFileAlone(t *testing.T) {
	text := testserver.Config(map[string]testserver.Entry{"off": testserver.Child().With("disabled", true)})
	path := write(t, text)
	must(t, os.Chmod(path, 0o444))
	result := startBridge(t, path).Call("bridge__enable_server", `{"server": "off"}`)
	if !result.IsError || !strings.Contains(result.Text(), "the file is read-only") {
		t.Errorf("got %q", result.Text())
	}
	saved, _ := os.ReadFile(path)
	same(t, string(saved), text)
}

func TestAStartingBridgeRemovesLeftovers(t *testing.T) {
	path := write(t, `{"mcpServers": {}}`)
	leftover := filepath.Join(filepath.Dir(path), ".duckfly-KILLED.tmp")
	must(t, os.WriteFile(leftover, nil, 0o600))
	must(t, os.Chtimes(leftover, time.Time{}, time.Unix(1e9, 0)))
	startBridge(t, path)
	testkit.Eventually(t, "the leftover is gone", func() bool {
		_, err := os.Stat(leftover)
		return err != nil
	})
}

func TestAnAPIEntryKeepsWhatArrivedBeforeItsTimeout(t *testing.T) {
	t.Parallel()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: first\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(api.Close)
	document := testkit.WriteFile(t, "api.json", `{"openapi": "3.0.0", "paths": {"/watch": {"get": {"operationId": "watch"}}}}`)
	path := write(t, testserver.Config(map[string]testserver.Entry{"api": {"openapi": document, "upstream": api.URL, "callTimeout": 2}}))
	if text := execute(startBridge(t, path), "api", "watch").Text(); !strings.Contains(text, "first") || !strings.Contains(text, "callTimeout") {
		t.Errorf("got %q", text)
	}
}
