package testkit

import (
	"bytes"
	"net"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience is how long a test waits for what should happen at once. It only turns a hang into a failure.
const Patience = 90 * time.Second

// Process is a running program. It is stopped when the test ends, and its output is shown if the test failed.
type Process struct {
	Cmd *exec.Cmd

	t      testing.TB
	exited chan struct{}

	mu      sync.Mutex
	output  bytes.Buffer
	changed chan struct{}
}

// Start runs cmd, collecting its stderr and, unless that is set, its stdout.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, t: t, exited: make(chan struct{}), changed: make(chan struct{})}
	cmd.Stderr, cmd.WaitDelay = p, time.Second
	if cmd.Stdout == nil {
		cmd.Stdout = p
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // Wait gives the exit code
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Stop()
		if strings.Contains(p.Output(), "WARNING: DATA RACE") {
			t.Error("the program had a data race")
		}
		if output := p.Output(); t.Failed() {
			t.Logf("output of %s:\n%s", cmd.Path, output[max(0, len(output)-8000):])
		}
	})
	return p
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.changed = make(chan struct{})
	return p.output.Write(data)
}

// Output is what has been read of the program's output. It may lack the latest lines until Wait or Stop returns.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// WaitFor returns the first match of a regular expression in the output, once there is one.
func (p *Process) WaitFor(pattern string) string {
	p.t.Helper()
	wanted, deadline := regexp.MustCompile(pattern), time.After(Patience)
	hasExited := false
	for {
		p.mu.Lock()
		found, changed := wanted.Find(p.output.Bytes()), p.changed
		p.mu.Unlock()
		if found != nil {
			return string(found)
		}
		if hasExited {
			p.t.Fatalf("the program exited without printing %s", pattern)
		}
		select {
		case <-changed:
		case <-p.exited:
			hasExited = true
		case <-deadline:
			p.t.Fatalf("the program did not print %s", pattern)
		}
	}
}

// Wait returns the exit code once the program has ended by itself.
func (p *Process) Wait() int {
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Errorf("%s did not exit", p.Cmd.Path)
		_ = p.Cmd.Process.Kill() // fails if it has just exited
		<-p.exited
	}
	return p.Cmd.ProcessState.ExitCode()
}

// Stop asks the program to end, and returns its exit code.
func (p *Process) Stop() int {
	if p.Cmd.Process.Signal(syscall.SIGTERM) != nil { // it has exited, or this is Windows
		_ = p.Cmd.Process.Kill()
	}
	return p.Wait()
}

// Server is the binary, listening on loopback.
type Server struct {
	*Process
	// URL is the MCP endpoint, and Base that without /mcp.
	URL, Base string
}

// Serve starts the binary on a free port.
func Serve(t testing.TB, args ...string) *Server {
	t.Helper()
	return ServeCommand(t, Command(t, append(args, "--port", "0")...))
}

// ServeCommand is Serve for a command of the caller's making.
func ServeCommand(t testing.TB, cmd *exec.Cmd) *Server {
	t.Helper()
	p := Start(t, cmd)
	url := p.WaitFor(`https?://127\.0\.0\.1:\d+/mcp`)
	return &Server{p, url, strings.TrimSuffix(url, "/mcp")}
}

// FreeAddress returns a loopback address that nothing listens on just now.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// RefusingAddress returns a loopback address that refuses connections until the test ends. A free
// address would not do, since another test's server may take it. This one is held by an outgoing connection.
func RefusingAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}} // A port that is bound first is not shared.
	conn, err := dialer.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

// Eventually polls until a condition holds. Use it only where there is no event to wait for.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
