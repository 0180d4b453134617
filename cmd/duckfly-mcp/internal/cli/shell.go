package cli

import (
	"context"

	"github.com/spf13/cobra"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// shellFlags are those of tools, call and check.
type shellFlags struct {
	*options
	api    *apiFlags
	bridge *bridgeFlags
	json   bool
	// server has the options that flags set. A command whose results could not be opened after it has ended sets Stateless.
	server duckfly.Options
}

// shellAction is what a shell command does with its source. api is nil for a bridge.
type shellAction func(server *duckfly.Server, api *spec.API) error

func (a *app) shellCommand(cmd *cobra.Command, leastArgs, mostArgs int) *shellFlags {
	o := a.command(cmd, leastArgs, mostArgs)
	f := &shellFlags{options: o, api: addAPIFlags(o)}
	f.bridge = addBridgeFlags(o, &f.api.settings)
	addScriptFlags(o, &f.server)
	o.add(groupRun, "json", "", parse.Bool(&f.json), "Print JSON, for scripts")
	acceptNoInput(cmd)
	return f
}

// acceptNoInput is for a command that never asks. Scripts pass the flag to every command alike.
func acceptNoInput(cmd *cobra.Command) {
	cmd.Flags().Bool("no-input", false, "")
	_ = cmd.Flags().MarkHidden("no-input")
}

// withSource opens the source for as long as the action runs.
func (a *app) withSource(ctx context.Context, f *shellFlags, action shellAction) error {
	if err := f.bridge.refuseOtherMode(f.options); err != nil {
		return err
	}
	opts := f.server
	opts.Version, opts.Naming = a.version, f.naming
	if f.bridge.config != "" {
		a.warnOfInsecureEntries(f.bridge.config)
		server, err := f.bridge.open(opts)
		if err != nil {
			return err
		}
		defer server.Close()
		return action(server, nil)
	}
	if _, err := a.useSavedSettings(f.options); err != nil {
		return err
	}
	if warning := credential.InsecureWarning(&f.api.settings); warning != "" {
		a.warnf("%s", warning)
	}
	if err := a.checkUnsavedSecrets(f.options); err != nil {
		return err
	}
	api, err := a.load(ctx, f.api)
	if err != nil {
		return err
	}
	server, stop, err := a.openAPI(api, f.api, opts)
	if err != nil {
		return err
	}
	defer stop()
	return action(server, api)
}

// bridgeStatus waits for a bridge's servers to start.
func (a *app) bridgeStatus(ctx context.Context, server *duckfly.Server) (duckfly.Status, error) {
	_, stop := a.err.Progress("Starting the servers")
	defer stop()
	return server.Status(ctx)
}
