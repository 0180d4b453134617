package spec

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// site serves files, and records its requests. A file may be "redirect URL" or "status CODE".
type site struct {
	url, host string
	mu        sync.Mutex
	requests  []*http.Request
}

func serve(t *testing.T, files map[string]string) *site {
	s := &site{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, r)
		content, found := files[r.URL.Path]
		status := http.StatusOK
		if target, redirects := strings.CutPrefix(content, "redirect "); redirects {
			w.Header().Set("Location", target)
			status = http.StatusFound
		} else if _, err := fmt.Sscanf(content, "status %d", &status); err != nil && !found {
			status = http.StatusNotFound
		}
		w.WriteHeader(status)
		fmt.Fprint(w, strings.ReplaceAll(content, "ORIGIN", r.Host))
	}))
	t.Cleanup(server.Close)
	s.url, s.host = server.URL, server.Listener.Addr().String()
	return s
}

func (s *site) seen() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func TestReferencesWithinADocument(t *testing.T) {
	api := parse(t, openAPI3+`components:
  schemas:
    S: {$id: "https://example.com/s/main", $defs: {own: {title: own}}}
    a/b~c: {title: escaped}
    Page«Pet» 100%: {title: odd}
    List: {oneOf: [{title: first}, {title: second}]}
    Alias: {$ref: "#/components/schemas/List"}
    Labelled: {$id: "https://example.com/s/other", title: id}
    Anchored: {$anchor: here}
    Loop: {$ref: "#/components/schemas/Loop/x"}
  responses:
    R: {content: {application/json: {schema: {title: response}}}}`)
	for ref, want := range map[string]string{
		"#/components/schemas/a~1b~0c":                      `"escaped"`,
		"#/components/schemas/a/b~0c":                       `"escaped"`,
		"#/components/schemas/Page«Pet» 100%":               `"odd"`,
		"#/components/schemas/Page%C2%ABPet%C2%BB%20100%25": `"odd"`,
		"#/components/schemas/List/oneOf/1":                 `"second"`,
		"#/components/schemas/Alias/oneOf/0":                `"first"`,
		"#/components/responses/R":                          `"response"`,
		"#/definitions/List":                                `"oneOf"`,
		"List":                                              `"oneOf"`,
		"#/$defs/own":                                       `{"title":"own"}`,
		"#":                                                 `"$defs"`,
		"#here":                                             `"$anchor"`,
		"https://example.com/s/other":                       `"id"`,
		"other":                                             `"id"`,
		"#/components/schemas/Gone":                         "",
		"#/components/schemas/Loop/x":                       "",
		"other.yaml":                                        "",
	} {
		if got := follow(t, api, ref); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %s, want %s", ref, got, want)
		}
	}
}

func TestDataIsNotAReference(t *testing.T) {
	api := parse(t, withSchema(`{example: {$ref: "#/a"}, properties: {$ref: {type: string}, example: {$ref: "#/b"}}}`))
	wantWarnings(t, api, `#/components/schemas/S: the reference "#/b"`)
}

func TestSeveralFiles(t *testing.T) {
	files := map[string]string{
		"/v1/api.yaml":        openAPI3 + "info: {$ref: info.json}\npaths: {$ref: paths/all.yaml}\ncomponents: {schemas: {$ref: 'my schemas.yaml'}}",
		"/v1/info.json":       "\uFEFF" + `{"title":"Split"}`,
		"/v1/paths/all.yaml":  "/pets: {post: {$ref: add.yaml}}",
		"/v1/paths/add.yaml":  "requestBody: {content: {application/json: {schema: {$ref: '../api.yaml#/components/schemas/Pet'}}}}",
		"/v1/my schemas.yaml": "Pet: {discriminator: {mapping: {cat: kinds/Cat.yaml, dog: Dog}}}\nDog: {}",
		"/v1/kinds/Cat.yaml":  "allOf: [{$ref: '../my%20schemas.yaml#/Pet'}, {$ref: '#/components/schemas/Dog'}]",
	}
	for _, location := range []string{writeFiles(t, files), serve(t, files).url} {
		api := load(t, location+"/v1/api.yaml", Options{})
		wantWarnings(t, api)
		pet, _ := api.Operations[0].Detail().Body.Media[0].Schema.Resolve("../api.yaml#/components/schemas/Pet")
		cat, _ := pet.Schema.ResolveMapping("kinds/Cat.yaml")
		dog, _ := pet.Schema.ResolveMapping("Dog")
		wantJSON(t, []any{api.Title, api.SchemaNames(), pet.ID, cat.ID, cat.Name, dog.Name},
			`[Split, [Pet, Dog], "my%20schemas.yaml#/Pet", "kinds/Cat.yaml#", Cat, Dog]`)
		if back, _ := cat.Schema.Resolve("../my%20schemas.yaml#/Pet"); back != pet {
			t.Error("one schema has two identities")
		}
	}
}

