package cli

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// ringServer serves operations whose bodies refer to each other in a ring, so that each tool's schema holds them all.
func ringServer(t *testing.T, operations int) *duckfly.Server {
	var paths, schemas strings.Builder
	for i := range operations {
		fmt.Fprintf(&paths, "  /p%d: {post: {requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/S%[1]d'}}}}}}\n", i)
		fmt.Fprintf(&schemas, "    S%d: {properties: {name: {description: %s}, next: {$ref: '#/components/schemas/S%d'}}}\n", i, strings.Repeat("x", 500), (i+1)%operations)
	}
	api, err := spec.Parse([]byte("openapi: 3.1.0\npaths:\n" + paths.String() + "components:\n  schemas:\n" + schemas.String()))
	if err != nil {
		t.Fatal(err)
	}
	server, err := duckfly.New(api, settings.API{Upstream: "http://127.0.0.1:9", Tools: settings.ToolsAll}, duckfly.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server
}

func TestAVeryLongToolListIsEstimated(t *testing.T) {
	t.Parallel()
	small := ringServer(t, 20)
	if got, want := allToolsCost(t.Context(), small), toolListCost(t.Context(), small); got != want {
		t.Errorf("a short list costs %+v, want exactly %+v", got, want)
	}

	large := ringServer(t, 1500)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	cost := allToolsCost(t.Context(), large)
	runtime.ReadMemStats(&after)
	whole := 1500 * len(large.Tools()[0].Definition()) // they are all alike
	if !cost.Sampled || cost.Bytes < whole*99/100 || cost.Bytes > whole*101/100 {
		t.Errorf("got %+v for a list of %d bytes", cost, whole)
	}
	if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > whole/4 {
		t.Errorf("estimating a list of %d bytes allocated %d", whole, allocated)
	}
}
