package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/catalog/observe"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/heap"
)

// service is what a mode hands over to be served.
type service struct {
	server *duckfly.Server
	// what names it in the first message, such as "Duck Pond (5 tools)".
	what string
	// upstream and credentialOrigins say where an API's calls and credentials go.
	upstream          string
	credentialOrigins []string
	// tunnel, if set, is opened once the port is.
	tunnel *tunnel
}

// logger returns the log that the flags ask for.
func (a *app) logger(s *servingFlags) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(s.logLevel)) // The flag takes only valid levels.
	opts := &slog.HandlerOptions{Level: level}
	if s.logFormat != "json" {
		return slog.New(slog.NewTextHandler(a.stderr, opts))
	}
	return slog.New(slog.NewJSONHandler(a.stderr, opts))
}

// followLogFormat makes every later message JSON, if the log is.
func (a *app) followLogFormat(o *options) {
	if o.has("log-format", "json") {
		a.jsonLog = slog.New(slog.NewJSONHandler(a.stderr, nil))
	}
}

// serverOptions turns the flags into the library's options. It opens the audit log, which closeLog
// closes. inputs are the files that the source was read from.
func (a *app) serverOptions(s *servingFlags, inputs []string) (opts duckfly.Options, closeLog func(), err error) {
	opts = s.server
	opts.Version, opts.Naming, opts.Logger = a.version, s.naming, a.logger(s)
	opts.MaxCallBytes = int64(s.maxCallBytes)
	opts.DrainTimeout = max(opts.DrainTimeout, time.Nanosecond) // Zero would mean the default.
	if s.mode == modeHTTP {
		opts.Auth = s.auth
	} else {
		opts.Stateless = false
	}
	if s.auditLog == "" {
		return opts, func() {}, nil
	}
	if err := s.checkOutput("audit-log", inputs); err != nil {
		return opts, nil, err
	}
	file, err := observe.OpenAuditFile(s.auditLog)
	if err != nil {
		return opts, nil, fmt.Errorf("cannot open the audit log: %w; give %s a file in a folder that you can write to", err, s.naming("audit-log"))
	}
	closeLog = func() { _ = file.Close() }
	if s.mode == modeStdio && file.Is(a.stdout) && !file.Is(a.stderr) {
		closeLog()
		return opts, nil, usagef("on stdio, stdout carries the protocol alone; give %s another file", s.naming("audit-log"))
	}
	opts.AuditLog = file
	return opts, closeLog, nil
}

// releaseAfter is how long a server must be quiet before it gives memory back.
const releaseAfter = 10 * time.Second

// serve returns when the client has gone, or ctx has ended, and the calls in flight have drained.
func (a *app) serve(ctx context.Context, s *servingFlags, svc service) error {
	ctx, stop := reloadOnHangup(ctx, svc.server)
	defer stop()
	stopManaging := heap.Manage(releaseAfter)
	defer stopManaging()
	if s.mode == modeStdio {
		return a.serveStdio(ctx, s, svc)
	}
	return a.serveHTTP(ctx, s, svc)
}

func (a *app) serveStdio(ctx context.Context, s *servingFlags, svc service) error {
	for _, opt := range s.flagsIn(groupHTTP, groupAuth) {
		if opt.shorthand == nil {
			a.warnf("%s has no effect on stdio", opt.label())
		}
	}
	if term.IsTerminal(int(a.stdin.Fd())) {
		a.notef("Serving %s on stdio. An MCP client is meant to start this; Ctrl-C stops it.", svc.what)
	}
	a.announceCredentials(svc)
	// A client that closes our stdout gets a clean shutdown. Unlike Ignore, Notify is not inherited by children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	input, restore := pollable(a.stdin, a.stdout, a.stderr)
	defer restore()
	return svc.server.ServeStdio(ctx, input, a.stdout)
}

func (a *app) serveHTTP(ctx context.Context, s *servingFlags, svc service) error {
	tlsConfig, err := s.tlsConfig()
	if err != nil {
		return err
	}
	listener, err := s.listen(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	if svc.tunnel != nil {
		s.publicURL, err = svc.tunnel.open(ctx, s.origin())
		if err != nil {
			return err
		}
	}
	return svc.server.Serve(ctx, listener, duckfly.HTTPOptions{
		Host: s.bareHost(), PublicURL: s.publicURL, AllowOrigins: s.allowOrigins, TLS: tlsConfig,
		Ready: func() { a.announce(s, svc) },
	})
}

// announce says how to connect. Scripts wait for its first line.
func (a *app) announce(s *servingFlags, svc service) {
	a.notef("Serving %s at %s/mcp", svc.what, s.origin())
	if s.publicURL != nil {
		a.notef("Public URL: %s", s.endpoint())
	}
	if svc.upstream != "" {
		a.notef("Calls go to %s", svc.upstream)
	}
	a.announceCredentials(svc)
	if !s.isGuarded() && s.isExposed() {
		a.warnf("with --auth none, anybody who reaches this server can use it")
	}
	if a.jsonLog != nil {
		return
	}
	how := "Add it to your MCP client as a Streamable HTTP server"
	if s.isGuarded() {
		how += ", with " + string(s.auth.Mode) + " auth"
	}
	a.notef("%s.\n`%s client-config` prints the entry for a client. Ctrl-C stops the server.", how, program)
}

func (a *app) announceCredentials(svc service) {
	if len(svc.credentialOrigins) > 0 {
		a.notef("Credentials go to %s", strings.Join(svc.credentialOrigins, ", "))
	}
}
