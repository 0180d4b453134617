package heap

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func TestPooledBuffersGoBackToTheSystemAfterABurst(t *testing.T) {
	release()
	rest := heldBytes()
	t.Cleanup(Manage(20 * time.Millisecond))
	var burst []*buffer.Buffer
	for range 40 {
		burst = append(burst, buffer.Get(8<<20))
		runtime.GC()
	}
	if held := heldBytes(); held < rest+320<<20 {
		t.Fatalf("the burst holds only %d bytes", held)
	}
	// Slow clients hold their replies through releases, and then free them without a collection.
	before := collections()
	testkit.Eventually(t, "three releases have been tried", func() bool { return collections() >= before+6 })
	for _, b := range burst {
		b.Release()
	}
	testkit.Eventually(t, "the memory is given back", func() bool { return heldBytes() < rest+8<<20 })
}

func collections() int64 {
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	return stats.NumGC
}

func TestFrequentCollectionsRaiseTheHeapGoal(t *testing.T) {
	release()
	t.Cleanup(Manage(time.Hour))
	testkit.Eventually(t, "the goal is raised", func() bool {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.NextGC > 2*ballastBytes
	})
}
