package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/process"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// connection is the backend of a process or a remote server, both of which speak MCP.
type connection struct {
	child  *child
	client *client.Client
	redact func(string) string
}

func (c *child) connect(ctx context.Context, settings config.Server, hooks backendHooks) (backend, error) {
	conn := &connection{child: c, redact: c.redactor(settings)}
	opts := client.Options{
		Version: c.bridge.opts.Version,
		// This is a little longer than the entry's, so that a slow start is reported as such.
		Timeout:   settings.Timeout + time.Second,
		Roots:     c.bridge.catalog.Roots(),
		OneCaller: c.caller != nil && c.caller.key != callerKey{},
		Apps:      c.bridge.opts.ExposeAll,
		OnChanged: hooks.listChanged,
		OnTimeout: hooks.callTimedOut,
		OnUpdated: c.resourceUpdated,
		OnWarning: func(text string) { c.log.Warn(conn.redact(text)) },
		OnText: func(source, text string) {
			if c.log.Enabled(ctx, slog.LevelDebug) {
				c.log.Debug("server output", "source", source, "text", conn.redact(text))
			}
		},
	}
	var err error
	if remote := settings.Launch.Remote; remote != nil {
		conn.client, err = c.dial(ctx, remote, opts)
	} else {
		conn.client, err = c.bridge.startProcess(ctx, settings.Launch.Stdio, opts)
	}
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (b *Bridge) startProcess(ctx context.Context, stdio *config.Stdio, opts client.Options) (*client.Client, error) {
	env := map[string]string{}
	maps.Copy(env, b.opts.Env)
	maps.Copy(env, stdio.Env)
	started, err := b.launcher.Start(process.Command{
		Name: stdio.Command, Args: stdio.Args, Env: env, Dir: stdio.Dir,
		OnStderr: func(line string) { opts.OnText("stderr", line) },
	})
	if err != nil {
		return nil, err
	}
	return client.Attach(ctx, started, opts)
}

func (conn *connection) List(ctx context.Context, kind catalog.Kind) ([]*catalog.Entry, error) {
	return conn.client.List(ctx, kind)
}

func (conn *connection) Call(ctx context.Context, req childRequest) (catalog.Result, error) {
	out := client.Request{Name: req.name, For: req.from, Timeout: req.timeout}
	switch req.kind {
	case catalog.Tools:
		out.Method, out.Arguments = mcp.MethodToolsCall, req.from.Arguments
		if out.Arguments == nil {
			out.Arguments = jsontext.Value("{}") // many servers refuse a call without arguments
		}
	case catalog.Prompts:
		out.Method, out.Arguments = mcp.MethodPromptsGet, req.from.Arguments
	default:
		out.Method = mcp.MethodResourcesRead
	}
	return conn.exchange(ctx, &out)
}

func (conn *connection) Complete(ctx context.Context, req childRequest) (catalog.Result, error) {
	member := "uri"
	if req.kind == catalog.Prompts {
		member = "name"
	}
	ref := rawjson.With(rawjson.Get(req.from.Params, "ref"), member, rawjson.AppendString(nil, req.name))
	params := rawjson.With(rawjson.With(req.from.Params, "_meta", nil), "ref", ref)
	out := client.Request{Method: mcp.MethodCompletionComplete, Name: req.name, More: params, For: req.from, Timeout: req.timeout}
	result, err := conn.exchange(ctx, &out)
	if hasCode(err, jsonrpc.MethodNotFound) {
		return catalog.NoCompletions(), nil // the bridge offers completions whether or not this child does
	}
	return result, err
}

func (conn *connection) Subscribe(ctx context.Context, uri string) error {
	if !conn.client.Offers("resources", "subscribe") {
		return nil
	}
	if err := conn.client.Subscribe(ctx, uri); err != nil {
		return conn.fault(err)
	}
	return nil
}

func (conn *connection) Instructions() string            { return conn.client.Instructions() }
func (conn *connection) IsStale(kind catalog.Kind) bool  { return conn.client.IsStale(kind) }
func (conn *connection) HasUnlistedResources() bool      { return conn.client.Offers("resources") }
func (conn *connection) Reloader() catalog.Reloader      { return nil }
func (conn *connection) Unsubscribe(uri string)          { conn.client.Unsubscribe(uri) }
func (conn *connection) Probe(ctx context.Context) error { return conn.client.Probe(ctx) }
func (conn *connection) Done() <-chan struct{}           { return conn.client.Done() }
func (conn *connection) Err() error                      { return conn.client.Err() }
func (conn *connection) Close()                          { conn.client.Close() }

// fault names the child in an error of its connection, and hides its secrets. The child's own
// errors and the caller's cancellation stay as they are.
func (conn *connection) fault(err error) error {
	if isProtocolError(err) || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("server %q %s", conn.child.name, conn.redact(err.Error()))
}

func isProtocolError(err error) bool {
	_, ok := errors.AsType[*jsonrpc.Error](err)
	return ok
}
