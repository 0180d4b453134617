package duckfly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/filewatch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/proxy"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Reload reads the API's description again, whatever its source. A bridge reads its config, and the
// description of each API entry. Calls in flight finish as they began, and clients are told of each list
// that changed. Whatever cannot be reloaded stays as it was, and is both logged and returned.
func (s *Server) Reload(ctx context.Context) error {
	ctx, done, err := s.use(ctx)
	if err != nil {
		return err
	}
	defer done()
	return errors.Join(s.reloadPolicy(), s.source.reload(ctx))
}

// reloader keeps an API's proxy in step with its description, in API mode and for a bridge's entry.
// It is a catalog.Reloader, and is safe for concurrent use.
type reloader struct {
	settings settings.API
	current  atomic.Pointer[apiVersion]
	// cannotReload says why the description cannot be read a second time, or is nil.
	cannotReload error
	files        filewatch.Watcher
	checks       checkQueue
	// followsWrites is set if the API serves its own document, which a write may then change.
	followsWrites bool

	// Only the goroutine of run uses the remaining fields.
	hooks reloadHooks
	// allowed is where calls and credentials went at start. It is nil until the first reload.
	allowed *proxy.Origins
	texts   savedTexts
	// latest is the description that was read last. It is not the current one if it was refused.
	latest *spec.API
	// refusal is why the latest reading was not applied, and logged is the failure that was logged last.
	refusal error
	logged  string
}

// apiVersion is a description and its proxy.
type apiVersion struct {
	description *spec.API
	proxy       *proxy.Proxy
}

// reloadHooks are where a reloader's outcomes go.
type reloadHooks struct {
	publish func(catalog.Contents)
	log     *slog.Logger
	redact  func(string) string // may be nil
}

// newReloader makes a description callable. Nothing is reloaded before run.
func newReloader(description *spec.API, api settings.API, opts Options) (*reloader, error) {
	api.ShareCommands()
	p, err := newProxy(description, api, opts)
	if err != nil {
		return nil, err
	}
	r := &reloader{settings: api, latest: description, cannotReload: checkRereadable(description, api)}
	r.current.Store(&apiVersion{description, p})
	r.checks.wake = make(chan struct{}, 1)
	if documentURL := httpclient.ParseWebURL(api.Spec); documentURL != nil && api.Reload != settings.ReloadOff {
		r.followsWrites = p.IsCalledAt(documentURL)
	}
	return r, nil
}

// checkRereadable reports why a description cannot be read again. Reading a pipe again would block, or
// take a client's messages from stdin.
func checkRereadable(description *spec.API, api settings.API) error {
	if api.CheckSource() != nil || api.Spec != "" && description.Stored() == nil && description.ReadAt().IsZero() {
		return errors.New("the API was not read from a file, a URL or Core")
	}
	for _, path := range description.FollowedPaths(slices.Concat(api.Overlays, []string{api.Spec, api.Snapshot})...) {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			return fmt.Errorf("%s is a pipe, which can be read only once; give a file", path)
		}
	}
	return nil
}

func (r *reloader) proxy() *proxy.Proxy { return r.current.Load().proxy }

// contents returns what the current description offers.
func (r *reloader) contents() catalog.Contents {
	contents := r.proxy().Contents()
	if r.cannotReload != nil {
		return contents
	}
	contents.Reloader = r
	if r.followsWrites {
		for i, entry := range contents.Tools {
			if !entry.Tool.ReadOnly {
				contents.Tools[i] = r.recordingWrites(entry)
			}
		}
	}
	return contents
}

// recordingWrites returns a copy of a tool that records its calls. A call that fails may still have had an effect.
func (r *reloader) recordingWrites(tool *catalog.Entry) *catalog.Entry {
	recording := *tool
	recording.Handle = func(ctx context.Context, req *catalog.Request) (catalog.Result, error) {
		defer r.checks.recordWrite()
		return tool.Handle(ctx, req)
	}
	return &recording
}

func (r *reloader) Refresh(ctx context.Context, cause catalog.RefreshCause) {
	if !r.followsWrites {
		return
	}
	if pending := r.checks.afterWrite(cause); pending != nil {
		ctx, cancel := context.WithTimeout(ctx, longestCheckWait)
		defer cancel()
		_ = pending.wait(ctx) // The caller goes on with the tools that there are, and a failure is logged.
	}
}

func (r *reloader) Reload(ctx context.Context) error {
	return r.checks.request(everything).wait(ctx)
}

