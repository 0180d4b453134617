package proxy

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/mediatype"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/request"
)

// outgoing is the request of one call.
type outgoing struct {
	method string
	url    url.URL
	shown  string // url, with its credentials hidden
	host   string
	body   []byte
	pooled *buffer.Buffer   // holds the body that was built, or is nil
	files  []request.Insert // go into body as it is sent

	header      http.Header
	ownsHeader  bool // or else it is the plan's
	expectsJSON bool
}

func (o *outgoing) setHeader(name, value string) {
	if !o.ownsHeader {
		o.header, o.ownsHeader = maps.Clone(o.header), true
	}
	o.header.Set(name, value)
}

// build makes the request for a call. Its errors are for the model to read.
func (pl *plan) build(o *outgoing, args jsontext.Value) error {
	r, err := pl.builder.Build(args)
	if err := cmp.Or(err, pl.baseErr); err != nil {
		return err
	}
	*o = outgoing{method: pl.tool.op.Method, host: pl.host, header: pl.header, body: r.Body, pooled: r.Buffer, files: r.Files, expectsJSON: pl.expectsJSON}
	if o.files != nil {
		o.body = bytes.Clone(o.body) // net/http may still read it after the call has ended
	}
	for _, header := range r.Header {
		o.setHeader(header.Name, header.Value)
		if header.Name == "Accept" {
			o.expectsJSON = asksForJSON(header.Value)
		}
	}
	if len(r.Cookie) > 0 {
		o.setHeader("Cookie", joinNonEmpty("; ", pl.header.Get("Cookie"), string(r.Cookie)))
	}
	// A configured type stands, except where it would lose the boundary.
	if r.ContentType != "" && (pl.header["Content-Type"] == nil || mediatype.IsMultipart(r.ContentType)) {
		o.setHeader("Content-Type", r.ContentType)
	}
	return pl.setURL(o, r.Path, r.Query)
}

func (pl *plan) setURL(o *outgoing, path, query []byte) error {
	text := joinURL(pl.prefix, path, query, pl.access.Query)
	o.shown = text
	if pl.access.Query != "" || pl.shownPrefix != pl.prefix {
		o.shown = joinURL(pl.shownPrefix, path, query, pl.access.ShownQuery)
	}
	pathStart, pathEnd := len(pl.base.Scheme)+len("://")+len(pl.base.Host), len(pl.prefix)+len(path)
	o.url = url.URL{Scheme: pl.base.Scheme, Host: pl.base.Host, RawPath: text[pathStart:pathEnd], RawQuery: strings.TrimPrefix(text[pathEnd:], "?")}
	var err error
	o.url.Path, err = url.PathUnescape(o.url.RawPath)
	return err
}

// joinURL ends the query with the pairs that the server's settings add.
func joinURL(prefix string, path, query []byte, configured string) string {
	switch {
	case len(query) == 0 && configured == "":
		return prefix + string(path)
	case len(query) == 0 || configured == "":
		return prefix + string(path) + "?" + string(query) + configured
	}
	return prefix + string(path) + "?" + string(query) + "&" + configured
}

// joinQuery joins the pairs of a query that the API gave, and escapes only what a URL cannot hold.
func joinQuery(pairs []string) string {
	return string(request.EscapeExcept(nil, []byte(strings.Join(pairs, "&")), "/?:@!$&'()*+,;=%[]"))
}
