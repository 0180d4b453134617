package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/process"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// Attach speaks to a process on its stdin and stdout, and takes over stopping it. ctx bounds the handshake.
func Attach(ctx context.Context, child *process.Process, opts Options) (*Client, error) {
	c := newClient(opts)
	p := &pipe{client: c, child: child, wake: make(chan struct{}, 1)}
	c.link = p
	ctx, p.failHandshake = context.WithCancelCause(ctx)
	defer p.failHandshake(nil)
	c.tasks.Go(p.write)
	c.tasks.Go(p.read)
	if err := c.findEra(ctx); err != nil {
		if c.Err() == nil { // otherwise the child has ended, and err says why
			err = withStderr(p.explainSilence(err), child)
		}
		c.Close()
		return nil, err
	}
	c.followLists()
	return c, nil
}

// pipe is the stdio transport. Callers only queue their messages, so a child that stops reading
// holds up nobody, and calls that arrive together leave in one write.
type pipe struct {
	client *Client
	child  *process.Process
	wake   chan struct{}

	failHandshake context.CancelCauseFunc // does nothing once the handshake is over
	hasWritten    atomic.Bool             // the child has written a line to stdout

	mu           sync.Mutex
	queue        *buffer.Buffer
	writingSince time.Time // zero between writes
}

var errBacklog = errors.New("is not reading its input, and 64 MiB already wait for it")

func (p *pipe) request(_ context.Context, call *Call, _ *Request, message *buffer.Buffer) {
	if err := p.enqueue(message); err != nil {
		p.client.fail(call, err)
	}
}

func (p *pipe) tell(_ context.Context, message []byte) error {
	return p.enqueue(&buffer.Buffer{Bytes: append(message, '\n')})
}

func (p *pipe) enqueue(message *buffer.Buffer) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queue == nil {
		p.queue = message
		select {
		case p.wake <- struct{}{}:
		default:
		}
		return nil
	}
	defer message.Release()
	if len(p.queue.Bytes) > jsonrpc.MaxMessageBytes {
		return errBacklog
	}
	p.queue.Grow(len(message.Bytes))
	p.queue.Bytes = append(p.queue.Bytes, message.Bytes...)
	return nil
}

func (p *pipe) dequeue() *buffer.Buffer {
	p.mu.Lock()
	defer p.mu.Unlock()
	batch := p.queue
	p.queue, p.writingSince = nil, time.Time{}
	if batch != nil {
		p.writingSince = time.Now()
	}
	return batch
}

func (p *pipe) write() {
	for {
		select {
		case <-p.client.Done():
			return
		case <-p.wake:
		}
		runtime.Gosched() // calls that are about to be queued then share this write
		for batch := p.dequeue(); batch != nil; batch = p.dequeue() {
			_, err := p.child.Write(batch.Bytes)
			batch.Release()
			if err != nil {
				p.child.Stop() // read then ends, and reports why
				return
			}
		}
	}
}

var errContentLength = errors.New(`frames its messages with "Content-Length" headers, as LSP does; MCP over stdio needs one JSON message a line`)

// watchFraming fails the handshake soon after a Content-Length header. It waits a moment, since a child
// that ends each message with a line break works in spite of its headers.
func (p *pipe) watchFraming(line []byte) {
	const header = "content-length:"
	if len(line) < len(header) || !bytes.EqualFold(line[:len(header)], []byte(header)) {
		return
	}
	p.client.spawn(func() {
		if backoff.Sleep(p.client.ctx, optionalTimeout) {
			p.failHandshake(errContentLength)
		}
	})
}

// explainSilence adds the likely causes to the error of a handshake that the child did not answer at all.
func (p *pipe) explainSilence(err error) error {
	if p.hasWritten.Load() {
		return err
	}
	return fmt.Errorf(`%w; it wrote no line to stdout, so it may be slow to start, lack a flag that selects stdio, or wait for "Content-Length" framing, which MCP does not use`, err)
}

func (p *pipe) read() {
	lines := jsonrpc.NewLineReader(p.child)
	for {
		line, err := lines.Next()
		if err != nil {
			if p.client.handleTooLong(err, nil) {
				continue
			}
			break
		}
		if server := p.client.server.Load(); !server.speaksOld() && !server.speaksNew {
			p.hasWritten.Store(true)
			p.watchFraming(line.Bytes)
		}
		p.client.receive(line, nil)
	}
	p.child.Stop()
	p.client.end(withStderr(fmt.Errorf("ended (%w)", p.child.Err()), p.child))
}

func (p *pipe) stalled(long time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.writingSince.IsZero() && time.Since(p.writingSince) >= long
}

func (p *pipe) close() { p.child.Stop() }

func withStderr(err error, child *process.Process) error {
	if tail := strings.TrimSpace(child.Stderr()); tail != "" {
		return fmt.Errorf("%w; its last lines on stderr:\n%s", err, tail)
	}
	return err
}
