package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
)

// askVersion is the value of a bare --version.
const askVersion = "program"

// apiServer is the flags of API mode.
type apiServer struct {
	*options
	api     *apiFlags
	serving *servingFlags
}

func addAPIServerFlags(o *options) apiServer {
	c := apiServer{options: o, api: addAPIFlags(o), serving: addServingFlags(o, apiPort)}
	o.addSettings(&c.api.settings, func(s settings.Setting) bool { return s.Group == groupHTTP })
	return c
}

func addNoInputFlag(o *options) *bool {
	noInput := new(bool)
	o.add(groupRun, "no-input", "", parse.Bool(noInput), "Ask nothing and save nothing, even on a terminal")
	return noInput
}

func (a *app) apiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:  program,
		Long: "Serve an HTTP API as MCP tools, prompts and resources.\nOn a terminal, it asks for what is missing.",
		Example: `duckfly-mcp --demo
duckfly-mcp --spec openapi.yaml --mode stdio
duckfly-mcp --spec https://api.example.com/openapi.json --read-only`,
	}
	c := addAPIServerFlags(a.command(cmd, 0, 0))
	c.allowBare(c.get("version"), askVersion)
	var snapshotPath string
	c.allowBare(c.add(groupRun, "snapshot [FILE]", "", parse.Text(&snapshotPath),
		"Save the source as a snapshot and exit; without FILE, "+snapshot.DefaultPath).with(isPath), snapshot.DefaultPath)
	noInput := addNoInputFlag(c.options)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if c.api.version == askVersion {
			a.printVersion()
			return nil
		}
		usesSaved, err := a.useSavedSettings(c.options)
		if err != nil {
			return err
		}
		w := &wizard{apiServer: c, questions: questions{app: a, o: c.options}, isRerun: usesSaved}
		if !c.api.demo {
			w.terminal = a.terminal(*noInput)
		}
		if snapshotPath != "" {
			return a.saveSnapshot(cmd.Context(), w, snapshotPath)
		}
		return a.serveAPI(cmd.Context(), w)
	}
	return cmd
}

func (a *app) saveSnapshot(ctx context.Context, w *wizard, path string) error {
	api, err := w.loadSource(ctx)
	if err != nil {
		return err
	}
	if err := w.checkOutput("snapshot", api.Files()); err != nil {
		return err
	}
	if err := snapshot.Write(path, api); err != nil {
		return err
	}
	a.warnOfFlaws(api)
	// The suggested command repeats the other flags, so that following it drops no restriction.
	command := []string{program, "--from-snapshot", path}
	for _, opt := range w.flagsIn(groupUpstream, groupCredentials, groupTools) {
		a.warnf("%s is not kept in a snapshot; give it when you serve one", opt.label())
		if opt.active() && !opt.holdsSecret() {
			command = append(command, opt.arguments(false)...)
		}
	}
	a.notef("Saved %s (%s). Serve it with:\n  %s", title(api), console.Count(len(api.Operations), "operation"), prose.ShellLine(command))
	return nil
}

func (a *app) serveAPI(ctx context.Context, w *wizard) error {
	s := w.serving
	if err := s.inferAuth(); err != nil {
		return err
	}
	api, err := w.complete(ctx)
	if err != nil {
		return err
	}
	a.warnOfFlaws(api)
	if s.mode == modeStdio {
		w.api.settings.ForwardHeaders = nil
	}
	opts, closeLog, err := a.serverOptions(s, api.Files())
	if err != nil {
		return err
	}
	defer closeLog()
	server, stop, err := a.openAPI(api, w.api, opts)
	if err != nil {
		return err
	}
	defer stop()
	if err := w.finish(ctx); err != nil {
		return err
	}
	status, err := server.Status(ctx)
	if err != nil {
		return err
	}
	a.warnOfUnusedSettings(status)
	svc := service{server: server, what: fmt.Sprintf("%s (%s)", title(api), console.Count(len(server.Tools()), "tool"))}
	svc.upstream, svc.credentialOrigins = status.Upstream, status.Sources[0].CredentialOrigins
	return a.serve(ctx, s, svc)
}

// warnOfUnusedSettings shows the settings of an API that have no effect.
func (a *app) warnOfUnusedSettings(status duckfly.Status) {
	for _, warning := range status.Sources[0].Warnings {
		a.warnf("%s", console.OneLine(warning))
	}
}
