// Package secret decides what is a secret, and keeps secrets out of messages and results.
package secret

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The words that names are judged by.
var (
	secretWords = strings.Fields(`access apikey appid auth authentication authorization bearer cookie cookies credential
		credentials creds csrf hmac jwt otp pass passcode pat pin pw pwd session sid sig signature xsrf`)
	// secretEndings also count at the end of a word, as in PGPASSWORD.
	secretEndings = strings.Fields(`accesskey apikey appkey authkey passphrase passwd password privatekey secret secretkey
		sessid sessionid token`)
	// describingWords end a name that is about a secret and holds none, as token_type is.
	describingWords = strings.Fields(`by count dir domain email enabled endpoint file level method mode name path policy provider
		realm region role scheme scope tenant timeout type uri url user username version`)
	// settingWords name what replies must be free to show. Before "key", they make it an identifier.
	settingWords = strings.Fields(`accept account agent author base cache content email encoding env environment format
		forwarded group host id idempotency issue language locale mail name namespace org organization origin partition
		prefer project public referer region routing sort space tenant uri url user version workspace zone`)
	// ownerWords are the settingWords that may own a real key, as in X-Account-Key.
	ownerWords = strings.Fields(`account agent host org organization tenant user workspace`)
)

// Is reports whether the value of a header, parameter, variable or flag is a secret: its name says
// so, or the name says nothing and the value looks like a generated key.
func Is(name, value string) bool {
	if IsName(name) {
		return true
	}
	// A generated value under a name such as X-Project-Key is a key after all.
	return LooksGenerated(value) && (!IsSettingName(name) || slices.ContainsFunc(words(name), isKeyWord))
}

// Might reports whether a value that is no secret by [Is] could be one all the same: it is long, and
// its name says nothing.
func Might(name, value string) bool {
	return len(value) >= minLong && !strings.Contains(value, " ") && !strings.Contains(value, "://") && !IsSettingName(name)
}

// IsVariable is [Is] for a variable, whose value may also be a URL or a path. Those are no secrets as a whole.
func IsVariable(name, value string) bool {
	isAddress := strings.Contains(value, "://") || filepath.IsAbs(value) && (!IsName(name) || name == "PWD")
	return !isAddress && Is(name, value)
}

// secretValues returns the secrets among the given variables, and the unmistakable ones in the environment.
func secretValues(given map[string]string) (values []string) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if value := given[name]; value != "" && IsVariable(name, value) {
			values = append(values, value)
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if isDistinctive(value) && isKeyName(name) && IsVariable(name, value) {
			values = append(values, value)
		}
	}
	return values
}

// isKeyName is a stricter [IsName]: the name ends in a word such as "key" or "token".
func isKeyName(name string) bool {
	list := words(name)
	return IsName(name) && isKeyWord(list[len(list)-1])
}

func isKeyWord(word string) bool { return word == "key" || slices.Contains(secretEndings, word) }

// IsName reports whether a name announces a secret, as X-Api-Key, --jwt and PGPASSWORD do.
func IsName(name string) bool {
	list := words(name)
	if len(list) == 0 || slices.Contains(describingWords, list[len(list)-1]) {
		return false
	}
	for i, word := range list {
		hasEnding := func(ending string) bool { return strings.HasSuffix(word, ending) }
		identifies := i > 0 && slices.Contains(settingWords, list[i-1]) && !slices.Contains(ownerWords, list[i-1])
		if word == "sid" && i > 0 && list[i-1] == "account" { // Twilio's word for an id
			continue
		}
		if slices.Contains(secretWords, word) || slices.ContainsFunc(secretEndings, hasEnding) || word == "key" && !identifies {
			return true
		}
	}
	return false
}

// IsParameterName is [IsName] for a parameter of a token request, where an assertion is a secret too.
func IsParameterName(name string) bool { return IsName(name) || strings.HasSuffix(name, "assertion") }

// IsSettingName reports whether a name announces a value that is no secret, such as a tenant or a version.
func IsSettingName(name string) bool {
	return !IsName(name) && slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(settingWords, word) })
}

// isFieldName is IsName for a field of an API's data. There "key" and "access" alone are ordinary
// fields, as in {"key":"admin"}, and what precedes the last word only says what it belongs to.
func isFieldName(name string) bool {
	list := words(name)
	if len(list) == 0 || !IsName(name) {
		return false
	}
	switch last := list[len(list)-1]; last {
	case "access":
		return false
	case "key":
		return len(list) > 1 && (IsName(list[len(list)-2]) || slices.Contains([]string{"api", "app", "private"}, list[len(list)-2]))
	default:
		return IsName(last)
	}
}

// words splits a name at punctuation, digits and changes of case, and puts it in lower case.
func words(name string) []string {
	var spaced []byte
	for i := range len(name) {
		c := name[i]
		if !isLetter(c) {
			c = ' '
		}
		if i > 0 && isUpper(c) && (isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1])) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, c)
	}
	return strings.Fields(strings.ToLower(string(spaced)))
}

const (
	// minLong is the length from which a secret does not turn up in data by chance, whatever it is made of.
	minLong = 16
	// minCompound is that length for one with both letters and digits, or with a word such as "token".
	minCompound = 12
	// minMixed is that length for one that keeps changing between letters, digits and symbols.
	minMixed = 8
)

// LooksGenerated reports whether a value looks like a key that a machine made, and not like words.
func LooksGenerated(value string) bool {
	const longestWord = 20
	for part := range strings.FieldsSeq(value) {
		run, _ := longestRun(part)
		if len(run) > longestWord || len(part) >= minCompound && changes(part) >= max(4, len(part)/5) {
			return true
		}
	}
	return false
}

// isDistinctive reports whether a secret can be told from ordinary data wherever it stands.
func isDistinctive(text string) bool {
	if len(text) >= minCompound && (strings.ContainsAny(text, "0123456789") && len(words(text)) > 0 || IsName(text)) {
		return true
	}
	return len(text) >= minLong || isMixed(text)
}

// isMixed reports whether a text keeps changing between letters, digits and symbols, as P@ssw0rd does.
func isMixed(text string) bool { return len(text) >= minMixed && changes(text) >= 3 }

// changes counts where a text goes between letters, digits and symbols, or to upper case. What
// separates words does not count, so production-eu-1 has none.
func changes(text string) int {
	const separators = " -_./:"
	count := 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if strings.IndexByte(separators, a) >= 0 || strings.IndexByte(separators, b) >= 0 {
			continue
		}
		if isLetter(a) != isLetter(b) || isDigit(a) != isDigit(b) || isLower(a) && isUpper(b) {
			count++
		}
	}
	return count
}

// longestRun returns the longest run of ASCII letters and digits in text, and where it starts.
func longestRun(text string) (run string, offset int) {
	for start, i := 0, 0; i <= len(text); i++ {
		if i < len(text) && isAlphanumeric(text[i]) {
			continue
		}
		if i-start > len(run) {
			run, offset = text[start:i], start
		}
		start = i + 1
	}
	return run, offset
}

func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLetter(c byte) bool       { return isLower(c) || isUpper(c) }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
