package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// This file has the policy, the config and the children of a team's server.

// ruleOf spreads the callers over the policy. The last rule is for a caller with no token.
func (t *team) ruleOf(caller int) int {
	if t.callers == 0 {
		return t.rules - 1
	}
	return caller * (t.rules - 3) / t.callers
}

// toolName returns the name of the tool of that number, and a pattern for its tag or server.
func (t *team) toolName(number int) (name, group string) {
	number %= t.tools
	if t.isBridge {
		server := fmt.Sprint("child", number/operationsPerChild)
		return fmt.Sprintf("%s__getThing%d", server, number%operationsPerChild), server + "__*"
	}
	return fmt.Sprint("getThing", number), fmt.Sprint("tag:group", number/toolsPerTag)
}

// policy gives rule N the tool N with its group and two others, less the tool N+1. Each edit swaps those
// two tools. One rule in ten also names a tool that no longer exists.
func (t *team) policy() string {
	rules := make([]string, t.rules)
	for i := range rules {
		allowed, first := t.toolName(i + t.edits%2)
		hidden, _ := t.toolName(i + 1 - t.edits%2)
		_, second := t.toolName(i * 7)
		_, third := t.toolName(i * 131)
		when := fmt.Sprintf(`"when":{"claims":{"groups":"team%d"}},`, i)
		if i == t.rules-1 {
			when = ""
		}
		if i%10 == 0 {
			hidden += fmt.Sprintf(`","removeOld%d`, i)
		}
		rules[i] = fmt.Sprintf(`{%s"include":[%q,%q,%q,%q],"exclude":["*delete*","%s"]}`, when, first, second, third, allowed, hidden)
	}
	return `{"rules":[` + strings.Join(rules, ",\n") + "]}"
}

// config has one process for each caller, or else remote children. Each edit hides another tool of the last.
func (t *team) config() string {
	if t.instances {
		self, _ := os.Executable() // The fixture has found it.
		return fmt.Sprintf(`{"mcpServers":{"child":{"command":%q,"args":["as","child","%d"],"maxInstances":%d}}}`, self, kb, teamSize)
	}
	entries := make([]string, t.tools/operationsPerChild)
	for i := range entries {
		more := ""
		if i == len(entries)-1 && t.rules == 0 {
			more = fmt.Sprintf(`,"disabledTools":["getThing%d"]`, 1-t.edits%2)
		}
		entries[i] = fmt.Sprintf(`"child%d":{"type":"http","url":"%s/%[1]d"%[3]s}`, i, t.childURL, more)
	}
	return `{"mcpServers":{` + strings.Join(entries, ",\n") + "}}"
}

func (t *team) save(name, text string) error {
	path := filepath.Join(t.folder, name)
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// remoteChild is an MCP server with operationsPerChild tools.
func remoteChild() http.HandlerFunc {
	tools := make([]string, operationsPerChild)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"getThing%d","description":"Get thing %[1]d. %s","inputSchema":{"type":"object","properties":{"id":{"type":"integer"}}}}`,
			i, strings.Repeat("Returns what is known of it. ", 10))
	}
	results := map[string]string{
		"initialize": `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`,
		"tools/list": `{"tools":[` + strings.Join(tools, ",") + "]}",
		"tools/call": fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, `{"items":[1]}`),
	}
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A broken request gets no result.
		switch m, _ := jsonrpc.Parse(body); {
		case results[m.Method] != "":
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, results[m.Method])
		case m.Method != "" && !m.IsRequest():
			w.WriteHeader(http.StatusAccepted)
		default:
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
	}
}
