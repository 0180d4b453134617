package bridge

import (
	"context"
	"net/url"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// Clients show only pages whose URI starts with ui://, so bridge://SERVER/URI cannot name an app's page.
// Its qualified URI is ui://duckfly-bridge/SERVER/REST.
const (
	pageScheme    = "ui://"
	pageQualifier = pageScheme + "duckfly-bridge/"
)

// pageURI returns the URI by which callers read one of a child's pages. A server need not list its pages,
// and two servers may use one URI, so the child's own is kept only if the child owns it.
func (b *Bridge) pageURI(c *child, own string) string {
	rest, isPage := strings.CutPrefix(own, pageScheme)
	if !isPage || b.owners.owner(catalog.Resources, own) == c && !strings.HasPrefix(own, pageQualifier) {
		return own
	}
	return pageQualifier + url.QueryEscape(c.name) + "/" + rest
}

// readPage answers resources/read for a URI that starts with pageQualifier.
func (b *Bridge) readPage(ctx context.Context, req *catalog.Request) (catalog.Result, error) {
	escaped, rest, _ := strings.Cut(strings.TrimPrefix(req.Name, pageQualifier), "/")
	server, _ := url.QueryUnescape(escaped) // A malformed name becomes "", which no server has.
	c := b.configured.Load().byName[server]
	if c == nil || !c.awaitShown(ctx) {
		return catalog.Result{}, catalog.ResourceNotFound(req.Name, "no server has the resource %.200q", req.Name)
	}
	own := pageScheme + rest
	result, err := c.send(ctx, backend.Call, childRequest{from: req, kind: catalog.Resources, name: own})
	contents := rawjson.Get(result.JSON, "contents")
	if err != nil || contents == nil {
		return result, err
	}
	// A client may look for the content that has the URI which it asked for.
	renamed := []byte{'['}
	for content := range rawjson.Elements(contents) {
		if rawjson.String(rawjson.Get(content, "uri")) == own {
			content = rawjson.With(content, "uri", rawjson.AppendString(nil, req.Name))
		}
		if len(renamed) > 1 {
			renamed = append(renamed, ',')
		}
		renamed = append(renamed, content...)
	}
	result.JSON = rawjson.With(result.JSON, "contents", append(renamed, ']'))
	return result, nil
}
