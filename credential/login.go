package credential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/duckfly-mcp/duckfly-mcp/credential/internal/store"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rotating"
	"github.com/duckfly-mcp/duckfly-mcp/internal/statedir"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// LoginError reports that the user must sign in, or sign in again. Its text says how.
type LoginError struct {
	// Problem says what is wrong now.
	Problem string
	// Command signs in.
	Command string
}

func (e *LoginError) Error() string { return e.Problem + "; to sign in, run: " + e.Command }

// savedLogin is the [Source] of a user's tokens for one server. It follows the store, so a login or a
// logout in another process counts from the next call on.
type savedLogin struct {
	set    *Set
	opts   settings.API
	server *url.URL // no other origin gets a token
	isMCP  bool
	file   *store.File

	latest atomic.Pointer[loginState]
	// wasDemanded is set once the server has refused a request for lack of a login.
	wasDemanded atomic.Bool
	renewals    singleflight.Group
	// refreshing is held from the sending of a refresh token until its successor is saved.
	refreshing sync.Mutex
}

// loginState is what the store held at one time.
type loginState struct {
	stamp store.Stamp
	login *store.Login // nil if there is none that can be used
	token *Token       // nil if login is
	err   error        // why a login that exists cannot be used
}

// checkLoginIsUsed says why the settings leave no room for a login.
func (s *Set) checkLoginIsUsed(opts *settings.API) error {
	switch {
	case opts.Login.Off:
		return errors.New(`a login would not be used, since the settings turn it off or give a token of their own`)
	case anyFills(s.always, spec.InHeader, "Authorization") || s.hasFixedToken():
		return errors.New("a login would not be used, since the settings give an Authorization header or a token; leave that out")
	// A caller who brings no key must not act as the user who runs the server.
	case slices.ContainsFunc(s.forwarded, func(f forward) bool { return f.isSecret }):
		return fmt.Errorf("a login would not be used, since callers bring their own keys (%s)", s.name("forward-header"))
	}
	return nil
}

func (s *Set) newSavedLogin(opts *settings.API, server Server) (*savedLogin, error) {
	if server.Base == nil {
		return nil, fmt.Errorf("a login is for one server, and the API names none; give %s", s.name("upstream"))
	}
	folder, err := statedir.Resolve(opts.StateDir)
	if err != nil {
		return nil, fmt.Errorf("there is no folder to keep a login in (%w); give %s", err, s.name("state-dir"))
	}
	return &savedLogin{set: s, opts: *opts, server: server.Base, isMCP: server.IsMCP, file: store.Open(folder, loginKey(server))}, nil
}

// hasFixedToken reports whether a value is given for a scheme that a login would serve.
func (s *Set) hasFixedToken() bool {
	return slices.ContainsFunc(s.api.SecuritySchemes, func(scheme spec.SecurityScheme) bool {
		_, isGiven := s.byScheme[scheme.Name]
		return isGiven && scheme.HasLogin()
	})
}

// loginKey is the URL that a login is saved under. It is part of the store's format.
func loginKey(server Server) string {
	u := server.Base
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	key := strings.TrimSuffix(strings.ToLower(httpclient.Origin(u)), defaultPort) + strings.TrimRight(u.EscapedPath(), "/")
	if server.IsMCP && u.RawQuery != "" {
		key += "?" + u.RawQuery
	}
	return key
}

// addLogin makes the set use a saved login, if the server can have one.
func (s *Set) addLogin(opts *settings.API, server Server) {
	login, err := s.newSavedLogin(opts, server)
	s.stored, s.whyNoLogin = login, cmp.Or(err, s.checkLoginIsUsed(opts))
	if s.whyNoLogin != nil {
		return
	}
	isSaved := !server.IsMCP && login.file.Stamp().Exists()
	if !isSaved && !s.offersLogin(opts, server) {
		s.whyNoLogin = s.errNoLogin()
		return
	}
	s.login = login
	s.tokenIsAskedFor = sync.OnceValue(s.anyOperationAsksForToken)
	s.secrets = s.secrets.With("client_secret", opts.ClientCredentials.Secret)
	if isSaved || opts.ClientCredentials.ID != "" {
		s.claim(spec.InHeader, "Authorization")
	}
}

func (s *Set) errNoLogin() error {
	return fmt.Errorf("give %s, or %s and %s, since the API's document describes no login",
		s.name("upstream-issuer"), s.name("upstream-auth-url"), s.name("upstream-token-url"))
}

