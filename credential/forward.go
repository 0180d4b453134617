package credential

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// forward copies a header of the caller's request to ours. Its names are canonical.
type forward struct {
	in, out  string
	isSecret bool
}

func (s *Set) addForward(rule, admissionHeader string) error {
	in, out, renamed := strings.Cut(rule, ":")
	if !renamed {
		out = in
	}
	f := forward{in: http.CanonicalHeaderKey(strings.TrimSpace(in)), out: http.CanonicalHeaderKey(strings.TrimSpace(out))}
	f.isSecret = !secret.IsSettingName(f.in) || !secret.IsSettingName(f.out) || s.isKey(spec.InHeader, f.out)
	setting := s.name("forward-header")
	switch {
	case !httpguts.ValidHeaderFieldName(f.in) || !httpguts.ValidHeaderFieldName(f.out):
		return fmt.Errorf("%s takes header names and no value; write it as X-Api-Key or X-Api-Key:Authorization", setting)
	case strings.EqualFold(f.in, admissionHeader):
		return fmt.Errorf("%s %s would give the API the secret that admits callers; have them send their key in another header, as in %[1]s X-Api-Key:%[3]s", setting, f.in, f.out)
	case httpclient.IsConnectionHeader(f.out):
		return fmt.Errorf("%s cannot set %s, which belongs to the connection", setting, f.out)
	}
	s.forwarded = append(s.forwarded, f)
	s.claim(spec.InHeader, f.out)
	return nil
}

// callerSecrets returns the secrets among the headers that a caller has us pass on.
func (s *Set) callerSecrets(header http.Header) (secrets secret.Redactor) {
	for _, f := range s.forwarded {
		text := header.Get(f.in)
		if f.out != "Cookie" {
			if f.isSecret {
				secrets = secrets.With(f.out, text)
			}
			continue
		}
		for _, cookie := range cookies(text) {
			if cookie.isSecret || s.isKey(cookie.in, cookie.name) {
				secrets = secrets.With(cookie.name, cookie.text)
			}
		}
	}
	return secrets
}

// putForwarded copies the caller's own keys to a request's header.
func (c *Call) putForwarded(header http.Header) {
	for _, f := range c.access.set.forwarded {
		text := c.caller.Header.Get(f.in)
		if text == "" {
			continue
		}
		if f.out == "Cookie" {
			text = appendTo(header.Get("Cookie"), "; ", text)
		}
		header.Set(f.out, text)
	}
}

// isForwarded reports whether the caller has brought its own value for a header.
func (c *Call) isForwarded(name string) bool {
	return slices.ContainsFunc(c.access.set.forwarded, func(f forward) bool {
		return strings.EqualFold(f.out, name) && c.caller.Header.Get(f.in) != ""
	})
}
