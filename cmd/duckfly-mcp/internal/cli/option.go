package cli

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/internal/userpath"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// origin is where an option's value came from. A later one beats an earlier one.
type origin int

const (
	fromDefault origin = iota
	fromSaved
	fromVariable
	// fromFlag is also the origin of an answer to a question.
	fromFlag
)

// The traits of an option are those of a setting.
const (
	isRepeatable = settings.Repeatable
	isSecret     = settings.Secret
	isPath       = settings.Path
	isSource     = settings.Source
	isCommand    = settings.Command
)

// option is a flag, with its variable and saved setting. It remembers the text
// it was given, so that a run can be saved or written out as a command line.
type option struct {
	name, placeholder, usage string
	variable                 string
	fallback                 string
	group                    group
	traits                   settings.Trait
	// bare is the value of the flag when it is given none. If empty, it needs one.
	bare string
	// separator stands between the name and the secret in a value such as SCHEME=VALUE.
	separator string
	// partOf names the source that the option means nothing without, if any.
	partOf string
	parse  parse.Func

	values []string
	origin origin
	// shorthand is the option through which the value came, if another.
	shorthand *option
}

func (o *option) with(traits settings.Trait) *option {
	o.traits |= traits
	return o
}

func (o *option) is(t settings.Trait) bool { return o.traits&t != 0 }

func (o *option) given() bool { return o.origin != fromDefault }

// active reports whether the option was given, and not just to turn off what is off by default.
func (o *option) active() bool {
	return o.given() && (!o.isSwitch() || o.values[0] == "true" || o.fallback != "")
}

func (o *option) isSwitch() bool { return o.placeholder == "" }

// label names the option as the user gave it.
func (o *option) label() string { return cmp.Or(o.shorthand, o).labelAt(o.origin) }

func (o *option) labelAt(from origin) string {
	switch from {
	case fromVariable:
		return o.variable
	case fromSaved:
		return fmt.Sprintf("%q in %s", o.name, settingsPath)
	default:
		return "--" + o.name
	}
}

func (o *option) set(text string, from origin) error {
	// An empty value is most often a shell variable that was never set.
	if text == "" {
		return usagef("%s needs a value: %s", o.labelAt(from), o.synopsis())
	}
	text = o.normalize(text)
	if err := o.parse(text); err != nil {
		if o.is(isSecret) || o.separator != "" || secret.MayBeInURL(text) {
			return usagef("%s %w", o.labelAt(from), err)
		}
		return usagef("%s %w, not %q", o.labelAt(from), err, text)
	}
	if !o.is(isRepeatable) {
		o.values = nil
	}
	o.values, o.origin = append(o.values, text), from
	return nil
}

// normalize writes the value of a switch as true or false. It expands the ~ of a path, since an MCP
// client passes its arguments with no shell.
func (o *option) normalize(text string) string {
	var on bool
	switch {
	case o.isSwitch() && parse.Bool(&on)(text) == nil:
		return strconv.FormatBool(on)
	case o.is(isPath):
		return userpath.ExpandHome(text)
	}
	return text
}

// answer takes the answer to a question, which replaces one that was refused.
func (o *option) answer(text string) error { return o.set(text, fromFlag) }

// add takes one of the values that a command line or a file gives. It refuses a second value for an
// option that holds one, since either would be ignored.
func (o *option) add(text string, from origin) error {
	if o.origin == from && !o.is(isRepeatable) && o.values[0] != o.normalize(text) {
		return usagef("%s is given twice, and takes one value; leave one out", o.labelAt(from))
	}
	return o.set(text, from)
}

// clear takes back the value of an option that holds plain text.
func (o *option) clear() {
	if o.given() {
		_ = o.parse("")
		o.values, o.origin = nil, fromDefault
	}
}

// Set, String and Type make an option a pflag.Value.
func (o *option) Set(text string) error { return o.add(text, fromFlag) }

func (o *option) String() string { return o.fallback }

func (o *option) Type() string {
	switch {
	case o.isSwitch():
		return "bool"
	case o.is(isRepeatable):
		return "stringArray"
	}
	return "string"
}
