// Command bench measures duckfly-mcp beside baselines and peers, as real processes on
// loopback. It checks every reply, alternates the contenders and reports medians. It needs Linux,
// for the CPU time and peak memory of a process.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
)

const peerHelp = `add a contender: 'SUITE:NAME[/PATH]=COMMAND' (repeatable)
SUITE is api, bridge, stdio, launch or script. PATH is its MCP endpoint, /mcp by default. A shell runs COMMAND,
with {port}, {spec} and {upstream}, or for a bridge {port}, {config} (an mcpServers file) and {child}`

// settings are the flags.
type settings struct {
	binary    string
	only      *regexp.Regexp
	contender string
	rounds    int
	duration  time.Duration
	documents []string
	servers   string
	apiPort   int
	peerGet   string
	peers     map[string][]contender // by suite
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) > 1 && args[0] == "as" {
		signal.Reset()
		return runAs(ctx, args[1], args[2:])
	}
	debug.SetGCPercent(800) // the load shares the cores with the contenders
	s := settings{peers: map[string][]contender{}, only: regexp.MustCompile("")}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&s.binary, "binary", "./duckfly-mcp", "the build to measure")
	flags.IntVar(&s.rounds, "rounds", 3, "times each contender is started and measured")
	flags.DurationVar(&s.duration, "duration", 2*time.Second, "of each measurement")
	flags.Func("only", "run the scenarios whose name matches this regular expression", func(pattern string) (err error) {
		s.only, err = regexp.Compile(pattern)
		return err
	})
	flags.StringVar(&s.contender, "contender", "", "run only the contenders whose name contains this")
	flags.Func("document", "measure launch to tool list on this API document (repeatable)", func(path string) error {
		s.documents = append(s.documents, path)
		return nil
	})
	flags.IntVar(&s.apiPort, "api-port", 0, "the mock API's port, for a peer that was set up beforehand")
	flags.StringVar(&s.peerGet, "peer-get", "", "for a script peer, whose tool must be named execute: a JavaScript function from the arguments of getItems to its body")
	flags.StringVar(&s.servers, "servers", "", "measure a bridge's second launch on this mcpServers file")
	flags.Func("peer", peerHelp, s.addPeer)
	if err := flags.Parse(args); err != nil {
		return err
	}
	return s.runScenarios(ctx, os.Stdout)
}

func (s *settings) addPeer(text string) error {
	parts := regexp.MustCompile(`^(api|bridge|stdio|launch|script):([^/=]+)(/[^=]*)?=(.+)$`).FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return errors.New("want SUITE:NAME[/PATH]=COMMAND")
	}
	s.peers[parts[1]] = append(s.peers[parts[1]], contender{name: parts[2], path: parts[3], command: parts[4], isPeer: true})
	return nil
}
