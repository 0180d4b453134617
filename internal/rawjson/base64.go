package rawjson

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	fastbase64 "github.com/segmentio/asm/base64"
)

// AppendDecodedBase64 appends the bytes that a string encodes. It takes either alphabet, with or without
// padding and line breaks.
func AppendDecodedBase64(dst []byte, value jsontext.Value) ([]byte, error) {
	text := bytes.TrimRight(Text(value), "=\r\n")
	fast, standard := fastbase64.RawStdEncoding, base64.RawStdEncoding
	if bytes.IndexByte(text, '-') >= 0 || bytes.IndexByte(text, '_') >= 0 {
		fast, standard = fastbase64.RawURLEncoding, base64.RawURLEncoding
	}
	dst = slices.Grow(dst, fast.DecodedLen(len(text)))
	n, err := fast.Decode(dst[len(dst):cap(dst)], text)
	if err != nil {
		return standard.AppendDecode(dst, text) // Only its error has the right offset.
	}
	return dst[:len(dst)+n], nil
}
