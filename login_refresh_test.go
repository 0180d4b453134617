package duckfly_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// Each server has its own handle on the lock, as a process would.
func TestServersShareOneRefreshAndKeepTheTokenOnItsOrigin(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	g.login()
	servers := []*duckfly.Server{g.open(), g.open(), g.open(), g.open()}
	for round := 1; round <= 3; round++ {
		g.issuer.RevokeAccessTokens()
		var calls sync.WaitGroup
		for _, server := range servers {
			for range 3 {
				calls.Go(func() { expectCall(t, server, "me", "") })
				calls.Go(func() {
					result, _ := server.Call(t.Context(), "moved", nil)
					expectWords(t, string(result.JSON), "leads to another origin")
				})
				calls.Go(func() { expectCall(t, server, "other", "", "a login is sent only to "+g.url) })
			}
		}
		calls.Wait()
		if got := len(g.issuer.Requests("refresh_token")); got != round {
			t.Fatalf("%d refreshes after %d rounds", got, round)
		}
	}
}

func TestAnExpiredTokenIsRenewedBeforeItIsSent(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	g.issuer.Configure(testkit.IssuerOptions{Lifetime: -1})
	g.login()
	g.issuer.Configure(testkit.IssuerOptions{})
	server := g.open()
	expectCall(t, server, "me", "")
	expectCall(t, server, "me", "")
	if got := len(g.issuer.Requests("refresh_token")); got != 1 {
		t.Errorf("%d refreshes", got)
	}

	g.issuer.Configure(testkit.IssuerOptions{Lifetime: -1, NoRefreshToken: true})
	g.login()
	expectCall(t, server, "me", "", "the login has expired", "run: the-login-command")
}

func TestACancelledCallDoesNotLoseTheNewRefreshToken(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	g.login()
	g.issuer.RevokeAccessTokens()
	ctx, cancel := context.WithCancel(t.Context())
	callEnded := make(chan struct{})
	g.issuer.Configure(testkit.IssuerOptions{Intercept: func(http.ResponseWriter, *http.Request) bool {
		cancel()
		<-callEnded
		return false
	}})
	server := g.open()
	if result, err := server.Call(ctx, "me", nil); err == nil && !result.IsError {
		t.Errorf("the call succeeded: %s", result.JSON)
	}
	close(callEnded)
	server.Close()

	expectCall(t, g.open(), "me", "")
	g.issuer.RevokeAccessTokens()
	expectCall(t, g.open(), "me", "")
	if got := len(g.issuer.Requests("refresh_token")); got != 2 {
		t.Errorf("%d refreshes", got)
	}
}

func TestAFailedRefreshEndsTheLoginOnlyIfTheGrantIsGone(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	g.login()
	server := g.open()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a refresh token followed a redirect") }))
	defer elsewhere.Close()
	g.issuer.RevokeAccessTokens()
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusTemporaryRedirect} {
		g.issuer.Configure(testkit.IssuerOptions{Intercept: func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Location", elsewhere.URL)
			http.Error(w, r.Form.Encode(), status)
			return true
		}})
		expectCall(t, server, "me", "", "could not be renewed", "try again later")
	}
	g.issuer.Configure(testkit.IssuerOptions{})
	expectCall(t, server, "me", "")

	g.issuer.RevokeAll()
	before := len(g.issuer.Requests("refresh_token"))
	for _, s := range []*duckfly.Server{server, g.open()} {
		expectCall(t, s, "me", "", "expired or was revoked", "invalid_grant", "run: the-login-command")
	}
	if got := len(g.issuer.Requests("refresh_token")) - before; got != 1 {
		t.Errorf("a dead refresh token was sent %d times", got)
	}
	g.login()
	expectCall(t, server, "me", "")
}

func TestAReloadKeepsALoginAndItsTokenEndpoint(t *testing.T) {
	t.Parallel()
	g := newGuardedAPI(t, codeFlow)
	server, elsewhere := g.open(), testkit.NewIssuer(t)
	original, _ := os.ReadFile(g.settings.Spec)
	reloadWith := func(old, replacement string) {
		t.Helper()
		edited := strings.ReplaceAll(string(original), old, replacement)
		if err := errors.Join(os.WriteFile(g.settings.Spec, []byte(edited), 0o600), server.Reload(t.Context())); err != nil {
			t.Fatal(err)
		}
	}
	reloadWith(`"moved"`, `"renamed"`)
	g.login()
	reloadWith(g.issuer.URL, elsewhere.URL)
	g.issuer.RevokeAccessTokens()
	expectCall(t, server, "me", "")

	// Nor does a new login take the saved client there.
	if _, err := duckfly.Login(t.Context(), g.settings, browsing(t)); err == nil || len(elsewhere.Requests("refresh_token")) > 0 {
		t.Errorf("the new endpoint got something: %v", err)
	}
}
