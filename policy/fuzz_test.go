package policy

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/identity"
)

// plainRule is a rule as a strict JSON decoder reads it, which shares no code with the parser.
type plainRule struct {
	When *struct {
		Subject jsontext.Value `json:"subject"`
		Scope   jsontext.Value `json:"scope"`
		Claims  jsontext.Value `json:"claims"`
	} `json:"when"`
	Include  []string `json:"include"`
	Exclude  []string `json:"exclude"`
	ReadOnly bool     `json:"readOnly"`
	Manage   bool     `json:"manage"`
}

// plainFits reports whether a caller who has value meets a condition. An object of claims holds if each member does.
func plainFits(condition jsontext.Value, value any) bool {
	var members map[string]jsontext.Value
	var choices []jsontext.Value
	var text string
	switch {
	case condition == nil:
		return true
	case json.Unmarshal(condition, &members) == nil:
		claims, _ := value.(map[string]any)
		for name, inner := range members {
			if !plainFits(inner, claims[strings.TrimSpace(name)]) {
				return false
			}
		}
		return true
	case json.Unmarshal(condition, &choices) == nil:
		return slices.ContainsFunc(choices, func(choice jsontext.Value) bool { return plainFits(choice, value) })
	case json.Unmarshal(condition, &text) != nil:
		text = string(condition)
	}
	return value != nil && strings.TrimSpace(text) == fmt.Sprint(value)
}

func plainRuleFor(rules []plainRule, subject, scope string, claims map[string]any) *catalog.Rule {
	trimmed := func(patterns []string) (all []string) {
		for _, pattern := range patterns {
			all = append(all, strings.TrimSpace(pattern))
		}
		return all
	}
	for _, r := range rules {
		if r.When == nil || plainFits(r.When.Subject, subject) && plainFits(r.When.Scope, scope) && plainFits(r.When.Claims, claims) {
			return &catalog.Rule{Include: trimmed(r.Include), Exclude: trimmed(r.Exclude), ReadOnly: r.ReadOnly, Manage: r.Manage}
		}
	}
	return nil
}

// A file is either refused, or gives each caller just what a strict decoder finds in it. A part of it never gives anything else.
func FuzzPolicy(f *testing.F) {
	f.Add([]byte(`{"rules": [ // who may do what
		{"when": {"scope": ["admin", "x"], "subject": "ann"}, "manage": true},
		{"when": {"claims": {"realm": {"role": "ops"}, "tier": 2}}, "include": ["tickets__*"], "exclude": ["*delete*", "tag:a"],},
		{"when": {"subject": "bob"}, "readOnly": true}, /* the rest */ {"exclude": ["*"]}]}`), uint16(90))
	f.Add([]byte(`{"rules": [{"when": {"claims": {"tier": [true, "2"]}}, "readOnly": false}]} // end`), uint16(78))
	f.Fuzz(func(t *testing.T, text []byte, cut uint16) {
		rules, err := parse(text)
		if err != nil {
			return
		}
		if part, err := parse(text[:int(cut)%len(text)]); err == nil && !reflect.DeepEqual(part, rules) {
			t.Fatalf("the first %d bytes are another policy", int(cut)%len(text))
		}
		// Editors allow a comment that ends in a carriage return or is not UTF-8, and hujson does not.
		standard, err := hujson.Standardize(append(bytes.ToValidUTF8(bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), []byte("?")), '\n'))
		var file struct {
			Rules []plainRule `json:"rules"`
		}
		if err == nil {
			err = json.Unmarshal(standard, &file, json.RejectUnknownMembers(true))
		}
		if err != nil {
			t.Fatalf("the file was accepted, and a strict decoder says: %v", err)
		}
		p := &Policy{rules: rules}
		for _, subject := range []string{"ann", "bob"} {
			for _, scope := range []string{"admin", "read"} {
				for _, claims := range []map[string]any{{}, {"tier": 2}, {"tier": 2, "realm": map[string]any{"role": "ops"}}} {
					token, _ := json.Marshal(claims)
					got := p.find(&identity.Identity{Subject: subject, Scopes: []string{scope}, Claims: token})
					if want := plainRuleFor(file.Rules, subject, scope, claims); !reflect.DeepEqual(got, want) {
						t.Fatalf("%s with %s and %s gets %+v, want %+v", subject, scope, token, got, want)
					}
				}
			}
		}
	})
}
