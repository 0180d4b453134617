package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// group is a heading in the help, and says which runs an option matters to.
type group = settings.Group

const (
	groupSource      = settings.GroupSource
	groupUpstream    = settings.GroupUpstream
	groupCredentials = settings.GroupCredentials
	groupTools       = settings.GroupTools
	groupHTTP        = settings.GroupHTTP

	groupBridge    group = "Bridge"
	groupTransport group = "Transport"
	groupAuth      group = "Who may call"
	groupOperation group = "Logs and limits"
	// groupRun holds what belongs to one run, and is never saved or passed on.
	groupRun group = "Flags"
)

// options are those of one command.
type options struct {
	cmd  *cobra.Command
	list []*option
	// unsaved are the secrets that the saved settings in use do not hold.
	unsaved []secretName
}

// detachedOptions belong to no command that runs.
func detachedOptions() *options { return &options{cmd: &cobra.Command{}} }

// add defines an option from its synopsis, such as "spec FILE". A synopsis of one word makes a switch.
func (o *options) add(g group, synopsis, fallback string, store parse.Func, usage string) *option {
	name, placeholder, _ := strings.Cut(synopsis, " ")
	opt := &option{
		name: name, placeholder: placeholder, usage: usage, fallback: fallback, group: g, parse: store,
		variable: variableName("DUCKFLY", name),
	}
	if fallback != "" {
		if err := store(fallback); err != nil {
			panic("the default of --" + name + " " + err.Error())
		}
	}
	o.list = append(o.list, opt)
	o.cmd.Flags().Var(opt, name, usage)
	if opt.isSwitch() {
		o.allowBare(opt, "true")
	}
	// Lower case marks the words themselves, as in http|stdio, and upper case a kind of value.
	if strings.Contains(placeholder, "|") && placeholder == strings.ToLower(placeholder) {
		_ = o.cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(strings.Split(placeholder, "|"), cobra.ShellCompDirectiveNoFileComp))
	}
	return opt
}

func (o *options) allowBare(opt *option, value string) {
	opt.bare, o.cmd.Flags().Lookup(opt.name).NoOptDefVal = value, value
}

// addChoice defines an option that takes one of the words in its synopsis, such as "mode http|stdio".
func addChoice[T ~string](o *options, g group, synopsis, fallback string, into *T, usage string) {
	_, words, _ := strings.Cut(synopsis, " ")
	var choices []T
	for word := range strings.SplitSeq(words, "|") {
		choices = append(choices, T(word))
	}
	o.add(g, synopsis, fallback, parse.OneOf(into, choices...), usage)
}

func variableName(words ...string) string {
	return strings.Map(func(c rune) rune {
		if 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return '_'
	}, strings.ToUpper(strings.Join(words, "_")))
}

// has reports whether the command has that option, with that value.
func (o *options) has(name, value string) bool {
	opt := o.get(name)
	return opt != nil && opt.given() && strings.EqualFold(opt.values[0], value)
}

// get returns the option of that name, or nil if the command has none.
func (o *options) get(name string) *option {
	if i := slices.IndexFunc(o.list, func(opt *option) bool { return opt.name == name }); i >= 0 {
		return o.list[i]
	}
	return nil
}

// naming returns a setting's name as the user gave it: a flag, a variable or a saved setting.
func (o *options) naming(name string) string {
	if opt := o.get(name); opt != nil {
		return opt.label()
	}
	return settings.FlagName(name)
}

func (o *options) where(keep func(*option) bool) []*option {
	return slices.DeleteFunc(slices.Clone(o.list), func(opt *option) bool { return !keep(opt) })
}

// flagsIn returns the options of those groups that were given as flags. Unlike
// a variable or a saved setting, a flag is surely meant for this run.
func (o *options) flagsIn(groups ...group) []*option {
	return o.where(func(opt *option) bool { return opt.origin == fromFlag && slices.Contains(groups, opt.group) })
}

// sources returns the options that name a source.
func (o *options) sources() []*option {
	return o.where(func(opt *option) bool { return opt.is(isSource) && opt.active() })
}

// inForce reports whether the option is on, and not a detail of a source that is not in use.
func (o *options) inForce(opt *option) bool {
	owner := o.get(opt.partOf)
	return opt.active() && (owner == nil || owner.given() || len(o.secretsOf(owner)) > 0)
}

// readVariables fills in the options that no flag gave. A source named by a
// flag beats the variables of every source.
func (o *options) readVariables() error {
	hasSource := len(o.sources()) > 0
	for _, opt := range o.list {
		if opt.given() || hasSource && opt.is(isSource) {
			continue
		}
		for _, value := range opt.variableValues() {
			if err := opt.set(value, fromVariable); err != nil {
				return err
			}
		}
	}
	return o.checkOneSource()
}

func (o *options) checkOneSource() error {
	named := o.sources()
	if len(named) < 2 {
		return nil
	}
	err := usagef("%s and %s are two sources; give one", named[0].label(), named[1].label())
	if slices.Contains(named, o.get("token")) {
		return fmt.Errorf("%w (--token is for Duckfly Core; an API's own token goes in --credential or --header)", err)
	}
	return err
}

// variableValues returns what the option's variable holds: one value to a line if it is repeatable.
func (o *option) variableValues() []string {
	values := []string{os.Getenv(o.variable)}
	if o.is(isRepeatable) {
		values = strings.Split(values[0], "\n")
	}
	var on bool
	if o.is(isPath) && o.bare != "" && parse.Bool(&on)(values[0]) == nil {
		if !on {
			return nil
		}
		return []string{o.bare}
	}
	for i, value := range values {
		values[i] = strings.TrimRight(value, "\r\n") // A secret that was read from a file ends like this.
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

// missing is the error for a required option that has no value.
func (o *options) missing(name, why string) error {
	opt := o.get(name)
	return usagef("%s: give --%s %s, or set %s", why, opt.name, opt.placeholder, opt.variable)
}
