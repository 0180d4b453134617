package core_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/core"
	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

const token = "canary"

func document(label, server string) string {
	return fmt.Sprintf(`{openapi: 3.0.0, info: {title: Shop, version: %s}, servers: [{url: %q}], paths: {/%[1]s: {get: {}}},
  x-mcp-prompts: [{name: buy, text: Buy it.}]}`, label, server)
}

func snapshotOf(t *testing.T, document string) string {
	api, err := spec.Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	data, err := snapshot.Encode(api)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func listen(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func publish(t *testing.T, main int, files map[string]string) *core.Server {
	server, err := core.NewServer(t.Context(), core.Config{Dir: folder(t, files), Token: token, Main: main})
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func TestMarksReachTheClient(t *testing.T) {
	files := map[string]string{"1.yaml": "openapi: 3.1.0\npaths: {/a: {post: {x-mcp-read-only: true}, delete: {x-mcp: false}}}"}
	api, err := core.Client{URL: listen(t, publish(t, 0, files)), Token: token}.Fetch(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	if post, remove := api.Operations[0], api.Operations[1]; !post.ReadOnly || post.Hidden || remove.ReadOnly || !remove.Hidden {
		t.Errorf("got %#v and %#v", post, remove)
	}
}

func TestVersions(t *testing.T) {
	files := map[string]string{
		"2.yaml": document("two", "https://example.com/v2"), "10.json": snapshotOf(t, document("ten", "https://example.com/v10")), "README.md": "",
	}
	for _, c := range []struct {
		main, asked int
		want        string
	}{{0, 0, "https://example.com/v10/ten"}, {0, 2, "https://example.com/v2/two"}, {2, 0, "https://example.com/v2/two"}} {
		client := core.Client{URL: listen(t, http.StripPrefix("/core", publish(t, c.main, files))) + "/core/", Token: token}
		api, err := client.Fetch(t.Context(), c.asked)
		if err != nil {
			t.Fatal(err)
		}
		if got := api.Servers[0].URL + api.Operations[0].Path; got != c.want || api.Prompts[0].Name != "buy" {
			t.Errorf("%+v: got %s and %v", c, got, api.Prompts)
		}
		application, err := client.Application(t.Context())
		if err != nil || application.Name != "Shop" || fmt.Sprint(application.Versions) != "[{2 two} {10 ten}]" {
			t.Errorf("got %+v, %v", application, err)
		}
	}
}

func TestApplicationURLComesFirst(t *testing.T) {
	version := snapshotOf(t, document("one", "https://old.example.com"))
	url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/versions/1" {
			fmt.Fprint(w, version)
			return
		}
		fmt.Fprint(w, `{"name":"Shop","url":"https://me:secret@*.example.com/","mainVersion":1,"versions":[{"number":1}],"new":true}`)
	}))
	api, err := core.Client{URL: url, Token: token}.Fetch(t.Context(), 0)
	if err != nil || api.Servers[0].URL != "https://*.example.com" {
		t.Errorf("got %+v, %v", api, err)
	}
}

func TestClientErrors(t *testing.T) {
	server := publish(t, 0, map[string]string{"1.yml": document("one", "https://example.com")})
	url := listen(t, server)
	stopped := httptest.NewServer(server)
	stopped.Close()
	elsewhere := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.Header), token) {
			t.Error("the token followed a redirect")
		}
		server.ServeHTTP(w, r)
	}))
	for _, c := range []struct {
		client  core.Client
		version int
		is      error
		text    string
	}{
		{core.Client{URL: url, Token: token + "2"}, 0, core.ErrToken, "check CoreToken"},
		{core.Client{URL: url, Token: token + "\nx"}, 0, core.ErrToken, "line break"},
		{core.Client{URL: url, Token: token}, 3, core.ErrUnknownVersion, "has 1; choose"},
		{core.Client{URL: stopped.URL, Token: token}, 0, core.ErrUnreachable, "with Snapshot"},
		{core.Client{URL: listen(t, http.RedirectHandler(elsewhere, http.StatusFound)), Token: token}, 0, core.ErrUnreachable, "redirects to " + elsewhere},
		{core.Client{URL: listen(t, http.NotFoundHandler()), Token: token}, 0, nil, "does not answer as a Core"},
		{core.Client{URL: "core.example.com", Token: token}, 0, nil, "not an http or https URL"},
	} {
		_, err := c.client.Fetch(t.Context(), c.version)
		if err == nil || c.is != nil && !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.text) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %v and %q", err, c.is, c.text)
		}
	}
}

func TestOnlyHealthNeedsNoToken(t *testing.T) {
	server := publish(t, 0, map[string]string{"1.yaml": document("one", "https://example.com")})
	for path, want := range map[string]int{"/health": 200, "/v1/application": 401, "/v1/versions/1": 401, "/v1/versions/2": 401} {
		for _, authorization := range []string{"", "Bearer ", "Basic " + token} {
			request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", authorization)
			server.ServeHTTP(response, request)
			if response.Code != want {
				t.Errorf("%s with %q: got %d", path, authorization, response.Code)
			}
		}
	}
}

func TestServerRefusesABadFolder(t *testing.T) {
	good := document("one", "/")
	for want, cfg := range map[string]core.Config{
		"holds no versions": {Token: token, Dir: folder(t, map[string]string{"api.yaml": good})},
		"are version 1":     {Token: token, Dir: folder(t, map[string]string{"1.yaml": good, "01.json": good})},
		"2.yaml: it is":     {Token: token, Dir: folder(t, map[string]string{"1.yaml": good, "2.yaml": ""})},
		"with --main":       {Token: token, Dir: folder(t, map[string]string{"1.yaml": good}), Main: 2},
		"check --dir":       {Token: token, Dir: filepath.Join(t.TempDir(), "gone")},
		"a token is needed": {Dir: folder(t, map[string]string{"1.yaml": good})},
	} {
		if _, err := core.NewServer(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
