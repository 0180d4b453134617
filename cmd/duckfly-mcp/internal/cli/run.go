package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/metatools"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// addScriptFlags defines the flags that both modes, and the shell commands, have for scripts and files.
func addScriptFlags(o *options, opts *duckfly.Options) {
	addChoice(o, groupOperation, "scripts all|read|off", string(metatools.ScriptsAll), &opts.Scripts, "Which script tools to offer")
	setTimeout := parse.Limit(&opts.ScriptTimeout, parse.Duration(&opts.ScriptTimeout))
	o.add(groupOperation, "script-timeout TIME", fmt.Sprintf("%.0fm", metatools.DefaultScriptTimeout.Minutes()), setTimeout,
		"How long a script may take; 0 for no limit")
	o.add(groupOperation, "files DIR", "", parse.Text(&opts.Files), "The folder that calls may upload files from and save replies in").with(isPath)
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a script that calls tools",
		Long:  "Run JavaScript or TypeScript that calls tools, from a file or, with -, stdin.",
		Example: `echo 'return (await listAll("listDucks")).length' | duckfly-mcp run --demo -
duckfly-mcp run --spec openapi.yaml --dry-run cleanup.js`,
	}
	c := &toolCall{app: a, flags: a.shellCommand(cmd, 1, 1)}
	c.flags.server.Stateless = true
	c.flags.get("max-result-bytes").fallback = "0"
	c.flags.add(groupRun, "dry-run", "", parse.Bool(&c.dryRun), "Run the reads, and list the writes without sending them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		code, err := a.readScript(ctx, args[0])
		if err != nil {
			return err
		}
		// A shell has no context to protect, and what was cut could not be opened later.
		if !c.flags.get("max-result-bytes").given() {
			c.flags.api.settings.MaxResultBytes = settings.NoLimit
		}
		return a.withSource(ctx, c.flags, func(server *duckfly.Server, _ *spec.API) error {
			show, stop := a.err.Status("Running")
			result, err := server.RunScript(duckfly.WithProgress(ctx, show), code, c.dryRun)
			stop()
			if err != nil {
				return err
			}
			return c.print(result, false) // after a signal too, since it lists the writes that were made
		})
	}
	return cmd
}

func (a *app) readScript(ctx context.Context, path string) (string, error) {
	var data []byte
	var err error
	if path == "-" {
		data, err = a.readStdin(ctx)
	} else {
		data, err = fetch.File(path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the script %s: %w; name a file, or give - and send the code on stdin", path, err)
	}
	text, damagedLine := fetch.Text(data)
	if damagedLine > 0 { // such bytes would reach the API as U+FFFD
		return "", usagef("line %d of the script %s is not UTF-8; save the file as UTF-8", damagedLine, path)
	}
	return string(text), nil
}
