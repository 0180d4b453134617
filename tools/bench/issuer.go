package main

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"
)

const audience = "https://bench.example.com/mcp"

// startIssuer serves a key set at every path, and returns a function that signs a token with further claims.
func startIssuer() (issuer *httptest.Server, sign func(claims string) string, err error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	encode := base64.RawURLEncoding.EncodeToString
	issuer = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","alg":"EdDSA","kid":"1","x":%q}]}`, encode(public))
	}))
	sign = func(claims string) string {
		all := fmt.Appendf(nil, `{"iss":%q,"aud":%q,"exp":%d,%s}`, issuer.URL, audience, time.Now().Add(time.Hour).Unix(), claims)
		signed := encode([]byte(`{"alg":"EdDSA","kid":"1"}`)) + "." + encode(all)
		return signed + "." + encode(ed25519.Sign(private, []byte(signed)))
	}
	return issuer, sign, nil
}
