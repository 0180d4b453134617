// Package settings holds the settings of an API, whether they come from flags, from an entry of a
// bridge's config or from Go.
package settings

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
)

// The limits that apply where [API] leaves them zero.
const (
	DefaultTimeout        = 60 * time.Second
	DefaultMaxResultBytes = 30_000
)

// NoLimit is the Timeout or MaxResultBytes that turns the limit off. A flag or an entry says 0 for it.
const NoLimit = parse.NoLimit

// ReloadOff is the Reload that leaves a description as it is until the server is told to reload.
const ReloadOff = -1

// API says where an API's description comes from, and how the API is served. It needs one source:
// Spec, Snapshot or CoreToken. The zero value of every other field is a safe default.
type API struct {
	// Spec is the path or URL of a Swagger 2.0 or OpenAPI 3 document, or the URL of a site that has one.
	Spec string
	// SpecHeaders go on the requests that fetch the document from its own origin.
	SpecHeaders http.Header
	// AllowRefs lists further folders and URL prefixes that the document's references may reach.
	AllowRefs []string
	// Snapshot is the path of a snapshot.
	Snapshot string
	// CoreToken fetches the API from the Duckfly Core at CoreURL.
	CoreToken, CoreURL string
	// CoreVersion is the version to fetch from Core. Zero is the main one.
	CoreVersion int
	// Overlays are the paths of OpenAPI Overlay files, which change the source in order.
	Overlays []string
	// Reload says when the description is read again. Zero follows local files, and checks a document
	// that the API serves itself after a write. A positive time also polls a document's URL. See also ReloadOff.
	Reload time.Duration

	// Upstream replaces every server URL of the API, prefix included. Its host may start with "*.".
	Upstream string
	// DefaultSubdomain stands in for that "*" where an operation has no domain of its own.
	DefaultSubdomain string
	// Timeout bounds a call. Zero is DefaultTimeout; see also NoLimit.
	Timeout time.Duration

	// Headers go on every request.
	Headers http.Header
	// Credentials are keyed by the name of their security scheme. The scheme "header:NAME" is that header
	// on every request, and "header:NAME:PREFIX" puts a word such as Bearer before the value.
	Credentials map[string]string
	// CredentialCommands are keyed like Credentials. Each is a command line that prints the credential.
	// It is split into words as a shell would, but no shell runs it.
	CredentialCommands map[string]string
	// CredentialFiles are keyed like Credentials. Each is the path of a file that holds the credential.
	CredentialFiles map[string]string
	// HeadersHelper is a shell command that prints headers as a JSON object. It has no flag.
	HeadersHelper string
	// UpstreamUser and UpstreamPassword get tokens by OAuth2's password grant.
	UpstreamUser, UpstreamPassword string
	// TokenParams, such as audience, go in each request for a token.
	TokenParams url.Values
	// CACert is a PEM file of authorities to trust besides the system's.
	CACert string
	// ClientCert and ClientKey are the PEM files of a client certificate. ClientCert may hold both.
	ClientCert, ClientKey string
	// Insecure accepts any certificate from the API, its document's server and its token endpoint.
	Insecure bool
	// Cookies says whether the API's cookies are kept for each caller. Empty is CookiesAuto.
	Cookies CookieMode
	// ClientCredentials name the OAuth2 client. One with a secret gets tokens of its own, unless a user
	// has signed in with it.
	ClientCredentials ClientCredentials
	// Login says how a user signs in.
	Login Login
	// StateDir is the folder that logins are kept in. Empty is the user's own, by the system's convention.
	StateDir string
	// ForwardHeaders, each "IN" or "IN:OUT", are copied from the caller's HTTP request to the API's.
	ForwardHeaders []string

	// Include and Exclude hold name globs, "tag:NAME" and "METHOD /path/*".
	Include, Exclude []string
	// ReadOnly keeps only the operations that only read.
	ReadOnly bool
	// Tools says which tools are listed. Empty is ToolsAuto.
	Tools ToolMode
	// MaxResultBytes bounds a result. Zero is DefaultMaxResultBytes; see also NoLimit.
	MaxResultBytes int

	// The remaining fields are not settings that a user writes. The program that reads those fills them in.

	// UserAgent goes on every request, unless Headers has one.
	UserAgent string
	// AdmissionHeader is the header that callers authenticate with, if they must. It cannot be forwarded.
	AdmissionHeader string
	// Commands says how CredentialCommands and HeadersHelper are run.
	Commands Commands
	// Filter, if set, restricts the tools further, by their names.
	Filter ToolFilter
	// Variables holds the name and value of each ${VARIABLE} that was expanded into the fields above.
	// Such a value may be a secret wherever it stands, as in "https://host/bot${KEY}".
	Variables map[string]string
	// Naming returns a setting's name as the user wrote it, given the name of its flag without the
	// dashes. [FlagName] and [EntryName] fit. If it is nil, messages name the fields of this struct.
	Naming func(setting string) string
}

