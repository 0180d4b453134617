package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/advice"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// diagnosis is what check reports of an API.
type diagnosis struct {
	Title   string `json:"title"`
	Version string `json:"version"`
	// Upstream is empty if calls have nowhere to go.
	Upstream   string `json:"upstream"`
	Operations int    `json:"operations"`
	// Tools are the operations that pass the filters.
	Tools       int                `json:"tools"`
	Prompts     int                `json:"prompts"`
	Resources   int                `json:"resources"`
	ToolList    listCost           `json:"toolList"`
	AllTools    listCost           `json:"allTools"`
	Credentials []credentialStatus `json:"credentials"`
	// SignIn is what came of trying them.
	SignIn credential.Trial `json:"signIn"`
	// Login is absent where no login is called for.
	Login *credential.LoginStatus `json:"login,omitzero"`
	// CredentialOrigins are the origins that will be sent a credential.
	CredentialOrigins []string       `json:"credentialOrigins"`
	Skipped           []spec.Warning `json:"skipped"`
	Warnings          []spec.Warning `json:"warnings"`
	advice.Report
}

type credentialStatus struct {
	Scheme string `json:"scheme"`
	Takes  string `json:"takes"`
	Tools  int    `json:"tools"`
	// Description is the document's own.
	Description string `json:"description,omitempty"`
	// Status is "given", "missing" or "optional".
	Status string `json:"status"`
}

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Say what loads, what is missing and how big the tool list is",
		Example: "duckfly-mcp check --spec openapi.yaml",
	}
	f := a.shellCommand(cmd, 0, 0)
	f.bridge.startAll = true
	var policy string
	f.add(groupRun, "policy FILE", "", parse.Text(&policy), "Check this policy against the tools").with(isPath)
	var probe bool
	f.add(groupRun, "probe", "", parse.Bool(&probe), "Send an API a few GET requests, with no credentials, to test its prefix and scheme")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		return a.withSource(ctx, f, func(server *duckfly.Server, api *spec.API) error {
			policyWarnings, err := checkPolicy(ctx, server, policy)
			if err != nil {
				return err
			}
			if api == nil {
				return a.checkBridge(ctx, server, policyWarnings, f.json)
			}
			d, err := diagnose(ctx, server, api, f.api)
			if err != nil {
				return err
			}
			d.Warnings = append(d.Warnings, policyWarnings...)
			d.Report, err = examine(ctx, server, api, f.api, probe)
			if err != nil {
				return err
			}
			if f.json {
				return cmp.Or(printJSON(a.out, d), d.failure())
			}
			d.print(a.out, title(api))
			return d.failure()
		})
	}
	return cmd
}

func diagnose(ctx context.Context, server *duckfly.Server, api *spec.API, f *apiFlags) (*diagnosis, error) {
	status, err := server.Status(ctx)
	if err != nil {
		return nil, err
	}
	wanted, err := f.wantedCredentials(api)
	if err != nil {
		return nil, err
	}
	allListed := f.settings
	allListed.Tools = settings.ToolsAll
	withAllTools, err := duckfly.New(api, allListed, duckfly.Options{})
	if err != nil {
		return nil, err
	}
	defer withAllTools.Close()
	d := &diagnosis{
		Title: api.Title, Version: api.Version, Upstream: status.Upstream,
		Operations: len(api.Operations), Tools: len(server.Tools()),
		Prompts: len(server.Catalog().List(ctx, catalog.Prompts)), Resources: len(server.Catalog().List(ctx, catalog.Resources)),
		AllTools:          allToolsCost(ctx, withAllTools),
		CredentialOrigins: status.Sources[0].CredentialOrigins, Login: status.Sources[0].Login,
	}
	trials, err := server.TryCredentials(ctx)
	if err != nil {
		return nil, err
	}
	d.SignIn = trials[""]
	d.ToolList = d.AllTools
	if f.settings.Tools != settings.ToolsAll {
		d.ToolList = toolListCost(ctx, server)
	}
	for _, warning := range status.Sources[0].Warnings {
		d.Warnings = append(d.Warnings, spec.Warning{Where: "credentials", Message: warning})
	}
	for _, c := range wanted {
		status := "optional"
		if c.Given {
			status = "given"
		} else if c.Missing {
			status = "missing"
		}
		d.Credentials = append(d.Credentials, credentialStatus{c.Scheme.Name, describeScheme(c.Scheme), c.Tools, schemeNote(c.Scheme), status})
	}
	api.ReadAll()
	// Lazy reads meet the flaws in no fixed order.
	warnings := slices.SortedFunc(slices.Values(api.Warnings()), func(a, b spec.Warning) int { return cmp.Compare(a.String(), b.String()) })
	for _, warning := range warnings {
		if warning.Skipped {
			d.Skipped = append(d.Skipped, warning)
		} else {
			d.Warnings = append(d.Warnings, warning)
		}
	}
	return d, nil
}

