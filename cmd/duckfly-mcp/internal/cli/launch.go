package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/auth"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/internal/userpath"
)

// launch is a run of a server, as it is written down for a shell or a client.
type launch struct {
	*options
	serving  *servingFlags
	isBridge bool
	// keyHeaders are those in which each caller brings a key for the API.
	keyHeaders []string
	// configVariables are those that a bridge's config takes from the environment.
	configVariables []string
}

func (l launch) defaultName() string {
	if l.isBridge {
		return "duckfly-bridge"
	}
	return "duckfly"
}

// hasNoFixedURL reports whether the server's URL changes with each run.
func (l launch) hasNoFixedURL() bool {
	s := l.serving
	return s.mode == modeHTTP && s.port == 0 && s.publicURL == nil
}

// applies reports whether the option has an effect on this kind of run.
func (l launch) applies(opt *option) bool {
	switch opt.group {
	case groupSource, groupUpstream, groupCredentials, groupTools:
		return (!l.isBridge || isSharedWithBridge(opt.name)) && (l.inForce(opt) || !opt.given())
	case groupBridge:
		return l.isBridge
	case groupHTTP:
		return l.serving.mode == modeHTTP
	case groupAuth:
		// The bridge's --token has been copied to --auth-token.
		isUnused := opt.name == "token" || authModeOf(opt) != "" && authModeOf(opt) != l.serving.auth.Mode
		return l.serving.mode == modeHTTP && !isUnused
	case groupOperation:
		return true
	default: // The method arguments writes the mode itself.
		return false
	}
}

// arguments returns what follows the program's name: all but the secrets.
func (l launch) arguments(absolute bool) []string {
	var args []string
	if l.isBridge {
		args = append(args, "bridge")
	}
	for _, opt := range l.where(func(opt *option) bool { return l.inForce(opt) && l.applies(opt) && !opt.holdsSecret() }) {
		args = append(args, opt.arguments(absolute)...)
	}
	return append(args, "--mode", l.serving.mode)
}

// arguments writes an active option as flags. absolute makes its paths absolute.
func (o *option) arguments(absolute bool) []string {
	var args []string
	for _, value := range o.values {
		if absolute {
			value = o.withAbsolutePaths(value)
		}
		switch {
		case o.isSwitch() && value == "true":
			args = append(args, "--"+o.name)
		case o.isSwitch(), strings.HasPrefix(value, "-"), o.bare != "" && !strings.Contains(value, "."): // It could be taken for a flag or a command.
			args = append(args, "--"+o.name+"="+value)
		default:
			args = append(args, "--"+o.name, value)
		}
	}
	return args
}

// withAbsolutePaths returns one of the option's values as it must be written in another folder.
func (o *option) withAbsolutePaths(value string) string {
	scheme, rest, _ := strings.Cut(value, "=")
	switch {
	case o.is(isCommand):
		words, _ := parse.SplitCommand(rest) // The option's parser has accepted it.
		for i, word := range words {
			// A bare word may be a subcommand that happens to be a file's name too.
			_, err := os.Stat(word)
			if err == nil && (filepath.Base(word) != word || i > 0 && len(filepath.Ext(word)) > 1 && word[0] != '.') {
				words[i] = userpath.Absolute(word)
			}
		}
		return scheme + "=" + parse.JoinCommand(words)
	case o.is(isPath) && o.separator != "":
		return scheme + "=" + userpath.Absolute(userpath.ExpandHome(rest))
	case o.is(isPath) && !httpclient.HasWebScheme(value):
		return userpath.Absolute(value)
	}
	return value
}

// secretVariables returns the variables that carry the run's secrets. Each
// secret is replaced by what placeholder gives for a name made for it.
func (l launch) secretVariables(placeholder func(name string) string) map[string]string {
	variables := map[string]string{}
	for _, name := range l.configVariables {
		variables[name] = placeholder(name)
	}
	for _, opt := range l.where(l.applies) {
		secrets := l.secretsOf(opt)
		if len(secrets) == 0 && l.serving.isGuarded() && opt.is(isSecret) && slices.Contains(l.serving.requiredAuthDetails(), opt.name) {
			secrets = []secretName{{Flag: opt.name}}
		}
		var lines []string
		for _, s := range secrets {
			lines = append(lines, opt.prefix(s)+placeholder(strings.TrimSuffix(variableName(opt.variable, s.Name), "_")))
		}
		if len(lines) > 0 {
			variables[opt.variable] = strings.Join(lines, "\n")
		}
	}
	return variables
}

// callerHeaders returns what a client must send over HTTP, with placeholders as in secretVariables.
func (l launch) callerHeaders(placeholder func(name string) string) map[string]string {
	headers := map[string]string{}
	for _, name := range l.keyHeaders {
		headers[name] = placeholder(variableName("DUCKFLY_KEY", name))
	}
	switch l.serving.auth.Mode {
	case auth.Bearer:
		headers["Authorization"] = "Bearer " + placeholder(l.get("auth-token").variable)
	case auth.Basic:
		headers["Authorization"] = "Basic " + placeholder("DUCKFLY_USER_PASS_BASE64")
	default: // With OAuth the client gets its own token.
	}
	return headers
}

// commandLine is the run for a shell, with "..." in place of each secret.
func (l launch) commandLine() string {
	var assignments []string
	for name, value := range l.secretVariables(func(string) string { return "..." }) {
		assignments = append(assignments, name+"="+prose.ShellLine([]string{value})+" ")
	}
	slices.Sort(assignments)
	args := append([]string{program}, l.arguments(false)...)
	if !l.isBridge {
		args = append(args, "--no-input")
	}
	return strings.Join(assignments, "") + prose.ShellLine(args)
}
