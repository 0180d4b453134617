package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/userpath"
	"github.com/duckfly-mcp/duckfly-mcp/proxy"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// askCredentials asks for each security scheme that some tool still lacks.
func (w *wizard) askCredentials(ctx context.Context, api *spec.API) error {
	if w.isRerun {
		return nil
	}
	asked := map[string]bool{}
	for {
		// One answer may satisfy the tools of several schemes, so look again after each.
		wanted, err := w.api.wantedCredentials(api)
		if err != nil {
			return err
		}
		if len(wanted) == 0 {
			return w.offerDocumentHeader(ctx, api)
		}
		hasAny := slices.ContainsFunc(wanted, func(c proxy.Credential) bool { return c.Given })
		lacking := slices.DeleteFunc(wanted, func(c proxy.Credential) bool {
			return hasAny && !c.Missing || asked[c.Scheme.Name] || c.Scheme.Type == ""
		})
		next, err := w.chooseCredential(ctx, lacking)
		if err != nil || next == len(lacking) {
			return err
		}
		asked[lacking[next].Scheme.Name] = true
		if err := w.askCredential(ctx, api, lacking[next].Scheme); err != nil {
			return err
		}
	}
}

// chooseCredential returns the index of the one to ask for next, or len(lacking) for none. A few are
// asked for in turn. Many are mostly alternatives, so the user picks one.
func (w *wizard) chooseCredential(ctx context.Context, lacking []proxy.Credential) (int, error) {
	const mostInTurn = 3
	if len(lacking) <= mostInTurn {
		return 0, nil
	}
	var labels []string
	for _, c := range lacking {
		labels = append(labels, c.Scheme.Name+" ("+describeScheme(c.Scheme)+")")
	}
	return w.terminal.Select(ctx, "Which of the API's credentials do you have?", append(labels, "None of these"), 0)
}

// offerDocumentHeader is for an API that declares no credentials, though its own document needed some.
func (w *wizard) offerDocumentHeader(ctx context.Context, api *spec.API) error {
	upstream, _ := w.api.upstreamWith(api, w.api.settings)
	isOwn := httpclient.SameOrigin(httpclient.ParseWebURL(upstream), httpclient.ParseWebURL(w.api.settings.Spec))
	if !isOwn || !w.answeredSpecHeader || w.get("header").given() {
		return nil
	}
	agrees, err := w.terminal.Confirm(ctx, "Send the document's header with every call too?", true)
	if err != nil || !agrees {
		return err
	}
	return w.get("header").answer(w.get("spec-header").values[0])
}

func (w *wizard) askCredential(ctx context.Context, api *spec.API, scheme spec.SecurityScheme) error {
	if scheme.Description != "" {
		w.app.notef("%s: %s", console.OneLine(scheme.Name), schemeNote(scheme))
	}
	if scheme.Type == spec.SchemeMutualTLS {
		return w.askClientCertificate(ctx)
	}
	if hasGrant, err := w.askGrant(ctx, scheme); err != nil || hasGrant {
		return err
	}
	ifEmpty := "to skip"
	switch {
	case scheme.In == spec.InCookie && w.api.settings.Cookies != settings.CookiesOff:
		ifEmpty = "to log in through the API, whose cookies are kept"
	case expires(scheme):
		ifEmpty = "to give a command, or to skip"
	}
	isAnswered := false
	text := fmt.Sprintf("The API's credential %s: %s (Enter %s)", scheme.Name, describeScheme(scheme), ifEmpty)
	err := w.terminal.Secret(ctx, text, func(answer string) error {
		isAnswered = answer != ""
		if !isAnswered {
			return nil
		}
		trial := settings.API{Credentials: map[string]string{scheme.Name: answer}}
		if _, err := w.api.upstreamWith(api, trial); errors.As(err, new(usageError)) {
			return err
		}
		return w.get("credential").answer(scheme.Name + "=" + answer)
	})
	if err != nil || isAnswered || !expires(scheme) {
		return err
	}
	return w.terminal.Text(ctx, "A command that prints the token, or a file that holds it (Enter for none)", "", func(answer string) error {
		if answer == "" {
			return nil
		}
		// Windows has no bit that marks a program, so there its name decides.
		path := typedPath(answer)
		_, lookErr := exec.LookPath(userpath.Absolute(path))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && lookErr != nil {
			return w.get("credential-file").answer(scheme.Name + "=" + path)
		}
		if _, err := parse.SplitCommand(answer); err != nil {
			return fmt.Errorf("the command %w", err)
		}
		return w.get("credential-command").answer(scheme.Name + "=" + answer)
	})
}

// askGrant offers the grants that a scheme has, and reports whether one was chosen.
func (w *wizard) askGrant(ctx context.Context, scheme spec.SecurityScheme) (bool, error) {
	s := &w.api.settings
	if scheme.Flows.Password != nil {
		err := w.ask(ctx, question{flag: "upstream-user", text: "Your user name at the API, for " + scheme.Name, optional: true})
		if err != nil {
			return false, err
		}
		if s.UpstreamUser != "" {
			return true, w.ask(ctx, question{flag: "upstream-password", text: "That user's password"})
		}
	}
	if scheme.TokenURL == "" || s.ClientCredentials.ID != "" {
		return false, nil
	}
	err := w.ask(ctx, question{flag: "upstream-client-id", text: "The API's OAuth client id for " + scheme.Name, optional: true})
	if err != nil || s.ClientCredentials.ID == "" {
		return false, err
	}
	return true, w.ask(ctx, question{flag: "upstream-client-secret", text: "That client's secret"})
}

// expires reports whether a scheme takes a token, which usually has a short life.
func expires(scheme spec.SecurityScheme) bool {
	return scheme.Type == spec.SchemeOAuth2 || scheme.Type == spec.SchemeOpenID || scheme.HTTPScheme == "bearer" ||
		scheme.In == spec.InHeader && strings.EqualFold(scheme.Parameter, "Authorization")
}

func (w *wizard) askUnsavedSecrets(ctx context.Context) error {
	for _, name := range w.lackingSecrets() {
		opt := w.get(name.Flag)
		err := w.terminal.Secret(ctx, "The value of "+name.String(), func(answer string) error {
			if answer == "" {
				return errAnswerNeeded
			}
			return opt.answer(opt.prefix(name) + answer)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
