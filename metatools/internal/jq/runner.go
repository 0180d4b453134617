package jq

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

const (
	// maxWorkers leaves room for ordinary filters beside a few that run into their time limit.
	maxWorkers = 8
	// defaultMaxBytes and leastMaxBytes are the default and the floor of Runner.MaxBytes.
	defaultMaxBytes = 512 * mebibyte
	leastMaxBytes   = 32 * mebibyte
)

// The limits of a run grow with the size of its input, so that any reply can be filtered.

func timeLimit(input int) time.Duration {
	return 5*time.Second + time.Duration(input/(2*mebibyte))*time.Second
}

// usualMemory is enough for most filters, and small enough for several to run at once. Where objects
// are small, it is their number that counts.
func usualMemory(input []byte) int64 {
	const perObject = 1200 // for itself, and for one that the filter makes of it
	objects := int64(bytes.Count(input, []byte("{")))
	return min(56*mebibyte+max(10*int64(len(input)), perObject*objects), memoryLimit(len(input)))
}

// memoryLimit allows for JSON that takes 40 times its size once it is decoded and iterated.
func memoryLimit(input int) int64 { return 128*mebibyte + 40*int64(input) }

func outputLimit(input int) int { return min(8*mebibyte+4*input, 64*mebibyte) }

// Runner runs filters. Its zero value is ready, and it is safe for concurrent use. Keep one for the
// whole process, since its bounds hold for all the filters that it runs.
type Runner struct {
	// MaxBytes bounds the memory of all running filters together. A filter waits for its turn when
	// too little is left. Zero means 512 MiB. It must not change after the first run.
	MaxBytes int64
	// MaxBytesName, if set, is how the user sets MaxBytes. An error gives it as the remedy.
	MaxBytesName string

	// timeLimit, if set, replaces the usual one.
	timeLimit time.Duration

	setUp sync.Once
	pool  *worker.Pool
}

func (r *Runner) maxBytes() int64 { return max(cmp.Or(r.MaxBytes, defaultMaxBytes), leastMaxBytes) }

func (r *Runner) workers() *worker.Pool {
	r.setUp.Do(func() { r.pool = worker.NewPool(job, maxWorkers, r.maxBytes()) })
	return r.pool
}

// Close stops the idle workers, which would otherwise end when they have been idle for a while, or with the program.
func (r *Runner) Close() { r.workers().Close() }

// Run applies f to input, which must be valid JSON. Pass a text body as a JSON string.
func (r *Runner) Run(ctx context.Context, f *Filter, input jsontext.Value) (Output, error) {
	var reply worker.Frame
	timeout := cmp.Or(r.timeLimit, timeLimit(len(input)))
	task := worker.Task{
		// The CPU limit is out of reach within the timeout. It ends a worker whose server has died.
		Limits:  worker.Limits{Memory: usualMemory(input), CPU: 3 * timeout},
		Timeout: timeout,
		Talk: func(conn *worker.Conn) error {
			err := conn.Send(worker.Frame{Kind: kindFilter, Payload: []byte(f.text)}, worker.Frame{Kind: kindValue, Payload: input})
			if err == nil {
				reply, err = conn.Receive()
			}
			return err
		},
	}
	err := r.workers().Run(ctx, task)
	// A filter has no effects, so one that needs more memory than usual can run again.
	if errors.Is(err, worker.ErrMemoryLimit) && task.Memory < min(r.maxBytes(), memoryLimit(len(input))) {
		task.Memory = memoryLimit(len(input))
		err = r.workers().Run(ctx, task)
	}
	switch {
	case err != nil:
		return Output{}, r.explain(err, task)
	case reply.Kind == kindFailure:
		return Output{}, errors.New(string(reply.Payload))
	case reply.Kind == kindValues:
		return Output{JSON: reply.Payload, Source: "[" + f.text + "]", IsSeries: true}, nil
	}
	return Output{JSON: reply.Payload, Source: f.text}, nil
}

// explain words the error of a task for the author of the filter.
func (r *Runner) explain(err error, task worker.Task) error {
	switch {
	case errors.Is(err, worker.ErrTimeout), errors.Is(err, worker.ErrCPULimit):
		return fmt.Errorf("the filter was stopped at its time limit of %v; look for an endless loop", task.Timeout)
	case !errors.Is(err, worker.ErrMemoryLimit):
		return err
	case task.Memory < r.maxBytes():
		return fmt.Errorf("the filter was stopped at its memory limit of %d MiB; build smaller values", task.Memory/mebibyte)
	}
	remedy := "build smaller values or ask for a smaller reply"
	if r.MaxBytesName != "" {
		remedy += ", or raise " + r.MaxBytesName
	}
	return fmt.Errorf("the filter was stopped at the memory limit for all filters, %d MiB; %s", r.maxBytes()/mebibyte, remedy)
}