// offersLogin reports whether there is a way to find where a user signs in.
func (s *Set) offersLogin(opts *settings.API, server Server) bool {
	given := opts.Login
	return server.IsMCP || given.Issuer != "" || given.AuthURL != "" || given.DeviceURL != "" ||
		slices.ContainsFunc(s.api.SecuritySchemes, spec.SecurityScheme.HasLogin)
}

// wantsOnlyLogin reports whether the OAuth client in the settings is for a login, and has no grant of its own.
func (s *Set) wantsOnlyLogin(opts *settings.API, server Server) bool {
	client := opts.ClientCredentials
	hasGrant := client.TokenURL != "" && opts.Login.AuthURL == "" && opts.Login.DeviceURL == "" ||
		slices.ContainsFunc(s.api.SecuritySchemes, func(scheme spec.SecurityScheme) bool { return scheme.TokenURL != "" })
	return server.IsMCP || (s.login != nil || s.offersLogin(opts, server)) && (client.Secret == "" || !hasGrant)
}

// token returns the token for a request to target: the user's, else that of a grant, else nil.
func (s *Set) token(ctx context.Context, target *url.URL, refused *Token) (*Token, error) {
	if s.login != nil && httpclient.SameOrigin(s.login.server, target) {
		if token, err := s.login.Token(ctx, refused); token != nil || err != nil {
			return token, err
		}
	}
	if s.tokens == nil {
		return nil, nil
	}
	return s.tokens.Token(ctx, refused)
}

// hasToken reports whether a token can be had now.
func (s *Set) hasToken() bool {
	return s.tokens != nil || s.login != nil && s.login.state().login != nil
}

// Close waits until a token that is being refreshed has been saved, and closes the idle connections.
func (s *Set) Close() {
	if s.login != nil {
		s.login.refreshing.Lock()
		defer s.login.refreshing.Unlock()
	}
	s.transport.CloseIdleConnections()
}

// Token returns nil if nobody is signed in.
func (l *savedLogin) Token(ctx context.Context, refused *Token) (*Token, error) {
	state := l.state()
	if state.login == nil {
		return nil, state.err
	}
	isRefused := refused != nil && refused.header == state.token.header
	if !isRefused && !state.token.isDue() {
		return state.token, nil
	}
	// The renewal outlives a call that is cancelled, since the old refresh token may already be spent.
	renewal := l.renewals.DoChan(fmt.Sprint(isRefused, state.token.header), func() (any, error) {
		return l.renew(context.WithoutCancel(ctx), state.login.AccessToken, isRefused)
	})
	select {
	case result := <-renewal:
		token, _ := result.Val.(*Token)
		return token, result.Err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// state reads the store again if it has changed.
func (l *savedLogin) state() *loginState {
	if state := l.latest.Load(); state != nil && state.stamp.Equal(l.file.Stamp()) {
		return state
	}
	return l.read()
}

func (l *savedLogin) read() *loginState {
	state := &loginState{stamp: l.file.Stamp()}
	login, err := l.file.Read()
	client := l.opts.ClientCredentials
	switch {
	case errors.Is(err, store.ErrDamaged):
		state.err = l.needed(err.Error())
	case errors.Is(err, store.ErrNewer):
		state.err = l.newerStore(err)
	case err != nil: // The fault may be temporary, so the file is read again next time.
		return &loginState{stamp: state.stamp, err: fmt.Errorf("%w; check %s", err, l.set.name("state-dir"))}
	case login == nil || client.ID != "" && client.ID != login.Client.ID:
	case login.Ended != "":
		state.err = l.needed("the login has expired or was revoked (" + login.Ended + ")")
	default:
		state.token, state.err = loginToken(login)
		if state.err == nil {
			state.login = login
		}
	}
	l.latest.Store(state)
	return state
}

// loginToken times the renewal from when the token was obtained, so that all processes agree on it.
func loginToken(login *store.Login) (*Token, error) {
	token, err := newToken(login.AccessToken, time.Time{})
	if err != nil {
		return nil, err
	}
	token.secrets = token.secrets.With("refresh_token", login.RefreshToken).With("client_secret", login.Client.Secret)
	token.renewAt = login.Expiry
	if login.CanRenew() {
		token.renewAt = rotating.RenewAt(login.Obtained, login.Expiry)
	}
	return token, nil
}

func (l *savedLogin) newerStore(err error) error {
	return fmt.Errorf("%w; upgrade the program, or give this one another %s", err, l.set.name("state-dir"))
}

func (l *savedLogin) needed(problem string) *LoginError {
	return &LoginError{Problem: problem, Command: l.command()}
}

func (l *savedLogin) command() string {
	if l.opts.Login.Command == "" {
		return "duckfly.Login, with the same settings"
	}
	return l.opts.Login.Command
}
