package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/auth"
	"github.com/duckfly-mcp/duckfly-mcp/core"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/snapshot"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// wizard completes the flags of API mode. Without a terminal it only checks them.
type wizard struct {
	apiServer
	questions
	// isRerun is set if saved settings are in use. Then only what the run cannot do without is asked for.
	isRerun bool
	// answeredSpecHeader is set if a download failed for lack of a header, and the user then gave one.
	answeredSpecHeader bool
}

// complete returns the API once every flag that serving needs has its value.
func (w *wizard) complete(ctx context.Context) (*spec.API, error) {
	if w.terminal == nil {
		if err := w.serving.checkServing(); err != nil {
			return nil, err
		}
		if err := w.app.checkUnsavedSecrets(w.options); err != nil {
			return nil, err
		}
		return w.loadSource(ctx)
	}
	api, err := w.loadSource(ctx)
	if err != nil {
		return nil, err
	}
	if w.api.demo { // It was chosen at the first question, and needs no more.
		return api, w.serving.checkServing()
	}
	// A fault in the flags is better told now than after the last question.
	if _, err := w.api.upstreamWith(api, w.api.settings); errors.As(err, new(usageError)) {
		return nil, err
	}
	for _, step := range []func(context.Context, *spec.API) error{w.askTransport, w.askUpstream, w.askAuth, w.offerLogin, w.askCredentials} {
		if err := step(ctx, api); err != nil {
			return nil, err
		}
	}
	return api, w.serving.checkServing()
}

func (w *wizard) loadSource(ctx context.Context) (api *spec.API, err error) {
	load := func() error {
		return w.loadWithHelp(ctx, func() (err error) {
			api, err = w.app.load(ctx, w.api)
			return err
		})
	}
	if w.terminal != nil {
		if err := w.askSource(ctx, load); err != nil {
			return nil, err
		}
	}
	if api == nil {
		err = load()
	}
	return api, err
}

// askSource checks an answer by loading it.
func (w *wizard) askSource(ctx context.Context, load func() error) error {
	if err := w.askUnsavedSecrets(ctx); err != nil {
		return err
	}
	if w.api.usesCore() {
		return w.askCore(ctx)
	}
	if len(w.sources()) > 0 {
		return nil
	}
	kind, err := w.terminal.Select(ctx, "Where is the API described?", []string{
		"In an OpenAPI or Swagger document", "In Duckfly Core", "In a snapshot", "Nowhere yet: try the demo API",
	}, 0)
	switch {
	case err != nil:
		return err
	case kind == 0:
		return w.ask(ctx, question{flag: "spec", text: "The document's file or URL, or the API's address", check: load})
	case kind == 1:
		return w.askCore(ctx)
	case kind == 2:
		return w.ask(ctx, question{flag: "from-snapshot", text: "The snapshot's file", fallback: snapshot.DefaultPath, check: load})
	}
	return w.get("demo").answer("true")
}

func (w *wizard) coreClient(token string) core.Client {
	return core.Client{URL: w.api.settings.CoreURL, Token: token, Naming: w.naming}
}

func (w *wizard) askCore(ctx context.Context) error {
	var application *core.Application
	fetch := func() (err error) {
		application, err = w.coreClient(w.api.settings.CoreToken).Application(ctx)
		return err
	}
	// Each answer is blamed only for the failure that it can cause.
	admitted := func() error {
		if err := fetch(); errors.Is(err, core.ErrToken) {
			return err
		}
		return nil
	}
	reachable := func() error {
		if _, err := w.coreClient("-").Application(ctx); !errors.Is(err, core.ErrToken) {
			return err
		}
		return nil
	}
	err := w.ask(ctx,
		question{flag: "core-url", text: "Core's URL", check: reachable},
		question{flag: "token", text: "Your token for Core", check: admitted})
	if err != nil || w.isRerun || w.get("version").given() {
		return err
	}
	if application == nil {
		if err := fetch(); err != nil {
			return err
		}
	}
	var versions []choice
	for _, version := range application.Versions {
		meaning := version.Label
		if version.Number == application.MainVersion {
			meaning = strings.TrimPrefix(meaning+", main", ", ")
		}
		versions = append(versions, choice{strconv.Itoa(version.Number), meaning})
	}
	return w.choose(ctx, "version", "Version of "+application.Name, strconv.Itoa(application.MainVersion), versions...)
}

func (w *wizard) askTransport(ctx context.Context, _ *spec.API) error {
	if w.isRerun {
		return nil
	}
	err := w.choose(ctx, "mode", "How will clients connect?", modeHTTP,
		choice{modeHTTP, "clients call a URL"}, choice{modeStdio, "a client starts the program"})
	if err != nil || w.serving.mode != modeHTTP {
		return err
	}
	return w.ask(ctx, portQuestion(ctx, &w.serving.listenFlags))
}

