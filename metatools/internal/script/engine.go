package script

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// maxCallDepth turns endless recursion into an error, well before memory runs out.
const maxCallDepth = 10_000

var errNeverSettles = errors.New("the script waits for a promise that nothing can settle: no call and no timer is left")

// engine runs one script, in a runtime of its own. It is the script's event loop.
type engine struct {
	vm      *goja.Runtime
	conn    *worker.Conn
	inbox   inbox
	values  valueBuilder
	prelude preludeExports

	requests int                     // made so far
	queued   []*pendingRequest       // waiting for their turn
	inFlight map[int]*pendingRequest // sent to the host
	timers   timerQueue
	// unhandled has the rejected promises that have no handler yet, the oldest first.
	unhandled []*goja.Promise
	replies   recentReplies
	logBytes  int
}

// pendingRequest is a request whose promise is not settled.
type pendingRequest struct {
	numberedRequest
	resolve, reject func(any) error
	// caller is the stack where the script made it.
	caller []goja.StackFrame
}

func newEngine(conn *worker.Conn) *engine {
	vm := goja.New()
	e := &engine{vm: vm, conn: conn, inbox: inbox{conn: conn}, values: newValueBuilder(vm), inFlight: map[int]*pendingRequest{}}
	e.vm.SetParserOptions(parser.WithDisableSourceMaps) // for eval
	e.vm.SetMaxCallStackSize(maxCallDepth)
	e.vm.SetPromiseRejectionTracker(e.trackRejection)
	return e
}

func (e *engine) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		e.unhandled = append(e.unhandled, promise)
	} else if i := slices.Index(e.unhandled, promise); i >= 0 {
		e.unhandled = slices.Delete(e.unhandled, i, i+1)
	}
}

func (e *engine) run(code source) Outcome {
	program, failure := code.compile()
	if failure != nil {
		return Outcome{Error: failure}
	}
	value, err := e.evaluate(program)
	if err == nil {
		var outcome Outcome
		outcome, err = e.succeeded(code, value)
		if err == nil {
			return outcome
		}
	}
	return e.failed(code, err)
}

// evaluate runs the script until it has returned and no call is left, or until it throws.
func (e *engine) evaluate(program *goja.Program) (goja.Value, error) {
	if err := e.defineGlobals(); err != nil {
		return nil, err
	}
	started, err := e.vm.RunProgram(program)
	if err != nil {
		return nil, err
	}
	script, ok := started.Export().(*goja.Promise)
	if !ok {
		return nil, errors.New("SyntaxError: the code closes a bracket that it did not open")
	}
	for {
		hasCalls := len(e.queued)+len(e.inFlight) > 0
		switch {
		case script.State() == goja.PromiseStateRejected:
			return nil, thrownError{script.Result()}
		case hasCalls:
		case len(e.unhandled) > 0 && (script.State() == goja.PromiseStateFulfilled || e.timers.isEmpty()):
			return nil, thrownError{e.unhandled[0].Result()} // a call that failed must not pass unseen
		case script.State() == goja.PromiseStateFulfilled:
			return script.Result(), nil
		case e.timers.isEmpty():
			return nil, errNeverSettles
		}
		if err := e.step(); err != nil {
			return nil, err
		}
	}
}

// step waits for one response or timer, and runs what waits for it.
func (e *engine) step() error {
	if !e.inbox.hasResponse() { // the requests that several responses lead to leave together
		if err := e.sendQueued(); err != nil {
			return err
		}
	}
	var due <-chan time.Time
	if !e.timers.isEmpty() {
		due = time.After(time.Until(e.timers.next()))
	}
	response, err := e.inbox.next(due)
	switch {
	case err != nil:
		return err
	case response != nil:
		return e.settle(response)
	}
	_, err = e.timers.take()(goja.Undefined())
	return err
}

// sendQueued sends the requests that have their turn.
func (e *engine) sendQueued() error {
	var frames []worker.Frame
	for len(e.queued) > 0 && len(e.inFlight) < MaxParallelCalls {
		next := e.queued[0]
		next.Blocks = len(e.queued)+len(e.inFlight) == 1 && e.timers.isEmpty()
		e.queued = e.queued[1:]
		e.inFlight[next.ID] = next
		frames = append(frames, encodeRequest(next.numberedRequest))
	}
	return e.conn.Send(frames...)
}

// enqueue returns the promise of a request, which is sent when the script next waits.
func (e *engine) enqueue(req Request) *goja.Promise {
	const callerDepth = 4 // enough to get past the prelude's frames
	e.requests++
	if e.requests > MaxCalls {
		e.vm.Interrupt(fmt.Errorf("the script was stopped at its limit of %d calls; do the work in parts, or ask for larger pages", MaxCalls))
	}
	promise, resolve, reject := e.vm.NewPromise()
	e.queued = append(e.queued, &pendingRequest{numberedRequest{ID: e.requests, Request: req}, resolve, reject, e.vm.CaptureCallStack(callerDepth, nil)})
	return promise
}

func (e *engine) settle(r *numberedResponse) error {
	req := e.inFlight[r.ID]
	delete(e.inFlight, r.ID)
	value := e.values.build(r.Response.Value)
	if r.Response.Error == "" {
		e.replies.add(req.Request, r.Response.Value)
		return req.resolve(value)
	}
	thrown, err := e.prelude.callError(goja.Undefined(),
		e.vm.ToValue(r.Response.Error), e.vm.ToValue(r.Response.Status), value, e.vm.ToValue(formatStack(req.caller)))
	if err != nil {
		return err
	}
	return req.reject(thrown)
}

// log sends a line at once, so that it outlives a worker that is killed.
func (e *engine) log(line string) {
	if e.logBytes > maxLogBytes {
		return
	}
	const leastCost = 16 // bounds the number of empty lines
	e.logBytes += max(len(line), leastCost)
	if e.logBytes > maxLogBytes {
		line = fmt.Sprintf("(the log passed its limit of %d MiB, and the rest is dropped)", maxLogBytes>>20)
	}
	_ = e.conn.Send(worker.Frame{Kind: logFrame, Payload: []byte(line)}) // the next step finds a broken pipe
}
