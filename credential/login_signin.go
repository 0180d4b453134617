package credential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/oauth2"

	"github.com/duckfly-mcp/duckfly-mcp/credential/internal/oauth"
	"github.com/duckfly-mcp/duckfly-mcp/credential/internal/store"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// signInTimeout is how long a user has to sign in.
const signInTimeout = 15 * time.Minute

// LoginOptions say how a user signs in.
type LoginOptions struct {
	// Device uses the device flow, for which the browser may be on another machine.
	Device bool
	// Visit is told which page the user must open. That is always an http or https URL. code is what the
	// user enters or confirms there, and is empty unless Device is set. Visit must not wait for the user.
	Visit func(page, code string)
}

// Login describes a login that was saved or removed. It holds no secrets.
type Login struct {
	// Origin is the server's. It is the only one that is sent the access token.
	Origin string
	Scopes []string
	// Until is when the login ends. It is zero if the login can be renewed, or its end is not known.
	Until time.Time
	// NotRevoked is set by a logout, if the authorization server could not be told to forget the tokens.
	NotRevoked error
}

// SignIn has a user sign in to an API, for the scopes that ops need, and saves the login. If it fails,
// an earlier login stays as it was.
func (s *Set) SignIn(ctx context.Context, ops []*spec.Operation, opts LoginOptions) (*Login, error) {
	if s.login == nil {
		return nil, s.whyNoLogin
	}
	plan, err := s.login.planForAPI(ctx, ops, opts.Device)
	if err != nil {
		return nil, err
	}
	return s.login.signIn(ctx, plan, opts)
}

// SignIn is [Set.SignIn] for an MCP server. refusal is the header with which the server refused a request
// without a token, or nil if it did not.
func (r *Remote) SignIn(ctx context.Context, refusal http.Header, opts LoginOptions) (*Login, error) {
	if r.login == nil {
		return nil, r.whyNoLogin
	}
	plan, err := r.login.planForMCP(ctx, refusal, opts.Device)
	if err != nil {
		return nil, err
	}
	return r.login.signIn(ctx, plan, opts)
}

func (l *savedLogin) signIn(ctx context.Context, plan *loginPlan, opts LoginOptions) (*Login, error) {
	if opts.Visit == nil && !l.opts.Login.AsClient {
		return nil, errors.New("a login needs LoginOptions.Visit, to show the user the page")
	}
	if err := l.applySettings(plan, opts.Device); err != nil {
		return nil, err
	}
	earlier, err := l.earlierLogin(ctx, plan)
	if err != nil {
		return nil, err
	}
	login := store.Login{
		Issuer: plan.server.Issuer, TokenURL: cmp.Or(plan.refreshURL, plan.server.TokenURL), RevocationURL: plan.server.RevocationURL,
		Params: l.params(plan), Scopes: l.chooseScopes(plan, earlier), AsClient: l.opts.Login.AsClient,
	}
	client := l.chooseClient(plan, earlier, opts.Device)
	login.Client.Registered = client.ID == ""

	userCtx, cancel := context.WithTimeoutCause(ctx, signInTimeout, fmt.Errorf("nobody signed in within %v", signInTimeout))
	defer cancel()
	token, err := l.runFlow(userCtx, client, login.Scopes, opts)
	if err != nil {
		return nil, l.explainSignIn(err, client)
	}
	login.Client.ID, login.Client.Secret, login.Client.Basic = client.ID, client.Secret, client.AuthStyle == oauth2.AuthStyleInHeader
	setToken(&login, token)
	login.SignedIn = login.Obtained
	if _, err := loginToken(&login); err != nil {
		return nil, err
	}

	unlock, err := l.lock(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := l.file.Write(login); err != nil {
		return nil, l.cannotSave(err)
	}
	return l.describe(&login), nil
}

// earlierLogin returns the saved login if it is from the same authorization server, or else an empty
// one. It also finds a store that cannot be written, before the user goes to any trouble.
func (l *savedLogin) earlierLogin(ctx context.Context, plan *loginPlan) (*store.Login, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	earlier, err := l.file.Read()
	given := l.opts.ClientCredentials
	switch {
	case errors.Is(err, store.ErrNewer):
		return nil, l.newerStore(err)
	case err != nil && !errors.Is(err, store.ErrDamaged):
		return nil, l.cannotSave(err)
	case earlier == nil:
	case earlier.Issuer == plan.server.Issuer && earlier.TokenURL == cmp.Or(plan.refreshURL, plan.server.TokenURL):
		return earlier, nil
	case l.isMCP && given.ID == earlier.Client.ID && earlier.Issuer != plan.server.Issuer && l.opts.Login.Issuer == "" && given.TokenURL == "":
		return nil, fmt.Errorf("the server now names the issuer %.200q, and %s was used with %.200q; if the client belongs to the new one, log out first",
			plan.server.Issuer, l.set.name("upstream-client-id"), earlier.Issuer)
	}
	return &store.Login{}, nil
}

// chooseScopes keeps the scopes of the earlier login, so that asking for more loses none.
func (l *savedLogin) chooseScopes(plan *loginPlan, earlier *store.Login) []string {
	scopes := oauth.Union(earlier.Scopes, plan.scopes, earlier.WantedScopes)
	if given := l.opts.ClientCredentials.Scopes; len(given) > 0 {
		scopes = oauth.Union(given, earlier.WantedScopes)
	}
	// With no scope at all the server picks its defaults, which this one alone would replace.
	if len(scopes) > 0 && !l.opts.Login.AsClient && slices.Contains(plan.server.Scopes, oauth.OfflineAccess) {
		scopes = oauth.Union(scopes, []string{oauth.OfflineAccess})
	}
	return scopes
}

// chooseClient follows the order of the MCP authorization spec: a client that was registered beforehand,
// then a client ID metadata document. Failing both, the client has no ID and must register.
func (l *savedLogin) chooseClient(plan *loginPlan, earlier *store.Login, byDevice bool) *oauth.Client {
	given := l.opts.ClientCredentials
	client := &oauth.Client{
		Transport: l.set.transport, Server: plan.server, Params: l.params(plan),
		ID: given.ID, Secret: given.Secret, AuthStyle: plan.server.AuthStyle(),
	}
	// An API's flags need not be repeated, but a changed document must not lead the saved secret elsewhere.
	savedOrigin := originOf(earlier.TokenURL)
	isSameOrigin := originOf(plan.server.TokenURL) == savedOrigin && (!byDevice || originOf(plan.server.DeviceURL) == savedOrigin)
	if !l.isMCP && isSameOrigin && !earlier.Client.Registered && (given.ID == "" || given.ID == earlier.Client.ID) {
		client.ID, client.Secret = cmp.Or(given.ID, earlier.Client.ID), cmp.Or(given.Secret, earlier.Client.Secret)
	}
	if client.ID == "" && plan.server.TakesMetadataDocuments {
		client.ID = l.opts.Login.ClientMetadataURL
	}
	return client
}

func (l *savedLogin) runFlow(ctx context.Context, client *oauth.Client, scopes []string, opts LoginOptions) (*oauth2.Token, error) {
	if l.opts.Login.AsClient {
		if client.ID == "" || client.Secret == "" {
			return nil, fmt.Errorf("a client signs in as itself with %s and %s", l.set.name("upstream-client-id"), l.set.name("upstream-client-secret"))
		}
		return client.SignInAsItself(ctx, scopes)
	}
	if opts.Device {
		if err := l.register(ctx, client, "", scopes); err != nil {
			return nil, err
		}
		return client.SignInByDevice(ctx, scopes, opts.Visit)
	}
	callback, err := l.listen(ctx)
	if err != nil {
		return nil, err
	}
	defer callback.Close()
	if err := l.register(ctx, client, callback.URL, scopes); err != nil {
		return nil, err
	}
	return client.SignInByCode(ctx, callback, scopes, func(page string) { opts.Visit(page, "") })
}

func (l *savedLogin) listen(ctx context.Context) (*oauth.Callback, error) {
	setting := l.set.name("upstream-redirect-url")
	var at *url.URL
	if given := l.opts.Login.RedirectURL; given != "" {
		var err error
		at, err = settings.CheckRedirectURL(given)
		if err != nil {
			return nil, fmt.Errorf("%s %w", setting, err)
		}
	}
	callback, err := oauth.Listen(ctx, at)
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w; end what uses the port, or change %s", err, setting)
	}
	return callback, nil
}

