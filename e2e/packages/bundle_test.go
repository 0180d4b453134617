//go:build real && linux

package packages_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// checkBundles has the format's own tool unpack and validate each MCP bundle, and launches this machine's.
func checkBundles(t *testing.T, dist, commit string) {
	mcpb := filepath.Join(testkit.Root(), "e2e/node_modules/.bin/mcpb")
	for goos, platform := range map[string]string{"linux": "linux", "darwin": "darwin", "windows": "win32"} {
		for _, goarch := range []string{"amd64", "arm64"} {
			folder := filepath.Join(t.TempDir(), "My Extensions")
			run(t, dist, mcpb, "unpack", only(t, dist, "*_"+goos+"_"+goarch+".mcpb"), folder)
			run(t, folder, mcpb, "validate", "manifest.json")

			var manifest struct {
				Version       string
				Compatibility struct{ Platforms []string }
				Server        struct {
					EntryPoint string `json:"entry_point"`
				}
			}
			text, _ := os.ReadFile(filepath.Join(folder, "manifest.json"))
			decode(t, string(text), &manifest)
			if !strings.Contains(manifest.Version, commit) || !slices.Equal(manifest.Compatibility.Platforms, []string{platform}) {
				t.Errorf("the manifest for %s has %+v", goos, manifest)
			}
			if built := run(t, folder, "go", "version", "-m", manifest.Server.EntryPoint); !strings.Contains(built, "GOARCH="+goarch) || !strings.Contains(built, "GOOS="+goos) {
				t.Errorf("the bundle for %s on %s holds %s", goos, goarch, built)
			}
			if goos == runtime.GOOS && goarch == runtime.GOARCH {
				launchBundle(t, folder)
			}
		}
	}
}

func launchBundle(t *testing.T, folder string) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprintf(w, "%s, key of %d, team of %d", r.URL.Path, len(r.Header.Get("X-Key")), len(r.Header.Get("X-Team")))
	}))
	defer api.Close()
	spec := testkit.WriteFile(t, "my api.json", `{"openapi":"3.1.0","servers":[{"url":"`+api.URL+`/own"}],"security":[{"key":[]},{}],
		"components":{"securitySchemes":{"key":{"type":"apiKey","in":"header","name":"X-Key"}}},
		"paths":{"/a":{"get":{"operationId":"read"},"post":{"operationId":"write"}}}}`)

	if hostCommand(t, folder, `{}`) != nil {
		t.Error("a host would launch the bundle with no document")
	}

	// A host may leave out the fields that the user left empty, or give them as empty.
	for _, rest := range []string{``, `,"upstream":"","credential":"","header":"","files":""`} {
		server := testkit.StdioCommand(t, hostCommand(t, folder, fmt.Sprintf(`{"spec":%q%s}`, spec, rest)))
		server.Initialize("{}")
		if got := server.Call("write", "{}").Text(); !strings.Contains(got, "/own/a, key of 0, team of 0") {
			t.Errorf("with only a document, a call gave %s", got)
		}
		if tools := server.Request("tools/list", "{}").Raw; strings.Contains(tools, "_save") {
			t.Errorf("with no folder, the tools are %s", tools)
		}
	}

	files := t.TempDir()
	settings := fmt.Sprintf(`{"spec":%q,"upstream":"%s/other","credential":"key=12345","header":"X-Team: red","read_only":true,"files":%q}`, spec, api.URL, files)
	server := testkit.StdioCommand(t, hostCommand(t, folder, settings))
	server.Initialize("{}")
	result := server.Call("read", `{"_save":"reply.txt"}`)
	if saved, _ := os.ReadFile(filepath.Join(files, "reply.txt")); string(saved) != "/other/a, key of 5, team of 3" {
		t.Errorf("with every setting, a call saved %q and gave %s", saved, result.Text())
	}
	if tools := server.Request("tools/list", "{}").Raw; strings.Contains(tools, `"name":"write"`) {
		t.Errorf("read-only, the tools are %s", tools)
	}
}

// hostCommand returns what a host runs for these settings, or nil.
func hostCommand(t *testing.T, folder, settings string) *exec.Cmd {
	var launch *struct {
		Command string
		Args    []string
		Env     map[string]string
	}
	decode(t, run(t, ".", "node", "host.mjs", folder, settings), &launch)
	if launch == nil {
		return nil
	}
	cmd := exec.Command(launch.Command, launch.Args...)
	cmd.Dir, cmd.Env = "/", []string{"HOME=" + t.TempDir()}
	for name, value := range launch.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
}