// ClientCredentials are those of an OAuth2 client of the API.
type ClientCredentials struct {
	ID, Secret string
	// TokenURL may be empty if the API's document gives one.
	TokenURL string
	Scopes   []string
}

// ToolFilter holds the restrictions that a bridge entry puts on tools by their names.
type ToolFilter interface {
	// CheckTools is given the names of all the API's tools. Its error stops the API from being served.
	CheckTools(names []string) error
	// Hides reports whether the tool is left out, as if by Exclude.
	Hides(tool string) bool
	// OnlyReads reports whether the tool counts as one that only reads, given what the API says of it.
	OnlyReads(tool string, hint bool) bool
}

// ToolMode says whether clients see every operation, or only the tools that find and call them.
type ToolMode string

// The modes. ToolsAuto is ToolsAll for a small API, and ToolsSearch for a large one.
const (
	ToolsAuto   ToolMode = "auto"
	ToolsAll    ToolMode = "all"
	ToolsSearch ToolMode = "search"
)

// WithDefaults returns a copy in which Timeout and MaxResultBytes are each positive or NoLimit.
func (a *API) WithDefaults() API {
	filled := *a
	filled.Timeout = cmp.Or(a.Timeout, DefaultTimeout)
	filled.MaxResultBytes = cmp.Or(a.MaxResultBytes, DefaultMaxResultBytes)
	return filled
}

// Check reports a value that no flag or entry could have given. It does not look at the source.
func (a *API) Check() error {
	switch {
	case a.Tools != "" && a.Tools != ToolsAuto && a.Tools != ToolsAll && a.Tools != ToolsSearch:
		return fmt.Errorf("%s is %q; use auto, all or search", a.Name("tools"), a.Tools)
	case a.Cookies != "" && a.Cookies != CookiesAuto && a.Cookies != CookiesOn && a.Cookies != CookiesOff:
		return fmt.Errorf("%s is %q; use auto, on or off", a.Name("cookies"), a.Cookies)
	case a.Timeout < NoLimit:
		return fmt.Errorf("%s is %v; use a positive time, or settings.NoLimit", a.Name("timeout"), a.Timeout)
	case a.Reload < ReloadOff:
		return fmt.Errorf("%s is %v; use zero, a positive time, or settings.ReloadOff", a.Name("reload"), a.Reload)
	case a.MaxResultBytes < NoLimit:
		return fmt.Errorf("%s is %d; use a positive number, or settings.NoLimit", a.Name("max-result-bytes"), a.MaxResultBytes)
	}
	return nil
}

// CheckSource reports a source that is missing, incomplete or one of two.
func (a *API) CheckSource() error {
	var given []string
	for _, source := range []struct{ setting, value string }{{"spec", a.Spec}, {"from-snapshot", a.Snapshot}, {"token", a.CoreToken}} {
		if source.value != "" {
			given = append(given, a.Name(source.setting))
		}
	}
	switch {
	case len(given) > 1:
		return fmt.Errorf("%s and %s are two sources; give one", given[0], given[1])
	case len(given) == 0 && a.CoreURL != "":
		return fmt.Errorf("%s needs %s", a.Name("core-url"), a.Name("token"))
	case len(given) == 0:
		return fmt.Errorf("no API to serve: give %s, %s, or %s with %s", a.Name("spec"), a.Name("from-snapshot"), a.Name("token"), a.Name("core-url"))
	case a.CoreToken != "" && a.CoreURL == "":
		return fmt.Errorf("%s needs %s: a token is sent only to the Core that you name", a.Name("token"), a.Name("core-url"))
	}
	return nil
}

// CallerKeyHeaders names the headers in which callers bring their own keys: each IN of ForwardHeaders.
func (a *API) CallerKeyHeaders() []string {
	var names []string
	for _, forward := range a.ForwardHeaders {
		name, _, _ := strings.Cut(forward, ":")
		names = append(names, strings.TrimSpace(name))
	}
	return names
}

// Name returns what a message calls a setting. setting is the name of its flag, without the dashes.
func (a *API) Name(setting string) string {
	if a.Naming != nil {
		return a.Naming(setting)
	}
	return lookUp(setting).GoField
}
