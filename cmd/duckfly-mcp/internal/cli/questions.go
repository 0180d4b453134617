package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/prompt"
	"github.com/duckfly-mcp/duckfly-mcp/internal/userpath"
)

// questions fill in options by asking. None is asked for an option that has been given.
type questions struct {
	app *app
	o   *options
	// terminal is nil if nobody can be asked.
	terminal *prompt.Terminal
}

var errAnswerNeeded = errors.New("this needs an answer; Ctrl-C gives up")

// question is how to ask for an option.
type question struct {
	flag, text string
	fallback   string
	// optional lets an empty answer leave the option out.
	optional bool
	// ifEmpty completes "Enter ...", if "for none" would be wrong.
	ifEmpty string
	// check, if set, judges the answer once the option holds it.
	check func() error
}

// ask asks each question in turn.
func (q *questions) ask(ctx context.Context, all ...question) error {
	for _, one := range all {
		opt := q.o.get(one.flag)
		if opt.given() {
			continue
		}
		if one.optional {
			one.text += " (Enter " + cmp.Or(one.ifEmpty, "for none") + ")"
		}
		accept := func(answer string) error {
			if answer == "" && one.optional {
				opt.clear() // It may hold an answer that was refused.
				return nil
			}
			if answer == "" {
				return errAnswerNeeded
			}
			if opt.is(isPath) {
				answer = typedPath(answer)
			}
			if err := opt.answer(answer); err != nil || one.check == nil {
				return err
			}
			return one.check()
		}
		var err error
		if opt.is(isSecret) {
			err = q.terminal.Secret(ctx, one.text, accept)
		} else {
			err = q.terminal.Text(ctx, one.text, one.fallback, accept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// choice is a value of an option, and what it means.
type choice struct{ value, meaning string }

func (q *questions) choose(ctx context.Context, flag, text, fallback string, choices ...choice) error {
	if q.o.get(flag).given() {
		return nil
	}
	labels := make([]string, len(choices))
	for i, c := range choices {
		labels[i] = c.value
		if c.meaning != "" {
			labels[i] += " (" + c.meaning + ")"
		}
	}
	preset := max(0, slices.IndexFunc(choices, func(c choice) bool { return c.value == fallback }))
	i, err := q.terminal.Select(ctx, text, labels, preset)
	if err != nil {
		return err
	}
	return q.o.get(flag).answer(choices[i].value)
}

// portQuestion refuses a port that cannot be listened on.
func portQuestion(ctx context.Context, l *listenFlags) question {
	return question{flag: "port", text: "Port", fallback: strconv.Itoa(l.port), check: func() error { return l.probe(ctx, l.port) }}
}

// showEquivalent prints the command that needs no questions, and the entry for a client.
func (q *questions) showEquivalent(l launch) error {
	out := q.app.err
	out.Styledf(console.Bold, "\nThe same without questions:")
	out.Linef("  %s", l.commandLine())
	if l.hasNoFixedURL() {
		out.Linef("")
		return nil
	}
	out.Styledf(console.Bold, "\nThe entry for an MCP client:")
	entry, err := l.clientEntry(claudeCode(), l.defaultName())
	if err != nil {
		return err
	}
	if err := claudeCode().print(out, &entry); err != nil {
		return err
	}
	out.Linef("`%s client-config CLIENT` prints it in each client's own form.\n", program)
	return nil
}

// typedPath does for an answer what a shell would have done: terminals quote a
// file that is dropped on them, and people type ~.
func typedPath(answer string) string {
	answer = strings.Trim(answer, `"'`)
	if filepath.Separator == '/' {
		answer = strings.ReplaceAll(answer, `\ `, " ")
	}
	return userpath.ExpandHome(answer)
}
