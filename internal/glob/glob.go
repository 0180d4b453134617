// Package glob matches names against patterns in which * is any text, slashes included, and ? is
// any one character. Every other character stands for itself, so no pattern is invalid.
package glob

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Match reports whether the whole name fits the pattern. It does not allocate.
func Match(pattern, name string) bool {
	fits, _ := match(pattern, name, false)
	return fits
}

// MatchFold is Match without regard to case, or to whether an accent is a part of its letter or follows it.
func MatchFold(pattern, name string) bool {
	fits, sawOnlyASCII := match(pattern, name, true)
	if !fits && !sawOnlyASCII {
		fits, _ = match(norm.NFC.String(pattern), norm.NFC.String(name), true)
	}
	return fits
}

// HasWildcard reports whether the pattern has a * or a ?.
func HasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?") }

// match goes back only to the latest *, so its time is at most the product of the two lengths.
func match(pattern, name string, fold bool) (fitsWhole, sawOnlyASCII bool) {
	sawOnlyASCII = true
	var sawStar bool
	var retryPattern, retryName string
	for name != "" {
		if pattern != "" && pattern[0] == '*' {
			pattern = pattern[1:]
			if pattern == "" {
				return true, sawOnlyASCII
			}
			sawStar, retryPattern, retryName = true, pattern, name
			continue
		}
		wanted, wantedSize := utf8.DecodeRuneInString(pattern)
		got, gotSize := utf8.DecodeRuneInString(name)
		var fits bool
		if wanted < utf8.RuneSelf && got < utf8.RuneSelf {
			fits = wanted == got || fold && lowerASCII(wanted) == lowerASCII(got)
		} else {
			sawOnlyASCII = false
			fits = pattern[:wantedSize] == name[:gotSize] || fold && strings.EqualFold(pattern[:wantedSize], name[:gotSize])
		}
		switch {
		case fits || wanted == '?':
			pattern, name = pattern[wantedSize:], name[gotSize:]
		case sawStar:
			_, size := utf8.DecodeRuneInString(retryName)
			retryName = retryName[size:]
			pattern, name = retryPattern, retryName
		default:
			return false, sawOnlyASCII
		}
	}
	return strings.Trim(pattern, "*") == "", sawOnlyASCII
}

func lowerASCII(c rune) rune {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