// register registers a client that has no ID. Each login does so afresh: its port may differ, and a
// server that has forgotten a client says so only in the browser.
func (l *savedLogin) register(ctx context.Context, client *oauth.Client, redirectURL string, scopes []string) error {
	if client.ID != "" {
		return nil
	}
	fix := "register a client with the authorization server, and give its ID with " + l.set.name("upstream-client-id")
	if client.Server.RegistrationURL == "" {
		return errors.New("a login needs an OAuth client: " + fix)
	}
	if err := client.Register(ctx, redirectURL, scopes); err != nil {
		return fmt.Errorf("no OAuth client could be registered at %s: %s; %s", originOf(client.Server.RegistrationURL), err.Error(), fix)
	}
	return nil
}

// explainSignIn adds the fix to the error of a flow, and hides the client's secret.
func (l *savedLogin) explainSignIn(err error, client *oauth.Client) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	name := l.set.name
	text := l.set.secrets.With("client_secret", client.Secret).Message(err.Error())
	refusal, isRefusal := errors.AsType[*oauth.Refusal](err)
	switch {
	case errors.Is(err, oauth.ErrWrongState):
		text += "; close the pages of earlier tries, and sign in again"
	case errors.Is(err, oauth.ErrCodeExpired):
		text += "; sign in again"
	case !isRefusal:
	case refusal.Code == "access_denied":
		text = "the login was denied: " + text + "; sign in again and allow it, or ask for an account that may"
	case refusal.Code == "invalid_scope":
		text += "; name the scopes to ask for with " + name("upstream-scope") + ", or log out to forget those of earlier logins"
	default:
		text += fmt.Sprintf("; check %s, %s and %s against the client's registration",
			name("upstream-client-id"), name("upstream-client-secret"), name("upstream-redirect-url"))
	}
	return errors.New(text)
}

func (l *savedLogin) describe(login *store.Login) *Login {
	described := &Login{Origin: l.set.secrets.URL(httpclient.Origin(l.server)), Scopes: login.Scopes}
	if !login.CanRenew() {
		described.Until = login.Expiry
	}
	return described
}
