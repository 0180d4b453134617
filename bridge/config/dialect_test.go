package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

// newHome gives the test a home folder of its own.
func newHome(t *testing.T) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("GEMINI_CLI_HOME", "")
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("KEY", "k")
	return home
}

func save(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func loadAs(t *testing.T, dir, name, text string) []Server {
	t.Helper()
	servers, err := Load(save(t, dir, name, text))
	must(t, err)
	return servers
}

func notHidden(s Server, tools ...string) []string {
	return slices.DeleteFunc(tools, s.Hides)
}

func wantSkip(t *testing.T, s Server, want string) {
	t.Helper()
	if s.Skip == nil || !strings.Contains(s.Skip.Detail, want) || strings.Contains(s.Skip.Detail, "s3cret") {
		t.Errorf("%s: got %+v, want %q", s.Name, s.Skip, want)
	}
}

func TestCodexFile(t *testing.T) {
	dir := filepath.Join(newHome(t), "project")
	text, err := os.ReadFile("testdata/codex.toml")
	must(t, err)
	forms := savedForms(string(text))
	for _, form := range []string{"plain", "CRLF", "BOM", "UTF-16LE"} {
		servers := loadAs(t, dir, ".codex/config.toml", forms[form])
		local, remote, off := servers[0], servers[1], servers[2]
		same(t, local.Launch.Stdio, &Stdio{
			Command: "sh", Args: []string{"-c", "echo ${HOME} $KEY"}, Dir: dir, Env: map[string]string{"KEY": "k", "LEVEL": "Bearer $KEY"},
		})
		same(t, []time.Duration{local.Timeout, local.CallTimeout, remote.Timeout}, []time.Duration{2500e6, 90e9, 1500e6})
		same(t, notHidden(local, "read", "write", "drop", "other"), []string{"read"})
		same(t, local.UnknownFields, []string{"tools.read.approval_mode"})
		same(t, local.NeededVariables, []string{"KEY", "UNSET"})
		same(t, remote.Launch.Remote.Headers, map[string]string{"Authorization": "Bearer k", "X-Team": "blue", "X-Key": "k"})
		same(t, remote.Launch.Remote.Settings.ClientCredentials.Scopes, []string{"a", "b"})
		same(t, []bool{local.Disabled, off.Disabled, off.Skip == nil}, []bool{false, true, true})
	}
	for _, text := range []string{"mcp_servers = {z = {}, a = {}}", "mcp_servers.z.url = ''\nmcp_servers.a = {}", "[mcp_servers]\nz = {}\n[mcp_servers.a]"} {
		same(t, loadAs(t, dir, "config.toml", text)[0].Name, "z")
	}
}

func TestCodexFaults(t *testing.T) {
	dir := newHome(t)
	const head = "[mcp_servers.s]\n"
	for text, want := range map[string]string{
		head + "url = 'http://h'\nbearer_token_env_var = 'UNSET'":               "UNSET is not set",
		head + "url = 'http://h'\nbearer_token_env_var = 'ghp_s3cret'":          "name of a variable",
		head + "url = 'http://h'\nbearer_token = 's3cret'":                      "bearer_token_env_var",
		head + "command = 'x'\nenv_vars = [{name = 'A', source = 'remote'}]":    `"source"`,
		head + "command = 'x'\nenvironment_id = 'remote'":                       "elsewhere",
		head + "command = 'x'\ndisable_tools = ['a']":                           "did you mean",
		head + "command = 'x'\n[mcp_servers.s.env]\nenabled = false":            "move it above",
		head + "command = 'x'\n[mcp_servers.s.tools.a]\ndisabled_tools = ['b']": "move it above",
		"disabled_tools = ['a']\n" + head + "command = 'x'":                     "outside an entry",
	} {
		wantSkip(t, loadAs(t, dir, "config.toml", text)[0], want)
	}
	for text, want := range map[string]string{
		head + "key = s3cret": "line 2, column 7", head + `cwd = "C:\Users"`: "single quotes", head + head: "already", "model = 'x'": "[mcp_servers.NAME]",
		head + "'é' =\u00a0'x'": `line 2, column 6: unexpected character '\u00a0'`,
	} {
		if _, err := Load(save(t, dir, "config.toml", text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	path := save(t, dir, "config.toml", head+"command = 'x'")
	same(t, []bool{errors.Is(SetDisabled(path, "s", true), ErrNotEditable), errors.Is(SetDisabled(path, "t", true), errUnknownServer)}, []bool{true, true})
	must(t, os.Chmod(path, 0o400))
	if err := SetDisabled(path, "s", true); !strings.Contains(fmt.Sprint(err), "read-only") {
		t.Errorf("got %v", err)
	}
}

func TestOpencodeFile(t *testing.T) {
	dir := newHome(t)
	save(t, dir, "k.txt", " from a file\r\n")
	servers := loadAs(t, dir, "any.json", `{"mcp": {
		"local": {"type": "local", "command": ["my server", "${KEY}", "{file:{env:KEY}.txt}"], "environment": {"A": "{env:KEY}{env:UNSET}"}, "timeout": 8000},
		"remote": {"type": "remote", "url": "http://h/{env:KEY}", "headers": {"A": "{file:~/k.txt}"}, "oauth": false, "enabled": false},
		"lost": {"type": "local", "command": ["x", "{file:absent}"]},
		"open": {"type": "local", "command": ["x"], "disabledTools": ["{env:UNSET}"]}}}`)
	same(t, servers[0].Launch.Stdio, &Stdio{Command: "my server", Args: []string{"${KEY}", "from a file"}, Env: map[string]string{"A": "k"}, Dir: dir})
	same(t, []time.Duration{servers[0].Timeout, servers[0].CallTimeout}, []time.Duration{8e9, 8e9})
	same(t, []any{servers[1].Launch.Remote.URL, servers[1].Launch.Remote.Headers["A"], servers[1].Disabled}, []any{"http://h/k", "from a file", true})
	wantSkip(t, servers[2], "absent")
	wantSkip(t, servers[3], "UNSET is not set")

	servers = loadAs(t, dir, "opencode.jsonc", `{"mcp": {"timeout": {"request": 1}, "servers": {"new": {"command": ["x"]}}, "old": {"command": ["y"]}}}`)
	same(t, []any{len(servers), servers[0].Launch.Stdio.Command, servers[1].Launch.Stdio.Command}, []any{2, "x", "y"})

	// opencode knows "enabled", and not "disabled".
	path := save(t, dir, "opencode.json", `{"mcp": {"s": {"type": "local", "command": ["x"]}}}`)
	for _, disabled := range []bool{true, false, true} {
		must(t, SetDisabled(path, "s", disabled))
		text, _ := os.ReadFile(path)
		same(t, string(text), fmt.Sprintf(`{"mcp": {"s": {"enabled": %t, "type": "local", "command": ["x"]}}}`, !disabled))
	}
}

func TestOpencodeSwitches(t *testing.T) {
	dir := newHome(t)
	with := func(rules string) Server {
		return loadAs(t, dir, "opencode.json", `{"mcp": {"my.git": {"type": "local", "command": ["x"]}}, `+rules+`}`)[0]
	}
	for rules, want := range map[string]string{
		`"tools": {"write": false, "other_*": false}`:                                     "log write a.b",
		`"tools": {"my_git_write": false, "my_git_a_b": false}`:                           "log",
		`"tools": {"my_git*": false, "my_git_log": true}`:                                 "log",
		`"tools": {"my_git_log": true, "*": false}`:                                       "",
		`"tools": {"my.git": false}`:                                                      "",
		`"permission": "deny"`:                                                            "",
		`"permission": {"my_git_log": "ask"}, "tools": {"*": false}`:                      "log",
		`"permission": {"my_git_w*": {"*": "deny", "x": "allow"}, "bash": {"*": "deny"}}`: "log a.b",
		`"agent": {"build": {"tools": {"*_log": false}}, "plan": {"permission": "deny"}}`: "write a.b",
	} {
		s := with(rules)
		if got := strings.Join(notHidden(s, "log", "write", "a.b"), " "); got != want || s.Skip != nil {
			t.Errorf("%s offers %q, %v; want %q", rules, got, s.Skip, want)
		}
		must(t, s.CheckTools([]string{"log", "write", "a.b"}))
	}
	wantSkip(t, with(`"tools": {"my_git_write": "false"}`), "object of switches")
	wantSkip(t, with(`"permission": {"my_git_write": "denied"}`), `"deny"`)
	wantSkip(t, with(`"tool": {"my_git_write": false}`), "cannot obey")
	wantSkip(t, with(`"tools": {"{env:KEY}_*": false}`), "a variable in a name")
	wantSkip(t, with(`"permissions": [{"action": "*", "effect": "deny"}]`), "cannot obey")
	if err := with(`"tools": {"my_git_wirte": false}`).CheckTools([]string{"write"}); !strings.Contains(fmt.Sprint(err), "did you mean write") {
		t.Errorf("got %v", err)
	}
}

func TestClaudeCodeProjects(t *testing.T) {
	home := newHome(t)
	project := filepath.Join(home, "project")
	save(t, project, ".git/HEAD", "")
	save(t, project, "src/file", "")
	save(t, home, "linked/.git", "gitdir: "+filepath.ToSlash(project)+"/.git/worktrees/linked\n")
	path := save(t, home, ".claude.json", fmt.Sprintf(`{
		"mcpServers": {"both": {"command": "user"}, "off": {"command": "off"}},
		"projects": {"/other": {"mcpServers": {"other": {"command": "other"}}}, %q: {
			"allowedTools": [], "mcpServers": {"both": {"command": "project"}, "own": {"command": "own"}}, "disabledMcpServers": ["off", "owns"]}}}`, project))
	for folder, want := range map[string]string{".": "user off", "project": "project disabled own", "project/src": "project disabled own", "linked": "project disabled own"} {
		t.Chdir(filepath.Join(home, folder))
		servers, err := Load(path)
		must(t, err)
		var got []string
		for _, s := range servers {
			if s.Skip != nil {
				got = append(got, string(s.Skip.Reason))
				continue
			}
			got = append(got, s.Launch.Stdio.Command)
			same(t, s.Launch.Stdio.Dir, filepath.Join(home, folder))
		}
		same(t, strings.Join(got, " "), want)
	}
	t.Chdir(project)
	if err := SetDisabled(path, "off", false); !strings.Contains(fmt.Sprint(err), "disabledMcpServers") {
		t.Errorf("got %v", err)
	}
}

// e2e/agents checks the same kinds of list against Claude Code itself.
func TestClaudeCodesListsInOtherFiles(t *testing.T) {
	const servers = `{"mcpServers": {"a.b": {"command": "x", "args": ["${KEY}"]}, "web": {"url": "http://Host/mcp"}}}`
	for _, c := range []struct{ file, text, running string }{
		{".claude/settings.json", `{"disabledMcpjsonServers": ["a_b", "w*"]}`, "web"},
		{"project/.claude/settings.json", "\uFEFF" + `{"disabledMcpjsonServers": ["web"], "enabledMcpjsonServers": ["web"]}`, "a.b"},
		{"project/src/.claude/settings.local.json", `{"disabledMcpjsonServers": ["web"]}`, "a.b"},
		{"other/.claude/settings.json", `{"disabledMcpjsonServers": ["web"]}`, "a.b web"},
		{".claude.json", `{"projects": {PROJECT: {"disabledMcpjsonServers": ["web"], "disabledMcpServers": ["a.b"]}}}`, ""},
		{".claude.json", `{"projects": {"/other": {"disabledMcpServers": ["web"]}}}`, "a.b web"},
		{".claude/settings.json", "", "a.b web"},
		{".claude/settings.json", `{"deniedMcpServers": [{"serverName": "web"}, {"serverCommand": ["x"]}]}`, "a.b"},
		{".claude/settings.json", `{"deniedMcpServers": [{"serverCommand": ["x", "k"]}, {"serverUrl": "http://host/other"}]}`, "web"},
		{".claude/settings.json", `{"deniedMcpServers": [{"serverUrl": "*://host"}]}`, "a.b"},
		{".claude/settings.json", `{"allowedMcpServers": []}`, ""},
		{".claude/settings.json", `{"allowedMcpServers": [{"serverName": "a.b"}, {"serverName": "web"}, {"serverCommand": ["y"]}]}`, "web"},
		{".claude/settings.json", `{"allowedMcpServers": [{"serverUrl": "http://*/mcp"}]}`, "web"},
	} {
		home := newHome(t)
		t.Chdir(filepath.Dir(save(t, home, "project/src/file", "")))
		file := save(t, home, c.file, strings.ReplaceAll(c.text, "PROJECT", fmt.Sprintf("%q", filepath.Join(home, "project"))))
		path := save(t, home, "project/.mcp.json", servers)
		var running []string
		for _, s := range loadAs(t, home, "project/.mcp.json", servers) {
			if s.Skip == nil {
				running = append(running, s.Name)
			} else if err := SetDisabled(path, s.Name, false); !strings.Contains(fmt.Sprint(err), file) || !slices.Contains(clientFilesOf(path), file) {
				t.Errorf("%s is not watched, or enabling %s gave %v", file, s.Name, err)
			}
		}
		if got := strings.Join(running, " "); got != c.running {
			t.Errorf("with %s in %s, %q run; want %q", c.text, c.file, got, c.running)
		}
		same(t, loadAs(t, home, "project/mcp.json", servers)[1].Skip, nil)
	}

	home := newHome(t)
	broken := save(t, home, ".claude/settings.json", `{"disabledMcpjsonServers": ["web"`)
	if _, err := Load(save(t, home, ".mcp.json", servers)); !strings.Contains(fmt.Sprint(err), broken) {
		t.Errorf("got %v", err)
	}
}

func TestGeminiFile(t *testing.T) {
	home := newHome(t)
	save(t, home, ".gemini/mcp-server-enablement.json", `{"off": {"enabled": false}, "s": {"enabled": true}}`)
	const text = `{"mcpServers": {
		"s": {"command": "x", "args": ["--db=$KEY/${KEY}", "$UNSET $1"], "env": {"A": "a$KEY.$UNSET"}, "timeout": 30000},
		"Off": {"command": "x"}, "api": {"openapi": "a.yaml", "timeout": 30}}}`
	servers := loadAs(t, home, "project/.gemini/settings.json", text)
	same(t, servers[0].Launch.Stdio.Args, []string{"--db=k/k", "$UNSET $1"})
	same(t, servers[0].Launch.Stdio.Env, map[string]string{"A": "ak."})
	same(t, []time.Duration{servers[0].Timeout, servers[0].CallTimeout, servers[2].Timeout}, []time.Duration{30e9, 30e9, 30e9})
	wantSkip(t, servers[1], "mcp-server-enablement.json")

	wantSkip(t, loadAs(t, home, ".gemini/settings.json", `{"mcp": {"excluded": ["$KEY"]}, "mcpServers": {"k": {"command": "x"}}}`)[0], "a variable in a name")

	// Any other file means what it did.
	servers = loadAs(t, home, "mcp.json", text)
	same(t, []any{servers[0].Launch.Stdio.Args[0], servers[0].Timeout, servers[1].Skip == nil}, []any{"--db=$KEY/k", 30000 * time.Second, true})
}

func TestInputsAndFiles(t *testing.T) {
	dir := newHome(t)
	save(t, dir, "id.txt", "\uFEFFs3cret-of-a-file\n")
	servers := loadAs(t, dir, "mcp.json", `{
		"inputs": [{"id": "dir", "default": "${userHome}"}, {"id": "pw", "default": "s3cret-default", "password": true}, {"id": "ask"}, {"id": "loop", "default": "${input:loop}"}],
		"servers": {"s": {"command": "x", "args": ["${input:dir}", "${input:pw}", "${file:~/id.txt}", "${file:id.txt}", "${file:-none}"]},
			"ask": {"command": "${input:ask}"}, "loop": {"command": "${input:loop}"}, "lost": {"command": "${file:absent}"}}}`)
	launch := servers[0].Launch
	same(t, launch.Stdio.Args, []string{dir, "s3cret-default", "s3cret-of-a-file", "s3cret-of-a-file", "none"})
	maps.DeleteFunc(launch.Variables, func(name, value string) bool { return !secret.IsVariable(name, value) })
	same(t, slices.Sorted(maps.Values(launch.Variables)), []string{"s3cret-default", "s3cret-of-a-file"})
	wantSkip(t, servers[1], "only VS Code")
	wantSkip(t, servers[2], "only VS Code")
	wantSkip(t, servers[3], "absent")
}
