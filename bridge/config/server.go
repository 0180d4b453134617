// Package config reads, edits and watches the "mcpServers" file that MCP
// clients use, in each of their dialects.
package config

import (
	"net/http"
	"reflect"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// The timeouts of an entry that sets none.
const (
	defaultTimeout     = 60 * time.Second
	defaultCallTimeout = 600 * time.Second
)

// Server is one entry of the file, with variables expanded, paths made absolute
// and defaults filled in. Its Launch may hold secrets; nothing else does.
type Server struct {
	Name string
	// Launch is empty if Skip is set.
	Launch Launch
	// Skip says why the entry cannot be used, or is nil. Disabled is independent of it.
	Skip *Skip

	Disabled bool
	// Restrictions say which tools are offered.
	Restrictions
	// Timeout bounds the start, and CallTimeout the time that a call may go without progress. Both are
	// positive. For an API, Launch.API.Timeout ends a call first, and keeps what had arrived.
	Timeout, CallTimeout time.Duration
	// Eager starts the server with the bridge. Otherwise it starts at its first use, if its lists are saved.
	Eager bool
	// IdleTimeout is how long the server may go unused before it is stopped. It is zero if the entry sets none.
	IdleTimeout time.Duration
	// Instance is empty if the entry leaves the choice to the bridge.
	Instance Instance
	// MaxInstances is zero if the entry sets none. Use CallerLimit.
	MaxInstances int
	// MaxResultBytes is the entry's own bound on a result: positive, or settings.NoLimit. If it is
	// zero, the bridge's bound applies.
	MaxResultBytes int
	// Prefix goes before the server's tool names. It defaults to Name + "__" and may be empty.
	Prefix string
	// UnknownFields names the entry's fields that have no effect. None of them looks like a restriction.
	UnknownFields []string
	// NeededVariables names the variables that the entry takes from the bridge's environment. They are
	// known even if the entry is skipped for lack of one.
	NeededVariables []string
}

// CheckTools is given the names of all the tools that a child lists as it starts. It reports a
// restriction that names none of them, and the entry must then not be served.
// An API entry always passes, since it was checked against all its tools when it was opened.
func (s Server) CheckTools(names []string) error {
	if s.Launch.API != nil {
		return nil
	}
	return s.Restrictions.CheckTools(names)
}

// RunsLike reports whether a child started for s can go on serving other. A change to the restrictions
// of a process or remote entry needs no restart, but they must pass CheckTools again.
func (s Server) RunsLike(other Server) bool { return s.Launch.Equal(other.Launch) }

// Launch says how to reach a server. At most one of Stdio, Remote and API is set.
type Launch struct {
	Stdio  *Stdio
	Remote *Remote
	// API is served in-process. The entry's restrictions are built into it, so that its resources and
	// path values cannot reach a hidden operation either. Its MaxResultBytes is the Server's.
	API *settings.API
	// Variables holds the name and value of each variable that the entry used. Any may be a secret.
	Variables map[string]string
}

// Equal reports whether both launch the same thing, so that a running child can be kept.
func (l Launch) Equal(other Launch) bool {
	return reflect.DeepEqual(l.comparable(), other.comparable())
}

// comparable leaves out functions, which are never equal, and variables, which count through their effect.
func (l Launch) comparable() Launch {
	l.Variables = nil
	if l.API != nil {
		api := *l.API
		api.Naming, api.Variables = nil, nil
		l.API = &api
	}
	return l
}

// Stdio is a child process.
type Stdio struct {
	// Command is a bare name to look up in PATH, or an absolute path.
	Command string
	Args    []string
	// Env is "envFile" overlaid with "env".
	Env map[string]string
	// Dir is "cwd", by default the workspace folder.
	Dir string
}

// Remote is an MCP server reached over HTTP.
type Remote struct {
	URL       string
	Transport Transport
	Headers   map[string]string
	// Settings holds the entry's other credentials, such as its "oauth". Use Credentials to get them whole.
	Settings settings.API
}

// Credentials returns all the settings that prove who we are to the server.
func (r *Remote) Credentials() *settings.API {
	all := r.Settings
	all.Naming, all.Headers = remoteName, http.Header{}
	for name, value := range r.Headers {
		all.Headers.Set(name, value)
	}
	return &all
}

// Transport is the protocol of a Remote.
type Transport string

// The transports. With TransportAuto, try Streamable HTTP and fall back to SSE.
const (
	TransportAuto Transport = ""
	TransportHTTP Transport = "http"
	TransportSSE  Transport = "sse"
)

// Reason is the word that listings show for a skipped server.
type Reason string

// The reasons. Load gives all but ReasonNotInOnly.
const (
	ReasonDisabled       Reason = "disabled"
	ReasonNotInOnly      Reason = "not-in-only"
	ReasonInvalidConfig  Reason = "invalid-config"
	ReasonMissingCommand Reason = "missing-command"
)

// Skip says why an entry cannot be used.
type Skip struct {
	Reason Reason
	// Detail names fields and variables, never their values.
	Detail string
}
