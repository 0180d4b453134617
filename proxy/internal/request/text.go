package request

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/mediatype"
)

func (m *media) encodeText(value jsontext.Value) (text content, contentType string, err error) {
	switch {
	case isFileFor(m, value):
		var f file
		f, err = parseFile(bodyArgument, value)
		text = f.content
		if f.isBase64 && !mediatype.IsMultipart(m.essence) {
			return text, m.Type, err // bytes are already in their charset
		}
	case !isStructured(value):
		text.data = plainText(value)
	case m.structured:
		text, err = encodeXML(bodyArgument, "", m.tree(), value)
	case !m.writesJSONAsText() && m.essence != "text/plain" && m.essence != "text/*":
		err = errors.New("body must be a string that holds the " + m.essence + " document")
	case mediatype.IsJSONLines(m.essence):
		text.data = encodeSequence("", value)
	case mediatype.Syntax(m.essence) == "json-seq":
		text.data = encodeSequence("\x1e", value)
	default:
		text.data = plainText(value)
	}
	if err != nil {
		return content{}, "", err
	}
	if mediatype.IsMultipart(m.essence) {
		contentType, err = withBoundaryOf(text.data, m.Type)
		return text, contentType, err
	}
	text.data, err = inCharset(text.data, m.Type)
	return text, m.Type, err
}

// encodeSequence writes each item of an array on a line that starts with prefix.
func encodeSequence(prefix string, value jsontext.Value) []byte {
	if value.Kind() != '[' {
		return append(rawjson.AppendCompact([]byte(prefix), value), '\n')
	}
	data := make([]byte, 0, len(value))
	for item := range rawjson.Elements(value) {
		data = append(rawjson.AppendCompact(append(data, prefix...), item), '\n')
	}
	return data
}

// inCharset converts text to the charset that its media type names.
func inCharset(text []byte, mediaType string) ([]byte, error) {
	_, parameters, _ := mime.ParseMediaType(mediaType) // a malformed type names no charset
	name := parameters["charset"]
	if name == "" || strings.EqualFold(name, "utf-8") {
		return text, nil
	}
	charset, err := htmlindex.Get(name)
	if strings.EqualFold(name, "iso-8859-1") { // Browsers take that name for Windows-1252, and servers do not.
		charset = charmap.ISO8859_1
	}
	if err == nil {
		text, err = charset.NewEncoder().Bytes(text)
	}
	if err != nil {
		return nil, fmt.Errorf(`body cannot be written in the charset %s, which the API takes (%w); change the text, or give its bytes as {"base64":"..."}`, name, err)
	}
	return text, nil
}

// withBoundaryOf returns mediaType with the boundary of a multipart body that the caller wrote.
func withBoundaryOf(text []byte, mediaType string) (string, error) {
	_, parameters, _ := mime.ParseMediaType(mediaType) // a malformed type has no boundary
	declared := parameters["boundary"]
	first := ""
	for line := range bytes.Lines(text) {
		boundary, isDelimiter := bytes.CutPrefix(bytes.TrimRight(line, " \t\r\n"), []byte("--"))
		if isDelimiter && declared != "" && string(boundary) == declared {
			return mediaType, nil
		}
		if isDelimiter && first == "" {
			first = string(boundary)
		}
	}
	if first == "" {
		return "", errors.New(`body must be an object of the form's fields, or the whole multipart text, whose parts each start with a line "--BOUNDARY"`)
	}
	return withBoundary(mediaType, first), nil
}

func withBoundary(mediaType, boundary string) string {
	_, parameters, _ := mime.ParseMediaType(mediaType) // a malformed type loses its parameters
	if parameters == nil {
		parameters = map[string]string{}
	}
	parameters["boundary"] = boundary
	return mime.FormatMediaType(mediatype.Essence(mediaType), parameters)
}
