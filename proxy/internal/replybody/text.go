package replybody

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"mime"
	"strings"

	"github.com/segmentio/asm/utf8"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	utf8Name      = "utf-8"
	replacement   = "\uFFFD"
	byteOrderMark = "\uFEFF"
)

// Text returns data as UTF-8. A byte order mark decides its charset, then contentType, then what XML or
// HTML says of itself. Other text is UTF-8. damage is a sentence about bytes that did not decode, if any.
func Text(data []byte, contentType string) (text []byte, damage string) {
	label := declaredCharset(data, contentType)
	if label == utf8Name && utf8.Valid(data) {
		return bytes.TrimPrefix(data, []byte(byteOrderMark)), ""
	}
	encoding, name := charset.Lookup(label)
	if encoding == nil {
		encoding, name = unicode.UTF8, fmt.Sprintf("%s (the charset %.40q is unknown)", utf8Name, label)
	}
	text, _, _ = transform.Bytes(encoding.NewDecoder(), data) // a decoder replaces what it cannot read
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	if lost := bytes.Count(text, []byte(replacement)) - bytes.Count(data, []byte(replacement)); lost > 0 {
		damage = fmt.Sprintf("The reply has bytes that do not decode as %s. The body has U+FFFD in their place (%d in all), so do not write that text back.", name, lost)
	}
	return text, damage
}

func declaredCharset(data []byte, contentType string) string {
	mediaType, parameters, _ := strings.Cut(contentType, ";")
	switch {
	case bytes.HasPrefix(data, []byte(byteOrderMark)):
		return utf8Name
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return "utf-16le"
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return "utf-16be"
	case strings.EqualFold(strings.TrimSpace(parameters), "charset=utf-8"): // the usual one, without parsing
		return utf8Name
	}
	if parameters != "" {
		if _, values, _ := mime.ParseMediaType(contentType); values["charset"] != "" {
			return strings.ToLower(values["charset"])
		}
	}
	label := ""
	if bytes.HasPrefix(data, []byte("<?xml")) {
		label = xmlCharset(data)
	}
	if label == "" && strings.Contains(strings.ToLower(mediaType), "html") {
		label = htmlCharset(data)
	}
	if label == "" || strings.HasPrefix(label, "utf-16") { // a declaration that reads as ASCII is not in UTF-16
		return utf8Name
	}
	return label
}

func xmlCharset(data []byte) (label string) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(declared string, r io.Reader) (io.Reader, error) {
		label = strings.ToLower(declared)
		return r, nil
	}
	_, _ = decoder.RawToken() // the declaration
	return label
}

// htmlCharset reads the meta elements. The library guesses where they are silent, so it is given a
// text that it takes for UTF-8.
func htmlCharset(data []byte) string {
	const prescanned = 1020
	head := bytes.ToValidUTF8(data[:min(len(data), prescanned)], nil)
	_, name, _ := charset.DetermineEncoding(append([]byte("é"), head...), "")
	return name
}
