package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
)

// hangupDelay is how long a terminal may still be open after the SIGHUP that announces its end.
const hangupDelay = 500 * time.Millisecond

// reloadOnHangup makes SIGHUP reload the server until stop is called. A terminal sends the same signal
// when it is closed. The returned context then ends, unless the program was started with nohup.
func reloadOnHangup(ctx context.Context, server *duckfly.Server) (_ context.Context, stop func()) {
	needsTerminal := !signal.Ignored(syscall.SIGHUP) && hasTerminal()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	ctx, cancel := context.WithCancel(ctx)
	hasLostTerminal := func() bool { return needsTerminal && !hasTerminal() }

	var tasks sync.WaitGroup
	tasks.Go(func() {
		var lookAgain <-chan time.Time
		for ctx.Err() == nil {
			hungUp := false
			select {
			case <-ctx.Done():
			case <-lookAgain:
			case <-hangups:
				hungUp, lookAgain = true, time.After(hangupDelay)
			}
			switch {
			case hasLostTerminal():
				cancel()
			case hungUp:
				tasks.Go(func() { _ = server.Reload(ctx) }) // It logs its failures.
			}
		}
	})
	// The signal stays caught, so that one more does not kill the program while it stops its children.
	return ctx, func() {
		cancel()
		tasks.Wait()
	}
}

// hasTerminal reports whether the process has a controlling terminal that is still open.
func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	_ = terminal.Close()
	return true
}
