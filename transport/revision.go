package transport

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	revisionHeader = "Mcp-Protocol-Version"
	// assumedRevision is what the specification says of a request that names none.
	assumedRevision = "2025-03-26"
)

// isModern reports whether a message must follow revision 2026-07-28 or a later one.
func isModern(m *jsonrpc.Message, header http.Header) bool {
	if revision := header.Get(revisionHeader); mcp.IsValidProtocolVersion(revision) && mcp.IsModernProtocol(revision) {
		return true
	}
	revision := rawjson.String(rawjson.Get(m.Meta, mcp.MetaKeyProtocolVersion))
	return revision != "" && (mcp.IsModernProtocol(revision) || !mcp.IsValidProtocolVersion(revision))
}

// identifyCaller fills in the request, from the message for a modern caller and else from the session.
func (c *call) identifyCaller() *jsonrpc.Error {
	c.request = catalog.Request{Meta: c.message.Meta, Params: c.message.Params, Budget: &c.memory, Caller: c.from.caller()}
	caller := &c.request.Caller
	if c.from.out != nil {
		caller.Peer = c
	}
	if c.from.session != nil {
		caller.Session = c.from.session.id
	}
	if c.modern {
		return c.identifyModernCaller(caller)
	}
	revision := c.from.header.Get(revisionHeader)
	if revision != "" && !mcp.IsValidProtocolVersion(revision) && c.message.Method != "initialize" {
		return unsupportedRevision(revision)
	}
	agreed := c.from.session.agreement()
	caller.Revision = cmp.Or(agreed.revision, revision, assumedRevision)
	caller.Capabilities, caller.LogLevel = agreed.capabilities, cmp.Or(agreed.logLevel, "debug")
	return nil
}

func (c *call) identifyModernCaller(caller *catalog.Caller) *jsonrpc.Error {
	r := rawjson.NewReader(c.message.Meta)
	for key := range r.Members() {
		switch string(key) {
		case mcp.MetaKeyProtocolVersion:
			caller.Revision = rawjson.String(r.Value())
		case mcp.MetaKeyClientCapabilities:
			caller.Capabilities = r.Value()
		case mcp.MetaKeyLogLevel:
			caller.LogLevel = rawjson.String(r.Value())
		}
	}
	header := c.from.header
	switch {
	case caller.Revision == "":
		return jsonrpc.Errorf(jsonrpc.InvalidParams, "params._meta needs %q", mcp.MetaKeyProtocolVersion)
	case header != nil && header.Get(revisionHeader) != caller.Revision:
		return jsonrpc.Errorf(jsonrpc.HeaderMismatch, "the MCP-Protocol-Version header must repeat the version in params._meta, %.40q", caller.Revision)
	case !mcp.IsValidProtocolVersion(caller.Revision):
		return unsupportedRevision(caller.Revision)
	case !rawjson.IsObject(caller.Capabilities):
		return jsonrpc.Errorf(jsonrpc.InvalidParams, "params._meta needs %q, an object", mcp.MetaKeyClientCapabilities)
	case caller.LogLevel != "" && catalog.Severity(caller.LogLevel) < 0:
		return jsonrpc.Errorf(jsonrpc.InvalidParams, "%q must be one of %s", mcp.MetaKeyLogLevel, strings.Join(catalog.LogLevels(), ", "))
	case header == nil:
		return nil
	}
	if err := mcp.ValidateStandardHeadersFunc(header.Get, caller.Revision, mcp.MCPMethod(c.message.Method), c.subject); err != nil {
		return &jsonrpc.Error{Code: jsonrpc.HeaderMismatch, Message: err.Error()}
	}
	return nil
}

// subject is what the Mcp-Name header must repeat.
func (c *call) subject() (string, bool) {
	name := c.message.Name
	if c.message.Method == "resources/read" {
		name = c.message.URI
	}
	return rawjson.String(name), rawjson.IsString(name)
}

func unsupportedRevision(requested string) *jsonrpc.Error {
	failure := jsonrpc.Errorf(jsonrpc.UnsupportedVersion, "unsupported protocol version %.40q; use one of %s", requested, strings.Join(mcp.ValidProtocolVersions, ", "))
	failure.Data = rawjson.Marshal(struct {
		Supported []string `json:"supported"`
		Requested string   `json:"requested"`
	}{mcp.ValidProtocolVersions, requested})
	return failure
}

type implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (c *call) initialize() reply {
	requested := c.param("protocolVersion")
	if requested == "" {
		return c.invalid("protocolVersion", `a string, such as "`+mcp.LATEST_LEGACY_PROTOCOL_VERSION+`"`)
	}
	const maxCapabilityBytes = 64 << 10 // a session keeps them
	capabilities := rawjson.Get(c.message.Params, "capabilities")
	if len(capabilities) > maxCapabilityBytes {
		return c.invalid("capabilities", "at most 64 KiB")
	}
	s, revision := c.server, mcp.NegotiateLegacyVersion(requested)
	c.from.session.agree(func(a *agreement) { a.revision, a.capabilities = revision, bytes.Clone(capabilities) })
	return c.succeed(rawjson.Marshal(struct {
		ProtocolVersion string         `json:"protocolVersion"`
		Capabilities    jsontext.Value `json:"capabilities"`
		ServerInfo      implementation `json:"serverInfo"`
		Instructions    string         `json:"instructions,omitempty"`
	}{revision, s.capabilities(), implementation{s.options.Name, s.options.Version}, c.view().Instructions()}))
}

func (c *call) discover() reply {
	s := c.server
	return succeeded(c.message.ID, completeMember+","+s.cacheMembers(), rawjson.Marshal(struct {
		SupportedVersions []string                  `json:"supportedVersions"`
		Capabilities      jsontext.Value            `json:"capabilities"`
		Instructions      string                    `json:"instructions,omitempty"`
		Meta              map[string]implementation `json:"_meta"`
	}{
		mcp.ValidProtocolVersions, s.capabilities(), c.view().Instructions(),
		map[string]implementation{mcp.MetaKeyServerInfo: {s.options.Name, s.options.Version}},
	}))
}

func (s *Server) capabilities() jsontext.Value {
	if s.catalog.IsLive() {
		return jsontext.Value(`{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
			`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`)
	}
	if s.catalog.CanChange() {
		return jsontext.Value(`{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
			`"resources":{"listChanged":true},"completions":{},"logging":{}}`)
	}
	return jsontext.Value(`{"tools":{},"prompts":{},"resources":{},"completions":{},"logging":{}}`)
}
