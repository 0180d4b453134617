package client

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// listMethod says how the protocol gives one kind of list.
type listMethod struct {
	method     mcp.MCPMethod
	member     string // of the result, which holds the entries
	key        string // of an entry, which holds its name
	capability string
}

func listMethodOf(kind catalog.Kind) listMethod {
	return [...]listMethod{
		catalog.Tools:     {mcp.MethodToolsList, "tools", "name", "tools"},
		catalog.Prompts:   {mcp.MethodPromptsList, "prompts", "name", "prompts"},
		catalog.Resources: {mcp.MethodResourcesList, "resources", "uri", "resources"},
		catalog.Templates: {mcp.MethodResourcesTemplatesList, "resourceTemplates", "uriTemplate", "resources"},
	}[kind]
}

// Key returns the member that names an entry of a kind in its definition.
func Key(kind catalog.Kind) string { return listMethodOf(kind).key }

// listing is all pages of one list.
type listing struct {
	entries []*catalog.Entry
	names   map[string]bool
	staleAt time.Time // when the first page expires; zero if the server gave no ttlMs
}

// List reads every page of one of the server's lists. The entries have a name and a definition.
// A server that speaks both eras may offer different tools and prompts in each, and List gives them all.
func (c *Client) List(ctx context.Context, kind catalog.Kind) ([]*catalog.Entry, error) {
	server := c.server.Load() // The old era may be added meanwhile, and one list must not mix the two.
	list, err := c.readPages(ctx, kind, !server.speaksOld())
	if err != nil {
		return nil, err
	}
	if server.speaksNew && server.speaksOld() && kind <= catalog.Prompts {
		c.mergeModernList(ctx, kind, list)
	}
	if kind == catalog.Tools {
		list.entries = c.checkHeaderAnnotations(list.entries)
		c.takeTaskRequirements(list.entries)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.staleAt[kind] = list.staleAt
	return list.entries, nil
}

// IsStale reports whether the ttlMs of the latest List has passed, so that the list should be read
// again before it is shown or searched.
func (c *Client) IsStale(kind catalog.Kind) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.staleAt[kind].IsZero() && !time.Now().Before(c.staleAt[kind])
}

// mergeModernList adds what the server lists only in revision 2026-07-28, and notes which era each entry needs.
func (c *Client) mergeModernList(ctx context.Context, kind catalog.Kind, list *listing) {
	modern, err := c.readPages(ctx, kind, true)
	if err != nil {
		c.opts.OnText("connection", err.Error())
		modern = &listing{} // every entry is then used in the old era, which works
	}
	needsModern := map[string]bool{}
	for _, entry := range list.entries {
		if !modern.names[entry.Name] {
			needsModern[entry.Name] = false
		}
	}
	for _, entry := range modern.entries {
		if !list.names[entry.Name] {
			list.entries = append(list.entries, entry)
			needsModern[entry.Name] = true
		}
	}
	list.expireBy(modern.staleAt)

	method := mcp.MethodToolsCall
	if kind == catalog.Prompts {
		method = mcp.MethodPromptsGet
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.needsModern[method] = needsModern
}

func (c *Client) readPages(ctx context.Context, kind catalog.Kind, modern bool) (*listing, error) {
	how := listMethodOf(kind)
	list := &listing{names: map[string]bool{}}
	declared := c.Offers(how.capability)
	if !declared && (kind != catalog.Tools || c.Offers("prompts") || c.Offers("resources")) {
		return list, nil // but a server that declares nothing at all may still have tools
	}

	var cursor jsontext.Value
	seen := map[string]bool{}
	for size := 0; size <= jsonrpc.MaxMessageBytes; {
		page, err := c.do(ctx, Request{Method: how.method, More: rawjson.With(nil, "cursor", cursor), Timeout: c.opts.Timeout, modern: modern})
		refusal, refused := errors.AsType[*jsonrpc.Error](err)
		switch {
		case refused && cursor == nil && (refusal.Code == jsonrpc.MethodNotFound || !declared):
			return list, nil
		case refused && string(cursor) == `""`:
			return list, nil // an empty cursor is a valid one, but this server meant it as the end
		case refused:
			return nil, fmt.Errorf("refused %s: %s", how.method, refusal.Message)
		case err != nil:
			return nil, err
		}
		added := list.add(rawjson.Get(page, how.member), how.key)
		list.expireBy(c.expiryOf(page, how.capability))

		// A cursor is opaque, so only a known cursor on a page with nothing new shows that the pages go in a circle.
		cursor = rawjson.Get(page, "nextCursor")
		if rawjson.IsAbsent(cursor) || seen[string(cursor)] && added == 0 {
			return list, nil
		}
		seen[string(cursor)] = true
		size += len(page)
	}
	return nil, fmt.Errorf("answers %s with more than 64 MiB of pages, which is the limit", how.method)
}

// add takes the definitions that the list does not have yet, and returns how many those were.
func (l *listing) add(definitions jsontext.Value, key string) (added int) {
	for definition := range rawjson.Elements(definitions) {
		name := rawjson.String(rawjson.Get(definition, key))
		if name != "" && !l.names[name] {
			l.names[name] = true
			l.entries = append(l.entries, &catalog.Entry{Name: name, Definition: catalog.Static(definition)})
			added++
		}
	}
	return added
}

func (l *listing) expireBy(deadline time.Time) {
	if !deadline.IsZero() && (l.staleAt.IsZero() || deadline.Before(l.staleAt)) {
		l.staleAt = deadline
	}
}

// expiryOf returns when a page that has just arrived goes stale, or the zero time if only a notification ends it.
func (c *Client) expiryOf(page jsontext.Value, capability string) time.Time {
	const longest = 365 * 24 * time.Hour // keeps the duration from overflowing
	milliseconds, err := strconv.ParseFloat(string(rawjson.Get(page, "ttlMs")), 64)
	if err != nil {
		return time.Time{}
	}
	if milliseconds <= 0 && c.Offers(capability, "listChanged") {
		return time.Time{} // 0 is the SDKs' default, and this server announces its changes
	}
	milliseconds = min(max(milliseconds, 0), float64(longest.Milliseconds()))
	return time.Now().Add(time.Duration(milliseconds) * time.Millisecond)
}
