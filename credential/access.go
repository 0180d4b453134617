package credential

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Access is the configured values that one operation's requests carry. It does not change.
type Access struct {
	// Header and Query, which is escaped, go on each request.
	Header http.Header
	Query  string
	// ShownQuery is Query as it may be shown.
	ShownQuery string

	set      *Set
	security []spec.Requirement
	values   []value
	provided []value // those of the values that come from a command or a file
	token    bool    // a token, if the set has one, goes in Authorization
}

// For returns what an operation is sent. An empty detail gets what goes on every request.
func (s *Set) For(detail *spec.Detail) *Access {
	requirement, met := s.bestRequirement(detail.Security)
	var asked, declared []value
	for _, name := range slices.Sorted(maps.Keys(s.byScheme)) {
		v := s.byScheme[name]
		if requires(requirement, name) {
			asked = slices.Insert(asked, 0, v)
		} else if declares(detail, v) {
			declared = append(declared, v)
		}
	}
	var chosen []value
	for _, v := range slices.Concat(asked, declared) {
		if !anyFills(chosen, v.in, v.name) {
			chosen = append(chosen, v)
		}
	}
	a := &Access{Header: http.Header{}, set: s, security: detail.Security}
	if (s.tokens != nil || s.login != nil) && !anyFills(chosen, spec.InHeader, "Authorization") {
		a.token = s.asksForToken(requirement) || !met && len(detail.Security) > 0 || !s.tokenIsAskedFor()
	}
	for _, v := range s.always {
		if !anyFills(chosen, v.in, v.name) {
			a.add(v)
		}
	}
	for _, v := range chosen {
		a.add(v)
	}
	return a
}

func requires(requirement spec.Requirement, scheme string) bool {
	return slices.ContainsFunc(requirement, func(use spec.SchemeUse) bool { return use.Scheme == scheme })
}

// declares reports whether an operation has a key as a plain parameter, which is then no argument.
func declares(detail *spec.Detail, v value) bool {
	return slices.ContainsFunc(detail.Parameters, func(p spec.Parameter) bool { return v.fills(p.In, p.Name) })
}

func anyFills(values []value, in spec.Location, name string) bool {
	return slices.ContainsFunc(values, func(v value) bool { return v.fills(in, name) })
}

func (a *Access) add(v value) {
	a.values = append(a.values, v)
	if v.provider != nil {
		a.provided = append(a.provided, v)
		return
	}
	switch v.in {
	case spec.InQuery:
		shown := secret.Mask
		if !v.mayBeSecret() {
			shown = a.set.secrets.URL(escape(v.text))
		}
		a.Query = appendTo(a.Query, "&", escape(v.name)+"="+escape(v.text))
		a.ShownQuery = appendTo(a.ShownQuery, "&", escape(v.name)+"="+shown)
	case spec.InCookie:
		a.Header.Set("Cookie", appendTo(a.Header.Get("Cookie"), "; ", v.name+"="+v.text))
	default:
		a.Header.Add(v.name, v.text)
	}
}

// escape writes a space as %20, which every server reads.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func appendTo(list, separator, item string) string {
	if list == "" {
		return item
	}
	return list + separator + item
}

// ShowHeader returns a copy of a request's header as it may be shown, with a place for any token.
func (a *Access) ShowHeader(header http.Header) http.Header {
	shown := header.Clone()
	for name, texts := range shown {
		isSecret := slices.ContainsFunc(a.values, func(v value) bool { return v.isSecret && v.fills(spec.InHeader, name) })
		for i, text := range texts {
			texts[i] = a.set.secrets.URL(text)
			if isSecret && texts[i] == text { // The secret is too short for the redactor to find.
				texts[i] = secret.Mask
			}
		}
	}
	for _, v := range a.provided {
		switch {
		case v.in == spec.InCookie:
			putCookie(shown, v.name, secret.Mask)
		case v.in == spec.InHeader && v.name != "":
			shown.Set(v.name, secret.Mask)
		}
	}
	if a.token && a.set.hasToken() {
		shown.Set("Authorization", "Bearer "+secret.Mask)
	}
	return shown
}

// bestRequirement picks the alternative to satisfy: one that the settings meet whole, and of those
// the one that uses most credentials given by scheme. Failing that, it is the one they come nearest to.
func (s *Set) bestRequirement(alternatives []spec.Requirement) (best spec.Requirement, met bool) {
	bestScore := 0
	for _, requirement := range alternatives {
		score, whole := 0, len(requirement) > 0
		for _, use := range requirement {
			if _, named := s.byScheme[use.Scheme]; named {
				score += 2
			} else if s.supplies(use.Scheme) {
				score++
			} else {
				whole = false
			}
		}
		if whole && !met || whole == met && score > bestScore {
			best, bestScore, met = requirement, score, whole
		}
	}
	return best, met
}

// supplies reports whether any setting gives what a scheme needs.
func (s *Set) supplies(name string) bool {
	scheme, _ := s.scheme(name)
	if _, named := s.byScheme[name]; named || takesToken(scheme) && s.hasToken() {
		return true
	}
	if scheme.Type == spec.SchemeMutualTLS {
		return s.tls.ClientCert != ""
	}
	in, parameter := spec.InHeader, "Authorization"
	if scheme.Type == spec.SchemeAPIKey {
		in, parameter = scheme.In, scheme.Parameter
	}
	hasHelper := in == spec.InHeader && anyFills(s.always, in, "")
	hasCookies := in == spec.InCookie && anyFills(s.always, spec.InHeader, "Cookie")
	return hasHelper || hasCookies || anyFills(s.always, in, parameter) || slices.ContainsFunc(s.forwarded, func(f forward) bool {
		return in == spec.InHeader && strings.EqualFold(f.out, parameter) || in == spec.InCookie && f.out == "Cookie"
	})
}

func (s *Set) asksForToken(requirement spec.Requirement) bool {
	return slices.ContainsFunc(requirement, func(use spec.SchemeUse) bool {
		scheme, _ := s.scheme(use.Scheme)
		return takesToken(scheme)
	})
}

// anyOperationAsksForToken is false for a document that is silent on tokens. Every request then carries one.
func (s *Set) anyOperationAsksForToken() bool {
	return slices.ContainsFunc(s.api.SecuritySchemes, takesToken) && slices.ContainsFunc(s.api.Operations, func(op *spec.Operation) bool {
		return slices.ContainsFunc(op.Detail().Security, s.asksForToken)
	})
}
