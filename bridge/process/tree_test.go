//go:build linux || darwin

package process

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// playRole lets the test binary act as a bridge, a child or a grandchild. Every
// one but the bridge ignores TERM, and prints its id once it is ready.
func playRole() bool {
	if len(os.Args) < 3 || os.Args[1] != "role" {
		return false
	}
	spawn := func(role string, attributes syscall.SysProcAttr, env []string) *exec.Cmd {
		cmd := exec.Command(os.Args[0], "role", role)
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.Env = os.Stdout, os.Stderr, &attributes, env
		_ = cmd.Start()
		return cmd
	}
	switch os.Args[2] {
	case "bridge":
		var l Launcher
		p, _ := l.Start(role(os.Args[3:]...))
		if len(os.Args) == 4 {
			_ = l.guard.watchdog.cmd.Process.Kill() // the next start must replace it
			_, _ = l.guard.watchdog.cmd.Process.Wait()
			_, _ = l.Start(Command{Name: "cat"})
		}
		fmt.Println(l.guard.watchdog.cmd.Process.Pid)
		_, _ = io.Copy(os.Stdout, p)
		return true
	case "daemonizer":
		spawn("leaf", syscall.SysProcAttr{Setsid: true}, nil)
		return true
	case "family":
		spawn("leaf", syscall.SysProcAttr{}, []string{})              // found by its group
		spawn("leaf", syscall.SysProcAttr{Setpgid: true}, []string{}) // by its session
		_ = spawn("daemonizer", syscall.SysProcAttr{}, nil).Wait()    // by its mark
		spawn("hider", syscall.SysProcAttr{}, nil)
	case "hider":
		spawn("leaf", syscall.SysProcAttr{Setsid: true}, []string{}) // by its parent
	}
	signal.Ignore(syscall.SIGTERM)
	fmt.Println(os.Getpid())
	<-time.After(5 * time.Minute)
	return true
}

// familySize counts the processes of the role "family".
const familySize = 6

func role(args ...string) Command {
	self, _ := os.Executable()
	return Command{Name: self, Args: append([]string{"role"}, args...)}
}

func readPIDs(t *testing.T, r io.Reader, count int) []int {
	t.Helper()
	var pids []int
	for lines := bufio.NewScanner(r); len(pids) < count && lines.Scan(); {
		pid, err := strconv.Atoi(lines.Text())
		must(t, err)
		pids = append(pids, pid)
	}
	if len(living(pids)) != count {
		t.Fatalf("of %d processes, %v started and %v live", count, pids, living(pids))
	}
	return pids
}

// living asks ps, not the code under test.
func living(pids []int) []int {
	return slices.DeleteFunc(slices.Clone(pids), func(pid int) bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
		return len(state) == 0 || strings.Contains(string(state), "Z")
	})
}

func TestStopEndsTheTreeAndNoOther(t *testing.T) {
	t.Parallel()
	l := newLauncher(t)
	p, other := start(t, l, role("family")), start(t, l, role("family"))
	pids, others := readPIDs(t, p, familySize), readPIDs(t, other, familySize)
	p.Stop()
	if left := living(pids); len(left) > 0 || p.Err().Error() != "signal: killed" {
		t.Errorf("%v live on, and the child ended by %v", left, p.Err())
	}
	if left := living(others); len(left) != familySize {
		t.Errorf("of the other child's %v, only %v live", others, left)
	}
}

func TestCrashIsNoticedAndEndsTheTree(t *testing.T) {
	t.Parallel()
	p := start(t, newLauncher(t), role("family"))
	pids := readPIDs(t, p, familySize)
	must(t, syscall.Kill(p.cmd.Process.Pid, syscall.SIGKILL))
	readAll(t, p)
	<-p.Done()
	if left := living(pids); len(left) > 0 {
		t.Errorf("%v live on", left)
	}
}

func TestNothingOutlivesAKilledBridge(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		roles []string
		count int // with the watchdogs
		sign  int // -1 kills the bridge's process group
	}{
		"after losing a watchdog": {[]string{"bridge", "family"}, familySize + 1, 1},
		"the process":             {[]string{"bridge", "family", "-"}, familySize + 1, 1},
		"its group":               {[]string{"bridge", "family", "-"}, familySize + 1, -1},
		"above another bridge":    {[]string{"bridge", "bridge", "family", "-"}, familySize + 2, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bridge := exec.Command(role().Name, role(c.roles...).Args...)
			bridge.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			out, _ := bridge.StdoutPipe()
			must(t, bridge.Start())
			t.Cleanup(func() {
				_ = bridge.Process.Kill()
				_ = bridge.Wait()
			})
			pids := readPIDs(t, out, c.count)
			must(t, syscall.Kill(c.sign*bridge.Process.Pid, syscall.SIGKILL))
			testkit.Eventually(t, "every process to end", func() bool { return len(living(pids)) == 0 })
		})
	}
}

func TestChildrenHoldNoThreadAndLeaveNoDescriptor(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux waits without a thread")
	}
	descriptors := func() int {
		open, _ := os.ReadDir("/proc/self/fd")
		return len(open)
	}
	start(t, newLauncher(t), Command{Name: "true"}).Stop() // opens the poller's own
	const children = 200
	threads := pprof.Lookup("threadcreate")
	threadsBefore, descriptorsBefore := threads.Count(), descriptors()
	var l Launcher
	for range children {
		p := start(t, &l, Command{Name: "cat"})
		fmt.Fprint(p, "x")
		_, err := p.Read(make([]byte, 1))
		must(t, err)
	}
	if added := threads.Count() - threadsBefore; added > children/4 {
		t.Errorf("%d children took %d threads", children, added)
	}
	l.Close()
	if got := descriptors(); got > descriptorsBefore {
		t.Errorf("%d descriptors are open, %d were before", got, descriptorsBefore)
	}
}
