package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/proxy"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

func posting(content string) string {
	return operation("post", "/x", `"requestBody":{"content":{`+content+`}}`)
}

func TestBodies(t *testing.T) {
	const (
		form    = "application/x-www-form-urlencoded"
		object  = `{"schema":{"type":"object"}}`
		patches = `"application/json-patch+json":` + object + `,"application/merge-patch+json":` + object
	)
	for _, c := range []struct{ name, content, body, wantType, want string }{
		{"JSON goes as it came", `"application/json":{}`, `{"b": 1.0, "a":"\u00e9"}`, "application/json", `{"b": 1.0, "a":"\u00e9"}`},
		{"JSON is preferred", `"application/xml":{},"text/json":{},"` + form + `":{},"application/json":{}`, `{}`, "application/json", `{}`},
		{"a string where one may stand", `"application/json":{"schema":{"type":"string"}}`, `"{}"`, "application/json", `"{}"`},
		{"any type with a schema", `"*/*":` + object, `{}`, "application/json", `{}`},
		{"a JSON range", `"application/*+json":{}`, `{}`, "application/json", `{}`},
		{"object as merge patch", patches, `{"a":1}`, "application/merge-patch+json", `{"a":1}`},
		{"array as JSON Patch", patches, `[{"op":"x"}]`, "application/json-patch+json", `[{"op":"x"}]`},
		{"text beside JSON", `"application/json":` + object + `,"application/xml":{}`, `"<a/>"`, "application/xml", `<a/>`},
		{"file beside JSON", `"application/json":` + object + `,"application/zip":{}`, `{"base64":"aGk"}`, "application/zip", `hi`},
		{"lines of JSON", `"application/x-ndjson":` + object, `[{"a": 1},2]`, "application/x-ndjson", "{\"a\":1}\n2\n"},
		{"YAML from an object", `"application/yaml":` + object, `{"a":1}`, "application/yaml", `{"a":1}`},
		{"form defaults", `"` + form + `":{}`, `{"a":[1,2],"o":{"k":1},"n":null,"e":[],"s":"a+b&c"}`, form, `a=1&a=2&o=%7B%22k%22%3A1%7D&s=a%2Bb%26c`},
		{"form styles", `"` + form + `":{"encoding":{"a":{"explode":false},"j":{"contentType":"application/json"},"e":{"style":"deepObject"},"m":{"style":"deepObject"}}}`,
			`{"a":[1,2],"j":[1],"e":[],"m":{}}`, form, `a=1,2&j=%5B1%5D&e=`},
		{"the file's own type", `"image/*":{}`, `{"contentType":"image/webp","base64":"_-8="}`, "image/webp", "\xff\xef"},
		{"a type from the name", `"image/*":{}`, `{"filename":"a.png","text":"x"}`, "image/png", "x"},
		{"an empty file", `"application/octet-stream":{}`, `{"text":""}`, "application/octet-stream", ""},
	} {
		r := newFixture(t, posting(c.content), settings.API{}, nil).sent("op", `{"body":`+c.body+`}`)
		expect(t, c.name, r.Header.Get("Content-Type")+" "+r.body, c.wantType+" "+c.want)
	}
}

const upload = `"multipart/form-data":{"schema":{"type":"object","properties":{"title":{"type":"string"},"meta":{"type":"object"},
	"files":{"type":"array","items":{"type":"string","format":"binary"}},"logo":{"type":"string","format":"binary"}}},
	"encoding":{"logo":{"contentType":"image/png"},"ids":{"explode":false},"deep":{"style":"deepObject"}}}`

func TestMultipart(t *testing.T) {
	r := newFixture(t, posting(upload), settings.API{}, nil).sent("op", `{"body":{
		"files":[{"filename":"é \"1\".json","text":"{}","contentType":"text/x"},{"base64":"AP8="}],"logo":"{\"text\":\"x\"}",
		"title":"a\r\nb","meta":{"text":"t","filename":"f"},"tags":["a",1],"ids":[1,"x y"],"deep":{"a":[true]},"none":null}}`)
	expect(t, "parts", fmt.Sprintf("%q", readParts(t, r)), fmt.Sprintf("%q", []receivedPart{
		{"title", "", "", "a\r\nb"},
		{"meta", "", "application/json", `{"text":"t","filename":"f"}`},
		{"tags", "", "", "a"}, {"tags", "", "", "1"},
		{"ids", "", "", "1,x y"},
		{"deep[a][0]", "", "", "true"},
		{"files", `é "1".json`, "text/x", "{}"}, {"files", "files", "application/octet-stream", "\x00\xff"},
		{"logo", "logo", "image/png", "x"},
	}))
}

