package credential

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rotating"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

// Source gives a credential that changes over time. It is safe for concurrent use.
type Source interface {
	// Token returns a live token, or nil if there is none to send. refused, unless it is nil, is one that the server has just turned down.
	Token(ctx context.Context, refused *Token) (*Token, error)
}

// Token is a bearer token. It does not change.
type Token struct {
	header  string
	secrets secret.Redactor
	renewAt time.Time // zero if its lifetime is unknown
}

// TokenError reports that a request was not sent, since a token or another credential could not be had.
type TokenError struct{ Cause error }

func (e *TokenError) Error() string { return e.Cause.Error() }
func (e *TokenError) Unwrap() error { return e.Cause }

// newToken takes a zero expiry for an unknown one.
func newToken(text string, expiry time.Time) (*Token, error) {
	if !httpguts.ValidHeaderFieldValue(text) {
		return nil, errors.New("the token has characters that a header cannot hold")
	}
	t := &Token{header: "Bearer " + text}
	t.secrets = t.secrets.With("Authorization", t.header)
	t.renewAt = rotating.RenewAt(time.Now(), expiry)
	return t, nil
}

// isDue reports whether it is time to replace the token.
func (t *Token) isDue() bool { return !t.renewAt.IsZero() && !time.Now().Before(t.renewAt) }

// cache is a Source that keeps one token for all calls, and fetches one at a time. Unlike
// oauth2.ReuseTokenSource it obeys each call's context, and can be told that a token was refused.
type cache struct {
	fetch    func(context.Context) (*Token, error)
	current  atomic.Pointer[Token]
	fetching chan struct{} // holds a value while one call fetches for all
}

func newCache(fetch func(context.Context) (*Token, error)) *cache {
	return &cache{fetch: fetch, fetching: make(chan struct{}, 1)}
}

func (c *cache) Token(ctx context.Context, refused *Token) (*Token, error) {
	if t := c.live(refused); t != nil {
		return t, nil
	}
	select {
	case c.fetching <- struct{}{}:
		defer func() { <-c.fetching }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if t := c.live(refused); t != nil {
		return t, nil
	}
	t, err := c.fetch(ctx)
	if err == nil {
		c.current.Store(t)
	}
	return t, err
}

func (c *cache) live(refused *Token) *Token {
	if t := c.current.Load(); t != nil && t != refused && !t.isDue() {
		return t
	}
	return nil
}
