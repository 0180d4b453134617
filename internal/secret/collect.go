package secret

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// With returns r and one more secret. name is the header, parameter or variable that carries it, and
// may be empty. Of "Bearer KEY" the secret is the key, and of "Basic ..." the password too.
func (r Redactor) With(name, value string) Redactor {
	scheme, key, found := strings.Cut(value, " ")
	if !found || !isScheme(scheme) || strings.Contains(key, " ") {
		return r.withValue(name, value)
	}
	if pair, err := base64.StdEncoding.DecodeString(key); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(pair), ":")
		r = r.withLogin(user, password)
	}
	if !isDistinctive(key) {
		p := newPattern(key, afterName)
		p.name, p.scheme = name, scheme
		return r.withPattern(p)
	}
	return r.withValue(name, key)
}

// WithWord adds a secret that is hidden wherever it stands as a word, however short it is.
func (r Redactor) WithWord(text string) Redactor { return r.withPattern(newPattern(text, asWord)) }

// isScheme reports whether a word can be that of an Authorization header.
func isScheme(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return r > 'z' || r != '-' && !isAlphanumeric(byte(r)) })
}

func (r Redactor) withLogin(user, password string) Redactor {
	// Some APIs take the key as the user, with a fixed password or none.
	if password == "" || LooksGenerated(user) && !strings.Contains(user, "@") && !isDistinctive(password) {
		return r.withValue("", user)
	}
	if !isDistinctive(password) {
		pair := user + ":" + password
		r = r.WithWord(pair).WithWord(base64.StdEncoding.EncodeToString([]byte(pair)))
	}
	if password == user && len(password) < minLong { // replies must be free to name the user
		return r.withPattern(newPattern(password, afterName))
	}
	return r.withValue("", password)
}

func (r Redactor) withValue(name, text string) Redactor {
	if !isDistinctive(text) {
		p := newPattern(text, afterName)
		p.name = name
		return r.withPattern(p)
	}
	added := []*pattern{newPattern(text, anywhere), newPattern(hex.EncodeToString([]byte(text)), anywhere)}
	for _, form := range base64Forms(text) {
		added = appendWrapped(added, form)
	}
	return r.Join(Redactor{added})
}

// base64Forms returns what the Base64 of text must hold. That depends on how many bytes precede it,
// and leaves out the characters that it shares with its neighbours.
func base64Forms(text string) (forms []string) {
	padded := []byte("\x00\x00" + text)
	for before := range 3 {
		start, end := (8*before+5)/6, 8*(before+len(text))/6
		form := base64.RawStdEncoding.EncodeToString(padded[2-before:])[start:end]
		forms = append(forms, form)
		if strings.ContainsAny(form, "+/") {
			forms = append(forms, base64.RawURLEncoding.EncodeToString(padded[2-before:])[start:end])
		}
	}
	return forms
}

func (r Redactor) withPattern(p *pattern) Redactor {
	if p.text == "" {
		return r
	}
	return Redactor{append(slices.Clip(r.patterns), p)}
}

// Join returns the secrets of both.
func (r Redactor) Join(other Redactor) Redactor {
	if len(r.patterns) == 0 {
		return other
	}
	if len(other.patterns) == 0 {
		return r
	}
	return Redactor{slices.Concat(r.patterns, other.patterns)}
}

// WithURL adds all in a URL that may be a secret: its login, the values of its query but for plain
// settings, and long segments of its path. That suits messages. Text that is no URL adds nothing.
func (r Redactor) WithURL(text string) Redactor {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return r
	}
	password, _ := u.User.Password()
	r = r.withLogin(u.User.Username(), password)
	if password != "" {
		r = r.WithWord(u.User.String())
	}
	for name, values := range u.Query() {
		for _, value := range values {
			if Is(name, value) || !IsSettingName(name) {
				r = r.withValue(name, value)
			}
		}
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		if len(segment) >= minLong {
			r = r.withValue("", segment)
		}
	}
	return r
}

// WithArguments adds the secrets of a command line. It leaves alone the paths and package names that
// make an error worth reading.
func (r Redactor) WithArguments(args []string) Redactor {
	flag := ""
	for _, arg := range args {
		if !strings.HasPrefix(arg, "--") {
			r = r.withArgument(flag, arg)
		}
		name, value, _ := strings.Cut(arg, "=")
		r = r.withArgument(name, value)
		flag = ""
		if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			flag = arg
		}
	}
	return r
}

func (r Redactor) withArgument(flag, value string) Redactor {
	isPath := strings.ContainsAny(value, `/\`)
	if flag == "-H" || slices.Contains(words(flag), "header") || IsName(flag) || !isPath && Is(flag, value) {
		r = r.WithParts(flag, value)
	}
	return r.WithURL(value)
}

// WithParts adds a value, and the parts of it that a program may print alone: a line of a private key,
// the value of a header or cookie, or the password in a URL. That suits messages.
func (r Redactor) WithParts(name, value string) Redactor {
	r = r.With(name, value).WithURL(value)
	if strings.Contains(value, "://") || filepath.IsAbs(value) {
		return r
	}
	parts := strings.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune(" \t\r\n;=:", c) })
	for i, part := range parts {
		if i > 0 && !strings.EqualFold(part, "Bearer") && !strings.EqualFold(part, "Basic") {
			r = r.withValue(parts[i-1], part)
		}
	}
	return r
}

// InCommand reports whether a command line seems to have a secret among its words. A word may be a script for a shell.
func InCommand(args []string) bool {
	previous := ""
	for word := range strings.FieldsSeq(strings.Join(args, " ")) {
		word = strings.Trim(word, `"'`)
		if isSecretWord(previous, word) {
			return true
		}
		previous = word
	}
	return false
}

// isSecretWord judges a word of a command line, given the word before it.
func isSecretWord(previous, word string) bool {
	name, value, _ := strings.Cut(word, "=")
	followsName := strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") || strings.HasSuffix(previous, ":")
	switch {
	case previous == "echo", previous == "printf": // The command holds what it prints, unless that is a variable.
		return !strings.HasPrefix(word, "$")
	case previous == "-u", previous == "--user":
		return strings.Contains(word, ":") || LooksGenerated(word)
	case followsName && IsName(previous) && !strings.HasPrefix(word, "-"), value != "" && IsName(name):
		return true
	}
	return MayBeInURL(word) || !strings.ContainsAny(word, `/\`) && LooksGenerated(word)
}
