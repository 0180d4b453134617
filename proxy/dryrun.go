package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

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
