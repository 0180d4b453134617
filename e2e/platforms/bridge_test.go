//go:build real && linux && amd64

package platforms_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

// A family is one entry of a bridge, whose child and grandchild report to the test.
type family struct {
	t        *testing.T
	listener *net.TCPListener
	// config has the entry, named "family".
	config  string
	members []net.Conn
}

func newFamily(t *testing.T, command string, args ...string) *family {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	entry := testserver.Child(args...).With("command", command).With("env", map[string]string{"REPORT_TO": listener.Addr().String()})
	return &family{t: t, listener: listener, config: testserver.Config(map[string]testserver.Entry{"family": entry})}
}

// awaitStart calls the child, waits until the grandchild runs too, and returns the child's arguments.
func (f *family) awaitStart(bridge *testkit.Pipe) []string {
	f.t.Helper()
	want(f.t, bridge.Call("bridge__execute", `{"server":"family","tool":"echo","args":{"word":"quack"}}`), "quack")
	deadline := time.Now().Add(testkit.Patience)
	must(f.t, f.listener.SetDeadline(deadline))
	var childArgs []string
	f.members = nil
	for range 2 {
		conn, err := f.listener.Accept()
		must(f.t, err)
		f.t.Cleanup(func() { conn.Close() })
		must(f.t, conn.SetDeadline(deadline))
		var args []string
		must(f.t, json.NewDecoder(conn).Decode(&args))
		childArgs = append(childArgs, args...) // The grandchild has none.
		f.members = append(f.members, conn)
	}
	return childArgs
}

func (f *family) awaitEnd() {
	f.t.Helper()
	for _, conn := range f.members {
		if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
			f.t.Fatal("a process lives on")
		}
	}
}

func startFamily(t *testing.T, p *platform) (*testkit.Pipe, *family) {
	f := newFamily(t, p.child)
	bridge := p.stdio(t, "bridge", "--config", p.write(t, "mcp.json", f.config))
	f.awaitStart(bridge)
	return bridge, f
}

func childrenEndWithTheBridge(t *testing.T, p *platform) {
	bridge, f := startFamily(t, p)
	if result := bridge.Call("bridge__execute", `{"server":"family","tool":"crash"}`); !strings.Contains(result.Text(), "out of cheese") {
		t.Errorf("a crash gave %s", result.Text())
	}
	f.awaitEnd()

	f.awaitStart(bridge)
	bridge.Input.Close()
	if code := bridge.Wait(); code != 0 {
		t.Errorf("at the end of its input the bridge exited with %d", code)
	}
	f.awaitEnd()
}

func childrenEndWithAKilledBridge(t *testing.T, p *platform) {
	bridge, f := startFamily(t, p)
	must(t, bridge.Cmd.Process.Kill())
	f.awaitEnd()
}

func childGetsItsArguments(t *testing.T, p *platform) {
	// A percent sign is missing, because Wine's cmd.exe does not read its escape as the real one does.
	args := []string{"--", "", "two words", "a&b|c>d^e", `say "hi"`, `C:\folder\`, "Zoë", "$PATH", "!PATH!"}
	for _, command := range []string{p.child, p.wrapper} {
		f := newFamily(t, command, args...)
		bridge := p.stdio(t, "bridge", "--config", p.write(t, "mcp.json", f.config))
		if got := f.awaitStart(bridge)[1:]; !slices.Equal(got, args) {
			t.Errorf("through %s the child got %q", command, got)
		}
		must(t, bridge.Cmd.Process.Kill())
		f.awaitEnd()
	}
}

func togglesAndEdits(t *testing.T, p *platform) {
	f := newFamily(t, p.child)
	path := filepath.Join(p.folder(t), "mcp.json")
	original := "\ufeff// As Notepad saves it.\r\n" + f.config + "\r\n"
	save(t, path, original)
	bridge := p.stdio(t, "bridge", "--config", p.path(path))
	f.awaitStart(bridge)

	want(t, bridge.Call("bridge__disable_server", `{"server":"family"}`), "family")
	f.awaitEnd()
	if got := read(t, path); !strings.Contains(got, `"disabled": true`) {
		t.Errorf("the disabled file is %q", got)
	}
	want(t, bridge.Call("bridge__enable_server", `{"server":"family"}`), "family")
	f.awaitStart(bridge)
	if got := read(t, path); got != original {
		t.Errorf("the enabled file is %q", got)
	}

	save(t, path, `{"mcpServers":{}}`)
	f.awaitEnd()
}

// A server holds 4 MiB of kept replies in memory, and the rest in temporary files.
func largeReplyIsKept(t *testing.T, p *platform) {
	const size = 6 << 20
	bridge, _ := startFamily(t, p)
	var cut struct{ Result string }
	text := bridge.Call("bridge__execute", fmt.Sprintf(`{"server":"family","tool":"fill","args":{"size":"%d"}}`, size)).Text()
	must(t, json.Unmarshal([]byte(text), &cut))
	want(t, bridge.Call("bridge__result", `{"result":"`+cut.Result+`","_jq":"length"}`), fmt.Sprintf(`"body":%d`, size))
}
