package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/demo"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/proxy"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// apiFlags say which API to serve, and how.
type apiFlags struct {
	*options
	settings settings.API
	demo     bool
	// version is the text of --version. It is parsed only if Core is the source, since the bare flag asks
	// for the program's version, and install scripts set DUCKFLY_VERSION to that.
	version      string
	parseVersion parse.Func
}

// addAPIFlags defines the flags of every group of settings but HTTP.
func addAPIFlags(o *options) *apiFlags {
	f := &apiFlags{options: o}
	f.settings.Naming = o.naming
	f.settings.ShareCommands()
	o.addSettings(&f.settings, func(s settings.Setting) bool { return s.Group != settings.GroupHTTP })
	o.add(groupSource, "demo", "", parse.Bool(&f.demo), "A small built-in API, served on loopback").with(isSource)

	version := o.get("version")
	f.parseVersion = version.parse
	version.parse = parse.Text(&f.version)

	fromSnapshot := o.get("from-snapshot")
	fromSnapshot.placeholder = "[FILE]"
	fromSnapshot.usage += "; without FILE, " + snapshot.DefaultPath
	o.allowBare(fromSnapshot, snapshot.DefaultPath)
	return f
}

// addSettings defines a flag for each setting that keep accepts.
func (o *options) addSettings(into *settings.API, keep func(settings.Setting) bool) {
	for _, s := range settings.All() {
		if !keep(s) {
			continue
		}
		opt := o.add(s.Group, strings.TrimSpace(s.Flag+" "+s.Placeholder), s.Default, s.Parser(into), s.Usage).with(s.Traits)
		opt.separator, opt.partOf = s.Separator, s.PartOf
	}
}

// usesCore reports whether the source is Core, even if its token is still missing.
func (f *apiFlags) usesCore() bool {
	from := f.get("core-url").origin
	return f.settings.CoreToken != "" || len(f.sources()) == 0 && (from == fromFlag || from == fromSaved)
}

// checkSource reports a source that is missing or incomplete, and flags that belong to another.
func (f *apiFlags) checkSource() error {
	switch {
	case f.usesCore() && f.settings.CoreToken == "":
		return f.missing("token", "Core needs a token")
	case f.usesCore() && f.settings.CoreURL == "":
		return f.missing("core-url", "a token is sent only to the Core that you name")
	case len(f.sources()) == 0 && f.get("config") != nil:
		return usagef("no source: give --spec FILE|URL, --from-snapshot FILE, --token with --core-url, --demo, or a bridge's --config FILE")
	case len(f.sources()) == 0:
		return usagef("no API to serve: give --spec FILE|URL, --from-snapshot FILE, --token with --core-url, or --demo")
	}
	for _, opt := range f.list {
		if opt.origin == fromFlag && opt.partOf != "" && !f.inForce(opt) {
			return usagef("%s goes with --%s, not with %s", opt.label(), opt.partOf, f.sources()[0].label())
		}
	}
	if f.usesCore() && f.version != "" && f.parseVersion(f.version) != nil {
		return usagef("%s must be the number of a version in Core, not %q", f.get("version").label(), f.version)
	}
	return nil
}

// load reads the source.
func (a *app) load(ctx context.Context, f *apiFlags) (*spec.API, error) {
	if err := f.checkSource(); err != nil {
		return nil, err
	}
	if f.demo {
		api, err := spec.Parse(demo.Document())
		if err != nil {
			return nil, err
		}
		return api.WithOverlays(ctx, f.settings.Overlays...)
	}
	update, stop := a.err.Progress("Loading the API")
	api, err := duckfly.Load(ctx, f.settings, update)
	stop()
	switch {
	case err == nil && api.FoundAt() != "":
		a.notef("Found the document at %s", console.OneLine(api.FoundAt()))
	case errors.Is(err, spec.ErrServerList):
		return nil, fmt.Errorf("%w; serve it with: %s bridge --config FILE", err, program)
	case errors.Is(err, fs.ErrNotExist) && f.settings.Snapshot != "":
		return nil, fmt.Errorf("%w, with --snapshot", err)
	}
	return api, err
}

// openAPI returns a server of the API, which lasts until stop is called. So does the demo's API.
func (a *app) openAPI(api *spec.API, f *apiFlags, opts duckfly.Options) (server *duckfly.Server, stop func(), err error) {
	apiSettings, stopDemo := f.settings, func() {}
	apiSettings.Login.Command = f.loginLine(api)
	if f.demo && apiSettings.Upstream == "" {
		pond, err := demo.Start()
		if err != nil {
			return nil, nil, err
		}
		apiSettings.Upstream, stopDemo = pond.URL+api.Servers[0].URL, pond.Close
	}
	server, err = duckfly.New(api, apiSettings, opts)
	if err != nil {
		stopDemo()
		return nil, nil, err
	}
	return server, func() {
		server.Close()
		stopDemo()
	}, nil
}

// warnOfFlaws shows the first few of the flaws that loading met.
func (a *app) warnOfFlaws(api *spec.API) {
	const most = 3
	warnings := api.Warnings()
	for _, warning := range warnings[:min(most, len(warnings))] {
		a.warnf("%s", console.OneLine(warning.String()))
	}
	if len(warnings) > most {
		a.warnf("and %d more; %s check lists them all", len(warnings)-most, program)
	}
}

// title names the API in a message.
func title(api *spec.API) string {
	if api.Title == "" {
		return "the API"
	}
	return console.OneLine(api.Title + " " + api.Version)
}

// try checks settings against an API without serving it. It sends nothing.
func (f *apiFlags) try(api *spec.API, candidate settings.API) (*proxy.Proxy, error) {
	candidate.Naming = f.naming
	p, err := proxy.New(api, candidate)
	if err != nil {
		return nil, usageError{err}
	}
	return p, nil
}

// upstreamWith returns where calls would go under the candidate settings. Its error is a usageError
// if they are at fault in any other way than by naming no host.
func (f *apiFlags) upstreamWith(api *spec.API, candidate settings.API) (string, error) {
	p, err := f.try(api, candidate)
	if err != nil {
		return "", err
	}
	defer p.Close()
	return p.Upstream()
}

// wantedCredentials returns the security schemes that the API's tools ask for.
func (f *apiFlags) wantedCredentials(api *spec.API) ([]proxy.Credential, error) {
	p, err := f.try(api, f.settings)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Credentials(), nil
}
