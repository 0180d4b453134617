//go:build real && linux && amd64

package platforms_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func TestWindows(t *testing.T) {
	p := &platform{shared: t.TempDir(), path: func(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }}
	wine := startWine(t)
	p.command = func(program string, args ...string) *exec.Cmd {
		return wine("wine", append([]string{program}, args...)...)
	}
	p.binary = p.build(t, "windows", "amd64", "./cmd/duckfly-mcp")
	p.child = p.build(t, "windows", "amd64", "./e2e/platforms/child")
	save(t, filepath.Join(p.programs(t), "wrapper.cmd"), "@\"%~dp0child.exe\" %*\r\n")
	p.wrapper = p.path(filepath.Join(p.programs(t), "wrapper")) // As for npx, users leave out the extension.
	runCases(t, p)

	t.Run("reading a file that is being replaced", func(t *testing.T) {
		tests := filepath.Join(p.folder(t), "atomicfile.exe")
		output(t, goCommand(t, "windows", "amd64", "test", "-c", "-o", tests, "./internal/atomicfile"))
		if got := output(t, p.command(p.path(tests), "-test.v", "-test.run", "TestOpen")); !strings.Contains(got, "--- PASS") {
			t.Errorf("no test ran: %s", got)
		}
	})
}

// startWine makes a Windows installation (a "prefix") for the test, and returns what prepares one of Wine's commands for it.
func startWine(t *testing.T) func(program string, args ...string) *exec.Cmd {
	prefix, home := t.TempDir(), t.TempDir()
	wine := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LC_ALL=C.UTF-8", "WINEPREFIX=" + prefix, "WINEDEBUG=-all",
			"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", // Wine would otherwise download Mono and Gecko.
		}
		return cmd
	}
	// These two leave processes behind, which must not hold a pipe of ours.
	must(t, wine("wineserver", "--persistent").Run())
	t.Cleanup(func() { must(t, wine("wineserver", "--kill").Run()) })
	must(t, wine("wine", "wineboot", "--init").Run())

	// Go takes random bytes from a library that Wine 8 lacks. An older function does the same.
	library := filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll")
	if _, err := os.Stat(library); err != nil {
		exports := testkit.WriteFile(t, "exports.def", "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
		output(t, exec.Command("/usr/bin/ld", "-m", "i386pep", "--shared", "--entry", "0", "-o", library, exports))
	}
	return wine
}
