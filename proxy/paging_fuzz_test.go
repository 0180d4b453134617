package proxy

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// FuzzNextURL checks that no next URL takes a request off its origin, out of its operation's path or to another
// operation, or replaces the server's key. It builds each request and sends none.
func FuzzNextURL(f *testing.F) {
	const origin = "http://127.0.0.1:9"
	api, err := spec.Parse([]byte(`{"openapi":"3.1.0","paths":{
		"/rows":{"get":{"operationId":"list"}},"/rows/private":{"get":{"operationId":"private","x-mcp":false}}}}`))
	if err != nil {
		f.Fatal(err)
	}
	p, err := New(api, settings.API{Upstream: origin + "/v1?key=ours"})
	if err != nil {
		f.Fatal(err)
	}
	defer p.Close()
	for _, next := range []string{
		"?page=2", "rows/page/2", origin + "/v1/rows/2?key=theirs&a=b;key=c", "//127.0.0.1:10/v1/rows/2?a=b", "https://user@127.0.0.1:9/v1/rows?a",
		"/v1/rows/%2e%2e/other?a", "/v1/rows/./private", "/v1/rows/private", "?a#b", "?%6bey=1&_method=DELETE", "mailto:a?b",
	} {
		f.Add(next)
	}
	list := p.byName["list"]
	f.Fuzz(func(t *testing.T, next string) {
		x := &exchange{plan: list.plan.get(list.newPlan), req: &catalog.Request{PageURL: next}}
		if err := x.build(&x.out, nil); err != nil {
			t.Fatal(err)
		}
		if x.turnPage() != nil {
			return
		}
		sent, err := url.Parse(x.out.url.String())
		if err != nil {
			t.Fatal(err)
		}
		place, query := strings.ToLower(path.Clean(sent.Path)), sent.Query()
		isBelow := strings.HasPrefix(place+"/", "/v1/rows/") && place != "/v1/rows/private"
		if !strings.HasPrefix(sent.String(), origin+"/") || !isBelow || strings.Join(query["key"], ",") != "ours" || query.Has("_method") {
			t.Errorf("the request goes to %s", sent)
		}
	})
}
