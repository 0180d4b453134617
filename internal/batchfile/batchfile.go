// Package batchfile runs Windows' .cmd and .bat files, such as npx.cmd, as if they were programs.
// Windows hands such a file to cmd.exe, which does not read the quoting that os/exec writes.
package batchfile

import (
	"errors"
	"strings"
)

// commandLine is the command line on which cmd.exe runs a script with each argument as plain text.
func commandLine(script string, args []string) (string, error) {
	words := []string{quote(script)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("an argument of a .cmd or .bat file cannot hold a line break")
		}
		if !isPlain(arg) {
			arg = quote(arg)
		}
		words = append(words, arg)
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

// isPlain reports whether an argument can do without quotes, which a script would see as part of %1.
func isPlain(arg string) bool {
	const harmless = `abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-./:@\_`
	return arg != "" && strings.Trim(arg, harmless) == ""
}

// quote puts an argument in quotes, inside which cmd.exe acts only on quotes and percent signs. A quote
// is doubled, and an empty expansion after each percent sign keeps it from starting a variable.
func quote(arg string) string {
	var quoted strings.Builder
	backslashes := 0 // Before a quote, the program behind the script halves them.
	for _, c := range arg {
		switch c {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			quoted.WriteString(`%%cd:~,%`)
		default:
			quoted.WriteRune(c)
		}
		if c == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
	}
	return `"` + quoted.String() + strings.Repeat(`\`, backslashes) + `"`
}
