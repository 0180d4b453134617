package settings

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rotating"
)

// CookieMode says whether an API's cookies are kept.
type CookieMode string

// The modes. CookiesAuto keeps them if the document has a cookie scheme that no setting supplies.
const (
	CookiesAuto CookieMode = "auto"
	CookiesOn   CookieMode = "on"
	CookiesOff  CookieMode = "off"
)

// Commands says where credential commands run, and with which variables. The zero value is the program's own.
type Commands struct {
	// Dir is the working folder.
	Dir string
	// Env, each NAME=VALUE, is added to the program's environment.
	Env []string
	// Pool is set by [API.ShareCommands].
	Pool *rotating.Pool
}

// ShareCommands makes all later copies of a share what its commands print. Otherwise a command that is
// needed to fetch the document runs again for the first call.
func (a *API) ShareCommands() {
	if a.Commands.Pool == nil {
		a.Commands.Pool = &rotating.Pool{}
	}
}

func cookieMode(into *CookieMode) parse.Func {
	return func(text string) error {
		var isOn bool
		switch {
		case strings.EqualFold(text, string(CookiesAuto)):
			*into = CookiesAuto
		case parse.Bool(&isOn)(text) != nil:
			return errors.New("must be true, false or auto")
		case isOn:
			*into = CookiesOn
		default:
			*into = CookiesOff
		}
		return nil
	}
}

// credentialCommand parses SCHEME=COMMAND.
func credentialCommand(into *map[string]string) parse.Func {
	store := parse.ByScheme(into, "COMMAND")
	return func(text string) error {
		if err := store(text); err != nil {
			return err
		}
		_, command, _ := strings.Cut(text, "=")
		_, err := parse.SplitCommand(command)
		return err
	}
}

// tokenParam parses NAME=VALUE.
func tokenParam(into *url.Values) parse.Func {
	return func(text string) error {
		name, value, _ := strings.Cut(text, "=")
		switch {
		case name == "" || value == "":
			return errors.New("must be NAME=VALUE, as in audience=https://api.example.com")
		case slices.Contains([]string{"grant_type", "scope", "client_id", "client_secret", "username", "password"}, name):
			return errors.New("cannot set " + name + ", which follows from the other settings")
		}
		if *into == nil {
			*into = url.Values{}
		}
		into.Add(name, value)
		return nil
	}
}

// tokenURL takes a web URL, or a path on the API's own origin.
func tokenURL(into *string) parse.Func {
	return func(text string) error {
		if strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") {
			*into = text
			return nil
		}
		if parse.WebURL(into)(text) != nil {
			return errors.New("must be a URL that starts with http:// or https://, or a path that starts with /")
		}
		return nil
	}
}
