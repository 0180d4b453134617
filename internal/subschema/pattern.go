package subschema

import (
	"regexp/syntax"
	"strings"
)

// IsPortablePattern reports whether JavaScript in Unicode mode, Python and RE2 all take
// pattern to mean the same. A client refuses a whole tool list over one that its
// own engine cannot compile.
func IsPortablePattern(pattern string) bool {
	if len(pattern) > 1 && pattern[0] == '/' && strings.HasPrefix(pattern[1:], "^") {
		return false // a literal with its delimiters, which nothing could match
	}
	for rest := pattern; rest != ""; {
		length := portableToken(rest)
		if length == 0 {
			return false
		}
		rest = rest[length:]
	}
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil
}

// portableToken returns the length of the token that s starts with, or 0 if engines differ over it.
func portableToken(s string) int {
	length := 1
	switch s[0] {
	case '[':
		return portableClass(s)
	case ']', '}':
		return 0
	case '{':
		end := strings.IndexByte(s, '}')
		if end < 2 || s[1] == ',' || strings.Trim(strings.Replace(s[1:end], ",", "", 1), "0123456789") != "" {
			return 0
		}
		return end + 1
	case '(':
		if strings.HasPrefix(s, "(?") && !strings.HasPrefix(s, "(?:") {
			return 0
		}
		return 1
	case '^', '$':
	case '\\':
		if !strings.HasPrefix(s, `\b`) && !strings.HasPrefix(s, `\B`) {
			return portableEscape(s)
		}
		length = 2
	default:
		return 1
	}
	if len(s) > length && strings.IndexByte("*+?{", s[length]) >= 0 {
		return 0 // a repeated anchor
	}
	return length
}

func portableEscape(s string) int {
	if len(s) < 2 || strings.IndexByte(`dDwWsStnrfvx^$\.*+?()[]{}|/`, s[1]) < 0 || strings.HasPrefix(s, `\x{`) {
		return 0
	}
	return 2
}

func portableClass(s string) int {
	first := 1
	if strings.HasPrefix(s, "[^") {
		first = 2
	}
	for i := first; i < len(s); i++ {
		switch rest := s[i:]; {
		case rest[0] == ']' && i > first:
			return i + 1
		case rest[0] == ']' || rest[0] == '[':
			return 0
		case strings.HasPrefix(rest, `\-`):
			i++
		case rest[0] == '\\':
			if portableEscape(rest) == 0 {
				return 0
			}
			startsRange := len(rest) > 3 && rest[2] == '-' && rest[3] != ']'
			if startsRange && strings.IndexByte("dDwWsS", rest[1]) >= 0 {
				return 0
			}
			i++
		}
	}
	return 0
}
