package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

// argumentCount checks how many arguments a command has. A most of -1 allows any number.
func (o *options) argumentCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return usagef("an argument is missing; the form is: %s", cmd.UseLine())
		}
		if most < 0 || len(args) <= most {
			return nil
		}
		return o.explainExtraArgument(args[most])
	}
}

// explainExtraArgument says what was likely meant by a word for which the command has no place.
func (o *options) explainExtraArgument(extra string) error {
	cmd := o.cmd
	switches := o.where(func(opt *option) bool { return opt.isSwitch() && opt.given() && !opt.is(isSource) })
	if len(switches) > 0 && parse.Bool(new(bool))(extra) == nil {
		return usagef("a switch takes its value after an equals sign, as in --%s=%s", switches[0].name, extra)
	}
	// The word may be part of a secret that lacked its quotes.
	if secrets := o.where(func(opt *option) bool { return opt.is(isSecret) && opt.given() }); len(secrets) > 0 {
		return usagef("too many arguments; if the value of --%s has spaces, put it in quotes", secrets[0].name)
	}
	lacksSource := len(o.sources()) == 0 && (httpclient.HasWebScheme(extra) || looksLikeFile(extra))
	near := cmd.SuggestionsFor(extra)
	switch {
	case lacksSource && o.get("spec") != nil:
		return usagef("a document needs its flag; try: %s --spec %s", cmd.CommandPath(), secret.ShowURL(extra))
	case lacksSource && o.get("config") != nil:
		return usagef("a config needs its flag; try: %s --config %s", cmd.CommandPath(), secret.ShowURL(extra))
	case !cmd.HasSubCommands():
		return usagef("too many arguments; the form is: %s", cmd.UseLine())
	case extra == "serve", extra == "start":
		return usagef("an API is served with no command, as in: %s --spec FILE", program)
	case len(near) > 0:
		return usagef("unknown command %q; did you mean %s?", extra, parse.JoinOr(near))
	}
	return usagef("unknown command %q; see %s --help", secret.ShowURL(extra), program)
}

// explainFlagError replaces pflag's messages, which repeat values that may be secret.
func explainFlagError(cmd *cobra.Command, err error) error {
	if ours, ok := errors.AsType[usageError](err); ok {
		return ours
	}
	if lacking, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return lacking.GetFlag().Value.Set("")
	}
	seeHelp := fmt.Sprintf("see %s --help", cmd.CommandPath())
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usagef("a flag is malformed; %s", seeHelp)
	}
	// A flag and its value may have come as one argument, from a client's list of them.
	name, _, hasSpace := strings.Cut(unknown.GetSpecifiedName(), " ")
	switch {
	case unknown.GetSpecifiedShortnames() != "":
		return usagef("unknown flag -%s: flags start with two dashes; %s", name, seeHelp)
	case hasSpace:
		return usagef("--%s and its value came as one argument; give them as two", name)
	case !cmd.HasParent() && slices.Contains([]string{"config", "only", "expose"}, name):
		return usagef("--%s is a flag of the bridge; add the subcommand, as in: %s bridge --config FILE", name, program)
	case cmd.Name() == "bridge" && name == "spec":
		return usagef(`--spec is not a flag of the bridge; give an API an entry with "openapi" in the config, or leave out the subcommand`)
	}
	if meant := likelyFlag(cmd, name); meant != "" {
		return usagef("unknown flag --%s; did you mean --%s?", name, meant)
	}
	if cmd.Name() == "call" {
		return usagef(`unknown flag --%s; a tool's arguments are one JSON object, as in '{"id":1}'; %s`, name, seeHelp)
	}
	return usagef("unknown flag --%s; %s", name, seeHelp)
}

// likelyFlag returns the command's flag for a name that other programs use, or that is misspelt. It may be "".
func likelyFlag(cmd *cobra.Command, name string) string {
	meant := map[string]string{
		"openapi": "spec", "swagger": "spec", "url": "upstream", "base-url": "upstream", "api-url": "upstream",
		"api-key": "credential", "bearer": "credential", "stdio": "mode stdio", "transport": "mode", "verbose": "log-level debug",
	}[name]
	if flag, _, _ := strings.Cut(meant, " "); cmd.Flags().Lookup(flag) != nil {
		return meant
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if near := catalog.Nearest(name, names); len(near) > 0 {
		return near[0]
	}
	return ""
}
