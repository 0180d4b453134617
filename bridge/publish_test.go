package bridge

import (
	"sync"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// A caller that has waited for a child asks for the publication next. That must show what it waited
// for, even if the change is still being made or another goroutine is publishing it.
func TestAStatusThatWasSeenIsInTheNextPublication(t *testing.T) {
	path := testkit.WriteFile(t, "mcp.json", `{"mcpServers":{"off":{"command":"none","disabled":true}}}`)
	b, err := New(Options{ConfigPath: path})
	if err != nil {
		t.Fatal(err)
	}
	c := b.children()[0]
	for round := range 5000 {
		before := c.status()
		var changing sync.WaitGroup
		changing.Go(func() {
			b.mu.Lock()
			c.turnOffLocked(before.settings, config.ReasonDisabled, "")
			b.mu.Unlock()
			b.publish()
		})
		<-before.replaced
		published := b.latest().statuses[0]
		changing.Wait()
		if published != c.status() {
			t.Fatalf("in round %d, the publication has the status from before the change", round)
		}
	}
}
