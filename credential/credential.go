// Package credential is how the program proves itself to an API or a remote server.
//
// A [Set] holds all that the settings give for one server. [Set.For] picks the [Access] that one
// operation needs, and [Access.Begin] starts a [Call], which adds what differs from call to call: the
// caller's own key and cookies, the values of commands and files, and a token from a [Source].
package credential

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/credential/internal/cookiejar"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Server is what the credentials are for.
type Server struct {
	// API declares the security schemes, and which operations ask for them. It is nil for a server
	// with no document, which is sent every header and token.
	API *spec.API
	// URL is the address that the user gave, if any. Its login and query go on every request.
	URL *url.URL
	// Base is what a login is for, and what a relative token URL is resolved against. It may be nil.
	Base *url.URL
	// IsMCP is set for a remote MCP server, whose refusal says where to sign in.
	IsMCP bool

	// guessesSchemes is set while the document that defines the schemes is still to be fetched.
	guessesSchemes bool
}

// Set is the credentials for one server. It is safe for concurrent use.
type Set struct {
	api            *spec.API
	name           func(setting string) string
	transport      *httpclient.Transport
	tls            httpclient.TLS
	guessesSchemes bool

	always    []value          // the headers, and what the URL carries
	byScheme  map[string]value // by the name of a security scheme
	forwarded []forward
	places    map[place]bool                  // that the above and the token fill
	providers []*provider                     // the commands and files behind some of those values
	jars      *cookiejar.Store[catalog.Owner] // nil unless cookies are kept

	login      *savedLogin // nil if there can be none
	stored     *savedLogin // login, even if the settings do not use it
	whyNoLogin error       // set if login is nil

	tokens          Source // of a grant that needs no browser; nil if there is none
	grantSetting    string // what messages call that grant
	tokenOrigin     string
	tokenIsAskedFor func() bool // by any operation

	secrets secret.Redactor
	// pathKeys are the parts of the URL's path that are, or look like, keys.
	pathKeys []secret.PathKey
	// urlSecrets also has the pathKeys that are not certain. A successful reply's body may show those.
	urlSecrets secret.Redactor
	// errorSecrets also has the values that only might be keys, since a refusal often quotes a key.
	errorSecrets secret.Redactor
}

// value is a configured header, query parameter or cookie.
type value struct {
	in         spec.Location
	name, text string
	isSecret   bool
	setting    string // that gave it, as messages name it
	// provider, if set, gives the text for each call. That of a headers helper gives the names too.
	provider *provider
}

func (v value) fills(in spec.Location, name string) bool {
	return v.in == in && strings.EqualFold(v.name, name)
}

// place has its name in lower case, since some servers read queries and cookies that way too.
type place struct {
	in   spec.Location
	name string
}

// New checks the credentials in opts. It sends nothing, runs no command and reads no certificate.
func New(opts *settings.API, server Server) (*Set, error) {
	tls, err := tlsSettings(opts)
	if err != nil {
		return nil, err
	}
	s := &Set{
		api: server.API, name: opts.Name, guessesSchemes: server.guessesSchemes,
		tls: tls, transport: httpclient.NewLazy(tls.Config), byScheme: map[string]value{}, places: map[place]bool{},
	}
	if s.api == nil {
		s.api = &spec.API{}
	}
	if server.URL != nil {
		s.addURL(server.URL)
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Headers)) {
		if err := s.addHeader(name, opts.Headers[name]); err != nil {
			return nil, err
		}
	}
	if err := s.addSchemes(opts); err != nil {
		return nil, err
	}
	s.addHeadersHelper(opts)
	for i, v := range s.always {
		s.always[i].isSecret = v.isSecret || s.isKey(v.in, v.name)
	}
	for _, v := range slices.AppendSeq(slices.Clone(s.always), maps.Values(s.byScheme)) {
		s.claim(v.in, v.name)
		if v.isSecret && v.provider == nil {
			s.secrets = s.secrets.With(v.name, v.text)
		}
	}
	for _, rule := range opts.ForwardHeaders {
		if err := s.addForward(rule, opts.AdmissionHeader); err != nil {
			return nil, err
		}
	}
	if usesPassword(opts) {
		s.whyNoLogin = fmt.Errorf("a login would not be used, since %s names the user; leave that out", s.name("upstream-user"))
	} else {
		s.addLogin(opts, server)
	}
	if s.wantsGrant(opts, server) {
		if err := s.addGrant(opts, server.Base); err != nil {
			return nil, err
		}
	}
	s.addCookieJars(opts.Cookies, server)
	s.addVariables(opts.Variables)
	s.addPathKeys(server.URL, opts.Variables)
	s.errorSecrets = s.urlSecrets
	for _, v := range s.always {
		if !v.isSecret && secret.Might(v.name, v.text) {
			s.errorSecrets = s.errorSecrets.With(v.name, v.text)
		}
	}
	return s, nil
}

