package overlay

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/theory/jsonpath/registry"
	pathspec "github.com/theory/jsonpath/spec"
)

// patterns runs the match and search functions of one query. The library's own compile their pattern
// again for each node, and take a faulty one for a pattern that matches nothing.
type patterns struct {
	// err is the fault of the first pattern that was refused as the query was parsed.
	err error
}

// functions returns the library's functions, with those two replaced.
func (p *patterns) functions() *registry.Registry {
	functions := registry.New()
	for name, format := range map[string]string{"match": `\A(?:%s)\z`, "search": "%s"} {
		own := *functions.Get(name)
		compiled := map[string]*regexp.Regexp{} // nil for a faulty pattern in the document
		validate := func(args []pathspec.FuncExprArg) error {
			if err := own.Validate(args); err != nil {
				return err
			}
			if literal, isLiteral := args[1].(*pathspec.LiteralArg); isLiteral {
				pattern, _ := literal.Value().(string)
				p.err = cmp.Or(p.err, checkPattern(pattern))
			}
			return nil
		}
		evaluate := func(args []pathspec.PathValue) pathspec.PathValue {
			text, isText := stringOf(args[0])
			pattern, isPattern := stringOf(args[1])
			if !isText || !isPattern {
				return pathspec.LogicalFalse
			}
			if _, isKnown := compiled[pattern]; !isKnown {
				compiled[pattern], _ = regexp.Compile(fmt.Sprintf(format, toGoPattern(pattern)))
			}
			return pathspec.Logical(compiled[pattern] != nil && compiled[pattern].MatchString(text))
		}
		*functions.Get(name) = *pathspec.Extension(name, pathspec.FuncLogical, validate, evaluate)
	}
	return functions
}

func stringOf(argument pathspec.PathValue) (text string, isString bool) {
	if value := pathspec.ValueFrom(argument); value != nil {
		text, isString = value.Value().(string)
	}
	return text, isString
}

// patternToken matches an escape, a class, or a character that RFC 9485 and Go read differently.
var patternToken = regexp.MustCompile(`\\.|\[(?:\\.|[^\]\\])*\]|[.^$]`)

// toGoPattern translates a pattern of RFC 9485, in which ^ and $ are ordinary characters.
func toGoPattern(pattern string) string {
	return patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch token {
		case ".":
			return `[^\n\r]`
		case "^", "$":
			return `\` + token
		}
		return token
	})
}

// checkPattern refuses a pattern that is faulty or has an anchor. It would match nothing, which passes
// unseen if the filter has another alternative.
func checkPattern(pattern string) error {
	for _, at := range patternToken.FindAllStringIndex(pattern, -1) {
		token, rest := pattern[at[0]:at[1]], pattern[at[1]:]
		if token == "^" || token == "$" && (rest == "" || strings.ContainsAny(rest[:1], ")|")) {
			return fmt.Errorf("the pattern %.100q has %s, which is no anchor in JSONPath; leave it out, and use match to test the whole text", pattern, token)
		}
	}
	if _, err := regexp.Compile(toGoPattern(pattern)); err != nil {
		return fmt.Errorf("the pattern %.100q is not valid: %w", pattern, err)
	}
	return nil
}
