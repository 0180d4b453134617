package secret

import (
	"bytes"
	"fmt"
	"html"
	"iter"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// scope says where a pattern counts as a secret.
type scope int

const (
	anywhere  scope = iota
	asWord          // not as part of a longer word
	afterName       // as the value of its own name, or of a name like that of a secret
)

// pattern is one form of a secret.
type pattern struct {
	text   string
	scope  scope
	name   string // of the header or parameter that carries it, if any
	scheme string // that precedes it in an Authorization header, if any
	// anchor is the longest run of letters and digits. The usual escaping leaves it alone, so one
	// quick search finds every place where the secret may stand.
	anchor []byte
	offset int  // of anchor in text
	wraps  bool // a line may break anywhere in text
}

func newPattern(text string, where scope) *pattern {
	anchor, offset := longestRun(text)
	if anchor == "" && where == anywhere { // it may be escaped throughout, so every place is tried
		return &pattern{text: text, scope: where}
	}
	if anchor == "" {
		anchor = text
	}
	return &pattern{text: text, scope: where, anchor: []byte(anchor), offset: offset}
}

// appendWrapped appends the patterns of Base64, which is often broken into lines. It takes two, with
// anchors so near each other that a break spares one.
func appendWrapped(patterns []*pattern, text string) []*pattern {
	const shortest, longest = 12, 24
	width := min(len(text)/2, longest)
	if width < shortest {
		return append(patterns, newPattern(text, anywhere))
	}
	for _, start := range [...]int{0, width} {
		p := newPattern(text[start:start+width], anywhere)
		p.text, p.offset, p.wraps = text, start+p.offset, true
		patterns = append(patterns, p)
	}
	return patterns
}

func (p *pattern) isNamedBy(name []byte) bool {
	return len(name) > 0 && (strings.EqualFold(string(name), strings.TrimLeft(p.name, "-")) || isFieldName(string(name)))
}

// followsScheme reports whether text ends as "Bearer " does.
func (p *pattern) followsScheme(text []byte) bool {
	for _, space := range [...]string{" ", "+", "%20"} {
		if rest, found := bytes.CutSuffix(text, []byte(space)); found && p.scheme != "" {
			return strings.EqualFold(string(rest[max(0, len(rest)-len(p.scheme)):]), p.scheme)
		}
	}
	return false
}

// matches yields the places where text has the pattern, escaped or not.
func (p *pattern) matches(text []byte) iter.Seq[span] {
	const longestEscape = 24 // bytes that one byte of a secret may take
	return func(yield func(span) bool) {
		for from := 0; from < len(text); from++ {
			found := bytes.Index(text[from:], p.anchor)
			if found < 0 {
				return
			}
			from += found
			if !p.mayHaveAnchorAt(text, from) {
				continue
			}
			// The earliest start comes first, so that no half of an escape is left behind.
			for start := max(0, from-p.offset*longestEscape); start <= from-p.offset; start++ {
				if end := p.endFrom(text, start); end > from {
					if !yield(span{start, end}) {
						return
					}
					break
				}
			}
		}
	}
}

// mayHaveAnchorAt judges by the byte before the anchor, which must be the pattern's own or end an escape.
func (p *pattern) mayHaveAnchorAt(text []byte, at int) bool {
	if p.offset == 0 || p.wraps || at == 0 {
		return true
	}
	c := text[at-1]
	return c == p.text[p.offset-1] || isAlphanumeric(c) || c == ';' || c == '+' || c >= utf8.RuneSelf
}

// endFrom returns where the pattern ends if it starts at start, and otherwise 0.
func (p *pattern) endFrom(text []byte, start int) int {
	if len(p.anchor) == len(p.text) {
		return start + len(p.text)
	}
	if text[start] != p.text[0] && strings.IndexByte(escapeStarts, text[start]) < 0 {
		return 0
	}
	if end := p.wrappedEnd(text, start); end > 0 {
		return end
	}
	ends := spellings(text, start, p.text, 2)
	if len(ends) == 0 {
		return 0
	}
	return ends[len(ends)-1]
}

// wrappedEnd is endFrom for a pattern that is broken into lines, and not escaped.
func (p *pattern) wrappedEnd(text []byte, start int) int {
	if !p.wraps {
		return 0
	}
	rest := text[start:]
	for i := range len(p.text) {
		rest = bytes.TrimLeft(rest, "\r\n\t ")
		if len(rest) == 0 || rest[0] != p.text[i] {
			return 0
		}
		rest = rest[1:]
	}
	return len(text) - len(rest)
}

// escapeStarts are the characters that an escape can start with.
const escapeStarts = `%\&+`

// spellings returns, in order, the places where wanted can end if it starts at start. Its characters
// may be escaped, and so may those of an escape, up to depth times: a URL in a page in a JSON string.
func spellings(text []byte, start int, wanted string, depth int) []int {
	var ends, next []int
	for i, r := range wanted {
		from := ends
		if i == 0 {
			from = []int{start}
		}
		for _, at := range from {
			if at == len(text) {
				continue
			}
			if first, n := utf8.DecodeRune(text[at:]); first == r {
				next = append(next, at+n)
			}
			if depth > 0 && strings.IndexByte(escapeStarts, text[at]) >= 0 {
				for _, escape := range escapes(r) {
					next = append(next, spellings(text, at, escape, depth-1)...)
				}
			}
		}
		if len(next) == 0 {
			return nil
		}
		slices.Sort(next)
		ends, next = slices.Compact(next), ends[:0]
	}
	return ends
}

// escapes returns the ways that JSON, URLs and HTML write r.
func escapes(r rune) []string {
	if r < utf8.RuneSelf && isAlphanumeric(byte(r)) {
		return nil
	}
	var percent, utf16Units string
	for _, c := range []byte(string(r)) {
		percent += fmt.Sprintf("%%%02X", c)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		utf16Units += fmt.Sprintf(`\u%04X`, unit)
	}
	forms := []string{percent, strings.ToLower(percent), utf16Units, strings.ToLower(utf16Units), fmt.Sprintf("&#%d;", r), fmt.Sprintf("&#x%X;", r)}
	switch r {
	case ' ':
		return append(forms, "+")
	case '"':
		return append(forms, `\"`, "&quot;")
	case '/', '\\':
		return append(forms, `\`+string(r))
	case '&', '<', '>':
		return append(forms, html.EscapeString(string(r)))
	}
	return forms
}
