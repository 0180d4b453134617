package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
)

const helpIndent = 30

func (a *app) help(cmd *cobra.Command, _ []string) {
	heading := func(title string) { a.out.Styledf(console.Bold, "\n%s", title) }
	a.out.Linef("%s", cmp.Or(cmd.Long, cmd.Short+"."))
	heading("Usage")
	a.out.Linef("  %s", cmd.UseLine())
	if cmd.Example != "" {
		heading("Examples")
		a.out.Linef("  %s", strings.ReplaceAll(cmd.Example, "\n", "\n  "))
	}
	if cmd.HasAvailableSubCommands() {
		heading("Commands")
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				a.out.Linef("  %-15s%s", sub.Name(), sub.Short)
			}
		}
	}
	o := a.commands[cmd]
	if o == nil || len(o.list) == 0 {
		return
	}
	for _, title := range o.headings() {
		heading(title)
		for _, opt := range o.where(func(opt *option) bool { return o.headingOf(opt) == title }) {
			synopsis := "  " + opt.synopsis()
			if len(synopsis) >= helpIndent-1 {
				a.out.Linef("%s", synopsis)
				synopsis = ""
			}
			a.out.Linef("%-*s%s", helpIndent, synopsis, wrap(opt.description(), helpIndent, 80))
		}
	}
	a.out.Linef("\nEach flag has an environment variable: --%s is %s.", o.list[0].name, o.list[0].variable)
}

// headings returns those of the command's options. Its own flags come first, and the rest in the order of their first use.
func (o *options) headings() []string {
	var own, shared []string
	for _, opt := range o.list {
		if opt.group == groupRun && o.cmd.HasParent() && opt.name != "no-input" {
			own = append(own, o.headingOf(opt))
		} else {
			shared = append(shared, o.headingOf(opt))
		}
	}
	return distinct.Values(append(own, shared...))
}

// headingOf returns the option's group, or a part of it where the group is long or its name would mislead.
func (o *options) headingOf(opt *option) string {
	switch {
	case opt.name == "state-dir" && o.get("spec") == nil:
		return string(groupBridge)
	case strings.HasPrefix(opt.name, "upstream-"), opt.name == "state-dir":
		return "OAuth and logins at the API"
	case slices.Contains([]string{"ca-cert", "client-cert", "client-key", "insecure"}, opt.name):
		return "TLS to the API"
	case slices.Contains([]string{"scripts", "script-timeout", "files"}, opt.name):
		return "Scripts and files"
	}
	return string(opt.group)
}

func (o *option) synopsis() string {
	return strings.TrimSpace("--" + o.name + " " + o.placeholder)
}

func (o *option) description() string {
	description := o.usage
	if o.is(isRepeatable) {
		description += " (repeatable)"
	}
	if o.fallback != "" {
		description += " (default " + o.fallback + ")"
	}
	return description
}

// wrap breaks text that starts in column indent so that it ends before column end.
func wrap(text string, indent, end int) string {
	var out strings.Builder
	column := indent
	for i, word := range strings.Fields(text) {
		if i > 0 && column+1+len(word) >= end {
			out.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		} else if i > 0 {
			word = " " + word
		}
		out.WriteString(word)
		column += len(word)
	}
	return out.String()
}
