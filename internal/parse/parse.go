// Package parse reads the values of settings from text, as flags, variables and config files give them.
package parse

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
)

// Func parses one value and stores it. Its errors complete a sentence that starts with the
// setting's name. They never quote the value, which may be a secret.
type Func = func(text string) error

// Text stores the text as it is.
func Text[T ~string](into *T) Func {
	return func(text string) error {
		*into = T(text)
		return nil
	}
}

// Texts appends the text as it is.
func Texts(into *[]string) Func {
	return func(text string) error {
		*into = append(*into, text)
		return nil
	}
}

// CommaList appends the items between commas. It is for values that cannot hold a comma.
func CommaList(into *[]string) Func {
	return func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			item = strings.TrimSpace(item)
			if item == "" {
				return errors.New("must be names with commas between them")
			}
			*into = append(*into, item)
		}
		return nil
	}
}

// OneOf takes one of the choices, which are in lower case. The text may be in any case.
func OneOf[T ~string](into *T, choices ...T) Func {
	return func(text string) error {
		choice := T(strings.ToLower(text))
		if !slices.Contains(choices, choice) {
			return fmt.Errorf("must be %s", JoinOr(choices))
		}
		*into = choice
		return nil
	}
}

// Bool takes true, 1, yes or on, and false, 0, no or off.
func Bool(into *bool) Func {
	return func(text string) error {
		switch strings.ToLower(text) {
		case "true", "1", "yes", "on":
			*into = true
		case "false", "0", "no", "off":
			*into = false
		default:
			return errors.New("must be true or false")
		}
		return nil
	}
}

// Number takes a whole number in a range. A range that ends at math.MaxInt is described as open.
func Number(into *int, least, most int) Func {
	return func(text string) error {
		n, err := strconv.Atoi(text)
		switch {
		case err == nil && least <= n && n <= most:
			*into = n
			return nil
		case most == math.MaxInt:
			return fmt.Errorf("must be a whole number, %d or more", least)
		}
		return fmt.Errorf("must be a number from %d to %d", least, most)
	}
}

// Size takes bytes, or a number with a unit such as 50KB or 512MiB.
func Size(into *int, least int) Func {
	return func(text string) error {
		text = strings.TrimSuffix(text, ".0") // as some programs write a whole number in JSON
		units := map[string]int{"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}
		digits := strings.TrimRightFunc(text, func(c rune) bool { return c < '0' || c > '9' })
		suffix := strings.ToLower(strings.TrimSpace(text[len(digits):]))
		unit := units[strings.TrimSuffix(suffix, "b")]
		n, err := strconv.Atoi(digits)
		if err != nil || unit == 0 || n < least || n > math.MaxInt/unit {
			return fmt.Errorf("must be %d or more bytes, as in 50000, 50KB or 512MiB", least)
		}
		*into = n * unit
		return nil
	}
}

// Duration takes seconds, or a time with a unit such as 500ms or 2m.
func Duration(into *time.Duration) Func {
	return func(text string) error {
		const century = 100 * 365 * 24 * 3600 // as good as no limit, and far from overflow
		seconds, err := strconv.ParseFloat(text, 64)
		if err == nil && seconds >= 0 && !math.IsInf(seconds, 0) {
			*into = time.Duration(math.Round(min(seconds, century) * float64(time.Second)))
			return nil
		}
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return errors.New("must be seconds, or a time such as 500ms or 2m")
		}
		*into = d
		return nil
	}
}

// NoLimit is what [Limit] stores for a limit that is off.
const NoLimit = -1

// Limit wraps the parser of a limit, which users turn off by writing 0.
func Limit[T int | time.Duration](limit *T, store Func) Func {
	return func(text string) error {
		if err := store(text); err != nil {
			return err
		}
		if *limit == 0 {
			*limit = NoLimit
		}
		return nil
	}
}

// WebURL takes an http or https URL. It also takes "", so that a value can be cleared.
func WebURL(into *string) Func {
	return func(text string) error {
		if text != "" && (!httpclient.HasWebScheme(text) || strings.HasSuffix(text, "://")) {
			return errors.New("must be a URL that starts with http:// or https://")
		}
		*into = text
		return nil
	}
}

// Header adds a header that is written "Name: value".
func Header(into *http.Header) Func {
	return func(line string) error {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || value == "" || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("must be 'Name: value', in quotes and on one line")
		}
		if *into == nil {
			*into = http.Header{}
		}
		into.Add(name, value)
		return nil
	}
}

// ByScheme adds a value that is written after its scheme. With the placeholder "PATH", that is SCHEME=PATH.
func ByScheme(into *map[string]string, placeholder string) Func {
	return func(pair string) error {
		// A bare base64 key ends in "=", and must not be taken for a scheme's name and shown.
		scheme, value, _ := strings.Cut(pair, "=")
		if scheme == "" || strings.Trim(value, "=") == "" {
			return fmt.Errorf("must be SCHEME=%s (the check command lists the API's schemes)", placeholder)
		}
		if *into == nil {
			*into = map[string]string{}
		}
		if earlier, ok := (*into)[scheme]; ok && earlier != value {
			return errors.New("gives one scheme two values; leave one out")
		}
		(*into)[scheme] = value
		return nil
	}
}

// SplitCommand splits a command line into words as a shell would, but expands nothing. There is at least one.
func SplitCommand(line string) ([]string, error) {
	// On Windows a backslash escapes nothing. It is hidden as a NUL, which no command line can hold.
	if filepath.Separator == '\\' {
		line = strings.ReplaceAll(line, `\`, "\x00")
	}
	words, err := shellquote.Split(line)
	if filepath.Separator == '\\' {
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "\x00", `\`)
		}
	}
	switch {
	case err != nil:
		return nil, errors.New("has a quote that is not closed")
	case len(words) == 0 || words[0] == "":
		return nil, errors.New("names no program")
	case slices.ContainsFunc(words, func(word string) bool { return slices.Contains([]string{"|", "||", "&&", "<", ">"}, word) }):
		return nil, errors.New("is run with no shell, so it cannot have |, && or >; write it as sh -c '...', or put it in a script")
	}
	return words, nil
}

// JoinCommand undoes [SplitCommand].
func JoinCommand(words []string) string {
	if filepath.Separator != '\\' {
		return shellquote.Join(words...)
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = `"` + strings.ReplaceAll(word, `"`, `"'"'"`) + `"`
	}
	return strings.Join(quoted, " ")
}

// JoinOr writes "a, b or c".
func JoinOr[T ~string](words []T) string {
	var joined strings.Builder
	for i, word := range words {
		switch {
		case i == 0:
		case i == len(words)-1:
			joined.WriteString(" or ")
		default:
			joined.WriteString(", ")
		}
		joined.WriteString(string(word))
	}
	return joined.String()
}
