package script

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"
)

// sourceName is what stack traces call the script.
const sourceName = "script.js"

// source is a script with the lines that its author wrote, each ended by a line feed.
type source string

func newSource(code string) source {
	if rest, ok := strings.CutPrefix(code, "#!"); ok { // It is allowed only at the very start, and the code gets a function around it.
		code = "//" + rest
	}
	return source(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(code))
}

// transform turns TypeScript into the JavaScript that goja reads. The function around the code
// allows await and return, and starts on the code's first line so that line numbers stay.
func (s source) transform(sourceMap api.SourceMap) api.TransformResult {
	return api.Transform("(async()=>{"+string(s)+"\n})()", api.TransformOptions{
		Loader: api.LoaderTS, Target: api.ES2022, Sourcemap: sourceMap, LogLevel: api.LogLevelSilent,
		Supported: map[string]bool{"async-generator": false},
	})
}

// compile returns a program whose value is the promise of the script's.
func (s source) compile() (*goja.Program, *Error) {
	if strings.HasPrefix(strings.TrimSpace(string(s)), "```") { // It would pass for a template, and fail with an error that does not say why.
		return nil, &Error{Message: "SyntaxError: the code is in a Markdown fence; leave out the lines with ```"}
	}
	transformed := s.transform(api.SourceMapNone)
	if len(transformed.Errors) > 0 {
		return nil, s.syntaxError(transformed.Errors[0])
	}
	// With source maps on, a comment could make the parser read a file.
	tree, err := goja.Parse(sourceName, string(transformed.Code), parser.WithDisableSourceMaps)
	var program *goja.Program
	if err == nil {
		program, err = goja.CompileAST(tree, false)
	}
	if err != nil {
		return nil, s.errorAt(err.Error(), s.lineIn(err.Error()))
	}
	return program, nil
}

func (s source) syntaxError(message api.Message) *Error {
	text, line := "SyntaxError: "+message.Text, 0
	if at := message.Location; at != nil {
		line = at.Line
		if line > strings.Count(string(s), "\n")+1 {
			text = "SyntaxError: the code ends too early; look for a bracket or a quote that is not closed"
		}
		if regexp.MustCompile(`^(\(async\(\)=>\{)?\s*(import|export)\b`).MatchString(at.LineText) {
			text += ". A script has no modules: write plain statements, and end with return"
		}
	}
	return s.errorAt(text, line)
}

// errorAt makes an error that quotes its line. A line past the end counts as the last.
func (s source) errorAt(message string, line int) *Error {
	const longestQuote = 200
	failure := &Error{Message: message}
	if line > 0 {
		lines := strings.Split(strings.TrimRight(string(s), "\n"), "\n")
		failure.Line = min(line, len(lines))
		failure.Code = clip(strings.TrimSpace(lines[failure.Line-1]), longestQuote)
	}
	return failure
}

// lineIn returns the author's line for the innermost place in a stack trace that has one, or 0. The
// source map is made only now, since most scripts never need it.
func (s source) lineIn(trace string) int {
	places := regexp.MustCompile(regexp.QuoteMeta(sourceName)+`:(?: Line )?(\d+):(\d+)`).FindAllStringSubmatch(trace, -1)
	if places == nil {
		return 0
	}
	mapping, err := sourcemap.Parse("", s.transform(api.SourceMapExternal).Map)
	if err != nil {
		return 0
	}
	for _, place := range places {
		line, _ := strconv.Atoi(place[1])
		column, _ := strconv.Atoi(place[2])
		if _, _, original, _, ok := mapping.Source(line, column-1); ok {
			return original
		}
		// The map has nothing after its last token, so a place at the very end takes the start of its line.
		if _, _, original, _, ok := mapping.Source(line, 0); ok {
			return original
		}
	}
	return 0
}
