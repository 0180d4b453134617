// Command duckfly-mcp serves an HTTP API as MCP tools, or many MCP servers as one.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/process"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/cli"
)

// version is set by the linker in a release: -X main.version=1.2.3.
var version string

// repeatWindow is how long a repeat of the first signal counts as the same one.
const repeatWindow = 250 * time.Millisecond

func main() {
	if code, ran := process.RunAsInit(); ran {
		os.Exit(code)
	}
	stderr := logOutput()
	log.SetOutput(stderr) // The standard library logs here.
	ctx, drain := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		drain()
		// Under npx one Ctrl-C arrives twice: from the terminal, and passed on.
		time.Sleep(repeatWindow)
		for len(signals) > 0 {
			<-signals
		}
		<-signals
		os.Exit(cli.ExitInterrupted)
	}()
	os.Exit(cli.Run(ctx, buildVersion(), os.Args[1:], os.Stdin, os.Stdout, stderr))
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "dev"
}
