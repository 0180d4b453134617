package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
)

func (a *app) clientConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "client-config CLIENT",
		Short: "Print the entry that adds this server to an MCP client",
		Long: "Print the entry for an MCP client: claude-desktop, claude-code, codex, cursor,\n" +
			"gemini, opencode or vscode.\n" +
			"It takes the server's own flags, or --config for a bridge. With no --mode and no\n" +
			"HTTP flag, the client starts the server over stdio. Secrets are left out.",
		Example: `duckfly-mcp client-config claude-desktop --spec openapi.yaml
duckfly-mcp client-config cursor --config mcp.json
duckfly-mcp client-config vscode --mode http --auth bearer`,
	}
	for _, c := range clients() {
		cmd.ValidArgs = append(cmd.ValidArgs, c.id)
	}
	server := addAPIServerFlags(a.command(cmd, 0, 1))
	bridge := addBridgeFlags(server.options, &server.api.settings)
	bridge.addExpose(server.options)
	var name string
	server.add(groupRun, "name NAME", "", parse.Text(&name), "The entry's name, if not duckfly or duckfly-bridge")
	server.get("mode").fallback, server.get("port").fallback = "", "" // They depend on the other flags.

	readVariables := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if bridge.config != "" && server.get("token").given() {
			return usagef("here --token is Core's; for a bridge with a token, give --auth bearer")
		}
		return readVariables(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, ok := findClient(strings.Join(args, ""))
		if !ok {
			return usagef("name the client: %s", parse.JoinOr(cmd.ValidArgs))
		}
		l, err := a.planLaunch(server, bridge)
		if err != nil {
			return err
		}
		if err := a.tryLocalSource(cmd.Context(), server.api, bridge); err != nil {
			a.warnf("as things stand, this server would not start: %v", err)
		}
		return a.printClientEntry(l, c, cmp.Or(name, l.defaultName()))
	}
	return cmd
}

// planLaunch settles which run the flags describe.
func (a *app) planLaunch(server apiServer, bridge *bridgeFlags) (launch, error) {
	s := server.serving
	l := launch{options: server.options, serving: s, isBridge: bridge.config != ""}
	wantsHTTP := len(server.flagsIn(groupHTTP, groupAuth)) > 0
	if err := bridge.refuseOtherMode(server.options); err != nil {
		return l, err
	}
	if _, err := a.useSavedSettings(server.options); err != nil {
		return l, err
	}
	if !server.get("mode").given() && !wantsHTTP {
		s.mode = modeStdio
	}
	if l.isBridge {
		l.configVariables = configVariables(bridge.config, bridge.only)
	}
	if !l.isBridge {
		l.keyHeaders = server.api.settings.CallerKeyHeaders()
	} else if !server.get("port").given() {
		s.port = bridgePort
	}
	switch {
	case l.hasNoFixedURL():
		return l, usagef("a client cannot find a server on --port 0; give the real port")
	case s.mode == modeStdio && !l.hasSource():
		return l, server.api.checkSource()
	}
	return l, s.inferAuth()
}

func (l launch) hasSource() bool {
	return len(l.where(func(opt *option) bool { return opt.is(isSource) && (opt.active() || len(l.secretsOf(opt)) > 0) })) > 0
}

// tryLocalSource finds what would keep the server from starting, without using the network.
func (a *app) tryLocalSource(ctx context.Context, f *apiFlags, bridge *bridgeFlags) error {
	switch {
	case bridge.config != "":
		_, err := config.Load(bridge.config)
		return err
	case f.settings.CoreToken != "":
		return f.checkSource()
	case f.settings.Snapshot == "" && (f.settings.Spec == "" || httpclient.HasWebScheme(f.settings.Spec)):
		return nil
	}
	api, err := a.load(ctx, f)
	if err != nil {
		return err
	}
	_, err = f.upstreamWith(api, f.settings)
	return err
}

// printClientEntry writes the entry alone on stdout, and what to do with it on stderr.
func (a *app) printClientEntry(l launch, c client, name string) error {
	entry, err := l.clientEntry(c, name)
	if err != nil {
		return err
	}
	if err := c.print(a.out, &entry); err != nil {
		return err
	}
	a.notef("\nAdd this to %s.", c.where)
	if len(entry.secrets) > 0 {
		a.notef(c.supply, strings.Join(entry.secrets, " and "))
	}
	for _, opt := range l.where(func(opt *option) bool { return l.applies(opt) && !opt.is(isSecret) && opt.holdsSecret() }) {
		a.notef("The value of --%s may hold a key, so it is not printed. It goes in %s.", opt.name, opt.variable)
	}
	if l.serving.mode == modeHTTP && l.hasSource() {
		a.notef("Start the server first:\n  %s", l.commandLine())
	}
	if command := entry.server.Command; strings.Contains(command, "go-build") || strings.Contains(command, "_npx") {
		a.warnf("this copy of %s is in a cache that gets cleared; install it, and run this command again", program)
	}
	return nil
}
