package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonc"
)

// codexSection is the table in which Codex keeps its servers.
const codexSection = "mcp_servers"

func isTOML(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// parseTOML returns a TOML file's root as if it were JSON, so that one reader serves both. Of the tables it
// keeps only the servers, in the order written. The members have no place in text.
func parseTOML(text []byte) (member, error) {
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		return member{}, placeTOMLError(text, err)
	}
	if _, ok := values[codexSection].(map[string]any); !ok {
		return member{}, fmt.Errorf(`no servers; start each with a line [%s.NAME], and give it command = "..."`, codexSection)
	}
	for name, value := range values {
		if _, isTable := value.(map[string]any); isTable && name != codexSection {
			delete(values, name)
		}
	}
	asJSON, err := json.Marshal(values, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return member{}, errors.New("a value is inf or nan, or tables nest too deeply")
	}
	root, err := jsonc.Parse(asJSON)
	return member{value: root}, err
}

func placeTOMLError(text []byte, err error) error {
	problem := strings.TrimPrefix(err.Error(), "toml: ")
	// The library quotes the whole of a number that it cannot read, which may be a secret.
	if strings.Contains(problem, "strconv.") {
		problem = "this is no number; put text in quotes"
	}
	if strings.Contains(problem, "escape") {
		problem += `; put a Windows path in single quotes, as in 'C:\folder'`
	}
	placed, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return errors.New(problem)
	}
	line, column := placed.Position()
	// The library counts bytes, and would name the first byte of a curly quote or a no-break space as a letter.
	if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
		before, rest := lines[line-1][:column-1], lines[line-1][column-1:]
		column = 1 + utf8.RuneCount(before)
		if c, size := utf8.DecodeRune(rest); size > 1 && strings.Contains(problem, "U+") {
			problem = fmt.Sprintf("unexpected character %+q; use plain spaces and straight quotes", c)
		}
	}
	return fmt.Errorf("line %d, column %d: %s", line, column, problem)
}

// sortAsWritten puts the servers of a valid TOML text in its order, which decoding loses.
func sortAsWritten(entries object, text []byte) {
	places := map[string]int{}
	note := func(path []string) {
		if len(path) > 1 && path[0] == codexSection && places[path[1]] == 0 {
			places[path[1]] = len(places) + 1
		}
	}
	var parser unstable.Parser
	var table []string
	parser.Reset(text)
	for parser.NextExpression() {
		expression := parser.Expression()
		if expression.Kind != unstable.KeyValue {
			table = keyOf(expression)
			note(table)
			continue
		}
		path := slices.Concat(table, keyOf(expression))
		note(path)
		if value := expression.Value(); value.Kind == unstable.InlineTable {
			for inner := value.Children(); inner.Next(); {
				note(slices.Concat(path, keyOf(inner.Node())))
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b member) int { return places[a.name] - places[b.name] })
}

func keyOf(node *unstable.Node) (parts []string) {
	for key := node.Key(); key.Next(); {
		parts = append(parts, string(key.Node().Data))
	}
	return parts
}
