package request

import (
	"net/url"
	"strings"
)

// unreserved is set for each character that a URL never needs to escape.
var unreserved = func() (set [256]bool) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~" {
		set[c] = true
	}
	return set
}()

// Escape appends text with all but the unreserved characters percent-encoded.
func Escape(dst, text []byte) []byte { return EscapeExcept(dst, text, "") }

func escaperExcept(keep string) escaper {
	return func(dst, text []byte) []byte { return EscapeExcept(dst, text, keep) }
}

// EscapeExcept is Escape, and keeps the given characters too. A % among them keeps whole %XX triples only.
func EscapeExcept(dst, text []byte, keep string) []byte {
	const upperHex = "0123456789ABCDEF"
	for i, c := range text {
		kept := unreserved[c]
		if !kept && keep != "" && strings.IndexByte(keep, c) >= 0 {
			kept = c != '%' || i+2 < len(text) && isHex(text[i+1]) && isHex(text[i+2])
		}
		if kept {
			dst = append(dst, c)
		} else {
			dst = append(dst, '%', upperHex[c>>4], upperHex[c&15])
		}
	}
	return dst
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' }

// PairNames returns the names in a query or a list of cookies, unescaped.
func PairNames(list, separator string) []string {
	var names []string
	for pair := range strings.SplitSeq(list, separator) {
		name, _, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if unescaped, err := url.QueryUnescape(name); err == nil {
			name = unescaped
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}
