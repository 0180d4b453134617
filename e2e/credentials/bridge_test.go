package credentials_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

func TestRemoteChildren(t *testing.T) {
	t.Parallel()
	var valid atomic.Value
	var withCookie atomic.Int32
	valid.Store("canary-one-0001")
	mcp, authority := testserver.NewServer(testserver.Old).Handler(), testkit.NewAuthority(t)
	address := serveTLS(t, authority, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+valid.Load().(string) {
			http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"not `+r.Header.Get("Authorization")+`"}}`, http.StatusForbidden)
			return
		}
		// A load balancer sends each session to the server that its cookie names.
		if _, err := r.Cookie("route"); err == nil {
			withCookie.Add(1)
		} else if r.Header.Get("Mcp-Session-Id") != "" {
			t.Error("a session's request has no cookie")
		}
		if name := r.Header.Get("X-Name"); name != "" && name != "helper" {
			t.Errorf("the helper's X-Name is %q", name)
		}
		http.SetCookie(w, &http.Cookie{Name: "route", Value: "1"})
		mcp.ServeHTTP(w, r)
	}) + "/mcp"
	cert, certKey := authority.Issue(t, "ada")
	entry := func() testserver.Entry {
		return testserver.Entry{"url": address, "caCert": authority.Path, "clientCert": cert, "clientKey": certKey}
	}
	headers := func(token string) string { return `{"Authorization":"Bearer ` + token + `","X-Name":"$NAME"}` }
	token, helper := newKey(t, "canary-one-0001"), newKey(t, headers("canary-one-0001"))
	config := testkit.WriteFile(t, "mcp.json", testserver.Config(map[string]testserver.Entry{
		"helper":   entry().With("headersHelper", helper.command()).With("headers", map[string]string{"X-Name": "static"}),
		"command":  entry().With("credentialCommands", map[string]string{"header:Authorization:Bearer": token.command()}),
		"file":     entry().With("credentialFiles", map[string]string{"header:Authorization:Bearer": token.path}).With("caCert", nil).With("insecure", true),
		"no-json":  entry().With("headersHelper", token.command()),
		"no-trust": {"url": address},
	}))
	output := strings.Join(strings.Fields(run(t, "check --config", config)), " ")
	want(t, output, `"headersHelper" must print one JSON object`, `give its certificate with "caCert"`, `"insecure" is set`)
	if strings.Count(output, "sign-in accepted") != 3 {
		t.Errorf("check says: %s", output)
	}

	client := stdio(t, []string{"bridge", "--config", config, "--only", "helper,command,file"})
	echo := func(parts ...string) {
		t.Helper()
		for _, name := range []string{"helper", "command", "file"} {
			want(t, client.Call("bridge__execute", `{"server":"`+name+`","tool":"echo","args":{"say":"quack"}}`).Text(), parts...)
		}
	}
	echo("quack")
	valid.Store("canary-two-0002")
	echo("HTTP 403", "check the entry's")
	token.set("canary-two-0002")
	helper.set(headers("canary-two-0002"))
	echo("quack")
	client.WaitFor("insecure")
	want(t, client.Output())
	if withCookie.Load() == 0 {
		t.Error("no cookie came back")
	}
}
