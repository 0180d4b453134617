package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const eventStream = "text/event-stream"

// Credentials prove who we are to a remote server. A *credential.Remote is one.
type Credentials interface {
	// RoundTripper sends a request with the credentials. It renews them if they are refused.
	http.RoundTripper
	// LoginAdvice returns how to sign in if that could mend a failed reply, or else nil.
	LoginAdvice(*http.Response) error
	// Hint says what to change after a reply with the status 401 or 403. It is empty for any other.
	Hint(*http.Response) string
	// TLSAdvice says what to change after a failed request. It is empty unless TLS was at fault.
	TLSAdvice(error) string
	// Close frees the connections. The credentials can still be used.
	Close()
}

// Dial connects to a server over HTTP. ctx bounds the handshake.
func Dial(ctx context.Context, to config.Remote, opts Options) (*Client, error) {
	if to.Transport == config.TransportSSE {
		return dialSSE(ctx, to, opts)
	}
	c, err := dialStreamable(ctx, to, opts)
	if to.Transport == config.TransportAuto && mayBeWrongProtocol(err) {
		if c, sseErr := dialSSE(ctx, to, opts); !mayBeWrongProtocol(sseErr) {
			return c, sseErr
		}
	}
	return c, err
}

// remote is what both HTTP transports share.
type remote struct {
	client *Client
	url    string
	http   *http.Client
}

func newRemote(to config.Remote, opts Options) remote {
	// The credentials are for this origin alone, and a GET cannot stand for a message.
	sender := &http.Client{Transport: opts.Credentials, CheckRedirect: httpclient.Redirects{KeepMethod: true}.Check}
	return remote{client: newClient(opts), url: to.URL, http: sender}
}

func (*remote) stalled(time.Duration) bool { return false }

// send makes a request with the credentials and the given headers.
func (r *remote) send(ctx context.Context, method, address string, header http.Header, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, errors.New("has a URL that cannot be used")
	}
	req.Header.Set("User-Agent", "duckfly-mcp/"+r.client.opts.Version)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, values := range header {
		req.Header[name] = values
	}
	resp, err := r.http.Do(req)
	if err == nil {
		return resp, nil
	}
	err = httpclient.WithoutURL(err)
	switch {
	case lacksToken(err):
		return nil, fmt.Errorf("has no usable token: %w", err)
	case r.client.opts.Credentials.TLSAdvice(err) != "":
		return nil, fmt.Errorf("could not be reached: %w; %s", err, r.client.opts.Credentials.TLSAdvice(err))
	case isRedirected(err):
		return nil, fmt.Errorf(`has moved: %w; check the entry's "url"`, err)
	case isDown(err):
		return nil, fmt.Errorf("could not be reached: %w", err)
	}
	return nil, fmt.Errorf("broke the connection: %w", err)
}

// postTo waits out a 429, which says that the server did not act on the message. A call that has ended
// meanwhile is not sent again. call is nil for a notification or a response.
func (r *remote) postTo(ctx context.Context, call *Call, address string, header http.Header, message []byte) (*http.Response, error) {
	if isRepeatable(call, message) {
		httpclient.MarkRead(header)
	}
	call.setDelayed(true)
	retrier, err := backoff.Start(ctx, r)
	if err != nil {
		return nil, err
	}
	defer retrier.EndTurn()
	for call.setDelayed(false) {
		resp, err := r.send(ctx, http.MethodPost, address, header, bytes.NewReader(message))
		if err != nil || resp.StatusCode < http.StatusMultipleChoices {
			return resp, err
		}
		refusal := r.readRefusal(resp)
		if resp.StatusCode == http.StatusTooManyRequests && call.setDelayed(true) && retrier.AfterLimit(ctx, resp.Header) {
			continue
		}
		if after := resp.Header.Get("Retry-After"); after != "" && refusal.hint == "" {
			refusal.hint = fmt.Sprintf("its Retry-After is %.40q", after)
		}
		return nil, refusal
	}
	return nil, context.Canceled
}

