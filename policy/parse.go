package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tailscale/hujson"
	"golang.org/x/text/unicode/norm"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonc"
)

const example = `{"rules": [{"when": {"subject": "ann"}, "readOnly": true}]}`

// parser reads a file's rules. It is strict, since a field that is ignored could grant too much.
type parser struct {
	text []byte
	err  error // the first fault
}

// member is a name and its value in an object.
type member struct {
	name   string
	offset int // of the name
	value  hujson.Value
}

func parse(text []byte) ([]rule, error) {
	root, err := jsonc.Parse(text)
	if errors.Is(err, jsonc.ErrEmpty) {
		return nil, fmt.Errorf("%w; start with %s", err, example)
	}
	if err != nil {
		return nil, err
	}
	p := &parser{text: text}
	top := p.members(root, "the policy", "rules")
	if len(top) == 0 {
		p.fail(root.StartOffset, `the policy has no "rules"; start with %s`, example)
		return nil, p.err
	}
	list, isArray := top[0].value.Value.(*hujson.Array)
	if !isArray {
		p.fail(top[0].value.StartOffset, `"rules" must be an array, as in %s`, example)
		return nil, p.err
	}
	rules := make([]rule, len(list.Elements))
	for i, element := range list.Elements {
		rules[i] = p.rule(element)
	}
	if p.err != nil {
		return nil, p.err
	}
	return rules, nil
}

func (p *parser) fail(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = jsonc.ErrorAt(p.text, offset, fmt.Sprintf(format, args...))
	}
}

// members returns the members of an object. If known has any names, no other is allowed.
func (p *parser) members(value hujson.Value, what string, known ...string) []member {
	object, isObject := value.Value.(*hujson.Object)
	if !isObject {
		p.fail(value.StartOffset, "%s must be an object, in braces", what)
		return nil
	}
	var members []member
	seen := map[string]bool{}
	for _, inner := range object.Members {
		m := member{inner.Name.Value.(hujson.Literal).String(), inner.Name.StartOffset, inner.Value}
		switch {
		case seen[m.name]:
			p.fail(m.offset, "%s has %.80q twice; leave one out", what, m.name)
		case len(known) > 0 && !slices.Contains(known, m.name):
			advice := cmp.Or(catalog.DidYouMean(m.name, known), "; it takes "+strings.Join(known, ", "))
			p.fail(m.offset, "%s has the unknown field %.80q%s", what, m.name, advice)
		default:
			members = append(members, m)
		}
		seen[m.name] = true
	}
	return members
}

func (p *parser) rule(value hujson.Value) rule {
	var r rule
	for _, m := range p.members(value, "a rule", "when", "include", "exclude", "readOnly", "manage") {
		switch m.name {
		case "when":
			r.when = p.conditions(m.value)
		case "include":
			r.grant.Include = p.patterns(m)
			if len(r.grant.Include) == 0 {
				p.fail(m.value.StartOffset, `"include" is empty; leave it out to allow every tool, or write "exclude": ["*"] to allow none`)
			}
		case "exclude":
			r.grant.Exclude = p.patterns(m)
		case "readOnly":
			r.grant.ReadOnly = p.flag(m)
		case "manage":
			r.grant.Manage = p.flag(m)
		}
	}
	if r.grant.ReadOnly && r.grant.Manage {
		p.fail(value.StartOffset, `a rule has both "readOnly" and "manage", but turning a server on or off is a write; leave one out`)
	}
	return r
}

func (p *parser) flag(m member) bool {
	kind := m.value.Value.Kind()
	if kind != 't' && kind != 'f' {
		p.fail(m.value.StartOffset, "%q must be true or false, without quotes", m.name)
	}
	return kind == 't'
}

