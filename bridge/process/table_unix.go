//go:build unix

package process

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"time"
)

// identity tells a process from a later one with the same id.
type identity struct {
	pid     int
	started int64
}

// processInfo describes a live process.
type processInfo struct {
	identity
	parent, group, session int
	// mark is the value of markVariable, if any.
	mark string
}

// listing is the process table at one moment.
type listing struct {
	processes []processInfo
	children  map[int][]processInfo
}

// processTable lists processes. Callers that ask together share one listing, so that
// stopping hundreds of children does not read the table hundreds of times.
type processTable struct {
	// since is when the program that starts the children began, on the process table's clock.
	since int64

	mu       sync.Mutex
	listedAt time.Time
	last     listing
}

// list returns a listing that was begun after the call.
func (t *processTable) list() listing {
	asked := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.listedAt.After(asked) {
		t.listedAt = time.Now()
		t.last = listing{processes: listProcesses(t.since), children: map[int][]processInfo{}}
		for _, info := range t.last.processes {
			t.last.children[info.parent] = append(t.last.children[info.parent], info)
		}
	}
	return t.last
}

// markIn picks the mark out of a NUL-separated environment, and keeps nothing else of it.
func markIn(environ []byte) string {
	for entry := range bytes.SplitSeq(environ, []byte{0}) {
		if value, ok := bytes.CutPrefix(entry, []byte(markVariable+"=")); ok {
			return string(value)
		}
	}
	return ""
}

// candidates drops the processes that no child of ours can have started, so that
// their environments are never opened: those begun before since, and those whose
// session leader began before since.
func candidates(all []processInfo, since int64) []processInfo {
	started := make(map[int]int64, len(all))
	for _, info := range all {
		started[info.pid] = info.started
	}
	self := os.Getpid()
	return slices.DeleteFunc(all, func(info processInfo) bool {
		leaderStarted, hasLeader := started[info.session]
		return info.pid == self || info.started < since || hasLeader && leaderStarted < since
	})
}
