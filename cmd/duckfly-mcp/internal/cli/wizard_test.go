//go:build unix

package cli_test

import (
	"bytes"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// again prepares another run in the folder of an earlier one.
func again(t *testing.T, earlier *exec.Cmd, args ...string) *exec.Cmd {
	cmd := testkit.Command(t, args...)
	cmd.Dir = earlier.Dir
	return cmd
}

func settingsOf(cmd *exec.Cmd) string { return filepath.Join(cmd.Dir, ".duckfly-mcp.json") }

func wantNothingSaved(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if _, err := os.Stat(settingsOf(cmd)); err == nil {
		t.Error("settings were saved")
	}
}

func TestWizardFreshThenSecondRun(t *testing.T) {
	t.Parallel()
	api := echoAPI(t)
	taken, _ := url.Parse(api)
	cmd := shopCommand(t)
	term := onTerminal(t, cmd)
	term.choose("Where is the API described?", "")
	term.answer("file or URL", "absent.yaml")
	term.expect("cannot load")
	term.answer("file or URL", "'shop.yaml' ")
	term.choose("How will clients connect?", "")
	term.answer("Port", taken.Port())
	term.expect("already in use")
	term.answer("Port", "0")
	term.answer("base URL", "example.com")
	term.expect("give a URL such as")
	term.answer("base URL", api)
	term.choose("Who may call", down+down)
	term.answer("token that callers must send", "door-canary")
	term.answer("credential key", "key-canary")
	term.answer("Keep the secrets", "")
	callWith := func(term *terminal) {
		t.Helper()
		endpoint := term.served()
		wantStatus(t, testkit.NewClient(t, endpoint), http.StatusUnauthorized)
		client := testkit.NewClient(t, endpoint, "Authorization", "Bearer door-canary")
		wantIn(t, client.Call("listItems", "{}").Text(), `"key":"KEY-CANARY"`)
		term.stop()
		wantNotIn(t, term.screen()+readFile(t, settingsOf(cmd)), "canary")
	}
	callWith(term)
	wantIn(t, term.screen(),
		"DUCKFLY_AUTH_TOKEN=... DUCKFLY_CREDENTIAL=key=... duckfly-mcp --spec shop.yaml --upstream "+api+" --port 0 --auth bearer --mode http --no-input")

	// The second run asks for the secrets alone, and not for one that a variable has.
	term = onTerminal(t, again(t, cmd), "DUCKFLY_AUTH_TOKEN=door-canary")
	term.answer("--credential key", "key-canary")
	callWith(term)
}

func TestWizardHybridKeepsSecretsIfAllowed(t *testing.T) {
	t.Parallel()
	cmd := shopCommand(t, "--spec", "shop.yaml", "--port", "0", "--upstream", echoAPI(t), "--read-only")
	writeFile(t, settingsOf(cmd), "{}")
	term := onTerminal(t, cmd, "DUCKFLY_MODE=http", "DUCKFLY_HEADER=X-Org: from-variable")
	term.choose("Who may call", "")
	term.answer("credential key", "key-canary")
	term.answer("Replace the settings", "y")
	term.answer("Keep the secrets", "y")
	term.served()
	term.stop()
	wantNotIn(t, term.screen(), "described", "connect?", "Port", "base URL")
	wantNotIn(t, readFile(t, settingsOf(cmd)), "from-variable")
	if info, err := os.Stat(settingsOf(cmd)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the settings have the mode %v (%v), want 0600", info.Mode(), err)
	}

	term = onTerminal(t, again(t, cmd), "DUCKFLY_HEADER=X-Org: from-variable")
	client := testkit.NewClient(t, term.served())
	wantIn(t, client.Call("listItems", "{}").Text(), `"key":"KEY-CANARY"`)
	wantNotIn(t, client.Request("tools/list", "{}").Raw, "addItem")
	term.stop()
	wantNotIn(t, term.screen(), "?")
}

func TestWizardWithCoreAndWildcard(t *testing.T) {
	t.Parallel()
	cmd := testkit.Command(t, "--mode", "stdio")
	term := onTerminal(t, cmd)
	term.choose("Where is the API described?", down)
	term.answer("Core's URL", "http://"+testkit.RefusingAddress(t))
	term.expect("cannot reach")
	term.answer("Core's URL", startCore(t))
	term.answer("token for Core", "wrong")
	term.expect("refused")
	term.answer("token for Core", "core-canary")
	term.choose("2 (1.0, main)", down)
	term.answer("base URL", "https://*.example.com")
	term.answer("subdomain", "")
	term.expect("needs an answer")
	term.answer("subdomain", "api")
	term.answer("credential key", "")
	term.answer("Keep the secrets", "y")
	term.expect("on stdio")
	term.stop()

	request, err := again(t, cmd, "call", "--dry-run", "listItems").Output()
	if err != nil {
		t.Error(err)
	}
	wantIn(t, string(request), "GET https://api.example.com/items")
}

func TestWizardLeavesRedirectedStdoutClean(t *testing.T) {
	t.Parallel()
	var stdout bytes.Buffer
	cmd := shopCommand(t, "--spec", "shop.yaml", "--credential", "key=abcd")
	cmd.Stdout = &stdout
	term := onTerminal(t, cmd)
	term.choose("How will clients connect?", down)
	term.answer("base URL", "")
	term.answer("Keep the secrets", "n")
	term.expect("on stdio")
	term.stop()
	wantIn(t, term.screen(), `"type": "stdio"`, `"DUCKFLY_CREDENTIAL": "key=${DUCKFLY_CREDENTIAL_KEY}"`)
	if stdout.Len() > 0 {
		t.Errorf("stdout has %q", stdout.String())
	}
	// The source's own URL was accepted, which must not override its operations' servers.
	wantNotIn(t, readFile(t, settingsOf(cmd)), "upstream")
}

func TestWizardInterrupted(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*terminal){
		"Ctrl-C at a list": func(term *terminal) { term.expect("described"); term.press(ctrlC) },
		"Ctrl-C at a line": func(term *terminal) { term.choose("described", ""); term.answer("file or URL", ctrlC) },
		"SIGTERM":          func(term *terminal) { term.expect("described"); _ = term.cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			cmd := testkit.Command(t)
			term := onTerminal(t, cmd)
			interrupt(term)
			term.wantExit(130)
			wantNothingSaved(t, cmd)
		})
	}
}