func TestLocalReferencesStayInTheFolder(t *testing.T) {
	dir := writeFiles(t, map[string]string{"api/keep": "", "api-private/secret.yaml": "title: outside"})
	secret := filepath.Join(dir, "api-private", "secret.yaml")
	other := serve(t, map[string]string{"/s.yaml": "title: outside"})
	refs := []string{"../api-private/secret.yaml", "%2e%2e/api-private/secret.yaml", fileURL(secret).String(), other.url + "/s.yaml"}
	if os.Symlink(secret, filepath.Join(dir, "api", "link.yaml")) == nil && os.Symlink(filepath.Dir(secret), filepath.Join(dir, "api", "folder")) == nil {
		refs = append(refs, "link.yaml", "folder/secret.yaml")
	}
	main := filepath.Join(dir, "api", "main.yaml")
	for _, ref := range refs {
		if err := os.WriteFile(main, []byte(withSchema(fmt.Sprintf("{$ref: %q}", ref))), 0o644); err != nil {
			t.Fatal(err)
		}
		before := len(other.seen())
		wantWarnings(t, load(t, main, Options{}), "add AllowRefs")
		if len(other.seen()) != before {
			t.Errorf("%s was fetched", ref)
		}
		if got := follow(t, load(t, main, Options{AllowRefs: []string{filepath.Dir(secret), other.url}}), ref); got != `{"title":"outside"}` {
			t.Errorf("%s, once allowed: got %q", ref, got)
		}
	}
}

func TestFetchedReferencesStayInTheOrigin(t *testing.T) {
	other := serve(t, map[string]string{"/open/s": "title: other", "/opener/s": "title: other"})
	local := filepath.Join(writeFiles(t, map[string]string{"s.yaml": "title: local"}), "s.yaml")
	for ref, reachable := range map[string]bool{
		"own": true, other.url + "/open/s": true, "moved": true,
		other.url + "/opener/s": false, other.url + "/open/%2e%2e/opener/s": false, "away": false, fileURL(local).String(): false,
	} {
		home := serve(t, map[string]string{
			"/api": withSchema(fmt.Sprintf("{$ref: %q}", ref)), "/own": "title: own",
			"/moved": "redirect " + other.url + "/open/s", "/away": "redirect " + other.url + "/opener/s",
		})
		api := load(t, home.url+"/api", Options{Header: http.Header{"x-key": {"canary"}}, AllowRefs: []string{other.url + "/open"}})
		if got := follow(t, api, ref); (got != "") != reachable {
			t.Errorf("%s: got %q", ref, got)
		}
		for _, r := range home.seen() {
			if r.Header.Get("X-Key") != "canary" {
				t.Errorf("%s came without the header", r.URL)
			}
		}
	}
	for _, r := range other.seen() {
		if r.URL.Path != "/open/s" || r.Header.Get("X-Key") != "" {
			t.Errorf("the other origin got %s with %v", r.URL, r.Header)
		}
	}
}

func TestRedirectToAnotherOriginCarriesNoCredentials(t *testing.T) {
	other := serve(t, map[string]string{"/api": openAPI3})
	home := serve(t, map[string]string{"/api": "redirect " + other.url + "/api"})
	api := load(t, "http://me:canary@"+home.host+"/api?key=canary", Options{Header: http.Header{"X-Key": {"canary"}}})
	if _, password, _ := home.seen()[0].BasicAuth(); password != "canary" || home.seen()[0].URL.RawQuery != "key=canary" {
		t.Error("the document's own origin did not get its credentials")
	}
	if got := other.seen()[0].Header; got.Get("Authorization") != "" || strings.Contains(fmt.Sprint(got), "canary") {
		t.Errorf("the other origin got %v", got)
	}
	wantJSON(t, api.Servers, fmt.Sprintf("[{url: %q}]", other.url))
}

func TestBrokenFileCostsOnlyItsReferences(t *testing.T) {
	dir := writeFiles(t, map[string]string{"api.yaml": withSchema("{allOf: [{$ref: gone.yaml}, {$ref: bad.json}, {$ref: .}]}"), "bad.json": "{\"a\":\n}"})
	api := load(t, filepath.Join(dir, "api.yaml"), Options{})
	wantWarnings(t, api, `"gone.yaml" cannot be followed: there is no such file`, "line 2, column 1", "no such file")
}

func TestFileCountLimit(t *testing.T) {
	for count, refused := range map[int]bool{maxFiles: false, maxFiles + 1: true} {
		var refs strings.Builder
		for i := range count {
			fmt.Fprintf(&refs, `{"$ref":"urn:%d"},`, i)
		}
		dir := writeFiles(t, map[string]string{"api.json": `{"openapi":"3.1.0","x":[` + refs.String() + "0]}"})
		if _, err := Load(t.Context(), filepath.Join(dir, "api.json"), Options{}); (err != nil) != refused {
			t.Errorf("%d files: %v", count, err)
		}
	}
}

func TestDamageInALinkedFileIsReported(t *testing.T) {
	dir := writeFiles(t, map[string]string{"api.yaml": withSchema("{$ref: pet.yaml}"), "pet.yaml": "type: string\nenum: [caf\xe9]"})
	wantWarnings(t, load(t, filepath.Join(dir, "api.yaml"), Options{}), "pet.yaml line 2: it is not valid UTF-8")
}

func TestAFetchedDocumentThatLostAFileIsNoSuccessor(t *testing.T) {
	site := &siteInMemory{files: map[string]string{"/api.yaml": withSchema("{allOf: [{$ref: pet.yaml}, {$ref: never.yaml}]}"), "/pet.yaml": "type: string"}}
	read := func() *API { return load(t, "http://127.0.0.1:1/api.yaml", Options{Transport: site}) }
	first := read()
	if err := read().CheckAgainst(first); err != nil {
		t.Errorf("a file that was always missing gives %v", err)
	}
	delete(site.files, "/pet.yaml")
	wantError(t, read().CheckAgainst(first), "pet.yaml: the server answered 404")
}
