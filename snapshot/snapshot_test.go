package snapshot_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

const (
	source = "testdata/source/api.yaml"
	// version1 was written by the first release. Never regenerate it: add another beside it.
	version1 = "testdata/version1.json"
	// version2 is never regenerated either.
	version2       = "testdata/version2.json"
	version2Source = "testdata/source/version2.yaml"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func load(tb testing.TB, location string) *spec.API {
	tb.Helper()
	return must(spec.Load(tb.Context(), location, spec.Options{}))(tb)
}

func TestVersion1OpensWhole(t *testing.T) {
	api := must(snapshot.Read(version1))(t)
	// Both are written in today's format, so this holds when the format moves on.
	// The warnings come last, and their wording may change.
	model := func(api *spec.API) []byte {
		before, _, _ := bytes.Cut(must(snapshot.Encode(api))(t), []byte(`"warnings"`))
		return before
	}
	if got, want := model(api), model(load(t, source)); !bytes.Equal(got, want) {
		t.Errorf("the fixture opens as\n%s\nand its source gives\n%s", got, want)
	}

	put := api.Operations[1]
	upload, _ := put.Detail().Body.Media[0].Schema.Resolve("parts/upload.yaml#")
	image, _ := upload.Schema.Resolve("parts/upload.yaml#/$defs/image")
	book, _ := api.Schema("Book")
	atlas, _ := book.Schema.ResolveMapping("Atlas")
	got := string(must(json.Marshal([]any{
		put.Servers[0].URL, put.PathServers[0].URL, put.Detail().Parameters[0].Schema, put.Detail().Security, api.Operations[2].String(),
		image.Schema, atlas.Name, api.Resources[1].Blob, api.Prompts[0].Messages, len(api.Warnings()),
	}))(t))
	want := `["https://write.example.com/v1","https://books.example.com/v1",{"type":"integer","maximum":18446744073709551615},` +
		`[[{"scheme":"oauth","scopes":["write"]},{"scheme":"basic"}],[]],"QUERY /search?beta=true#full",` +
		`{"type":"string","format":"binary"},"Atlas","AP8=",[{"role":"user","text":"Find a {{mood}} book."}],2]`
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestVersion2OpensWhole(t *testing.T) {
	api := must(snapshot.Read(version2))(t)
	if got, want := must(snapshot.Encode(api))(t), must(snapshot.Encode(load(t, version2Source)))(t); !bytes.Equal(got, want) {
		t.Errorf("the fixture opens as\n%s\nand its source gives\n%s", got, want)
	}
	parts := api.Operations[2].Detail().Body.Media[0]
	got := fmt.Sprintln(api.Operations[0].ReadOnly, api.Operations[1].Hidden, parts.PrefixEncoding[0].ItemEncoding.ContentType, parts.ItemEncoding.ContentType)
	if want := "true true text/plain image/png\n"; got != want {
		t.Errorf("got %s", got)
	}
}

// A release that reads only version 1 would serve a hidden operation, and can safely open the rest.
func TestOnlyARestrictionNeedsVersion2(t *testing.T) {
	for mark, want := range map[string]string{"x-mcp: false": `"formatVersion": 2`, "x-mcp-read-only: true": `"formatVersion": 1`} {
		api := must(spec.Parse([]byte("openapi: 3.1.0\npaths: {/a: {post: {" + mark + "}}}")))(t)
		if data := must(snapshot.Encode(api))(t); !bytes.Contains(data, []byte(want)) {
			t.Errorf("%s gives\n%s", mark, data)
		}
	}
}

func TestWhatRestrictsACallSurvives(t *testing.T) {
	data := must(snapshot.Encode(must(spec.Parse([]byte("openapi: 3.1.0\npaths: {/a: {get: {x-mcp-read-only: false, parameters: [{$ref: '#/gone'}]}}}")))(t)))(t)
	op := must(snapshot.Decode(data))(t).Operations[0]
	if !op.Writes || !op.Detail().Incomplete || !bytes.Contains(data, []byte(`"formatVersion": 2`)) {
		t.Errorf("got\n%s", data)
	}
}

func TestSameBytesWhereverTheSourceIs(t *testing.T) {
	want := must(snapshot.Encode(load(t, source)))(t)
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(filepath.Dir(source))); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(copied)))
	defer server.Close()
	for _, location := range []string{filepath.Join(copied, "api.yaml"), server.URL + "/api.yaml"} {
		if got := must(snapshot.Encode(load(t, location)))(t); !bytes.Equal(got, want) {
			t.Errorf("%s gives\n%s", location, got)
		}
	}
}

