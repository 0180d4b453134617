package soak_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// watched is a server whose use of the machine is read.
type watched struct {
	t      *testing.T
	server *testkit.Server
}

// metrics reads the server's figures over a connection that it does not leave open. It adds "workers" and
// "kept_files", and takes the latter out of the open descriptors. Both are 0 on a system with no /proc.
func (w watched) metrics() map[string]float64 {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}
	response, err := client.Get(w.server.Base + "/metrics")
	if err != nil {
		w.t.Error(err)
		return nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // a figure that is missing fails later
	figures := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		figures[name], _ = strconv.ParseFloat(value, 64)
	}
	figures["workers"], figures["kept_files"] = w.countInProc()
	figures["process_open_fds"] -= figures["kept_files"]
	return figures
}

func (w watched) countInProc() (children, keptFiles float64) {
	all, _ := procfs.AllProcs()
	for _, proc := range all {
		stat, _ := proc.Stat() // it may have ended
		if stat.PPID == w.server.Cmd.Process.Pid {
			children++
		}
		if proc.PID != w.server.Cmd.Process.Pid {
			continue
		}
		targets, _ := proc.FileDescriptorTargets()
		keptFiles = float64(strings.Count(strings.Join(targets, "\n"), "duckfly-kept-"))
	}
	return children, keptFiles
}

// liveHeap returns the MiB that the server cannot free. That shows a leak of a few bytes a call, which
// garbage hides in the resident size. It makes garbage until the collector has emptied the buffer pools.
func (w watched) liveHeap(makeGarbage func()) float64 {
	const collections = "go_gc_duration_seconds_count"
	// A busy server holds a block of this size to pace its collector. The rest of its heap is smaller.
	const ballast = 12 * mebibyte
	least, enough := math.Inf(1), w.metrics()[collections]+5
	for !w.t.Failed() {
		makeGarbage()
		figures := w.metrics()
		if figures["go_memstats_heap_alloc_bytes"] == 0 {
			w.t.Error("/metrics gives no memory figures")
		}
		least = min(least, figures["go_memstats_heap_alloc_bytes"])
		if figures[collections] >= enough {
			break
		}
	}
	if least > ballast {
		least -= ballast
	}
	return least / mebibyte
}

// awaitRest waits until each named figure is no higher than it was.
func (w watched) awaitRest(before map[string]float64, names ...string) {
	w.t.Helper()
	for _, name := range names {
		testkit.Eventually(w.t, fmt.Sprintf("%s is back at %v", name, before[name]), func() bool {
			now, isGiven := w.metrics()[name]
			return isGiven && now <= before[name]
		})
	}
}
