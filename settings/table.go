package settings

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
)

// All returns every setting of an API, in the order of the help.
//
// A new setting is one field in [API] and one row here. A row needs Field and GoField only where
// they do not follow from Flag.
func All() []Setting {
	all := []Setting{{
		Flag: "spec", Field: "openapi", Placeholder: "FILE|URL", Group: GroupSource, Traits: Source | Path,
		Usage:  "A Swagger 2.0 or OpenAPI 3 document, or a site that has one",
		Parser: func(a *API) parse.Func { return parse.Text(&a.Spec) },
	}, {
		Flag: "spec-header", GoField: "SpecHeaders", Placeholder: "'NAME: VALUE'", Separator: ": ",
		Group: GroupSource, Traits: Secret | Repeatable, PartOf: "spec",
		Usage:  "A header for fetching the document",
		Parser: func(a *API) parse.Func { return parse.Header(&a.SpecHeaders) },
	}, {
		Flag: "allow-ref", GoField: "AllowRefs", Placeholder: "PREFIX", Group: GroupSource, Traits: Repeatable | Path, PartOf: "spec",
		Usage:  "Another folder or URL prefix that references may reach",
		Parser: func(a *API) parse.Func { return parse.Texts(&a.AllowRefs) },
	}, {
		Flag: "token", GoField: "CoreToken", Placeholder: "TOKEN", Group: GroupSource, Traits: Source | Secret,
		Usage:  "Fetch the API from Duckfly Core with this token",
		Parser: func(a *API) parse.Func { return parse.Text(&a.CoreToken) },
	}, {
		Flag: "core-url", GoField: "CoreURL", Placeholder: "URL", Group: GroupSource, PartOf: "token",
		Usage:  "Where that Core is",
		Parser: func(a *API) parse.Func { return parse.WebURL(&a.CoreURL) },
	}, {
		Flag: "version", GoField: "CoreVersion", Placeholder: "N", Group: GroupSource, PartOf: "token",
		Usage:  "The version to fetch from Core, if not the main one",
		Parser: func(a *API) parse.Func { return parse.Number(&a.CoreVersion, 1, math.MaxInt) },
	}, {
		Flag: "from-snapshot", Field: "snapshot", GoField: "Snapshot", Placeholder: "FILE", Group: GroupSource, Traits: Source | Path,
		Usage:  "A snapshot that --snapshot saved",
		Parser: func(a *API) parse.Func { return parse.Text(&a.Snapshot) },
	}, {
		Flag: "overlay", GoField: "Overlays", Placeholder: "FILE", Group: GroupSource, Traits: Repeatable | Path,
		Usage:  "An OpenAPI Overlay that changes the source",
		Parser: func(a *API) parse.Func { return parse.Texts(&a.Overlays) },
	}, {
		Flag: "reload", Placeholder: "auto|off|TIME", Default: "auto", Group: GroupSource,
		Usage:  "Follow changes to the document and overlays; TIME also polls a URL",
		Parser: func(a *API) parse.Func { return parseReload(&a.Reload) },
	}, {
		Flag: "upstream", Placeholder: "URL", Group: GroupUpstream,
		Usage:  "The API's base URL, prefix included, in place of the source's own",
		Parser: func(a *API) parse.Func { return parse.WebURL(&a.Upstream) },
	}, {
		Flag: "default-subdomain", Placeholder: "NAME", Group: GroupUpstream,
		Usage:  "What stands for the * of a wildcard upstream",
		Parser: func(a *API) parse.Func { return parse.Text(&a.DefaultSubdomain) },
	}, {
		// In an entry, "timeout" is the time to start.
		Flag: "timeout", Field: "callTimeout", Placeholder: "TIME", Group: GroupUpstream,
		Default: strconv.Itoa(int(DefaultTimeout.Seconds())) + "s",
		Usage:   "How long a call may take; 0 for no limit",
		Parser:  func(a *API) parse.Func { return parse.Limit(&a.Timeout, parse.Duration(&a.Timeout)) },
	}, {
		Flag: "header", Field: "headers", GoField: "Headers", Placeholder: "'NAME: VALUE'", Separator: ": ",
		Group: GroupCredentials, Traits: Secret | Repeatable,
		Usage:  "A header for every request",
		Parser: func(a *API) parse.Func { return parse.Header(&a.Headers) },
	}, {
		Flag: "credential", Field: "credentials", GoField: "Credentials", Placeholder: "SCHEME=VALUE", Separator: "=",
		Group: GroupCredentials, Traits: Secret | Repeatable,
		Usage:  "The key, token or user:pass for a security scheme, or for header:NAME",
		Parser: func(a *API) parse.Func { return parse.ByScheme(&a.Credentials, "VALUE") },
	}, {
		Flag: "credential-command", Field: "credentialCommands", GoField: "CredentialCommands", Placeholder: "SCHEME=COMMAND", Separator: "=",
		Group: GroupCredentials, Traits: Command | Repeatable,
		Usage:  "A command that prints a credential; it runs again when that expires",
		Parser: func(a *API) parse.Func { return credentialCommand(&a.CredentialCommands) },
	}, {
		Flag: "credential-file", Field: "credentialFiles", GoField: "CredentialFiles", Placeholder: "SCHEME=PATH", Separator: "=",
		Group: GroupCredentials, Traits: Path | Repeatable,
		Usage:  "A file that holds a credential, and may change",
		Parser: func(a *API) parse.Func { return parse.ByScheme(&a.CredentialFiles, "PATH") },
	}, {
		Flag: "upstream-user", Placeholder: "NAME", Group: GroupCredentials,
		Usage:  "A user of the API, for OAuth2's password grant",
		Parser: func(a *API) parse.Func { return parse.Text(&a.UpstreamUser) },
	}, {
		Flag: "upstream-password", Placeholder: "PASSWORD", Group: GroupCredentials, Traits: Secret,
		Usage:  "That user's password",
		Parser: func(a *API) parse.Func { return parse.Text(&a.UpstreamPassword) },
	}, {
		Flag: "upstream-client-id", GoField: "ClientCredentials.ID", Placeholder: "ID", Group: GroupCredentials,
		Usage:  "An OAuth2 client of the API",
		Parser: func(a *API) parse.Func { return parse.Text(&a.ClientCredentials.ID) },
	}, {
		Flag: "upstream-client-secret", GoField: "ClientCredentials.Secret", Placeholder: "SECRET", Group: GroupCredentials, Traits: Secret,
		Usage:  "That client's secret",
		Parser: func(a *API) parse.Func { return parse.Text(&a.ClientCredentials.Secret) },
	}, {
		Flag: "upstream-token-url", GoField: "ClientCredentials.TokenURL", Placeholder: "URL", Group: GroupCredentials,
		Usage:  "The token endpoint, if not the document's",
		Parser: func(a *API) parse.Func { return tokenURL(&a.ClientCredentials.TokenURL) },
	}, {
		Flag: "upstream-scope", GoField: "ClientCredentials.Scopes", Placeholder: "SCOPE", Group: GroupCredentials, Traits: Repeatable,
		Usage:  "A scope to ask for",
		Parser: func(a *API) parse.Func { return parse.Texts(&a.ClientCredentials.Scopes) },
	}, {
		Flag: "upstream-token-param", Field: "upstreamTokenParams", GoField: "TokenParams", Placeholder: "NAME=VALUE", Separator: "=",
		Group: GroupCredentials, Traits: Repeatable,
		Usage:  "A further parameter for the token endpoint, such as audience",
		Parser: func(a *API) parse.Func { return tokenParam(&a.TokenParams) },
	}, {
		Flag: "upstream-issuer", GoField: "Login.Issuer", Placeholder: "URL", Group: GroupCredentials,
		Usage:  "Where a user signs in, if the document does not say: an issuer or its metadata",
		Parser: func(a *API) parse.Func { return parse.WebURL(&a.Login.Issuer) },
	}, {
		Flag: "upstream-auth-url", GoField: "Login.AuthURL", Placeholder: "URL", Group: GroupCredentials,
		Usage:  "A login's authorization endpoint, if not the document's",
		Parser: func(a *API) parse.Func { return parse.WebURL(&a.Login.AuthURL) },
	}, {
		Flag: "upstream-device-url", GoField: "Login.DeviceURL", Placeholder: "URL", Group: GroupCredentials,
		Usage:  "A login's device endpoint, if not the document's",
		Parser: func(a *API) parse.Func { return parse.WebURL(&a.Login.DeviceURL) },
	}, {
		Flag: "upstream-redirect-url", GoField: "Login.RedirectURL", Placeholder: "URL|PORT", Group: GroupCredentials,
		Usage:  "Where the browser returns to after a login, if not to any free port",
		Parser: func(a *API) parse.Func { return redirectURL(&a.Login.RedirectURL) },
	}, {
		Flag: "upstream-client-metadata-url", GoField: "Login.ClientMetadataURL", Placeholder: "URL", Group: GroupCredentials,
		Usage:  "A client ID metadata document, for a login with no client ID",
		Parser: func(a *API) parse.Func { return parse.WebURL(&a.Login.ClientMetadataURL) },
	}, {
		Flag: "state-dir", Placeholder: "DIR", Group: GroupCredentials, Traits: Path,
		Usage:      "The folder for logins and other state, if not the user's own",
		NotInEntry: "it is the same for the whole bridge",
		Parser:     func(a *API) parse.Func { return parse.Text(&a.StateDir) },
	}, {
		Flag: "ca-cert", GoField: "CACert", Placeholder: "FILE", Group: GroupCredentials, Traits: Path,
		Usage:  "A PEM file of authorities to trust, besides the system's",
		Parser: func(a *API) parse.Func { return parse.Text(&a.CACert) },
	}, {
		Flag: "client-cert", Placeholder: "FILE", Group: GroupCredentials, Traits: Path,
		Usage:  "A PEM certificate to show to the API",
		Parser: func(a *API) parse.Func { return parse.Text(&a.ClientCert) },
	}, {
		Flag: "client-key", Placeholder: "FILE", Group: GroupCredentials, Traits: Path,
		Usage:  "Its PEM key, if that is not in the same file",
		Parser: func(a *API) parse.Func { return parse.Text(&a.ClientKey) },
	}, {
		Flag: "insecure", Group: GroupCredentials,
		Usage:  "Do not check the API's certificate",
		Parser: func(a *API) parse.Func { return parse.Bool(&a.Insecure) },
	}, {
		Flag: "cookies", Default: string(CookiesAuto), Group: GroupCredentials,
		Usage:  "Keep the API's cookies for each caller; auto does so if a scheme needs them, and --cookies=false never",
		Parser: func(a *API) parse.Func { return cookieMode(&a.Cookies) },
	}, {
		Flag: "include", Placeholder: "PATTERN", Group: GroupTools, Traits: Repeatable,
		Usage:  "Keep only what matches: a name glob, tag:NAME or 'METHOD /path/*'",
		Parser: func(a *API) parse.Func { return parse.Texts(&a.Include) },
	}, {
		Flag: "exclude", Placeholder: "PATTERN", Group: GroupTools, Traits: Repeatable,
		Usage:  "Leave out what matches",
		Parser: func(a *API) parse.Func { return parse.Texts(&a.Exclude) },
	}, {
		Flag: "read-only", Group: GroupTools,
		Usage:  "Leave out every tool that may write",
		Parser: func(a *API) parse.Func { return parse.Bool(&a.ReadOnly) },
	}, {
		Flag: "tools", Placeholder: "auto|all|search", Default: string(ToolsAuto), Group: GroupTools,
		Usage:      "List every tool, or only those that find and call them; auto goes by size",
		NotInEntry: "the bridge lists the tools of all its servers alike",
		Parser:     func(a *API) parse.Func { return parse.OneOf(&a.Tools, ToolsAuto, ToolsAll, ToolsSearch) },
	}, {
		Flag: "max-result-bytes", Placeholder: "SIZE", Default: strconv.Itoa(DefaultMaxResultBytes), Group: GroupTools,
		Usage:  "Cut a result to this many bytes; 0 for no limit",
		Parser: func(a *API) parse.Func { return parse.Limit(&a.MaxResultBytes, parse.Size(&a.MaxResultBytes, 0)) },
	}, {
		Flag: "forward-header", GoField: "ForwardHeaders", Placeholder: "IN[:OUT]", Group: GroupHTTP, Traits: Repeatable,
		Usage:  "Pass each caller's own key in this header on to the API",
		Parser: func(a *API) parse.Func { return parse.CommaList(&a.ForwardHeaders) },
	}}
	for i, setting := range all {
		all[i] = setting.withUsualNames()
	}
	return all
}

// parseReload takes auto, off or a time. A time of 0 is off, as it is for the limits.
func parseReload(into *time.Duration) parse.Func {
	return func(text string) error {
		var interval time.Duration
		switch {
		case text == "auto":
			*into = 0
		case text == "off":
			*into = ReloadOff
		case parse.Duration(&interval)(text) != nil:
			return errors.New("must be auto, off, or a time such as 30s or 5m")
		default:
			*into = cmp.Or(interval, ReloadOff)
		}
		return nil
	}
}
