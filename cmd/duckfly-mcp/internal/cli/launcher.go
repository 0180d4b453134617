package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/userpath"
)

// launcher asks for the flags of the bridge. It saves nothing.
type launcher struct {
	*bridgeServer
	questions
}

func (l *launcher) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{l.askConfig, l.askServers, l.askHTTP} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if err := l.checkBridge(); err != nil {
		return err
	}
	return l.showEquivalent(launch{options: l.options, serving: l.serving, isBridge: true})
}

// knownConfigs returns where MCP clients keep their servers: this folder's files first.
func knownConfigs() []string {
	var paths []string
	add := func(folder string, names ...string) {
		for _, name := range names {
			if folder != "" {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	// A folder that is not known is "", and has no files.
	settings, _ := os.UserConfigDir()
	home, _ := os.UserHomeDir()
	add(".", "mcp.json", ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json", ".codex/config.toml",
		"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
	add(settings, "Claude/claude_desktop_config.json", "Code/User/mcp.json", "Zed/settings.json")
	add(os.Getenv("CLAUDE_CONFIG_DIR"), ".claude.json")
	add(os.Getenv("CODEX_HOME"), "config.toml")
	add(os.Getenv("XDG_CONFIG_HOME"), "opencode/opencode.json", "opencode/opencode.jsonc")
	add(home, ".claude.json", ".cursor/mcp.json", ".codeium/windsurf/mcp_config.json", ".gemini/settings.json", ".config/zed/settings.json",
		".codex/config.toml", ".config/opencode/opencode.json", ".config/opencode/opencode.jsonc")
	return distinct.By(paths, userpath.Absolute)
}

func (l *launcher) askConfig(ctx context.Context) error {
	var paths, labels []string
	for _, path := range knownConfigs() {
		if servers, err := config.Load(path); err == nil && len(servers) > 0 {
			paths = append(paths, path)
			labels = append(labels, fmt.Sprintf("%s (%s)", path, console.Count(len(servers), "server")))
		}
	}
	if len(paths) > 0 {
		i, err := l.terminal.Select(ctx, "Which file lists the servers?", append(labels, "Another file"), 0)
		if err != nil {
			return err
		}
		if i < len(paths) {
			return l.get("config").answer(paths[i])
		}
	}
	return l.ask(ctx, question{flag: "config", text: "The file that lists the servers", check: func() error {
		_, err := config.Load(l.bridge.config)
		return err
	}})
}

func (l *launcher) askServers(ctx context.Context) error {
	servers, err := config.Load(l.bridge.config)
	if err != nil || len(servers) < 2 || l.get("only").given() {
		return err
	}
	labels := make([]string, len(servers))
	for i, server := range servers {
		labels[i] = server.Name
		if server.Disabled {
			labels[i] += " (disabled)"
		} else if server.Skip != nil {
			labels[i] += " (" + string(server.Skip.Reason) + ")"
		}
	}
	ticked, err := l.terminal.SelectMany(ctx, "Which servers?", labels)
	if err != nil || len(ticked) == len(servers) { // With no --only, servers that are added later run too.
		return err
	}
	var names []string
	for i, server := range servers {
		if slices.Contains(ticked, i) {
			names = append(names, server.Name)
		}
	}
	return l.get("only").answer(strings.Join(names, ","))
}

func (l *launcher) askHTTP(ctx context.Context) error {
	s := l.serving
	if s.mode != modeHTTP {
		return nil
	}
	err := l.ask(ctx,
		question{flag: "host", text: "Host", fallback: s.host, check: func() error { return s.probe(ctx, 0) }},
		portQuestion(ctx, &s.listenFlags))
	if err == nil {
		err = l.askToken(ctx)
	}
	if err != nil || l.get("tunnel").given() || s.publicURL != nil || s.tlsCert != "" {
		return err
	}
	wanted, err := l.terminal.Confirm(ctx, "Publish the bridge on the internet, through cloudflared?", false)
	if err != nil || !wanted {
		return err
	}
	if err := l.get("tunnel").answer("true"); err != nil {
		return err
	}
	return l.askToken(ctx)
}

// askToken takes no empty answer if others could reach the bridge.
func (l *launcher) askToken(ctx context.Context) error {
	if l.get("auth").given() {
		return nil
	}
	token := question{flag: "token", text: "The token that callers must send", optional: !l.tunnel && !l.serving.isExposed()}
	if err := l.ask(ctx, token); err != nil {
		return err
	}
	return l.expandShorthands()
}