func (w *wizard) askUpstream(ctx context.Context, api *spec.API) error {
	// Any subdomain will do, to learn of a wildcard before its question has come.
	resolve := func(upstream string) (string, error) {
		return w.api.upstreamWith(api, settings.API{Upstream: upstream, DefaultSubdomain: "any"})
	}
	if own, _ := resolve(""); !w.get("upstream").given() && (!w.isRerun || own == "") {
		err := w.terminal.Text(ctx, "The API's base URL", own, func(answer string) error {
			// Giving the source's own URL as --upstream would override its operations' own servers.
			if answer == own && own != "" {
				return nil
			}
			if !httpclient.HasWebScheme(answer) {
				return errors.New("give a URL such as https://api.example.com/v1")
			}
			if _, err := resolve(answer); err != nil {
				return err
			}
			return w.get("upstream").answer(answer)
		})
		if err != nil {
			return err
		}
	}
	if upstream, _ := resolve(w.api.settings.Upstream); w.isRerun || !strings.Contains(upstream, "*") {
		return nil
	}
	subdomain := question{flag: "default-subdomain", text: "The subdomain for endpoints that name no domain", check: func() error {
		_, err := w.api.upstreamWith(api, w.api.settings)
		return err
	}}
	subdomain.optional = subdomain.check() == nil
	return w.ask(ctx, subdomain)
}

func (w *wizard) askAuth(ctx context.Context, _ *spec.API) error {
	s := w.serving
	if s.mode != modeHTTP {
		return nil
	}
	if !w.isRerun || s.isExposed() {
		fallback := auth.None
		if s.isExposed() {
			fallback = auth.Bearer
		}
		err := w.choose(ctx, "auth", "Who may call this server?", string(fallback),
			choice{string(auth.None), "anybody who can reach it"}, choice{string(auth.Basic), "a user and password"},
			choice{string(auth.Bearer), "holders of a shared token"}, choice{string(auth.OAuth), "users of an OAuth server"})
		if err != nil {
			return err
		}
	}
	switch {
	case s.auth.Mode == auth.Basic:
		return w.ask(ctx, question{flag: "auth-user", text: "User", check: s.tryAuth}, question{flag: "auth-pass", text: "Password", check: s.tryAuth})
	case s.auth.Mode == auth.Bearer:
		return w.ask(ctx, question{flag: "auth-token", text: "The token that callers must send", check: s.tryAuth})
	case s.auth.Mode == auth.OAuth && !w.get("oauth-issuer").given():
		return w.ask(ctx,
			question{flag: "oauth-issuer", text: "The issuer's URL", check: s.tryAuth},
			question{flag: "oauth-jwks", text: "The URL of its keys", optional: true, ifEmpty: "to discover it", check: s.tryAuth},
			question{flag: "oauth-audience", text: "Audience", optional: true, ifEmpty: "for " + s.endpoint()},
			question{flag: "oauth-scope", text: "Scopes that tokens must have", optional: true})
	}
	return nil
}

// tryAuth judges the auth details given so far.
func (s *servingFlags) tryAuth() error {
	trial := s.auth
	trial.Resource, trial.Pass = s.endpoint(), cmp.Or(trial.Pass, "still to come")
	_, err := auth.New(trial)
	return err
}

// finish saves a run that asked questions, and shows how to repeat it.
func (w *wizard) finish(ctx context.Context) error {
	if w.terminal == nil || w.terminal.Asked == 0 || w.isRerun || w.api.demo {
		return nil
	}
	if err := w.save(ctx); err != nil {
		return err
	}
	return w.showEquivalent(launch{options: w.options, serving: w.serving, keyHeaders: w.api.settings.CallerKeyHeaders()})
}

func (w *wizard) save(ctx context.Context) (err error) {
	if _, err := os.Stat(settingsPath); err == nil {
		replace, err := w.terminal.Confirm(ctx, "Replace the settings in "+settingsPath+"?", true)
		if err != nil || !replace {
			return err
		}
	}
	var secrets []string
	for _, opt := range w.where(func(opt *option) bool { return opt.origin == fromFlag && opt.holdsSecret() }) {
		secrets = append(secrets, opt.label())
	}
	withSecrets := false
	if len(secrets) > 0 {
		w.app.notef("These may hold secrets: %s. A later run asks for any that is not kept.", strings.Join(secrets, ", "))
		withSecrets, err = w.terminal.Confirm(ctx, "Keep the secrets in "+settingsPath+" too, as plain text?", false)
		if err != nil {
			return err
		}
	}
	err = saveSettings(w.options, withSecrets)
	switch {
	case err != nil:
		w.app.warnf("the answers are not saved: %v", err)
	case withSecrets:
		w.app.notef("\nSaved in %s, which only you can read. Keep it out of version control.", settingsPath)
	default:
		w.app.notef("\nSaved in %s. Next time, %s alone uses it.", settingsPath, program)
	}
	return nil
}
