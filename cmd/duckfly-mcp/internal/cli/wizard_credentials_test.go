//go:build unix

package cli_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func TestWizardMendsAFailedDownload(t *testing.T) {
	t.Parallel()
	authority := testkit.NewAuthority(t)
	pair, err := tls.LoadX509KeyPair(authority.Issue(t, "server"))
	if err != nil {
		t.Fatal(err)
	}
	api := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "key-canary" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"openapi":"3.0.3","paths":{"/a":{"get":{"operationId":"a"}}}}`)
	}))
	api.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	api.StartTLS()
	defer api.Close()

	term := onTerminal(t, testkit.Command(t, "--spec", api.URL+"/doc", "--mode", "http", "--port", "0", "--auth", "none"))
	term.answer("authority that signed", "absent.pem")
	term.expect("no such file")
	term.answer("authority that signed", authority.Path)
	term.answer("A header that", "X-Key: wrong")
	term.expect("401")
	term.answer("A header that", "X-Key: key-canary")
	term.answer("base URL", "")
	term.answer("with every call too", "")
	term.answer("Keep the secrets", "")
	wantIn(t, testkit.NewClient(t, term.served()).Call("a", "{}").Text(), `"status":200`)
	term.stop()
	wantIn(t, term.screen(), "--ca-cert "+authority.Path)
	wantNotIn(t, term.screen(), "canary")
}

func TestWizardOffersWhatASchemeCallsFor(t *testing.T) {
	t.Parallel()
	cert, key := testkit.NewAuthority(t).Issue(t, "ada")
	document := testkit.WriteFile(t, "api.yaml", `
openapi: 3.1.0
paths:
  /a: {get: {operationId: a, security: [{drf: []}]}}
  /b: {get: {operationId: b, security: [{tls: []}]}}
  /c: {get: {operationId: c, security: [{users: []}]}}
components:
  securitySchemes:
    drf: {type: apiKey, in: header, name: Authorization, description: 'Token-based authentication with required prefix "Token"'}
    tls: {type: mutualTLS}
    users: {type: oauth2, flows: {password: {tokenUrl: token, scopes: {}}}}
`)
	cmd := testkit.Command(t, "--spec", document, "--upstream", echoAPI(t), "--mode", "http", "--port", "0", "--auth", "none")
	term := onTerminal(t, cmd)
	term.expect(`required prefix "Token"`)
	term.answer("credential drf", "")
	writeFile(t, filepath.Join(cmd.Dir, "token"), "Token abc")
	term.answer("command that prints", "cat token")
	term.answer("client certificate", cert)
	term.answer("its key", key)
	term.answer("user name", "ada")
	term.answer("user's password", "password-canary")
	term.answer("Keep the secrets", "")
	wantIn(t, testkit.NewClient(t, term.served()).Call("a", "{}").Text(), "TOKEN ABC")
	term.stop()
	wantIn(t, readFile(t, settingsOf(cmd)), `"client-key"`, `"upstream-user": "ada"`, `"credential-command": "drf=cat token"`)
	wantNotIn(t, term.screen()+readFile(t, settingsOf(cmd)), "canary")
}

func TestWizardLetsTheUserPickAmongManySchemes(t *testing.T) {
	t.Parallel()
	document := testkit.WriteFile(t, "api.yaml", `
openapi: 3.1.0
security: [{basic: []}, {header: []}, {query: []}, {bearer: []}]
paths: {/a: {get: {operationId: a}}}
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    header: {type: apiKey, in: header, name: X-Key}
    query: {type: apiKey, in: query, name: key}
    bearer: {type: http, scheme: bearer}
`)
	flags := []string{"--spec", document, "--upstream", echoAPI(t), "--mode", "http", "--port", "0", "--auth", "none"}
	term := onTerminal(t, testkit.Command(t, flags...))
	term.choose("credentials do you have?", down)
	term.answer("credential header", "key-canary")
	term.answer("Keep the secrets", "")
	wantIn(t, testkit.NewClient(t, term.served()).Call("a", "{}").Text(), `"key":"KEY-CANARY"`)
	term.stop()

	term = onTerminal(t, testkit.Command(t, flags...))
	term.choose("credentials do you have?", strings.Repeat(down, 4))
	term.served()
	term.stop()

	output, _ := testkit.Command(t, "check", "--spec", document).Output()
	wantIn(t, string(output), "--credential basic=USER:PASSWORD")
}
