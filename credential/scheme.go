package credential

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// schemeSetting is a setting that gives something for each of several schemes.
type schemeSetting struct {
	name     string
	byScheme *map[string]string
}

func schemeSettings(opts *settings.API) []schemeSetting {
	return []schemeSetting{{"credential", &opts.Credentials}, {"credential-command", &opts.CredentialCommands}, {"credential-file", &opts.CredentialFiles}}
}

// cutHeaderScheme returns what follows "header:" in the name of a scheme that no document declares.
func cutHeaderScheme(name string) (rest string, found bool) {
	kind, rest, found := strings.Cut(name, ":")
	return rest, found && strings.EqualFold(kind, "header")
}

// addSchemes adds the values, commands and files that are given for schemes.
func (s *Set) addSchemes(opts *settings.API) error {
	givenBy := map[string]string{}
	for _, setting := range schemeSettings(opts) {
		for _, name := range slices.Sorted(maps.Keys(*setting.byScheme)) {
			v, err := s.schemeValue(opts, setting.name, name, strings.TrimSpace((*setting.byScheme)[name]))
			if err != nil {
				return err
			}
			key := name
			_, isHeader := cutHeaderScheme(name)
			if isHeader {
				key = "header:" + v.name
			}
			if earlier, ok := givenBy[key]; ok {
				return fmt.Errorf("%s and %s both give %s; leave one out", earlier, s.name(setting.name), key)
			}
			givenBy[key] = s.name(setting.name)
			if !isHeader {
				s.byScheme[name] = v
				continue
			}
			if v.name == "Cookie" && v.provider == nil {
				for _, cookie := range cookies(v.text) {
					cookie.isSecret, cookie.setting = true, v.setting
					s.always = append(s.always, cookie)
				}
				continue
			}
			s.always = slices.DeleteFunc(s.always, func(other value) bool { return other.fills(v.in, v.name) })
			s.always = append(s.always, v)
		}
	}
	return nil
}

// schemeValue returns what one setting gives for a scheme. The value of a command or a file has no text yet.
func (s *Set) schemeValue(opts *settings.API, setting, name, text string) (value, error) {
	f, err := s.formatOf(setting, name)
	if err != nil {
		return value{}, err
	}
	label := s.name(setting) + " " + name
	if text == "" {
		return value{}, fmt.Errorf("%s has no value", label)
	}
	if setting == "credential" {
		v, err := f.value(text)
		if err != nil {
			return value{}, fmt.Errorf("%s %w", label, err)
		}
		v.setting = label
		return v, nil
	}
	source, err := newSource(opts, setting, text)
	if err != nil {
		return value{}, fmt.Errorf("%s %w", label, err)
	}
	p := &provider{setting: label, source: source, parse: func(text string) ([]value, error) {
		if strings.Contains(text, "\n") {
			return nil, errors.New("gave more than one line; it must give the credential alone")
		}
		if f.in != spec.InCookie { // There, quotes may belong to the value.
			text = withoutQuotes(text)
		}
		v, err := f.value(text)
		return []value{v}, err
	}}
	s.providers = append(s.providers, p)
	return value{in: f.in, name: f.name, isSecret: true, setting: label, provider: p}, nil
}

// withoutQuotes drops the quotes that jq without -r, or echo on Windows, leaves around a credential.
func withoutQuotes(text string) string {
	if len(text) > 2 && (text[0] == '"' || text[0] == '\'') && strings.IndexByte(text[1:], text[0]) == len(text)-2 {
		return text[1 : len(text)-1]
	}
	return text
}

// format is where a scheme's value goes, and how it is written there.
type format struct {
	in   spec.Location
	name string
	// prefix is a word, such as Bearer, that goes before a value that lacks it.
	prefix string
	// isLogin is set if the value is USER:PASSWORD.
	isLogin bool
	// isGuess is set if the document is not known yet, so that the value's own form must decide.
	isGuess bool
}

