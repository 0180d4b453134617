package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// contender is a server to measure.
type contender struct {
	name string
	// command is run by a shell. Beside those of peerHelp it may use {binary}, {self} and {issuer}.
	command  string
	path     string // of its endpoint, if not /mcp
	protocol protocol
	oauth    bool
	isPeer   bool // It was added with --peer.
}

// protocol is how clients talk to a contender.
type protocol int

const (
	withSession protocol = iota // revision 2025-11-25
	stateless                   // revision 2026-07-28
	overSSE                     // revision 2024-11-05
	plainHTTP                   // no MCP: GET from a reverse proxy
)

// scenario is one piece of work, given to each contender in turn.
type scenario struct {
	name       string
	contenders []contender
	clients    int // 0 for one client over stdio
	replyBytes int
	// makeReply, when set, gives the reply in place of the usual one of that size.
	makeReply func() []byte
	// tool and arguments are the call, by default a read of the reply. want is then what each
	// result must contain, in place of the whole reply.
	tool, arguments, want string
	// code, when set, is run as a script, and the CPU time of the contender's workers counts. isFirst
	// measures only the first script after the launch.
	code    string
	isFirst bool
	// document, when set, makes it a launch: from the start of the process to its tool list.
	document string
	// servers, when set, makes it a second launch of a bridge of that config, up to the answer of the call.
	servers string
	// scale, when set, makes it a command that runs to its end and must print want. {spec} then has
	// that many operations, {snapshot} is its snapshot, and {config} has a child for each 60.
	scale int
	// measureWith, when set, starts and measures each contender itself.
	measureWith func(context.Context, *fixture, contender, time.Duration) (measurement, error)
}

const (
	apiCommand         = "{binary} --spec {spec} --upstream {upstream} --port {port}"
	uncutCommand       = apiCommand + " --max-result-bytes 0"
	bridgeCommand      = "{binary} bridge --config {config} --port {port} --max-result-bytes 0"
	usualClients       = 16
	operationsPerChild = 60
	kb, mb             = 1 << 10, 1 << 20
)

var plainAPIContender = contender{name: "plain mcp-go", command: "{self} as plain-api {upstream} {port}"}

func duckfly(command string) []contender { return []contender{{name: "duckfly-mcp", command: command}} }

func sizeName(bytes int) string {
	if bytes >= mb {
		return fmt.Sprint(bytes/mb, " MB")
	}
	return fmt.Sprint(bytes/kb, " KB")
}

func (s *settings) scenarios() []scenario {
	var all []scenario
	for _, suite := range []struct {
		name       string
		clients    int
		contenders []contender
	}{
		{"api", usualClients, append(duckfly(uncutCommand),
			plainAPIContender,
			contender{name: "ReverseProxy, no MCP", command: "{self} as reverse-proxy {upstream} {port}", protocol: plainHTTP})},
		{"bridge", usualClients, append(duckfly(bridgeCommand), contender{name: "plain mcp-go", command: "{self} as plain-bridge {port} {child}"})},
		{"stdio", 0, append(duckfly(uncutCommand+" --mode stdio"), contender{name: "plain mcp-go", command: "{self} as plain-api {upstream}"})},
	} {
		for _, size := range []int{kb, 40 * kb, mb} {
			all = append(all, scenario{
				name: suite.name + ", " + sizeName(size), clients: suite.clients, replyBytes: size,
				contenders: append(suite.contenders, s.peers[suite.name]...),
			})
		}
	}
	all = append(all, scenario{name: "options, 1 KB", clients: usualClients, replyBytes: kb, contenders: append(duckfly(uncutCommand),
		contender{name: "revision 2026-07-28", command: uncutCommand, protocol: stateless},
		contender{name: "OAuth", command: uncutCommand + " --auth oauth --oauth-issuer {issuer} --oauth-jwks {issuer} --oauth-audience " + audience, oauth: true},
		contender{name: "/sse", command: uncutCommand, path: "/sse", protocol: overSSE},
	)})
	for _, document := range s.documents {
		const launch = "{binary} --spec {spec} --upstream {upstream} --mode stdio"
		contenders := append(duckfly(launch), contender{name: "with --tools all", command: launch + " --tools all"})
		all = append(all, scenario{name: "launch, " + filepath.Base(document), document: document, contenders: append(contenders, s.peers["launch"]...)})
	}
	if s.servers != "" {
		all = append(all, relaunchScenario(s.servers))
	}
	return slices.Concat(all, s.distantScenarios(), memoryScenarios(), credentialScenarios(), s.scriptScenarios(), filterScenarios(), wideScenarios(), resultScenarios(), teamScenarios(), commandScenarios(), s.documentScenarios())
}

