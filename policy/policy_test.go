package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/identity"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func load(t testing.TB, text string) *Policy {
	t.Helper()
	p, err := Load(testkit.WriteFile(t, "policy.jsonc", text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFaultsAreErrorsWithTheirPlace(t *testing.T) {
	rule := func(fields string) string { return "{\"rules\": [\n{" + fields + "}]}" }
	for text, want := range map[string]string{
		"":                                  "the file is empty",
		"// nothing\n":                      "the file is empty",
		"{}":                                `line 1, column 1: the policy has no "rules"`,
		"[]":                                "line 1, column 1: the policy must be an object",
		`{"rule": []}`:                      `line 1, column 2: the policy has the unknown field "rule"; did you mean rules?`,
		`{"rules": {}}`:                     `line 1, column 11: "rules" must be an array`,
		`{"rules": [null]}`:                 "line 1, column 12: a rule must be an object",
		`{"rules": [], "rules": [{}]}`:      `line 1, column 15: the policy has "rules" twice`,
		`{"rules": [{}`:                     "the file ends too soon",
		strings.Repeat(" ", maxFileBytes+1): "larger than the limit of 4 MiB",

		rule(`"readonly": true`):                            `line 2, column 2: a rule has the unknown field "readonly"; did you mean readOnly?`,
		rule(`"readOnly": "true"`):                          `line 2, column 14: "readOnly" must be true or false`,
		rule(`"readOnly": null`):                            `"readOnly" must be true or false`,
		rule(`"readOnly": true, "read\u004fnly": false`):    `a rule has "readOnly" twice`,
		rule(`"readOnly": true, "manage": true`):            `both "readOnly" and "manage"`,
		rule(`"exclude": "a"`):                              `"exclude" must be an array`,
		rule(`"exclude": ["a, b"]`):                         `"exclude" must be an array with a string for each pattern`,
		rule(`"exclude": [1]`):                              "must be a string",
		rule(`"exclude": [" "]`):                            "is empty",
		rule(`"exclude": ["drop\u200b"]`):                   "U+200B",
		rule(`"include": []`):                               `"include" is empty`,
		rule(`"when": {}`):                                  `"when" is empty`,
		rule(`"when": null`):                                `"when" must be an object`,
		rule(`"when": {"scopes": "a"}`):                     "did you mean scope?",
		rule(`"when": {"scope": "a b"}`):                    "a scope has no space",
		rule(`"when": {"scope": []}`):                       "would fit nobody",
		rule(`"when": {"subject": "Jose` + "\u0301" + `"}`): "an accent apart from its letter",
		rule(`"when": {"subject": 7}`):                      "must be a string",
		rule(`"when": {"claims": {"a\u200b": 1}}`):          `a name in "claims" has the invisible`,
		rule(`"when": {"claims": {"a": {}}}`):               `"a" is empty`,
		rule(`"when": {"claims": {"a": null}}`):             "must be a string",
		rule(`"when": {"claims": {"a": 1, "a": 2}}`):        `"claims" has "a" twice`,
	} {
		p, err := Load(testkit.WriteFile(t, "policy.jsonc", text))
		if p != nil || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "policy.jsonc") {
			t.Errorf("%.80q gives %v, want %s", text, err, want)
		}
	}
}

func TestFirstRuleThatFitsApplies(t *testing.T) {
	p := load(t, "\uFEFF"+`{"rules": [ // Each rule includes its own name.
		{"when": {"scope": "admin", "subject": "ann"}, "include": ["both"]},
		{"when": {"claims": {"groups ": ["support", "sales"]}}, "include": ["group"]},
		{"when": {"claims": {"realm": {"roles": "ops"}, "verified": true}}, "include": ["nested"]},
		{"when": {"claims": {"https://example.com/tier": 2}}, "include": ["tier"]},
		{"when": {"subject": ["ci", "ann"]}, "include": ["subject"]},
	]}`)
	claims := func(text string) *identity.Identity { return &identity.Identity{Subject: "x", Claims: []byte(text)} }
	for caller, want := range map[*identity.Identity]string{
		nil: "",
		{Subject: "ann", Scopes: []string{"a", "admin"}}:    "both",
		{Subject: "ann", Scopes: []string{"administrator"}}: "subject",
		{Subject: "Ann"}: "",
		{Subject: "bob", Scopes: []string{"admin"}}:            "",
		claims(`{"groups": "sales"}`):                          "group",
		claims(` {"groups": [ "a", "supp\u006frt" ]}`):         "group",
		claims(`{"groups": "support staff"}`):                  "",
		claims(`{"groups": {"support": "support"}}`):           "",
		claims(`{"realm":{"roles":["ops"]},"verified":true}`):  "nested",
		claims(`{"realm":{"roles":["ops"]},"verified":false}`): "",
		claims(`{"realm":"ops","verified":true}`):              "",
		claims(`{"https://example.com/tier":"2"}`):             "tier",
	} {
		for range 2 { // The second answer is a remembered one.
			got := ""
			if rule := p.RuleFor(caller); rule != nil {
				got = rule.Include[0]
			}
			if got != want {
				t.Errorf("%+v gets %q, want %q", caller, got, want)
			}
		}
	}
}

func TestReviewNamesWhatHasNoEffect(t *testing.T) {
	p := load(t, `{"rules": [
		{"include": ["tickets__*", "ticket__get", "down__get"], "exclude": ["DROP", "t_drop", "*purge*", "tickets__dorp"]},
		{"when": {"scope": "a"}}]}`)
	tools := catalog.New(catalog.Contents{Tools: []*catalog.Entry{
		{Tool: &catalog.Tool{Server: "tickets", Name: "get"}}, {Tool: &catalog.Tool{Server: "tickets", Name: "drop", ListedName: "t_drop"}},
	}}, nil).Patterns()
	want := []string{
		`rule 1: include "ticket__get" matches no tool; did you mean tickets__get or tickets__*?`,
		`rule 1: exclude "*purge*" matches no tool; use SERVER__TOOL, in which * stands for any text`,
		`rule 1: exclude "tickets__dorp" matches no tool, so the tools that are one typing mistake away are hidden; did you mean tickets__drop or tickets__*` +
			` or tickets__get?`,
		`rule 1 has no "when" and fits everyone, so no later rule applies; put it last`,
	}
	if got := p.Review(tools, []string{"down"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// thousandRules returns a policy, and a caller who fits only its last rule.
func thousandRules(t testing.TB) (*Policy, *identity.Identity) {
	var rules strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&rules, `{"when": {"claims": {"groups": "team%d"}}, "include": ["tickets__*"], "exclude": ["*delete*"]},`, i)
	}
	return load(t, `{"rules": [`+rules.String()+`]}`), &identity.Identity{Claims: []byte(`{"sub":"ann","groups":["all","team999"]}`)}
}

func TestKnownCallerCostsNoPassOverTheRules(t *testing.T) {
	p, caller := thousandRules(t)
	if p.RuleFor(caller) != &p.rules[999].grant {
		t.Fatal("the last rule should fit")
	}
	if n := testing.AllocsPerRun(100, func() { p.RuleFor(caller) }); n > 0 { // A pass reads the claims, which allocates.
		t.Errorf("a known caller costs %v allocations", n)
	}
	for range maxRemembered + 1 {
		p.RuleFor(&identity.Identity{})
	}
	if len(p.remembered) > maxRemembered {
		t.Errorf("%d callers are remembered", len(p.remembered))
	}
}

func BenchmarkThousandRules(b *testing.B) {
	p, known := thousandRules(b)
	entry := &catalog.Entry{Tool: &catalog.Tool{Server: "tickets", Name: "list_open_tickets", ListedName: "tickets__list_open_tickets"}}
	check := func(name string, policy catalog.Policy, identify func() *identity.Identity) {
		c := catalog.New(catalog.Contents{}, nil)
		if policy != nil {
			c.SetPolicy(policy)
		}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var caller catalog.Caller
			for b.Loop() {
				caller.Identity = identify()
				if !c.ViewFor(&caller).Allows(catalog.Tools, entry) {
					b.Fatal("the tool is hidden")
				}
			}
		})
	}
	check("no policy", nil, func() *identity.Identity { return known })
	check("known token", p, func() *identity.Identity { return known })
	check("new token", p, func() *identity.Identity { return new(*known) })
}
