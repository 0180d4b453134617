package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// optionalTimeout bounds a request that the connection can do without.
const optionalTimeout = 2 * time.Second

// allCapabilities are declared wherever a server decides once for all callers to come: in
// initialize, and in the requests for its lists.
const allCapabilities = `{"elicitation":{"form":{},"url":{}},"roots":{"listChanged":true},"sampling":{}}`

// appsExtension says that MCP Apps can be shown.
const appsExtension = `{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}`

// capabilities returns what the client declares on behalf of all callers.
func (c *Client) capabilities() jsontext.Value {
	if c.opts.Apps {
		return rawjson.With([]byte(allCapabilities), "extensions", []byte(appsExtension))
	}
	return jsontext.Value(allCapabilities)
}

// server is what the handshake has shown about the server. The "old era" is the revisions up to
// 2025-11-25, which start with initialize, and the "new era" is 2026-07-28.
type server struct {
	oldRevision  string // agreed by initialize, or empty
	speaksNew    bool   // revision 2026-07-28
	listsOld     bool   // server/discover named an old revision too
	capabilities jsontext.Value
	instructions string
}

func (s *server) speaksOld() bool { return s.oldRevision != "" }

func parseServer(result jsontext.Value) *server {
	return &server{capabilities: rawjson.Get(result, "capabilities"), instructions: rawjson.String(rawjson.Get(result, "instructions"))}
}

// Instructions returns what the server tells a model about itself.
func (c *Client) Instructions() string { return c.server.Load().instructions }

// Offers reports whether the server declared a capability, such as "resources", "subscribe".
func (c *Client) Offers(path ...string) bool {
	value := rawjson.Get(c.server.Load().capabilities, path...)
	return !rawjson.IsAbsent(value) && string(value) != "false"
}

// Modern reports whether a request goes out in revision 2026-07-28. A server that speaks both eras
// gets the caller's, unless it offers the tool or prompt in the other alone.
func (c *Client) Modern(req *Request) bool {
	if req.Method == mcp.MethodInitialize {
		return false
	}
	s := c.server.Load()
	if req.modern || !s.speaksNew || !s.speaksOld() {
		return req.modern || s.speaksNew
	}
	c.mu.Lock()
	modern, inOneEraOnly := c.needsModern[req.Method][req.Name]
	c.mu.Unlock()
	if inOneEraOnly {
		return modern
	}
	return req.For != nil && req.For.Caller.Modern()
}

// findEra finds the server's era. It tries initialize first, because a new server must refuse that
// at once, whereas an old one may ignore server/discover or die of it.
func (c *Client) findEra(ctx context.Context) error {
	refusal := c.initialize(ctx)
	if refusal == nil {
		return nil
	}
	_, byServer := errors.AsType[*jsonrpc.Error](refusal)
	if !byServer && !mayBeWrongProtocol(refusal) {
		return refusal
	}
	discovered, err := c.discover(ctx)
	switch {
	case err == nil:
		c.server.Store(discovered)
		return nil
	case lacksToken(err) || isUnauthorized(err):
		return err
	case byServer:
		return fmt.Errorf("refused to initialize: %s", refusal.Error())
	}
	return refusal
}

type initializeParams struct {
	ProtocolVersion string         `json:"protocolVersion"`
	Capabilities    jsontext.Value `json:"capabilities"`
	ClientInfo      jsontext.Value `json:"clientInfo"`
}

// initialize makes the handshake of the old era.
func (c *Client) initialize(ctx context.Context) error {
	s, err := c.requestInitialize(ctx)
	if err != nil {
		return err
	}
	s.speaksNew = c.server.Load().speaksNew
	c.server.Store(s)
	c.logLevel.Store(0)
	return c.link.tell(ctx, initializedNotification())
}

func (c *Client) requestInitialize(ctx context.Context) (*server, error) {
	params, err := json.Marshal(initializeParams{mcp.LATEST_LEGACY_PROTOCOL_VERSION, c.capabilities(), c.identity})
	if err != nil {
		return nil, err
	}
	result, err := c.do(ctx, Request{Method: mcp.MethodInitialize, More: params, Timeout: c.opts.Timeout})
	if err != nil {
		return nil, err
	}
	s := parseServer(result)
	s.oldRevision = rawjson.String(rawjson.Get(result, "protocolVersion"))
	if s.oldRevision == "" {
		return nil, errors.New("answered initialize with no protocolVersion")
	}
	return s, nil
}

func initializedNotification() []byte {
	return jsonrpc.AppendRequest(nil, nil, string(mcp.MethodNotificationInitialized), nil)
}

// PrepareFor readies the connection for a caller's request, and is called before Modern and Start.
// A server of both eras may list only its new revisions, so it is asked for the old era when the first old caller comes.
func (c *Client) PrepareFor(ctx context.Context, caller *catalog.Caller) error {
	if c.tryOldEra == nil || caller.Modern() {
		return nil
	}
	select {
	case <-c.tryOldEra():
	case <-c.Done(): // Start reports that
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// discover asks the server about itself in revision 2026-07-28. If the server refuses that revision
// and yet names it among those to use, the request is sent once more, as version negotiation requires.
func (c *Client) discover(ctx context.Context) (*server, error) {
	req := Request{Method: mcp.MethodServerDiscover, Timeout: c.opts.Timeout, modern: true}
	result, err := c.do(ctx, req)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.UnsupportedVersion {
		if hasNew, _ := erasIn(rawjson.Get(refusal.Data, "supported")); hasNew {
			result, err = c.do(ctx, req)
		}
	}
	if err != nil {
		return nil, err
	}
	s := parseServer(result)
	s.speaksNew, s.listsOld = erasIn(rawjson.Get(result, "supportedVersions"))
	if !s.speaksNew {
		return nil, errors.New("does not speak revision " + mcp.ProtocolVersion20260728)
	}
	return s, nil
}

// discoverBriefly is discover for a server that may never answer it.
func (c *Client) discoverBriefly(ctx context.Context) (*server, error) {
	ctx, cancel := context.WithTimeout(ctx, optionalTimeout)
	defer cancel()
	return c.discover(ctx)
}

// erasIn reports which eras a server's list of revisions includes.
func erasIn(revisions jsontext.Value) (hasNew, hasOld bool) {
	for element := range rawjson.Elements(revisions) {
		revision := rawjson.String(element)
		hasNew = hasNew || revision == mcp.ProtocolVersion20260728
		hasOld = hasOld || !mcp.IsModernProtocol(revision)
	}
	return hasNew, hasOld
}

// Probe sends the server a request that takes no work, and returns nil if it answers before ctx ends.
// A refusal counts as an answer.
func (c *Client) Probe(ctx context.Context) error {
	req := Request{Method: mcp.MethodPing}
	if !c.server.Load().speaksOld() {
		req.Method = mcp.MethodServerDiscover // revision 2026-07-28 has no ping
	}
	_, err := c.do(ctx, req)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		return nil
	}
	return err
}

// wantLogs lowers an old server's log level to the least severe that any caller has wanted.
func (c *Client) wantLogs(ctx context.Context, level string) {
	if level == "" {
		return
	}
	wanted := int32(len(catalog.LogLevels()) - catalog.Severity(level))
	current := c.logLevel.Load()
	if wanted <= current || !c.Offers("logging") {
		return
	}
	if c.logLevel.CompareAndSwap(current, wanted) {
		// If the server refuses, it keeps its own level, which does no harm.
		_, _ = c.do(ctx, Request{Method: mcp.MethodSetLogLevel, More: stringParam("level", level), Timeout: optionalTimeout})
	}
}
