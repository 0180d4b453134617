package catalog

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/internal/folder"
)

// Handler answers a request, concurrently with others. A tool that fails returns a Result with
// IsError. An error is a protocol failure: a *jsonrpc.Error reaches the caller as it is, any other
// as an internal error.
type Handler func(ctx context.Context, req *Request) (Result, error)

// Request is one use of an entry. Its raw values are checked JSON with no line breaks. They are valid
// until the handler returns, so a handler copies what it keeps longer and returns no slice of them.
type Request struct {
	Name      string         // the tool's or prompt's name, or the resource's URI
	Arguments jsontext.Value // an object, or nil
	Meta      jsontext.Value // params._meta, or nil
	Params    jsontext.Value // all of params as the caller sent them, for what only a relay needs
	Caller    Caller

	// ReadOnly allows this request to call only tools that read. Invoke enforces it.
	ReadOnly bool
	// Hides, unless it is nil, reports whether the caller lacks a tool of the handler's own source. The handler
	// must neither name such a tool nor do its work.
	Hides func(tool string) bool

	// Save, when not nil, is a file for the body of a successful reply. A handler that writes the body
	// there sets Reply.IsSaved. Whoever made the draft keeps or discards it.
	Save *folder.Draft

	// PageURL, if set, is the URL that an operation's earlier reply gave for its next page. The operation
	// takes from it only what cannot lead to another one.
	PageURL string

	// Target is what the call acts on, if the audit log should name it. The handler sets it.
	Target string
	// Budget, when not nil, bounds the bytes that calls in flight hold. Use Reserve.
	Budget Budget

	catalog *Catalog
}

// Caller is who sent a request. The zero value is a local caller that cannot be reached.
type Caller struct {
	// ID is the authenticated identity, and empty without auth.
	ID string
	// Identity is what a policy goes by. It is nil without auth.
	Identity *Identity
	// Session tells apart the clients of one identity: a session's id, or a fixed word on stdio.
	// It is empty for an HTTP request with no session.
	Session string
	// Keys is a digest of the keys that the caller brings for the API, and zero if none are forwarded.
	Keys         [sha256.Size]byte
	Revision     string         // of MCP
	Capabilities jsontext.Value // as the client declared them; nil when unknown
	LogLevel     string         // the least severe log message it wants; empty for none
	Header       http.Header    // of its HTTP request, read-only; nil on stdio
	Peer         Peer           // nil when nothing but the result can reach it
}

// Owner tells callers apart, for what must belong to one of them alone.
type Owner struct {
	id, session string
	keys        [sha256.Size]byte
}

// Owner is equal for two requests only if they have the same identity, session and keys.
func (c *Caller) Owner() Owner { return Owner{c.ID, c.Session, c.Keys} }

// Peer reaches the caller while its request is being handled. Its methods are safe for concurrent
// use, keep no argument, and do nothing once the handler has returned.
type Peer interface {
	// Notify sends a notification ahead of the result, without waiting for the caller to read it.
	// It drops a log message that is less severe than the caller's LogLevel.
	Notify(method string, params jsontext.Value)
	// Ask sends a request and waits for its result, or its *jsonrpc.Error. It fails at once for a
	// caller that takes no requests: a Modern one, or one with no stream or session to answer on.
	Ask(ctx context.Context, method string, params jsontext.Value) (jsontext.Value, error)
}

// Budget is the share of memory of one request, given back when its reply has been sent.
type Budget interface {
	Reserve(bytes int) error
}

// LogLevels returns MCP's levels, the least severe first.
func LogLevels() []string {
	return []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
}

// Severity returns a level's place in LogLevels, and -1 for what is no level.
func Severity(level string) int { return slices.Index(LogLevels(), level) }

// Modern reports whether the caller speaks revision 2026-07-28 or later: no handshake, and
// input_required results in place of requests from the server.
func (c *Caller) Modern() bool { return mcp.IsModernProtocol(c.Revision) }

// Reserve asks to hold this many more bytes, and fails at once when the server is full. It fits buffer.ReadAll.
func (r *Request) Reserve(bytes int) error {
	if r.Budget == nil {
		return nil
	}
	return r.Budget.Reserve(bytes)
}

// Adopt lets a request that did not come through Call use Invoke, with the catalog's interceptor around each call.
func (c *Catalog) Adopt(req *Request) { req.catalog = c }

// Invoke calls a tool on behalf of this request, as a Router does, along the one call path.
func (r *Request) Invoke(ctx context.Context, tool *Entry, arguments jsontext.Value) (Result, error) {
	if r.ReadOnly && (tool.Tool == nil || !tool.Tool.ReadOnly) {
		return Failure("%s was not called: it may change data, and this request may only read.", tool.Name), nil
	}
	inner := *r
	inner.Name, inner.Arguments = tool.Name, arguments
	return inner.run(ctx, tool)
}

func (r *Request) run(ctx context.Context, tool *Entry) (Result, error) {
	if r.catalog == nil {
		return tool.Handle(ctx, r)
	}
	// The policy is asked again, since it may have changed after the tool was found.
	view := r.catalog.ViewFor(&r.Caller)
	if !view.Allows(Tools, tool) {
		view.ReportIfHidden(ctx, Tools, tool)
		return Failure("no tool is named %.80q, so nothing was called", tool.Name), nil
	}
	if tool.Tool != nil {
		view.restrict(r)
	}
	if tool.Router || r.catalog.intercept == nil {
		return tool.Handle(ctx, r)
	}
	return r.catalog.intercept(ctx, r, tool.Handle)
}
