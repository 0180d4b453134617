// Package script runs a caller's JavaScript or TypeScript in a worker process.
//
// A script has no network, files, environment or modules. All that it can do outside its worker is
// to send a Request to the Host, which runs in the server. The worker holds no credentials, and is
// killed if it passes a limit: goja has no memory limit, and cannot interrupt every loop.
package script

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// The limits of one script.
const (
	MaxCodeBytes = 1 << 20
	MaxCalls     = 10_000
	// MaxParallelCalls is how many requests the host gets at once. The rest wait in the worker.
	MaxParallelCalls = 8

	defaultCPU  = 10 * time.Second
	maxMemory   = 512 << 20
	maxLogBytes = 1 << 20
	// maxScripts is how many scripts run at once. Others wait their turn.
	maxScripts = 8
)

// Operation is the global through which a script asks something of its host.
type Operation string

// The operations.
const (
	Call        Operation = "call"
	FullRequest Operation = "request"
	Result      Operation = "result"
	Search      Operation = "search"
	// Page asks for the next page of a paginate or a listAll. Its value is {"items", "done"}.
	Page Operation = "page"
)

// Request is one use of such a global.
type Request struct {
	Operation Operation `json:"operation"`
	// Name is a tool's name, a result's id or a query.
	Name string `json:"name"`
	// Args is a compact object, or nil.
	Args jsontext.Value `json:"args,omitzero"`
	// Undefined names the arguments whose value was undefined. Args lacks them.
	Undefined []string `json:"undefined,omitempty"`
	// List is set for a Page.
	List *List `json:"list,omitzero"`
}

// List says which paginate or listAll asks for a page. Only its first request has Args and Rule.
type List struct {
	ID int `json:"id"`
	// Rule is the third argument as the script gave it, or nil.
	Rule jsontext.Value `json:"rule,omitzero"`
}

// Response is the host's answer.
type Response struct {
	// Value is checked JSON, or nil for null. With Error, it becomes the error's body.
	Value jsontext.Value `json:"-"`
	// Buffer, if not nil, is released once Value has been sent.
	Buffer *buffer.Buffer `json:"-"`
	// Error, if set, is thrown in the script, with Status.
	Error  string `json:"error,omitempty"`
	Status int    `json:"status,omitzero"`
}

// Host answers a script's requests, concurrently. ctx ends when the script does.
type Host func(ctx context.Context, req Request) Response

// Outcome is how a script ended.
type Outcome struct {
	// Value is what the script returned, or nil.
	Value jsontext.Value `json:"value,omitzero"`
	// Error is nil if the script succeeded.
	Error *Error `json:"error,omitzero"`
	// Shapes has the structure of the latest replies, by tool, if the script seems to have misread them.
	Shapes jsontext.Value `json:"shapes,omitzero"`
	Notes  []string       `json:"notes,omitempty"`
	Logs   []string       `json:"-"`
}

// Error is why a script failed.
type Error struct {
	Message string `json:"message"`
	// Line counts from 1 in the code as given, and Code is that line. Line is 0 if it is not known.
	Line int    `json:"line,omitzero"`
	Code string `json:"code,omitempty"`
	// Status and Body are those of the call that failed.
	Status int            `json:"status,omitzero"`
	Body   jsontext.Value `json:"body,omitzero"`
}

// Runner runs scripts. It is safe for concurrent use, and starts nothing before the first.
type Runner struct {
	pool *worker.Pool
	cpu  time.Duration
}

// NewRunner returns a runner with the usual limits.
func NewRunner() *Runner {
	return &Runner{pool: worker.NewPool(job, maxScripts, maxScripts*maxMemory), cpu: defaultCPU}
}

// Close stops the idle workers.
func (r *Runner) Close() { r.pool.Close() }

// Run returns once the script has ended and every call of host has returned. If ctx ends first,
// the script is killed, and the cause of ctx is its error.
func (r *Runner) Run(ctx context.Context, code string, host Host) Outcome {
	if len(code) > MaxCodeBytes {
		return Outcome{Error: &Error{Message: fmt.Sprintf("the code has %d bytes, and the limit is %d", len(code), MaxCodeBytes)}}
	}
	hostCtx, endRequests := context.WithCancel(ctx)
	c := &conversation{ctx: hostCtx, host: host, start: start{Code: code, CPU: int64(r.cpu)}, handoff: make(chan numberedRequest)}
	// The worker interrupts a script at the CPU limit, and can then name the line. This is for when it cannot.
	limits := worker.Limits{Memory: maxMemory, CPU: r.cpu + r.cpu/10}
	err := r.pool.Run(ctx, worker.Task{Limits: limits, Talk: c.talk})
	endRequests()
	close(c.handoff)
	c.answering.Wait()
	if err != nil {
		c.outcome = Outcome{Error: &Error{Message: r.explain(err)}}
	}
	c.outcome.Logs = c.logs
	return c.outcome
}

func (r *Runner) explain(err error) string {
	switch {
	case errors.Is(err, worker.ErrMemoryLimit):
		return fmt.Sprintf("the script was stopped at its memory limit of %d MiB; keep only the fields that you need of each reply", maxMemory>>20)
	case errors.Is(err, worker.ErrCPULimit):
		return cpuLimitMessage(r.cpu)
	}
	return err.Error()
}

func cpuLimitMessage(limit time.Duration) string {
	return fmt.Sprintf("the script was stopped at its limit of %v of CPU; look for an endless loop, or a regular expression that backtracks", limit)
}
