package credential

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Wanted is a security scheme that some operation asks for.
type Wanted struct {
	// Scheme has only its Name if the document left it undefined.
	Scheme spec.SecurityScheme
	// Tools counts the operations that ask for it.
	Tools int
	// Given is set if any setting supplies it.
	Given bool
	// Missing is set if it is not given, and an operation that asks for it has no other way in.
	Missing bool
}

// Wanted returns the schemes that ops ask for, in the order that they first do. It reads every operation.
func (s *Set) Wanted(ops []*spec.Operation) []Wanted {
	var wanted []Wanted
	index := map[string]int{}
	for _, op := range ops {
		security := op.Detail().Security
		_, met := s.bestRequirement(security)
		optional := isOptional(security)
		for _, name := range schemeNames(security) {
			if _, seen := index[name]; !seen {
				scheme, _ := s.scheme(name)
				index[name] = len(wanted)
				wanted = append(wanted, Wanted{Scheme: scheme, Given: s.supplies(name)})
			}
			w := &wanted[index[name]]
			w.Tools++
			w.Missing = w.Missing || !w.Given && !met && !optional
		}
	}
	return wanted
}

// isOptional reports whether an operation says that it can be called with no credentials too.
func isOptional(security []spec.Requirement) bool {
	return slices.ContainsFunc(security, func(r spec.Requirement) bool { return len(r) == 0 })
}

func schemeNames(security []spec.Requirement) (names []string) {
	for _, use := range slices.Concat(security...) {
		if !slices.Contains(names, use.Scheme) {
			names = append(names, use.Scheme)
		}
	}
	return names
}

// Warnings has a sentence for each credential that is never sent, since none of ops asks for it or it is empty.
func (s *Set) Warnings(ops []*spec.Operation) (warnings []string) {
	for _, v := range s.always {
		if v.fills(spec.InHeader, "Authorization") && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(v.text)) {
			warnings = append(warnings, fmt.Sprintf("%s has no key after %s. If it names a variable, that is not set.", v.setting, v.text))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.byScheme)) {
		v := s.byScheme[name]
		if slices.ContainsFunc(ops, func(op *spec.Operation) bool {
			return slices.Contains(schemeNames(op.Detail().Security), name) || declares(op.Detail(), v)
		}) {
			continue
		}
		fix := fmt.Sprintf("give it with %s as '%s: ...'", s.name("header"), v.name)
		switch {
		case v.in == spec.InHeader && v.provider != nil:
			fix = "give it for the scheme header:" + v.name
		case v.in == spec.InQuery:
			fix = fmt.Sprintf("add ?%s=... to %s", v.name, s.name("upstream"))
		case v.in == spec.InCookie:
			fix = fmt.Sprintf("give it with %s as 'Cookie: %s=...'", s.name("header"), v.name)
		}
		warnings = append(warnings, fmt.Sprintf("%s is never sent, since no operation asks for it. To send it on every request, %s.", v.setting, fix))
	}
	return warnings
}

// Origins returns each origin that will be sent a credential, the token endpoint's last. base gives
// the URL that an operation is called at, or nil.
func (s *Set) Origins(ops []*spec.Operation, base func(*spec.Operation) *url.URL) (origins []string) {
	origins = s.LoginOrigins()
	isAlways := len(s.forwarded) > 0 || slices.ContainsFunc(s.always, value.mayBeSecret)
	if !isAlways && len(s.byScheme) == 0 && s.tokens == nil && origins == nil {
		return nil
	}
	for _, op := range ops {
		u := base(op)
		if u == nil || slices.Contains(origins, httpclient.Origin(u)) {
			continue
		}
		if isAlways || s.For(op.Detail()).hasConfiguredCredential() {
			origins = append(origins, httpclient.Origin(u))
		}
	}
	if s.tokenOrigin != "" && !slices.Contains(origins, s.tokenOrigin) {
		origins = append(origins, s.tokenOrigin)
	}
	for i, origin := range origins {
		origins[i] = s.secrets.URL(origin)
	}
	return origins
}

func (v value) mayBeSecret() bool { return v.isSecret || !secret.IsSettingName(v.name) }

func (a *Access) hasConfiguredCredential() bool {
	return a.token && a.set.tokens != nil || slices.ContainsFunc(a.values, value.mayBeSecret)
}
