package cli

import (
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

// secretName says which secret is meant, without giving it away.
type secretName struct {
	Flag string `json:"flag"`
	// Name is the header or scheme, for a flag that takes several.
	Name string `json:"name,omitempty"`
}

func (s secretName) String() string { return strings.TrimSpace("--" + s.Flag + " " + s.Name) }

// prefix returns what stands before the secret in a value of the option.
func (o *option) prefix(s secretName) string {
	if s.Name == "" {
		return ""
	}
	return s.Name + o.separator
}

// holdsSecret reports whether the option is a secret, or a URL, command or parameter that may have one in it.
func (o *option) holdsSecret() bool {
	return o.is(isSecret) || slices.ContainsFunc(o.values, o.mayHoldSecret)
}

// mayHoldSecret judges one of the option's values.
func (o *option) mayHoldSecret(value string) bool {
	name, rest, _ := strings.Cut(value, "=")
	switch {
	case o.is(isCommand):
		words, _ := parse.SplitCommand(rest)
		return secret.InCommand(words)
	case o.name == "upstream-token-param": // Only these two are known to name the API.
		return name != "audience" && name != "resource" || secret.InURL(rest)
	case o.group == groupSource, o.group == groupUpstream:
		return secret.MayBeInURL(value)
	}
	// The other URLs are those of OAuth. Their paths are public, though they may have a tenant's id.
	isURL := strings.Contains(value, "://") || o.name == "upstream-token-url"
	return secret.InURL(value) || isURL && strings.Contains(value, "?")
}

// secretNames names the secrets that the option was given.
func (o *option) secretNames() []secretName {
	if !o.holdsSecret() {
		return nil
	}
	var names []secretName
	for _, value := range o.values {
		name := secretName{Flag: o.name}
		if o.separator != "" {
			name.Name, _, _ = strings.Cut(value, strings.TrimSpace(o.separator))
		}
		names = append(names, name)
	}
	return names
}

// secretsOf names the secrets that an option has or, by the saved settings, should have.
func (o *options) secretsOf(opt *option) []secretName {
	if opt.given() {
		return opt.secretNames()
	}
	return slices.DeleteFunc(slices.Clone(o.unsaved), func(s secretName) bool { return s.Flag != opt.name })
}

// lackingSecrets names the unsaved secrets that this run was not given either.
func (o *options) lackingSecrets() []secretName {
	return slices.DeleteFunc(slices.Clone(o.unsaved), func(s secretName) bool {
		opt := o.get(s.Flag)
		isUnused := opt == nil || opt.group == groupAuth && (!o.has("auth", string(authModeOf(opt))) || o.has("mode", modeStdio))
		return isUnused || opt.given()
	})
}

// checkUnsavedSecrets warns of each secret that the run lacks. A lacking URL is an error, since requests
// would then go to another address than the user chose.
func (a *app) checkUnsavedSecrets(o *options) error {
	for _, name := range o.lackingSecrets() {
		opt := o.get(name.Flag)
		if !opt.is(isSecret) {
			return o.missing(opt.name, name.String()+" was not saved, since it may hold a secret")
		}
		a.warnf("%s was not saved; give it, or set %s", name, opt.variable)
	}
	return nil
}
