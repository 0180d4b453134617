package proxy_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

func getting() string { return operation("get", "/x", "") }

func TestResultShape(t *testing.T) {
	f := newFixture(t, getting(), settings.API{}, answering(200, "{\n \"z\": 1.0,\n \"a\": \"<é>\\n\"\n}\n", "Content-Type", "application/json",
		"ETag", `"v1"`, "X-RateLimit-Remaining", "9", "X-Next-Page", "2", "CF-IPCountry", "PT", "Server", "s"))
	expect(t, "text", f.call("op", "").Text(), `{"requested":{"method":"GET","url":"`+f.server.URL+`/x"},"status":200,`+
		`"headers":{"etag":"\"v1\"","x-next-page":"2","x-ratelimit-remaining":"9"},"body":{"z":1.0,"a":"<é>\n"}}`)
}

func TestTextReplies(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", "", ""},
		{"application/json", "\uFEFF[1]", `[1]`},
		{"application/json", "\xff\xfe[\x001\x00]\x00", `[1]`},
		{"application/json", "<html>", `"<html>"`},
		{"application/json", "[\"\xff\"]", "[\"\uFFFD\"]"},
		{"application/json", strings.Repeat("[", 501) + strings.Repeat("]", 501), `"` + strings.Repeat("[", 501) + strings.Repeat("]", 501) + `"`},
		{"application/problem+json; charset=ISO-8859-1", "[\"caf\xe9\"]", `["café"]`},
		{"text/plain", `{"a": 1}`, `{"a":1}`},
		{"text/plain", `007`, `"007"`},
		{`text/csv; charset="Shift_JIS"`, "\x93\xfa\x96\x7b", `"日本"`},
		{"text/plain; charset=utf-16", "\xfe\xff\x00h\x00i", `"hi"`},
		{"text/plain; charset=nonsense", "é", `"é"`},
		{"image/svg+xml", "<svg/>", `"<svg/>"`},
		{"application/octet-stream", "# é\n", `"# é\n"`},
		{"application/octet-stream", "BMW,Audi", `"BMW,Audi"`},
		{"application/octet-stream", "ID3,name", `"ID3,name"`},
		{"application/octet-stream", "OTTO was here", `"OTTO was here"`},
		{"application/x-ndjson", "{}\n", `"{}\n"`},
		{"", `[1]`, `[1]`},
	} {
		result := newFixture(t, getting(), settings.API{}, answering(200, c.body, "Content-Type", c.contentType)).call("op", "")
		expect(t, c.contentType+" "+c.body, result.field("body"), c.want)
	}
}

func TestAFileAskedForAsTextKeepsItsLayout(t *testing.T) {
	f := newFixture(t, operation("get", "/x", `"responses":{"200":{"content":{"text/plain":{}}}}`), settings.API{}, answering(200, "{ }\n", "Content-Type", "text/plain"))
	expect(t, "body", f.call("op", "").field("body"), `"{ }\n"`)
}

func TestBinaryReplies(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00"
	for _, c := range []struct{ contentType, body, block string }{
		{"audio/mpeg", "\xff\xfb", "audio"},
		{"application/octet-stream", png, "image"},
		{"application/pdf", "%PDF-1.4 plain", "resource"},
		{"", "\x00\x01", "resource"},
	} {
		result := newFixture(t, getting(), settings.API{}, answering(200, c.body, "Content-Type", c.contentType)).call("op", `{"_jq":"."}`)
		block := result.Content[len(result.Content)-1]
		expect(t, c.contentType, block.Type+" "+string(block.Data)+string(block.Resource.Blob), c.block+" "+c.body)
		expectParts(t, result.Text(), []string{`"file":{"contentType"`, "jqError"}, []string{`"body"`})
	}
}

func TestJQ(t *testing.T) {
	f := newFixture(t, getting(), settings.API{}, answering(200, `{"a":1}`))
	result := f.call("op", `{"_jq":".a[0]"}`)
	if result.IsError || result.field("body") != `{"a":1}` || result.field("jqError") == "" {
		t.Errorf("a filter that fails gave %s", result.Text())
	}
	expect(t, "empty filter", f.call("op", `{"_jq":""}`).field("body"), `{"a":1}`)
	failing := newFixture(t, getting(), settings.API{}, answering(400, `{"why":1}`))
	expect(t, "an error is not filtered", failing.call("op", `{"_jq":".a"}`).field("body"), `{"why":1}`)
}

