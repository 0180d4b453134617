package spec

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
)

func titled(title string) string {
	return `{"openapi":"3.1.0","info":{"title":"` + title + `"},"servers":[{"url":"/v1"}],"paths":{"/a":{"get":{}}},"externalDocs":{"url":"/manual"}}`
}

const swaggerUI = `<html><div id="swagger-ui"></div><script src="./swagger-ui-bundle.js"></script><script src="./swagger-initializer.js"></script>`

func TestFindsTheDocument(t *testing.T) {
	for name, c := range map[string]struct {
		given, want string
		files       map[string]string
	}{
		"a site with no root": {"", "/openapi.json", map[string]string{"/openapi.json": titled("Right")}},
		"a root that greets":  {"/", "/v3/api-docs", map[string]string{"/": `{"hello":"world"}`, "/v3/api-docs": titled("Right")}},
		"a root of text":      {"/", "/openapi.json", map[string]string{"/": "status: up: since Monday", "/openapi.json": titled("Right")}},
		"one API twice":       {"/", "/openapi.json", map[string]string{"/openapi.json": titled("Right"), "/swagger.yaml": titled("Right")}},
		"the nearest folder":  {"/shop", "/shop/openapi.json", map[string]string{"/shop/openapi.json": titled("Right"), "/openapi.json": titled("Wrong")}},
		"a usual page": {"/", "/own.json", map[string]string{
			"/docs": `<script>SwaggerUIBundle({url: '/own.json', oauth2RedirectUrl: '/back'})</script>`,
		}},
		"an initializer": {"/ui", "/own.json", map[string]string{
			"/ui": "redirect /ui/index.html", "/ui/index.html": swaggerUI, "/ui/swagger-initializer.js": `SwaggerUIBundle({url: "../own.json"})`, "/openapi.json": titled("Wrong"),
		}},
		"a config": {"/ui/", "/own.json", map[string]string{
			"/ui/": swaggerUI, "/swagger-config": `{"configUrl":"/swagger-config","urls":[{"url":"\/own.json","name":"main"}]}`,
			"/ui/swagger-initializer.js": `SwaggerUIBundle({url: "https://petstore.swagger.io/v2/swagger.json", "configUrl" : "/swagger-config"})`,
		}},
		"a base element":   {"/v2/ui", "/own.json", map[string]string{"/v2/ui": `<base href="/"><redoc spec-url="own.json"></redoc>`, "/v2/own.json": titled("Wrong")}},
		"the page's query": {"/ui/?url=/own.json", "/own.json", map[string]string{"/ui/": swaggerUI}},
		"Redoc's element":  {"/r", "/own.json", map[string]string{"/r": `<redoc spec-url='own.json'></redoc>`}},
		"Redoc's call":     {"/r", "/own.json", map[string]string{"/r": `<script>Redoc.init("/own.json", {})</script>`}},
		"Scalar's element": {"/s", "/own.json", map[string]string{"/s": `<a data-url="/logout"></a><script id="api-reference" data-url="/own.json"></script>`}},
		"Scalar's call":    {"/s", "/own.json", map[string]string{"/s": "<script>Scalar.createApiReference('#app', {url: `/own.json`})</script>"}},
		"a document in a script": {"/ui/", "/ui/", map[string]string{
			"/ui/": swaggerUI, "/ui/swagger-initializer.js": `var options = {"swaggerDoc": ` + titled("Right") + `};`,
		}},
		"a document in a page": {"/r", "/r", map[string]string{"/r": `<script>const __redoc_state = {"spec":{"data":` + titled("Right") + `}};</script>`}},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["/own.json"] = titled("Right")
			server := serve(t, c.files)
			api := load(t, server.url+c.given, Options{})
			if api.Title != "Right" || api.FoundAt() != server.url+c.want || api.Servers[0].URL != server.url+"/v1" {
				t.Errorf("got %s from %s, with the server %s", api.Title, api.FoundAt(), api.Servers[0].URL)
			}
			for _, request := range server.seen() {
				if path := request.URL.Path; path == "/logout" || path == "/back" || path == "/manual" {
					t.Errorf("%s was fetched", path)
				}
			}
		})
	}
}