func (d *diagnosis) print(out *console.Writer, title string) {
	out.Styledf(console.Bold, "%s", title)
	rows := [][]string{
		{"Upstream", cmp.Or(d.Upstream, "none: the source names no host, so give --upstream URL")},
		{"Operations", fmt.Sprintf("%d loaded, %d skipped, %d filtered out", d.Operations, len(d.Skipped), d.Operations-d.Tools)},
		{"Also served", console.Count(d.Prompts, "prompt") + ", " + console.Count(d.Resources, "resource")},
		{"Tool list", d.ToolList.String()},
	}
	if d.ToolList != d.AllTools {
		rows = append(rows, []string{"With --tools all", d.AllTools.String()})
	}
	if len(d.Credentials) == 0 {
		rows = append(rows, []string{"Credentials", "the source asks for none"})
	}
	if d.SignIn.State != credential.TrialNone {
		rows = append(rows, []string{"Sign-in", console.OneLine(d.SignIn.String())})
	}
	if d.Login != nil {
		rows = append(rows, []string{"Login", d.Login.String()})
	}
	if len(d.CredentialOrigins) > 0 {
		rows = append(rows, []string{"Credentials go to", strings.Join(d.CredentialOrigins, ", ")})
	}
	out.Table([]console.Column{{Style: console.Dim}, {}}, rows)
	d.printCredentials(out)
	printWarnings(out, console.Red, "Skipped", d.Skipped)
	printWarnings(out, console.Yellow, "Warnings", d.Warnings)
	printAdvice(out, d.Report)
}

func (d *diagnosis) printCredentials(out *console.Writer) {
	if len(d.Credentials) == 0 {
		return
	}
	var rows [][]string
	for _, c := range d.Credentials {
		rows = append(rows, []string{c.Scheme, c.Status, strconv.Itoa(c.Tools), c.Takes})
	}
	out.Linef("")
	out.Table([]console.Column{{Title: "CREDENTIAL", Style: console.Cyan}, {Title: "STATUS"}, {Title: "TOOLS"}, {Title: "TAKES", Elastic: true}}, rows)
	for _, c := range d.Credentials {
		if c.Description != "" {
			out.Linef("%s: %s", console.OneLine(c.Scheme), c.Description)
		}
	}
	i := slices.IndexFunc(d.Credentials, func(c credentialStatus) bool { return c.Status == "missing" })
	if i >= 0 && d.SignIn.State != credential.TrialAccepted {
		value := "VALUE"
		if d.Credentials[i].Takes == basicForm {
			value = "USER:PASSWORD"
		}
		out.Linef("Give one as in: %s", prose.ShellLine([]string{"--credential", console.OneLine(d.Credentials[i].Scheme) + "=" + value}))
	}
}

func printWarnings(out *console.Writer, style console.Style, heading string, warnings []spec.Warning) {
	if len(warnings) > 0 {
		out.Styledf(style, "\n%s (%d)", heading, len(warnings))
	}
	for _, warning := range warnings {
		out.Linef("  %s", console.OneLine(warning.String()))
	}
}
