package duckfly_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// guardedChild is an MCP server at /mcp and at /mcp/other, with the tool "hello".
type guardedChild struct {
	url    string
	issuer *testkit.Issuer
	// scope is the one that a request needs.
	scope atomic.Value
}

func newGuardedChild(t *testing.T) *guardedChild {
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(api.Close)
	document := testkit.WriteFile(t, "api.json", `{"openapi":"3.1.0","paths":{"/":{"get":{"operationId":"hello"}}}}`)
	inner, err := duckfly.Open(t.Context(), settings.API{Spec: document, Upstream: api.URL}, duckfly.Options{})
	if err != nil {
		t.Fatal(err)
	}
	handler, err := inner.Handler(duckfly.HTTPOptions{})
	if err != nil {
		t.Fatal(err)
	}
	c := &guardedChild{issuer: testkit.NewIssuer(t)}
	c.scope.Store("tools")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scopes, ok := c.issuer.Scopes(r)
		switch scope := c.scope.Load().(string); {
		case r.URL.Path == "/metadata":
			fmt.Fprintf(w, `{"resource":"http://%s/mcp","authorization_servers":[%q]}`, r.Host, c.issuer.URL)
		case !ok:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s/metadata", scope=%q`, r.Host, scope))
			w.WriteHeader(http.StatusUnauthorized)
		case !slices.Contains(scopes, scope):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, scope))
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"not with %s"}}`, r.Header.Get("Authorization"))
		default:
			r.URL.Path = "/mcp"
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(inner.Close)
	c.url = server.URL + "/mcp"
	return c
}

func bridgeOf(t *testing.T, servers string, args ...any) duckfly.Bridge {
	return duckfly.Bridge{Config: testkit.WriteFile(t, "mcp.json", fmt.Sprintf(`{"mcpServers":{`+servers+`}}`, args...)), StateDir: t.TempDir()}
}

func runBridge(t *testing.T, b duckfly.Bridge) *duckfly.Server {
	server, err := duckfly.OpenBridge(b, duckfly.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func loginTo(t *testing.T, b duckfly.Bridge, server string) {
	t.Helper()
	if _, err := b.Login(t.Context(), server, browsing(t)); err != nil {
		t.Fatal(err)
	}
}

func expectListing(t *testing.T, server *duckfly.Server, words ...string) {
	t.Helper()
	result, _ := server.Call(t.Context(), "bridge__list_servers", nil)
	expectWords(t, string(result.JSON), words...)
}

func TestARunningBridgeFollowsAChildsLogin(t *testing.T) {
	t.Parallel()
	child := newGuardedChild(t)
	b := bridgeOf(t, `"my child":{"url":%q},"other":{"url":"%[1]s/other"}`, child.url)
	server := runBridge(t, b)
	const hello = `{"server":"my child","tool":"hello"}`
	command := []string{"run: duckfly-mcp login --config ", "mcp.json", " --state-dir ", " 'my child'"}
	expectCall(t, server, "bridge__execute", hello, command...)
	expectListing(t, server, command...)

	loginTo(t, b, "my child")
	expectCall(t, server, "bridge__execute", hello)
	expectListing(t, server, "- my child: signed in")
	expectCall(t, server, "bridge__execute", `{"server":"other","tool":"hello"}`, "nobody is signed in")
	child.issuer.RevokeAccessTokens()
	expectCall(t, server, "bridge__execute", hello)
	if got := child.issuer.Requests("refresh_token"); len(got) != 1 || got[0].Get("resource") != child.url {
		t.Errorf("the refreshes were %v", got)
	}

	child.scope.Store("admin")
	expectCall(t, server, "bridge__execute", hello, append(command, "403", "lacks the scope admin")...)
	loginTo(t, b, "my child")
	expectCall(t, server, "bridge__execute", hello)
	if got := child.issuer.Requests("/authorize")[1].Get("scope"); got != "tools admin" {
		t.Errorf("the second login asked for %q", got)
	}

	child.issuer.RevokeAll()
	expectCall(t, server, "bridge__execute", hello, append(command, "expired or was revoked")...)
	if _, err := b.Logout(t.Context(), "my child"); err != nil {
		t.Fatal(err)
	}
	expectCall(t, server, "bridge__execute", hello, append(command, "nobody is signed in")...)
	expectListing(t, server, "- my child: not signed in")
}

func TestAChildThatHasNotStartedShowsItsLogin(t *testing.T) {
	t.Parallel()
	child := newGuardedChild(t)
	b := bridgeOf(t, `"c":{"url":%q}`, child.url)
	loginTo(t, b, "c")
	first := runBridge(t, b)
	if _, err := first.Status(t.Context()); err != nil {
		t.Fatal(err)
	}
	first.Close()

	server := runBridge(t, b)
	expectListing(t, server, "- c: signed in")
	if _, err := b.Logout(t.Context(), "c"); err != nil {
		t.Fatal(err)
	}
	expectListing(t, server, "Loaded servers: 1", "- c: not signed in; to sign in, run: duckfly-mcp login")
}

func TestAChildsClientIsChosenInTheSpecsOrder(t *testing.T) {
	t.Parallel()
	const document = "https://127.0.0.1/client.json"
	for _, c := range []struct {
		oauth          string
		takesDocuments bool
		want           string
	}{
		{`{"clientId":"mine","clientMetadataUrl":"` + document + `"}`, true, "mine"},
		{`{"clientMetadataUrl":"` + document + `"}`, true, document},
		{`{"clientMetadataUrl":"` + document + `"}`, false, "registered"},
		{`{}`, true, "registered"},
	} {
		child := newGuardedChild(t)
		child.issuer.Configure(testkit.IssuerOptions{Metadata: map[string]any{"client_id_metadata_document_supported": c.takesDocuments}})
		loginTo(t, bridgeOf(t, `"c":{"url":%q,"oauth":%s}`, child.url, c.oauth), "c")
		if got := child.issuer.Requests("/authorize")[0].Get("client_id"); got != c.want {
			t.Errorf("%+v: the client was %s", c, got)
		}
	}
}

func TestALoginThatCannotWorkSaysWhy(t *testing.T) {
	t.Parallel()
	child := newGuardedChild(t)
	b := bridgeOf(t, `"child":{"url":%q},"keyed":{"url":%[1]q,"headers":{"Authorization":"Bearer x"}},"process":{"command":"x"},"elsewhere":{"url":%q}`,
		child.url, strings.Replace(child.url, "/mcp", "/mcp2", 1))
	for _, c := range []struct {
		server   string
		metadata map[string]any
		want     string
	}{
		{"chlid", nil, `did you mean child`},
		{"process", nil, "is a process"},
		{"keyed", nil, "would not be used"},
		{"elsewhere", nil, "meant for another"},
		{"child", map[string]any{"issuer": "http://127.0.0.1/other"}, "names another issuer"},
		{"child", map[string]any{"code_challenge_methods_supported": nil}, "PKCE"},
		{"child", map[string]any{"registration_endpoint": ""}, `"oauth.clientId"`},
	} {
		child.issuer.Configure(testkit.IssuerOptions{Metadata: c.metadata})
		_, err := b.Login(t.Context(), c.server, browsing(t))
		expectWords(t, fmt.Sprint(err), c.want)
	}
	if got := child.issuer.Requests("/authorize"); len(got) > 0 {
		t.Errorf("the user was sent to sign in: %v", got)
	}
}

func TestAnAPIEntryHasALogin(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	b := bridgeOf(t, `"api":{"openapi":%q,"upstreamClientId":"app"}`, g.settings.Spec)
	server := runBridge(t, b)
	const me = `{"server":"api","tool":"me"}`
	expectCall(t, server, "bridge__execute", me, "run: duckfly-mcp login --config ")
	expectListing(t, server, "- api: not signed in; to sign in, run: duckfly-mcp login")
	loginTo(t, b, "api")
	expectCall(t, server, "bridge__execute", me)
	expectListing(t, server, "- api: signed in")
}
