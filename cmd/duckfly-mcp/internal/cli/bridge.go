package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/auth"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// bridgeFlags say which servers a bridge serves.
type bridgeFlags struct {
	config string
	only   []string
	expose string
	// startAll is set by a command that must see every server run.
	startAll bool
	// shared holds the settings for which isSharedWithBridge is true.
	shared *settings.API
}

// isSharedWithBridge reports whether one of an API's settings applies to a whole bridge too.
func isSharedWithBridge(name string) bool {
	return name == "read-only" || name == "max-result-bytes" || name == "state-dir"
}

func addBridgeFlags(o *options, shared *settings.API) *bridgeFlags {
	b := &bridgeFlags{shared: shared}
	o.add(groupBridge, "config FILE", "", parse.Text(&b.config), "A file of MCP servers, as clients keep them").with(isSource | isPath)
	o.add(groupBridge, "only NAME,NAME", "", parse.CommaList(&b.only), "Run only these of its servers").with(isRepeatable)
	return b
}

func (b *bridgeFlags) addExpose(o *options) {
	addChoice(o, groupBridge, "expose meta|all", "meta", &b.expose, "List only the bridge's own tools (meta), or every server's too")
}

// refuseOtherMode fails for a flag of the mode that is not in use, which would otherwise be ignored.
func (b *bridgeFlags) refuseOtherMode(o *options) error {
	if b.config == "" {
		if given := o.flagsIn(groupBridge); len(given) > 0 {
			return usagef("%s goes with --config, which names a bridge's servers", given[0].label())
		}
		return nil
	}
	for _, opt := range o.flagsIn(groupSource, groupUpstream, groupCredentials, groupTools) {
		if !isSharedWithBridge(opt.name) {
			return usagef("%s is for an API, and does not go with --config", opt.label())
		}
	}
	return refuseAPIRestrictions()
}

// refuseAPIRestrictions fails for a variable that restricts only an API, since the user may count on it.
func refuseAPIRestrictions() error {
	for _, name := range []string{"include", "exclude"} {
		if variable := variableName("DUCKFLY", name); os.Getenv(variable) != "" {
			return usagef("%s restricts an API, and a bridge cannot obey it; unset it, and put %q in the config's entries", variable, name)
		}
	}
	return nil
}

// open starts the bridge.
func (b *bridgeFlags) open(opts duckfly.Options) (*duckfly.Server, error) {
	return duckfly.OpenBridge(b.settings(), opts)
}

func (b *bridgeFlags) settings() duckfly.Bridge {
	return duckfly.Bridge{
		Config: b.config, Only: b.only, ExposeAll: b.expose == "all",
		ReadOnly: b.shared.ReadOnly, MaxResultBytes: b.shared.MaxResultBytes, StateDir: b.shared.StateDir, StartAll: b.startAll,
	}
}

// bridgeServer is the flags of the bridge command.
type bridgeServer struct {
	*options
	bridge  *bridgeFlags
	serving *servingFlags
	token   string
	stdio   bool
	tunnel  bool
}

func (a *app) bridgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bridge",
		Short: "Serve many MCP servers as one",
		Long:  "Serve many MCP servers as one.\nOn a terminal with no --config, it asks which.",
		Example: `duckfly-mcp bridge --config mcp.json
duckfly-mcp bridge --config mcp.json --only github,files --stdio`,
	}
	o := a.command(cmd, 0, 0)
	c := &bridgeServer{options: o, bridge: addBridgeFlags(o, &settings.API{})}
	c.bridge.addExpose(o)
	o.addSettings(c.bridge.shared, func(s settings.Setting) bool { return isSharedWithBridge(s.Flag) })
	c.serving = addServingFlags(o, bridgePort)
	o.add(groupTransport, "stdio", "", parse.Bool(&c.stdio), "Short for --mode stdio")
	o.add(groupHTTP, "tunnel", "", parse.Bool(&c.tunnel), "Publish the bridge through cloudflared; needs auth")
	token := o.add(groupAuth, "token TOKEN", "", parse.Text(&c.token), "Short for --auth bearer --auth-token; its variable is MCP_BRIDGE_TOKEN").with(isSecret)
	token.variable = "MCP_BRIDGE_TOKEN"
	noInput := addNoInputFlag(o)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(c.expandShorthands(), refuseAPIRestrictions()); err != nil {
			return err
		}
		if c.bridge.config == "" {
			terminal := a.terminal(*noInput)
			if terminal == nil {
				return c.missing("config", "the bridge has no servers")
			}
			l := launcher{bridgeServer: c, questions: questions{app: a, o: o, terminal: terminal}}
			if err := l.run(cmd.Context()); err != nil {
				return err
			}
		}
		if err := c.checkBridge(); err != nil {
			return err
		}
		return a.serveBridge(cmd.Context(), c)
	}
	return cmd
}

// expandShorthands gives --stdio and --token to the options they stand for.
func (c *bridgeServer) expandShorthands() error {
	for _, s := range []struct{ short, long, value string }{{"stdio", "mode", modeStdio}, {"token", "auth-token", c.token}} {
		short, long := c.get(s.short), c.get(s.long)
		if !short.active() || short.origin < long.origin {
			continue
		}
		if short.origin == fromFlag && long.origin == fromFlag && long.values[0] != s.value {
			return usagef("%s and %s disagree; leave one out", short.label(), long.label())
		}
		if err := long.set(s.value, short.origin); err != nil {
			return err
		}
		long.shorthand = short
	}
	return c.serving.inferAuth()
}

func (c *bridgeServer) checkBridge() error {
	s := c.serving
	switch {
	case !c.tunnel:
	case s.mode == modeStdio:
		return usagef("--tunnel publishes an HTTP server, so it cannot go with stdio")
	case s.publicURL != nil || s.tlsCert != "":
		return usagef("--tunnel brings its own public URL and certificate; leave out --public-url and --tls-cert")
	case s.auth.Mode == "" || s.auth.Mode == auth.None:
		return c.missing("token", "--tunnel puts the bridge on the internet, so it needs auth")
	}
	return s.checkServing()
}

func (a *app) serveBridge(ctx context.Context, c *bridgeServer) error {
	var inputs []string
	if c.serving.auditLog != "" {
		inputs = entryFiles(c.bridge.config)
	}
	opts, closeLog, err := a.serverOptions(c.serving, inputs)
	if err != nil {
		return err
	}
	defer closeLog()
	a.warnOfInsecureEntries(c.bridge.config)
	server, err := c.bridge.open(opts)
	if err != nil {
		return err
	}
	defer server.Close()
	svc := service{server: server, what: "the bridge (" + c.bridge.config + ")"}
	if !c.tunnel {
		return a.serve(ctx, c.serving, svc)
	}
	serving, stopServing := context.WithCancel(ctx)
	defer stopServing()
	svc.tunnel = &tunnel{onEnd: stopServing}
	err = a.serve(serving, c.serving, svc)
	return cmp.Or(err, svc.tunnel.close())
}
