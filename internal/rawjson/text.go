package rawjson

import (
	"encoding/binary"
	"math/bits"
)

// Most bytes of JSON are in strings, so strings are read a word of eight bytes at a
// time. A word's marks are the high bits of those of its bytes that pass a test.
const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
	lows  = 0x7f7f7f7f7f7f7f7f
)

// marksOf marks the bytes that equal c, which is ASCII.
func marksOf(word uint64, c byte) uint64 {
	return ^(((word&lows ^ ones*uint64(c)) + lows) | word) & highs
}

// firstSpecial marks the first quote, backslash or control character. Later bytes may be marked wrongly.
func firstSpecial(word uint64) uint64 {
	quoteOrControl := (word ^ ones*2) - ones*0x21 // flipping bit 1 moves '"' down to 0x20
	backslash := (word ^ ones*'\\') - ones
	return (quoteOrControl | backslash) &^ word & highs
}

// firstMarked returns the index of the first byte that is marked.
func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// skipPlainText stops at the first quote, backslash or control character, or where less than a word is left.
func skipPlainText(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		if marks := firstSpecial(binary.LittleEndian.Uint64(data[i : i+8])); marks != 0 {
			return i + firstMarked(marks)
		}
	}
	return i
}

// skipQuotedText passes the words whose only escapes are \" and \n, without a branch for each.
// That is what JSON looks like inside a text block, and so most of what a bridge relays.
func skipQuotedText(data []byte, i int) int {
	var carried uint64 // marks the first byte, when the word before ended in a backslash
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i : i+8])
		quotes, backslashes := marksOf(word, '"'), marksOf(word, '\\')
		escaped := backslashes<<8 | carried
		controls := (word - ones*' ') &^ word & highs
		if controls|(quotes^escaped)&^(escaped&marksOf(word, 'n')) != 0 {
			break
		}
		carried = backslashes >> 56
	}
	return i - int(carried>>7)
}

// isShortEscape reports whether a backslash and c are a whole escape.
func isShortEscape(c byte) bool {
	return c == '"' || c == 'n' || c == '\\' || c == '/' || c == 'r' || c == 't' || c == 'b' || c == 'f'
}

// startsWithHex reports whether text starts with the four digits of a Unicode escape.
func startsWithHex(text []byte) bool {
	for i := range 4 {
		if i >= len(text) || !isDigit(text[i]) && (text[i]|0x20)-'a' > 5 {
			return false
		}
	}
	return true
}
