package cli

import (
	"cmp"
	"errors"
	"math"
	"net/url"
	"strconv"
	"strings"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/auth"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/transport"
)

const (
	modeHTTP  = "http"
	modeStdio = "stdio"

	loopback    = "127.0.0.1"
	apiPort     = 9090
	bridgePort  = 8787
	corePort    = 9080
	highestPort = 65535
)

// servingFlags are what both modes share: the transport, who may call, logs and limits.
type servingFlags struct {
	*options
	listenFlags

	mode         string
	publicURL    *url.URL
	allowOrigins []string
	auth         auth.Options

	logLevel, logFormat string
	auditLog            string
	maxCallBytes        int
	// server holds the options that flags set as they are. serverOptions adds the rest.
	server duckfly.Options
}

func addServingFlags(o *options, port int) *servingFlags {
	s := &servingFlags{options: o}
	addChoice(o, groupTransport, "mode http|stdio", modeHTTP, &s.mode, "How clients connect")

	s.listenFlags.add(o, port)
	o.add(groupHTTP, "public-url URL", "", s.setPublicURL, "Where clients reach the server through a proxy")
	o.add(groupHTTP, "allow-origin ORIGIN", "", s.addOrigins, "A web origin that may call from a browser").with(isRepeatable)
	o.add(groupHTTP, "stateless", "", parse.Bool(&s.server.Stateless), "Issue no sessions, for replicas")

	g := groupAuth
	addChoice(o, g, "auth none|basic|bearer|oauth", "", &s.auth.Mode, "How callers prove who they are; needed beyond loopback")
	o.add(g, "auth-user NAME", "", parse.Text(&s.auth.User), "The user, for basic")
	o.add(g, "auth-pass PASSWORD", "", parse.Text(&s.auth.Pass), "The password, for basic").with(isSecret)
	o.add(g, "auth-token TOKEN", "", parse.Text(&s.auth.Token), "The token, for bearer").with(isSecret)
	o.add(g, "oauth-issuer URL", "", parse.Text(&s.auth.Issuer), "Who issues the tokens, for oauth")
	o.add(g, "oauth-jwks URL", "", parse.WebURL(&s.auth.JWKS), "The issuer's keys, if they cannot be discovered")
	o.add(g, "oauth-audience AUDIENCE", "", parse.Text(&s.auth.Audience), "The audience that tokens must have, if not this server's URL")
	o.add(g, "oauth-auth-server URL", "", parse.WebURL(&s.auth.AuthServer), "Where clients get a token, if not from the issuer")
	o.add(g, "oauth-scope SCOPE", "", parse.Texts(&s.auth.Scopes), "A scope that tokens must have").with(isRepeatable)
	o.add(g, "oauth-token-scope SCOPE", "", parse.Texts(&s.auth.TokenScopes), "That scope as tokens spell it, if differently").with(isRepeatable)
	o.add(g, "oauth-scope-claim CLAIM", "", parse.Texts(&s.auth.ScopeClaims), "A claim that holds scopes, if not scope or scp").with(isRepeatable)
	s.auth.Naming = o.naming

	g = groupOperation
	o.add(g, "policy FILE", "", parse.Text(&s.server.Policy), "Who may use which tools; followed as it changes").with(isPath)
	addChoice(o, g, "log-level debug|info|warn|error", "info", &s.logLevel, "The least severe message to log; debug shows each call")
	addChoice(o, g, "log-format text|json", "text", &s.logFormat, "The form of what goes to stderr")
	o.add(g, "audit-log FILE", "", parse.Text(&s.auditLog), "Append a line of JSON for each call to this file").with(isPath)
	o.add(g, "rate-limit RATE", "", s.setRateLimit, "Calls for each caller and tool, such as 10/s or 600/m")
	o.add(g, "max-calls N", strconv.Itoa(transport.DefaultMaxCalls), parse.Number(&s.server.MaxCalls, 1, math.MaxInt), "Calls in flight, past which more are refused")
	o.add(g, "max-call-bytes SIZE", strconv.Itoa(transport.DefaultMaxCallBytes>>20)+"MiB", parse.Size(&s.maxCallBytes, 1), "Bytes that calls in flight may hold")
	addScriptFlags(o, &s.server)
	o.add(g, "drain-timeout TIME", transport.DefaultDrainTimeout.String(), parse.Duration(&s.server.DrainTimeout), "How long calls may take to finish after a signal")
	return s
}

// setPublicURL takes the URL with or without its /mcp.
func (s *servingFlags) setPublicURL(value string) error {
	u := httpclient.ParseWebURL(strings.TrimSuffix(strings.TrimRight(value, "/"), "/mcp"))
	if u == nil || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return errors.New("must be a URL such as https://mcp.example.com")
	}
	s.publicURL = u
	return nil
}

// addOrigins refuses what no browser would send, and so would never match.
func (s *servingFlags) addOrigins(value string) error {
	if err := parse.CommaList(&s.allowOrigins)(value); err != nil {
		return err
	}
	for _, origin := range s.allowOrigins {
		scheme, host, _ := strings.Cut(strings.TrimSuffix(origin, "/"), "://")
		if scheme == "" || host == "" || strings.ContainsAny(host, "/*?#") {
			return errors.New("must be a scheme and a host, such as https://app.example.com")
		}
	}
	return nil
}

func (s *servingFlags) setRateLimit(value string) error {
	if s.server.RateLimit.Set(value) != nil {
		return errors.New("must be a rate such as 10/s, 600/m or 1000/h")
	}
	return nil
}

// endpoint is the URL to give to clients.
func (s *servingFlags) endpoint() string {
	if s.publicURL != nil {
		return s.publicURL.String() + "/mcp"
	}
	return s.origin() + "/mcp"
}

func (s *servingFlags) isExposed() bool {
	return !httpclient.IsLoopback(s.bareHost()) || s.publicURL != nil
}

func (s *servingFlags) isGuarded() bool {
	return s.mode == modeHTTP && cmp.Or(s.auth.Mode, auth.None) != auth.None
}