// isRepeatable reports whether a message changes nothing if it arrives twice. The second POST of a connection is
// always such a one, and so skips the pause by which the HTTP client learns whether a server keeps its connections.
func isRepeatable(call *Call, message []byte) bool {
	if call == nil {
		return bytes.Equal(message, initializedNotification())
	}
	switch call.method {
	case mcp.MethodServerDiscover, mcp.MethodInitialize, mcp.MethodSubscriptionsListen,
		mcp.MethodToolsList, mcp.MethodPromptsList, mcp.MethodResourcesList, mcp.MethodResourcesTemplatesList:
		return true
	default:
		return false
	}
}

// failPost ends a call whose POST failed, and the connection too if the server is gone.
func (r *remote) failPost(call *Call, err error) {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	failure, hasStatus := errors.AsType[*statusError](err)
	refused := hasStatus && failure.status < http.StatusInternalServerError
	if answered || refused || lacksToken(err) || isRedirected(err) || isDown(err) {
		r.client.fail(call, err)
	} else {
		r.client.fail(call, call.unanswered(err))
	}
	if isDown(err) {
		r.client.endIfIdle(err)
	}
}

// isDown reports whether a request could not be sent at all, for a reason other than our own impatience.
func isDown(err error) bool {
	_, notSent := errors.AsType[*httpclient.NotSentError](err)
	return notSent && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded)
}

// lacksToken reports whether a request was not carried out, since no token could be had for it.
func lacksToken(err error) bool {
	_, ok := errors.AsType[*credential.TokenError](err)
	return ok
}

// isUnauthorized reports whether the server refused a request for its credentials.
func isUnauthorized(err error) bool {
	failure, ok := errors.AsType[*statusError](err)
	return ok && httpclient.IsRefusal(failure.status)
}

// isRedirected reports whether the server answered with a redirect that is not safe to follow.
func isRedirected(err error) bool {
	_, ok := errors.AsType[*httpclient.RedirectError](err)
	return ok
}

func mediaType(resp *http.Response) string {
	name, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return name
}

func isEventStream(resp *http.Response) bool {
	return resp.StatusCode == http.StatusOK && mediaType(resp) == eventStream
}

// statusError is an HTTP reply that is not a success.
type statusError struct {
	status int
	reply  jsonrpc.Message // if the body is one
	login  error           // how to sign in, if that could help
	hint   string          // what else to change, or when to try again
}

// readRefusal reads and closes the body of a failed reply.
func (r *remote) readRefusal(resp *http.Response) *statusError {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	reply, _ := jsonrpc.Parse(body)
	return &statusError{resp.StatusCode, reply, r.client.opts.Credentials.LoginAdvice(resp), r.client.opts.Credentials.Hint(resp)}
}

func (e *statusError) Unwrap() error { return e.login }

func (e *statusError) Error() string {
	text := fmt.Sprintf("answered HTTP %d %s", e.status, http.StatusText(e.status))
	if message := rawjson.String(rawjson.Get(e.reply.Error, "message")); message != "" {
		text += fmt.Sprintf(" (%.500s)", message)
	}
	switch {
	case e.login != nil:
		text += ": " + e.login.Error()
	case e.hint != "":
		text += "; " + e.hint
	case e.status == http.StatusNotFound || e.status == http.StatusMethodNotAllowed || e.status < http.StatusBadRequest:
		text += `; check the entry's "url"`
	}
	return text
}

// mayBeWrongProtocol reports whether a server's refusal may only mean that it speaks another transport or era.
func mayBeWrongProtocol(err error) bool {
	failure, ok := errors.AsType[*statusError](err)
	return ok && (failure.status == http.StatusBadRequest || failure.status == http.StatusNotFound || failure.status == http.StatusMethodNotAllowed)
}

// readEventsFrom is readEvents for one connection of a stream that can be resumed. It moves position along.
func (r *remote) readEventsFrom(position *jsonrpc.StreamPosition, body io.Reader, via *Call, after func()) error {
	events := jsonrpc.NewEventReader(body)
	events.Position = *position
	err := r.readEvents(events, via, after)
	*position = events.Position
	return err
}

// readEvents hands each message of a stream to the client, and calls after once it has.
func (r *remote) readEvents(events *jsonrpc.EventReader, via *Call, after func()) error {
	for {
		name, data, err := events.Next()
		switch {
		case err == nil && name == "message":
			r.client.receive(data, via)
			after()
		case err == nil:
			data.Release()
		case !r.client.handleTooLong(err, via):
			return err
		}
	}
}
