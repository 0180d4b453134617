package spec

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/spec/internal/docpage"
)

// maxLinks bounds the documents, scripts and config files that are fetched for one page.
const maxLinks = 20

// usualPaths lists where frameworks and well-known servers put their document. Of several that
// describe the same API, the first is taken.
func usualPaths() []string {
	return []string{
		"openapi.json", "openapi.yaml", "openapi.yml", "v3/api-docs", "openapi/v1.json", "q/openapi", "api-json",
		"api/openapi.json", "api/openapi.yaml", "api/v1/openapi.json", "api/schema/", "api/spec.yaml",
		"swagger.json", "swagger.yaml", "swagger.v1.json", "swagger/v1/swagger.json", "swagger/doc.json", "api/swagger.json",
		"v2/api-docs", "openapi/v2", "v1/sys/internal/specs/openapi",
		// These are more often pages, which are then read for their links.
		"docs", "api-docs/", "api/docs", "swagger-ui/index.html",
	}
}

// ErrGuarded reports that a site's document could not be found or fetched without a login.
var ErrGuarded = errors.New("asked for a login")

var (
	errOtherOrigin = errors.New("it is on another origin")
	errLoginPage   = errors.New("it leads to a login page")
)

// isSite reports whether a URL that gave no document, but err, may be that of a site or a docs page.
// One that names a document's file is not: another document would be a wrong guess.
func isSite(target *url.URL, err error) bool {
	if slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(path.Ext(target.Path))) {
		return false
	}
	if status, answered := errors.AsType[*fetch.StatusError](err); answered {
		return status.Code/100 == 4 && status.Code != http.StatusTooManyRequests
	}
	isRoot := strings.Trim(target.Path, "/") == ""
	_, inDownload := errors.AsType[downloadError](err)
	return errors.Is(err, errWebPage) || errors.Is(err, errNoDocument) || isRoot && !inDownload
}

// loadFromSite finds the document and loads it. first is what the site's own URL gave.
func loadFromSite(ctx context.Context, first answer, opts Options) (*API, error) {
	files, err := newFileSet(opts)
	if err != nil {
		return nil, err
	}
	search := finder{client: fetch.Client{Transport: opts.Transport, Header: opts.Header, Home: first.url}, site: first.url, opts: opts}
	found, err := search.find(ctx, first)
	if err != nil {
		return nil, err
	}
	// It is downloaded again as any document is, so that it has its progress and can be checked for changes.
	target := *found.url
	target.User = first.url.User
	data, err := files.download(ctx, &target, opts.Progress)
	if found.isEmbedded {
		data = found.data
	}
	for i := 0; i < len(found.scripts) && err == nil; i++ { // A change to the document may show only in one of these.
		_, _, err = files.client.Get(ctx, found.scripts[i])
	}
	var api *API
	if err == nil {
		api, err = read(ctx, data, files)
	}
	if err != nil {
		return nil, fmt.Errorf("its document is at %s, but that cannot be read: %w", search.showLink(found.url), err)
	}
	api.foundAt = search.showLink(found.url)
	return api, nil
}

// answer is what a URL on the site gave.
type answer struct {
	// url is the one that was asked for, and final is where redirects ended.
	url, final *url.URL
	data       []byte
	// isEmbedded is set if data was cut out of the page at url, or out of its script.
	isEmbedded bool
	// scripts are those of such a page.
	scripts []*url.URL
	// summary tells APIs apart. It is empty if data is no document, and err then says why.
	summary string
	err     error
}

func (a answer) isGuarded() bool {
	status, answered := errors.AsType[*fetch.StatusError](a.err)
	return errors.Is(a.err, errLoginPage) || answered && httpclient.IsRefusal(status.Code)
}

// isAbsent reports whether there is surely no document at the URL.
func (a answer) isAbsent() bool {
	status, answered := errors.AsType[*fetch.StatusError](a.err)
	return answered && status.Code == http.StatusNotFound || errors.Is(a.err, errWebPage) || errors.Is(a.err, errNoDocument)
}

// finder looks for the document on one site. It sends only GET requests, and only to that origin.
type finder struct {
	client fetch.Client
	site   *url.URL
	opts   Options
}