func commandScenarios() []scenario {
	var all []scenario
	for _, scale := range []int{1200, 12_000} {
		operations, children := fmt.Sprint(scale, " operations"), scale/operationsPerChild
		for _, c := range [][3]string{
			{"tools, " + operations, "tools --spec {spec}", fmt.Sprint("getThing", scale-1)},
			{"tools QUERY, " + operations, "tools --spec {spec} get thing 77", "getThing77 "},
			{"call, " + operations, `call --spec {spec} getThing7 '{"id":1}'`, `"status":200`},
			{"call from a snapshot, " + operations, `call --from-snapshot {snapshot} getThing7 '{"id":1}'`, `"status":200`},
			{"check, " + operations, "check --spec {spec}", fmt.Sprint(scale, " loaded")},
			{"--snapshot, " + operations, "--spec {spec} --snapshot {snapshot}", "Saved"},
			{fmt.Sprint("start and stop ", children, " children"), "check --config {config}", fmt.Sprint("child", children-1)},
		} {
			all = append(all, scenario{name: "command: " + c[0], scale: scale, contenders: duckfly("{binary} " + c[1]), want: c[2]})
		}
	}
	return all
}

// wideScenarios have no peers. Most come in two sizes, to show that cost follows the input.
func wideScenarios() []scenario {
	const clients, accepted = 4, `"status":200`
	operation := `{"server":"child","tool":"getItems","args":{}}`
	all := []scenario{
		{name: "1,000 connections, 1 KB", contenders: duckfly(uncutCommand), clients: 1000, replyBytes: kb},
		{name: "reply, 10 MB", contenders: duckfly(uncutCommand), replyBytes: 10 * mb},
		{name: "bridge reply, 10 MB", contenders: duckfly(bridgeCommand), replyBytes: 10 * mb},
		{name: "batch of 100, 1 KB each", contenders: duckfly(bridgeCommand), replyBytes: kb,
			tool: "bridge__execute", arguments: `{"operations":[` + strings.Repeat(operation+",", 99) + operation + "]}", want: `"completed":100`},
		{name: "search", contenders: duckfly(apiCommand + " --tools search"), tool: "api__search", arguments: `{"query":"list items"}`, want: "getItems"},
	}
	for _, size := range []int{40 * kb, mb, 10 * mb} {
		body := `{"body":` + string(payload(size)) + "}"
		file := `{"body":{"file":{"filename":"a.bin","base64":"` + base64.StdEncoding.EncodeToString(payload(size)) + `"}}}`
		for _, s := range []scenario{
			{name: "JSON body", tool: "postJSON", arguments: body, want: accepted},
			{name: "form body", tool: "postForm", arguments: body, want: accepted},
			{name: "XML body", tool: "postXML", arguments: body, want: accepted},
			{name: "multipart body", tool: "postFile", arguments: file, want: accepted},
			{name: "blob", replyBytes: size, tool: "getBlob", want: accepted},
			{name: "_jq", replyBytes: size, tool: "getItems", arguments: `{"_jq":"[.items[] | select(.active) | {id, name}][:20]"}`, want: `"body":[{"id":`},
			{name: "cut reply", replyBytes: size, tool: "getItems", want: `"truncated"`, contenders: duckfly(apiCommand + " --max-result-bytes 20000")},
		} {
			s.name += ", " + sizeName(size)
			if s.contenders == nil {
				s.contenders = duckfly(uncutCommand)
			}
			all = append(all, s)
		}
	}
	for i := range all {
		all[i].name, all[i].clients = "wide: "+all[i].name, max(all[i].clients, clients)
	}
	return all
}