func TestNoGuessingAndNoOtherOrigin(t *testing.T) {
	other := serve(t, map[string]string{"/openapi.json": titled("Other")})
	page := func(urls string) string { return `<script>SwaggerUIBundle({urls: [` + urls + `]})</script>` }
	for name, c := range map[string]struct {
		given string
		files map[string]string
		want  []string
	}{
		"two linked": {"/", map[string]string{"/": page(`{url: "/d?group=a&key=canary"}, {url: "/b"}`), "/d": titled("A"), "/b": "status 401"},
			[]string{"it has 2 documents", "/d?group=a, http"}},
		"two usual": {"/", map[string]string{"/openapi.json": titled("A"), "/swagger.json": titled("B")},
			[]string{"it has 2 documents", "/openapi.json, ", "/swagger.json"}},
		"a link elsewhere":     {"/", map[string]string{"/": page(`{url: "` + other.url + `/openapi.json"}`)}, []string{other.url + "/openapi.json", "another origin"}},
		"a redirect elsewhere": {"/", map[string]string{"/openapi.json": "redirect " + other.url + "/openapi.json"}, []string{"no document was found", "/openapi.json, "}},
		"a guarded link":       {"/", map[string]string{"/": page(`{url: "/d"}`), "/d": "status 403"}, []string{"/d, but that asked for a login (the server answered 403", "give credentials with Header"}},
		"a login":              {"/", map[string]string{"/api/spec.yaml": "redirect /login", "/login": "<html>"}, []string{"1 of them asked for a login"}},
		"a broken document":    {"/", map[string]string{"/openapi.json": `{"openapi":`}, []string{"/openapi.json cannot be read: invalid JSON at line 1"}},
		"a file that is gone":  {"/v2/openapi.json", map[string]string{"/openapi.json": titled("Old")}, []string{"404 Not Found; check the path"}},
		"a guarded document":   {"/private", map[string]string{"/private": "status 401", "/openapi.json": titled("Public")}, []string{"401 Unauthorized"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Load(t.Context(), serve(t, c.files).url+c.given+"?key=canary", Options{Header: http.Header{"X-Key": {"canary"}}})
			wantError(t, err, c.want...)
			if err != nil && strings.Contains(err.Error(), "canary") || len(other.seen()) > 0 {
				t.Errorf("got %v, and the other origin had %d requests", err, len(other.seen()))
			}
		})
	}
}

func TestASearchHasTheCredentialsOfItsURL(t *testing.T) {
	server := serve(t, map[string]string{"/openapi.json": titled("Right")})
	api := load(t, "http://me:pass@"+server.host+"?key=k", Options{Header: http.Header{"X-Key": {"k"}}})
	for _, request := range server.seen() {
		if user, _, _ := request.BasicAuth(); user != "me" || request.Header.Get("X-Key") != "k" || request.URL.RawQuery != "key=k" {
			t.Errorf("%s had the headers %v", request.URL, request.Header)
		}
	}
	if api.FoundAt() != server.url+"/openapi.json" {
		t.Errorf("got %s", api.FoundAt())
	}
}

// siteInMemory answers requests for any host without a socket, and keeps them.
type siteInMemory struct {
	files map[string]string

	mu       sync.Mutex
	requests []*http.Request
}

func (s *siteInMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	recorder := httptest.NewRecorder()
	text, found := s.files[request.URL.Path]
	if !found {
		recorder.WriteHeader(http.StatusNotFound)
	}
	_, _ = recorder.WriteString(text) // A recorder takes everything.
	response := recorder.Result()
	response.Request = request
	return response, nil
}

func TestAChangeToADocumentInAScriptIsSeen(t *testing.T) {
	site := &siteInMemory{files: map[string]string{"/ui/": swaggerUI}}
	publish := func(title string) {
		site.files["/ui/swagger-initializer.js"] = `var options = {"swaggerDoc": ` + titled(title) + "}"
	}
	publish("Old")
	api := load(t, "http://127.0.0.1:1/ui/", Options{Transport: site})
	for _, title := range []string{"Old", "New"} {
		publish(title)
		if hasChanged, err := api.HasRemoteChanges(t.Context()); err != nil || hasChanged != (title == "New") {
			t.Errorf("with the title %s, got %v, %v", title, hasChanged, err)
		}
	}
}

