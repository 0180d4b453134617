package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

// OfflineAccess is the scope that asks an OpenID provider for a refresh token.
const OfflineAccess = "offline_access"

// ErrWrongState reports an answer that does not belong to the request that was made.
var ErrWrongState = errors.New(`the browser came back with the wrong "state", so its answer is not to this login`)

// Callback is the place on this machine that the browser returns to.
type Callback struct {
	URL       string
	path      string
	listeners []net.Listener
}

// Listen opens the callback at a loopback URL. If that is nil or has port 0, any free port is taken.
func Listen(ctx context.Context, at *url.URL) (*Callback, error) {
	u := *cmp.Or(at, &url.URL{Scheme: "http", Host: "127.0.0.1:0", Path: "/callback"})
	host := u.Hostname()
	isByName := strings.EqualFold(host, "localhost")
	if isByName {
		host = "127.0.0.1"
	}
	var config net.ListenConfig
	listener, err := config.Listen(ctx, "tcp", net.JoinHostPort(host, cmp.Or(u.Port(), "80")))
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	if u.Port() == "0" {
		u.Host = net.JoinHostPort(u.Hostname(), port)
	}
	callback := &Callback{URL: u.String(), path: cmp.Or(u.Path, "/"), listeners: []net.Listener{listener}}
	if isByName { // A browser may try this address first, if the machine has it.
		if second, err := config.Listen(ctx, "tcp", net.JoinHostPort("::1", port)); err == nil {
			callback.listeners = append(callback.listeners, second)
		}
	}
	return callback, nil
}

// Close frees the port.
func (c *Callback) Close() {
	for _, listener := range c.listeners {
		_ = listener.Close() // It may be closed already.
	}
}

// SignInByCode runs the authorization code flow with PKCE. visit is given the page that the user must open.
func (c *Client) SignInByCode(ctx context.Context, callback *Callback, scopes []string, visit func(page string)) (*oauth2.Token, error) {
	config := c.config(scopes)
	config.RedirectURL = callback.URL
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	options := c.options(oauth2.S256ChallengeOption(verifier))
	if slices.Contains(scopes, OfflineAccess) && !c.Params.Has("prompt") {
		options = append(options, oauth2.SetAuthURLParam("prompt", "consent")) // OpenID Connect ignores the scope without it.
	}

	outcomes := make(chan outcome, 1)
	stop := callback.serve(func(answer url.Values) error {
		err := c.checkAnswer(answer, state)
		select {
		case outcomes <- outcome{answer.Get("code"), err}:
		default: // Only the first answer counts.
		}
		return err
	})
	defer stop()
	visit(config.AuthCodeURL(state, options...))

	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case got := <-outcomes:
		if got.err != nil {
			return nil, got.err
		}
		token, err := config.Exchange(c.context(ctx), got.code, c.options(oauth2.VerifierOption(verifier))...)
		return token, explain(err)
	}
}

// outcome is the code that the browser brought, or why it brought none.
type outcome struct {
	code string
	err  error
}

// checkAnswer believes an error only once it is known to come from the right server.
func (c *Client) checkAnswer(answer url.Values, state string) error {
	issuer := c.Server.Issuer
	switch {
	case subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(state)) != 1:
		return ErrWrongState
	case issuer != "" && answer.Has("iss") && answer.Get("iss") != issuer:
		return fmt.Errorf("the answer came from the issuer %.200q, and not from %.200q", answer.Get("iss"), issuer)
	case c.Server.SendsIssuer && !answer.Has("iss"):
		return fmt.Errorf("the answer does not name its issuer, though %.200q says that it always does", issuer)
	case answer.Has("error"):
		return &Refusal{Code: answer.Get("error"), Description: answer.Get("error_description")}
	}
	return nil
}

// serve hands each answer that the browser brings to take, until stop is called.
func (c *Callback) serve(take func(answer url.Values) error) (stop func()) {
	const shutdownTimeout = 2 * time.Second
	server := &http.Server{ReadHeaderTimeout: RequestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if r.URL.Path != c.path || !answer.Has("code") && !answer.Has("error") {
			http.NotFound(w, r)
			return
		}
		if err := take(answer); err != nil {
			http.Error(w, "The login failed. The terminal says why.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "duckfly-mcp has the answer. You can close this page and go back to the terminal.\n")
	})}
	var serving sync.WaitGroup
	for _, listener := range c.listeners {
		serving.Go(func() { _ = server.Serve(listener) }) // It ends with stop.
	}
	return func() {
		// The browser gets its page, but a spare connection that it has opened is not waited for.
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
		serving.Wait()
	}
}
