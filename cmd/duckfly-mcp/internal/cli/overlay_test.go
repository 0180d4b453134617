package cli_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

const petPaths = `paths:
  /pets: {get: {operationId: listPets, parameters: [{name: after, in: query}]}}
  /pets/{id}: {delete: {operationId: dropPet}}
  /search: {post: {operationId: search}}
  /files/{path}: {get: {operationId: getFile, parameters: [{name: path, in: path}]}}
`

// petSite serves a document at /openapi.yaml, and below /v1 an API that needs a token.
type petSite struct {
	url      string
	mu       sync.Mutex
	requests []string
}

func startPetSite(t *testing.T, document string, isGuarded bool) *petSite {
	site := &petSite{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("X-Token") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		site.mu.Lock()
		site.requests = append(site.requests, r.Method+" "+r.URL.Path+" "+token)
		site.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		isDocument := r.URL.Path == "/openapi.yaml"
		switch {
		case !isDocument && !strings.HasPrefix(r.URL.Path, "/v1/"):
			http.NotFound(w, r)
		case token != "canary-token" && (isGuarded || !isDocument):
			w.WriteHeader(http.StatusUnauthorized)
		case isDocument:
			_, _ = io.WriteString(w, document)
		case r.URL.Path != "/v1/pets":
			_ = json.NewEncoder(w).Encode(r.URL.EscapedPath())
		case r.URL.Query().Get("after") == "":
			_ = json.NewEncoder(w).Encode(map[string]any{"pets": []string{"Ada"}, "meta": map[string]string{"resume": "x"}})
		default:
			_, _ = io.WriteString(w, `{"pets":["Bob"],"meta":{}}`)
		}
	}))
	t.Cleanup(server.Close)
	site.url = server.URL
	return site
}

func (s *petSite) seen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.requests, "\n")
}

// succeed runs the program, and returns its standard output.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := testkit.Command(t, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", args, err, stdout, &stderr)
	}
	return string(stdout)
}

// recipeFiles saves each overlay in the manual, and returns the paths.
func recipeFiles(t *testing.T) (paths []string) {
	page := strings.ReplaceAll(readFile(t, filepath.Join(testkit.Root(), "docs", "overlays.md")), "\r\n", "\n")
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		paths = append(paths, testkit.WriteFile(t, "recipe.yaml", block[1]))
	}
	return paths
}

func TestTheManualsRecipesWorkForEverySource(t *testing.T) {
	t.Parallel()
	site := startPetSite(t, "openapi: 3.0.3\n"+petPaths, false)
	recipes := recipeFiles(t)
	var overlays []string
	for _, path := range recipes {
		overlays = append(overlays, "--overlay", path)
	}
	plain, mended := filepath.Join(t.TempDir(), "1.json"), filepath.Join(t.TempDir(), "mended.json")
	succeed(t, "--spec", site.url, "--snapshot", plain)
	succeed(t, append([]string{"--spec", site.url, "--snapshot", mended}, overlays...)...)
	core := publishFolder(t, filepath.Dir(plain))
	entry, _ := json.Marshal(map[string]any{"openapi": site.url, "overlay": recipes, "credentials": map[string]string{"token": "canary-token"}})
	config := testkit.WriteFile(t, "mcp.json", `{"mcpServers":{"pets":`+string(entry)+`}}`)

	const credential = "--credential=token=canary-token"
	for name, flags := range map[string][]string{
		"document":          append([]string{"--spec", site.url, credential}, overlays...),
		"snapshot":          append([]string{"--from-snapshot", plain, credential}, overlays...),
		"Core":              append([]string{"--core-url", core, "--token", "t", credential}, overlays...),
		"a mended snapshot": {"--from-snapshot", mended, credential},
		"bridge":            {"--config", config},
	} {
		t.Run(name, func(t *testing.T) {
			prefix := ""
			if name == "bridge" {
				prefix = "pets__"
			}
			run := func(args ...string) string { return succeed(t, append(args, flags...)...) }
			wantNotIn(t, run("tools"), "dropPet")
			wantIn(t, run("tools", "--read-only"), prefix+"search", "List the pets that are for sale")
			wantIn(t, run("call", prefix+"getFile", `{"path":"a/b"}`), `"body":"/v1/files/a/b"`)
			wantIn(t, run("run", testkit.WriteFile(t, "all.js", `return await listAll("`+prefix+`listPets", {})`)), "Ada", "Bob")
		})
	}
}

