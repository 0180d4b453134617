package config

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
)

// table is a decoded object. Each fuzz target decodes a file as its client would, and checks that the bridge allows no more.
type table = map[string]any

func tableAt(value any, path ...string) table {
	found, _ := value.(table)
	for _, name := range path {
		found, _ = found[name].(table)
	}
	return found
}

func listHas(list any, name string) bool {
	items, _ := list.([]any)
	return slices.Contains(items, any(name))
}

// runningServers returns the servers of a file that would run. There are none if the file is refused.
func runningServers(t *testing.T, name string, text []byte) []Server {
	if bytes.Contains(bytes.ToLower(text), []byte("file")) {
		t.Skip("an entry would read the machine's files")
	}
	doc, err := parseDocument(filepath.Join(startFolder(), name), text)
	if err != nil {
		return nil
	}
	servers, err := doc.servers(folders{"/", "/"})
	must(t, err)
	return slices.DeleteFunc(servers, func(s Server) bool {
		if isEmpty := s.Launch.Stdio == nil && s.Launch.Remote == nil && s.Launch.API == nil; isEmpty != (s.Skip != nil) {
			t.Fatalf("%q has the launch %+v and the reason %+v", s.Name, s.Launch, s.Skip)
		}
		return s.Disabled || s.Skip != nil
	})
}

func FuzzCodexFile(f *testing.F) {
	fixture, err := os.ReadFile("testdata/codex.toml")
	must(f, err)
	f.Add(fixture)
	f.Add([]byte("mcp_servers.s = {command = 'x', enabled_tools = ['read'], at = 2027-01-01}\n[mcp_servers.t]\nurl = 'http://h'\nenabled = false"))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, s := range runningServers(t, "config.toml", text) {
			var root table
			must(t, toml.Unmarshal(text, &root))
			entry := tableAt(root, "mcp_servers", s.Name)
			if entry["enabled"] == false {
				t.Fatalf("%q runs", s.Name)
			}
			for _, tool := range []string{"read", "write", "drop"} {
				// The bridge also reads globs and prefixes in "enabled_tools", so only a list that names no part of the tool counts.
				enabled, hasList := entry["enabled_tools"].([]any)
				isLeftOut := hasList && !slices.ContainsFunc(enabled, func(item any) bool {
					name, _ := item.(string)
					return strings.ContainsAny(name, "*?$") || strings.Contains(name, tool)
				})
				if (isLeftOut || listHas(entry["disabled_tools"], tool) || tableAt(entry, "tools", tool)["enabled"] == false && s.Launch.API == nil) && !s.Hides(tool) {
					t.Fatalf("%q offers %s", s.Name, tool)
				}
			}
		}
	})
}

func FuzzOpencodeFile(f *testing.F) {
	f.Add([]byte(`{"mcp": {"s": {"type": "local", "command": ["x", "{env:PATH}"]}, "t": {"type": "remote", "url": "http://h", "enabled": false}},
		"tools": {"s_drop": false}, "permission": {"s_write": "deny"}}`))
	f.Add([]byte(`{"mcp": {"s": {"type": "local", "command": ["x"], "timeout": 9}}, "agent": {"build": {"tools": {"s_drop": false}}}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		servers := runningServers(t, "opencode.json", text)
		var root table
		if json.Unmarshal(text, &root) != nil {
			return
		}
		// A later rule may switch a tool on again, so only a file whose rules all switch off is judged.
		rules := tableAt(root, "tools")
		mayAllow := bytes.Contains(text, []byte("true")) || bytes.Contains(text, []byte("allow")) || bytes.Contains(text, []byte("ask"))
		for _, s := range servers {
			entry := tableAt(root, "mcp", s.Name)
			if entry["enabled"] == false {
				t.Fatalf("%q runs", s.Name)
			}
			for _, tool := range []string{"write", "drop"} {
				name := s.Name + "_" + tool
				if entry != nil && !mayAllow && (rules[name] == false || tableAt(root, "permission")[name] == "deny") && !s.Hides(tool) {
					t.Fatalf("%q offers %s", s.Name, tool)
				}
			}
		}
	})
}

func FuzzClaudeUserFile(f *testing.F) {
	f.Add([]byte(`{"numStartups": 3, "mcpServers": {"a": {"command": "user"}, "off": {"type": "http", "url": "http://h"}}, "projects": {
		"/other": {"mcpServers": {"other": {"command": "x"}}},
		HERE: {"allowedTools": [], "mcpServers": {"a": {"command": "project"}}, "disabledMcpServers": ["off"]}}}`))
	f.Setenv("CLAUDE_CONFIG_DIR", f.TempDir())
	here := startFolder()
	f.Fuzz(func(t *testing.T, text []byte) {
		text = bytes.ReplaceAll(text, []byte("HERE"), []byte(strconv.Quote(here)))
		servers := runningServers(t, claudeUserFile, text)
		var root table
		if json.Unmarshal(text, &root) != nil {
			return
		}
		for _, s := range servers {
			project := tableAt(root, "projects", here)
			if listHas(project["disabledMcpServers"], s.Name) {
				t.Fatalf("%q runs", s.Name)
			}
			// Each server of another project stands in the text once, so one that runs must be named elsewhere too.
			if tableAt(root, "projects", "/other", "mcpServers", s.Name) != nil && bytes.Count(text, []byte(`"`+s.Name+`"`)) == 1 && !bytes.Contains(text, []byte(`\`)) {
				t.Fatalf("%q of another project runs", s.Name)
			}
		}
	})
}
