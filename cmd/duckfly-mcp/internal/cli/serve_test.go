package cli_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func wantStatus(t *testing.T, client *testkit.Client, want int) {
	t.Helper()
	response := client.Do(http.MethodPost, testkit.Request(1, "ping", "{}"))
	defer response.Close()
	if response.StatusCode != want {
		t.Errorf("status %d, want %d", response.StatusCode, want)
	}
}

func TestDemoKeepsWhatIsWritten(t *testing.T) {
	t.Parallel()
	for mode, call := range map[string]func(tool, arguments string) testkit.ToolResult{
		"stdio": testkit.Stdio(t, "--demo", "--mode", "stdio").Call,
		"http":  testkit.NewClient(t, testkit.Serve(t, "--demo").URL).Initialize("{}").Call,
	} {
		call("addDuck", `{"body":{"name":"`+mode+`","species":"teal"}}`)
		wantIn(t, call("getDuck", `{"id":301}`).Text(), `"name":"`+mode+`"`)
	}
}

func TestPortInUse(t *testing.T) {
	t.Parallel()
	taken, _ := url.Parse(echoAPI(t))
	p := testkit.Start(t, testkit.Command(t, "--demo", "--port", taken.Port()))
	if code := p.Wait(); code != 1 {
		t.Errorf("exit code %d, want 1", code)
	}
	wantIn(t, p.Output(), "port "+taken.Port()+" is already in use", "--port")
}

func TestTokenAloneGuardsTheServer(t *testing.T) {
	t.Parallel()
	config := testkit.WriteFile(t, "mcp.json", `{"mcpServers":{}}`)
	for variable, args := range map[string][]string{
		"DUCKFLY_AUTH_TOKEN": {"--demo"},
		"MCP_BRIDGE_TOKEN":   {"bridge", "--config", config},
	} {
		cmd := testkit.Command(t, append(args, "--port", "0")...)
		cmd.Env = append(os.Environ(), variable+"=canary\n")
		server := testkit.ServeCommand(t, cmd)
		wantStatus(t, testkit.NewClient(t, server.URL), http.StatusUnauthorized)
		wantStatus(t, testkit.NewClient(t, server.URL, "Authorization", "Bearer canary"), http.StatusOK)
		wantNotIn(t, server.Output(), "canary")
	}
}