func TestResultBudget(t *testing.T) {
	for _, body := range []string{`[` + strings.Repeat(`{"id":"\"é\""},`, 300) + `1]`, strings.Repeat("a \"line\"\n", 300)} {
		whole := len(newFixture(t, getting(), settings.API{}, answering(200, body)).call("op", "").Text())
		for limit, cut := range map[int]bool{whole: false, whole - 1: true, 1000: true} {
			result := newFixture(t, getting(), settings.API{MaxResultBytes: limit}, answering(200, body)).call("op", "")
			if len(result.Text()) > limit || (result.field("truncated") != "") != cut {
				t.Errorf("limit %d of %d gave %d bytes: %.300s", limit, whole, len(result.Text()), result.Text())
			}
		}
	}
}

func TestReplyLimit(t *testing.T) {
	const limit = 64 << 20
	mebibyte := gzipped(strings.Repeat(" ", 1<<20)) // gzip members follow one another
	for extra, fits := range map[string]bool{"": true, gzipped(" "): false} {
		body := gzipped("1"+strings.Repeat(" ", 1<<20-1)) + strings.Repeat(mebibyte, limit>>20-1) + extra
		result := newFixture(t, getting(), settings.API{}, answering(200, body, "Content-Type", "application/json", "Content-Encoding", "gzip")).call("op", "")
		if fits != (result.field("body") == "1") || fits == strings.Contains(result.field("error"), "64 MiB") {
			t.Errorf("fits=%t: %.300s", fits, result.Text())
		}
	}
	announced := newFixture(t, getting(), settings.API{}, answering(200, "", "Content-Length", "67108865")).call("op", "")
	expectParts(t, announced.Text(), []string{"64 MiB"}, nil)
}

func TestHalfAReplyIsAnError(t *testing.T) {
	result := newFixture(t, operation("post", "/x", ""), settings.API{}, answering(201, "[1]", "Content-Length", "9")).call("op", "")
	expect(t, "isError", result.IsError, true)
	expectParts(t, result.Text(), []string{`"status":201`, "did receive"}, []string{`"body"`})
}

// stalling sends start, if there is any, and then waits for the request to be aborted.
func stalling(contentType, start string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if start != "" {
			w.Header().Set("Content-Type", contentType)
			_, _ = io.WriteString(w, start)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		contentType, start, body string
		isError                  bool
	}{
		{"", "", "", true},
		{"application/json", "[1,", "", true},
		{"text/event-stream", "data: 1\n\ndata: ha", `"data: 1\n\n"`, false},
	} {
		t.Run(c.contentType, func(t *testing.T) {
			t.Parallel()
			result := newFixture(t, getting(), settings.API{Timeout: time.Second}, stalling(c.contentType, c.start)).call("op", "")
			expect(t, "isError", result.IsError, c.isError)
			expect(t, "body", result.field("body"), c.body)
			expectParts(t, result.Text(), []string{"1s (--timeout)"}, nil)
		})
	}
}

func TestCancellingAbortsTheRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	aborted := make(chan struct{})
	f := newFixture(t, getting(), settings.API{}, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
		close(aborted)
	})
	result, _ := f.catalog.Call(ctx, catalog.Tools, &catalog.Request{Name: "op"})
	<-aborted
	expectParts(t, string(result.JSON), []string{"cancelled"}, nil)
}

type smallBudget struct{ left int }

func (b *smallBudget) Reserve(bytes int) error {
	if b.left -= bytes; b.left < 0 {
		return errors.New("the server is full")
	}
	return nil
}

func TestRepliesAreReadWithinTheBudget(t *testing.T) {
	f := newFixture(t, getting(), settings.API{}, answering(200, strings.Repeat("x", 100_000)))
	expectParts(t, f.send(&catalog.Request{Name: "op", Budget: &smallBudget{50_000}}).Text(), []string{"the server is full"}, nil)
	expect(t, "isError with room", f.send(&catalog.Request{Name: "op", Budget: &smallBudget{1 << 20}}).IsError, false)
}

func FuzzReply(f *testing.F) {
	f.Add("application/json", `{"key":"s3cr\u0065t/canary+1"}`)
	f.Add("text/plain; charset=utf-16", "\xff\xfea\x00")
	f.Add("image/png", "s3cret/canary+1")
	var answer atomic.Pointer[http.HandlerFunc]
	api := newFixture(f, getting(), settings.API{MaxResultBytes: 1000, Headers: http.Header{"X-Key": {"s3cret/canary+1"}}},
		func(w http.ResponseWriter, r *http.Request) { (*answer.Load())(w, r) })
	f.Fuzz(func(t *testing.T, contentType, body string) {
		answer.Store(new(answering(200, body, "Content-Type", contentType)))
		api.t = t
		text := api.call("op", "").Text()
		api.take()
		if !json.Valid([]byte(text)) || strings.Contains(text, "s3cret/canary+1") {
			t.Fatal(text)
		}
	})
}
