package proxy

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/request"
)

// follow turns the request into the one that resp redirects it to, if that may be followed.
func (x *exchange) follow(resp *http.Response) bool {
	if !httpclient.IsRedirect(resp.StatusCode) {
		return false
	}
	target, err := resp.Location()
	if err != nil {
		return false
	}
	method, err := httpclient.Redirects{}.Next(resp.Request, resp.StatusCode, target, x.redirects)
	if err != nil {
		x.notFollowed = errors.Unwrap(err)
		return false
	}
	o := &x.out
	if method != o.method || resp.StatusCode == http.StatusSeeOther {
		o.header, o.ownsHeader = o.header.Clone(), true
		o.header.Del("Content-Type")
		o.method, o.body, o.files = method, nil, nil
	}
	// The configured part of the query replaces whatever the API echoed of it.
	configured := request.PairNames(x.access.Query, "&")
	query := joinQuery(slices.DeleteFunc(strings.Split(target.RawQuery, "&"), func(pair string) bool {
		return slices.ContainsFunc(request.PairNames(pair, "&"), func(name string) bool { return slices.Contains(configured, name) })
	}))
	o.url = url.URL{Scheme: o.url.Scheme, Host: o.url.Host, Path: target.Path, RawPath: target.RawPath, RawQuery: joinNonEmpty("&", query, x.access.Query)}
	shown := joinNonEmpty("?", httpclient.Origin(&o.url)+o.url.EscapedPath(), joinNonEmpty("&", query, x.access.ShownQuery))
	if rest, found := strings.CutPrefix(shown, x.prefix); found {
		shown = x.shownPrefix + rest
	}
	o.shown = x.auth.URLSecrets().URL(shown)
	x.redirects++
	return true
}
