package proxy

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/request"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// turnPage points the request that the call's arguments made at the next URL of an earlier reply, if the
// call has one. The origin, the method and the body stay, since that URL is the API's data and may name
// an internal host.
func (x *exchange) turnPage() error {
	if x.req.PageURL == "" {
		return nil
	}
	next, err := x.out.url.Parse(x.req.PageURL)
	if err != nil {
		return fmt.Errorf("the API's next URL is not valid: %w", httpclient.WithoutURL(err))
	}
	basePath := prefix(x.base)
	ownPath := strings.TrimPrefix(x.out.url.EscapedPath(), basePath)
	path := ownPath
	if nextPath, found := strings.CutPrefix(next.EscapedPath(), basePath); found && httpclient.SameOrigin(next, x.base) && isBelow(nextPath, ownPath) {
		path = nextPath
	}
	if path == ownPath && next.RawQuery == "" {
		return errors.New("the API's next URL has no query, and its path is not below this operation's, so it is not followed; page by hand")
	}
	query := x.pageQuery(next.RawQuery)
	if x.tool.mayReachOther(path, path != ownPath, query) {
		return errors.New("the API's next URL leads to another operation, so it is not followed; page by hand")
	}
	return x.setURL(&x.out, []byte(path), []byte(query))
}

// isBelow reports whether an escaped path adds plain segments to parent, as /items/page/2 does to /items.
func isBelow(path, parent string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(parent, "/")+"/")
	decoded, _ := url.PathUnescape(rest)
	return found && rest != "" && !strings.ContainsAny(decoded, `;\%`) && !strings.Contains("/"+decoded, "//") && !strings.Contains("/"+decoded, "/.")
}

// pageQuery returns a next URL's query as it was escaped, but for the pairs that are not the API's to
// choose: those of the server's settings and the document, and any that would override the method.
func (x *exchange) pageQuery(query string) string {
	fixed := x.builder.FixedQuery()
	reserved := request.PairNames(joinNonEmpty("&", fixed, x.access.Query), "&")
	isReserved := func(name string) bool {
		overridesMethod := slices.Contains([]string{"_method", "$httpmethod", "x-http-method", "x-http-method-override", "x-method-override"}, strings.ToLower(name))
		return overridesMethod || slices.Contains(reserved, name) || x.builder.Configured(spec.InQuery, name)
	}
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		return slices.ContainsFunc(request.PairNames(pair, ";"), isReserved)
	})
	return joinNonEmpty("&", fixed, joinQuery(pairs))
}

// mayReachOther reports whether a request with this tool's method may reach another operation. One that is a
// tool counts too, since a bridge or a policy may keep that tool from the caller.
func (t *tool) mayReachOther(path string, isNewPath bool, query string) bool {
	names, ownNames := request.PairNames(query, "&"), request.PairNames(t.op.Query, "&")
	selects := func(name string) bool { return slices.Contains(names, name) && !slices.Contains(ownNames, name) }
	for _, other := range t.proxy.api.Operations {
		if other == t.op || other.Method != t.op.Method {
			continue
		}
		isSelectedByQuery := other.Path == t.op.Path && slices.ContainsFunc(request.PairNames(other.Query, "&"), selects)
		if isSelectedByQuery || isNewPath && request.PathMatches(other, path) {
			return true
		}
	}
	return false
}