// guardedSite serves a document of two files, the second with the given status.
func guardedSite(t *testing.T, status *atomic.Int32) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/part" {
			w.WriteHeader(int(status.Load()))
			fmt.Fprint(w, "type: string")
			return
		}
		fmt.Fprint(w, `{"openapi":"3.0.0","servers":[{"url":"/v1"},{"url":"https://me:canary@example.com"}],"components":{"schemas":{"A":{"$ref":"part?key=canary"}}}}`)
	}))
	t.Cleanup(server.Close)
	return "http://me:canary@" + server.Listener.Addr().String() + "/api?key=canary"
}

func TestNoCredentials(t *testing.T) {
	var status atomic.Int32
	status.Store(http.StatusOK)
	api := must(spec.Load(t.Context(), guardedSite(t, &status), spec.Options{Header: http.Header{"X-Key": {"canary"}}}))(t)
	if data := must(snapshot.Encode(api))(t); bytes.Contains(data, []byte("canary")) {
		t.Errorf("the snapshot holds a secret:\n%s", data)
	}
}

func TestFailedDownloadLeavesTheOlderSnapshot(t *testing.T) {
	var status atomic.Int32
	location, path := guardedSite(t, &status), testkit.WriteFile(t, "snapshot.json", "older")
	status.Store(http.StatusServiceUnavailable)
	if err := snapshot.Write(path, load(t, location)); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("got %v", err)
	}
	if got := must(os.ReadFile(path))(t); string(got) != "older" {
		t.Errorf("the file now holds %s", got)
	}
	// A file that is not there is a flaw of the document, and trying again would not help.
	status.Store(http.StatusNotFound)
	if err := snapshot.Write(path, load(t, location)); err != nil {
		t.Fatal(err)
	}
	must(snapshot.Read(path))(t)
}

func TestRefusals(t *testing.T) {
	whole := string(must(os.ReadFile(version1))(t))
	for input, want := range map[string]string{
		"":                                     "it is empty",
		"openapi: 3.0.0":                       "an OpenAPI document",
		`{"swagger":"2.0"}`:                    "an OpenAPI document",
		"<html>":                               "not a snapshot",
		`{"formatVersion":3,"operations":[7]}`: "formatVersion 3, and this program reads up to 2; upgrade",
		`{"formatVersion":"x"}`:                "not a version",
		`{"formatVersion":1}`:                  "damaged",
		whole[:len(whole)/2]:                   "invalid JSON at line",
		strings.Replace(whole, `"method"`, `"verb"`, 1): "operation 1 lacks",
		strings.Replace(whole, `"GET"`, `"GET "`, 1):    "lacks a valid method",
	} {
		if _, err := snapshot.Decode([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", input, err, want)
		}
	}
	if _, err := snapshot.Read(filepath.Join(t.TempDir(), "gone.json")); err == nil || !strings.Contains(err.Error(), "save a source as a snapshot") {
		t.Errorf("got %v", err)
	}
}

func TestSavedAgainByAnEditor(t *testing.T) {
	whole := must(os.ReadFile(version1))(t)
	want := must(snapshot.Encode(must(snapshot.Decode(whole))(t)))(t)
	saved := append([]byte("\uFEFF"), bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n"))...)
	if got := must(snapshot.Encode(must(snapshot.Decode(saved))(t)))(t); !bytes.Equal(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func BenchmarkDecode(b *testing.B) {
	data := must(snapshot.Encode(load(b, filepath.Join(testkit.Folder(b, "DUCKFLY_TEST_SPECS"), "real", "stripe-api.yaml"))))(b)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		must(snapshot.Decode(data))(b)
	}
}

// FuzzSnapshot takes its input as a snapshot or as a document. Whatever opens must save, open again and save the same.
func FuzzSnapshot(f *testing.F) {
	f.Add(must(os.ReadFile(version1))(f))
	f.Add(must(os.ReadFile(source))(f))
	f.Add(must(os.ReadFile(version2Source))(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if api, err := snapshot.Decode(data); err == nil {
			api.ReadAll()
		}
		api, err := spec.Parse(data)
		if err != nil {
			return
		}
		first := must(snapshot.Encode(api))(t)
		if second := must(snapshot.Encode(must(snapshot.Decode(first))(t)))(t); !bytes.Equal(first, second) {
			t.Errorf("first\n%s\nthen\n%s", first, second)
		}
	})
}
