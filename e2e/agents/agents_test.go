//go:build real

// Package agents gives the entries that client-config prints to the real coding agents.
package agents

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// user is someone with a home folder of their own, in which there is a project.
type user struct {
	t             *testing.T
	home, project string
	env           []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	// Whatever an agent still tries to fetch from the internet ends here.
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	home := t.TempDir()
	u := &user{t: t, home: home, project: filepath.Join(home, "project"), env: []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "NO_COLOR=1", "DO_NOT_TRACK=1",
		"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1,localhost",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
		"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"GEMINI_TELEMETRY_ENABLED=false", "GEMINI_CLI_NO_RELAUNCH=1",
	}}
	u.write("project/README.md", "")
	return u
}

// write saves a file in the home folder, and returns its path.
func (u *user) write(name, text string) string {
	u.t.Helper()
	path := filepath.Join(u.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		u.t.Fatal(err)
	}
	return path
}

// run runs a program in the project, and returns what it printed.
func (u *user) run(program string, args ...string) (stdout, stderr string) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), 3*time.Minute)
	defer cancel()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = u.project, u.env, &out, &errOut, 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it can stop what it started
	if err := cmd.Run(); err != nil {
		u.t.Fatalf("%s %q: %v\n%s%s", filepath.Base(program), args, err, out.String(), errOut.String())
	}
	return out.String(), errOut.String()
}

func (u *user) entry(client string, flags ...string) string {
	u.t.Helper()
	entry, _ := u.run(testkit.Binary(u.t), append([]string{"client-config", client}, flags...)...)
	return entry
}

// agent returns the path of an agent's program. Two are taken from the package for this system,
// since their own commands work only after an install script.
func agent(t *testing.T, name string) string {
	t.Helper()
	system := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	path := ".bin/" + name
	switch name {
	case "claude":
		path = "@anthropic-ai/claude-code-" + system + "/claude"
	case "opencode":
		path = "opencode-" + system + "/bin/opencode"
	}
	return filepath.Join(testkit.Root(), "e2e", "agents", "node_modules", path)
}
