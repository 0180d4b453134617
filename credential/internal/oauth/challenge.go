package oauth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// Challenge is what a server says about bearer tokens when it refuses a request.
type Challenge struct {
	// MetadataURL leads to the server's protected resource metadata.
	MetadataURL string
	Scopes      []string
	// LacksScope is set if the token was good, but not for this request.
	LacksScope bool
}

// ReadChallenge reads a reply's WWW-Authenticate. A header that cannot be parsed says nothing.
func ReadChallenge(header http.Header) Challenge {
	for _, line := range header.Values("WWW-Authenticate") {
		challenges, _ := oauthex.ParseWWWAuthenticate([]string{line})
		for _, c := range challenges {
			if c.Scheme == "bearer" {
				return Challenge{
					MetadataURL: c.Params["resource_metadata"],
					Scopes:      slices.DeleteFunc(strings.Fields(c.Params["scope"]), isInvalidScope),
					LacksScope:  c.Params["error"] == "insufficient_scope",
				}
			}
		}
	}
	return Challenge{}
}

// isInvalidScope reports whether text has characters that RFC 6749 does not allow in a scope.
func isInvalidScope(text string) bool {
	return strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' || c == '"' || c == '\\' })
}

// Union returns the scopes of all the lists, each once, in the order in which they first appear.
func Union(lists ...[]string) []string {
	var all []string
	for _, text := range slices.Concat(lists...) {
		for scope := range strings.FieldsSeq(text) {
			if !slices.Contains(all, scope) {
				all = append(all, scope)
			}
		}
	}
	return all
}