func TestMultipartIsChosenForAFile(t *testing.T) {
	f := newFixture(t, posting(`"application/json":{"schema":{"properties":{"title":{}}}},`+upload), settings.API{}, nil)
	expectParts(t, f.definition("op"), []string{"logo", "base64"}, nil)
	expect(t, "without a file", f.sent("op", `{"body":{"title":"t"}}`).body, `{"title":"t"}`)
	expect(t, "with one", len(readParts(t, f.sent("op", `{"body":{"title":"t","logo":{"text":"x"}}}`))), 2)
}

func TestBadBodiesAreRefused(t *testing.T) {
	f := newFixture(t, posting(upload), settings.API{}, nil)
	for logo, want := range map[string]string{
		`"testdata/calls.jsonl"`:                   "not a bare name",
		`{"path":"testdata/calls.jsonl"}`:          "--files",
		`{"base64":"not base64!"}`:                 "not base64",
		`{"base64":"AA==","text":"x"}`:             "give one",
		`{"text":"x","filename":"a\r\nX: 1"}`:      "line break",
		`{"text":"x","contentType":"a/b\r\nX: 1"}`: "media type",
	} {
		f.refused("op", `{"body":{"logo":`+logo+`}}`, "logo", want)
	}
	f.refused("op", `{"body":[1]}`, "must be an object")
	newFixture(t, posting(`"application/xml":{}`), settings.API{}, nil).refused("op", `{"body":{"a":1}}`, "must be a string")
}

// Bodies are built in recycled buffers, and other calls run between a redirect and the second request.
func TestABodyThatIsSentAgainIsStillItsOwn(t *testing.T) {
	var f *fixture
	f = newFixture(t, posting(`"application/x-www-form-urlencoded":{}`), settings.API{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/x" && r.FormValue("call") == "first" {
			for range 4 {
				f.call("op", `{"body":{"call":"other"}}`)
			}
			http.Redirect(w, r, "/again", http.StatusTemporaryRedirect)
		}
	})
	for range 10 {
		f.call("op", `{"body":{"call":"first"}}`)
		seen := f.take()
		last := seen[len(seen)-1]
		expect(t, "the last request", last.URL.Path+" "+last.body, "/again call=first")
	}
}

func TestRequestLimit(t *testing.T) {
	name := strings.Repeat("k", 1<<20) // it repeats for each item
	for content, field := range map[string]string{
		`"application/x-www-form-urlencoded":{"encoding":{"d":{"style":"deepObject"}}}`: `"d":{"` + name + `":[%s]}`,
		`"application/x-www-form-urlencoded":{}`:                                        `"` + name + `":[%s]`,
		`"multipart/form-data":{}`:                                                      `"` + name + `":[%s]`,
	} {
		p := mustProxy(t, parseAPI(t, posting(content)), settings.API{Upstream: "http://127.0.0.1:9"})
		for items, fits := range map[int]bool{63: true, 64: false, 100_000: false} {
			args := `{"body":{` + fmt.Sprintf(field, strings.Repeat("1,", items-1)+"1") + `}}`
			if _, err := p.DryRun("op", []byte(args)); (err == nil) != fits || !fits && !strings.Contains(err.Error(), "64 MiB") {
				t.Errorf("%s with %d items: %v", content, items, err)
			}
		}
	}
}

func FuzzBody(f *testing.F) {
	f.Add(`{"logo":{"base64":"AA"},"deep":{"a":[1e3,null]},"ids":[{}],"":""}`)
	f.Add(`"[1]"`)
	var proxies []*proxy.Proxy
	for _, content := range []string{
		upload, strings.Replace(upload, "multipart/form-data", "application/x-www-form-urlencoded", 1), `"application/x-ndjson":{},"image/*":{}`,
		`"application/xml":{"schema":{"properties":{"ids":{"items":{"type":"integer"},"xml":{"wrapped":true}},"logo":{"xml":{"attribute":true}}}}}`,
		`"multipart/mixed":{"itemSchema":{},"prefixEncoding":[{"contentType":"text/xml"}],"itemEncoding":{"contentType":"multipart/mixed"}}`,
	} {
		proxies = append(proxies, mustProxy(f, parseAPI(f, posting(content)), settings.API{Upstream: "http://127.0.0.1:9"}))
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, p := range proxies {
			r, err := p.DryRun("op", []byte(`{"body":`+body+`}`))
			if err != nil {
				continue
			}
			if contentType := r.Header.Get("Content-Type"); strings.HasPrefix(contentType, "multipart/form-data; ") {
				readParts(t, received{&http.Request{Header: r.Header}, string(r.Body)})
			} else if contentType == "application/x-www-form-urlencoded" && strings.Count(string(r.Body), "&") < 1000 {
				sortedPairs(t, string(r.Body))
			}
		}
	})
}