func (p *parser) patterns(m member) []string {
	const form = `%q must be an array with a string for each pattern, as in ["a", "b*"]`
	list, isArray := m.value.Value.(*hujson.Array)
	if !isArray {
		p.fail(m.value.StartOffset, form, m.name)
		return nil
	}
	var patterns []string
	for _, element := range list.Elements {
		pattern := p.word(m.name, element, `"`)
		if strings.Contains(pattern, ",") && !strings.ContainsAny(pattern, "/:") { // A path or a tag may have a comma.
			p.fail(element.StartOffset, form, m.name)
		}
		patterns = append(patterns, pattern)
	}
	return patterns
}

func (p *parser) conditions(when hujson.Value) []condition {
	var conditions []condition
	for _, m := range p.members(when, `"when"`, bySubject, byScope, byClaims) {
		if m.name == byClaims {
			conditions = append(conditions, p.claims(m, nil)...)
			continue
		}
		values := p.alternatives(m, `"`)
		if m.name == byScope && slices.ContainsFunc(values, func(scope string) bool { return strings.Contains(scope, " ") }) {
			p.fail(m.value.StartOffset, `a scope has no space in it; write ["a", "b"] for either of two`)
		}
		conditions = append(conditions, condition{field: m.name, values: values})
	}
	if len(conditions) == 0 {
		p.fail(when.StartOffset, `"when" is empty; leave it out for a rule that fits everyone`)
	}
	return conditions
}

// claims reads an object of claims, which stands at path in a token.
func (p *parser) claims(object member, path []string) []condition {
	const maxDepth = 16
	if len(path) > maxDepth {
		p.fail(object.offset, "claims nest past the greatest depth of %d", maxDepth)
		return nil
	}
	var conditions []condition
	for _, m := range p.members(object.value, fmt.Sprintf("%.80q", object.name)) {
		inner := append(slices.Clip(path), p.checkedText(m.name, m.offset, "a name in", object.name))
		if m.value.Value.Kind() == '{' {
			conditions = append(conditions, p.claims(m, inner)...)
		} else {
			conditions = append(conditions, condition{field: byClaims, path: inner, values: p.alternatives(m, `"0tf`)})
		}
	}
	if len(conditions) == 0 {
		p.fail(object.value.StartOffset, "%.80q is empty; name a claim and its value", object.name)
	}
	return conditions
}

// alternatives reads one value, or an array of them.
func (p *parser) alternatives(m member, kinds string) []string {
	elements := []hujson.Value{m.value}
	if list, isArray := m.value.Value.(*hujson.Array); isArray {
		elements = list.Elements
	}
	if len(elements) == 0 {
		p.fail(m.value.StartOffset, "%.80q is empty, so it would fit nobody; give it a value", m.name)
	}
	values := make([]string, len(elements))
	for i, element := range elements {
		values[i] = p.word(m.name, element, kinds)
		// Identities are compared exactly, and issuers write an accent as a part of its letter. An escape is taken as meant.
		if literal, _ := element.Value.(hujson.Literal); !norm.NFC.IsNormal(literal) {
			p.fail(element.StartOffset, `a value of %.80q has an accent apart from its letter; type it again, or write it as in "e\u0301" if tokens have it so`, m.name)
		}
	}
	return values
}

// word reads a value of one of hujson's kinds as text.
func (p *parser) word(field string, value hujson.Value, kinds string) string {
	if !strings.ContainsRune(kinds, rune(value.Value.Kind())) {
		p.fail(value.StartOffset, "a value of %.80q must be a string, in quotes", field)
		return ""
	}
	return p.checkedText(value.Value.(hujson.Literal).String(), value.StartOffset, "a value of", field)
}

// checkedText returns text without the space around it. It refuses what would keep a pattern or a condition
// from matching though it looks right, since the caller would then get more than was meant.
func (p *parser) checkedText(text string, offset int, what, field string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		p.fail(offset, "%s %.80q is empty", what, field)
	}
	for _, c := range text {
		if !unicode.IsPrint(c) || c == unicode.ReplacementChar {
			p.fail(offset, "%s %.80q has the invisible or damaged character %U; type it again", what, field, c)
		}
	}
	return text
}
