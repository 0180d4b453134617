package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/auth"
)

// authModeOf returns the mode that an option of groupAuth is a detail of, if any.
func authModeOf(opt *option) auth.Mode {
	switch {
	case opt.name == "auth-user", opt.name == "auth-pass":
		return auth.Basic
	case opt.name == "auth-token":
		return auth.Bearer
	case strings.HasPrefix(opt.name, "oauth-"):
		return auth.OAuth
	}
	return ""
}

// inferAuth lets a detail such as --auth-token choose its mode, so that a server
// that was given a token is never left open. The strongest origin decides.
func (s *servingFlags) inferAuth() error {
	details := s.where(func(opt *option) bool { return opt.given() && authModeOf(opt) != "" })
	if len(details) == 0 {
		return nil
	}
	chosen := s.get("auth")
	decider := slices.MaxFunc(details, func(a, b *option) int { return cmp.Compare(a.origin, b.origin) })
	// A variable may be left over from elsewhere, so it only outweighs a mode that guards nothing.
	if !chosen.given() || decider.origin > chosen.origin && (decider.origin == fromFlag || s.auth.Mode == auth.None) {
		if err := chosen.set(string(authModeOf(decider)), decider.origin); err != nil {
			return err
		}
	}
	for _, detail := range details {
		if authModeOf(detail) != s.auth.Mode && detail.origin == fromFlag {
			return usagef("%s is for --auth %s, not %s; leave one out", detail.label(), authModeOf(detail), s.auth.Mode)
		}
	}
	return nil
}

// requiredAuthDetails names the options that the auth mode cannot do without.
func (s *servingFlags) requiredAuthDetails() []string {
	switch s.auth.Mode {
	case auth.Basic:
		return []string{"auth-user", "auth-pass"}
	case auth.Bearer:
		return []string{"auth-token"}
	case auth.OAuth:
		return []string{"oauth-issuer"}
	default:
		return nil
	}
}

// checkServing reports what is missing or unsafe, before anything is loaded or started.
func (s *servingFlags) checkServing() error {
	if s.mode == modeStdio {
		return nil
	}
	if s.isExposed() && s.auth.Mode == "" {
		cause := s.get("host")
		if s.publicURL != nil {
			cause = s.get("public-url")
		}
		return usagef("%s lets other machines call this server: give --auth bearer, basic or oauth, or --auth none to admit anybody", cause.label())
	}
	for _, name := range s.requiredAuthDetails() {
		if !s.get(name).given() {
			return s.missing(name, "--auth "+string(s.auth.Mode)+" lacks a value")
		}
	}
	return nil
}
