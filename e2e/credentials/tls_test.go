package credentials_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// serveTLS starts a server whose certificate the authority signed, and which demands one from its clients too.
func serveTLS(t *testing.T, authority *testkit.Authority, handler http.HandlerFunc) string {
	pair, err := tls.LoadX509KeyPair(authority.Issue(t, "server"))
	if err != nil {
		t.Fatal(err)
	}
	clients := x509.NewCertPool()
	clients.AddCert(authority.Certificate)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients}
	// With TLS 1.3 the client goes on to write, and may see the connection reset before it reads why.
	server.TLS.MaxVersion = tls.VersionTLS12
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	authority, stranger := testkit.NewAuthority(t), testkit.NewAuthority(t)
	grantDocument := document(`{"type":"oauth2","flows":{"clientCredentials":{"tokenUrl":"/token","scopes":{}}}}`)
	api := serveTLS(t, authority, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/doc":
			fmt.Fprint(w, grantDocument)
		case "/token":
			fmt.Fprint(w, `{"access_token":"canary-token-0001"}`)
		default:
			fmt.Fprintf(w, `"hello %s %s"`, r.TLS.PeerCertificates[0].Subject.CommonName, r.Header.Get("Authorization"))
		}
	})
	cert, key := authority.Issue(t, "ada")
	otherCert, otherKey := stranger.Issue(t, "eve")
	fromNotepad := testkit.WriteFile(t, "both.pem", "\uFEFF"+strings.ReplaceAll(read(t, key)+read(t, cert), "\n", "\r\n"))
	locked := testkit.WriteFile(t, "locked.pem", strings.ReplaceAll(read(t, key), "PRIVATE", "ENCRYPTED PRIVATE"))
	der := testkit.WriteFile(t, "ca.cer", string(authority.Certificate.Raw))
	// cat has joined two files, of which the first lacks its last line break. The others came from YAML and JSON.
	bundle := testkit.WriteFile(t, "bundle.pem", "# Our authorities\n"+strings.TrimSpace(read(t, stranger.Path))+"\uFEFF"+read(t, authority.Path))
	indented := testkit.WriteFile(t, "indented.pem", "  "+strings.ReplaceAll(read(t, cert), "\n", "\n  "))
	oneLine := testkit.WriteFile(t, "line.pem", strings.ReplaceAll(read(t, key), "\n", `\n`))
	cutOff := testkit.WriteFile(t, "cut.pem", read(t, stranger.Path)+read(t, authority.Path)[:100])
	call := func(spec string, flags ...string) string {
		return run(t, "call list --upstream-client-id id --upstream-client-secret canary-secret", append(flags, "--upstream", api, "--spec", spec)...)
	}
	ca := "--ca-cert=" + authority.Path
	for _, c := range []struct{ flags, parts []string }{
		{[]string{ca, "--client-cert", cert, "--client-key", key}, []string{"hello ada Bearer [hidden"}},
		{[]string{ca, "--client-cert", fromNotepad}, []string{"hello ada"}},
		{[]string{"--ca-cert", bundle, "--client-cert", indented, "--client-key", oneLine}, []string{"hello ada"}},
		{[]string{"--ca-cert", cutOff}, []string{"cut off"}},
		{[]string{"--insecure", "--client-cert", fromNotepad}, []string{"hello ada", "warning: --insecure is set"}},
		{nil, []string{"give its certificate with --ca-cert"}},
		{[]string{"--ca-cert", stranger.Path}, []string{"did not sign"}},
		{[]string{ca}, []string{"give it with --client-cert"}},
		{[]string{ca, "--client-cert", otherCert, "--client-key", otherKey}, []string{"trusts the certificate in --client-cert"}},
		{[]string{ca, "--client-cert", cert, "--client-key", otherKey}, []string{"does not fit"}},
		{[]string{ca, "--client-cert", key, "--client-key", cert}, []string{"a key goes in --client-key"}},
		{[]string{ca, "--client-cert", cert}, []string{"holds no private key"}},
		{[]string{ca, "--client-cert", cert, "--client-key", locked}, []string{"passphrase"}},
		{[]string{ca, "--client-key", key}, []string{"needs its certificate"}},
		{[]string{"--ca-cert", der}, []string{"not in PEM format"}},
		{[]string{"--ca-cert", key}, []string{"no valid certificate"}},
		{[]string{"--ca-cert", "absent.pem"}, []string{"--ca-cert", "absent.pem"}},
		{[]string{ca, "--insecure"}, []string{"leave one out"}},
	} {
		want(t, call(api+"/doc", c.flags...), c.parts...)
	}
	// With a local document, the first connection is that of the token request.
	local := testkit.WriteFile(t, "api.json", grantDocument)
	want(t, call(local, ca, "--client-cert", cert, "--client-key", key), "hello ada Bearer [hidden")
	want(t, call(local), "give its certificate with --ca-cert")
	want(t, call(local, ca), "give it with --client-cert")
	want(t, call(local, ca, "--client-cert", cert), "holds no private key")
	insecure := stdio(t, source(t, bearerScheme, api, "--insecure"))
	insecure.Stop()
	if output := insecure.Output(); strings.Count(output, "--insecure is set") != 1 {
		t.Errorf("the start says:\n%s", output)
	}
}
