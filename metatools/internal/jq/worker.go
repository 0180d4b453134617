package jq

import (
	"runtime/debug"

	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

const job worker.Job = "duckfly-mcp (jq)"

// The server sends a worker a filter and a value, and gets one frame back.
const (
	kindFilter worker.Kind = iota
	kindValue
	// kindValues is an array of the values of a filter that gave none or several.
	kindValues
	kindFailure
)

// largeInput is the size from which a run is long beside the cost of pausing the collector.
const largeInput = 128 << 10

func init() { job.Serve(serveFilter) }

// serveFilter is the worker's side of a run.
func serveFilter(conn *worker.Conn) (worker.Frame, error) {
	filter, err := conn.Receive()
	if err != nil {
		return worker.Frame{}, err
	}
	input, err := conn.Receive()
	if err != nil {
		return worker.Frame{}, err
	}
	if len(input.Payload) > largeInput {
		// Nearly all that a filter builds lives to its end. So the collector waits for the memory
		// limit, or for the next run, when nothing is alive.
		usual := debug.SetGCPercent(-1)
		defer debug.SetGCPercent(usual)
	}
	return evaluate(string(filter.Payload), input.Payload), nil
}
