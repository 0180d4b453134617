// Package client speaks MCP to one server, in any revision, over a process's pipes, Streamable HTTP
// or HTTP+SSE. Payloads stay raw, so what a server says can be passed on byte for byte.
package client

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
)

// ErrNotSent reports that the connection had ended before a request could leave, so that it is safe
// to send it on another.
var ErrNotSent = errors.New("the connection has ended")

// errClosed is how calls in flight end at Close.
var errClosed = errors.New("was stopped")

// Options configure a Client. The functions must not block.
type Options struct {
	// Version is the program's version, which the client tells the server.
	Version string
	// Credentials carry every request to a remote server. Dial needs them.
	Credentials Credentials
	// Timeout bounds each request that the client makes by itself.
	Timeout time.Duration
	// OnChanged is told that a list may have changed. Resources stands for the templates too.
	OnChanged func(catalog.Kind)
	// OnUpdated is told of a change to a subscribed resource. It must not keep params.
	OnUpdated func(uri string, params jsontext.Value)
	// OnText gets what no caller will see, such as a log line on stdout.
	OnText func(source, text string)
	// OnTimeout, if not nil, is told that a caller's request got no reply or progress in time. It is called with
	// the client locked, so it must not use the client.
	OnTimeout func()
	// OnWarning, if not nil, is told once of each fault of the server that its user should know of.
	OnWarning func(text string)
	// OneCaller promises that every request comes from one account, so that those with no session are one client's.
	OneCaller bool
	// Apps declares that callers may show MCP Apps, which some servers offer only then.
	Apps bool
	// Roots, if not nil, answers the server's requests for roots while the bridge has only one client.
	Roots *catalog.Roots
}

// A link carries messages to the server, and hands what comes back to Client.receive.
type link interface {
	// request sends a call's message, which it then owns. It does not wait for the server.
	// The request outlives ctx, which only says how long a rate limit may be waited out.
	request(ctx context.Context, call *Call, req *Request, message *buffer.Buffer)
	// tell sends a notification or a response.
	tell(ctx context.Context, message []byte) error
	// stalled reports whether the server has taken no input for this long, though there is some.
	stalled(time.Duration) bool
	// close frees the link, once the client's context has ended.
	close()
}

// Client is a connection to a server. It is safe for concurrent use. Its errors read as the rest
// of a sentence that starts with the server's name, and never hold the URL.
type Client struct {
	opts   Options
	link   link
	ctx    context.Context // ends with the connection
	cancel context.CancelCauseFunc
	tasks  sync.WaitGroup

	stopWatchingRoots func()
	// tryOldEra, if not nil, starts the one attempt to add the old era, and returns a channel that its end closes.
	tryOldEra func() <-chan struct{}

	identity  jsontext.Value
	server    atomic.Pointer[server]
	logLevel  atomic.Int32 // how many log levels the server was asked for
	lastID    atomic.Int64
	taskTools atomic.Pointer[map[string]bool] // the tools that require tasks

	mu                sync.Mutex
	calls             map[int64]*Call
	abandoned         map[int64]abandoned
	questions         map[string]*Question // open ones, by the server's id
	subscriptions     map[string]context.CancelFunc
	openRootsRequests int
	// needsModern holds the tools and prompts that a server of both eras offers in only one, and says which.
	needsModern   map[mcp.MCPMethod]map[string]bool
	headerSchemas map[string]jsontext.Value    // by tool: the input schemas that have header annotations
	staleAt       [catalog.KindCount]time.Time // by kind of list; zero for one that does not expire
	warned        map[string]bool
	timer         *time.Timer // one for the deadlines of all calls
	timerAt       time.Time   // zero when it is not set
}

func newClient(opts Options) *Client {
	c := &Client{
		opts: opts, identity: identity(opts.Version),
		calls: map[int64]*Call{}, abandoned: map[int64]abandoned{},
		questions: map[string]*Question{}, subscriptions: map[string]context.CancelFunc{},
		needsModern: map[mcp.MCPMethod]map[string]bool{}, warned: map[string]bool{},
		stopWatchingRoots: func() {},
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.server.Store(&server{})
	c.timer = time.AfterFunc(time.Hour, c.expire)
	c.timer.Stop()
	if opts.Roots != nil {
		c.stopWatchingRoots = opts.Roots.Watch(c.rootsChanged)
	}
	return c
}

// Done is closed when the connection has ended. The owner must still Close it.
func (c *Client) Done() <-chan struct{} { return c.ctx.Done() }

// Err says why the connection ended.
func (c *Client) Err() error { return context.Cause(c.ctx) }

// Close fails the calls in flight, ends the connection and its process, and waits for both.
func (c *Client) Close() {
	c.stopWatchingRoots()
	c.end(errClosed)
	c.link.close()
	c.tasks.Wait()
}

func (c *Client) end(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(cause)
}

func (c *Client) endLocked(cause error) {
	c.cancel(cause)
	c.timer.Stop()
	for _, call := range c.calls {
		c.finishLocked(call, catalog.Result{}, call.unanswered(c.Err()))
	}
}

// endIfIdle ends a connection that seems dead, unless a caller's call is in flight that may still be answered.
func (c *Client) endIfIdle(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endIfIdleLocked(cause)
}

func (c *Client) endIfIdleLocked(cause error) {
	for _, call := range c.calls {
		if call.origin.isCaller {
			return
		}
	}
	c.endLocked(cause)
}

// spawn runs task unless the connection has ended. Close waits for it.
func (c *Client) spawn(task func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spawnLocked(task)
}

func (c *Client) spawnLocked(task func()) {
	if c.ctx.Err() == nil {
		c.tasks.Go(task)
	}
}

// tellLocked sends a notification or a response in the background.
func (c *Client) tellLocked(message []byte) {
	c.spawnLocked(func() {
		ctx, cancel := context.WithTimeout(c.ctx, c.opts.Timeout)
		defer cancel()
		if err := c.link.tell(ctx, message); err != nil {
			c.opts.OnText("connection", err.Error())
		}
	})
}

// warnOnce passes a warning on, unless one about that subject has been given before.
func (c *Client) warnOnce(subject, text string) {
	c.mu.Lock()
	isNew := !c.warned[subject]
	c.warned[subject] = true
	c.mu.Unlock()
	if isNew && c.opts.OnWarning != nil {
		c.opts.OnWarning(text)
	}
}

// reopen runs a stream that should stay open. Each time that it ends with again, it is run anew after a
// growing pause, which is at least the retry that the server asked for.
func reopen(ctx context.Context, stream func() (again bool, retry time.Duration)) {
	const shortest, longest = 100 * time.Millisecond, 30 * time.Second
	for pause := shortest; ; pause = min(2*pause, longest) {
		began := time.Now()
		again, retry := stream()
		if time.Since(began) > max(pause, time.Second) {
			pause = shortest
		}
		if !again || !backoff.Sleep(ctx, max(pause, retry)) {
			return
		}
	}
}
