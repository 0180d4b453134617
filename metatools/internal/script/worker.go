package script

import (
	"errors"
	"sync"
	"time"

	"github.com/dop251/goja"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// A worker takes over here rather than in main, so that scripts work in every program that imports this package.
func init() { job.Serve(runScript) }

// runScript is the worker's side of one script.
func runScript(conn *worker.Conn) (worker.Frame, error) {
	frame, err := conn.Receive()
	if err != nil {
		return worker.Frame{}, err
	}
	var given start
	if err := decode(frame.Payload, &given); err != nil {
		return worker.Frame{}, err
	}
	e := newEngine(conn)
	finished := make(chan struct{})
	var limiter sync.WaitGroup
	limiter.Go(func() { limitCPU(e.vm, time.Duration(given.CPU), finished) })
	outcome := e.run(newSource(given.Code))
	close(finished)
	limiter.Wait()

	if err := conn.Send(worker.Frame{Kind: endFrame}); err != nil {
		return worker.Frame{}, err
	}
	return worker.Frame{Kind: outcomeFrame, Payload: rawjson.Marshal(outcome)}, e.inbox.skipToEnd()
}

// limitCPU interrupts vm once this process has used limit more of the processor.
func limitCPU(vm *goja.Runtime, limit time.Duration, finished <-chan struct{}) {
	deadline := worker.CPUTime() + limit
	ticker := time.NewTicker(limit / 100)
	defer ticker.Stop()
	for worker.CPUTime() < deadline {
		select {
		case <-finished:
			return
		case <-ticker.C:
		}
	}
	vm.Interrupt(errors.New(cpuLimitMessage(limit)))
}
