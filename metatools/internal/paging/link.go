package paging

import (
	"iter"
	"strings"
)

// parseLinkHeader yields the target of each link in a Link header (RFC 8288), and its relations.
func parseLinkHeader(header string) iter.Seq2[string, string] {
	return func(yield func(target, relations string) bool) {
		for {
			_, rest, _ := strings.Cut(header, "<")
			target, rest, found := strings.Cut(rest, ">")
			if !found {
				return
			}
			var parameters string
			parameters, header = cutOutsideQuotes(rest, ',')
			if !yield(target, relationsOf(parameters)) {
				return
			}
		}
	}
}

func relationsOf(parameters string) string {
	relations := ""
	for parameters != "" {
		var parameter string
		parameter, parameters = cutOutsideQuotes(parameters, ';')
		name, value, _ := strings.Cut(parameter, "=")
		value = strings.Trim(value, "\"' \t")
		name = strings.ToLower(strings.TrimSpace(name))
		switch {
		case name == "rel" && relations == "":
			relations = value
		case name == "results" && value == "false": // Sentry always gives a next link, and marks one that leads nowhere
			return "last"
		}
	}
	return relations
}

func cutOutsideQuotes(text string, separator byte) (before, after string) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == separator && !quoted:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}
