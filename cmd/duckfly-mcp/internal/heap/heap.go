// Package heap adapts the garbage collector to a server's load, which comes in bursts. It affects
// the whole process, so the command uses it and the library does not.
package heap

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

const (
	// A server's live heap is a few megabytes, so under load the collector would run a hundred times a
	// second. A live block of this size makes it wait for that much more garbage. A higher GOGC would
	// instead multiply the heap of a large document.
	ballastBytes = 12 << 20
	// The process is busy when two collections come within this time.
	busyInterval = 250 * time.Millisecond
	// worthReleasing is the least that a release must free for another to follow it.
	worthReleasing = 1 << 20
	// burstBytes is how far above its smallest size the process must be for releases to go on although
	// they free nothing. Slow clients hold a burst's memory, and no collection tells when they have left.
	burstBytes = 16 << 20
)

// Manage works in the background until stop is called. While the process is busy it makes
// collections rarer. Once none has been needed for the time quiet, it gives free memory back to the
// system, which the runtime alone takes minutes to do.
func Manage(quiet time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	held := heldBytes()
	running.Go(func() { manage(ctx, quiet, held) })
	return func() {
		cancel()
		running.Wait()
	}
}

// manage lowers smallest whenever a release leaves the process with fewer bytes than that.
func manage(ctx context.Context, quiet time.Duration, smallest int64) {
	var ballast []byte
	defer func() { runtime.KeepAlive(ballast) }()
	var lastCollection time.Time
	isQuiet := time.After(quiet) // Starting has left garbage too.
	collected := nextCollection()
	for {
		select {
		case <-ctx.Done():
			return
		case <-collected:
			if ballast == nil && time.Since(lastCollection) < busyInterval {
				ballast = make([]byte, ballastBytes)
			}
			lastCollection, isQuiet = time.Now(), time.After(quiet)
		case <-isQuiet:
			ballast = nil
			freed := release()
			held := heldBytes()
			smallest = min(smallest, held)
			// What the burst began may still be ending, and free more.
			if freed >= worthReleasing || held > smallest+burstBytes {
				isQuiet = time.After(quiet)
			}
		}
		collected = nextCollection()
	}
}

// nextCollection returns a channel that is closed after the collector has next run.
func nextCollection() <-chan struct{} {
	collected := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(c chan struct{}) { close(c) }, collected)
	return collected
}

// release returns how many bytes it gave back to the system.
func release() int64 {
	before := heldBytes()
	runtime.GC() // A sync.Pool keeps its items through one collection.
	debug.FreeOSMemory()
	return before - heldBytes()
}

// heldBytes is the memory that the runtime has from the system.
func heldBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