func publishFolder(t *testing.T, folder string) string {
	address := testkit.FreeAddress(t)
	_, port, _ := strings.Cut(address, ":")
	testkit.Start(t, testkit.Command(t, "core", "--dir", folder, "--token", "t", "--port", port))
	testkit.Eventually(t, "Core answers", func() bool {
		response, err := http.Get("http://" + address + "/health")
		return err == nil && response.Body.Close() == nil
	})
	return "http://" + address
}

func TestASiteGetsTheAPIsCredentialsOnlyIfItAsks(t *testing.T) {
	t.Parallel()
	for _, isGuarded := range []bool{false, true} {
		site := startPetSite(t, "openapi: 3.0.3\n"+petPaths, isGuarded)
		output, err := testkit.Command(t, "tools", "--spec", site.url, "--header", "X-Token: canary-token").CombinedOutput()
		wantIn(t, string(output), "Found the document at "+site.url+"/openapi.yaml", "listPets")
		if sent := strings.Contains(site.seen(), "canary-token"); err != nil || sent != isGuarded {
			t.Errorf("guarded: %v, token sent: %v, error: %v", isGuarded, sent, err)
		}
	}
}

type checkReport struct {
	Problems []string
	Overlay  string
}

func checkAPI(t *testing.T, flags ...string) (report checkReport) {
	t.Helper()
	if err := json.Unmarshal([]byte(succeed(t, append([]string{"check", "--json"}, flags...)...)), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTheOverlayFromCheckMendsTheAPI(t *testing.T) {
	t.Parallel()
	const hints = "info: {description: 'All routes are prefixed with `/v1/`. Send X-Token.'}\nresponses: {401: {}}\n"
	for name, c := range map[string]struct {
		head  string
		probe bool
	}{
		"from the text":              {"openapi: 3.0.3\n" + hints, false},
		"from the text, with a host": {"openapi: 3.0.3\nservers: [{url: /}]\n" + hints, false},
		"from the text, in Swagger":  {"swagger: '2.0'\n" + hints, false},
		"by probing":                 {"openapi: 3.0.3\n", true},
		"with a scheme that is idle": {"openapi: 3.0.3\ncomponents: {securitySchemes: {token: {type: http, scheme: bearer}}}\n", true},
	} {
		t.Run(name, func(t *testing.T) {
			site := startPetSite(t, c.head+petPaths, false)
			source, probe := "--spec="+site.url+"/openapi.yaml", "--probe="+strconv.FormatBool(c.probe)
			report := checkAPI(t, source, probe)
			wantIn(t, strings.Join(report.Problems, "\n"), "lack the prefix /v1", "scheme")
			if probed := strings.Contains(site.seen(), "/pets"); probed != c.probe {
				t.Errorf("the site was sent:\n%s", site.seen())
			}
			fix, credential := "--overlay="+testkit.WriteFile(t, "fix.yaml", report.Overlay), "--credential=token=canary-token"
			if left := checkAPI(t, source, probe, fix, credential); len(left.Problems) > 0 {
				t.Errorf("with\n%s\nthere is still: %q", report.Overlay, left.Problems)
			}
			wantNotIn(t, site.seen(), "POST", "DELETE")
			wantIn(t, succeed(t, "call", "listPets", source, fix, credential), "Ada")
		})
	}
}

func TestCheckFailsWithNothingToCall(t *testing.T) {
	t.Parallel()
	for document, want := range map[string]string{
		"openapi: 3.0.3\n": "the source has no operations",
		"openapi: 3.0.3\npaths: {/a: {$ref: '#/gone'}}": "mend those that were skipped",
	} {
		cmd := testkit.Command(t, "check", "--spec", testkit.WriteFile(t, "api.yaml", document))
		output, _ := cmd.CombinedOutput()
		wantIn(t, string(output), want)
		if cmd.ProcessState.ExitCode() != 1 {
			t.Errorf("got the exit code %d", cmd.ProcessState.ExitCode())
		}
	}
}

func TestAnEntryWithAMisnamedOverlayIsSkipped(t *testing.T) {
	t.Parallel()
	config := testkit.WriteFile(t, "mcp.json", `{"mcpServers":{"pets":{"openapi":"api.yaml","overlayFile":"hide.yaml"}}}`)
	wantIn(t, succeed(t, "check", "--config", config), "skipped", `did you mean "overlay"?`)
}
