// Package prose turns descriptions in Markdown or HTML into short plain text.
package prose

import (
	"html"
	"strings"
	"unicode/utf8"
)

// Plain returns the readable start of a description in Markdown or HTML, at most limit bytes of it: no tags,
// headings or link targets, and one line for each paragraph.
func Plain(text string, limit int) string {
	var b strings.Builder
	b.Grow(min(len(text), limit))
	for text != "" && b.Len() < limit {
		n := strings.IndexAny(text, "<>[]*`#\r\n")
		if n < 0 {
			n = len(text)
		}
		b.WriteString(Clip(text[:n], limit))
		if n > limit || n == len(text) {
			break
		}
		text = text[n:]
		written := b.String()
		size, replacement := markup(text, written == "" || written[len(written)-1] == '\n')
		b.WriteString(replacement)
		text = text[size:]
	}
	return strings.TrimSpace(Clip(html.UnescapeString(b.String()), limit))
}

// markup returns how many bytes of text are one piece of markup, and what stands for it in prose.
func markup(text string, lineStart bool) (size int, replacement string) {
	text = text[:min(len(text), 400)] // bounds the look for a closing mark
	through := func(end string) int {
		if i := strings.Index(text, end); i >= 0 {
			return i + len(end)
		}
		return 1
	}
	switch {
	case strings.HasPrefix(text, "\n\n"), strings.HasPrefix(text, "\n\r\n"):
		return 2, "\n"
	case strings.HasPrefix(text, "\n> ") && !lineStart:
		return 3, " "
	case strings.HasPrefix(text, "> ") && lineStart:
		return 2, ""
	case text[0] == '\n' && !lineStart:
		return 1, " "
	case text[0] == '#' && lineStart:
		return through("\n"), ""
	case strings.HasPrefix(text, "]("):
		return through(")"), ""
	case strings.HasPrefix(text, "[!"):
		return through("]"), ""
	case text[0] == '[' && strings.Contains(text, "]") && !strings.HasPrefix(text[through("]"):], "("): // as in page[size]
		return through("]"), text[:through("]")]
	case text[0] == '<' && len(text) > 2 && text[1] == 'h' && '1' <= text[2] && text[2] <= '6':
		return through("</" + text[1:3] + ">"), "\n"
	case strings.HasPrefix(text, "</p>"), strings.HasPrefix(text, "<br"), strings.HasPrefix(text, "</li>"):
		return through(">"), "\n"
	case text[0] == '<' && len(text) > 1 && (text[1] == '/' || 'a' <= text[1] && text[1] <= 'z'):
		return through(">"), ""
	case text[0] == '<', text[0] == '>', text[0] == '#':
		return 1, text[:1]
	}
	return 1, ""
}

// Clip cuts text to at most limit bytes, between characters.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// Sentence returns the first sentence of a description, without its full stop. One that is longer than limit
// bytes ends in "…".
func Sentence(text string, limit int) string {
	line := Plain(text, 2*limit)
	for _, end := range []string{"\n", "。"} {
		line, _, _ = strings.Cut(line, end)
	}
	for i := range len(line) {
		// The stops of "e.g. " and "i.e. " end nothing.
		if strings.HasPrefix(line[i:], ". ") && (i < 2 || line[i-2] != '.') {
			line = line[:i]
			break
		}
	}
	return shorten(strings.TrimSuffix(strings.TrimSpace(line), "."), limit)
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Clip(text, limit-len("…")) + "…"
}

// Headline says in one line what a tool does: its summary, or else the first sentence of its description.
func Headline(summary, description string) string {
	const limit = 160
	if line := Plain(summary, 2*limit); line != "" {
		return shorten(strings.ReplaceAll(line, "\n", " "), limit)
	}
	return Sentence(description, limit)
}
