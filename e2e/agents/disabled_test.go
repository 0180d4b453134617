//go:build real

package agents

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// Each server leaves a file when it is started or asked, so that both programs are judged by what they did.
func TestBridgeRunsWhatClaudeCodeRuns(t *testing.T) {
	for _, c := range []struct{ name, lists, want string }{
		{"denied", `"disabledMcpjsonServers": ["user", "a_b", "f*"],
			"deniedMcpServers": [{"serverName": "named"}, {"serverCommand": ["touch", "RAN/command"]}, {"serverUrl": "http://127.0.0.1:*/url"}]`, "free web"},
		{"denied origin", `"deniedMcpServers": [{"serverUrl": "WEB"}]`, "a.b command free named user"},
		{"allowed", `"allowedMcpServers": [{"serverName": "free"}, {"serverName": "web"}, {"serverCommand": ["touch", "RAN/command"]}]`, "command web"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u, ran := newUser(t), t.TempDir()
			web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_ = os.WriteFile(filepath.Join(ran, filepath.Base(r.URL.Path)), nil, 0o600) // A missing file fails the test.
				w.WriteHeader(http.StatusGone)
			}))
			defer web.Close()
			entries := []string{`"web": {"type": "http", "url": "WEB/web"}, "url": {"type": "http", "url": "WEB/url"}`}
			for _, name := range []string{"free", "user", "a.b", "project", "local", "rejected", "toggled", "named", "command"} {
				entries = append(entries, fmt.Sprintf(`%q: {"command": "touch", "args": ["RAN/%[1]s"]}`, name))
			}
			fill := strings.NewReplacer("RAN", ran, "WEB", web.URL).Replace
			config := u.write("project/.mcp.json", fill(`{"mcpServers": {`+strings.Join(entries, ",")+`}}`))
			u.write(".claude/settings.json", fill(`{"enableAllProjectMcpServers": true, `+c.lists+`}`))
			u.write("project/.claude/settings.json", `{"disabledMcpjsonServers": ["project"]}`)
			u.write("project/.claude/settings.local.json", `{"disabledMcpjsonServers": ["local"]}`)
			u.write(".claude.json", `{"projects": {"`+u.project+`": {
				"hasTrustDialogAccepted": true, "disabledMcpjsonServers": ["rejected"], "disabledMcpServers": ["toggled"]}}}`)

			for _, command := range [][]string{{testkit.Binary(t), "tools", "--config", config}, {agent(t, "claude"), "mcp", "list"}} {
				u.run(command[0], command[1:]...)
				files, _ := filepath.Glob(filepath.Join(ran, "*"))
				var names []string
				for _, file := range files {
					names = append(names, filepath.Base(file))
					os.Remove(file)
				}
				if !slices.Equal(names, strings.Fields(c.want)) {
					t.Errorf("%s ran %q, want %s", filepath.Base(command[0]), names, c.want)
				}
			}
		})
	}
}
