//go:build unix

package process

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync"
	"syscall"

	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// watchdogJob does not contain the program's name, so that a kill aimed at that name spares it.
const watchdogJob worker.Job = "mcp-watchdog"

func init() { watchdogJob.Main(runWatchdog) }

// watchdogMark is the mark of every watchdog, and of no tree.
const watchdogMark = "watchdog"

// released stands in place of a leader to take a tree off the watchdog's list.
const released = -1

// watchdog is a worker that ends our children when we die. It reads "MARK LEADER" lines from a pipe
// that only we hold, and ends those trees when the pipe closes, which happens even after kill -9.
type watchdog struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

func startWatchdog(since int64) (*watchdog, error) {
	cmd, err := watchdogJob.Command(strconv.FormatInt(since, 10))
	if err != nil {
		return nil, err
	}
	cmd.Dir = "/"
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1", markVariable+"="+watchdogMark)
	// In a session of its own, it survives a kill aimed at our process group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &watchdog{cmd, pipe}, nil
}

func (w *watchdog) watch(t *tree) error {
	_, err := fmt.Fprintln(w.pipe, t.mark, t.leader)
	return err
}

func (w *watchdog) release(t *tree) { _, _ = fmt.Fprintln(w.pipe, t.mark, released) }

func (w *watchdog) kill() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
}

// runWatchdog is the watchdog's own side. Its one argument is processTable.since.
func runWatchdog(args []string) {
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	leaders := readLeaders(bufio.NewReader(os.Stdin))
	var own guard
	own.table.since, _ = strconv.ParseInt(args[0], 10, 64)
	var ends sync.WaitGroup
	for mark, leader := range leaders {
		orphaned := &tree{guard: &own, mark: mark, leader: leader}
		ends.Go(orphaned.end)
	}
	ends.Wait()
}

// readLeaders reads until the pipe closes, and returns the leader of each tree that is left, by its mark.
func readLeaders(pipe *bufio.Reader) map[string]int {
	leaders := map[string]int{}
	for {
		var mark string
		var leader int
		if _, err := fmt.Fscanln(pipe, &mark, &leader); err != nil {
			return leaders
		}
		if leader == released {
			delete(leaders, mark)
		} else {
			leaders[mark] = leader
		}
	}
}
