package prose

import (
	"path/filepath"
	"slices"
	"strings"
)

// ShellLine writes a command for a user to paste into a shell. It quotes the words that need it.
func ShellLine(words []string) string {
	needsQuotes := func(c rune) bool {
		isPlain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		return !isPlain && c != filepath.Separator && !strings.ContainsRune("-_./:=,@%+", c)
	}
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
