package auth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestClaims(t *testing.T) {
	key := edSigner("k")
	i := newIssuer(t, key.jwk(""))
	g := newGuard(t, i.options())
	now := time.Now().Unix()
	for _, c := range []struct {
		changes fields
		status  int
		says    string
	}{
		{nil, 200, i.url + "#user-1"},
		{fields{"aud": []string{"other", resource}, "nbf": now + 30, "exp": float64(now) + 600.5}, 200, "#user-1"},
		{fields{"aud": "HTTPS://MCP.example.com/mcp/"}, 200, "#user-1"},
		{fields{"sub": nil, "client_id": "user-1"}, 200, " client#user-1"},
		{fields{"sub": nil}, 401, "no subject"},
		{fields{"exp": now - 1}, 401, "expired"},
		{fields{"exp": nil}, 401, "no expiry"},
		{fields{"exp": 0}, 401, "no expiry"},
		{fields{"exp": "never"}, 401, "malformed"},
		{fields{"nbf": now + 3600}, 401, "not valid yet"},
		{fields{"iss": i.url + "/other"}, 401, "issuer"},
		{fields{"iss": nil}, 401, "issuer"},
		{fields{"aud": nil}, 401, "audience"},
		{fields{"aud": "https://mcp.example.com"}, 401, "audience"},
		{fields{"aud": "https://mcp.example.com/MCP"}, 401, "audience"},
		{fields{"aud": "http://mcp.example.com/mcp"}, 401, "audience"},
		{fields{"aud": resource + " other"}, 401, "audience"},
	} {
		token := key.token(i.claims(c.changes))
		for range 2 { // the second answer may be remembered
			ask(g, token).expect(t, c.status, c.says)
		}
	}

	o := i.options()
	o.Audience = "api://tools"
	g = newGuard(t, o)
	ask(g, key.token(i.claims(fields{"aud": "api://tools"}))).expect(t, 200, "")
	ask(g, key.token(i.claims(nil))).expect(t, 401, "audience")
}

func TestSignatures(t *testing.T) {
	rsa, ec, ed, weak := rsaSigner("rsa", 2048), ecSigner("ec"), edSigner("ed"), rsaSigner("weak", 1024)
	shared, encrypting, stranger := hmacSigner("oct", []byte("0123456789abcdef0123456789abcdef")), ecSigner("enc"), edSigner("ed")
	pinned := rsa
	pinned.id = "pinned"
	i := newIssuer(t, `{"kty":"unheard-of"}`, `{"kty":"RSA"}`, rsa.jwk(""), ec.jwk(`,"alg":"ES256","use":"sig"`), ed.jwk(""),
		weak.jwk(""), shared.jwk(`,"alg":"HS256"`), encrypting.jwk(`,"use":"enc"`), pinned.jwk(`,"alg":"PS256"`))
	g := newGuard(t, i.options())
	claims := i.claims(nil)
	payload := fmt.Sprintf(`{"iss":%q,"aud":%q,"sub":"admin","exp":9999999999}`, i.url, resource)
	for _, token := range []string{rsa.token(claims), ec.token(claims), ed.token(claims), ed.raw(`{"alg":"EdDSA"}`, payload)} {
		ask(g, token).expect(t, 200, "")
	}
	unsigned := signer{sign: func([]byte) []byte { return nil }}
	parts := strings.Split(rsa.token(claims), ".")
	for name, token := range map[string]string{
		"unsigned":                 unsigned.raw(`{"alg":"none"}`, payload),
		"unsigned, in other case":  unsigned.raw(`{"alg":"nOnE","kid":"rsa"}`, payload),
		"signature left off":       unsigned.raw(`{"alg":"RS256","kid":"rsa"}`, payload),
		"HMAC by the public key":   hmacSigner("rsa", rsa.der).token(claims),
		"HMAC by a published key":  shared.token(claims),
		"changed payload":          parts[0] + "." + encode([]byte(payload)) + "." + parts[2],
		"another's key":            stranger.token(claims),
		"its own key in the token": stranger.raw(`{"alg":"EdDSA","jwk":`+stranger.jwk("")+`}`, payload),
		"short RSA key":            weak.token(claims),
		"encryption key":           encrypting.token(claims),
		"not the key's algorithm":  pinned.token(claims),
		"unknown extension":        ed.raw(`{"alg":"EdDSA","crit":["x"],"x":1}`, payload),
		"repeated claim":           ed.raw(`{"alg":"EdDSA"}`, `{"sub":"other",`+payload[1:]),
		"opaque":                   "Bearer abcdef",
	} {
		t.Run(name, func(t *testing.T) { ask(g, token).expect(t, 401, "invalid_token") })
	}
}

