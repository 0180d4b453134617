package request_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/request"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/toolschema"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// tool is the first operation of a document.
type tool struct {
	*request.Builder
	t testing.TB
}

// newTool takes the document's paths and any other top-level fields, as YAML. The operations after
// the first are excluded. configured holds the value of each header that the server sets.
func newTool(t testing.TB, document string, configured map[string]string) tool {
	t.Helper()
	api, err := spec.Parse([]byte("openapi: 3.2.0\n" + strings.ReplaceAll(document, "@", "#/components/schemas/")))
	if err != nil {
		t.Fatal(err)
	}
	op := api.Operations[0]
	in := request.ReadInputs(op, request.Config{
		Schemas:    toolschema.New(api),
		Configured: func(_ spec.Location, name string) bool { return configured[name] != "" },
		OnlyReads:  op.Method == http.MethodGet,
	})
	return tool{request.NewBuilder(in, request.Options{ContentType: configured["Content-Type"], Excluded: api.Operations[1:]}), t}
}

// operation returns a tool for one operation. route is like "get /a".
func operation(t *testing.T, route, fields string) tool {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	return newTool(t, fmt.Sprintf("paths: {%q: {%s: {%s}}}", path, method, fields), nil)
}

func withBody(t *testing.T, method, content string) tool {
	t.Helper()
	return operation(t, method+" /x", "requestBody: {content: {"+content+"}}")
}

func (o tool) build(args string) request.Request {
	o.t.Helper()
	r, err := o.Build([]byte(args))
	if err != nil {
		o.t.Errorf("%s: %v", args, err)
	}
	return r
}

// sends compares the request with want: its target, then any headers, cookies, media type and body.
func (o tool) sends(args, want string) {
	o.t.Helper()
	r := o.build(args)
	got := strings.TrimSuffix(fmt.Sprintf("%s?%s", r.Path, r.Query), "?")
	for _, header := range r.Header {
		got += " " + header.Name + ":" + header.Value
	}
	for _, part := range []string{string(r.Cookie), r.ContentType, string(r.Body)} {
		if part != "" {
			got += " " + part
		}
	}
	if got != want {
		o.t.Errorf("%s:\n got %q\nwant %q", args, got, want)
	}
}

func (o tool) refuses(args string, reasons ...string) {
	o.t.Helper()
	r, err := o.Build([]byte(args))
	if err == nil {
		o.t.Errorf("%s gave %s %s %q", args, r.Path, r.Query, r.Body)
		return
	}
	for _, reason := range reasons {
		if !strings.Contains(err.Error(), reason) {
			o.t.Errorf("%s: no %q in: %v", args, reason, err)
		}
	}
}

// shows checks the input schema for each text, or for its absence if it starts with "!".
func (o tool) shows(texts ...string) {
	o.t.Helper()
	schema := string(o.Schemas.Input(o.Describe()))
	for _, text := range texts {
		wanted, absent := strings.CutPrefix(text, "!")
		if strings.Contains(schema, wanted) == absent {
			o.t.Errorf("want %s of %s", text, schema)
		}
	}
}
