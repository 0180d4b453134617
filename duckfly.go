// Package duckfly serves an HTTP API as MCP tools, or many MCP servers as one. The duckfly-mcp
// command is built on it.
//
// Get a [Server] from [Open] or [OpenBridge]. Serve it with [Server.Handler], [Server.Serve] or
// [Server.ServeStdio], or use it directly with [Server.Call]. End it with [Server.Close].
package duckfly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/auth"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/catalog/observe"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/folder"
	"github.com/duckfly-mcp/duckfly-mcp/metatools"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// serverName is how a server names itself to clients and APIs.
const serverName = "duckfly-mcp"

// ErrClosed is the error of a Server that is used after Close.
var ErrClosed = errors.New("the server is closed")

// SettingsError is a fault in the settings or options, so trying again will not help.
type SettingsError struct{ Err error }

func (e *SettingsError) Error() string { return e.Err.Error() }

func (e *SettingsError) Unwrap() error { return e.Err }

func settingsErrorf(format string, args ...any) error {
	return &SettingsError{fmt.Errorf(format, args...)}
}

// Options apply to an API and to a bridge alike. The zero value of each is a safe default.
type Options struct {
	// Auth says who may call over HTTP. With no Mode, only this machine may; auth.None admits anybody.
	Auth auth.Options
	// Policy is the path of a file that says who may use what. The server follows it as it changes.
	Policy string
	// Stateless issues no sessions and keeps no results, so that any replica can serve any request.
	Stateless bool

	// Scripts says which script tools are offered. Empty is metatools.ScriptsAll.
	Scripts metatools.ScriptMode
	// ScriptTimeout bounds a script. Zero is five minutes; see also settings.NoLimit.
	ScriptTimeout time.Duration

	// Files is a folder from which callers may upload files by their path, and in which they may save
	// replies with _save. If it is empty, they can reach no file.
	Files  string
	folder *folder.Folder // Files, once it is open

	// Logger gets the server's log. If it is nil, nothing is logged.
	Logger *slog.Logger
	// AuditLog, if set, gets a line of JSON for each call. For a file, use observe.OpenAuditFile.
	AuditLog io.Writer

	// RateLimit bounds the calls of each caller to each tool. Zero is no limit.
	RateLimit observe.Rate
	// MaxCalls and MaxCallBytes bound the requests in flight and the bytes that they hold. Zero is
	// 1,024 requests and 512 MiB.
	MaxCalls     int
	MaxCallBytes int64
	// DrainTimeout is how long calls in flight may take to finish when serving stops. Zero is 30 s.
	DrainTimeout time.Duration

	// Version is what clients, APIs and a bridge's servers are told. Empty is "dev".
	Version string
	// Naming does for these options, [HTTPOptions] and [Bridge] what settings.API.Naming does for an
	// API's settings. If it is nil, messages name the Go fields.
	Naming func(setting string) string
}

// withDefaults returns a copy whose Logger, Version and Naming are set.
func (o Options) withDefaults() Options {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	if o.Naming == nil {
		o.Naming = goFieldName
	}
	o.Version = cmp.Or(o.Version, "dev")
	return o
}

// goFieldName is the default of Options.Naming.
func goFieldName(setting string) string {
	switch setting {
	case "public-url":
		return "PublicURL"
	case "allow-origin":
		return "AllowOrigins"
	case "expose":
		return "ExposeAll"
	}
	return new(settings.API).Name(setting)
}

// check reports a value that would refuse every call, or mean nothing.
func (o Options) check() error {
	var setting string
	switch {
	case o.MaxCalls < 0:
		setting = "max-calls"
	case o.MaxCallBytes < 0:
		setting = "max-call-bytes"
	case o.DrainTimeout < 0:
		setting = "drain-timeout"
	case o.ScriptTimeout < settings.NoLimit:
		setting = "script-timeout"
	case !slices.Contains([]metatools.ScriptMode{"", metatools.ScriptsAll, metatools.ScriptsRead, metatools.ScriptsOff}, o.Scripts):
		return settingsErrorf("%s is %q; use all, read or off", o.Naming("scripts"), o.Scripts)
	case o.RateLimit.Calls < 0, o.RateLimit.Calls > 0 && o.RateLimit.Per <= 0:
		setting = "rate-limit"
	default:
		return nil
	}
	return settingsErrorf("%s must be positive, or zero for its default", o.Naming(setting))
}

// source is where a server's tools come from: an API or a bridge.
type source interface {
	// checkCallable reports why no call could succeed.
	checkCallable() error
	tryCredentials(context.Context) map[string]credential.Trial
	// keyHeaders names the headers in which callers bring their own keys.
	keyHeaders() []string
	// health returns the JSON that /health adds, or nil.
	health(view catalog.View) []byte
	status(ctx context.Context) (Status, error)
	dryRun(tool string, arguments []byte) (*Request, error)
	reload(ctx context.Context) error
	close()
}

// Server holds the tools of an API or a bridge. It is safe for concurrent use. It can be served
// once, by Handler, Serve or ServeStdio.
type Server struct {
	opts     Options
	source   source
	catalog  *catalog.Catalog
	tools    *metatools.Layer
	metrics  *observe.Metrics
	observer *observe.Observer
	policy   policyFile

	// closing ends when Close is called.
	closing      context.Context
	startClosing context.CancelFunc
	closeOnce    sync.Once
	// users counts the calls and the serving that Close waits for.
	users sync.WaitGroup
	// mu keeps a new user from being counted once Close has begun to wait.
	mu       sync.Mutex
	isServed atomic.Bool
}

// newServer puts the layers that both modes share around a source's catalog.
func newServer(src source, tools *catalog.Catalog, toolOpts metatools.Options, opts Options) *Server {
	s := &Server{opts: opts, source: src, catalog: tools, metrics: observe.NewMetrics()}
	s.closing, s.startClosing = context.WithCancel(context.Background())

	toolOpts.Stateless = opts.Stateless
	toolOpts.MaxFilterBytes = opts.MaxCallBytes
	toolOpts.Scripts, toolOpts.ScriptTimeout = opts.Scripts, opts.ScriptTimeout
	toolOpts.Files = opts.folder
	toolOpts.SettingName = opts.Naming
	s.tools = metatools.Attach(tools, toolOpts)

	s.observer = observe.New(observe.Options{
		Logger: opts.Logger, Audit: opts.AuditLog, RateLimit: opts.RateLimit, Metrics: s.metrics,
	})
	tools.Intercept(s.observer.Intercept)
	return s
}

// use keeps the source open until done is called. The context that it returns also ends with Close.
func (s *Server) use(ctx context.Context) (_ context.Context, done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil {
		return nil, nil, ErrClosed
	}
	s.users.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	stopWatching := context.AfterFunc(s.closing, cancel)
	return ctx, func() {
		stopWatching()
		cancel()
		s.users.Done()
	}, nil
}

// Close stops serving, and gives clients' calls in flight Options.DrainTimeout to finish. It returns
// once the server's connections and processes are gone. It may be called more than once.
func (s *Server) Close() {
	s.closeOnce.Do(func() {
		s.mu.Lock()
		s.startClosing()
		s.mu.Unlock()
		s.users.Wait()
		s.tools.Close()
		s.source.close()
		s.opts.folder.Close()
	})
}
