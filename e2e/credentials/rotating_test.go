package credentials_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// keyedAPI takes one key at a time, wherever it stands in a request, and echoes the request.
type keyedAPI struct {
	url      string
	valid    atomic.Value
	requests atomic.Int32
}

func newKeyedAPI(t *testing.T, valid string, refusal int) *keyedAPI {
	api := &keyedAPI{}
	api.valid.Store(valid)
	api.url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		api.requests.Add(1)
		seen := fmt.Sprint(r.URL, " ", r.Header["Authorization"], r.Header["X-Key"], r.Header["Cookie"])
		w.Header().Set("Content-Type", "application/json")
		if strings.Count(seen, api.valid.Load().(string)) != 1 {
			w.WriteHeader(refusal)
		}
		fmt.Fprintf(w, `{"seen":%q}`, seen)
	})
	return api
}

func TestCommandAndFileRotate(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		scheme, name, seen string
		refusal            int
	}{
		{bearerScheme, "key", "[Bearer [hidden", 401},
		{headerScheme, "key", "[] [[hidden", 403},
		{queryScheme, "key", "?k=[hidden", 401},
		{cookieScheme, "key", "[sid=[hidden", 403},
		{queryScheme, "header:Authorization:Token", "[Token [hidden", 401},
		{queryScheme, "header:x-key", "[] [[hidden", 401},
	} {
		t.Run(c.seen, func(t *testing.T) {
			t.Parallel()
			api, k := newKeyedAPI(t, "canary-one-0001", c.refusal), newKey(t, "canary-one-0001")
			byCommand := stdio(t, source(t, c.scheme, api.url, "--credential-command", c.name+"="+k.command()))
			byFile := stdio(t, source(t, c.scheme, api.url, "--credential-file", c.name+"="+k.path))
			step := func(client *testkit.Pipe, status, requests int, parts ...string) {
				t.Helper()
				want(t, client.Call("add", "{}").Text(), append(parts, `"status":`+strconv.Itoa(status), c.seen)...)
				if got := api.requests.Swap(0); int(got) != requests {
					t.Errorf("the API got %d requests, want %d", got, requests)
				}
			}
			k.wantRuns(0)
			step(byCommand, 200, 1)
			step(byCommand, 200, 1)
			step(byFile, 200, 1)
			k.wantRuns(1)

			api.valid.Store("canary-two-0002")
			step(byCommand, c.refusal, 1, "--credential-command "+c.name) // The same value is not sent again.
			step(byFile, c.refusal, 1, "--credential-file "+c.name)
			k.set("canary-two-0002")
			step(byCommand, 200, 2)
			step(byFile, 200, 1)
			k.wantRuns(3)
			byCommand.Stop()
			byFile.Stop()
			want(t, byCommand.Output()+byFile.Output())
		})
	}
}

func TestConcurrentCallsRunTheCommandOnce(t *testing.T) {
	t.Parallel()
	api, k := newKeyedAPI(t, "", 401), newKey(t, "")
	server := testkit.Serve(t, source(t, bearerScheme, api.url, "--credential-command", "key="+k.command())...)
	client := testkit.NewClient(t, server.URL).Initialize("{}")
	for i, value := range []string{"canary-one-0001", "canary-two-0002"} {
		api.valid.Store(value)
		k.set(value)
		var calls sync.WaitGroup
		for range 16 {
			calls.Go(func() { want(t, client.Call("list", "{}").Text(), `"status":200`) })
		}
		calls.Wait()
		k.wantRuns(i + 1)
	}
}

func TestCommandsAtFault(t *testing.T) {
	t.Parallel()
	api, k := newKeyedAPI(t, "canary-one-0001", 401), newKey(t, "")
	client := stdio(t, source(t, headerScheme, api.url, "--credential-command", "key="+k.command()))
	want(t, client.Call("add", "{}").Text(), "--credential-command key", "printed nothing")
	k.set("canary-one-0001\nuser: ada")
	want(t, client.Call("add", "{}").Text(), "more than one line")
	if api.requests.Load() != 0 {
		t.Error("a request was sent without its credential")
	}
	k.set("canary-bad-0003")
	want(t, client.Call("add", "{}").Text(), `"status":401`, "Needs the prefix Token")
	if err := os.Remove(k.path); err != nil {
		t.Fatal(err)
	}
	want(t, client.Call("add", "{}").Text(), `"status":401`, "no new one could be had", "exit status 1", "not logged in")

	for flags, message := range map[string]string{
		"key=cat canary | jq .token": "no shell",
		"key=echo 'canary":           "quote that is not closed",
		"canary":                     "SCHEME=COMMAND",
		"header:Host=true":           "belongs to the connection",
		"kye=true":                   "does not define",
	} {
		want(t, run(t, "call list", source(t, bearerScheme, api.url, "--credential-command", flags)...), message)
	}
	want(t, run(t, "call list", source(t, bearerScheme, api.url, "--credential", "key=canary", "--credential-file", "key=f")...), "both give key")
}

func TestCredentialFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer canary" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	k := newKey(t, "")
	client := stdio(t, source(t, bearerScheme, api, "--credential-file", "key="+k.path))
	for saved, part := range map[string]string{
		"\uFEFFcanary\r\n": `"status":200`,
		"\xff\xfec\x00a\x00n\x00a\x00r\x00y\x00\r\x00\n\x00": `"status":200`,
		"\"canary\" \r\n":     `"status":200`,
		"'Bearer canary'":     `"status":200`,
		`{"token":"canary"}`:  "gave a JSON object",
		"export TOKEN=canary": "NAME=VALUE",
		"\u200Bcanary":        "invisible character",
	} {
		k.set(saved)
		want(t, client.Call("list", "{}").Text(), part)
	}
}

func TestSavedSettingsRunACommandOnlyIfPrivate(t *testing.T) {
	t.Parallel()
	api, k := newKeyedAPI(t, "canary-one-0001", 401), newKey(t, "canary-one-0001")
	for flag, value := range map[string]string{"credential-file": k.path, "credential-command": k.command()} {
		saved := testkit.WriteFile(t, ".duckfly-mcp.json", fmt.Sprintf(`{"formatVersion":1,"flags":{"spec":%q,"upstream":%q,%q:%q}}`,
			testkit.WriteFile(t, "api.json", document(bearerScheme)), api.url, flag, "key="+value))
		call := func(mode os.FileMode, args ...string) string {
			if err := os.Chmod(saved, mode); err != nil {
				t.Fatal(err)
			}
			cmd := testkit.Command(t, append([]string{"call", "list"}, args...)...)
			cmd.Dir = filepath.Dir(saved)
			output, _ := cmd.CombinedOutput()
			return string(output)
		}
		want(t, call(0o644), flag, "a file that you own")
		if api.requests.Load() != 0 {
			t.Error("a request was sent")
		}
		if runtime.GOOS == "windows" { // There the mode says nothing of who can read.
			continue
		}
		want(t, call(0o600), "Bearer [hidden")
		other := newKeyedAPI(t, "canary-one-0001", 401)
		want(t, call(0o600, "--upstream", other.url), "is not used", "401")
		api.requests.Store(0)
	}
}

func TestDocumentOnTheAPIsOrigin(t *testing.T) {
	t.Parallel()
	var strays atomic.Int32
	guard := func(header, valid string) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case valid == "" && strings.Contains(fmt.Sprint(r.Header), "canary"):
				strays.Add(1)
			case valid == "" || r.Header.Get(header) != valid:
				w.WriteHeader(http.StatusUnauthorized)
			case r.URL.Path == "/doc":
				fmt.Fprint(w, document(bearerScheme))
			default:
				fmt.Fprint(w, "welcome")
			}
		})
	}
	call := func(documentAt, upstream string, flags ...string) string {
		return run(t, "call list", append(flags, "--spec", documentAt+"/doc", "--upstream", upstream)...)
	}
	byToken, byHeader, k := guard("Authorization", "Bearer canary-one-0001"), guard("X-Key", "canary-one-0001"), newKey(t, "canary-one-0001")
	want(t, call(byToken, byToken, "--credential", "key=canary-one-0001"), "welcome")
	want(t, call(byToken, byToken, "--credential-command", "key="+k.command()), "welcome")
	want(t, call(byHeader, byHeader, "--credential-command", "header:X-Key="+k.command()), "welcome")
	k.wantRuns(2)
	want(t, call(byHeader, byHeader, "--credential", "key=canary-one-0001"), "401", "header:X-Api-Key")

	elsewhere := guard("", "")
	redirects := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere, http.StatusFound) })
	keys := []string{"--credential", "key=canary-one-0001", "--credential-file", "header:X-Key=" + k.path}
	want(t, call(elsewhere, byToken, keys...), "401")
	want(t, call(redirects, redirects, keys...), "401")
	want(t, run(t, "call list", append(keys, "--spec", elsewhere+"/doc")...), "401", "name the API in --upstream")
	if strays.Load() != 0 {
		t.Error("another origin was sent a credential")
	}
}

func TestPasswordGrant(t *testing.T) {
	t.Parallel()
	var grants atomic.Int32
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path != "/v1/token" {
			fmt.Fprintf(w, `{"isAda":%t}`, r.Header.Get("Authorization") == "Bearer canary-token-0001")
			return
		}
		grants.Add(1)
		if r.ParseForm() == nil && r.PostForm.Encode() == "audience=a+b&grant_type=password&password=canary+%26+1&username=ada" {
			fmt.Fprint(w, `{"access_token":"canary-token-0001"}`)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"not %s"}`, r.PostForm.Get("password"))
	})
	for password, parts := range map[string][]string{"canary & 1": {`"isAda":true`}, "canary-wrong": {"invalid_grant", "--upstream-password"}} {
		client := stdio(t, source(t, `{"type":"oauth2","flows":{"password":{"tokenUrl":"token","scopes":{}}}}`, api+"/v1",
			"--upstream-user", "ada", "--upstream-password", password, "--upstream-token-param", "audience=a b"))
		for range 3 {
			want(t, client.Call("list", "{}").Text(), parts...)
		}
		if got := grants.Swap(0); got != 1 {
			t.Errorf("the password was sent %d times", got)
		}
	}
}
