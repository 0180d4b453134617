package cli

import (
	"fmt"

	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// schemeNote returns the start of the document's own words on a scheme, on one line.
func schemeNote(scheme spec.SecurityScheme) string {
	const longest = 300
	note := []rune(console.OneLine(scheme.Description))
	if len(note) > longest {
		return string(note[:longest]) + "..."
	}
	return string(note)
}

// basicForm is what a scheme of basic auth takes.
const basicForm = "user:password"

// describeScheme says what value --credential takes for it.
func describeScheme(scheme spec.SecurityScheme) string {
	switch {
	case scheme.Type == "":
		return "undefined in the document; use --header"
	case scheme.Type == spec.SchemeAPIKey:
		return fmt.Sprintf("a key, sent in %s %s", scheme.In, scheme.Parameter)
	case scheme.Type == spec.SchemeMutualTLS:
		return "a client certificate, with --client-cert"
	case scheme.Flows.Password != nil && scheme.TokenURL != "":
		return "an OAuth access token, or --upstream-user, or --upstream-client-id"
	case scheme.TokenURL != "":
		return "an OAuth access token, or --upstream-client-id and its secret"
	case scheme.Flows.Password != nil:
		return "an OAuth access token, or --upstream-user and --upstream-password"
	case scheme.HTTPScheme == "basic":
		return basicForm
	case scheme.Type == spec.SchemeHTTP:
		return "a " + scheme.HTTPScheme + " token"
	}
	return "an OAuth access token"
}
