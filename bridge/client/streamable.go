package client

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// streamable is the Streamable HTTP transport: with a session in the old revisions, and with
// headers that repeat parts of each request in the new.
type streamable struct {
	remote
	renewing sync.Mutex
	// wantsMethodHeader is set for a server that speaks revision 2026-07-28. A gateway in front of it may
	// need Mcp-Method on every POST, so it is sent in the old era too.
	wantsMethodHeader atomic.Bool

	mu          sync.Mutex
	session     string // that calls use
	opening     string // from the latest initialize; it becomes session when the handshake is complete
	stopChannel context.CancelFunc
}

func dialStreamable(ctx context.Context, to config.Remote, opts Options) (*Client, error) {
	s := &streamable{remote: newRemote(to, opts), stopChannel: func() {}}
	c := s.client
	c.link = s
	if err := s.handshake(ctx); err != nil {
		c.Close()
		return nil, err
	}
	c.followLists()
	return c, nil
}

// handshake finds the eras that the server speaks. Over HTTP it starts with server/discover, which
// cannot harm an old server there.
func (s *streamable) handshake(ctx context.Context) error {
	c := s.client
	discovered, err := c.discoverBriefly(ctx)
	if err == nil {
		s.wantsMethodHeader.Store(true)
		c.server.Store(discovered)
		if discovered.listsOld {
			s.addOldEra(ctx)
		} else {
			c.tryOldEra = sync.OnceValue(s.addOldEraLater)
		}
		return context.Cause(ctx)
	}

	wasSlow := errors.Is(err, context.DeadlineExceeded)
	if err := c.findEra(ctx); err != nil {
		return err
	}
	old := *c.server.Load()
	if !old.speaksOld() {
		return nil
	}
	if wasSlow { // it may only have been waking up
		discovered, _ = c.discoverBriefly(ctx)
	}
	if discovered != nil && s.openingSession() == "" {
		c.server.Store(discovered)
		return nil
	}
	old.speaksNew = discovered != nil
	c.server.Store(&old)
	s.adoptSession()
	return nil
}

// addOldEra opens a session with a new server, and reports whether it gave one. With no session the old
// era is of no use, since the server could not ask the caller anything in it.
// Other requests stay in the new era until the handshake is complete.
func (s *streamable) addOldEra(ctx context.Context) bool {
	both, err := s.client.requestInitialize(ctx)
	session := s.openingSession()
	if err != nil || session == "" || mcp.IsModernProtocol(both.oldRevision) {
		return false
	}
	header := s.sessionHeader(session)
	header.Set(mcp.HeaderProtocolVersion, both.oldRevision)
	resp, err := s.postMessage(ctx, nil, header, initializedNotification())
	if err != nil {
		return false
	}
	_ = resp.Body.Close()

	s.mu.Lock()
	s.session = session
	s.mu.Unlock()
	both.speaksNew = true
	s.client.server.Store(both)
	s.adoptSession()
	return true
}

// addOldEraLater is addOldEra for a connection in use. The channel is closed when it is done.
func (s *streamable) addOldEraLater() <-chan struct{} {
	c, done := s.client, make(chan struct{})
	c.spawn(func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(c.ctx, c.opts.Timeout)
		defer cancel()
		if !s.addOldEra(ctx) {
			return
		}
		// Listing finds which era each tool and prompt needs. If it fails, the relisting below tries again.
		_, _ = c.List(ctx, catalog.Tools)
		_, _ = c.List(ctx, catalog.Prompts)
		c.mayHaveMissedChanges()
	})
	return done
}

// request never releases message, since net/http may read a body after the reply has come.
func (s *streamable) request(ctx context.Context, call *Call, req *Request, message *buffer.Buffer) {
	var header http.Header // nil for a call in the session
	initializing := req.Method == mcp.MethodInitialize
	if call.modern {
		header = s.client.modernHeader(req)
	} else if initializing {
		header = postHeader()
	}
	ctx, abort := context.WithCancel(backoff.InGroupOf(s.client.ctx, ctx))
	s.client.mu.Lock()
	defer s.client.mu.Unlock()
	call.abort = abort
	s.client.spawnLocked(func() {
		defer abort()
		resp, err := s.post(ctx, call, header, message.Bytes)
		if err != nil {
			s.failPost(call, asCallError(err, call))
			return
		}
		if initializing {
			s.mu.Lock()
			s.opening = resp.Header.Get(mcp.HeaderSessionID)
			s.mu.Unlock()
		}
		if err := s.readReply(ctx, resp, call); err != nil {
			s.client.fail(call, call.unanswered(err))
		}
	})
}

// asCallError returns the JSON-RPC error in a failed response, if that is the answer to the call.
// A server may check the headers and the revision before it has read the id.
func asCallError(err error, call *Call) error {
	failure, ok := errors.AsType[*statusError](err)
	if !ok || failure.reply.Error == nil || failure.login != nil {
		return err
	}
	answer := jsonrpc.ParseErrorObject(failure.reply.Error)
	isEarlyCheck := answer.Code == jsonrpc.HeaderMismatch || answer.Code == jsonrpc.UnsupportedVersion
	if parseID(failure.reply.ID) == call.id || call.modern && isEarlyCheck && rawjson.IsAbsent(failure.reply.ID) {
		return answer
	}
	return err
}

// post sends a request. One that the server refused for its expired session was not carried out, and
// is sent again in a new session.
func (s *streamable) post(ctx context.Context, call *Call, header http.Header, message []byte) (*http.Response, error) {
	if header != nil {
		return s.postMessage(ctx, call, header, message)
	}
	session := s.currentSession()
	resp, err := s.postMessage(ctx, call, s.sessionHeader(session), message)
	failure, refused := errors.AsType[*statusError](err)
	if !refused || !isSessionExpired(failure, session) {
		return resp, err
	}
	if err := s.renewSession(session); err != nil {
		return nil, err
	}
	return s.postMessage(ctx, call, s.sessionHeader(s.currentSession()), message)
}

func (s *streamable) postMessage(ctx context.Context, call *Call, header http.Header, message []byte) (*http.Response, error) {
	if s.wantsMethodHeader.Load() && header.Get(mcp.HeaderMethod) == "" {
		if method := rawjson.String(rawjson.Get(message, "method")); method != "" {
			header.Set(mcp.HeaderMethod, method)
		}
	}
	return s.postTo(ctx, call, s.url, header, message)
}

func (s *streamable) tell(ctx context.Context, message []byte) error {
	resp, err := s.postMessage(ctx, nil, s.sessionHeader(s.openingSession()), message)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (s *streamable) close() {
	s.endSession()
	s.client.tasks.Wait()
	s.client.opts.Credentials.Close()
}
