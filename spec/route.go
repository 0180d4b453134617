package spec

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
)

// route is a path key, taken apart. Published keys go well beyond /a/{b}.
type route struct {
	// origin is set if the key is a whole URL.
	origin                string
	path, query, fragment string
	variables             []variable
}

// variable is a parameter that a path key asks for.
type variable struct {
	name string
	// alias is another name that the parameter may be declared under.
	alias        string
	in           Location
	optional     bool
	multiSegment bool
	// form is a query value that is more than one variable, such as "user:{name}".
	form string
}

var errBraces = errors.New("the braces in its path do not pair up around a name")

// parseRoute calls parameters only for a key that cannot be understood without them.
func parseRoute(key string, parameters func() []declaredParameter) (route, error) {
	key = strings.TrimSpace(key)
	if !strings.ContainsAny(key, "{}?#:") {
		return route{path: "/" + strings.TrimPrefix(key, "/")}, nil
	}
	parameters = sync.OnceValue(parameters)
	declared := func(in Location, name string) bool {
		return slices.ContainsFunc(parameters(), func(p declaredParameter) bool { return p.In == in && p.Name == name })
	}
	var r route
	if httpclient.HasWebScheme(key) {
		scheme, rest, _ := strings.Cut(key, "://")
		host, path, _ := strings.Cut(rest, "/")
		r.origin, key = scheme+"://"+host, "/"+path
	}
	var path strings.Builder
	for key != "" {
		switch {
		case key[0] == '{':
			end := closingBrace(key)
			if end < 2 {
				return route{}, errBraces
			}
			path.WriteString(r.addExpression(key[1:end], declared))
			key = strings.TrimLeft(key[end+1:], "}") // a doubled brace is a slip
		case key[0] == '}':
			return route{}, errBraces
		case key[0] == '?' || key[0] == '#':
			var query string
			query, r.fragment, _ = strings.Cut(key, "#")
			r.addQuery(strings.TrimPrefix(query, "?"), declared)
			key = ""
		case strings.HasPrefix(key, "/:") && declared(InPath, firstSegment(key[2:])):
			name := firstSegment(key[2:])
			path.WriteString("/" + r.addExpression(name, declared))
			key = key[2+len(name):]
		default:
			path.WriteByte(key[0])
			key = key[1:]
		}
	}
	if slices.ContainsFunc(r.variables, func(v variable) bool { return v.name == "" || strings.ContainsAny(v.name, "{}") }) {
		return route{}, errBraces
	}
	r.path = "/" + strings.TrimPrefix(path.String(), "/")
	return r, nil
}

func firstSegment(s string) string { return s[:strings.IndexAny(s+"/", "/?#.{}")] }

// closingBrace finds the brace that closes s[0], past those of a regular expression, or gives -1.
func closingBrace(s string) int {
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

// addExpression takes what stood between braces, and returns what goes in the path for it.
func (r *route) addExpression(written string, declared func(Location, string) bool) string {
	if written == "" {
		r.variables = append(r.variables, variable{})
		return ""
	}
	if written[0] == '?' || written[0] == '&' { // RFC 6570: {?page,size}
		for name := range strings.SplitSeq(written[1:], ",") {
			r.variables = append(r.variables, variable{name: strings.Trim(name, "* "), in: InQuery, optional: true})
		}
		return ""
	}
	name, prefix, pattern := written, "", ""
	if name[0] == '/' || name[0] == '.' { // RFC 6570: {/id} and {.format}
		prefix, name = name[:1], name[1:]
	}
	if i := strings.IndexAny(name, ":="); i > 0 && !declared(InPath, written) { // {id:[0-9]+} and {name=shelves/*}
		name, pattern = name[:i], name[i:]
	}
	name = strings.TrimSuffix(strings.TrimSpace(name), "?")
	bare := strings.TrimSuffix(strings.Trim(name, "+*"), "...") // {+path}, {path+}, {*path} and {path...}
	spans := pattern == ":path" || pattern == ":.*" || pattern == ":.+" ||
		strings.HasPrefix(pattern, "=") && (strings.Contains(pattern, "/") || strings.Contains(pattern, "**"))
	r.variables = append(r.variables, variable{name: bare, alias: written, in: InPath, multiSegment: spans || bare != name})
	return prefix + "{" + bare + "}"
}

// addQuery keeps the fixed pairs of a key's query, and makes variables of the others.
func (r *route) addQuery(query string, declared func(Location, string) bool) {
	var fixed []string
	for pair := range strings.SplitSeq(query, "&") {
		key, form, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(key); err == nil {
			key = decoded
		}
		switch alias := strings.Trim(cmp.Or(form, key), "{}"); {
		case strings.Contains(pair, "{") && strings.ContainsAny(alias, "{}"):
			r.variables = append(r.variables, variable{name: key, in: InQuery, form: form})
		case strings.Contains(pair, "{"):
			r.variables = append(r.variables, variable{name: strings.Trim(key, "{}"), alias: alias, in: InQuery})
		case form == "" && declared(InQuery, key): // "?uploadId" only marks the operation
			r.variables = append(r.variables, variable{name: key, in: InQuery})
		case pair != "":
			fixed = append(fixed, pair)
		}
	}
	r.query = strings.Join(fixed, "&")
}