// Entra ID is asked for api://app/tools. It gives a user's token "scp", and an application's "roles".
func TestScopesThatAreIssuedUnderAnotherName(t *testing.T) {
	key := edSigner("k")
	i := newIssuer(t, key.jwk(""))
	o := i.options()
	o.Scopes, o.TokenScopes = []string{"api://app/tools"}, []string{"tools|tools.all"}
	user, application := key.token(i.claims(fields{"scp": "tools"})), key.token(i.claims(fields{"roles": []string{"tools.all"}}))

	g := newGuard(t, o)
	ask(g).challenges(t, `Bearer resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/mcp", scope="api://app/tools"`)
	ask(g, user).expect(t, 200, "")
	ask(g, application).expect(t, 403, "scope or scp")

	o.ScopeClaims = []string{"scp", "roles"}
	g = newGuard(t, o)
	ask(g, user).expect(t, 200, "")
	ask(g, application).expect(t, 200, "")
	for _, other := range []fields{{"scope": "tools"}, {"roles": []string{"tools.read"}}, {"roles": fields{"tools": true}}, {"roles": []string{"no tools"}}} {
		ask(g, key.token(i.claims(other))).expect(t, 403, "scp or roles")
	}
}

func TestScopesAndChallenges(t *testing.T) {
	key := edSigner("k")
	i := newIssuer(t, key.jwk(""))
	o := i.options()
	o.Scopes, o.AuthServer = []string{"read write"}, "https://front.example.com"
	g := newGuard(t, o)
	const challenge = `Bearer resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/mcp", scope="read write"`
	ask(g).expect(t, 401, "send a token").challenges(t, challenge)
	ask(g, key.token(i.claims(fields{"scope": "read writer"}))).expect(t, 403, "write").
		challenges(t, challenge+`, error="insufficient_scope", error_description="the token lacks the scope write in its scope or scp claim"`)
	for _, granted := range []fields{{"scope": "write x read"}, {"scp": "read write"}, {"scp": []string{"read", "write"}}} {
		ask(g, key.token(i.claims(granted))).expect(t, 200, "")
	}

	w := httptest.NewRecorder()
	g.Metadata().ServeHTTP(w, nil)
	const want = `{"resource":"https://mcp.example.com/mcp","authorization_servers":["https://front.example.com"],"scopes_supported":["read","write"],"bearer_methods_supported":["header"]}`
	if w.Body.String() != want {
		t.Errorf("the metadata is %s", w.Body)
	}
}

func TestTokenSizeLimit(t *testing.T) {
	g := newGuard(t, newIssuer(t).options())
	ask(g, "Bearer "+strings.Repeat("a", maxTokenBytes)).expect(t, 401, "not a signed JWT")
	ask(g, "Bearer "+strings.Repeat("a", maxTokenBytes+1)).expect(t, 401, "limit of 16384 bytes")
}

func remembered(t testing.TB) (*Guard, *http.Request) {
	key := rsaSigner("k", 2048)
	i := newIssuer(t, key.jwk(""))
	g, r := newGuard(t, i.options()), httptest.NewRequest(http.MethodPost, "/mcp", nil)
	r.Header.Set("Authorization", key.token(i.claims(fields{"name": strings.Repeat("x", 300)})))
	_, err := g.Identify(r)
	must(t, err)
	return g, r
}

func TestTokenIsVerifiedOnce(t *testing.T) {
	g, r := remembered(t)
	// Verifying takes a hundred allocations.
	if n := testing.AllocsPerRun(100, func() { _, _ = g.Identify(r) }); n > 0 {
		t.Errorf("a known token costs %v allocations", n)
	}
}

func TestRememberedTokensAreBounded(t *testing.T) {
	var a tokenCache
	const fit = maxCachedBytes / maxTokenBytes
	for n := range 2 * fit {
		token := fmt.Sprintf("%*d", maxTokenBytes, n)
		a.put(token, &Identity{ID: "c"})
		if _, ok := a.get(token, time.Now()); !ok || len(a.byToken) != min(n+1, fit) {
			t.Fatalf("after %d tokens, %d are held, the last: %v", n+1, len(a.byToken), ok)
		}
	}
}

func FuzzToken(f *testing.F) {
	key := edSigner("k")
	keys, _ := parseKeySet([]byte(`{"keys":[` + key.jwk("") + `]}`))
	f.Add(`{"alg":"EdDSA","kid":"k"}`, `{"iss":"i","aud":["a"],"sub":"s","exp":9e9,"scope":"x"}`)
	f.Add(`{"alg":"EdDSA"}`, `{"iss":"i","aud":"a","sub":"s","exp":1,"scope":"x"}`)
	f.Add(`{"alg":"none","b64":false}`, `{"aud":null}`)
	f.Fuzz(func(t *testing.T, header, payload string) {
		forged, err := parseToken(strings.TrimPrefix(edSigner("k").raw(header, payload), "Bearer "))
		if _, ok := keys.verify(forged); ok && err == nil {
			t.Fatal("a stranger's signature was accepted")
		}
		if admitted, err := (claimRules{"i", "a", [][]string{{"x"}}, []string{"scope"}}).admit([]byte(payload), time.Now()); err == nil && admitted.HasExpired(time.Now().Add(-time.Minute)) {
			t.Fatal("an expired token was admitted")
		}
	})
}

func BenchmarkKnownToken(b *testing.B) {
	g, r := remembered(b)
	for b.Loop() {
		_, _ = g.Identify(r)
	}
}
