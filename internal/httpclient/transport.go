// Package httpclient is how the program sends HTTP requests: one transport, one redirect rule, and
// the checks on URLs that go with them.
package httpclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// idleTimeout spans a model's pauses, and stays under the four minutes of some load balancers.
	idleTimeout    = 3*time.Minute + 30*time.Second
	maxIdlePerHost = 1024
	maxHeaderBytes = 1 << 20
	// closeDelay is how long after a response a server may take to close the connection unannounced.
	closeDelay = 100 * time.Millisecond
)

// NotSentError is the failure of a request of which nothing left.
type NotSentError struct{ Cause error }

func (e *NotSentError) Error() string { return e.Cause.Error() }
func (e *NotSentError) Unwrap() error { return e.Cause }

// Transport is an http.RoundTripper that speaks HTTP/1.1 and HTTP/2, keeps its connections and
// honours the proxy variables. It repeats a read once if a kept connection breaks. It repeats a write
// only if nothing of it left, or if an HTTP/2 server turned it away unprocessed.
type Transport struct {
	// base is made when it is first needed, and isUsed is set from then on.
	base   func() (*http.Transport, error)
	isUsed atomic.Bool
	// serverKeepsConnections is set once a connection has served a second request.
	serverKeepsConnections atomic.Bool
	gates                  dialGates
}

// New returns a transport with connections of its own. A nil config trusts the system's authorities.
func New(config *tls.Config) *Transport {
	config = config.Clone()
	return NewLazy(func() (*tls.Config, error) { return config, nil })
}

// NewLazy is [New] for a config that takes work to make. load is called once, before the first request.
func NewLazy(load func() (*tls.Config, error)) *Transport {
	t := &Transport{}
	t.base = sync.OnceValues(func() (*http.Transport, error) {
		t.isUsed.Store(true)
		config, err := load()
		return newBase(config), err
	})
	return t
}

// Prepare loads the TLS config now.
func (t *Transport) Prepare() error {
	_, err := t.base()
	return err
}

func newBase(config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:                  chooseProxy,
		OnProxyConnectResponse: checkTunnel,
		DialContext:            dial,
		TLSClientConfig:        config,
		TLSHandshakeTimeout:    30 * time.Second,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		IdleConnTimeout:        idleTimeout,
		MaxIdleConnsPerHost:    maxIdlePerHost,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

// checkTunnel names the proxy in its refusal, which net/http does not.
func checkTunnel(_ context.Context, proxy *url.URL, _ *http.Request, answer *http.Response) error {
	if answer.StatusCode == http.StatusOK {
		return nil
	}
	return fmt.Errorf("through the proxy %s: it answered %d %s", proxy.Host, answer.StatusCode, http.StatusText(answer.StatusCode))
}

// CloseIdleConnections leaves the transport usable.
func (t *Transport) CloseIdleConnections() {
	if t.isUsed.Load() {
		base, _ := t.base()
		base.CloseIdleConnections()
	}
}

// IsSafe reports whether a method only reads.
func IsSafe(method string) bool {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, "QUERY", "":
		return true
	}
	return false
}

type writeKey struct{}

// AsWrite returns a context whose requests count as writes whatever their method, for an API in which a GET changes data.
func AsWrite(ctx context.Context) context.Context { return context.WithValue(ctx, writeKey{}, true) }

// MarkRead makes a request with this header count as a read, for a POST that can safely be repeated. The mark is the
// one that net/http goes by: an idempotency key with no value, which is not sent.
func MarkRead(header http.Header) { header["Idempotency-Key"] = nil }

func isMarkedRead(header http.Header) bool {
	values, found := header["Idempotency-Key"]
	return found && values == nil
}

// RoundTrip follows no redirect. Its error is a [NotSentError] if the server cannot have seen the request.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	base, err := t.base()
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, &NotSentError{err}
	}
	for arrived := false; ; {
		a := &attempt{transport: t, base: base, sent: arrived, ctx: req.Context(), looksSafe: IsSafe(req.Method), hasBody: req.ContentLength != 0}
		a.isWrite = !a.looksSafe && !isMarkedRead(req.Header) || a.ctx.Value(writeKey{}) != nil
		resp, err := a.send(req)
		switch {
		case err == nil:
			return resp, nil
		case a.sent && !a.readMetClose(err):
			return nil, err
		case !a.reused || a.ctx.Err() != nil:
			return nil, &NotSentError{err}
		}
		// The server had closed a kept connection, so another one is tried.
		arrived = a.sent
		if arrived {
			base = withoutPool(base)
		}
		if req.Body != nil && req.Body != http.NoBody {
			if req.GetBody == nil {
				return nil, &NotSentError{err}
			}
			req = req.WithContext(a.ctx)
			req.Body, err = req.GetBody()
			if err != nil {
				return nil, &NotSentError{err}
			}
		}
	}
}

