// Package textfile turns the bytes of a file, as an editor saved it, into text and back.
package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// Decode follows and drops a byte order mark, so that UTF-16 becomes UTF-8. Without a mark the
// bytes stay as they are, valid or not. The text may share memory with saved.
func Decode(saved []byte) []byte {
	if len(saved) == 0 || saved[0] < utf8.RuneSelf { // No mark starts in ASCII, and a large document is not copied.
		return saved
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // it replaces, and never fails
	return text
}

// EncodeLike undoes [Decode] for a changed text: it is written in the encoding of saved.
func EncodeLike(saved, text []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(saved, []byte(byteOrderMark)):
		return append([]byte(byteOrderMark), text...), nil
	case bytes.HasPrefix(saved, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	case bytes.HasPrefix(saved, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	}
	return text, nil
}
