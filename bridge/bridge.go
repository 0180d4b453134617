// Package bridge serves many MCP servers and HTTP APIs as one. It starts and supervises the children
// that a config file names, publishes what they offer in a catalog, and relays calls and replies untouched.
package bridge

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/process"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/pending"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// Options says what a bridge serves.
type Options struct {
	// ConfigPath is the "mcpServers" file. The bridge follows its changes, and the toggles edit it.
	ConfigPath string
	// Only, if not empty, names the servers that may run.
	Only []string
	// ExposeAll lists every child's tools beside the bridge's own.
	ExposeAll bool
	// ReadOnly leaves out every tool that may write, the toggles included.
	ReadOnly bool
	// StateDir is the folder that the children's lists are saved in. If it is empty none are saved, so
	// every child is started in order to be listed.
	StateDir string
	// StartAll starts every child at once, whatever its entry says and whether or not its lists are saved.
	StartAll bool
	// PerCaller gives each caller its own process or session, for the entries that set no "instance".
	PerCaller bool
	// AdmissionHeader is the header that callers authenticate with, if they must. No entry may forward it.
	AdmissionHeader string
	// OnToolChange, if set, is told of each change that the bridge logs in a server's tools.
	OnToolChange func(server string, change ToolChange)
	// Env is added to the environment of every child process. An entry's own variables win.
	Env map[string]string
	// APILoginStatus, if set, says whether a user is signed in to an entry that OpenAPI has loaded.
	APILoginStatus func(server string) *credential.LoginStatus
	// CompleteCredentials, if set, adds the settings of the whole bridge to those of a remote entry.
	CompleteCredentials func(server string, given *settings.API)
	// Logger may be nil.
	Logger *slog.Logger
	// Version is the program's version, which children are told.
	Version string
	// Naming returns a setting's name as the user wrote it, given a name such as "only". If it is nil,
	// messages name the fields of this struct.
	Naming func(setting string) string
	// OpenAPI loads an entry whose Launch.API is set. ctx ends when the entry is no longer served.
	// Each operation must be a tool of its own. Its errors are shown to callers, and it is tried
	// again after any but an [*InvalidConfigError].
	OpenAPI func(ctx context.Context, server config.Server, hooks APIHooks) (catalog.Contents, error)

	// probeTimeout replaces defaultProbeTimeout in tests.
	probeTimeout time.Duration
}

// onlyName is what messages call the setting Only.
func (o *Options) onlyName() string {
	if o.Naming == nil {
		return "Only"
	}
	return o.Naming("only")
}

// InvalidConfigError reports that an entry cannot work as it is written. The bridge skips the entry
// until it is edited or enabled.
type InvalidConfigError struct{ Err error }

func (e *InvalidConfigError) Error() string { return e.Err.Error() }
func (e *InvalidConfigError) Unwrap() error { return e.Err }

// Bridge is the source of a catalog. It is safe for concurrent use.
type Bridge struct {
	opts     Options
	catalog  *catalog.Catalog
	launcher process.Launcher
	tasks    sync.WaitGroup
	ownTools []*catalog.Entry
	calls    *pending.Table[ticket, pausedCall]
	owners   ownerTable
	appNames appNames

	configured  atomic.Pointer[childSet]
	configError atomic.Pointer[string] // why the latest reading of the file was not applied; nil if it was
	reloading   sync.Mutex             // keeps an older reading of the file from being applied last
	runToggles  runToggles

	mu      sync.Mutex
	ctx     context.Context   // the context of Run, and nil before it
	known   map[string]*child // every entry that the file has ever had, so that one name never runs twice
	changed chan struct{}     // closed and replaced whenever a child's status changes

	// revision counts changes of the children and their statuses. It rises before a change can be seen,
	// so that whoever has seen one also finds that the publication is out of date.
	revision atomic.Int64

	publishing     sync.Mutex
	published      atomic.Pointer[publication]
	toldOfRenaming bool // publishing guards it
}

// New reads the config and starts nothing. It fails if the file is unusable as a whole, or lacks a
// server that Only names.
func New(opts Options) (*Bridge, error) {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	servers, err := config.Load(opts.ConfigPath)
	if err != nil {
		return nil, err
	}
	b := &Bridge{
		opts: opts, known: map[string]*child{}, changed: make(chan struct{}),
		calls: pending.NewTable[ticket, pausedCall](),
	}
	b.ownTools = b.defineTools()
	b.catalog = catalog.New(catalog.Contents{Tools: b.ownTools}, live{b})
	b.configured.Store(&childSet{})
	b.published.Store(&publication{})
	b.apply(servers)
	for _, name := range opts.Only {
		if _, err := b.child(name); err != nil {
			return nil, fmt.Errorf("%s: %w", opts.onlyName(), err)
		}
	}
	return b, nil
}

// Catalog returns the bridge's catalog, which can be served at once. A call to a child that is starting waits for it.
func (b *Bridge) Catalog() *catalog.Catalog { return b.catalog }

// Entries returns the entries of the config that is in force, in the file's order. They may hold secrets.
func (b *Bridge) Entries() []config.Server {
	var entries []config.Server
	for _, c := range b.children() {
		entries = append(entries, c.status().settings)
	}
	return entries
}

// Run starts the children that are needed, restarts them and follows the config until ctx ends, and returns once
// every child is gone. Call it once, and end ctx only after calls in flight have drained.
func (b *Bridge) Run(ctx context.Context) {
	b.mu.Lock()
	b.ctx = ctx
	b.startSupervisorsLocked()
	b.mu.Unlock()
	b.tasks.Go(func() { b.publishChanges(ctx) })

	config.Watch(ctx, b.opts.ConfigPath, func() { _ = b.reloadAndLog() })

	b.mu.Lock()
	for _, c := range b.known {
		c.turnOffLocked(c.status().settings, "the bridge is shutting down", "")
	}
	b.mu.Unlock()
	b.tasks.Wait()
	b.launcher.Close()
	b.calls.Clear()
}

// Wait returns once no child is still starting, or with the error of ctx. Run must be running.
func (b *Bridge) Wait(ctx context.Context) error {
	defer b.publish()
	return b.waitUntil(ctx, func() bool { return !anyLoading(b.children(), catalog.Templates) })
}

// waitUntil checks the condition after each change of a child's status, until it holds.
func (b *Bridge) waitUntil(ctx context.Context, condition func() bool) error {
	for {
		changed := b.nextChange()
		if condition() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (b *Bridge) nextChange() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.changed
}

func (b *Bridge) signalChangeLocked() {
	close(b.changed)
	b.changed = make(chan struct{})
}
