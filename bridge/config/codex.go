package config

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// codexEnv returns the variables of the bridge's environment that "env_vars" passes on.
func (f *fields) codexEnv() map[string]string {
	for _, name := range []string{"experimental_environment", "environment_id"} {
		if f.first(name) != "" && f.text(name) != "local" {
			f.fail("%q asks to run the server elsewhere, and the bridge runs it on this machine", name)
		}
	}
	env := map[string]string{}
	for _, list := range f.all("env_vars") {
		for _, item := range list.elements() {
			name := item
			if item.kind() == '{' {
				name = item.members().last("name")
			}
			if source := item.members().last("source").literal(); source != "" && source != "local" {
				f.fail(`%q has a "source" other than "local"`, list.name)
			}
			if name.kind() != '"' {
				f.fail("%q must be an array of names", list.name)
			} else if value, isSet := f.vars.use(name.literal()); isSet {
				env[name.literal()] = value
			}
		}
	}
	return env
}

// codexRemote adds Codex's headers and scopes to a remote entry. Of two headers with one name, the later field counts.
func (f *fields) codexRemote(remote *Remote) {
	headers := map[string]string{}
	for _, given := range []map[string]string{remote.Headers, f.table("http_headers")} {
		for _, name := range slices.Sorted(maps.Keys(given)) {
			headers[http.CanonicalHeaderKey(name)] = given[name]
		}
	}
	variables := f.table("env_http_headers")
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if value, _ := f.vars.use(variables[name]); strings.TrimSpace(value) != "" {
			headers[http.CanonicalHeaderKey(name)] = value
		}
	}
	if f.first("bearer_token") != "" {
		f.fail(`Codex takes no "bearer_token"; name a variable in "bearer_token_env_var"`)
	}
	if f.first("bearer_token_env_var") != "" {
		headers["Authorization"] = "Bearer " + f.codexToken(f.text("bearer_token_env_var"))
	}
	remote.Headers = f.checkHeaders("http_headers", headers)

	if m, ok := f.get("scopes"); ok {
		f.storeItems(m, settingOf("upstream-scope").Parser(&remote.Settings))
	}
}

func (f *fields) codexToken(variable string) string {
	token, _ := f.vars.use(variable)
	switch {
	case token != "":
	case isName(variable) && variable == strings.ToUpper(variable):
		f.fail(`"bearer_token_env_var": the variable %s is not set, or is empty`, variable)
	default: // People put the token itself there, so it is not quoted.
		f.fail(`"bearer_token_env_var" must be the name of a variable that is set`)
	}
	return token
}

// codexToolSettings reads "tools", which has a table for each tool. Only "enabled" has an effect in the bridge.
// It also refuses a restriction that stands below the heading of one of the entry's tables, and so belongs to that table.
func (f *fields) codexToolSettings() (hidden []nameList, unknown []string) {
	refuseMisplaced := func(table string, m member) {
		if likelyRestriction(m) != "" {
			f.fail("%q stands in the table %q; move it above that table's heading", m.name, table)
		}
	}
	for _, table := range []string{"env", "http_headers", "env_http_headers", "oauth"} {
		for _, m := range f.members.last(table).members() {
			if m.kind() != '"' {
				refuseMisplaced(table, m)
			}
		}
	}
	tools := f.members.last("tools")
	for _, tool := range tools.members() {
		if tool.kind() != '{' {
			f.fail(`"tools" must hold a table for each tool; name tools in "enabled_tools" or "disabled_tools"`)
		}
		for _, m := range tool.members() {
			if m.name == "enabled" && m.kind() == 'f' {
				hidden = append(hidden, nameList{field: "tools", patterns: []string{tool.name}})
				continue
			}
			refuseMisplaced("tools."+tool.name, m)
			unknown = append(unknown, "tools."+tool.name+"."+m.name)
		}
	}
	if tools.kind() == '{' {
		f.read["tools"] = true
	}
	return hidden, unknown
}
