package request

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// PathMatches reports whether a router may take an escaped path for op's, before or after it decodes it.
func PathMatches(op *spec.Operation, escaped string) bool {
	literals, names := splitTemplate(strings.TrimSuffix(op.Path, "/"))
	escaped = strings.TrimSuffix(escaped, "/")
	decoded, _ := url.PathUnescape(escaped)
	if !strings.HasPrefix(strings.ToLower(decoded), strings.ToLower(literals[0])) {
		return false
	}
	pattern := regexp.MustCompile("(?is)^" + pathPattern(op, literals, names) + `(?:\.\w+)?/?$`) // some routers take a format after a dot
	return pattern.MatchString(decoded) || pattern.MatchString(escaped)
}
