package proxy

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/replybody"
)

const hiddenNote = "A credential in the reply was replaced by " + secret.Marker + ". A request that carries this marker is refused."

// result hides the secrets in the reply, and hands it and its buffer to the catalog's frontend.
func (x *exchange) result(ctx context.Context, r *reply) catalog.Result {
	const usualHead = 256
	failure, advice := x.hiddenFailure(ctx, r), x.advice(ctx, r)
	secrets := x.auth.Secrets()
	if r.StatusCode/100 != 2 || failure != "" {
		secrets = x.auth.ErrorSecrets()
	} else if p := x.tool.proxy; !p.succeeded.Load() && !x.gotWebPage(r) {
		p.succeeded.Store(true)
	}
	head, hidInHeader := x.appendHead(make([]byte, 0, usualHead), r.Response)

	reply := &catalog.Reply{Status: r.StatusCode}
	hidInBody := false
	switch {
	case r.isSaved:
		reply.IsSaved, reply.MediaType = true, secrets.URL(r.mediaType)
	case r.kind != catalog.FileBody:
		reply.Kind = r.kind
		reply.Body, hidInBody = secrets.Data(r.data)
	case !secrets.IsEmpty() && (secrets.Holds(r.data) || replybody.SearchArchive(bytes.NewReader(r.data), secrets.Holds)):
		failure = joinNonEmpty(" ", failure, "The file is withheld, since it holds one of the server's credentials and would break if it were edited."+x.wasReceived())
	default:
		reply.Body, reply.Kind = r.data, r.kind
		reply.MediaType = secrets.URL(r.mediaType)
		reply.URL, _, _ = strings.Cut(x.out.shown, "?")
	}
	if x.notSaved != "" && failure == "" {
		failure = x.notSaved + x.wasReceived()
	}
	if hidInHeader || hidInBody {
		r.notes = append(r.notes, hiddenNote)
	}
	head = rawjson.AppendText(head, "error", x.showMessage(failure))
	head = rawjson.AppendText(head, "hint", joinNonEmpty(" ", advice, x.retrier.GaveUp(), secrets.URL(strings.Join(r.notes, " "))))
	head = append(head, '}')
	reply.Head = head
	return catalog.Result{Reply: reply, IsError: r.StatusCode >= http.StatusBadRequest || failure != "", Buffer: r.buffer}
}

// failure is the result of a call that got no reply, or only part of one.
func (x *exchange) failure(resp *http.Response, text string) catalog.Result {
	head, _ := x.appendHead(nil, resp)
	head = rawjson.AppendText(head, "error", x.showMessage(text))
	reply := &catalog.Reply{Head: append(rawjson.AppendText(head, "hint", x.retrier.GaveUp()), '}')}
	if resp != nil {
		reply.Status = resp.StatusCode
	}
	return catalog.Result{Reply: reply, IsError: true}
}

// showMessage makes safe an error, which may quote the API.
func (x *exchange) showMessage(text string) string {
	const longest = 1000
	if text == "" {
		return ""
	}
	return shorten(x.auth.ErrorSecrets().Message(text), longest)
}

// appendHead appends the open object of a result, up to its headers. resp is nil if there was no reply.
func (x *exchange) appendHead(dst []byte, resp *http.Response) (_ []byte, hid bool) {
	dst = appendTarget(append(dst, `{"requested":`...), x.tool.op.Method, x.requested)
	if x.redirects > 0 {
		dst = appendTarget(append(dst, `,"redirected":`...), x.out.method, x.out.shown)
	}
	if repeats := x.retrier.Repeats(); repeats > 0 {
		dst = strconv.AppendInt(append(dst, `,"tries":`...), int64(repeats+1), 10)
	}
	if resp == nil {
		return dst, false
	}
	dst = strconv.AppendInt(append(dst, `,"status":`...), int64(resp.StatusCode), 10)
	names := make([]string, 0, 8)
	for name := range resp.Header {
		if isShownHeader(name) || x.tool.about.Paging.NamesHeader(name) || x.out.method == http.MethodHead && (name == "Content-Length" || name == "Content-Type") {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return dst, false
	}
	slices.Sort(names)
	secrets := x.auth.URLSecrets()
	if resp.StatusCode >= http.StatusBadRequest {
		secrets = x.auth.ErrorSecrets()
	}
	dst = append(dst, `,"headers":{`...)
	for _, name := range names {
		value, changed := secrets.Header(name, strings.Join(resp.Header[name], ", "))
		dst, hid = rawjson.AppendText(dst, strings.ToLower(name), value), hid || changed
	}
	return append(dst, '}'), hid
}

func appendTarget(dst []byte, method, url string) []byte {
	dst = rawjson.AppendString(append(dst, `{"method":`...), method)
	return append(rawjson.AppendString(append(dst, `,"url":`...), url), '}')
}

// isShownHeader picks the headers about paging, location, versions, rate limits and warnings. name is canonical.
func isShownHeader(name string) bool {
	switch name {
	case "Date", "Content-Type", "Content-Length":
		return false
	case "Link", "Etag", "Last-Modified", "Retry-After", "Content-Range", "Content-Disposition", "Allow", "Www-Authenticate", "Azure-Asyncoperation":
		return true
	}
	for word := range strings.SplitSeq(name, "-") {
		switch word {
		case "Location", "Ratelimit", "Limit", "Page", "Pages", "Perpage", "Paging", "Pagination", "Total", "Totalpages", "Totalcount",
			"Count", "Cursor", "Offset", "Next", "Prev", "Continuation", "Continuationtoken", "More", "Hasmore",
			"Warning", "Warnings", "Warn", "Deprecation", "Deprecated", "Sunset":
			return true
		}
	}
	return false
}
