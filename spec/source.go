package spec

import (
	"net/url"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
)

// URL returns the address that the document was fetched from, without any user or query. It is nil
// for a local document, and for a snapshot.
func (a *API) URL() *url.URL {
	live, isLive := a.source.(*document)
	if !isLive || live.files.main.url == nil || live.files.main.url.Scheme == "file" {
		return nil
	}
	return new(*live.files.main.url)
}

// Document returns the JSON that an overlay would be applied to: the main file or, for an API that
// has none, the API written out as OpenAPI 3.
func (a *API) Document() []byte {
	if live, isLive := a.source.(*document); isLive {
		return live.files.main.raw
	}
	return a.export()
}

// ReadAt returns when the reading of the API's document or overlays began. It is zero if it has neither.
func (a *API) ReadAt() time.Time {
	if d, isLive := a.source.(*document); isLive {
		return d.files.readAt
	}
	return time.Time{}
}

// Stored returns the API of a snapshot or of Core as it was before any overlay. It is nil for a document.
func (a *API) Stored() *API {
	if d, isLive := a.source.(*document); isLive {
		return d.files.stored
	}
	return a
}

// FollowedPaths returns the paths at which a change to the API's local files shows: those of [API.Files],
// and the given locations that are local. Unlike the former, the latter lead through their symlinks.
func (a *API) FollowedPaths(locations ...string) []string {
	paths := a.Files()
	for _, location := range locations {
		if location != "" && !httpclient.HasWebScheme(location) {
			paths = append(paths, localPath(location))
		}
	}
	return paths
}
