package bridge

import (
	"net/http"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

// redactorFor returns a function that hides an entry's secrets in text that its child wrote, such as its stderr.
func redactorFor(settings config.Server) func(string) string {
	return possibleSecrets(settings.Launch).Message
}

// redactor is redactorFor, and also hides the keys of the caller that the child runs for.
func (c *child) redactor(settings config.Server) func(string) string {
	secrets := possibleSecrets(settings.Launch)
	if c.caller != nil {
		for name, values := range c.caller.header {
			for _, value := range values {
				secrets = secrets.WithParts(name, value)
			}
		}
	}
	return secrets.Message
}

// possibleSecrets takes every value of "env" and "headers" for a secret, since a message loses little by that.
func possibleSecrets(launch config.Launch) secret.Redactor {
	var secrets secret.Redactor
	addAll := func(values map[string]string) {
		for name, value := range values {
			secrets = secrets.WithParts(name, value)
		}
	}
	switch {
	case launch.Stdio != nil:
		secrets = secrets.WithArguments(launch.Stdio.Args)
		addAll(launch.Stdio.Env)
	case launch.Remote != nil:
		secrets = secrets.WithURL(launch.Remote.URL)
		addAll(launch.Remote.Headers)
		addAll(launch.Remote.Settings.Credentials)
	case launch.API != nil:
		api := launch.API
		secrets = secrets.WithURL(api.Spec).WithURL(api.Upstream).With("token", api.CoreToken).With("secret", api.ClientCredentials.Secret)
		secrets = secrets.With("password", api.UpstreamPassword)
		addAll(api.Credentials)
		for _, header := range []http.Header{api.Headers, api.SpecHeaders} {
			for name, values := range header {
				secrets = secrets.WithParts(name, strings.Join(values, " "))
			}
		}
	}
	for name, value := range launch.Variables {
		if secret.IsVariable(name, value) {
			secrets = secrets.WithParts(name, value)
		}
	}
	return secrets
}

// likelySecrets returns what the saved lists of a process or remote entry must not hold. Unlike a
// message, they may well quote a plain setting such as a folder.
func likelySecrets(launch config.Launch) secret.Redactor {
	var secrets secret.Redactor
	var values map[string]string
	if launch.Stdio != nil {
		secrets, values = secrets.WithArguments(launch.Stdio.Args), launch.Stdio.Env
	} else {
		secrets, values = secrets.WithURL(launch.Remote.URL), launch.Remote.Headers
		for scheme, value := range launch.Remote.Settings.Credentials {
			secrets = secrets.WithParts(scheme, value)
		}
	}
	for _, table := range []map[string]string{values, launch.Variables} {
		for name, value := range table {
			if secret.IsVariable(name, value) {
				secrets = secrets.WithParts(name, value)
			} else if secret.InURL(value) {
				secrets = secrets.WithURL(value)
			}
		}
	}
	return secrets
}

// withSecretsHidden keeps out of the log the secrets that a config does not show: a command's output and cookies.
func withSecretsHidden(opts client.Options, credentials *credential.Remote) client.Options {
	onWarning, onText := opts.OnWarning, opts.OnText
	opts.OnWarning = func(text string) { onWarning(credentials.Secrets().Message(text)) }
	opts.OnText = func(source, text string) { onText(source, credentials.Secrets().Message(text)) }
	return opts
}

// redactedError is an error whose text has had secrets taken out.
type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }
