package secret

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	// Mask stands for a secret in what the program itself says: a message, or the URL of a request.
	Mask = "[hidden]"
	// Marker stands for a secret in an API's data. No real data has it, so a request that would
	// store it in place of the secret can be refused. It needs no escaping in JSON.
	Marker = "[" + markerWord + "]"

	markerWord = "hidden-by-duckfly-mcp"
	// minInMessage keeps values such as "1" and "true" from hiding half of a message.
	minInMessage = 6
)

var markerForms = sync.OnceValue(func() Redactor { return Redactor{}.With("", markerWord) })

// HasMarker reports whether data holds the [Marker], as it is, escaped or in Base64.
func HasMarker(data []byte) bool { return len(data) >= len(markerWord) && markerForms().Holds(data) }

// Redactor hides a set of secrets, also where they are escaped for JSON, a URL or HTML. Its zero
// value hides nothing. It never changes, so it is safe for concurrent use.
type Redactor struct{ patterns []*pattern }

// IsEmpty reports whether there is nothing to hide.
func (r Redactor) IsEmpty() bool { return len(r.patterns) == 0 }

// Data puts the [Marker] in place of each secret in an API's data, and returns data itself if there
// is none. A short or word-like secret is hidden only where it stands as a credential. In JSON only
// strings change.
func (r Redactor) Data(data []byte) (_ []byte, changed bool) {
	if len(r.patterns) == 0 {
		return data, false
	}
	r = r.screenData(data)
	if r.IsEmpty() {
		return data, false
	}
	return r.hide(data)
}

func (r Redactor) hide(data []byte) (_ []byte, changed bool) {
	if isJSON(data) {
		return r.hideInJSON(data)
	}
	return r.hideInText(data)
}

// hideInText edits as JSON the lines that are, such as those of a log or an event stream.
func (r Redactor) hideInText(data []byte) (out []byte, changed bool) {
	add := func(part []byte, found bool) { out, changed = append(out, part...), changed || found }
	addText := func(text []byte) { add(replace(text, r.find(text, nil, false), Marker)) }
	done, at := 0, 0
	for line := range bytes.Lines(data) {
		if isJSON(bytes.TrimPrefix(line, []byte("data:"))) {
			addText(data[done:at])
			add(r.hideInJSON(line))
			done = at + len(line)
		}
		at += len(line)
	}
	addText(data[done:])
	return out, changed
}

// Header is [Redactor.Data] for the value of a header.
func (r Redactor) Header(name, value string) (_ string, changed bool) {
	return r.hideInString(value, []byte(name), false, Marker)
}

// URL puts the [Mask] in place of the secrets that [Redactor.Data] would find in text.
func (r Redactor) URL(text string) string {
	text, _ = r.hideInString(text, nil, false, Mask)
	return text
}

// Message puts the [Mask] in place of each secret in an error or a log line. Since that is not data,
// a short secret is also hidden where it stands as a word.
func (r Redactor) Message(text string) string {
	text, _ = r.hideInString(text, nil, true, Mask)
	return text
}

// Holds reports whether a file, which cannot be edited, has a secret in it.
func (r Redactor) Holds(file []byte) bool {
	return len(r.anchoredIn(file).find(file, nil, false)) > 0
}

func (r Redactor) hideInString(text string, field []byte, isMessage bool, replacement string) (string, bool) {
	if len(r.patterns) == 0 {
		return text, false
	}
	data := []byte(text)
	if out, changed := replace(data, r.find(data, field, isMessage), replacement); changed {
		return string(out), true
	}
	return text, false
}

// span is a part of a text.
type span struct{ start, end int }

// find returns where text has a secret. field is the name that text is the value of, if any.
func (r Redactor) find(text, field []byte, isMessage bool) (spans []span) {
	for _, p := range r.patterns {
		for at := range p.matches(text) {
			isWordInMessage := isMessage && len(p.text) >= minInMessage && !joinsWord(text, at)
			if isWordInMessage || p.countsAt(text, at, field) {
				spans = append(spans, at)
			}
		}
	}
	return spans
}

// countsAt reports whether a match is within the pattern's scope.
func (p *pattern) countsAt(text []byte, at span, field []byte) bool {
	before := text[:at.start]
	switch {
	case p.scope == anywhere:
		return true
	case !standsAlone(text, at):
		return false
	case p.scope == asWord, p.followsScheme(before):
		return true
	case at == span{0, len(text)}:
		return p.isNamedBy(field)
	}
	return p.isNamedBy(nameBefore(before))
}

// replace returns text itself if there are no spans. Spans that overlap become one.
func replace(text []byte, spans []span, replacement string) (out []byte, changed bool) {
	if len(spans) == 0 {
		return text, false
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	copied := 0
	for _, at := range spans {
		if at.start >= copied {
			out = append(append(out, text[copied:at.start]...), replacement...)
		}
		copied = max(copied, at.end)
	}
	return append(out, text[copied:]...), true
}

func isJSON(data []byte) bool {
	data = bytes.TrimSpace(data)
	return len(data) > 0 && (data[0] == '{' || data[0] == '[' || data[0] == '"') && rawjson.Check(data) == nil
}

// hideInJSON edits the strings of valid JSON, each as the text that it stands for.
func (r Redactor) hideInJSON(data []byte) (out []byte, changed bool) {
	copied := 0
	var previous, beforePrevious span
	for at := nextString(data, 0); at.end > 0; at = nextString(data, at.end) {
		if quoted := data[at.start:at.end]; r.mayHoldString(quoted) {
			text := []byte(rawjson.String(quoted))
			field := fieldOf(data, beforePrevious, previous, at)
			if edited, found := replace(text, r.find(text, field, false), Marker); found {
				out = rawjson.AppendString(append(out, data[copied:at.start]...), edited)
				copied = at.end
			}
		}
		beforePrevious, previous = previous, at
	}
	if copied == 0 {
		return data, false
	}
	return append(out, data[copied:]...), true
}

// nextString returns the next string of valid JSON with its quotes, or the zero span.
func nextString(data []byte, from int) span {
	start := bytes.IndexByte(data[from:], '"')
	if start < 0 {
		return span{}
	}
	end := from + start + 1
	for ; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end++
		}
	}
	return span{from + start, end + 1}
}

// fieldOf returns the name of the field that a string is the value of, given the two strings before
// it. In {"name":"X-Api-Key","value":"..."} that is X-Api-Key.
func fieldOf(data []byte, beforePrevious, previous, value span) []byte {
	if previous.end == 0 || string(bytes.Trim(data[previous.end:value.start], " \t\r\n[")) != ":" {
		return nil
	}
	name := data[previous.start+1 : previous.end-1]
	if string(name) == "value" && beforePrevious.end > 0 && string(bytes.TrimSpace(data[beforePrevious.end:previous.start])) == "," {
		return data[beforePrevious.start+1 : beforePrevious.end-1]
	}
	return name
}