func (s *Set) formatOf(setting, name string) (format, error) {
	label := s.name(setting) + " " + name
	if rest, isHeader := cutHeaderScheme(name); isHeader {
		header, prefix, _ := strings.Cut(rest, ":")
		switch {
		case !httpguts.ValidHeaderFieldName(header) || prefix != "" && !httpguts.ValidHeaderFieldName(prefix):
			return format{}, fmt.Errorf("%s has a header's name that HTTP does not allow; write it as header:X-Api-Key or header:Authorization:Bearer", s.name(setting))
		case httpclient.IsConnectionHeader(header):
			return format{}, fmt.Errorf("%s cannot set %s, which belongs to the connection", s.name(setting), header)
		}
		return format{in: spec.InHeader, name: http.CanonicalHeaderKey(header), prefix: prefix}, nil
	}
	scheme, defined := s.scheme(name)
	f := format{in: spec.InHeader, name: "Authorization"}
	switch {
	case !defined && s.guessesSchemes:
		f.isGuess = true
	case !defined:
		return f, s.unknownScheme(setting, name)
	case scheme.Type == spec.SchemeAPIKey && (scheme.In == spec.InQuery || httpguts.ValidHeaderFieldName(scheme.Parameter)):
		f.in, f.name = scheme.In, scheme.Parameter
	case scheme.HTTPScheme == "basic":
		f.isLogin = true
	case takesToken(scheme):
		f.prefix = "Bearer"
	case scheme.Type == spec.SchemeHTTP && scheme.HTTPScheme != "digest" && httpguts.ValidHeaderFieldName(scheme.HTTPScheme):
		f.prefix = strings.ToUpper(scheme.HTTPScheme[:1]) + scheme.HTTPScheme[1:]
	case scheme.Type == spec.SchemeMutualTLS:
		return f, fmt.Errorf("%s: this scheme takes a certificate; give it with %s and %s", label, s.name("client-cert"), s.name("client-key"))
	default:
		kind := strings.TrimSpace(string(scheme.Type) + " " + scheme.HTTPScheme)
		return f, fmt.Errorf("%s: a %s scheme cannot be given as a value; if a header can carry it, use %s", label, kind, s.name("header"))
	}
	return f, nil
}

// value returns what to send for text. Its errors complete a sentence that starts with the setting's name.
func (f format) value(text string) (value, error) {
	if f.isGuess && !strings.Contains(text, " ") {
		f.isLogin, f.prefix = strings.Contains(text, ":"), "Bearer"
	}
	switch {
	case !httpguts.ValidHeaderFieldValue(text):
		return value{}, errors.New("has a line break or control character in its value")
	case f.in == spec.InCookie && strings.Contains(text, ";"):
		return value{}, errors.New("is one cookie's value, and cannot hold a semicolon; give several for the scheme header:Cookie")
	case f.isLogin && !strings.Contains(text, ":"):
		return value{}, errors.New("needs a user and a password; write its value as USER:PASSWORD")
	case f.isLogin:
		return basic(text), nil
	case f.prefix != "":
		if word, rest, ok := strings.Cut(text, " "); ok && strings.EqualFold(word, f.prefix) {
			text = rest
		}
		text = f.prefix + " " + text
	}
	return value{in: f.in, name: f.name, text: text, isSecret: true}, nil
}

// scheme has only its name if the document does not define it.
func (s *Set) scheme(name string) (_ spec.SecurityScheme, defined bool) {
	for _, scheme := range s.api.SecuritySchemes {
		if scheme.Name == name {
			return scheme, true
		}
	}
	return spec.SecurityScheme{Name: name}, false
}

// unknownScheme does not repeat the name: a key that ends in "=" and lacks its SCHEME= would stand there.
func (s *Set) unknownScheme(setting, name string) error {
	var names []string
	for _, scheme := range s.api.SecuritySchemes {
		names = append(names, scheme.Name)
	}
	if names == nil {
		return fmt.Errorf("%s needs a security scheme, and this server defines none; name a header in its place, as in header:X-Api-Key or header:Authorization:Bearer", s.name(setting))
	}
	return fmt.Errorf("%s names a security scheme that this API does not define (it has %s)%s",
		s.name(setting), strings.Join(names, ", "), catalog.DidYouMean(name, names))
}

func basic(userAndPassword string) value {
	return value{in: spec.InHeader, name: "Authorization", text: "Basic " + base64.StdEncoding.EncodeToString([]byte(userAndPassword)), isSecret: true}
}

func takesToken(scheme spec.SecurityScheme) bool {
	return scheme.Type == spec.SchemeOAuth2 || scheme.Type == spec.SchemeOpenID || scheme.HTTPScheme == "bearer"
}
