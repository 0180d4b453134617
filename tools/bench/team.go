package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// This file measures a server that a team shares: policies, each caller's own process, and edits of the config.

const (
	teamSize    = 100
	oauthFlags  = " --port {port} --auth oauth --oauth-issuer {issuer} --oauth-jwks {issuer} --oauth-audience " + audience
	teamAPI     = `{binary} --spec "$XDG_STATE_HOME"/team-api.json`
	teamBridge  = `{binary} bridge --config "$XDG_STATE_HOME"/team-mcp.json`
	policyFlag  = ` --policy "$XDG_STATE_HOME"/policy.json`
	toolsPerTag = 100 // in largeDocument
)

// team is one measurement. Its callers take turns, so a time includes no wait for the others.
type team struct {
	tools, rules int
	isBridge     bool
	// callers is zero for one caller with no token. With instances, each gets a process of its own.
	callers   int
	instances bool
	// step does the work once for the caller of that number.
	step func(t *team, caller int) error
	// isFirst measures each caller's first step only, and isShutdown the stop that follows those.
	isFirst, isShutdown bool

	*fixture
	process  *process
	clients  []*client
	childURL string
	edits    int
}

func teamScenarios() []scenario {
	var all []scenario
	add := func(name, command string, t team) {
		clients := 1
		if strings.Contains(command, "stdio") {
			clients = 0
		}
		all = append(all, scenario{name: name, contenders: duckfly(command), clients: clients, replyBytes: kb, measureWith: t.measure})
	}
	for _, rules := range []int{1000, 10_000} {
		for _, mode := range []struct{ name, command string }{{"API", teamAPI}, {"bridge", teamBridge}} {
			for _, work := range []struct {
				name string
				step func(*team, int) error
			}{{"call", (*team).call}, {"list", (*team).list}, {"search", (*team).search}, {"reload", (*team).editPolicy}} {
				t := team{tools: rules * 6 / 5, rules: rules, isBridge: mode.command == teamBridge, callers: teamSize, step: work.step}
				name := fmt.Sprintf("policy: %d rules, %s, %s", rules, mode.name, work.name)
				add(name, mode.command+oauthFlags+policyFlag, t)
				if t.isBridge && work.name == "search" {
					t.callers = 0
					add(name+", stdio", teamBridge+" --stdio"+policyFlag, t)
				}
			}
		}
		t := team{tools: rules * 6 / 5, rules: rules}
		all = append(all, scenario{
			name: fmt.Sprintf("policy: %d rules, check", rules), scale: 1, want: "matches no tool", measureWith: t.measure,
			contenders: duckfly(strings.Replace(teamAPI, "--spec", "check --spec", 1) + policyFlag),
		})
	}
	for _, callers := range []int{10, teamSize} {
		t, name := team{isBridge: true, callers: callers, instances: true, step: (*team).callInstance}, fmt.Sprint("instances: ", callers, " callers, ")
		add(name+"later calls", teamBridge+oauthFlags, t)
		t.isFirst = true
		add(name+"first call", teamBridge+oauthFlags, t)
		t.isShutdown = true
		add(name+"shutdown", teamBridge+oauthFlags, t)
	}
	for _, children := range []int{20, 200} {
		t := team{tools: children * operationsPerChild, isBridge: true, step: (*team).editConfig}
		add(fmt.Sprint("config reload: ", children, " children"), teamBridge+" --stdio", t)
	}
	for _, size := range []int{kb, 40 * kb, mb} {
		s := scenario{name: "bridge defaults: " + sizeName(size), replyBytes: size, clients: usualClients}
		if size > kb {
			s.want = `"truncated"`
		}
		s.contenders = duckfly("{binary} bridge --config {config} --port {port}")
		all = append(all, s)
		s.name, s.clients, s.contenders = s.name+", stdio", 0, duckfly("{binary} bridge --config {config} --stdio")
		all = append(all, s)
	}
	return all
}

func (t team) measure(ctx context.Context, fx *fixture, c contender, duration time.Duration) (f measurement, err error) {
	child := httptest.NewServer(remoteChild())
	defer child.Close()
	t.fixture, t.childURL = fx, child.URL
	for name, text := range map[string]string{
		"team-api.json": largeDocument("http://"+fx.api.Addr().String(), t.tools), "team-mcp.json": t.config(), "policy.json": t.policy(),
	} {
		if err := t.save(name, text); err != nil {
			return f, err
		}
	}
	t.process, err = fx.start(ctx, c)
	if err != nil {
		return f, err
	}
	if fx.scale > 0 {
		f, err = fx.measureCommand(t.process)
	} else {
		f, err = t.measureSteps(duration)
	}
	start := time.Now()
	log := t.process.stop()
	if took := time.Since(start); t.isShutdown && err == nil {
		f = measurement{rate: 1 / took.Seconds(), p50: took, p99: took}
		if !t.process.cmd.ProcessState.Success() {
			err = fmt.Errorf("it ended with %v", t.process.cmd.ProcessState)
		}
	}
	if err != nil {
		return f, fmt.Errorf("%w\n%s", err, log)
	}
	return f, nil
}

