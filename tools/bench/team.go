package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"syscall"
	"time"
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
	return t.process.summarize(times, time.Since(start), cpuBefore)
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
