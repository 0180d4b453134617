package rawjson

// Each of these functions is small enough to be inlined, which the speed of scan depends on.

// skipSpace returns the index of the first byte from i on that is not white space.
func skipSpace(data []byte, i int) int {
	for uint(i) < uint(len(data)) && isSpace(data[i]) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipWord(data []byte, i int, word string) (end int, ok bool) {
	end = i + len(word)
	if end <= len(data) && string(data[i:end]) == word {
		return end, true
	}
	return i, false
}

func skipInteger(data []byte, i int) (end int, ok bool) {
	if data[i] == '-' {
		i++
	}
	if i < len(data) && data[i] == '0' {
		return i + 1, true
	}
	return skipDigits(data, i)
}

func skipExponent(data []byte, i int) (end int, ok bool) {
	if i < len(data) && (data[i] == '+' || data[i] == '-') {
		i++
	}
	return skipDigits(data, i)
}

func skipDigits(data []byte, i int) (end int, ok bool) {
	for end = i; uint(end) < uint(len(data)) && isDigit(data[end]); {
		end++
	}
	return end, end > i
}

func isDigit(c byte) bool { return c-'0' <= 9 }
