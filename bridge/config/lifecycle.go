package config

import (
	"cmp"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// The values of "maxInstances" for an entry that sets none. A session costs far less than a process.
const (
	defaultMaxProcesses = 32
	defaultMaxSessions  = 1000
)

// Instance says whether callers share a server's process or session.
type Instance string

// The values of "instance".
const (
	InstanceShared    Instance = "shared"
	InstancePerCaller Instance = "per-caller"
)

// CallerLimit returns how many callers may have their own process or session at one time.
func (s *Server) CallerLimit() int {
	if s.Launch.Remote != nil {
		return cmp.Or(s.MaxInstances, defaultMaxSessions)
	}
	return cmp.Or(s.MaxInstances, defaultMaxProcesses)
}

// KeyHeaders names the headers in which callers bring their own keys for this server.
func (s *Server) KeyHeaders() []string {
	switch {
	case s.Launch.API != nil:
		return s.Launch.API.CallerKeyHeaders()
	case s.Launch.Remote != nil:
		return s.Launch.Remote.Settings.CallerKeyHeaders()
	}
	return nil
}

// ListsDifferByCaller reports whether the server is told who calls, and so may offer each caller other tools.
func (s *Server) ListsDifferByCaller() bool {
	return s.Launch.Remote != nil && len(s.Launch.Remote.Settings.ForwardHeaders) > 0
}

// forwardHeaders reads "forwardHeader" for an entry that is no API. An API has it among its settings.
func (f *fields) forwardHeaders(launch Launch) {
	if launch.API != nil {
		return
	}
	var given settings.API
	f.setting(settingOf("forward-header"), &given)
	switch {
	case launch.Remote != nil:
		launch.Remote.Settings.ForwardHeaders = given.ForwardHeaders
	case launch.Stdio != nil && len(given.ForwardHeaders) > 0:
		f.fail(`"forwardHeader" is for a remote server or an API; a process gets no HTTP headers`)
	}
}

// lifecycle reads the fields that say when a server runs, and for whom.
func (f *fields) lifecycle(server *Server, launch Launch) {
	server.Eager = f.choice("start", "lazy", "eager") == "eager"
	server.Instance = Instance(f.choice("instance", string(InstanceShared), string(InstancePerCaller)))
	server.IdleTimeout = f.seconds("idleTimeout", 0)
	if _, ok := f.get("maxInstances"); ok {
		if err := parse.Number(&server.MaxInstances, 1, 1_000_000)(f.text("maxInstances")); err != nil {
			f.fail(`"maxInstances" %v`, err)
		}
	}
	if launch.Remote == nil || len(launch.Remote.Settings.ForwardHeaders) == 0 {
		return
	}
	if server.Instance == InstanceShared {
		f.fail(`"forwardHeader" needs a session for each caller; remove "instance": "shared"`)
	}
	server.Instance = InstancePerCaller
}

// choice returns the value of a field that takes one of two words, or "" if it is absent.
func (f *fields) choice(name, first, second string) string {
	if _, ok := f.get(name); !ok {
		return ""
	}
	value := strings.ToLower(strings.TrimSpace(f.text(name)))
	if value != first && value != second {
		f.fail("%q must be %q or %q", name, first, second)
	}
	return value
}
