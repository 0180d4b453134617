package credential

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Hint says what to run or change after a reply with the status 401 or 403. It may be empty.
func (c *Call) Hint(status int) string {
	s := c.access.set
	for _, f := range s.forwarded {
		if c.caller.Header.Get(f.in) == "" {
			return "The server passes on each caller's own key, and this client sent no " + f.in + " header."
		}
	}
	if c.renewErr != nil {
		return "The credential was refused, and no new one could be had: " + c.ErrorSecrets().Message(c.renewErr.Error()) + "."
	}
	_, met := s.bestRequirement(c.access.security)
	schemes, sent := schemeNames(c.access.security), c.sentSettings()
	switch {
	case !met && c.token == nil && c.wantsCookie(schemes):
		return c.cookieHint()
	case !met && c.token == nil && len(schemes) > 0 && (status == http.StatusUnauthorized || len(sent) == 0):
		lack := "The server lacks this operation's credentials."
		if len(sent) > 0 {
			lack = "The server lacks this operation's credentials, and the API did not take " + strings.Join(sent, " and ") + " in their place."
		}
		return fmt.Sprintf("%s Give them with %s; the schemes are: %s", lack, s.settingsFor(schemes), strings.Join(schemes, ", "))
	case len(sent) > 0 && status == http.StatusForbidden:
		return "The credential from " + strings.Join(sent, " and ") + " may lack the right to this, or may have expired."
	case len(sent) > 0:
		return "The server refused the credential from " + strings.Join(sent, " and ") + ". It may be wrong or have expired." + c.formHint(schemes)
	case c.token != nil: // The advice on logins speaks of it.
	case len(s.byScheme) > 0:
		return fmt.Sprintf("The API's description asks for no credentials here, so no %s was sent. To send a key always, give it for the scheme header:NAME, or with %s.", s.name("credential"), s.name("header"))
	case c.jar != nil && len(s.places) == 0:
		return c.cookieHint()
	case len(s.places) == 0:
		return fmt.Sprintf("The server was started without credentials. Give them with %s, or with %s if they expire.", s.name("header"), s.name("credential-command"))
	}
	return ""
}

// entryHint is Hint for a remote server, as the end of a sentence.
func (c *Call) entryHint() string {
	s := c.access.set
	if c.renewErr != nil {
		return "no new credential could be had: " + c.ErrorSecrets().Message(c.renewErr.Error())
	}
	sent := c.sentSettings()
	if len(sent) == 0 {
		return fmt.Sprintf("check the entry's %s, or give it a %s", s.name("header"), s.name("headers-helper"))
	}
	return strings.TrimSuffix("check the entry's "+strings.Join(sent, " and ")+"."+c.formHint(nil), ".")
}

// sentSettings names the settings whose credentials the request carried.
func (c *Call) sentSettings() (names []string) {
	s := c.access.set
	for _, f := range s.forwarded {
		if f.isSecret {
			names = append(names, "this client's "+f.in+" header")
		}
	}
	for _, v := range c.access.values {
		isReplaced := v.in == spec.InHeader && (c.isForwarded(v.name) || c.token != nil && v.name == "Authorization")
		if v.mayBeSecret() && !isReplaced && !slices.Contains(names, v.setting) {
			names = append(names, v.setting)
		}
	}
	if c.token != nil && s.grantSetting != "" {
		names = append(names, s.grantSetting)
	}
	if s.tls.ClientCert != "" {
		names = append(names, s.name("client-cert"))
	}
	return names
}

// formHint points out a credential that may have more than the key in it, or lack a prefix.
func (c *Call) formHint(schemes []string) string {
	const longest = 300
	s := c.access.set
	for i, sent := range c.provided {
		if v := c.access.provided[i]; sent != nil && v.name != "" && v.name != "Cookie" {
			if form := unusualForm(sent.raw.Text); form != "" {
				return fmt.Sprintf(" %s gave %s, and all of it was sent; it must give the credential alone.", v.setting, form)
			}
		}
	}
	for _, name := range schemes {
		scheme, _ := s.scheme(name)
		if _, isGiven := s.byScheme[name]; isGiven && scheme.Type == spec.SchemeAPIKey && scheme.Description != "" {
			return fmt.Sprintf(" The document says of %s: %.*s", name, longest, strings.Join(strings.Fields(scheme.Description), " "))
		}
	}
	values := slices.Clone(c.access.values)
	for _, sent := range c.provided {
		if sent != nil {
			values = append(values, sent.values...)
		}
	}
	if slices.ContainsFunc(values, func(v value) bool {
		return v.fills(spec.InHeader, "Authorization") && v.text != "" && !strings.Contains(v.text, " ")
	}) {
		return " Authorization was sent with no word such as Bearer before the key; the scheme header:Authorization:Bearer adds it."
	}
	return ""
}

// unusualForm describes the text of a command or a file if it is unlike a credential, and is otherwise "".
// A few APIs do take such values, so they are sent as they are.
func unusualForm(text string) string {
	name, value, _ := strings.Cut(text, "=")
	switch {
	case strings.HasPrefix(text, "{"):
		return "a JSON object"
	case strings.Trim(value, "=") != "" && secret.IsName(name):
		return "a line of the form NAME=VALUE"
	case strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }):
		return "text with an invisible character"
	}
	return ""
}

// settingsFor names the settings that can supply one of the schemes.
func (s *Set) settingsFor(schemes []string) string {
	names := s.name("credential")
	for _, name := range schemes {
		scheme, _ := s.scheme(name)
		switch {
		case scheme.Flows.Password != nil:
			return names + ", or with " + s.name("upstream-user") + " and " + s.name("upstream-password")
		case scheme.Type == spec.SchemeMutualTLS:
			return s.name("client-cert") + " and " + s.name("client-key")
		}
	}
	return names
}

// wantsCookie reports whether one of the schemes is a cookie that a login through the API would set.
func (c *Call) wantsCookie(schemes []string) bool {
	return c.jar != nil && slices.ContainsFunc(schemes, func(name string) bool {
		scheme, _ := c.access.set.scheme(name)
		return isCookieScheme(scheme)
	})
}

func (c *Call) cookieHint() string {
	s := c.access.set
	if isAnonymous(c.caller) {
		return fmt.Sprintf("The API's cookies cannot be kept for this client, since it has no session and no identity. Use stdio or %s, or give the cookie with %s.", s.name("auth"), s.name("credential"))
	}
	return fmt.Sprintf("If this needs a login, call the API's login operation: its cookies are kept and sent for you. A key can be given with %s.", s.name("credential"))
}