// measureSteps counts each caller's first step too, so that the cost of filling a cache shows in p99.
func (t *team) measureSteps(duration time.Duration) (f measurement, err error) {
	for i := range max(1, t.callers) {
		t.token = t.sign(fmt.Sprintf(`"sub":"user%d","groups":["all","team%d"]`, i, t.ruleOf(i)))
		cl, err := t.connect(t.process, contender{oauth: t.callers > 0}, i)
		if err != nil {
			return f, err
		}
		defer cl.close()
		t.clients = append(t.clients, cl)
	}
	if err := t.awaitChildren(); err != nil {
		return f, err
	}
	for i := 0; t.instances && !t.isFirst && i < t.callers; i++ {
		if err := t.step(t, i); err != nil {
			return f, err
		}
	}
	cpuBefore, _, err := t.process.usage()
	var times []time.Duration
	start := time.Now()
	for err == nil && (len(times) == 0 || t.isFirst && len(times) < t.callers || !t.isFirst && time.Since(start) < duration) {
		before := time.Now()
		err = t.step(t, len(times)%len(t.clients))
		times = append(times, time.Since(before))
	}
	if err != nil {
		return f, err
	}
	f.rate = float64(len(times)) / time.Since(start).Seconds()
	f.cpu, f.peakBytes, err = t.process.usage()
	f.cpu = (f.cpu - cpuBefore) / time.Duration(len(times))
	slices.Sort(times)
	f.p50, f.p99 = times[len(times)/2], times[len(times)*99/100]
	return f, err
}

func (t *team) awaitChildren() error {
	for t.isBridge {
		reply, err := t.clients[0].roundTrip("tools/call", `"name":"bridge__list_servers"`)
		if err != nil || !bytes.Contains(reply, []byte("starting")) {
			return err
		}
	}
	return nil
}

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

// expect makes a request, whose reply must have want.
func (t *team) expect(caller int, method, members, want string) error {
	reply, err := t.clients[caller].roundTrip(method, members)
	if err == nil && (!bytes.Contains(reply, []byte(want)) || bytes.Contains(reply, []byte(`"isError":true`))) {
		err = fmt.Errorf("no %s in %.300s", want, reply)
	}
	return err
}

func (t *team) callTool(caller, number int) error {
	name, _ := t.toolName(number)
	return t.expect(caller, "tools/call", fmt.Sprintf(`"name":%q,"arguments":{"id":1}`, name), `\"items\":[`)
}

func (t *team) call(caller int) error { return t.callTool(caller, t.ruleOf(caller)) }

func (t *team) list(caller int) error { return t.expect(caller, "tools/list", "", `__read"`) }

func (t *team) search(caller int) error {
	tool, number := "api__search", t.ruleOf(caller)
	if t.isBridge {
		tool, number = "bridge__list_server_tools", number%operationsPerChild
	}
	return t.expect(caller, "tools/call", fmt.Sprintf(`"name":%q,"arguments":{"query":"get thing %d"}`, tool, number), fmt.Sprintf(`getThing%d\"`, number))
}

func (t *team) callInstance(caller int) error {
	return t.expect(caller, "tools/call", `"name":"bridge__execute","arguments":{"server":"child","tool":"getItems"}`, `\"items\":[`)
}

func (t *team) editPolicy(caller int) error {
	t.edits++
	return t.applyEdit("policy.json", t.policy(), caller, t.ruleOf(caller)+t.edits%2)
}

func (t *team) editConfig(caller int) error {
	t.edits++
	return t.applyEdit("team-mcp.json", t.config(), caller, t.tools-operationsPerChild+t.edits%2)
}

// applyEdit saves a file and sends SIGHUP. It returns once the caller can call the tool that the edit has allowed.
func (t *team) applyEdit(file, text string, caller, tool int) error {
	if err := t.save(file, text); err != nil {
		return err
	}
	if err := t.process.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		return err
	}
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Millisecond) {
		if err := t.callTool(caller, tool); err == nil || time.Now().After(deadline) {
			return err
		}
	}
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
