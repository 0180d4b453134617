package bridge_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/bridge"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

// alive is false for a process that has ended but that nobody has waited for, too.
func alive(pid int) bool {
	if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
		return !bytes.Contains(stat, []byte(") Z "))
	}
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer p.Release() //nolint:errcheck // nothing to do about it
	return p.Signal(syscall.Signal(0)) == nil
}

func awaitDeath(t *testing.T, list ...int) {
	t.Helper()
	for _, pid := range list {
		testkit.Eventually(t, fmt.Sprint("process ", pid, " is gone"), func() bool { return !alive(pid) })
	}
}

func (c *caller) pid(server string) int {
	c.t.Helper()
	pid, err := strconv.Atoi(c.execute(server, "pid", "{}").Text())
	must(c.t, err)
	return pid
}

func TestACrashFailsCallsAtOnceAndNoneIsReplayed(t *testing.T) {
	t.Parallel()
	starts := scratch(t)
	r := start(t, servers{"a": testserver.Child("-starts", starts, "-grandchild")}) // which keeps stdout open
	c, other := r.caller(t, false), r.caller(t, true)
	before := c.pid("a")
	testkit.Eventually(t, "the grandchild runs", func() bool { return len(pids(starts)) == 2 })
	held := other.hold("a")
	fails(t, c.execute("a", "crash", "{}"), `server "a" ended`, "out of cheese")
	fails(t, other.finish(held).Tool(t), "out of cheese")
	after := c.pid("a")
	equal(t, after == before, false)
	equal(t, c.pid("a"), after) // a replay of crash would have ended this one too
	awaitDeath(t, pids(starts)[:2]...)
	r.stop()
	awaitDeath(t, pids(starts)...)
}

func TestAChildThatKeepsFailingIsTriedUntilItWorks(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "folder with spaces", "server.exe")
	r := start(t, servers{"a": testserver.Child().With("command", program)})
	r.await("a", "missing-command")
	self, err := os.Executable()
	must(t, err)
	must(t, os.Mkdir(filepath.Dir(program), 0o700))
	must(t, os.Symlink(self, program))
	r.await("a", "loaded")
}

func TestASlowChildHoldsUpOnlyItsOwnCalls(t *testing.T) {
	t.Parallel()
	gate, starts := scratch(t), scratch(t)
	r := start(t, servers{"quick": testserver.Child(), "slow": testserver.Child("-gate", gate, "-starts", starts)})
	var waiting sync.WaitGroup
	for i := range 8 {
		c := r.caller(t, false)
		waiting.Go(func() {
			if i%2 == 0 {
				equal(t, c.execute("slow", "echo", "{}").Text(), "{}")
			} else {
				equal(t, c.call("slow__echo", "{}").Text(), "{}")
			}
		})
	}
	c := r.caller(t, false)
	equal(t, len(toolNames(t, c)), 9)
	equal(t, c.call("quick__echo", "{}").Text(), "{}")
	contains(t, c.request("resources/read", `{"uri":"test://template/1/data"}`).Raw, "from the old server")
	equal(t, r.reason("slow"), "starting")
	must(t, os.WriteFile(gate, nil, 0o600))
	waiting.Wait()
	equal(t, len(pids(starts)), 1)
}

func TestAChildThatNeverAnswersTimesOut(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"a": testserver.Child("-gate", scratch(t)).With("timeout", 0.2)}).caller(t, false)
	fails(t, c.execute("a", "echo", "{}"), "did not start within 200ms")
}

func TestAnOldChildIsNeverProbed(t *testing.T) {
	t.Parallel()
	for _, reaction := range []string{"silent", "exit"} {
		starts := scratch(t)
		c := start(t, servers{"a": testserver.Child("-probe", reaction, "-starts", starts)}).caller(t, true)
		equal(t, fmt.Sprint([]int{c.pid("a")}), fmt.Sprint(pids(starts)))
	}
}

func TestChatterOnStdoutAndStderrDoesNoHarm(t *testing.T) {
	t.Parallel()
	r := start(t, servers{"a": testserver.Child()})
	c := r.caller(t, false)
	held := r.caller(t, false).hold("a")
	equal(t, c.execute("a", "noise", "{}").Text(), "quiet again")
	c.execute("a", "release", "{}")
	equal(t, held.Last().Tool(t).Text(), "released")
}

