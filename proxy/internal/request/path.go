package request

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// pathTemplate is an operation's path, ready to be filled in.
type pathTemplate struct {
	parts []pathPart
	// excluded matches the paths of operations that the values must not lead to. It may be nil.
	excluded *regexp.Regexp
}

// pathPart is literal text, and the argument that follows it unless that is noArgument.
type pathPart struct {
	literal  string
	argument int
	// quoted is set for a value between apostrophes, as in OData's /Staff('{name}').
	quoted bool
	// mayBeEmpty is set for a value at the end of the path that may be "".
	mayBeEmpty bool
}

const noArgument = -1

// splitTemplate returns the text around each {name}, and the names. There is one more of the first.
func splitTemplate(template string) (literals, names []string) {
	for {
		before, rest, opened := strings.Cut(template, "{")
		name, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return append(literals, template), names
		}
		literals = append(literals, before)
		names = append(names, name)
		template = after
	}
}

func newPathTemplate(in *Inputs, excluded []*spec.Operation) pathTemplate {
	literals, names := splitTemplate(in.op.Path)
	t := pathTemplate{parts: make([]pathPart, len(literals))}
	mayEndEarly := false
	for i, literal := range literals {
		part := &t.parts[i]
		part.argument = noArgument
		if i < len(names) {
			part.argument = slices.IndexFunc(in.arguments, func(a argument) bool {
				return a.param != nil && a.param.In == spec.InPath && a.param.Name == names[i]
			})
		}
		if part.argument != noArgument {
			part.quoted = strings.HasSuffix(literal, "'") && strings.HasPrefix(literals[i+1], "'")
			// A read of a file's path may be of the root folder, which documents rarely say.
			readsPath := in.op.Method == http.MethodGet && !in.op.Writes && strings.HasSuffix(strings.ToLower(names[i]), "path")
			part.mayBeEmpty = (in.arguments[part.argument].mayBeEmpty || readsPath) && i == len(names)-1 && literals[i+1] == ""
			mayEndEarly = part.mayBeEmpty
		} else if i < len(names) {
			literal += "{" + names[i] + "}"
		}
		part.literal = string(EscapeExcept(nil, []byte(literal), "/:@!$&'()*+,;=%"))
	}
	if len(names) > 0 {
		t.excluded = excludedPaths(in.op, mayEndEarly, excluded)
	}
	return t
}

// expandPath writes the operation's path into an empty slice, and refuses a value that would lead to another resource.
func (b *Builder) expandPath(path []byte, values []jsontext.Value) ([]byte, error) {
	for _, part := range b.path.parts {
		path = append(path, part.literal...)
		if part.argument == noArgument {
			continue
		}
		start := len(path)
		path = b.slots[part.argument].append(path, values[part.argument])
		if part.quoted {
			path = append(path[:start], doubleApostrophes(path[start:])...)
		}
		if len(path) == start && (part.mayBeEmpty || part.quoted) {
			continue
		}
		if problem := checkPathValue(path[start:]); problem != "" {
			return nil, fmt.Errorf("%s %s, which would change the path; give the name or id alone", b.arguments[part.argument].name, problem)
		}
	}
	if b.path.excluded != nil {
		if err := CheckPath(string(path), b.path.excluded); err != nil {
			return nil, err
		}
	}
	return path, nil
}

// PathsAmong matches the paths of those operations that the builder's path values could spell. It is nil if there are none.
func (b *Builder) PathsAmong(ops []*spec.Operation) *regexp.Regexp {
	if len(b.path.parts) == 1 {
		return nil
	}
	return excludedPaths(b.op, slices.ContainsFunc(b.path.parts, func(part pathPart) bool { return part.mayBeEmpty }), ops)
}

// CheckPath refuses an escaped path that excluded matches. excluded may be nil.
func CheckPath(path string, excluded *regexp.Regexp) error {
	decoded, _ := url.PathUnescape(path) // a builder has escaped it
	if excluded != nil && excluded.MatchString(strings.TrimSuffix(decoded, "/")) {
		return fmt.Errorf("the path %.200s belongs to another operation, which this tool does not offer", path)
	}
	return nil
}

// doubleApostrophes keeps an escaped value inside its quotes.
func doubleApostrophes(escaped []byte) []byte {
	doubled := bytes.ReplaceAll(escaped, []byte("%27"), []byte("%27%27"))
	return bytes.ReplaceAll(doubled, []byte("'"), []byte("''"))
}

// checkPathValue says what is wrong with a value, or returns "". It also looks behind escaped
// slashes, which some servers decode before they route, and before a semicolon, where others end a segment.
func checkPathValue(escaped []byte) string {
	switch {
	case len(escaped) == 0:
		return "is empty"
	case escaped[0] == '/' || bytes.Contains(escaped, []byte("//")):
		return "has an empty segment"
	case bytes.IndexByte(escaped, '.') < 0:
		return ""
	}
	decoded, _ := url.PathUnescape(string(escaped))
	for segment := range strings.FieldsFuncSeq(decoded, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name, _, _ := strings.Cut(segment, ";"); name == "." || name == ".." {
			return fmt.Sprintf("has the segment %q", name)
		}
	}
	return ""
}

// excludedPaths matches those of the excluded operations that op's path values could spell, as
// "all" in /items/{id} spells /items/all. A router prefers the path with more literal text.
// If op's last value may be empty, it can also spell /items. It returns nil if there are none.
func excludedPaths(op *spec.Operation, mayEndEarly bool, excluded []*spec.Operation) *regexp.Regexp {
	own, _ := splitTemplate(op.Path)
	ownText := strings.TrimSuffix(strings.Join(own, ""), "/")
	var patterns []string
	for _, other := range excluded {
		if other.Method != op.Method || !strings.HasPrefix(strings.ToLower(other.Path)+"/", strings.ToLower(own[0])) {
			continue
		}
		literals, names := splitTemplate(strings.TrimSuffix(other.Path, "/"))
		text := strings.Join(literals, "")
		isParent := mayEndEarly && len(literals) < len(own) && text == ownText
		if len(text) > len(ownText) || isParent {
			patterns = append(patterns, pathPattern(other, literals, names))
		}
	}
	if len(patterns) == 0 {
		return nil
	}
	return regexp.MustCompile("(?is)^(?:" + strings.Join(patterns, "|") + ")$")
}

func pathPattern(op *spec.Operation, literals, names []string) string {
	var pattern strings.Builder
	for i, literal := range literals {
		pattern.WriteString(regexp.QuoteMeta(strings.ToValidUTF8(literal, "\uFFFD")))
		if i == len(names) {
			break
		}
		spansSegments := slices.ContainsFunc(op.Detail().Parameters, func(p spec.Parameter) bool {
			return p.In == spec.InPath && p.Name == names[i] && (p.MultiSegment || p.AllowReserved)
		})
		if spansSegments {
			pattern.WriteString(".*")
		} else {
			pattern.WriteString("[^/]*")
		}
	}
	return pattern.String()
}