func TestAKeyInASitesPathIsNeverShown(t *testing.T) {
	const key, folder = "AAFcanary9xQ2mZ7pL4w", "/bot12:AAFcanary9xQ2mZ7pL4w/"
	site := &siteInMemory{files: map[string]string{folder: `<redoc spec-url="api.3fa9c1d27b.json"></redoc>`, folder + "api.3fa9c1d27b.json": titled("Own")}}
	api := load(t, "http://127.0.0.1:1"+folder, Options{Transport: site})
	if got, want := api.FoundAt(), "http://127.0.0.1:1/bot[hidden]/api.3fa9c1d27b.json"; got != want {
		t.Errorf("it was found at %s, want %s", got, want)
	}

	clear(site.files)
	_, inCheck := api.HasRemoteChanges(t.Context())
	site.files[folder] = `<redoc spec-url="a.json"></redoc><redoc spec-url="b.json"></redoc>`
	site.files[folder+"a.json"], site.files[folder+"b.json"] = titled("A"), titled("B")
	_, inChoice := Load(t.Context(), "http://127.0.0.1:1"+folder, Options{Transport: site})
	for _, err := range []error{inCheck, inChoice} {
		if err == nil || strings.Contains(err.Error(), key) {
			t.Errorf("got %v", err)
		}
	}
}

// FuzzFind takes any page, script and config. Only the site is asked, no secret shows, and the
// outcome is a document that the site has. A link at the page's start is never passed over for a guess.
func FuzzFind(f *testing.F) {
	f.Add(swaggerUI, `SwaggerUIBundle({url: "../own.json", configUrl: "config"})`, `{"urls":[{"url":"\/own.json"},{"url":"//127.0.0.1:2/own.json"}]}`)
	f.Add(`<base href="http://127.0.0.1:2/"><script id="api-reference" data-url="own.json" data-configuration="{url:'/a'}"></script>`, "", "")
	f.Add(`<link rel="service-desc" href="/own.json"><script>Redoc.init("#", {}); __redoc_state = {"spec":{"data":`+titled("Embedded")+`}}</script>`, "", "")
	f.Add(swaggerUI, `var options = {"swaggerDoc": {"openapi":"3.0.0","paths":{"$ref":"http://127.0.0.1:2/paths.json"}}}`, "urls: [{url: /own.json}]")
	f.Fuzz(func(t *testing.T, page, script, config string) {
		for _, start := range []string{"<html>", `<redoc spec-url="/own.json"></redoc>`} {
			site := &siteInMemory{files: map[string]string{
				"/ui/": start + page, "/ui/swagger-initializer.js": script, "/ui/config": config, "/own.json": titled("Linked"), "/openapi.json": titled("Usual"),
			}}
			const secret = "canary-that-no-input-has"
			api, err := Load(t.Context(), "http://me:"+secret+"@127.0.0.1:1/ui/?key="+secret, Options{Transport: site})
			for _, request := range site.requests {
				if request.URL.Scheme != "http" || request.URL.Host != "127.0.0.1:1" || request.Method != http.MethodGet {
					t.Errorf("%s %s was sent", request.Method, request.URL)
				}
			}
			if err != nil {
				if strings.Contains(err.Error(), secret) {
					t.Errorf("the error shows the secret: %v", err)
				}
				continue
			}
			foundAt, _ := url.Parse(api.FoundAt())
			if foundAt == nil || strings.Contains(api.FoundAt(), secret) {
				t.Fatalf("it was found at %s", api.FoundAt())
			}
			own, err := Parse([]byte(site.files[foundAt.Path]))
			if isEmbedded := foundAt.Path == "/ui/"; !isEmbedded && (err != nil || !bytes.Equal(own.Document(), api.Document())) {
				t.Errorf("%s does not have %s", foundAt, api.Document())
			}
			if api.Title == "Usual" && start != "<html>" && !strings.Contains(page+script+config, "openapi.json") && !strings.Contains(page+script, "configUrl") {
				t.Error("the page's link was passed over")
			}
		}
	})
}
