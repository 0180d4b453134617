package worker

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Limits bound one task. A worker checks them every 5 ms while it is busy, and exits when it is past one.
// It checks its memory again when the task ends.
type Limits struct {
	// Memory is the size of the worker's heap and stacks, in bytes.
	Memory int64
	// CPU is the processor time. Time spent waiting for the server does not count.
	CPU time.Duration
}

// The errors of a task that passed one of its Limits.
var (
	ErrMemoryLimit = errors.New("the worker passed its memory limit")
	ErrCPULimit    = errors.New("the worker passed its CPU limit")
)

// The exit codes by which a worker says why it stopped.
const (
	exitMemoryLimit = 81
	exitCPULimit    = 82
	exitServerGone  = 83
)

const (
	watchInterval = 5 * time.Millisecond
	// waitingInterval is for a task that only waits. The checks would otherwise use up its CPU limit.
	waitingInterval = 100 * time.Millisecond
)

func (l Limits) frame() Frame {
	payload, _ := binary.Append(nil, binary.BigEndian, l) // It cannot fail for fields of fixed size.
	return Frame{Payload: payload}
}

func parseLimits(frame Frame) (Limits, error) {
	var limits Limits
	_, err := binary.Decode(frame.Payload, binary.BigEndian, &limits)
	return limits, err
}

// watch ends this process if the task passes a limit, or if the server is gone.
func watch(server int, limits Limits) (stop func()) {
	debug.SetMemoryLimit(limits.Memory / 4 * 3) // Garbage is collected before it can count.
	cpuAtStart := CPUTime()
	cpu := cpuAtStart
	stopChecks := repeat(watchInterval, func() time.Duration {
		checkMemory(limits.Memory)
		cpuBefore := cpu
		cpu = CPUTime()
		switch {
		case cpu-cpuAtStart > limits.CPU:
			os.Exit(exitCPULimit)
		case os.Getppid() != server: // Windows keeps a dead parent's id, so there the CPU limit ends an orphan.
			os.Exit(exitServerGone)
		case cpu-cpuBefore < watchInterval/10:
			return waitingInterval
		}
		return watchInterval
	})
	return func() {
		stopChecks()
		checkMemory(limits.Memory) // A task can allocate gigabytes and end between two checks.
	}
}

// checkMemory ends this process if it uses more than limit.
func checkMemory(limit int64) {
	if inUse, _ := memoryUse(); inUse > limit {
		os.Exit(exitMemoryLimit)
	}
}

// repeat calls check after a delay, and again after each delay that check returns, until stop is
// called. For a quick task it only sets and stops a timer.
func repeat(delay time.Duration, check func() time.Duration) (stop func()) {
	stopped := make(chan struct{})
	timer := time.AfterFunc(delay, func() {
		for {
			next := check()
			select {
			case stopped <- struct{}{}:
				return
			case <-time.After(next):
			}
		}
	})
	return func() {
		if !timer.Stop() {
			<-stopped
		}
	}
}

// MemoryIsShort reports whether the task is close to the point from which the collector works to keep it
// under its memory limit.
func MemoryIsShort() bool {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() > samples[1].Value.Uint64()/4*3
}

// memoryUse returns the bytes of the heap's objects and the stacks, and all that the runtime holds
// and has not given back to the system.
func memoryUse() (inUse, resident int64) {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return size(0) + size(1), size(2) - size(3)
}