func TestWizardAsksNothing(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]struct{ args, variable string }{
		"all flags":     {"--spec shop.yaml --mode http --upstream http://127.0.0.1:9 --auth none --credential key=abcd", "CI=false"},
		"demo":          {"--demo", "CI="},
		"no input":      {"--spec shop.yaml --no-input", "CI="},
		"CI":            {"--spec shop.yaml", "CI=true"},
		"dumb terminal": {"--spec shop.yaml", "TERM=dumb"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := shopCommand(t, strings.Fields(run.args+" --port 0")...)
			term := onTerminal(t, cmd, run.variable)
			term.served()
			term.stop()
			wantNothingSaved(t, cmd)
		})
	}
}

func TestLauncher(t *testing.T) {
	t.Parallel()
	cmd := shopCommand(t, "bridge")
	entry := `{"openapi":"../shop.yaml","upstream":"` + echoAPI(t) + `"}`
	writeFile(t, filepath.Join(cmd.Dir, ".cursor", "mcp.json"), `{"mcpServers":{"first":`+entry+`,"second":`+entry+`}}`)
	term := onTerminal(t, cmd, standInCloudflared(t, announcesTunnel))
	term.choose(".cursor/mcp.json (2 servers)", "")
	term.choose("Which servers?", " ")
	term.answer("Host", "")
	term.answer("Port", "0")
	term.answer("must send (Enter for none)", "")
	term.answer("through cloudflared?", "y")
	term.answer("must send", "")
	term.expect("needs an answer")
	term.answer("must send", "door-canary")
	client := testkit.NewClient(t, term.served(), "Authorization", "Bearer door-canary")
	term.expect(tunnelHost)
	wantIn(t, client.Call("second__listItems", "{}").Text(), `"path":"/items"`)
	wantIn(t, client.Call("bridge__list_servers", "{}").Text(), "not-in-only")
	term.stop()
	wantIn(t, term.screen(), "DUCKFLY_AUTH_TOKEN=... duckfly-mcp bridge --config .cursor/mcp.json --only second ")
	wantNotIn(t, term.screen(), "canary")
	wantNothingSaved(t, cmd)
}

func TestLauncherFindsEachClientsFile(t *testing.T) {
	t.Parallel()
	cmd, home := shopCommand(t, "bridge"), t.TempDir()
	writeFile(t, filepath.Join(home, ".codex", "config.toml"), "[mcp_servers.a]\ncommand = 'x'")
	writeFile(t, filepath.Join(cmd.Dir, "opencode.jsonc"), `{"mcp": {"a": {"type": "local", "command": ["x"]}}}`)
	writeFile(t, filepath.Join(cmd.Dir, ".gemini", "settings.json"), `{"mcpServers": {"a": {"command": "x"}}}`)
	term := onTerminal(t, cmd, "HOME="+home)
	term.expect("Another file")
	for _, name := range []string{"config.toml", "opencode.jsonc", ".gemini/settings.json"} {
		wantIn(t, term.screen(), name+" (1 server)")
	}
}

func TestWizardFindsTheDocumentOfASite(t *testing.T) {
	t.Parallel()
	site := startPetSite(t, "openapi: 3.0.3\n"+petPaths, false)
	term := onTerminal(t, shopCommand(t))
	term.choose("Where is the API described?", "")
	term.answer("the API's address", echoAPI(t))
	term.expect("no document was found")
	term.answer("the API's address", site.url)
	term.expect("Found the document at " + site.url + "/openapi.yaml")
	term.expect("How will clients connect?")
}