// withShortTimeout gives the running server "a" a short callTimeout while calls that must fail are made.
// Calls that must succeed are made outside it, so that a slow machine cannot fail them.
func (r *rig) withShortTimeout(calls func()) {
	r.apply(servers{"a": testserver.Child().With("callTimeout", 0.2)})
	calls()
	r.apply(servers{"a": testserver.Child()})
}

func TestACallWithoutProgressTimesOutAndIsCancelled(t *testing.T) {
	t.Parallel()
	r := start(t, servers{"a": testserver.Child()})
	c := r.caller(t, false)
	before := c.pid("a")
	r.withShortTimeout(func() { fails(t, c.execute("a", "hold", "{}"), "no reply or progress for 200ms") })
	equal(t, c.execute("a", "await_cancel", "{}").Text(), "cancelled")
	equal(t, c.pid("a"), before)
}

func TestAChildThatStopsReadingIsReplaced(t *testing.T) {
	t.Parallel()
	var log lockedBuffer
	r := start(t, servers{"a": testserver.Child()}, log.attach)
	c := r.caller(t, false)
	before := c.pid("a")
	must(t, r.Wait(t.Context()))
	c.execute("a", "deafen", "{}")
	r.withShortTimeout(func() {
		testkit.Eventually(t, "the full pipe is noticed", func() bool {
			c.execute("a", "echo", `{"text":"`+strings.Repeat("x", 1<<18)+`"}`)
			return strings.Contains(log.String(), "stopped reading its input")
		})
	})
	equal(t, c.pid("a") == before, false)
}

func TestAChildThatAnswersCallsButNoPingIsKept(t *testing.T) {
	t.Parallel()
	var log lockedBuffer
	server := newMock(t, "a", writeTool("hang"), writeTool("work"))
	r := start(t, servers{"a": server.entry().With("callTimeout", 0.2)}, log.attach, bridge.ProbeBriefly)
	c := r.caller(t, false)
	fails(t, c.execute("a", "hang", "{}"), "no reply or progress")
	r.apply(servers{"a": server.entry()})
	testkit.Eventually(t, "the probe has failed", func() bool {
		equal(t, c.execute("a", "work", "{}").Text(), "served by a")
		return server.missedPings.Load() > 0
	})
	equal(t, c.execute("a", "work", "{}").Text(), "served by a")
	equal(t, strings.Count(log.String(), "server ready"), 1)
}

// lockedBuffer is a log that tests can read.
type lockedBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

func (b *lockedBuffer) attach(opts *bridge.Options) {
	opts.Logger = slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func TestSecretsShowNowhere(t *testing.T) {
	t.Setenv("CANARY", "canary-1234567890")
	_, web := remote(t, testserver.Old, refuseAndQuote)
	var log lockedBuffer
	r := start(t, servers{
		"crashes": testserver.Child().With("env", map[string]string{"FIXTURE_SECRET": "${CANARY}"}),
		"quotes":  testserver.Child("-refuse", "postgres://me:${CANARY}@localhost/db"),
		"refuses": {"url": web.URL + "/mcp?key=canary-in-query", "headers": map[string]string{"Authorization": "Bearer ${CANARY}"}},
		"down":    {"url": "http://" + testkit.RefusingAddress(t) + "/canary-in-path/mcp?key=${CANARY}"},
	}, log.attach)
	must(t, r.Wait(t.Context()))
	c := r.caller(t, false)
	equal(t, c.execute("crashes", "env", `{"name":"CANARY"}`).Text(), "")
	shown := fmt.Sprint(c.execute("crashes", "crash", "{}").Text(), c.call("bridge__list_servers", "{}").Text(), r.Summary(), c.execute("refuses", "x", "{}").Text())
	r.stop()
	contains(t, shown, "out of cheese [hidden]", "postgres://[hidden]@localhost/db", "HTTP 401", `check the entry's "headers"`, "could not be reached")
	contains(t, log.String(), "out of cheese [hidden]")
	lacks(t, shown+log.String(), "canary")
}

func TestProgressKeepsACallAlivePastItsTimeout(t *testing.T) {
	t.Parallel()
	c := start(t, servers{"a": testserver.Child().With("callTimeout", 1)}).caller(t, false)
	// The call takes 1.5 s and has no progress token of the caller's. A stall of the machine only costs another try.
	testkit.Eventually(t, "the call is answered", func() bool { return c.Call("a__plod", `{"steps":15}`).Text() == "arrived" })
}