// Transport holds the connections to the server.
func (s *Set) Transport() *httpclient.Transport { return s.transport }

// Sets reports whether the settings fill a header, query parameter or cookie, so that no argument may.
func (s *Set) Sets(in spec.Location, name string) bool {
	return len(s.places) > 0 && s.places[place{in, strings.ToLower(name)}]
}

// isKey reports whether the document says that a header, query parameter or cookie carries a key.
func (s *Set) isKey(in spec.Location, name string) bool {
	return slices.ContainsFunc(s.api.SecuritySchemes, func(scheme spec.SecurityScheme) bool {
		return scheme.Type == spec.SchemeAPIKey && scheme.In == in && strings.EqualFold(scheme.Parameter, name)
	})
}

func (s *Set) claim(in spec.Location, name string) { s.places[place{in, strings.ToLower(name)}] = true }

func (s *Set) addURL(u *url.URL) {
	if u.User != nil {
		password, _ := u.User.Password()
		login := basic(u.User.Username() + ":" + password)
		login.setting = s.name("upstream")
		s.always = append(s.always, login)
	}
	query := u.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, text := range query[name] {
			s.always = append(s.always, value{in: spec.InQuery, name: name, text: text, isSecret: secret.Is(name, text), setting: s.name("upstream")})
		}
	}
}

// addVariables learns from the names of variables which parts of the other settings are secrets.
func (s *Set) addVariables(variables map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if text := variables[name]; secret.IsVariable(name, text) {
			s.secrets = s.secrets.With(name, text)
		}
	}
}

// addPathKeys adds the keys in the path of the user's URL, which may be nil.
func (s *Set) addPathKeys(u *url.URL, variables map[string]string) {
	if u != nil {
		s.pathKeys = secret.KeysInPath(u.EscapedPath(), variables)
	}
	var certain, possible []secret.PathKey
	for _, key := range s.pathKeys {
		if key.IsCertain {
			certain = append(certain, key)
		} else {
			possible = append(possible, key)
		}
	}
	s.secrets = s.secrets.WithPath(u, certain)
	s.urlSecrets = s.secrets.WithPath(u, possible)
}

// ShowBase returns the origin and path of a base URL as they may be shown.
func (s *Set) ShowBase(base *url.URL) string {
	return s.secrets.URL(httpclient.Origin(base)) + secret.MaskPath(strings.TrimRight(base.EscapedPath(), "/"), s.pathKeys)
}

func (s *Set) addHeader(name string, texts []string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return fmt.Errorf("%s has a name that HTTP does not allow; a header is written as 'Name: value'", s.name("header"))
	}
	name = http.CanonicalHeaderKey(name)
	for _, text := range texts {
		text = strings.TrimSpace(text)
		switch {
		case !httpguts.ValidHeaderFieldValue(text):
			return fmt.Errorf("%s %s has a line break or control character in its value", s.name("header"), name)
		case name == "Accept-Encoding" && text != "identity": // It is dropped, since we ask for the codings that we can decode.
		case name == "Cookie":
			for _, cookie := range cookies(text) {
				cookie.setting = s.name("header")
				s.always = append(s.always, cookie)
			}
		default:
			s.always = append(s.always, value{in: spec.InHeader, name: name, text: text, isSecret: secret.Is(name, text), setting: s.name("header")})
		}
	}
	return nil
}
