package credentials_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// sessionAPI logs users in as Django does, and says whose session a request has.
func sessionAPI(t *testing.T) string {
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %v", r.Header) })
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		session, err := r.Cookie("sid")
		switch {
		case r.URL.Path == "/login":
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "canary-session-" + r.FormValue("user"), Path: "/"})
			http.SetCookie(w, &http.Cookie{Name: "csrftoken", Value: "canary-csrf-token-" + r.FormValue("user"), Path: "/"})
			http.Redirect(w, r, "/users/me", http.StatusSeeOther)
		case r.URL.Path == "/logout":
			http.SetCookie(w, &http.Cookie{Name: "sid", Path: "/", MaxAge: -1})
		case r.URL.Path == "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case err != nil, r.Method == http.MethodPost && r.Header.Get("X-CSRFToken") != strings.Replace(session.Value, "session", "csrf-token", 1):
			w.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprintf(w, "I am %s. %s", strings.TrimPrefix(session.Value, "canary-session-"), r.Header.Get("Cookie"))
		}
	})
}

func TestEachCallerHasItsOwnCookies(t *testing.T) {
	t.Parallel()
	server := testkit.Serve(t, source(t, cookieScheme, sessionAPI(t))...)
	var callers sync.WaitGroup
	for i := range 8 {
		client, user := testkit.NewClient(t, server.URL).Initialize("{}"), fmt.Sprint("user", i)
		callers.Go(func() {
			want(t, client.Call("me", "{}").Text(), `"status":403`, "login operation")
			want(t, client.Call("login", `{"user":"`+user+`"}`).Text(), "I am "+user+".")
			for range 5 {
				want(t, client.Call("add", "{}").Text(), "I am "+user+".")
			}
			want(t, client.Call("away", "{}").Text(), "another origin")
			client.Call("logout", "{}")
			want(t, client.Call("me", "{}").Text(), `"status":403`)
		})
	}
	callers.Wait()

	// Nothing tells one such client from another.
	anonymous := testkit.NewClient(t, server.URL)
	want(t, anonymous.Call("login", `{"user":"nobody"}`).Text(), "I am nobody.")
	want(t, anonymous.Call("me", "{}").Text(), `"status":403`, "no session and no identity")
	server.Stop()
	want(t, server.Output())
}

func TestWhenCookiesAreKept(t *testing.T) {
	t.Parallel()
	api := sessionAPI(t)
	for _, c := range []struct {
		scheme string
		flags  []string
		answer string
	}{
		{cookieScheme, []string{"--cookies=false"}, `"status":403`},
		{cookieScheme, []string{"--credential", "key=canary-session-shared"}, "I am shared."},
		{cookieScheme, []string{"--credential", "key=canary-session-shared", "--cookies"}, "I am ada."},
		{bearerScheme, nil, `"status":403`},
		{bearerScheme, []string{"--cookies"}, "I am ada."},
	} {
		client := stdio(t, source(t, c.scheme, api, c.flags...))
		client.Call("login", `{"user":"ada"}`)
		want(t, client.Call("me", "{}").Text(), c.answer)
	}
}
