package duckfly

import (
	"context"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/bridge"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/internal/userpath"
	"github.com/duckfly-mcp/duckfly-mcp/proxy"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// LoginOptions say how a user signs in.
type LoginOptions = credential.LoginOptions

// Login has a user sign in to an API, and saves the login under api.StateDir. Every server of that API
// with the same StateDir uses it, even one that is running already.
func Login(ctx context.Context, api settings.API, opts LoginOptions) (*credential.Login, error) {
	p, err := openForLogin(ctx, api, api.Login.Issuer != "" || api.Login.AuthURL != "" || api.Login.DeviceURL != "")
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.SignIn(ctx, opts)
}

// Logout removes an API's login, and returns nil if there was none.
func Logout(ctx context.Context, api settings.API) (*credential.Login, error) {
	p, err := openForLogin(ctx, api, true)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.SignOut(ctx)
}

// openForLogin loads the API. Its document may itself need a login, so one that cannot be loaded is
// done without, if mayLackDocument is set and the upstream is given.
func openForLogin(ctx context.Context, api settings.API, mayLackDocument bool) (*proxy.Proxy, error) {
	description, err := Load(ctx, api, nil)
	if err != nil && (!mayLackDocument || api.Upstream == "" || ctx.Err() != nil) {
		return nil, err
	}
	if err != nil {
		description = &spec.API{}
		api.Include, api.Exclude, api.Filter, api.Credentials = nil, nil, nil, nil
	}
	return newProxy(description, api, Options{}.withDefaults())
}

// Login is [Login] for one of the config's remote servers or APIs. It starts no other server.
func (b Bridge) Login(ctx context.Context, server string, opts LoginOptions) (*credential.Login, error) {
	entry, given, err := b.loginEntry(server)
	switch {
	case err != nil:
		return nil, err
	case entry.Launch.API != nil:
		return Login(ctx, *given, opts)
	}
	return bridge.RemoteLogin(ctx, entry, given, Options{}.withDefaults().Version, opts)
}

// Logout is [Logout] for one of the config's remote servers or APIs.
func (b Bridge) Logout(ctx context.Context, server string) (*credential.Login, error) {
	entry, given, err := b.loginEntry(server)
	switch {
	case err != nil:
		return nil, err
	case entry.Launch.API != nil:
		return Logout(ctx, *given)
	}
	credentials, err := credential.NewRemote(entry.Launch.Remote.URL, given)
	if err != nil {
		return nil, err
	}
	defer credentials.Close()
	return credentials.SignOut(ctx)
}

// loginEntry returns an entry that can have a login, and its settings.
func (b Bridge) loginEntry(server string) (config.Server, *settings.API, error) {
	entries, err := config.Load(b.Config)
	if err != nil {
		return config.Server{}, nil, err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
		var given settings.API
		switch {
		case entry.Name != server:
			continue
		case entry.Skip != nil:
			return entry, nil, settingsErrorf("the entry %q cannot be used: %s", server, entry.Skip.Detail)
		case entry.Launch.API != nil:
			given = *entry.Launch.API
			given.ReadOnly = given.ReadOnly || b.ReadOnly
		case entry.Launch.Remote != nil:
			given = *entry.Launch.Remote.Credentials()
		default:
			return entry, nil, settingsErrorf(`server %q is a process, and has no login; give it its credentials in the entry's "env"`, server)
		}
		b.completeCredentials(server, &given)
		return entry, &given, nil
	}
	return config.Server{}, nil, settingsErrorf("%s has no server %q%s", b.Config, server, catalog.DidYouMean(server, names))
}

// completeCredentials adds to an entry's settings those of the whole bridge.
func (b Bridge) completeCredentials(server string, given *settings.API) {
	given.StateDir, given.Login.Command = b.StateDir, b.loginCommand(server)
	entryName := given.Naming
	given.Naming = func(setting string) string {
		if setting == "state-dir" {
			return "the bridge's " + settings.FlagName(setting)
		}
		return entryName(setting)
	}
}

// loginCommand has absolute paths, since the user will run it in another folder.
func (b Bridge) loginCommand(server string) string {
	words := []string{serverName, "login", "--config", userpath.Absolute(b.Config)}
	if b.StateDir != "" {
		words = append(words, "--state-dir", userpath.Absolute(b.StateDir))
	}
	if strings.HasPrefix(server, "-") {
		words = append(words, "--")
	}
	return prose.ShellLine(append(words, server))
}
