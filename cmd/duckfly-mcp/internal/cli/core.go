package cli

import (
	"context"
	"log/slog"
	"math"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/core"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/transport"
)

func (a *app) coreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "core",
		Short:   "Publish versions of an API to holders of a token",
		Long:    "Run Duckfly Core, which publishes the versions of an API to holders of a token.\nA server fetches them with --token and --core-url.",
		Example: "DUCKFLY_TOKEN=... duckfly-mcp core --dir versions",
	}
	o := a.command(cmd, 0, 0)
	var cfg core.Config
	var address listenFlags
	o.add(groupRun, "dir DIR", "", parse.Text(&cfg.Dir), "The folder of 1.yaml, 2.json and so on: documents or snapshots")
	o.add(groupRun, "token TOKEN", "", parse.Text(&cfg.Token), "The token that clients must send").with(isSecret)
	o.add(groupRun, "main N", "", parse.Number(&cfg.Main, 1, math.MaxInt), "The main version, if not the highest")
	address.add(o, corePort)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case cfg.Dir == "":
			return o.missing("dir", "Core has nothing to publish")
		case cfg.Token == "":
			return o.missing("token", "Core needs a token")
		}
		return a.serveCore(cmd.Context(), cfg, &address)
	}
	return cmd
}

func (a *app) serveCore(ctx context.Context, cfg core.Config, address *listenFlags) error {
	tlsConfig, err := address.tlsConfig()
	if err != nil {
		return err
	}
	handler, err := core.NewServer(ctx, cfg)
	if err != nil {
		return err
	}
	listener, err := address.listen(ctx)
	if err != nil {
		return err
	}
	application := handler.Application()
	a.notef("Publishing %s (%s, main %d) at %s", console.OneLine(application.Name),
		console.Count(len(application.Versions), "version"), application.MainVersion, address.origin())
	a.notef("Serve it with: DUCKFLY_TOKEN=... %s --core-url %s", program, address.origin())

	server := &http.Server{
		Handler: handler, TLSConfig: tlsConfig, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Minute, IdleTimeout: time.Minute,
	}
	failed := make(chan error, 1)
	go func() {
		if tlsConfig != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), transport.DefaultDrainTimeout)
	defer cancel()
	_ = server.Shutdown(draining) // Requests that are left end with the program.
	<-failed
	return nil
}
