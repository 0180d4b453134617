package testkit

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
)

// SecretPrefix starts every token that an Issuer gives, so that a test can look for leaks.
const SecretPrefix = "canary-"

// Issuer is a strict authorization server, at which the user always consents. It demands PKCE, and a
// refresh token works once.
type Issuer struct {
	*httptest.Server

	mu       sync.Mutex
	options  IssuerOptions
	grants   map[string]url.Values // the authorization request, by code or refresh token
	scopes   map[string]string     // by access token
	requests map[string][]url.Values
}

// IssuerOptions change how an Issuer behaves.
type IssuerOptions struct {
	// Answer holds parameters that replace those with which the browser is sent back.
	Answer url.Values
	// Metadata holds fields that replace those of the metadata.
	Metadata map[string]any
	// Intercept is given each token request first, and reports whether it has answered it.
	Intercept func(w http.ResponseWriter, r *http.Request) bool
	// Lifetime is the expires_in of access tokens. Zero is an hour.
	Lifetime       int
	NoRefreshToken bool
}

// NewIssuer starts an Issuer on loopback.
func NewIssuer(t testing.TB) *Issuer {
	i := &Issuer{grants: map[string]url.Values{}, scopes: map[string]string{}, requests: map[string][]url.Values{}}
	i.Server = httptest.NewServer(http.HandlerFunc(i.serve))
	t.Cleanup(i.Close)
	return i
}

// Configure replaces the options.
func (i *Issuer) Configure(options IssuerOptions) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.options = options
}

// Scopes returns those of a request's bearer token, and whether that token is good.
func (i *Issuer) Scopes(r *http.Request) (scopes []string, ok bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	text, ok := i.scopes[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	return strings.Fields(text), ok
}

// RevokeAccessTokens makes every access token so far invalid.
func (i *Issuer) RevokeAccessTokens() {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.scopes)
}

// RevokeAll makes every token so far invalid.
func (i *Issuer) RevokeAll() {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.scopes)
	clear(i.grants)
}

// Requests returns the parameters of each request so far, given a path such as "/authorize" or a grant type.
func (i *Issuer) Requests(kind string) []url.Values {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.requests[kind]
}

func (i *Issuer) serve(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // A bad form fails the checks below.
	i.mu.Lock()
	kind, options := cmp.Or(r.Form.Get("grant_type"), r.URL.Path), i.options
	i.requests[kind] = append(i.requests[kind], r.Form)
	i.mu.Unlock()
	if r.URL.Path == "/token" && options.Intercept != nil && options.Intercept(w, r) {
		return
	}

	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	var reply map[string]any
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		reply = i.metadata()
	case "/register":
		reply = map[string]any{"client_id": "registered"}
	case "/authorize":
		answer := url.Values{"code": {i.grant(r.Form)}, "state": r.Form["state"]}
		for name, values := range options.Answer {
			answer[name] = values
		}
		http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
		return
	case "/device":
		page := cmp.Or(options.Answer.Get("verification_uri"), i.URL+"/enter")
		reply = map[string]any{"device_code": i.grant(r.Form), "user_code": "ABCD", "verification_uri": page, "interval": 1, "expires_in": 600}
	case "/revoke":
		delete(i.grants, r.Form.Get("token"))
	case "/token":
		reply = i.token(w, r.Form)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(reply) // The client may have left.
}

func (i *Issuer) metadata() map[string]any {
	metadata := map[string]any{
		"issuer": i.URL, "authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
		"device_authorization_endpoint": i.URL + "/device", "registration_endpoint": i.URL + "/register",
		"revocation_endpoint": i.URL + "/revoke", "code_challenge_methods_supported": []string{"S256"},
	}
	for name, value := range i.options.Metadata {
		metadata[name] = value
	}
	return metadata
}

func (i *Issuer) grant(request url.Values) string {
	code := SecretPrefix + rand.Text()
	i.grants[code] = request
	return code
}

func (i *Issuer) token(w http.ResponseWriter, form url.Values) map[string]any {
	code := cmp.Or(form.Get("code"), form.Get("device_code"), form.Get("refresh_token"))
	request, ok := i.grants[code]
	delete(i.grants, code)
	proof := sha256.Sum256([]byte(form.Get("code_verifier")))
	isProven := base64.RawURLEncoding.EncodeToString(proof[:]) == request.Get("code_challenge") && form.Get("redirect_uri") == request.Get("redirect_uri")
	if !ok || form.Has("code") && !isProven || form.Get("resource") != request.Get("resource") {
		w.WriteHeader(http.StatusBadRequest)
		return map[string]any{"error": "invalid_grant", "error_description": "nothing is known of " + code}
	}
	access := SecretPrefix + rand.Text()
	i.scopes[access] = request.Get("scope")
	reply := map[string]any{"access_token": access, "token_type": "Bearer", "expires_in": cmp.Or(i.options.Lifetime, 3600)}
	if !i.options.NoRefreshToken {
		reply["refresh_token"] = i.grant(request)
	}
	return reply
}

// Browse opens a page as a browser would, following its redirects.
func Browse(t testing.TB, page string) {
	t.Helper()
	jar, _ := cookiejar.New(nil) // It has no options to get wrong.
	browser := &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := browser.Get(page)
	if err != nil {
		t.Errorf("the browser failed: %v", err)
		return
	}
	response.Body.Close()
}
