package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// ServeStdio serves the one client at the other end of in and out, a message a line. At the end of
// input it answers the calls in flight and returns. When ctx ends it drains them; a read of in may
// then still be pending, since a standard input cannot be interrupted.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	callCtx, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	p := &pipe{server: s, ctx: callCtx, lines: jsonrpc.NewLineReader(in), inputEnded: make(chan error, 1), turn: make(chan struct{})}
	p.from = sender{session: newSession("stdio", owner{}), out: &outbox{wire: pipeWire{out, abort}, framing: framing{after: "\n"}}}
	p.handshakeDone = make(chan struct{})
	p.endHandshake = sync.OnceFunc(func() { close(p.handshakeDone) })
	detach := s.catalog.Roots().Attach(p.askForRoots)
	defer detach()
	stopEvents := s.forwardEvents(p.from.session, func() *catalog.Caller { return new(catalog.Caller) }, p.from.out)
	go p.takeTurns()

	var err error
	select {
	case err = <-p.inputEnded:
		p.from.session.end() // no answer to a question can come now
		select {
		case <-s.calls.whenIdle():
		case <-ctx.Done():
		}
	case <-ctx.Done():
		defer p.from.session.end()
	case <-callCtx.Done():
		defer p.from.session.end()
	}
	stopEvents()
	_ = s.drain(context.WithoutCancel(ctx)) // it has logged the calls that it cancelled
	p.stop()
	return errors.Join(err, context.Cause(callCtx))
}

// pipe is a connection over stdio.
type pipe struct {
	server     *Server
	ctx        context.Context
	from       sender
	lines      *jsonrpc.LineReader
	inputEnded chan error

	turn   chan struct{} // tells a spare goroutine to read
	spares atomic.Int32

	handshakeDone chan struct{}
	endHandshake  func() // closes handshakeDone once

	mu      sync.Mutex
	stopped bool
	busy    sync.WaitGroup
}

// maxSpares is how many goroutines wait for a turn to read. They are kept because a new one must grow
// its stack, which takes a tenth of a small call's time.
const maxSpares = 8

func (p *pipe) takeTurns() {
	for p.read() {
		if !p.waitForTurn() {
			return
		}
	}
}

func (p *pipe) waitForTurn() bool {
	defer p.spares.Add(-1)
	if p.spares.Add(1) > maxSpares {
		return false
	}
	select {
	case <-p.turn:
		return true
	case <-p.ctx.Done():
		return false
	}
}

func (p *pipe) passTurn() {
	select {
	case p.turn <- struct{}{}:
	default:
		go p.takeTurns()
	}
}

// read takes lines until one needs work. It then passes the reading on and does that work itself, so
// that the call need not wait for another thread to wake. It returns false once reading has ended.
func (p *pipe) read() bool {
	for {
		line, err := p.lines.Next()
		tooLong, isTooLong := errors.AsType[*jsonrpc.TooLongError](err)
		if err != nil && !isTooLong {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			p.inputEnded <- err
			return false
		}
		if !isTooLong && len(bytes.TrimSpace(line.Bytes)) == 0 {
			line.Release()
			continue
		}
		if !p.enter() {
			return false
		}
		d := p.receive(line, tooLong)
		hasWork := d.hasWork()
		if hasWork {
			p.passTurn()
		}
		_ = d.answerOn(p.from.out) // pipeWire has already ended the calls if this fails
		p.busy.Done()
		if hasWork {
			return true
		}
	}
}

func (p *pipe) receive(line *buffer.Buffer, tooLong *jsonrpc.TooLongError) *delivery {
	d := p.server.newDelivery(p.from)
	if tooLong != nil {
		start, _ := jsonrpc.Parse(tooLong.Start) // cut short, but it may have the id
		failure := &jsonrpc.Error{Code: jsonrpc.InvalidRequest, Message: tooLong.Error()}
		d.calls = []*call{{delivery: d, reply: failed(http.StatusRequestEntityTooLarge, start.ID, failure)}}
		return d
	}
	d.parse(line)
	if err := d.memory.Reserve(len(line.Bytes)); err != nil {
		d.refuse(http.StatusServiceUnavailable, err)
	}
	d.admit(p.ctx)
	p.noteRootsMessages(d)
	return d
}

// enter counts a delivery that stop will wait for. It returns false if the pipe has stopped.
func (p *pipe) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped {
		p.busy.Add(1)
	}
	return !p.stopped
}

// stop waits for the last replies, but not for a client that has stopped reading them.
func (p *pipe) stop() {
	p.mu.Lock()
	p.stopped = true
	p.mu.Unlock()
	written := make(chan struct{})
	go func() {
		p.busy.Wait()
		p.from.out.close()
		close(written)
	}()
	select {
	case <-written:
	case <-time.After(shutdownGrace):
	}
}

// pipeWire ends all calls at the first write that fails. Otherwise a call that keeps reporting progress would outlive a dead client.
type pipeWire struct {
	out   io.Writer
	abort context.CancelCauseFunc
}

func (w pipeWire) Write(data []byte) (int, error) {
	n, err := w.out.Write(data)
	if err != nil {
		w.abort(fmt.Errorf("cannot write to the client: %w", err))
	}
	return n, err
}

func (pipeWire) flush() error { return nil }
