//go:build real && linux && amd64

// Package platforms_test runs one set of cases on each platform that a Linux machine can offer: its
// own, Windows under Wine, arm64 under qemu, and the container image.
package platforms_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// A platform runs programs that were built for it.
type platform struct {
	// shared is a folder that both the test and the platform can reach.
	shared string
	// binary is the path of duckfly-mcp, and child that of the command in ./child, as the platform spells them.
	binary, child string
	// command prepares a program to run on the platform.
	command func(program string, args ...string) *exec.Cmd
	// path spells a path under shared as the platform does.
	path func(string) string
	// wrapper is a script that passes its arguments to child, as npx does to Node.js. Where there is no
	// shell, it is child itself.
	wrapper string
}

func TestNative(t *testing.T) { runCases(t, linux(t, "amd64")) }

func TestArm64(t *testing.T) {
	// The binary runs itself again as a worker, so the kernel must know to use qemu. In a user
	// namespace, binfmt_misc is apart from the machine's own. A kernel before 6.7 refuses the mount.
	const script = `mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
		printf %s ":arm64:M:18:\xb7\x00::$(command -v qemu-aarch64):" >/proc/sys/fs/binfmt_misc/register && exec "$@"`
	p := linux(t, "arm64")
	p.command = func(program string, args ...string) *exec.Cmd {
		return exec.Command("unshare", append([]string{"--map-root-user", "--mount", "sh", "-c", script, "sh", program}, args...)...)
	}
	runCases(t, p)
}

func runCases(t *testing.T, p *platform) {
	for name, run := range map[string]func(*testing.T, *platform){
		"demo, filter and script":      demoFilterAndScript,
		"document is followed":         documentIsFollowed,
		"files":                        filesAreSavedAndSent,
		"credential command":           credentialCommand,
		"login":                        loginIsShared,
		"children end with the bridge": childrenEndWithTheBridge,
		"children of a killed bridge":  childrenEndWithAKilledBridge,
		"child's arguments":            childGetsItsArguments,
		"kept reply":                   largeReplyIsKept,
		"toggles and edits":            togglesAndEdits,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, p)
		})
	}
}

func linux(t *testing.T, goarch string) *platform {
	p := &platform{shared: t.TempDir(), command: exec.Command, path: func(path string) string { return path }}
	p.binary = p.build(t, "linux", goarch, "./cmd/duckfly-mcp")
	p.child = p.build(t, "linux", goarch, "./e2e/platforms/child")
	p.wrapper = p.child + ".sh"
	save(t, p.wrapper, "#!/bin/sh\nexec \"${0%.sh}\" \"$@\"\n")
	return p
}

// build builds a command among the programs, and returns its path as the platform spells it.
func (p *platform) build(t *testing.T, goos, goarch, command string) string {
	t.Helper()
	path := filepath.Join(p.programs(t), filepath.Base(command))
	if goos == "windows" {
		path += ".exe"
	}
	output(t, goCommand(t, goos, goarch, "build", "-o", path, command))
	return p.path(path)
}

// goCommand prepares a go command that compiles as a release does, and so shares its cache.
func goCommand(t *testing.T, goos, goarch, verb string, args ...string) *exec.Cmd {
	testkit.DependOnSources(t)
	cmd := exec.Command("go", append([]string{verb, "-tags", "real", "-trimpath", "-ldflags", "-s -w"}, args...)...)
	cmd.Dir = testkit.Root()
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	return cmd
}

// duckfly prepares the binary to run with a state folder of its own, unless the arguments name one.
func (p *platform) duckfly(t *testing.T, args ...string) *exec.Cmd {
	cmd := p.command(p.binary, args...)
	cmd.Dir = p.folder(t)
	cmd.Env = append(cmd.Environ(), testkit.StateEnv(p.path(cmd.Dir)))
	return cmd
}

// stdio starts the binary and initializes a session.
func (p *platform) stdio(t *testing.T, args ...string) *testkit.Pipe {
	t.Helper()
	pipe := testkit.StdioCommand(t, p.duckfly(t, append(args, "--mode", "stdio")...))
	pipe.Initialize("{}")
	return pipe
}

// folder makes a folder under shared. Its name needs quotes, and is not ASCII.
func (p *platform) folder(t *testing.T) string {
	t.Helper()
	folder, err := os.MkdirTemp(p.shared, "Zoë (x86) #")
	must(t, err)
	return folder
}

// programs is the folder under shared that holds the platform's programs.
func (p *platform) programs(t *testing.T) string {
	folder := filepath.Join(p.shared, "Program Files (x86)")
	must(t, os.MkdirAll(folder, 0o755))
	return folder
}

// write writes a file in a new folder, and returns its path as the platform spells it.
func (p *platform) write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(p.folder(t), name)
	save(t, path, content)
	return p.path(path)
}

// save replaces a file as an editor does.
func save(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.WriteFile(path+".new", []byte(content), 0o700))
	must(t, os.Rename(path+".new", path))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

// output runs a command that must succeed, and returns its stdout.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, stderr.String())
	}
	return strings.TrimSpace(string(stdout))
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

// want fails unless a call succeeded and its text holds a part.
func want(t *testing.T, result testkit.ToolResult, part string) {
	t.Helper()
	if result.IsError || !strings.Contains(result.Text(), part) {
		t.Fatalf("want a success with %s, got %s", part, result.Text())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
