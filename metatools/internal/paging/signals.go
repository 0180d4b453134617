package paging

import (
	"cmp"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// The functions here find what a reply, or its schema, says about the pages after it.

// namesURL reports whether a field is named like the URL of the next page.
func (f *field) namesURL() bool {
	inNext := f.parent == "next" || f.parent == "nextpage"
	return slices.Contains(nextURLs, f.name) || inNext && slices.Contains([]string{"href", "url", "uri", "link"}, f.name)
}

// namesToken reports whether a field is named like the token of the next page, and like nothing else.
func (f *field) namesToken() bool {
	switch {
	case f.kind > kindNumber:
		return false
	case f.parent == "next" || f.parent == "nextpage":
		return slices.Contains([]string{"after", "offset", "cursor", "token", "page", "startingafter"}, f.name)
	case f.parent == "cursor" || f.parent == "cursors":
		return f.name == "after" || f.name == "next"
	}
	return slices.Contains(nextTokens, f.name) || endsInAny(f.name, "nexttoken", "nextcursor", "nextpagetoken")
}

// holdsURL tells a URL from a token, which in Base64 may also start with a slash.
func (f *field) holdsURL(takesToken bool) bool {
	text := f.text()
	_, query, _ := strings.Cut(text, "?")
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.Contains(query, "=") ||
		strings.HasPrefix(text, "/") && (!takesToken || endsInAny(f.name, "url", "uri", "link", "href"))
}

// links returns the URL whose relation is "next" in a Link header or a list of links. hasOthers
// reports a link to another page, which shows that the API would give a next one if there were one.
func links(about fields) (next *field, hasOthers bool) {
	note := func(source *field, relations, target string) {
		for relation := range strings.FieldsSeq(strings.ToLower(relations)) {
			hasOthers = hasOthers || slices.Contains([]string{"prev", "previous", "first", "last"}, relation)
			if relation == "next" && next == nil && target != "" {
				next = &field{keys: source.keys, isHeader: source.isHeader, kind: kindText, value: rawjson.AppendString(nil, target)}
			}
		}
	}
	for _, f := range about.filter(func(f *field) bool { return f.name == "link" || f.name == "links" }) {
		if f.isHeader {
			for target, relations := range parseLinkHeader(f.text()) {
				note(f, relations, target)
			}
		}
		for link := range rawjson.Elements(f.value) {
			member := func(name string) string { return rawjson.String(rawjson.Get(link, name)) }
			note(f, cmp.Or(member("rel"), member("relation")), cmp.Or(member("href"), member("url")))
		}
	}
	return next, hasOthers
}

// flag reads a boolean, which a header gives as text.
func (f *field) flag() (value, ok bool) {
	text := strings.ToLower(scalarText(f.value))
	return text == "true", text == "true" || text == "false"
}

// moreFlag returns the field that says whether more pages remain, or nil, and what it says.
func moreFlag(about fields, stated string) (source *field, more bool) {
	flags := about.filter(func(f *field) bool {
		_, ok := f.flag()
		return ok
	})
	if stated != "" {
		flags = fields{flags.at(stated)}.filter(func(f *field) bool { return f != nil })
	}
	source = cmp.Or(flags.named(moreFlags), flags.named(lastFlags), flags.at(stated))
	if source != nil {
		value, _ := source.flag()
		return source, value != slices.Contains(lastFlags, source.name)
	}
	// These say that more remain, but never that none do.
	source = about.find(func(f *field) bool {
		count, _ := integer(f.value)
		return f.name == "truncated" && rawjson.IsTrue(f.value) || f.name == "remainingitemcount" && count > 0
	})
	return source, source != nil
}

// counted is a number in a reply. Its source is "" if the reply has none.
type counted struct {
	source   string
	value    int64
	isHeader bool
}

func findCount(about fields, names []string) counted {
	isCount := func(f *field) bool {
		_, ok := integer(f.value)
		return ok
	}
	return about.filter(isCount).named(names).count()
}

func (f *field) count() counted {
	if f == nil {
		return counted{}
	}
	value, ok := integer(f.value)
	if !ok {
		return counted{}
	}
	return counted{f.place(), value, f.isHeader}
}

// findTotal returns the number of all items. size is the argument for a page's size, or nil.
func findTotal(about fields, size *field) counted {
	isRecord := about.at("id") != nil // the "total" of an order is not a number of items
	total := findCount(about.filter(func(f *field) bool {
		isVague := f.name == "total" || f.name == "count"
		repeatsSize := size != nil && f.name == size.name
		return !repeatsSize && (!isVague || !isRecord || len(f.keys) > 1 || f.isHeader)
	}), totals)
	if contentRange := about.at("header:content-range"); total.source == "" && contentRange != nil {
		_, length, _ := strings.Cut(contentRange.text(), "/")
		if n, ok := integer([]byte(length)); ok && !strings.HasPrefix(contentRange.text(), "bytes") {
			return counted{contentRange.place(), n, true}
		}
	}
	return total
}

// unusedToken returns a field that looks as if it leads to more items, or nil.
func unusedToken(about fields) *field {
	isRecord := about.at("id") != nil
	return about.find(func(f *field) bool {
		if f.isBlank() || containsAny(f.name, backwardWords...) {
			return false
		}
		if f.namesToken() || f.namesURL() && f.kind == kindText {
			return true
		}
		// A record has fields such as next_run, and a model's usage has total_tokens.
		mayBeToken := f.kind == kindText && (!isRecord || f.isHeader) || f.kind == kindObject && strings.HasPrefix(f.name, "lastevaluated")
		return mayBeToken && containsAny(f.name, tokenWords...)
	})
}
