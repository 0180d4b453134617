package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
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

// Request is what a call would send, with its credentials hidden.
type Request struct {
	Method string
	URL    string
	Header http.Header
	// Body has a note in place of each file that is given by its path.
	Body []byte
}

// DryRun builds the request for a call, and sends nothing. args is an object, or nil.
func (p *Proxy) DryRun(name string, args jsontext.Value) (*Request, error) {
	t := p.byName[name]
	if t == nil {
		return nil, fmt.Errorf("unknown tool %.200q%s", name, catalog.DidYouMean(name, slices.Collect(maps.Keys(p.byName))))
	}
	if args != nil && (!rawjson.IsObject(args) || rawjson.Check(args) != nil) {
		return nil, errors.New("the arguments must be a JSON object")
	}
	var o outgoing
	pl := t.plan.get(t.newPlan)
	if err := cmp.Or(pl.build(&o, args), o.checkMarker()); err != nil {
		return nil, err
	}
	return &Request{Method: o.method, URL: o.shown, Header: pl.access.ShowHeader(o.header), Body: o.shownBody()}, nil
}

func (o *outgoing) shownBody() []byte {
	if o.files == nil {
		return o.body
	}
	var shown []byte
	copied := 0
	for _, file := range o.files {
		shown = fmt.Appendf(append(shown, o.body[copied:file.Offset]...), "<%d bytes from %s>", file.Size(), file.Path)
		copied = file.Offset
	}
	return append(shown, o.body[copied:]...)
}

// Preview makes a tool a catalog.Previewer.
func (t *tool) Preview(args jsontext.Value) (requested jsontext.Value, err error) {
	r, err := t.proxy.DryRun(t.name, args)
	if err != nil {
		return nil, err
	}
	return appendTarget(nil, r.Method, r.URL), nil
}
