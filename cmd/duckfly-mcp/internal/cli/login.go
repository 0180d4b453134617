package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// loginFlags say which API, or which server of a bridge, login and logout are for.
type loginFlags struct {
	*options
	api    *apiFlags
	bridge *bridgeFlags
}

func (a *app) addLoginFlags(cmd *cobra.Command) loginFlags {
	o := a.command(cmd, 0, 1)
	f := loginFlags{options: o, api: addAPIFlags(o)}
	f.bridge = addBridgeFlags(o, &f.api.settings)
	acceptNoInput(cmd)
	return f
}

func (a *app) loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login [SERVER]",
		Short: "Sign in to an API, or to a server of a bridge",
		Long:  "Sign in with OAuth to an API, or to a server of a bridge.\nThe tokens are saved, and a server with the same source uses them.",
		Example: `duckfly-mcp login --spec openapi.yaml --upstream-client-id my-app
duckfly-mcp login --config mcp.json linear`,
	}
	f := a.addLoginFlags(cmd)
	var noBrowser, device bool
	f.add(groupRun, "no-browser", "", parse.Bool(&noBrowser), "Print the login's URL on stderr, and do not open it")
	f.add(groupRun, "device", "", parse.Bool(&device), "Sign in with a code, in a browser on any machine")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.checkLoginTarget(f, args); err != nil {
			return err
		}
		ctx := cmd.Context()
		opts := a.loginOptions(device, !noBrowser)
		var login *credential.Login
		var err error
		if f.bridge.config != "" {
			login, err = f.bridge.settings().Login(ctx, args[0], opts)
		} else {
			login, err = duckfly.Login(ctx, f.api.settings, opts)
		}
		if err != nil {
			return err
		}
		a.reportLogin(login)
		return nil
	}
	return cmd
}

func (a *app) logoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logout [SERVER]",
		Short: "Remove the login to an API, or to a server of a bridge",
		Example: `duckfly-mcp logout --spec openapi.yaml
duckfly-mcp logout --config mcp.json linear`,
	}
	f := a.addLoginFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.checkLoginTarget(f, args); err != nil {
			return err
		}
		login, err := f.logout(cmd.Context(), args)
		switch {
		case err != nil:
			return err
		case login == nil:
			a.notef("There was no login to remove.")
			return nil
		case login.NotRevoked != nil:
			a.warnf("the tokens are removed here, but stay valid until they expire, since they could not be revoked: %v", login.NotRevoked)
		}
		a.notef("Signed out of %s.", login.Origin)
		return nil
	}
	return cmd
}

func (f loginFlags) logout(ctx context.Context, args []string) (*credential.Login, error) {
	if f.bridge.config != "" {
		return f.bridge.settings().Logout(ctx, args[0])
	}
	return duckfly.Logout(ctx, f.api.settings)
}

// checkLoginTarget makes sure that the command line, or the saved settings, name one API or one server.
func (a *app) checkLoginTarget(f loginFlags, args []string) error {
	if err := f.bridge.refuseOtherMode(f.options); err != nil {
		return err
	}
	switch {
	case f.bridge.config != "" && len(args) == 0:
		return usagef("name one of the config's servers: %s --config FILE SERVER", f.cmd.CommandPath())
	case f.bridge.config != "":
		return nil
	case len(args) > 0:
		return f.missing("config", "a server's name goes with the file that has it")
	case f.api.demo:
		return usagef("the demo API has no login")
	}
	if _, err := a.useSavedSettings(f.options); err != nil {
		return err
	}
	if err := a.checkUnsavedSecrets(f.options); err != nil {
		return err
	}
	return f.api.checkSource()
}

// loginOptions always prints the page, since no browser may come up.
func (a *app) loginOptions(device, useBrowser bool) duckfly.LoginOptions {
	return duckfly.LoginOptions{Device: device, Visit: func(page, code string) {
		a.notef("To sign in, open this page:\n  %s", page)
		if device {
			a.notef("The code is: %s", code)
			return
		}
		if !useBrowser {
			return
		}
		if err := openBrowser(page); err != nil {
			a.notef("No browser could be started (%v). If yours is on another machine, use --device.", err)
		}
	}}
}

func (a *app) reportLogin(login *credential.Login) {
	scopes := ""
	if len(login.Scopes) > 0 {
		scopes = ", having asked for: " + console.OneLine(strings.Join(login.Scopes, " "))
	}
	a.notef("Signed in to %s%s.", login.Origin, scopes)
	if !login.Until.IsZero() {
		a.warnf("the server gave no refresh token, so the login ends at %s", login.Until.Local().Format(time.DateTime))
	}
}

// loginLine returns the command that signs in to the API, with "..." in place of each secret that it needs.
func (f *apiFlags) loginLine(api *spec.API) string {
	matters := func(opt *option) bool {
		isOfAPI := slices.Contains([]group{groupSource, groupUpstream, groupCredentials}, opt.group)
		// The filters decide which scopes are asked for.
		return f.inForce(opt) && (isOfAPI || slices.Contains([]string{"include", "exclude", "read-only"}, opt.name))
	}
	var assignments string
	words := []string{program, "login"}
	for _, opt := range f.where(matters) {
		switch {
		case !opt.holdsSecret():
			words = append(words, opt.arguments(true)...)
		case opt.name != "header" && opt.name != "credential":
			assignments += opt.variable + "=... "
		}
	}
	canRegister := f.settings.Login.Issuer != "" || slices.ContainsFunc(api.SecuritySchemes, func(s spec.SecurityScheme) bool { return s.MetadataURL != "" })
	if f.settings.ClientCredentials.ID == "" && !canRegister {
		words = append(words, "--upstream-client-id", "CLIENT_ID")
	}
	return assignments + prose.ShellLine(words)
}