// run does the reloads, one at a time, until ctx ends. It then closes the proxy.
func (r *reloader) run(ctx context.Context, hooks reloadHooks) {
	r.hooks = hooks
	var watching sync.WaitGroup
	defer watching.Wait()
	defer func() {
		r.proxy().Close()
		r.latest.CloseConnections()
	}()
	defer r.checks.close()

	r.texts = readTexts(r.latest.Files())
	var poll <-chan time.Time
	if r.cannotReload == nil && r.settings.Reload != settings.ReloadOff {
		if r.followFiles() {
			watching.Go(func() { r.files.Run(ctx, func() { r.checks.request(localFiles) }) })
		}
		if r.settings.Reload > 0 && r.settings.Spec != "" {
			poll = time.Tick(r.settings.Reload)
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-poll:
			r.checks.request(remoteFiles)
		case <-r.checks.wake:
			r.checks.runNext(func(scope checkScope) error { return r.check(ctx, scope) })
		}
	}
}

// followFiles watches the local files of the current description, and those of a refused one, which may
// be the ones to mend. It reports whether there are any.
func (r *reloader) followFiles() bool {
	locations := slices.Concat(r.settings.Overlays, []string{r.settings.Spec})
	paths := append(r.latest.FollowedPaths(locations...), r.current.Load().description.Files()...)
	r.files.Follow(paths, r.latest.ReadAt())
	return len(paths) > 0
}

// check reloads the description if it has changed. It logs a failure once, or whenever the user asked.
func (r *reloader) check(ctx context.Context, scope checkScope) error {
	err := r.reloadIfChanged(ctx, scope)
	switch {
	case err == nil:
		r.logged = ""
	case ctx.Err() != nil:
	case err.Error() != r.logged || scope == everything:
		r.logged = err.Error()
		message := r.logged
		if r.hooks.redact != nil {
			message = r.hooks.redact(message)
		}
		r.hooks.log.Warn("the API was not reloaded; its last good description stays in force", "error", message)
	}
	return err
}

func (r *reloader) reloadIfChanged(ctx context.Context, scope checkScope) error {
	if r.cannotReload != nil {
		return r.cannotReload
	}
	if scope == remoteFiles {
		hasChanged, err := r.latest.HasRemoteChanges(ctx)
		if err != nil {
			return err
		}
		if !hasChanged {
			return r.refusal
		}
	}
	if err := readTexts(r.latest.Files()).checkAgainst(r.texts); err != nil {
		return err
	}
	description, err := r.read(ctx, scope)
	if err != nil {
		return err
	}
	r.latest.CloseConnections()
	r.latest = description
	r.refusal = r.apply(description)
	if r.refusal == nil {
		r.texts = readTexts(description.Files())
	}
	r.followFiles()
	return r.refusal
}

// read reads the description. Core and snapshots stay as they were unless the user asked for a reload.
func (r *reloader) read(ctx context.Context, scope checkScope) (*spec.API, error) {
	if stored := r.latest.Stored(); stored != nil && scope != everything {
		return stored.WithOverlays(ctx, r.settings.Overlays...)
	}
	return Load(ctx, r.settings, nil)
}

// apply puts a description in force, or changes nothing.
func (r *reloader) apply(description *spec.API) error {
	previous := r.current.Load()
	if err := description.CheckAgainst(previous.description); err != nil {
		return fmt.Errorf("%s looks broken or half saved: %w; mend it, or restart the server to serve it as it is", r.sourceName(), err)
	}
	if r.allowed == nil {
		r.allowed = previous.proxy.Origins()
	}
	p, err := previous.proxy.Reload(description, r.allowed)
	if err != nil {
		return fmt.Errorf("cannot serve %s as it is now: %w", r.sourceName(), err)
	}
	r.current.Store(&apiVersion{description, p})
	contents := r.contents()
	r.hooks.publish(contents)

	r.hooks.log.Info("reloaded the API", "tools", len(contents.Tools))
	known := previous.proxy.CredentialWarnings()
	for _, warning := range p.CredentialWarnings() {
		if !slices.Contains(known, warning) {
			r.hooks.log.Warn(warning)
		}
	}
	return nil
}

// sourceName names the source in a message.
func (r *reloader) sourceName() string {
	if u := httpclient.ParseWebURL(r.settings.Spec); u != nil {
		return secret.ShowURL(httpclient.Public(u).String())
	}
	return cmp.Or(r.settings.Spec, r.settings.Snapshot, "Core's API")
}

// status is that of the current description.
func (r *reloader) status() SourceStatus {
	p := r.proxy()
	status := SourceStatus{CredentialOrigins: p.CredentialOrigins(), Warnings: p.CredentialWarnings(), Login: p.LoginStatus()}
	if r.settings.Reload > 0 && r.settings.Spec == "" {
		status.Warnings = append(status.Warnings,
			r.settings.Name("reload")+" polls only a document. Core and snapshots are read again on SIGHUP.")
	}
	return status
}