func TestServingFlagsTakeEffect(t *testing.T) {
	t.Parallel()
	audit := filepath.Join(t.TempDir(), "audit.jsonl")
	server := testkit.ServeCommand(t, shopCommand(t, "--spec", "shop.yaml", "--upstream", echoAPI(t), "--port", "0",
		"--auth-token", "canary", "--forward-header", "X-Mine:X-Key", "--allow-origin", "https://app.example.com",
		"--log-format", "json", "--log-level", "debug", "--audit-log", audit, "--rate-limit", "1/h", "--stateless"))
	client := testkit.NewClient(t, server.URL, "Authorization", "Bearer canary", "X-Mine", "mine", "Origin", "https://app.example.com").Initialize("{}")
	if id := client.Header.Get("Mcp-Session-Id"); id != "" {
		t.Errorf("a stateless server issued the session %s", id)
	}
	wantIn(t, client.Call("listItems", "{}").Text(), `"authorization":"","key":"MINE"`)
	wantNotIn(t, client.Request("tools/call", testkit.CallParams("listItems", "{}")).Raw, "MINE")

	server.Stop()
	wantIn(t, readFile(t, audit), `"listItems"`)
	wantIn(t, server.Output(), `"level":"DEBUG"`)
	wantNotIn(t, server.Output()+readFile(t, audit), "canary")
	for line := range strings.Lines(server.Output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("this line of stderr is not JSON: %s", line)
		}
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // has a certificate for 127.0.0.1, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	// The files have a byte order mark, as Notepad once wrote.
	file := func(kind string, der []byte) string {
		return testkit.WriteFile(t, "file.pem", "\uFEFF"+string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	p := testkit.Start(t, testkit.Command(t, "--demo", "--port", "0",
		"--tls-cert", file("CERTIFICATE", donor.Certificate().Raw), "--tls-key", file("PRIVATE KEY", key)))
	client := testkit.NewClient(t, p.WaitFor(`https://\S+/mcp`))
	client.HTTP = donor.Client()
	wantIn(t, client.Call("getDuck", `{"id":1}`).Text(), "Puddle")
}

func TestBridgeHealthSummary(t *testing.T) {
	t.Parallel()
	cmd := shopCommand(t, "bridge", "--config", "mcp.json", "--port", "0")
	writeFile(t, filepath.Join(cmd.Dir, "mcp.json"), `{"mcpServers":{"shop":{"openapi":"shop.yaml","upstream":"`+echoAPI(t)+`","readOnly":true}}}`)
	server := testkit.ServeCommand(t, cmd)
	wantIn(t, testkit.NewClient(t, server.URL).Call("bridge__execute", `{"server":"shop","tool":"listItems"}`).Text(), `"path":"/items"`)
	health := testkit.NewClient(t, server.Base+"/health").Do(http.MethodGet, "").Last().Raw
	wantIn(t, health, `"loadedServers":[{"serverName":"shop","toolCount":3}]`)
}

// startCore publishes the shop as version 1, and as the main version 2 with a tool renamed.
func startCore(t *testing.T) (url string) {
	folder, shop := t.TempDir(), readFile(t, filepath.Join("testdata", "shop.yaml"))
	writeFile(t, filepath.Join(folder, "1.yaml"), shop)
	writeFile(t, filepath.Join(folder, "2.yaml"), strings.ReplaceAll(shop, "listItems", "listGoods"))
	return testkit.Start(t, testkit.Command(t, "core", "--dir", folder, "--token", "core-canary", "--port", "0")).WaitFor(`http://[\d.:]+\d\b`)
}

func TestCore(t *testing.T) {
	t.Parallel()
	source := []string{"--core-url", startCore(t), "--mode", "stdio"}
	wantIn(t, testkit.Stdio(t, append(source, "--token", "core-canary")...).Request("tools/list", "{}").Raw, "listGoods")
	wantIn(t, testkit.Stdio(t, append(source, "--token", "core-canary", "--version", "1")...).Request("tools/list", "{}").Raw, "listItems")
	for _, refused := range [][]string{{"--token", "core-canary", "--version", "3"}, {"--token", "wrong-canary"}} {
		p := testkit.Start(t, testkit.Command(t, append(source, refused...)...))
		if code := p.Wait(); code != 1 {
			t.Errorf("%v: exit code %d, want 1", refused, code)
		}
		wantNotIn(t, p.Output(), "canary")
	}
}

// TestClientEntriesStart starts each stdio entry as its client would: in another folder, with the secret filled in.
func TestClientEntriesStart(t *testing.T) {
	t.Parallel()
	api, reference := echoAPI(t), regexp.MustCompile(`\$\{[^}]+\}|<\w+>`)
	for _, client := range []string{"claude-desktop", "claude-code", "cursor", "vscode"} {
		for tool, flags := range map[string][]string{
			"listItems":       {"--spec", "shop.yaml", "--upstream", api, "--credential", "key=canary"},
			"shop__listItems": {"--config", "mcp.json"},
		} {
			generate := shopCommand(t, append([]string{"client-config", client}, flags...)...)
			writeFile(t, filepath.Join(generate.Dir, "mcp.json"),
				`{"mcpServers":{"shop":{"openapi":"shop.yaml","upstream":"`+api+`","credentials":{"key":"filled"}}}}`)
			printed, err := generate.Output()
			type entries map[string]struct {
				Command string
				Args    []string
				Env     map[string]string
			}
			file := struct{ MCPServers, Servers entries }{entries{}, entries{}}
			if err != nil || json.Unmarshal(printed, &file) != nil || len(file.MCPServers)+len(file.Servers) != 1 {
				t.Fatalf("%s: %v\n%s", client, err, printed)
			}
			maps.Copy(file.Servers, file.MCPServers)
			for _, entry := range file.Servers {
				cmd := exec.Command(entry.Command, entry.Args...)
				cmd.Dir, cmd.Env = t.TempDir(), os.Environ()
				for name, value := range entry.Env {
					cmd.Env = append(cmd.Env, name+"="+reference.ReplaceAllString(value, "filled"))
				}
				pipe := testkit.StdioCommand(t, cmd)
				pipe.Initialize("{}")
				wantIn(t, pipe.Call(tool, "{}").Text(), `"key":"FILLED"`)
			}
		}
	}
}

func TestArgumentsOnStdinHaveALimit(t *testing.T) {
	t.Parallel()
	const limit = 64 << 20
	for size, want := range map[int]string{limit: "GET http://", limit + 1: "over the limit of 64 MiB"} {
		cmd := testkit.Command(t, "call", "--demo", "--dry-run", "listDucks", "-")
		cmd.Stdin = strings.NewReader("{}" + strings.Repeat(" ", size-2))
		output, _ := cmd.CombinedOutput()
		wantIn(t, string(output), want)
	}
}
