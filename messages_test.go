package duckfly_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/auth"
	"github.com/duckfly-mcp/duckfly-mcp/catalog/observe"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// wantNoFlag checks that a message has a given part, and names no flag.
func wantNoFlag(t *testing.T, message any, part string) {
	t.Helper()
	if text := fmt.Sprint(message); !strings.Contains(text, part) || strings.Contains(text, "--") {
		t.Errorf("want %q and no flag in: %s", part, text)
	}
}

// faultyAPI answers /NNN/... with that status, /slow/... never, and anything else with a web page.
func faultyAPI(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		first := strings.Split(r.URL.Path, "/")[1]
		status, err := strconv.Atoi(first)
		switch {
		case first == "slow":
			<-r.Context().Done()
		case err == nil:
			w.WriteHeader(status)
		default:
			_, _ = w.Write([]byte("<html><body>Sign in</body></html>"))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestErrorsOfSettingsNameNoFlag(t *testing.T) {
	api, nowhere := faultyAPI(t), "http://"+testkit.RefusingAddress(t)
	file := func(content string) string { return testkit.WriteFile(t, "file.json", content) }
	for _, c := range []struct {
		api  settings.API
		want string
	}{
		{settings.API{}, "Spec"},
		{settings.API{Spec: pets, Snapshot: "a.json"}, "Snapshot"},
		{settings.API{Spec: "absent.yaml"}, "absent.yaml"},
		{settings.API{Spec: "testdata/mcp.json"}, "bridge"},
		{settings.API{Spec: file(`{"formatVersion":1,"api":{}}`)}, "Snapshot"},
		{settings.API{Spec: api + "/401"}, "SpecHeaders"},
		{settings.API{Spec: api + "/404"}, "SpecHeaders"},
		{settings.API{Spec: api + "/500"}, "Spec"},
		{settings.API{Spec: api + "/login"}, "SpecHeaders"},
		{settings.API{Spec: pets, AllowRefs: []string{"https:///"}}, "AllowRefs"},
		{settings.API{Snapshot: pets}, "Spec"},
		{settings.API{Snapshot: "absent.json"}, "absent.json"},
		{settings.API{Snapshot: file("")}, "empty"},
		{settings.API{Snapshot: file(`{"formatVersion":1}`)}, "damaged"},
		{settings.API{CoreToken: "t"}, "CoreURL"},
		{settings.API{CoreToken: "t", CoreURL: "core"}, "CoreURL"},
		{settings.API{CoreToken: "t", CoreURL: nowhere}, "CoreURL"},
		{settings.API{CoreToken: "t", CoreURL: api + "/401"}, "CoreToken"},
		{settings.API{CoreToken: "t", CoreURL: api + "/404"}, "CoreURL"},
		{settings.API{Spec: pets}, "Upstream"},
		{settings.API{Spec: pets, Upstream: "ftp://host"}, "Upstream"},
		{settings.API{Spec: pets, Upstream: "http://*.localhost"}, "DefaultSubdomain"},
		{settings.API{Spec: pets, Upstream: "http://*.localhost", DefaultSubdomain: "a/b"}, "DefaultSubdomain"},
		{settings.API{Spec: pets, Timeout: -time.Second}, "Timeout"},
		{settings.API{Spec: pets, MaxResultBytes: -2}, "MaxResultBytes"},
		{settings.API{Spec: pets, Tools: "some"}, "Tools"},
		{settings.API{Spec: pets, Include: []string{"nothing"}}, "Include"},
		{settings.API{Spec: pets, Exclude: []string{"*"}}, "Exclude"},
		{settings.API{Spec: pets, Headers: http.Header{"A B": {"c"}}}, "Headers"},
		{settings.API{Spec: pets, Headers: http.Header{"A": {"b\nc"}}}, "Headers"},
		{settings.API{Spec: pets, Credentials: map[string]string{"kye": "v"}}, "Credentials"},
		{settings.API{Spec: pets, Credentials: map[string]string{"key": ""}}, "Credentials"},
		{settings.API{Spec: pets, ClientCredentials: settings.ClientCredentials{ID: "a"}}, "ClientCredentials.Secret"},
		{settings.API{Spec: pets, ClientCredentials: settings.ClientCredentials{ID: "a", Secret: "b"}}, "ClientCredentials.TokenURL"},
		{settings.API{Spec: pets, ForwardHeaders: []string{"X-Key: a b"}}, "ForwardHeaders"},
	} {
		_, err := duckfly.Open(t.Context(), c.api, duckfly.Options{})
		wantNoFlag(t, err, c.want)
	}
}

func TestErrorsOfOptionsNameNoFlag(t *testing.T) {
	api := settings.API{Spec: pets, Upstream: faultyAPI(t), ForwardHeaders: []string{"Authorization"}}
	_, err := duckfly.Open(t.Context(), api, duckfly.Options{Auth: auth.Options{Mode: auth.Bearer, Token: "t"}})
	wantNoFlag(t, err, "ForwardHeaders")
	for want, opts := range map[string]duckfly.Options{
		"MaxCalls": {MaxCalls: -1}, "MaxCallBytes": {MaxCallBytes: -1}, "DrainTimeout": {DrainTimeout: -1},
		"RateLimit": {RateLimit: observe.Rate{Calls: 1}},
	} {
		_, err := duckfly.Open(t.Context(), api, opts)
		wantNoFlag(t, err, want)
	}
	for want, opts := range map[string]auth.Options{
		"Mode": {Token: "t"}, "Token": {Mode: auth.Bearer}, "User": {Mode: auth.Basic}, "Issuer": {Mode: auth.OAuth, Resource: "https://a.test/mcp"},
		"Resource": {Mode: auth.OAuth, Issuer: "https://a.test"}, "magic": {Mode: "magic"},
	} {
		_, err := openPets(t, api.Upstream, duckfly.Options{Auth: opts}).Handler(duckfly.HTTPOptions{})
		wantNoFlag(t, err, want)
	}
	_, err = openPets(t, api.Upstream, duckfly.Options{}).Handler(duckfly.HTTPOptions{PublicURL: &url.URL{Scheme: "https", Host: "a.test"}})
	wantNoFlag(t, err, "PublicURL")
}

func TestResultsNameNoFlag(t *testing.T) {
	api, nowhere := faultyAPI(t), "http://"+testkit.RefusingAddress(t)
	for want, s := range map[string]settings.API{
		"Upstream":                   {Upstream: nowhere},
		"Timeout":                    {Upstream: api + "/slow", Timeout: time.Millisecond},
		"Credentials":                {Upstream: api + "/401"},
		"403":                        {Upstream: api + "/403", Credentials: map[string]string{"key": "abc"}},
		"404":                        {Upstream: api + "/404"},
		"ClientCredentials.ID":       {Upstream: api, ClientCredentials: settings.ClientCredentials{ID: "a", Secret: "b", TokenURL: api + "/401"}},
		"ClientCredentials.TokenURL": {Upstream: api, ClientCredentials: settings.ClientCredentials{ID: "a", Secret: "b", TokenURL: nowhere}},
	} {
		s.Spec = pets
		result, err := open(t, s, duckfly.Options{}).Call(t.Context(), "getPet", []byte(`{"id":7}`))
		wantNoFlag(t, fmt.Sprint(string(result.JSON), err), want)
	}
	result, err := openPets(t, api, duckfly.Options{MaxCallBytes: 1 << 20}).Call(t.Context(), "getPet", []byte(`{"id":7,"_jq":"[range(1e9)]"}`))
	wantNoFlag(t, fmt.Sprint(string(result.JSON), err), "MaxCallBytes")

	endpoint := serve(t, openPets(t, api, duckfly.Options{}))
	for want, headers := range map[string][]string{"PublicURL": {"Host", "other.test"}, "AllowOrigins": {"Origin", "https://other.test"}} {
		wantNoFlag(t, testkit.NewClient(t, endpoint, headers...).Request("ping", "{}").Raw, want)
	}
}
