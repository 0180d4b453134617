package snapshot_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/proxy"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// served returns what a client can see of api: every definition, and the content of resources.
func served(t *testing.T, api *spec.API) [][]byte {
	p := must(proxy.New(api, settings.API{Upstream: "http://127.0.0.1:9", Tools: settings.ToolsAll}))(t)
	defer p.Close()
	c := catalog.New(p.Contents(), nil)
	seen := [][]byte{[]byte(c.Instructions())}
	for _, kind := range []catalog.Kind{catalog.Tools, catalog.Prompts, catalog.Resources, catalog.Templates} {
		for _, definition := range c.List(t.Context(), kind) {
			seen = append(seen, definition)
		}
	}
	uris := []string{"api://overview"}
	for _, resource := range api.Resources {
		uris = append(uris, resource.URI)
	}
	for _, tag := range api.Tags {
		uris = append(uris, "api://tags/"+url.PathEscape(tag.Name))
	}
	for _, name := range api.SchemaNames()[:min(len(api.SchemaNames()), 20)] {
		uris = append(uris, "api://schemas/"+url.PathEscape(name))
	}
	for _, uri := range uris {
		result, err := c.Call(t.Context(), catalog.Resources, &catalog.Request{Name: uri})
		seen = append(seen, fmt.Appendf(nil, "%s %v", result.JSON, err))
	}
	return seen
}

func sameServed(t *testing.T, live *spec.API) {
	want := served(t, live)
	stored := must(snapshot.Decode(must(snapshot.Encode(live))(t)))(t)
	wantServed(t, served(t, stored), want)

	// To take an overlay, a snapshot is written out as a document and read again. That must lose nothing.
	unrelated := testkit.WriteFile(t, "overlay.yaml", "overlay: 1.1.0\nactions: [{target: $, update: {x-unrelated: 1}}]")
	for _, api := range []*spec.API{stored, live} {
		overlaid := must(api.WithOverlays(t.Context(), unrelated))(t)
		wantServed(t, served(t, overlaid), want)
		if diff := cmp.Diff(modelOf(t, live), modelOf(t, overlaid)); diff != "" {
			t.Errorf("an overlay changed the model:\n%.3000s", diff)
		}
	}
}

// modelOf returns the model as lines of JSON. It leaves out the schemas, whose references may be spelled in any way.
func modelOf(t *testing.T, api *spec.API) []string {
	noSchemas := json.WithMarshalers(json.MarshalFunc(func(spec.Schema) ([]byte, error) { return []byte("true"), nil }))
	lines := []string{string(must(json.Marshal(api))(t))}
	for _, op := range api.Operations {
		lines = append(lines, string(must(json.Marshal([]any{op, op.Detail()}, noSchemas, json.Deterministic(true)))(t)))
	}
	return lines
}

func wantServed(t *testing.T, got, want [][]byte) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("the snapshot serves %d things, and the source %d", len(got), len(want))
	}
	for i := range want {
		if !bytes.Equal(got[i], want[i]) {
			t.Fatalf("the snapshot serves\n%.3000s\nand the source\n%.3000s", got[i], want[i])
		}
	}
}

func TestServesWhatItsSourceDoes(t *testing.T) {
	sameServed(t, load(t, source))
	sameServed(t, load(t, version2Source))
	sameServed(t, must(spec.Parse([]byte(`openapi: 3.2.0
paths: {/a: {get: {}}}
components: {securitySchemes: {o: {type: oauth2, flows: {
  authorizationCode: {authorizationUrl: /authorize, tokenUrl: /token, refreshUrl: /refresh, scopes: {read: ""}},
  deviceAuthorization: {deviceAuthorizationUrl: /device, tokenUrl: /token}, password: {tokenUrl: /password}}}}}`)))(t))
}

func TestSamplesServeWhatTheirSourcesDo(t *testing.T) {
	folder := testkit.Folder(t, "DUCKFLY_TEST_SPECS")
	table := csv.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(folder, "SOURCES.tsv")))(t)))
	table.Comma = '\t'
	rows := must(table.ReadAll())(t)
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			t.Parallel()
			live := load(t, filepath.Join(folder, row[0]))
			if want := must(strconv.Atoi(row[slices.Index(rows[0], "operations")]))(t); len(live.Operations) < want {
				t.Errorf("got %d operations, want %d", len(live.Operations), want)
			}
			sameServed(t, live)
		})
	}
}
