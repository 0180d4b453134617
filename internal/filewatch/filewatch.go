// Package filewatch tells when files change. It polls their paths. Unlike change events, that follows
// any chain of symlinks and replaced folders, and works on network and container mounts.
package filewatch

import (
	"context"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
)

const (
	// The time between polls grows with the number of files, so that thousands of them cost as little as one.
	baseInterval    = 200 * time.Millisecond
	intervalPerFile = 2 * time.Millisecond

	// settleTime is how long the files must stay the same, so that a save in several steps can finish.
	settleTime = 40 * time.Millisecond
	// maxSettles bounds that wait for files that never stop changing.
	maxSettles = 25
	// maxWriteTime bounds the wait for a writer to close a file, so that one left open cannot block edits for good.
	maxWriteTime = 30 * time.Second

	// clockSlack allows for file times, which come from a coarser clock than time.Now.
	clockSlack = 10 * time.Millisecond
)

// Watcher follows a set of files. The zero value follows none. It is safe for concurrent use.
type Watcher struct {
	mu   sync.Mutex
	seen map[string]fs.FileInfo // nil for a file that is missing
	// isBehind is set if a file may have changed before it was first followed.
	isBehind bool
}

// Follow replaces the set of files. readAt is when the caller began to read them. A file that is new
// to the set counts as changed if it is missing, or was modified since then.
func (w *Watcher) Follow(paths []string, readAt time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	next := make(map[string]fs.FileInfo, len(paths))
	for _, path := range paths {
		info, isKnown := w.seen[path]
		if !isKnown {
			info, _ = os.Stat(path)
			if info == nil || info.ModTime().Add(clockSlack).After(readAt) {
				w.isBehind = true
			}
		}
		next[path] = info
	}
	w.seen = next
}

// Run calls changed, on its own goroutine, whenever a file may have changed. It returns when ctx ends.
func (w *Watcher) Run(ctx context.Context, changed func()) {
	for {
		if w.poll() {
			if !w.settle(ctx) {
				return
			}
			changed()
		}
		if !backoff.Sleep(ctx, w.interval()) {
			return
		}
	}
}

// poll reports whether any file differs from the last poll.
func (w *Watcher) poll() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	differs := w.isBehind
	w.isBehind = false
	for path, before := range w.seen {
		if now, _ := os.Stat(path); !sameVersion(before, now) {
			w.seen[path] = now
			differs = true
		}
	}
	return differs
}

// settle waits for the files to stop changing, and for their writers to close them, since half of a
// YAML file can be valid. It returns false if ctx ends first.
func (w *Watcher) settle(ctx context.Context) bool {
	deadline := time.Now().Add(maxWriteTime)
	for settles := 1; backoff.Sleep(ctx, settleTime); settles++ {
		isChanging := w.poll() && settles < maxSettles
		isWritten := w.hasWriter() && time.Now().Before(deadline)
		if !isChanging && !isWritten {
			return true
		}
	}
	return false
}

// hasWriter reports whether a program is known to have one of the files open for writing.
func (w *Watcher) hasWriter() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path, info := range w.seen {
		if info != nil && info.Mode().IsRegular() && atomicfile.IsOpenForWriting(path) {
			return true
		}
	}
	return false
}

func (w *Watcher) interval() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return baseInterval + time.Duration(len(w.seen))*intervalPerFile
}

// sameVersion takes nil for a file that is missing.
func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}
