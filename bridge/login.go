package bridge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// loginPollInterval is how often a remote child that is down looks for a new login.
const loginPollInterval = 200 * time.Millisecond

// remoteLogin is the credentials of a remote child's latest connection.
type remoteLogin struct {
	credentials *credential.Remote
	// hasChanged reports whether a user has signed in or out since the connection was tried.
	hasChanged func() bool
}

// remoteSettings returns a remote entry's credentials, with the settings of the whole bridge.
func (c *child) remoteSettings(remote *config.Remote) *settings.API {
	given := remote.Credentials()
	if complete := c.bridge.opts.CompleteCredentials; complete != nil {
		complete(c.name, given)
	}
	return given
}

// dial connects to a remote child with the entry's credentials and any saved login.
func (c *child) dial(ctx context.Context, remote *config.Remote, opts client.Options) (*client.Client, error) {
	given := c.remoteSettings(remote)
	credentials, err := credential.NewRemote(remote.URL, given)
	if err != nil {
		return nil, &InvalidConfigError{err}
	}
	if c.caller != nil {
		credentials.ForwardFrom(c.caller.header)
	}
	c.login.Store(&remoteLogin{credentials, credentials.WatchLogin()})
	opts.Credentials = credentials
	if warning := credential.InsecureWarning(given); warning != "" {
		c.log.Warn(warning)
	}
	connected, err := client.Dial(ctx, *remote, withSecretsHidden(opts, credentials))
	if err != nil {
		return nil, &redactedError{credentials.Secrets().Message(err.Error()), err}
	}
	return connected, nil
}

// RemoteLogin has a user sign in to a remote entry. given is the entry's credentials, and version the program's.
func RemoteLogin(ctx context.Context, entry config.Server, given *settings.API, version string, opts credential.LoginOptions) (*credential.Login, error) {
	remote := entry.Launch.Remote
	credentials, err := credential.NewRemote(remote.URL, given)
	if err != nil {
		return nil, err
	}
	defer credentials.Close()
	withoutLogin := *given
	withoutLogin.Login.Off = true
	anonymous, err := credential.NewRemote(remote.URL, &withoutLogin)
	if err != nil {
		return nil, err
	}
	startCtx, cancel := context.WithTimeout(ctx, entry.Timeout)
	defer cancel()
	refusal, err := client.FindRefusal(startCtx, *remote, client.Options{Version: version, Timeout: entry.Timeout, Credentials: anonymous})
	if err != nil {
		return nil, fmt.Errorf("server %q %s", entry.Name, redactorFor(entry)(err.Error()))
	}
	return credentials.SignIn(ctx, refusal, opts)
}

// LoginStatus says whether a user is signed in to an entry. It is nil where no login is called for.
func (b *Bridge) LoginStatus(server string) *credential.LoginStatus {
	c, err := b.child(server)
	if err != nil {
		return nil
	}
	s, login := c.status(), c.login.Load()
	remote := s.settings.Launch.Remote
	switch {
	case s.phase == off:
	case remote != nil && login != nil:
		return login.credentials.LoginStatus()
	case remote != nil: // It is listed from its saved lists, and has not been started.
		if credentials, err := credential.NewRemote(remote.URL, c.remoteSettings(remote)); err == nil {
			return credentials.LoginStatus()
		}
	case s.settings.Launch.API != nil && b.opts.APILoginStatus != nil:
		return b.opts.APILoginStatus(server)
	}
	return nil
}

// ConnectionTrial says what a running remote child has made of its credentials.
func (b *Bridge) ConnectionTrial(server string) credential.Trial {
	c, err := b.child(server)
	if err != nil {
		return credential.Trial{State: credential.TrialNone}
	}
	s, login := c.status(), c.login.Load()
	if s.phase != ready || s.settings.Launch.Remote == nil || login == nil || !login.credentials.HasCredential() {
		return credential.Trial{State: credential.TrialNone}
	}
	return credential.Trial{State: credential.TrialAccepted, Detail: "the server listed its tools"}
}

// formatLogins returns the section of a listing that says who is signed in, or "". A child that is down
// has that in its reason.
func (b *Bridge) formatLogins(statuses []*status) string {
	var lines []string
	for _, s := range statuses {
		if login := b.LoginStatus(s.settings.Name); login != nil && s.isLoaded() {
			lines = append(lines, fmt.Sprintf("- %s: %s", s.settings.Name, login))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n\n" + section("Logins", len(lines), lines)
}

func needsLogin(err error) bool {
	_, ok := errors.AsType[*credential.LoginError](err)
	return ok
}

// statusAfterLogin returns the child's status. A remote child that is down starts again at once if a
// user has signed in since its last try.
func (c *child) statusAfterLogin() *status {
	s := c.status()
	if s.phase != failed || s.login == nil || !s.login.hasChanged() {
		return s
	}
	c.bridge.mu.Lock()
	defer c.bridge.mu.Unlock()
	if c.status() == s {
		c.setLocked(startingStatus(s.settings))
	}
	return c.status()
}

// awaitLogin is the pause before a remote child that is down is tried again. A new login cuts it short.
func (c *child) awaitLogin(ctx context.Context, pause time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, pause)
	defer cancel()
	for s := c.statusAfterLogin(); s.phase == failed; s = c.statusAfterLogin() {
		select {
		case <-ctx.Done():
			return
		case <-s.replaced:
		case <-time.After(loginPollInterval):
		}
	}
}
