package secret

import (
	"bytes"
	"strings"
)

// joinsWord reports whether a letter or digit touches the span.
func joinsWord(text []byte, at span) bool {
	return endsInWord(text[:at.start]) || at.end < len(text) && isAlphanumeric(text[at.end])
}

// endsInWord is false after an escape, such as \n, \u003d or %3D.
func endsInWord(text []byte) bool {
	at := func(back int, c byte) bool { return len(text) >= back && text[len(text)-back] == c }
	return len(text) > 0 && isAlphanumeric(text[len(text)-1]) && !at(2, '\\') && !at(3, '%') && !at(6, '\\')
}

// standsAlone reports whether the span is a whole value, and not the start of admin_panel or 1234.5.
func standsAlone(text []byte, at span) bool {
	rest := text[at.end:]
	return !joinsWord(text, at) && (len(rest) < 2 || strings.IndexByte("-_.", rest[0]) < 0 || !isAlphanumeric(rest[1]))
}

// unescaper undoes the escapes of what can stand between a name and its value.
var unescaper = strings.NewReplacer("%3D", "=", "%3d", "=", "%3A", ":", "%3a", ":", "%5B", "[", "%5b", "[", "%22", `"`, "%20", " ", "+", " ",
	"&quot;", `"`, "&#34;", `"`, "&#39;", "'")

// nameWindow is how far before a value its name is looked for.
const nameWindow = 96

// nameBefore returns the name that a value is given to, if text ends as "name=", "name: ", "<name>"
// or "--name " do, with any quotes.
func nameBefore(text []byte) []byte {
	const quotes = " \t\"'\\["
	text = text[max(0, len(text)-nameWindow):]
	if bytes.ContainsAny(text, "%&+") {
		text = []byte(unescaper.Replace(string(text)))
	}
	text = bytes.TrimRight(text, quotes)
	assigned := len(text) > 0 && strings.IndexByte("=:>", text[len(text)-1]) >= 0
	if assigned || bytes.HasSuffix(text, []byte(",")) { // a comma joins a flag and its value in a list of arguments
		text = bytes.TrimRight(text[:len(text)-1], quotes)
	}
	start := len(text)
	for start > 0 && (isAlphanumeric(text[start-1]) || text[start-1] == '-' || text[start-1] == '_') {
		start--
	}
	name := text[start:]
	switch {
	case !assigned && !bytes.HasPrefix(name, []byte("--")), bytes.HasSuffix(text[:start], []byte("</")):
		return nil
	case start > 0 && text[start-1] == '%' && len(name) > 2: // the end of an escape, such as %26
		return name[2:]
	}
	return bytes.TrimLeft(name, "-")
}
