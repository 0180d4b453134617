package credential

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/credential/internal/oauth"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
)

// LoginStatus says whether a user is signed in to a server. It holds no secrets.
type LoginStatus struct {
	SignedIn bool `json:"signedIn"`
	// Problem says why a login that was saved cannot be used.
	Problem string `json:"problem,omitempty"`
	// Command signs in.
	Command string `json:"command"`
}

func (s *LoginStatus) String() string {
	switch {
	case s.SignedIn:
		return "signed in"
	case s.Problem != "":
		return "not signed in: " + s.Problem
	}
	return "not signed in; to sign in, run: " + s.Command
}

// LoginStatus reads the store and sends nothing. It returns nil where no login is called for: the
// settings rule one out, or give a grant, or an MCP server has never asked for one.
func (s *Set) LoginStatus() *LoginStatus {
	l := s.login
	if l == nil {
		return nil
	}
	state := l.state()
	status := &LoginStatus{Command: l.command()}
	switch {
	case state.err != nil:
		status.Problem = state.err.Error()
	case state.login != nil && !state.login.CanRenew() && state.token.isDue():
		status.Problem = l.needed("the login has expired").Error()
	case state.login != nil:
		status.SignedIn = true
	case s.tokens != nil || l.isMCP && !l.wasDemanded.Load() && !l.file.WasUsed():
		return nil
	}
	return status
}

// WatchLogin returns a function that reports whether the saved login has changed since this call.
func (s *Set) WatchLogin() (hasChanged func() bool) {
	if s.login == nil {
		return func() bool { return false }
	}
	before := s.login.state()
	return func() bool {
		now := s.login.state()
		// A refresh is no change, or a server that refuses every token would be asked without pause.
		if before.login != nil && now.login != nil {
			return !before.login.SignedIn.Equal(now.login.SignedIn)
		}
		return !before.stamp.Equal(now.stamp)
	}
}

// LoginOrigins returns the origins that get the tokens of a login. They come from the store, and not from the document.
func (s *Set) LoginOrigins() []string {
	if s.login == nil {
		return nil
	}
	login := s.login.state().login
	if login == nil {
		return nil
	}
	return slices.Compact([]string{httpclient.Origin(s.login.server), originOf(login.TokenURL)})
}

// LoginAdvice returns the error to show if a login could mend a reply that is no success, or else nil.
// If the reply demands more scopes, the next login will ask for them.
func (a *Access) LoginAdvice(resp *http.Response) error {
	s, l := a.set, a.set.login
	if l == nil || !a.token {
		return nil
	}
	isSignedIn := l.state().login != nil
	challenge := oauth.ReadChallenge(resp.Header)
	switch {
	case !isSignedIn && (s.tokens != nil || resp.Request.Header.Get("Authorization") != ""):
		return nil
	case !httpclient.SameOrigin(l.server, resp.Request.URL):
		if !httpclient.IsRefusal(resp.StatusCode) {
			return nil
		}
		return fmt.Errorf("a login is sent only to %s, and this operation is on another origin; to sign in there, name it in %s",
			s.secrets.URL(httpclient.Origin(l.server)), s.name("upstream"))
	case !isSignedIn && a.lacksLogin(resp.StatusCode, challenge):
		l.wasDemanded.Store(true)
		return l.needed("nobody is signed in")
	case !isSignedIn || !httpclient.IsRefusal(resp.StatusCode):
		return nil
	case resp.StatusCode == http.StatusUnauthorized:
		return l.needed("the server does not accept the login")
	}
	if len(challenge.Scopes) == 0 || !challenge.LacksScope {
		challenge.Scopes = a.scopes()
	}
	if lacking := l.wantScopes(resp.Request.Context(), challenge.Scopes); len(lacking) > 0 {
		return l.needed("the login lacks the scope " + strings.Join(lacking, " ") + ", which the next one will ask for")
	}
	return l.needed("the account that is signed in may lack the right to this")
}

// lacksLogin reports whether a request without a token failed for that reason, as far as can be told.
func (a *Access) lacksLogin(status int, challenge oauth.Challenge) bool {
	s := a.set
	if s.login.isMCP {
		hasOwnKey := len(s.providers) > 0 || slices.ContainsFunc(s.always, value.mayBeSecret)
		return challenge.LacksScope || status == http.StatusUnauthorized && (challenge.MetadataURL != "" || !hasOwnKey)
	}
	_, isMet := s.bestRequirement(a.security)
	asksForToken := slices.ContainsFunc(a.security, s.asksForToken)
	if httpclient.IsRefusal(status) {
		return !isMet && (asksForToken || len(a.security) == 0)
	}
	// Without a login, some APIs answer 404, and some redirect to a login page.
	return !isMet && asksForToken && (status == http.StatusNotFound || status < http.StatusBadRequest)
}

// scopes returns those that the operation's first requirement with a token names.
func (a *Access) scopes() []string {
	var scopes []string
	if i := slices.IndexFunc(a.security, a.set.asksForToken); i >= 0 {
		for _, use := range a.security[i] {
			if scheme, _ := a.set.scheme(use.Scheme); scheme.HasLogin() {
				scopes = oauth.Union(scopes, use.Scopes)
			}
		}
	}
	return scopes
}

// wantScopes returns those of the scopes that the login did not ask for, and saves them for the next one.
func (l *savedLogin) wantScopes(ctx context.Context, scopes []string) (lacking []string) {
	const timeout = 2 * time.Second // The call has failed already, and the next refusal tries again.
	login := l.state().login
	if login == nil {
		return nil
	}
	lacking = slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return slices.Contains(login.Scopes, scope) })
	if slices.Equal(oauth.Union(login.WantedScopes, lacking), login.WantedScopes) {
		return lacking
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	unlock, err := l.file.Lock(ctx)
	if err != nil {
		return lacking
	}
	defer unlock()
	if login := l.read().login; login != nil {
		next := *login
		next.WantedScopes = oauth.Union(login.WantedScopes, lacking)
		_ = l.file.Write(next) // The message names the scopes all the same.
	}
	return lacking
}