// withoutPool returns a transport that dials for each request. A read is repeated through it, since
// it may be the read that breaks connections, or all the kept ones may be dead.
func withoutPool(base *http.Transport) *http.Transport {
	single := base.Clone()
	single.DisableKeepAlives = true
	return single
}

// attempt follows one request through net/http.
type attempt struct {
	transport *Transport
	base      *http.Transport
	ctx       context.Context
	isWrite   bool
	looksSafe bool // by its method, which is all that net/http goes by
	hasBody   bool
	trace     httptrace.ClientTrace
	upload    *upload   // nil unless the body is long
	gate      *dialGate // nil unless other requests may be waiting for this one's connection

	stream net.Conn // the last connection
	reused bool     // the last connection had served a request before
	sent   bool     // an open connection was given the request
}

type attemptKey struct{}

var errKeptConnBroke = fmt.Errorf("the connection was closed: %w", io.EOF)

// chooseProxy is the one hook that can stop net/http between two tries. It does so if a request that
// looks like a read has broken an HTTP/1 connection, since net/http would try it on every kept one in turn.
func chooseProxy(req *http.Request) (*url.URL, error) {
	a, _ := req.Context().Value(attemptKey{}).(*attempt)
	if a != nil && a.sent && (a.looksSafe || !a.isWrite) && http1Conn(a.stream) != nil {
		return nil, errKeptConnBroke
	}
	return http.ProxyFromEnvironment(req)
}

func (a *attempt) send(original *http.Request) (*http.Response, error) {
	a.trace.GetConn, a.trace.GotConn = a.getConn, a.gotConn
	ctx := context.WithValue(a.ctx, attemptKey{}, a)
	req := original.WithContext(httptrace.WithClientTrace(ctx, &a.trace))
	if a.isWrite {
		req.Header = withoutReplay(req.Header)
	}
	if req.ContentLength > maxShortBody {
		a.upload = watchUpload(req, &a.trace)
	}
	a.gate = a.transport.gates.enter(a.ctx, req.URL)
	resp, err := a.base.RoundTrip(req)
	a.openGate(nil)
	if a.upload != nil {
		a.upload.finish(resp)
	}
	if err != nil {
		return nil, err
	}
	if a.reused && !a.transport.serverKeepsConnections.Load() {
		a.transport.serverKeepsConnections.Store(true)
	}
	resp.Request = original
	return resp, nil
}

// openGate lets the requests go on that wait for this one's connection, which is nil if it got none.
func (a *attempt) openGate(connection net.Conn) {
	if a.gate != nil {
		a.gate.open(connection != nil && http1Conn(connection) != nil)
		a.gate = nil
	}
}

// readMetClose reports whether err means that a kept connection broke under a read.
func (a *attempt) readMetClose(err error) bool {
	c := http1Conn(a.stream)
	broke := errors.Is(err, errKeptConnBroke) || a.hasBody && c != nil && isDone(c.writeFailed)
	return broke && !a.isWrite && a.reused && a.ctx.Err() == nil
}

func (a *attempt) getConn(string) { a.reused = false }

// gotConn runs before anything is written. Some servers close each connection after one response
// without saying so, and a write that crossed that close could not be repeated. So until the server
// is known to keep connections, a write gives the close time to arrive.
func (a *attempt) gotConn(info httptrace.GotConnInfo) {
	a.openGate(info.Conn)
	a.stream, a.reused = info.Conn, info.Reused
	var c *conn
	if a.isWrite || a.hasBody {
		c = http1Conn(info.Conn)
	}
	if a.upload != nil {
		a.upload.start(c)
	}
	if c == nil {
		a.sent = true
		return
	}
	if a.isWrite && info.Reused && !a.transport.serverKeepsConnections.Load() {
		select {
		case <-c.closed:
		case <-a.ctx.Done():
		case <-time.After(closeDelay - info.IdleTime):
		}
	}
	a.sent = a.sent || !isDone(c.closed)
	c.upload.Store(a.upload)
}

// withoutReplay writes an idempotency key's name in lower case, which is the same name to a server.
// net/http would repeat a write that has the canonical name, though the API may ignore the header.
func withoutReplay(header http.Header) http.Header {
	for _, name := range [...]string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, found := header[name]; found {
			header = header.Clone()
			delete(header, name)
			header[strings.ToLower(name)] = values
		}
	}
	return header
}

// http1Conn returns our connection under any TLS, or nil if it carries HTTP/2.
func http1Conn(stream net.Conn) *conn {
	for {
		secure, ok := stream.(*tls.Conn)
		if !ok {
			c, _ := stream.(*conn)
			return c
		}
		if secure.ConnectionState().NegotiatedProtocol == "h2" {
			return nil
		}
		stream = secure.NetConn()
	}
}
