package duckfly_test

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func TestARunningServerFollowsLoginAndLogout(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, openIDScheme)
	server := g.open()
	expectStatus := func(want string, origins ...string) {
		t.Helper()
		status, _ := server.Status(t.Context())
		if got := status.Sources[0]; got.Login.String() != want || fmt.Sprint(got.CredentialOrigins) != fmt.Sprint(origins) {
			t.Errorf("the status is %s, and credentials go to %v", got.Login, got.CredentialOrigins)
		}
	}
	expectCall(t, server, "me", "", "nobody is signed in; to sign in, run: the-login-command")
	expectStatus("not signed in; to sign in, run: the-login-command")

	g.login()
	expectCall(t, server, "me", "")
	expectStatus("signed in", g.url, g.issuer.URL)
	if info, _ := os.Stat(onlyLoginFile(t, g.settings.StateDir)); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the login's mode is %v", info.Mode())
	}

	removed, err := duckfly.Logout(t.Context(), g.settings)
	if err != nil || removed.NotRevoked != nil || len(g.issuer.Requests("/revoke")) != 1 {
		t.Errorf("logout gave %+v, %v", removed, err)
	}
	expectCall(t, server, "me", "", "run: the-login-command")
	if removed, err := duckfly.Logout(t.Context(), g.settings); removed != nil || err != nil {
		t.Errorf("a second logout gave %+v, %v", removed, err)
	}
}

func TestEndpointsComeFromADocumentOrItsSnapshot(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		scheme, scopes string
		device         bool
	}{
		"code":            {codeFlow, "read write", false},
		"relative":        {strings.Replace(codeFlow, "ISSUER/authorize", "oauth/authorize", 1), "read write", false},
		"from the root":   {strings.Replace(codeFlow, "ISSUER/authorize", "/v1/oauth/authorize", 1), "read write", false},
		"OpenID":          {openIDScheme, "openid read write", false},
		"OpenID device":   {openIDScheme, "openid read write", true},
		"metadata":        {`{"type":"oauth2","oauth2MetadataUrl":"oauth/.well-known/openid-configuration"}`, "read write", false},
		"offline, device": {`{"type":"oauth2","flows":{"deviceAuthorization":{"deviceAuthorizationUrl":"ISSUER/device","tokenUrl":"ISSUER/token","scopes":{"offline_access":""}}}}`, "read write offline_access", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGuardedAPI(t, c.scheme)
			description, err := duckfly.Load(t.Context(), g.settings, nil)
			g.settings.Spec, g.settings.Snapshot = "", filepath.Join(t.TempDir(), "snapshot.json")
			if err != nil || snapshot.Write(g.settings.Snapshot, description) != nil {
				t.Fatalf("no snapshot: %v", err)
			}
			opts, start := browsing(t), "/authorize"
			if c.device {
				opts.Device, start = true, "/device"
			}
			if err := g.tryLogin(opts); err != nil {
				t.Fatal(err)
			}
			if got := g.issuer.Requests(start)[0].Get("scope"); got != c.scopes {
				t.Errorf("the login asked for %q", got)
			}
			expectCall(t, g.open(), "edit", "")
		})
	}
}

func TestSettingsGiveWhatADocumentLacks(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, `{"type":"http","scheme":"bearer"}`)
	expectWords(t, fmt.Sprint(g.tryLogin(browsing(t))), "describes no login", "Login.Issuer")
	plain := g.settings
	g.settings.Login.AuthURL, g.settings.ClientCredentials.TokenURL = g.issuer.URL+"/authorize", g.issuer.URL+"/token"
	g.settings.Login.RedirectURL = "http://" + testkit.FreeAddress(t) + "/back"
	g.settings.ClientCredentials.Secret = "the-secret"
	g.login()
	if got := g.issuer.Requests("/authorize")[0].Get("redirect_uri"); got != g.settings.Login.RedirectURL {
		t.Errorf("the browser returned to %s", got)
	}
	g.settings = plain
	g.issuer.RevokeAccessTokens()
	expectCall(t, g.open(), "me", "")
}

func TestALoginAsksOnlyForWhatIsServedAndStepsUp(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	server := g.open()
	g.settings.ReadOnly = true
	g.login()
	expectCall(t, server, "edit", "", "lacks the scope write", "run: the-login-command")
	// The client is remembered too.
	if _, err := duckfly.Login(t.Context(), g.settings, browsing(t)); err != nil {
		t.Fatal(err)
	}
	expectCall(t, server, "edit", "")
}

