//go:build unix

package bridge_test

import (
	"context"
	"syscall"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/bridge"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

func TestAFrozenChildIsRestarted(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]func(*testing.T, *rig){
		"after a timeout": func(t *testing.T, r *rig) {
			contains(t, string(r.direct("a", "await_cancel", "{}")), "no reply or progress")
		},
		"after a cancelled call": func(t *testing.T, r *rig) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			_, err := r.Catalog().Lookup(catalog.Tools, "a__await_cancel").Handle(ctx, &catalog.Request{})
			equal(t, err, context.Canceled)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var log lockedBuffer
			r := start(t, servers{"a": testserver.Child()}, log.attach, bridge.ProbeBriefly)
			c := r.caller(t, false)
			frozen := c.pid("a")
			must(t, r.Wait(t.Context()))
			must(t, syscall.Kill(frozen, syscall.SIGSTOP))
			r.withShortTimeout(func() {
				call(t, r)
				awaitDeath(t, frozen)
			})
			equal(t, c.pid("a") == frozen, false)
			contains(t, log.String(), "did not answer a probe")
		})
	}
}
