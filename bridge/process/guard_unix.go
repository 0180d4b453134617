//go:build unix

package process

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// guard makes sure that children end when this program does, through a watchdog process.
type guard struct {
	table processTable

	mu       sync.Mutex
	watchdog *watchdog
	trees    map[*tree]struct{}
}

func (g *guard) start(cmd *exec.Cmd) (*tree, error) {
	t := &tree{guard: g, mark: rand.Text()}
	cmd.Env = append(cmd.Env, markVariable+"="+t.mark)
	// In a session of its own, a child gets no Ctrl-C from our terminal, and cannot hang on it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	// The watchdog learns the mark first, so that it finds the child if we die during the start.
	if err := g.register(t, 0); err != nil {
		g.unregister(t)
		return nil, fmt.Errorf("its watchdog cannot run: %s", err.Error()) // Wrapped, it could be taken for a missing command.
	}
	if err := cmd.Start(); err != nil {
		g.unregister(t)
		return nil, err
	}
	_ = g.register(t, cmd.Process.Pid) // If the watchdog cannot be replaced now, the next start tries again.
	return t, nil
}

// register tells the watchdog of a tree. If there is no watchdog, or it was killed, it starts
// one and tells it of every tree.
func (g *guard) register(t *tree, leader int) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.trees == nil {
		g.trees = map[*tree]struct{}{}
		g.table.since = ownStart()
	}
	t.leader = leader
	g.trees[t] = struct{}{}
	if g.watchdog != nil && g.watchdog.watch(t) == nil {
		return nil
	}
	g.stopWatchdog()
	started, err := startWatchdog(g.table.since)
	if err != nil {
		return err
	}
	g.watchdog = started
	for t := range g.trees {
		_ = g.watchdog.watch(t)
	}
	return nil
}

func (g *guard) unregister(t *tree) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.trees, t)
	if len(g.trees) == 0 {
		g.stopWatchdog()
	}
	if g.watchdog != nil {
		g.watchdog.release(t)
	}
}

func (g *guard) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopWatchdog()
}

func (g *guard) stopWatchdog() {
	if g.watchdog != nil {
		g.watchdog.kill()
		g.watchdog = nil
	}
}

// newPipe returns our end, which honours deadlines, and the child's.
func newPipe(toChild bool) (ours, theirs *os.File, err error) {
	r, w, err := os.Pipe()
	if toChild {
		return w, r, err
	}
	return r, w, err
}
