//go:build real && linux

// Package packages_test builds a snapshot release from the last commit, and runs what each way of
// installing gives.
package packages_test

import (
	"debug/elf"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func run(t *testing.T, folder, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func only(t *testing.T, folder, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, pattern))
	if err != nil || len(paths) != 1 {
		t.Fatalf("%s matches %v, %v", pattern, paths, err)
	}
	return paths[0]
}

func TestEachWayOfInstalling(t *testing.T) {
	clone, installed := t.TempDir(), t.TempDir()
	run(t, clone, "git", "clone", "--quiet", "file://"+testkit.Root(), ".")
	commit := strings.TrimSpace(run(t, clone, "git", "rev-parse", "HEAD"))[:7]
	t.Setenv("GOBIN", filepath.Join(installed, "go"))
	run(t, clone, "go", "install", "-buildvcs=true", "./cmd/duckfly-mcp")
	run(t, clone, "goreleaser", "release", "--snapshot")
	run(t, clone, "node", "npm/pack.mjs")

	dist := filepath.Join(clone, "dist")
	if checked := run(t, dist, "sha256sum", "--check", "checksums.txt"); strings.Count(checked, ": OK") != 14 {
		t.Errorf("want six archives, six bundles and two .deb files:\n%s", checked)
	}
	t.Run("bundles", func(t *testing.T) { checkBundles(t, dist, commit) })
	run(t, installed, "tar", "-xzf", only(t, dist, "*_linux_"+runtime.GOARCH+".tar.gz"))
	run(t, installed, "dpkg-deb", "--extract", only(t, dist, "*_"+runtime.GOARCH+".deb"), "deb")
	run(t, installed, "npm", "install", "--offline", "--ignore-scripts", "--global", "--prefix", "npm", "--cache", t.TempDir(), only(t, dist, "*.tgz"))
	for _, platform := range []string{"linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64", "win32-arm64"} {
		only(t, installed, "npm/lib/node_modules/duckfly-mcp/binaries/"+platform+"/duckfly-mcp*")
	}
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}

	launcher := filepath.Join(installed, "npm/bin/duckfly-mcp")
	withoutExecve := testkit.WriteFile(t, "old-node.js", "delete process.execve")
	for name, command := range map[string]command{
		"archive":            {filepath.Join(installed, "duckfly-mcp")},
		"deb":                {filepath.Join(installed, "deb/usr/bin/duckfly-mcp")},
		"go install":         {filepath.Join(installed, "go/duckfly-mcp")},
		"npm":                {launcher},
		"npm, older Node.js": {"node", "--require", withoutExecve, launcher},
	} {
		t.Run(name, func(t *testing.T) {
			if version, _ := command.with(t, "version").Output(); !strings.Contains(string(version), commit) {
				t.Errorf("the version %q does not name commit %s", version, commit)
			}
			command.servesDemoAndBridge(t)
			command.passesOnSignalsAndExitCodes(t)
		})
	}
	t.Run("static", func(t *testing.T) {
		binary, err := elf.Open(filepath.Join(installed, "duckfly-mcp"))
		if err != nil {
			t.Fatal(err)
		}
		defer binary.Close()
		if binary.Section(".interp") != nil {
			t.Error("the binary needs a dynamic linker")
		}
	})
}

// A command starts an installed duckfly-mcp.
type command []string

func (c command) with(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(c[0], c[1:]...)
	cmd.Args, cmd.Dir = append(cmd.Args, args...), t.TempDir()
	return cmd
}

func (c command) servesDemoAndBridge(t *testing.T) {
	const arguments, want = `{"_jq":"\"quack\" * 2"}`, `"body":"quackquack"`
	demo := testkit.ServeCommand(t, c.with(t, "--demo", "--port", "0"))
	if got := testkit.NewClient(t, demo.URL).Initialize("{}").Call("listDucks", arguments).Text(); !strings.Contains(got, want) {
		t.Errorf("--demo gave %s", got)
	}

	config := testkit.WriteFile(t, "mcp.json", fmt.Sprintf(`{"mcpServers":{"pond":{"command":%q,"args":["--demo","--mode","stdio"]}}}`, c[len(c)-1]))
	bridge := testkit.StdioCommand(t, c.with(t, "bridge", "--config", config, "--stdio"))
	bridge.Initialize("{}")
	if got := bridge.Call("bridge__execute", `{"server":"pond","tool":"listDucks","args":`+arguments+`}`).Text(); !strings.Contains(got, want) {
		t.Errorf("bridge gave %s", got)
	}
	bridge.Input.Close()
	if code := bridge.Wait(); code != 0 {
		t.Errorf("bridge exited with %d at the end of its input", code)
	}
}

func (c command) passesOnSignalsAndExitCodes(t *testing.T) {
	if code := testkit.Start(t, c.with(t, "--no-such-flag")).Wait(); code != 2 {
		t.Errorf("wrong usage exited with %d", code)
	}
	if code := testkit.ServeCommand(t, c.with(t, "--demo", "--port", "0")).Stop(); code != 0 {
		t.Errorf("SIGTERM ended it with %d", code)
	}
	killed := testkit.ServeCommand(t, c.with(t, "--demo", "--port", "0"))
	if err := killed.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "no orphan holds the port", func() bool {
		conn, err := net.Dial("tcp", strings.TrimPrefix(killed.Base, "http://"))
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
}
