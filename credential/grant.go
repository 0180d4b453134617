package credential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rotating"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// wrongPasswordPause keeps a run of calls with a wrong password from locking the account.
const wrongPasswordPause = 30 * time.Second

// grant gets OAuth2 tokens with no browser: for a client's own credentials, or for a user's password.
// Its cache fetches one token at a time.
type grant struct {
	set        *Set
	config     clientcredentials.Config
	isPassword bool

	refusal   error // of the password
	refusedAt time.Time
}

func usesPassword(opts *settings.API) bool {
	return opts.UpstreamUser != "" || opts.UpstreamPassword != ""
}

// wantsGrant reports whether the settings ask for a grant. Their client may be for a login alone.
func (s *Set) wantsGrant(opts *settings.API, server Server) bool {
	client, login := opts.ClientCredentials, opts.Login
	switch {
	case usesPassword(opts):
		return true
	case server.IsMCP:
		return client.Secret != "" && client.TokenURL != "" && login.AuthURL == "" && login.DeviceURL == "" && login.Issuer == ""
	}
	isGiven := client.ID != "" || client.Secret != "" || client.TokenURL != "" || len(client.Scopes) > 0 || len(opts.TokenParams) > 0
	return isGiven && !s.wantsOnlyLogin(opts, server)
}

// addGrant makes a grant the source of tokens.
func (s *Set) addGrant(opts *settings.API, base *url.URL) error {
	client := opts.ClientCredentials
	g := &grant{set: s, isPassword: usesPassword(opts)}
	switch {
	case g.isPassword && (opts.UpstreamUser == "" || opts.UpstreamPassword == ""):
		return fmt.Errorf("the password grant needs both %s and %s", s.name("upstream-user"), s.name("upstream-password"))
	case !g.isPassword && client.ID != "" && client.Secret == "":
		return fmt.Errorf("OAuth2 client credentials need both %s and %s; for a user's login, %w", s.name("upstream-client-id"), s.name("upstream-client-secret"), s.errNoLogin())
	case g.isPassword && client.ID == "" && client.Secret != "", !g.isPassword && (client.ID == "" || client.Secret == ""):
		return fmt.Errorf("OAuth2 client credentials need both %s and %s", s.name("upstream-client-id"), s.name("upstream-client-secret"))
	}
	for _, scheme := range s.api.SecuritySchemes {
		if !g.isPassword {
			client.TokenURL = cmp.Or(client.TokenURL, scheme.TokenURL)
		} else if flow := scheme.Flows.Password; flow != nil {
			client.TokenURL = cmp.Or(client.TokenURL, flow.TokenURL)
		}
	}
	endpoint := resolve(base, client.TokenURL)
	switch {
	case endpoint == nil && client.TokenURL != "" && base == nil:
		return fmt.Errorf("the token endpoint's URL is relative, and the API names no host; give %s or %s", s.name("upstream"), s.name("upstream-token-url"))
	case endpoint == nil && g.isPassword:
		return fmt.Errorf("the password grant needs the token endpoint; set %s to its HTTP URL, or give a user and password for basic auth with %s", s.name("upstream-token-url"), s.name("credential"))
	case endpoint == nil:
		return fmt.Errorf("OAuth2 client credentials need the token endpoint; set %s to its HTTP URL", s.name("upstream-token-url"))
	}
	g.config = clientcredentials.Config{ClientID: client.ID, ClientSecret: client.Secret, TokenURL: endpoint.String(), Scopes: client.Scopes, EndpointParams: url.Values{}}
	maps.Copy(g.config.EndpointParams, opts.TokenParams)
	if g.isPassword {
		maps.Copy(g.config.EndpointParams, url.Values{"grant_type": {"password"}, "username": {opts.UpstreamUser}, "password": {opts.UpstreamPassword}})
	}
	if client.Secret == "" {
		g.config.AuthStyle = oauth2.AuthStyleInParams
	}
	s.tokens, s.grantSetting = newCache(g.fetch), s.name("upstream-client-id")
	if g.isPassword {
		s.grantSetting = s.name("upstream-user")
	}
	s.tokenOrigin = httpclient.Origin(endpoint)
	s.tokenIsAskedFor = sync.OnceValue(s.anyOperationAsksForToken)
	s.secrets = s.secrets.With("client_secret", client.Secret).With("password", opts.UpstreamPassword)
	for name, texts := range opts.TokenParams {
		for _, text := range texts {
			if secret.IsParameterName(name) {
				s.secrets = s.secrets.With(name, text)
			}
		}
	}
	s.claim(spec.InHeader, "Authorization")
	return nil
}

// resolve returns the web URL that a reference leads to, or nil. An API's base is a folder, even with
// no slash at its end: under https://host/api, "token" is https://host/api/token.
func resolve(base *url.URL, reference string) *url.URL {
	if base == nil || reference == "" {
		return httpclient.ParseWebURL(reference)
	}
	folder := httpclient.ParseWebURL(httpclient.Origin(base) + strings.TrimRight(base.EscapedPath(), "/") + "/")
	if folder == nil {
		return httpclient.ParseWebURL(reference)
	}
	target, err := folder.Parse(reference)
	if err != nil {
		return nil
	}
	return httpclient.ParseWebURL(target.String())
}

func (g *grant) fetch(ctx context.Context) (*Token, error) {
	if g.refusal != nil && time.Since(g.refusedAt) < wrongPasswordPause {
		return nil, g.refusal
	}
	s := g.set
	client := s.transport.Client(httpclient.Redirects{KeepMethod: true})
	got, err := g.config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return nil, g.explain(refusal)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", httpclient.WithoutURL(err), cmp.Or(s.TLSAdvice(err), "check "+s.name("upstream-token-url")))
	}
	if got.Expiry.IsZero() {
		got.Expiry = rotating.Expiry(got.AccessToken)
	}
	return newToken(got.AccessToken, got.Expiry)
}

// explain does not use the refusal's own text, which has the whole reply.
func (g *grant) explain(refusal *oauth2.RetrieveError) error {
	s, status := g.set, refusal.Response.StatusCode
	reason := refusal.Response.Status
	for _, detail := range []string{refusal.ErrorCode, refusal.ErrorDescription} {
		if detail != "" {
			reason += ": " + detail
		}
	}
	likelyWrong := []string{s.name("upstream-client-id"), s.name("upstream-client-secret")}
	if g.isPassword && refusal.ErrorCode != "invalid_client" {
		likelyWrong = []string{s.name("upstream-user"), s.name("upstream-password")}
	}
	advice := fmt.Sprintf("check %s and %s, and whether it needs a parameter such as audience in %s", strings.Join(likelyWrong, ", "), s.name("upstream-scope"), s.name("upstream-token-param"))
	if status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
		advice = "check " + s.name("upstream-token-url")
	}
	err := fmt.Errorf("the token endpoint answered %s; %s", s.secrets.Message(reason), advice)
	if g.isPassword && (status == http.StatusBadRequest || httpclient.IsRefusal(status)) {
		g.refusal, g.refusedAt = err, time.Now()
	}
	return err
}
