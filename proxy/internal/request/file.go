package request

import (
	"cmp"
	"fmt"
	"mime"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/mediatype"
)

// file is an argument of the form {"filename", "contentType", "base64" | "text" | "path"}.
type file struct {
	name, contentType string
	isBase64          bool
	content
}

// The values of "as", which says what to make of a path where the schema does not.
const (
	asFile   = "file"
	asBase64 = "base64"
	asText   = "text"
)

// startsLikeFile reports whether value is an object whose first field is one of a file's. It spares
// a scan of the large bodies that are no file.
func startsLikeFile(value jsontext.Value) bool {
	if !rawjson.IsObject(value) {
		return false
	}
	switch string(rawjson.Text(rawjson.NewReader(value[1:]).Value())) {
	case "filename", "contentType", "text", "base64", "path", "as":
		return true
	}
	return false
}

// isPath reports whether value has the form of a file that is given by its path. It may still be the caller's data.
func isPath(value jsontext.Value) bool {
	if !startsLikeFile(value) {
		return false
	}
	hasPath := false
	r := rawjson.NewReader(value)
	for key := range r.Members() {
		switch string(key) {
		case "filename", "contentType":
		case "path":
			hasPath = r.Peek() == '"'
		case "as":
			if as := rawjson.String(r.Value()); as != asFile && as != asBase64 && as != asText {
				return false
			}
		default:
			return false
		}
	}
	return hasPath
}

// isMarkedFile reports whether value is {"path": NAME, "as": "file"}, which is a file wherever it stands.
func isMarkedFile(value jsontext.Value) bool {
	return isPath(value) && rawjson.String(rawjson.Get(value, "as")) == asFile
}

// hasFileFields reports whether value is an object with a file's content, and no field that a file lacks.
func hasFileFields(value jsontext.Value) bool {
	if !startsLikeFile(value) {
		return false
	}
	hasContent := false
	for key := range rawjson.Members(value) {
		switch key {
		case "filename", "contentType":
		case "text", "base64":
			hasContent = true
		default:
			return isPath(value)
		}
	}
	return hasContent
}

// isFile reports whether value is a file by its shape alone, where no schema says that it may be
// one. An object with only "text", or with a "path", is too common for that.
func isFile(value jsontext.Value) bool {
	if isPath(value) {
		return isMarkedFile(value)
	}
	if !hasFileFields(value) {
		return false
	}
	for key := range rawjson.Members(value) {
		if key != "text" {
			return true
		}
	}
	return false
}

// parseFile returns a file whose data may point into value.
func parseFile(argument string, value jsontext.Value) (f file, err error) {
	const shape = `{"filename":"a.txt","text":"..."} or {"filename":"a.png","base64":"..."}`
	var text, encoded jsontext.Value
	localPath := ""
	for key, member := range rawjson.Members(value) {
		switch {
		case rawjson.IsAbsent(member):
		case !rawjson.IsString(member):
			return f, fmt.Errorf("%s.%.50s must be a string; a file is %s", argument, key, shape)
		case key == "filename":
			f.name = rawjson.String(member)
		case key == "contentType":
			f.contentType = rawjson.String(member)
		case key == "text":
			text = member
		case key == "base64":
			encoded = member
		case key == "path":
			localPath = rawjson.String(member)
		case key == "as" && rawjson.String(member) == asFile:
		default:
			return f, fmt.Errorf("%s has the unknown field %.50q; a file is %s", argument, key, shape)
		}
	}
	const emptyString = len(`""`)
	switch {
	case text == nil && encoded == nil && localPath == "":
		return f, fmt.Errorf(`%s must be a file, not a bare name: %s; if the server has a folder for files, also {"path":"a.png"}`, argument, shape)
	case localPath != "" && max(len(text), len(encoded)) > emptyString:
		return f, fmt.Errorf("%s has both a path and content; give one", argument)
	case len(text) > emptyString && len(encoded) > emptyString:
		return f, fmt.Errorf("%s has both text and base64; give one", argument)
	case f.contentType != "" && !mediatype.IsValid(f.contentType):
		return f, fmt.Errorf("%s.contentType must be a media type, such as image/png", argument)
	case localPath != "":
		f.name, f.files = cmp.Or(f.name, filepath.Base(localPath)), []Insert{{Argument: argument, Path: localPath}}
	case len(encoded) > emptyString:
		f.isBase64 = true
		f.content, err = writePooled(len(encoded)*3/4, func(dst []byte) ([]byte, error) { return rawjson.AppendDecodedBase64(dst, encoded) })
		if err != nil {
			return f, fmt.Errorf("%s.base64 is not base64 (%w); give text under text", argument, err)
		}
	default:
		f.data = rawjson.Text(text)
	}
	return f, nil
}

// mediaType is the caller's, else the one that the document declares, else what the name suggests.
func (f file) mediaType(declared string) string {
	if strings.ContainsAny(declared, "*,") || !mediatype.IsValid(declared) {
		declared = ""
	}
	if chosen := cmp.Or(f.contentType, declared); chosen != "" {
		return chosen
	}
	return cmp.Or(mime.TypeByExtension(path.Ext(f.name)), mediatype.Binary)
}
