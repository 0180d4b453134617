//go:build real && linux && amd64

package platforms_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func demoFilterAndScript(t *testing.T, p *platform) {
	demo := testkit.ServeCommand(t, p.duckfly(t, "--demo", "--port", "0", "--host", "127.0.0.1"))
	client := testkit.NewClient(t, demo.URL).Initialize("{}")
	want(t, client.Call("getDuck", `{"id":1}`), `"name":"Puddle"`)
	want(t, client.Call("listDucks", `{"_jq":".[0].name | ascii_upcase"}`), `"body":"PUDDLE"`)
	want(t, client.Call("api__read_script", `{"code":"const all: object[] = await listAll('listDucks'); return all.length"}`), `"value":300`)

	must(t, demo.Cmd.Process.Signal(os.Interrupt))
	if code := demo.Wait(); code != 0 {
		t.Errorf("after Ctrl-C the exit code is %d", code)
	}
}

// document describes an API whose one operation takes any bytes. Scheme is a security scheme, as JSON.
func document(scheme string) string {
	return `{"openapi":"3.1.0","security":[{"user":[]}],"components":{"securitySchemes":{"user":` + scheme + `}},
		"paths":{"/":{"post":{"operationId":"send","requestBody":{"content":{"application/octet-stream":{}}}}}}}`
}

const keyScheme = `{"type":"apiKey","in":"header","name":"X-Key"}`

// startAPI returns the URL of an API that answers with the request's body, if it admits the request.
func startAPI(t *testing.T, admits func(*http.Request) bool) string {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/octet-stream")
		if !admits(r) {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write(body)
	}))
	t.Cleanup(api.Close)
	return api.URL
}

func admitAll(*http.Request) bool { return true }

func documentIsFollowed(t *testing.T, p *platform) {
	folder := p.folder(t)
	root, part := filepath.Join(folder, "api.yaml"), filepath.Join(folder, "path item.yaml")
	save(t, root, "openapi: 3.1.0\r\npaths:\r\n  /:\r\n    $ref: ./path%20item.yaml\r\n")
	save(t, part, "get: {operationId: before}")
	server := p.stdio(t, "--spec", p.path(root), "--upstream", startAPI(t, admitAll))
	want(t, server.Call("before", "{}"), `"status":200`)

	save(t, part, "get: {operationId: after}")
	for server.Next().Method != "notifications/tools/list_changed" { //nolint:revive // Other lists may change first.
	}
	want(t, server.Call("after", "{}"), `"status":200`)
}

func filesAreSavedAndSent(t *testing.T, p *platform) {
	const content = "\x00\x1a\r\n\xff\n" // Text mode would change it.
	folder := p.folder(t)
	save(t, filepath.Join(folder, "in.bin"), content)
	server := p.stdio(t, "--spec", p.write(t, "api.json", document(keyScheme)), "--upstream", startAPI(t, admitAll), "--files", p.path(folder))

	const arguments = `{"body":{"path":"in.bin"},"_save":"new folder/out.bin"}`
	saved := filepath.Join(folder, "new folder/out.bin")
	want(t, server.Call("send", arguments), encode(t, p.path(saved)))
	if got := read(t, saved); got != content {
		t.Errorf("the file holds %q", got)
	}
	if result := server.Call("send", arguments); !strings.Contains(result.Text(), "is taken") {
		t.Errorf("a second save gave %s", result.Text())
	}
	outside := encode(t, p.write(t, "outside.bin", content))
	if result := server.Call("send", `{"body":{"path":`+outside+`}}`); !strings.Contains(result.Text(), "is outside") {
		t.Errorf("a file outside the folder gave %s", result.Text())
	}
}

// The command is a script, as gcloud and az are on Windows.
func credentialCommand(t *testing.T, p *platform) {
	api := startAPI(t, func(r *http.Request) bool { return r.Header.Get("X-Key") == `["two words","a\u0026b","C:\\d"]` })
	command := fmt.Sprintf(`user="%s" "two words" a&b 'C:\d'`, p.wrapper)
	server := p.stdio(t, "--spec", p.write(t, "api.json", document(keyScheme)), "--upstream", api, "--credential-command", command)
	want(t, server.Call("send", "{}"), `"status":200`)
}

// A refresh token works once, so the servers must take turns at the saved login.
func loginIsShared(t *testing.T, p *platform) {
	issuer := testkit.NewIssuer(t)
	api := startAPI(t, func(r *http.Request) bool {
		_, ok := issuer.Scopes(r)
		return ok
	})
	scheme := `{"type":"openIdConnect","openIdConnectUrl":"` + issuer.URL + `/.well-known/openid-configuration"}`
	flags := []string{"--spec", p.write(t, "api.json", document(scheme)), "--upstream", api, "--state-dir", p.path(p.folder(t))}

	login := testkit.Start(t, p.duckfly(t, append([]string{"login", "--no-browser", "--upstream-client-id", "cli"}, flags...)...))
	testkit.Browse(t, strings.TrimSpace(login.WaitFor(`  http\S+\n`)))
	if code := login.Wait(); code != 0 {
		t.Fatalf("login exited with %d", code)
	}

	const rounds = 10
	servers := []*testkit.Pipe{p.stdio(t, flags...), p.stdio(t, flags...), p.stdio(t, flags...)}
	for round := range rounds {
		issuer.RevokeAccessTokens()
		for _, server := range servers {
			server.Send(testkit.Request(100+round, "tools/call", testkit.CallParams("send", "{}")))
		}
		for _, server := range servers {
			want(t, server.Next().Tool(t), `"status":200`)
		}
	}
	if refreshes := len(issuer.Requests("refresh_token")); refreshes != rounds {
		t.Errorf("%d rounds took %d refreshes", rounds, refreshes)
	}

	output(t, p.duckfly(t, append([]string{"logout"}, flags...)...))
	if result := servers[0].Call("send", "{}"); !result.IsError {
		t.Errorf("after logout a call gave %s", result.Text())
	}
}