func TestAFailedLoginSaysWhyAndKeepsTheOldOne(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, openIDScheme)
	g.login()
	server := g.open()
	refuse := func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":"\u001b[2J %sclient is wrong"}`, testkit.SecretPrefix)
		return true
	}
	g.settings.ClientCredentials.Secret = testkit.SecretPrefix + "client"
	for _, c := range []struct {
		options testkit.IssuerOptions
		device  bool
		words   []string
	}{
		{testkit.IssuerOptions{Answer: url.Values{"error": {"access_denied"}}}, false, []string{"was denied", "sign in again"}},
		{testkit.IssuerOptions{Answer: url.Values{"error": {"invalid_scope"}}}, false, []string{"invalid_scope", "Scopes"}},
		{testkit.IssuerOptions{Answer: url.Values{"state": {"other"}}}, false, []string{`wrong \"state\"`, "sign in again"}},
		{testkit.IssuerOptions{Answer: url.Values{"iss": {"http://127.0.0.1/other"}}}, false, []string{"came from the issuer"}},
		{testkit.IssuerOptions{Intercept: refuse}, false, []string{"invalid_client: [2J", "ClientCredentials.Secret"}},
		{testkit.IssuerOptions{Metadata: map[string]any{"authorization_endpoint": "file:///calculator"}}, false, []string{"not a web URL"}},
		{testkit.IssuerOptions{Answer: url.Values{"verification_uri": {"javascript:alert(1)"}}}, true, []string{"not a web URL"}},
		{testkit.IssuerOptions{Metadata: map[string]any{"device_authorization_endpoint": ""}}, true, []string{"device flow", "Login.DeviceURL"}},
	} {
		g.issuer.Configure(c.options)
		opts := browsing(t)
		opts.Device = c.device
		expectWords(t, fmt.Sprintf("%q", g.tryLogin(opts)), c.words...)
	}

	g.issuer.Configure(testkit.IssuerOptions{})
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	g.settings.Login.RedirectURL = "http://" + taken.Addr().String()
	expectWords(t, fmt.Sprint(g.tryLogin(browsing(t))), "cannot wait for the browser", "Login.RedirectURL")
	expectCall(t, server, "me", "")
}

func TestABadStoreIsReported(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	g.login()
	server, path := g.open(), onlyLoginFile(t, g.settings.StateDir)
	good, _ := os.ReadFile(path)
	neighbour := newGuardedAPI(t, codeFlow)
	neighbour.settings.StateDir = g.settings.StateDir
	neighbour.login()
	write := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	for _, damaged := range []string{"", "{}", string(good[:len(good)-20]), strings.ReplaceAll(string(good), g.url, neighbour.url)} {
		write(damaged)
		expectCall(t, server, "me", "", filepath.Base(path), "is damaged", "run: the-login-command")
		g.login()
		expectCall(t, server, "me", "")
	}

	const newer = `{"formatVersion":2,"client":[]}`
	write(newer)
	expectCall(t, server, "me", "", "newer release", "upgrade")
	expectWords(t, fmt.Sprint(g.tryLogin(browsing(t))), "newer release")
	if kept, _ := os.ReadFile(path); string(kept) != newer {
		t.Errorf("the newer login became %s", kept)
	}
	expectCall(t, neighbour.open(), "me", "")

	g.settings.StateDir = path
	expectWords(t, fmt.Sprint(g.tryLogin(duckfly.LoginOptions{Visit: func(string, string) { t.Error("the user was troubled") }})), "cannot be saved", "StateDir")
}

func TestALoginIsNotUsedWhereItWasNotMeant(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	g.login()
	plain := g.settings
	for name, change := range map[string]func(){
		"a caller's own key": func() { g.settings.ForwardHeaders = []string{"X-Key:Authorization"} },
		"a header":           func() { g.settings.Headers = http.Header{"Authorization": {"Bearer other"}} },
		"a credential":       func() { g.settings.Credentials = map[string]string{"user": "other"} },
		"another client":     func() { g.settings.ClientCredentials.ID = "other" },
		"another base URL":   func() { g.settings.Upstream = g.url + "/v2" },
		"another host name":  func() { g.settings.Upstream = strings.Replace(g.url, "127.0.0.1", "localhost", 1) + "/v1" },
	} {
		t.Run(name, func(t *testing.T) {
			g.settings = plain
			change()
			expectCall(t, g.open(), "me", "", "401")
		})
	}
}
