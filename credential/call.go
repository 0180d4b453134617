package credential

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/credential/internal/cookiejar"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Call is the credentials of one call, through its redirects and its one retry. It is for one goroutine.
type Call struct {
	access *Access
	caller *catalog.Caller
	jar    *cookiejar.Jar // nil unless cookies are kept

	token, refused *Token
	// provided has what was last sent for each of the access's providers, or nil.
	provided   []*provided
	hasRenewed bool
	renewErr   error // why a command or file gave nothing after a refusal

	secrets secret.Redactor // the caller's keys, and the cookies that the call has had
}

// Begin starts a call.
func (a *Access) Begin(caller *catalog.Caller) Call {
	c := Call{access: a, caller: caller, secrets: a.set.callerSecrets(caller.Header)}
	if a.set.jars != nil {
		c.jar = a.set.jarFor(caller)
		c.secrets = c.secrets.Join(c.jar.Secrets())
	}
	return c
}

// Authorize adds what can change to a request that already has the fixed values of the [Access]: cookies,
// the values of commands and files, any token, and the caller's keys. Each of these wins over those before
// it. The request gets copies of its header and URL if they must change. The error is a [*TokenError].
func (c *Call) Authorize(req *http.Request) error {
	a, set := c.access, c.access.set
	if len(set.forwarded) == 0 && len(a.provided) == 0 && !a.token && c.jar == nil {
		return nil
	}
	req.Header = maps.Clone(req.Header)
	if c.jar != nil {
		c.putJarCookies(req)
	}
	hasHelperToken, err := c.putProvided(req)
	if err == nil && a.token && !hasHelperToken && !c.isForwarded("Authorization") {
		err = c.putToken(req)
	}
	if err != nil {
		return &TokenError{err}
	}
	c.putForwarded(req.Header)
	if c.jar != nil {
		set.echoCSRF(req)
	}
	return nil
}

// putProvided adds the values of commands and files. It reports whether a headers helper gave Authorization.
func (c *Call) putProvided(req *http.Request) (hasHelperToken bool, err error) {
	if c.provided == nil {
		c.provided = make([]*provided, len(c.access.provided))
	}
	for i, v := range c.access.provided {
		if v.in == spec.InHeader && c.isForwarded(v.name) {
			continue
		}
		c.provided[i], err = v.provider.get(req.Context(), nil)
		if err != nil {
			return false, err
		}
		putValues(req, c.provided[i].values)
		hasHelperToken = hasHelperToken || v.name == "" && anyFills(c.provided[i].values, spec.InHeader, "Authorization")
	}
	return hasHelperToken, nil
}

func (c *Call) putToken(req *http.Request) (err error) {
	if c.token == nil {
		c.token, err = c.access.set.token(req.Context(), req.URL, c.refused)
	}
	if c.token != nil {
		req.Header.Set("Authorization", c.token.header)
	}
	return err
}

// Retry must be given each response. It keeps the cookies, and reports whether the request should be
// authorized and sent once more, since its credentials were refused and there are new ones.
func (c *Call) Retry(resp *http.Response) bool {
	if c.jar != nil && resp.Header["Set-Cookie"] != nil {
		c.jar.Keep(resp)
		c.secrets = c.secrets.Join(c.jar.Secrets())
	}
	if !httpclient.IsRefusal(resp.StatusCode) || c.hasRenewed {
		return false
	}
	c.hasRenewed = true
	isNew := c.renewProvided(resp.Request.Context())
	if resp.StatusCode == http.StatusUnauthorized && c.token != nil {
		c.token, c.refused = nil, c.token
		return true
	}
	return isNew
}

// renewProvided asks each command and file again, and reports whether any gave a new value.
func (c *Call) renewProvided(ctx context.Context) (isNew bool) {
	for i, sent := range c.provided {
		if sent == nil {
			continue
		}
		fresh, err := c.access.provided[i].provider.get(ctx, sent)
		if err != nil {
			c.renewErr = err
			return false
		}
		isNew = isNew || !slices.Equal(fresh.values, sent.values)
	}
	return isNew
}

// Secrets returns what the body of a successful reply must not show.
func (c *Call) Secrets() secret.Redactor { return c.withOwn(c.access.set.secrets) }

// URLSecrets returns what its headers, or a URL, must not show.
func (c *Call) URLSecrets() secret.Redactor { return c.withOwn(c.access.set.urlSecrets) }

// ErrorSecrets returns what any other reply, or a message, must not show.
func (c *Call) ErrorSecrets() secret.Redactor { return c.withOwn(c.access.set.errorSecrets) }

func (c *Call) withOwn(secrets secret.Redactor) secret.Redactor {
	for _, token := range [...]*Token{c.token, c.refused} {
		if token != nil {
			secrets = secrets.Join(token.secrets)
		}
	}
	// A reply may show a value that another operation is sent.
	if login := c.access.set.login; login != nil && c.token == nil {
		if state := login.latest.Load(); state != nil && state.token != nil {
			secrets = secrets.Join(state.token.secrets)
		}
	}
	for _, p := range c.access.set.providers {
		if latest := p.latest.Load(); latest != nil {
			secrets = secrets.Join(latest.secrets)
		}
	}
	// Other calls may have renewed a value many times since this one sent it.
	for i, sent := range c.provided {
		if sent != nil && sent != c.access.provided[i].provider.latest.Load() {
			secrets = secrets.Join(sent.secrets)
		}
	}
	return secrets.Join(c.secrets)
}
