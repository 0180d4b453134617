package client_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

func TestCursorsAreOpaque(t *testing.T) {
	t.Parallel()
	page := func(name, cursor string) string {
		return `{"tools":[{"name":"` + name + `"}],"nextCursor":` + cursor + `}`
	}
	for _, c := range []struct {
		name  string
		pages []string // in the order they are asked for; an empty one is refused
		want  string
	}{
		{"an empty cursor leads on", []string{page("a", `""`), page("b", "null")}, "a b"},
		{"one cursor for every page", []string{page("a", `"next"`), page("b", `"next"`), page("c", "null")}, "a b c"},
		{"an empty page in between", []string{page("a", `"1"`), `{"tools":[],"nextCursor":"2"}`, page("b", "null")}, "a b"},
		{"an empty cursor starts again", []string{page("a", `"1"`), page("b", `""`), page("a", `"1"`)}, "a b"},
		{"an empty cursor is refused", []string{page("a", `""`), ""}, "a"},
		{"another cursor is refused", []string{page("a", `"1"`), ""}, "refused tools/list: no"},
	} {
		pages := make(chan string, len(c.pages))
		for _, text := range c.pages {
			pages <- text
		}
		close(pages)
		url := mock(t, true, `{"tools":{}}`, func(r *request) {
			if isFirst := len(pages) == len(c.pages); isFirst != (r.Params.Cursor == nil) {
				t.Errorf("%s: got the cursor %v", c.name, r.Params.Cursor)
			}
			if text := <-pages; text != "" {
				r.result(text)
			} else {
				r.fail(-32601)
			}
		})
		if got := toolNames(t, dial(t, url, options())); got != c.want || len(pages) > 0 {
			t.Errorf("%s: got %q, with %d pages unread", c.name, got, len(pages))
		}
	}
}

func TestListGoesStaleAfterItsTTL(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		ttl         string
		listChanged bool
		goesStale   bool
	}{
		{"0", false, true}, {"-5", false, true}, {"1", false, true}, {"1", true, true},
		{"0", true, false}, {"3600000", false, false}, {"1e300", false, false}, {"null", false, false},
	} {
		url := mock(t, true, fmt.Sprintf(`{"tools":{"listChanged":%t}}`, c.listChanged), func(r *request) {
			if r.Params.Cursor == nil {
				r.result(`{"tools":[],"nextCursor":"1","ttlMs":` + c.ttl + `}`)
			} else {
				r.result(`{"tools":[],"ttlMs":7200000}`)
			}
		})
		connection := dial(t, url, options())
		toolNames(t, connection)
		if c.goesStale {
			testkit.Eventually(t, fmt.Sprintf("%+v is stale", c), func() bool { return connection.IsStale(catalog.Tools) })
		} else if connection.IsStale(catalog.Tools) {
			t.Errorf("%+v is stale", c)
		}
	}
}

func TestInvalidHeaderAnnotations(t *testing.T) {
	t.Parallel()
	const marked = `{"type":"string","x-mcp-header":"A"}`
	var tools []string
	for _, tool := range [][2]string{
		{"nested", `{"properties":{"a":{"properties":{"b":` + marked + `}}}}`},
		{"as_data", `{"properties":{"x-mcp-header":{"default":` + marked + `}}}`},
		{"space", `{"properties":{"a":{"type":"string","x-mcp-header":"A B"}}}`},
		{"number", `{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`},
		{"twice", `{"properties":{"a":` + marked + `,"b":` + marked + `}}`},
		{"in_items", `{"properties":{"a":{"items":` + marked + `}}}`},
		{"in_union", `{"oneOf":[{"properties":{"a":` + marked + `}}]}`},
		{"in_defs", `{"$defs":{"a":` + marked + `}}`},
		{"at_root", marked},
	} {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"inputSchema":%s}`, tool[0], tool[1]))
	}
	list := func(r *request) { r.result(`{"tools":[` + strings.Join(tools, ",") + `]}`) }

	var warnings []string
	opts := options()
	opts.OnWarning = func(text string) { warnings = append(warnings, text) }
	modern := dial(t, mock(t, true, `{"tools":{}}`, list), opts)
	for range 2 {
		if got := toolNames(t, modern); got != "nested as_data" || len(warnings) != 7 {
			t.Fatalf("got %q and the warnings %q", got, warnings)
		}
	}
	contains(t, warnings[0], `"space" is left out`, "invalid character")

	// An old server gets no such headers, so its tools stay, without what would make a caller drop them.
	kept, err := dial(t, mock(t, false, `{"tools":{}}`, list), options()).List(t.Context(), catalog.Tools)
	if err != nil || len(kept) != len(tools) {
		t.Fatalf("got %d tools and %v", len(kept), err)
	}
	for i, tool := range kept {
		if isValid := i < 2; strings.Contains(string(tool.Definition()), "x-mcp-header") != isValid {
			t.Errorf("got %s", tool.Definition())
		}
	}
}

func TestAListUnderWayKeepsItsEraWhenTheOldOneIsAdded(t *testing.T) {
	t.Parallel()
	both, onlyNew := testserver.NewServer(testserver.Both).Handler(), testserver.NewServer(testserver.New).Handler()
	isListing, mayAnswer := make(chan struct{}), make(chan struct{})
	var hasPaused atomic.Bool
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Mcp-Method") {
		case "server/discover":
			onlyNew.ServeHTTP(w, r)
		case "tools/list":
			page := httptest.NewRecorder()
			both.ServeHTTP(page, r)
			if strings.Contains(page.Body.String(), "only_new") && !hasPaused.Swap(true) {
				close(isListing)
				<-mayAnswer
			}
			w.Header().Set("Content-Type", page.Header().Get("Content-Type"))
			fmt.Fprint(w, page.Body)
		default:
			both.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	c := dial(t, web.URL+"/mcp", options())

	var listing sync.WaitGroup
	listing.Go(func() { contains(t, toolNames(t, c), "only_new") })
	<-isListing
	old := &catalog.Request{}
	if err := c.PrepareFor(t.Context(), &old.Caller); err != nil {
		t.Error(err)
	}
	close(mayAnswer)
	listing.Wait()
	for tool, want := range map[string]bool{"only_new": true, "only_old": false, "echo": false} {
		if got := c.Modern(&client.Request{Method: mcp.MethodToolsCall, Name: tool, For: old}); got != want {
			t.Errorf("an old caller's %s is sent in the new era: %v, want %v", tool, got, want)
		}
	}
}
