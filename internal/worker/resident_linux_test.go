//go:build !race

package worker

import (
	"errors"
	"syscall"
	"testing"
)

func TestOneHugeCopyIsStoppedEarly(t *testing.T) {
	pool := newPool(t, 1, 1<<30)
	mustRun(t, pool, "pid")
	cmd := pool.idle[0].cmd
	_, err := run(t.Context(), pool, Task{Limits: Limits{Memory: 16 << 20, CPU: roomy.CPU}}, "fill one string", nil)
	if !errors.Is(err, ErrMemoryLimit) {
		t.Fatalf("got %v", err)
	}
	if peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10; peak > 1500 {
		t.Errorf("the worker reached %d MiB", peak)
	}
}
