package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// HasCredentials reports whether the entry gives anything that may be a credential.
func (r *Remote) HasCredentials() bool {
	s := &r.Settings
	return len(r.Headers)+len(s.Credentials)+len(s.CredentialCommands)+len(s.CredentialFiles) > 0 ||
		s.HeadersHelper != "" || s.UpstreamUser != "" || secret.InURL(r.URL)
}

// remoteCredentials reads the settings of an API that prove who we are to a remote server too.
func (f *fields) remoteCredentials(name string, remote *Remote) {
	for _, setting := range allSettings() {
		// The headers are read with the URL, and the state folder is the bridge's.
		if setting.Group == settings.GroupCredentials && setting.Flag != "header" && setting.Flag != "state-dir" {
			f.setting(setting, &remote.Settings)
		}
	}
	f.commands(name, remote.URL, &remote.Settings)
}

// commands reads "headersHelper", and gives the entry's commands its folder and variables.
func (f *fields) commands(name, address string, api *settings.API) {
	// Its variables are left to its shell, so that a value cannot become a part of the command.
	field := "headersHelper"
	if f.dialect == dialectCodex {
		field = cmp.Or(f.first("http_headers_helper"), field)
	}
	if m, ok := f.get(field); ok {
		if m.kind() != '"' {
			f.fail("%q must be a string that holds a shell command", field)
		}
		api.HeadersHelper = strings.TrimSpace(m.literal())
		f.vars.noteShellVariables(api.HeadersHelper)
	}
	if api.HeadersHelper == "" && len(api.CredentialCommands) == 0 {
		return
	}
	api.Commands.Dir = f.folders.workspace
	for _, variable := range slices.Sorted(maps.Keys(f.vars.own)) {
		api.Commands.Env = append(api.Commands.Env, variable+"="+f.vars.own[variable])
	}
	// A helper that was written for Claude Code expects these.
	api.Commands.Env = append(api.Commands.Env, "CLAUDE_CODE_MCP_SERVER_NAME="+name, "CLAUDE_CODE_MCP_SERVER_URL="+address)
}

// commandValues returns SCHEME=COMMAND for each member of a field. A command is a string or an array of
// words. Variables are expanded after it is split, so a value with a space in it stays one word.
func (f *fields) commandValues(field string) (values []string) {
	m, _ := f.get(field)
	if m.kind() != '{' {
		f.fail(`%q must be an object, as in {"SCHEME": "program --flag"}`, field)
	}
	for _, item := range m.members() {
		var words []string
		switch item.kind() {
		case '[':
			words = f.items(member{name: field, value: item.value})
		case '"':
			split, err := parse.SplitCommand(item.literal())
			if err != nil {
				f.fail("%q %v", field, err)
			}
			for _, word := range split {
				words = append(words, f.expand(field, word))
			}
		default:
			f.fail("%q has a command that is neither a string nor an array", field)
		}
		values = append(values, item.name+"="+parse.JoinCommand(words))
	}
	return values
}
