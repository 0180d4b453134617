package credential

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Document is the http.RoundTripper that fetches an API's document. Every request has the API's TLS
// settings, and a request to the upstream's origin has its credentials too.
type Document struct {
	opts  *settings.API
	plain *Set // with no credentials
	// upstream is nil if no origin gets credentials.
	upstream *url.URL
	// attempts are tried in turn until one is not refused. The first has what goes on every request.
	// Each other adds one scheme's credential, in the place where it most likely goes.
	attempts []*Remote
}

// NewDocument checks the TLS settings and their files. It sends nothing.
func NewDocument(opts *settings.API) (*Document, error) {
	plain, err := New(&settings.API{
		CACert: opts.CACert, ClientCert: opts.ClientCert, ClientKey: opts.ClientKey, Insecure: opts.Insecure, Naming: opts.Naming,
	}, Server{})
	if err != nil {
		return nil, err
	}
	d := &Document{opts: opts, plain: plain}
	// Until the document is read, only the settings can say where the API is.
	upstream := httpclient.ParseWebURL(opts.Upstream)
	if opts.SpecHeaders != nil || !httpclient.SameOrigin(httpclient.ParseWebURL(opts.Spec), upstream) {
		return d, plain.CheckFiles()
	}
	d.upstream = upstream
	for _, scheme := range append([]string{""}, declaredSchemes(opts)...) {
		if err := d.addAttempt(scheme); err != nil {
			return nil, err
		}
	}
	return d, plain.CheckFiles()
}

// declaredSchemes returns the schemes in the settings whose place only the document can tell.
func declaredSchemes(opts *settings.API) (names []string) {
	for _, setting := range schemeSettings(opts) {
		names = slices.AppendSeq(names, maps.Keys(*setting.byScheme))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		_, isHeader := cutHeaderScheme(name)
		return isHeader
	})
}

// addAttempt adds the credentials that go on every request, and those of one scheme unless that is "".
func (d *Document) addAttempt(scheme string) error {
	opts := *d.opts
	opts.ForwardHeaders = nil
	opts.Login.Off = opts.Login.Off || scheme != "" || len(d.opts.ForwardHeaders) > 0
	for _, setting := range schemeSettings(&opts) {
		*setting.byScheme = maps.Clone(*setting.byScheme)
		maps.DeleteFunc(*setting.byScheme, func(name, _ string) bool {
			_, isHeader := cutHeaderScheme(name)
			return !isHeader && name != scheme
		})
	}
	if opts.ClientCredentials.TokenURL == "" || !usesPassword(&opts) && opts.ClientCredentials.Secret == "" {
		// Any grant has to wait for the document to name its endpoint.
		opts.ClientCredentials, opts.UpstreamUser, opts.UpstreamPassword, opts.TokenParams = settings.ClientCredentials{}, "", "", nil
	}
	api := &spec.API{}
	// A scheme such as X-Api-Key is named after its header.
	if httpguts.ValidHeaderFieldName(scheme) && strings.HasPrefix(strings.ToLower(scheme), "x-") {
		api.SecuritySchemes = []spec.SecurityScheme{{Name: scheme, Type: spec.SchemeAPIKey, In: spec.InHeader, Parameter: scheme}}
	}
	set, err := New(&opts, Server{API: api, URL: d.upstream, Base: d.upstream, guessesSchemes: true})
	if err != nil {
		return err
	}
	set.transport = d.plain.transport
	detail := &spec.Detail{}
	if scheme != "" {
		detail.Security = []spec.Requirement{{{Scheme: scheme}}}
	}
	d.attempts = append(d.attempts, &Remote{Set: set, access: set.For(detail)})
	return nil
}

// RoundTrip sends a request that has no body.
func (d *Document) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	if !httpclient.SameOrigin(req.URL, d.upstream) {
		return d.plain.transport.RoundTrip(req)
	}
	for _, attempt := range d.attempts {
		if resp != nil {
			resp.Body.Close()
		}
		out := req.Clone(req.Context())
		putValues(out, slices.DeleteFunc(slices.Clone(attempt.access.values), func(v value) bool { return v.in != spec.InQuery || v.provider != nil }))
		resp, err = attempt.RoundTrip(out)
		if err != nil {
			return nil, err
		}
		resp.Request = req // Its URL has no credentials.
		if !httpclient.IsRefusal(resp.StatusCode) {
			break
		}
	}
	return resp, nil
}

// Advice says what to change after a download has failed, or returns "" if it knows nothing of the cause.
func (d *Document) Advice(err error) string {
	name := d.opts.Name
	status, answered := errors.AsType[*fetch.StatusError](err)
	switch {
	case errors.As(err, new(*TokenError)):
		return "the document is on the API's origin, so it is fetched with the API's credentials"
	case !answered:
		return d.plain.TLSAdvice(err)
	case !httpclient.IsRefusal(status.Code) || status.Elsewhere != nil || d.opts.SpecHeaders != nil:
		return ""
	case len(d.attempts) > 1:
		return fmt.Sprintf("only the document says where a scheme's credential goes, and the server did not take it in Authorization; "+
			"name its header in place of the scheme, as in header:X-Api-Key, or use %s", name("spec-header"))
	case d.upstream == nil && d.opts.Upstream == "":
		return fmt.Sprintf("give credentials that it accepts with %s 'Authorization: ...'; if the API itself serves the document, name the API in %s, and its own credentials will be used",
			name("spec-header"), name("upstream"))
	case d.upstream != nil && len(d.attempts) == 1 && usesPassword(d.opts) && d.opts.ClientCredentials.TokenURL == "":
		return fmt.Sprintf("a token for it can be had only if %s names the token endpoint", name("upstream-token-url"))
	}
	return ""
}

// Close closes the connections.
func (d *Document) Close() {
	for _, attempt := range d.attempts {
		attempt.Close()
	}
	d.plain.Close()
}
