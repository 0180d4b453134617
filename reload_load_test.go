package duckfly_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first only moves what pools hold to their victim caches.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The modes take turns, since the heap is the process's.
func TestReloadsUnderLoad(t *testing.T) {
	const callers = 4
	reloads, warmUp := 250, 25
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		reloads, warmUp = 50, 20 // The race detector makes each one twenty times slower.
	}
	// Each version holds 200 KB, so keeping even one in twenty would pass this.
	const allowedGrowth = 2 << 20
	version := func(n int) string {
		return fmt.Sprintf(`{"openapi":"3.0.3","x-padding":"%s","paths":{"/read":{"get":{"operationId":"read"}},`+
			`"/write":{"post":{"operationId":"write","summary":"Handle the write"}},"/new":{"get":{"operationId":"version%d"}}}}`, strings.Repeat("x", 200_000), n)
	}
	for _, isBridge := range []bool{false, true} {
		t.Run(fmt.Sprint("bridge ", isBridge), func(t *testing.T) {
			api, path := newShop(t, "", false), testkit.WriteFile(t, "api.json", version(0))
			m := openMode(t, isBridge, entry{
				"openapi": path, "upstream": api.URL,
				"upstreamClientId": "id", "upstreamClientSecret": "canary-client-secret", "upstreamTokenUrl": api.URL + "/token",
			})
			m.log.isOff.Store(true)
			calls := [callers]struct{ tool, arguments, want string }{
				{m.name("read"), "{}", "reached"},
				{m.name("write"), "{}", "reached"},
				{m.pick("api__read", "bridge__read"), `{"tool":"` + m.name("read") + `"}`, "reached"},
				{m.pick("api__search", "bridge__list_server_tools"), `{"query":"write"}`, "Handle the write"},
			}
			var made atomic.Int64
			// Each reload runs while the callers make a few calls each.
			reloadUnderLoad := func(from, to int) {
				for n := from; n < to && !t.Failed(); n++ {
					save(t, path, version(n+1))
					var load sync.WaitGroup
					for _, c := range calls {
						load.Go(func() {
							for range 4 {
								made.Add(1)
								if text, ok := m.try(c.tool, c.arguments); !ok || !strings.Contains(text, c.want) {
									t.Errorf("during reload %d, %s gave %s", n, c.tool, text)
								}
							}
						})
					}
					err := m.Reload(t.Context())
					load.Wait()
					if err != nil {
						t.Fatal(err)
					}
					m.wantOperations(fmt.Sprintf("read version%d write", n+1))
				}
			}
			reloadUnderLoad(0, warmUp)
			heap, goroutines := liveHeap(), runtime.NumGoroutine()
			reloadUnderLoad(warmUp, warmUp+reloads)
			growth := liveHeap() - heap
			t.Logf("%d calls; the heap grew by %d KB; %d connections", made.Load(), growth>>10, api.connections.Load())
			if growth > allowedGrowth || runtime.NumGoroutine() > goroutines+50 {
				t.Errorf("the heap grew by %d bytes, and the goroutines from %d to %d", growth, goroutines, runtime.NumGoroutine())
			}
			if tokens, connections := api.tokens.Load(), api.connections.Load(); tokens != 1 || connections > 50 {
				t.Errorf("the API gave %d tokens on %d connections", tokens, connections)
			}
		})
	}
}