// find returns the one document that the site has. first is the site's answer to its own URL.
func (f finder) find(ctx context.Context, first answer) (answer, error) {
	f.client.CheckRedirect = f.checkOrigin
	if f.client.Transport == nil {
		own := httpclient.New(nil)
		defer own.CloseIdleConnections()
		f.client.Transport = own
	}
	if linked := f.followPage(ctx, first); len(linked) > 0 {
		return f.choose(linked)
	}
	var tried []answer
	for _, base := range f.bases(first) {
		var urls []*url.URL
		for _, usual := range usualPaths() {
			urls = append(urls, &url.URL{Scheme: f.site.Scheme, Host: f.site.Host, Path: base + usual, RawQuery: f.site.RawQuery})
		}
		answers := f.getAll(ctx, urls)
		tried = append(tried, answers...)
		found := slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return a.summary == "" })
		for i := 0; i < len(answers) && len(found) == 0; i++ {
			found = f.followPage(ctx, answers[i])
		}
		if ctx.Err() != nil {
			return answer{}, ctx.Err()
		}
		if len(found) > 0 {
			return f.choose(found)
		}
	}
	return answer{}, f.notFound(first, tried)
}

// bases returns the folders to look in, nearest first. Behind a login, what the root has may be another API.
func (f finder) bases(first answer) []string {
	own := strings.TrimSuffix(f.site.Path, "/") + "/"
	if path.Ext(f.site.Path) == ".html" {
		own = strings.TrimSuffix(path.Dir(f.site.Path), "/") + "/"
	}
	if first.isGuarded() {
		return []string{own}
	}
	parent := strings.TrimSuffix(path.Dir(path.Clean(own)), "/") + "/"
	return slices.Compact([]string{own, parent, "/"})
}

// checkOrigin allows the site's origin, and its move from http to https.
func (f finder) checkOrigin(target *url.URL) error {
	isUpgrade := target.Scheme == "https" && f.site.Port() == "" && strings.EqualFold(target.Host, f.site.Host)
	if !httpclient.SameOrigin(f.site, target) && !isUpgrade {
		return errOtherOrigin
	}
	return nil
}

func (f finder) get(ctx context.Context, target *url.URL) answer {
	a := answer{url: target, err: f.checkOrigin(target)}
	if a.err == nil {
		a.data, a.final, a.err = f.client.Get(ctx, target)
	}
	return a
}

// getAll fetches each URL, and reads it as a document.
func (f finder) getAll(ctx context.Context, urls []*url.URL) []answer {
	answers := make([]answer, len(urls))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, target := range urls {
		group.Go(func() error {
			answers[i] = f.get(ctx, target)
			answers[i].summarize()
			return nil
		})
	}
	_ = group.Wait() // Each answer holds its own error.
	return answers
}

func (a *answer) summarize() {
	if a.err != nil {
		return
	}
	api, err := Parse(a.data)
	if err != nil {
		a.err = err
		if ended := strings.ToLower(a.final.Path); errors.Is(err, errWebPage) && (strings.Contains(ended, "login") || strings.Contains(ended, "signin")) {
			a.err = errLoginPage
		}
		return
	}
	var operations []string
	for _, op := range api.Operations {
		operations = append(operations, op.String())
	}
	slices.Sort(operations)
	a.summary = fmt.Sprintf("%q %q %q", api.Title, api.Version, operations)
}

// followPage returns the documents that a page holds or links to, with those that could not be fetched.
func (f finder) followPage(ctx context.Context, page answer) []answer {
	if !errors.Is(page.err, errWebPage) || f.checkOrigin(page.final) != nil {
		return nil
	}
	// As in a browser, a link in a script is relative to the page.
	links := docpage.ReadPage(page.data)
	base, err := page.final.Parse(links.Base)
	if err != nil {
		base = page.final
	}
	var scripts []*url.URL
	for _, script := range resolveLinks(base, links.Scripts) {
		if got := f.get(ctx, script); got.err == nil {
			links.ReadScript(got.data)
			scripts = append(scripts, script)
		}
	}
	var configured docpage.Links
	for _, config := range resolveLinks(base, append(links.Configs, page.url.Query()["configUrl"]...)) {
		converted, _ := toJSON(f.get(ctx, config).data) // A config that cannot be read names nothing.
		configured.ReadScript(converted)
	}
	switch {
	case page.url.Query().Has("url"):
		links.Documents = page.url.Query()["url"]
	case len(configured.Documents) > 0:
		links.Documents = configured.Documents
	case links.Embedded != nil:
		embedded := answer{url: page.url, final: page.final, data: links.Embedded, isEmbedded: true, scripts: scripts}
		embedded.summarize()
		return []answer{embedded}
	}
	return slices.DeleteFunc(f.getAll(ctx, resolveLinks(base, links.Documents)), answer.isAbsent)
}

// resolveLinks returns the first few distinct links that are valid, as absolute URLs.
func resolveLinks(base *url.URL, links []string) (urls []*url.URL) {
	for _, link := range links {
		target, err := base.Parse(link)
		if err == nil && len(urls) < maxLinks && !slices.ContainsFunc(urls, func(u *url.URL) bool { return *u == *target }) {
			urls = append(urls, target)
		}
	}
	return urls
}
