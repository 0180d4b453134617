//go:build unix

package process

import (
	"sync"
	"syscall"
	"time"
)

// markVariable holds a random value in each child's environment. Descendants
// inherit it, so it finds those that detach from their parent and session.
const markVariable = "DUCKFLY_CHILD_ID"

const endPollInterval = 15 * time.Millisecond

// tree is a child and its descendants: every process in its group or session,
// every one with its mark, and whatever those have started.
type tree struct {
	guard *guard
	mark  string
	// leader is the child's id, and so its group's and session's. It is 0 before the start.
	leader int
	ending sync.Once

	mu sync.Mutex
	// known is the members at the last look, which stay members if their parents die.
	known map[identity]bool
}

// noteMembers records the members now, while their parents are alive to identify them.
func (t *tree) noteMembers() { t.members() }

func (t *tree) members() []processInfo {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := t.guard.table.list()
	var members []processInfo
	found := map[identity]bool{}
	add := func(info processInfo) {
		if !found[info.identity] {
			found[info.identity] = true
			members = append(members, info)
		}
	}
	for _, info := range all.processes {
		if info.mark == t.mark || t.known[info.identity] || t.leader > 0 && (info.group == t.leader || info.session == t.leader) {
			add(info)
		}
	}
	for i := 0; i < len(members); i++ { //nolint:intrange // members grows on the way
		for _, child := range all.children[members[i].pid] {
			// A nested bridge's watchdog ends by itself, once it has cleaned up.
			if child.mark != watchdogMark {
				add(child)
			}
		}
	}
	t.known = found
	return members
}

// end terminates the members, kills those that are left after stopGrace, and waits until they are gone.
func (t *tree) end() {
	t.ending.Do(func() {
		defer t.guard.unregister(t)
		alive := t.signal(syscall.SIGTERM)
		deadline := time.Now().Add(stopGrace)
		for alive && time.Now().Before(deadline) {
			time.Sleep(endPollInterval)
			alive = len(t.members()) > 0
		}
		// Repeating catches what was forked meanwhile. A process stuck in the kernel is not waited for.
		deadline = time.Now().Add(stopGrace)
		for t.signal(syscall.SIGKILL) && time.Now().Before(deadline) {
			time.Sleep(endPollInterval)
		}
	})
}

// signal reaches each member once, and reports whether there was any.
func (t *tree) signal(sig syscall.Signal) bool {
	members := t.members()
	if t.leader > 0 {
		_ = syscall.Kill(-t.leader, sig) // This reaches the whole group at once, even a process that has just been forked.
	}
	for _, info := range members {
		if t.leader == 0 || info.group != t.leader {
			_ = syscall.Kill(info.pid, sig)
		}
	}
	return len(members) > 0
}
