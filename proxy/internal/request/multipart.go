package request

import (
	"bytes"
	"cmp"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/mediatype"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/toolschema"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// part is one part of a multipart body. Only a file has a filename.
type part struct {
	name, filename, contentType string
	content
}

// partWriter collects the parts of one body.
type partWriter struct {
	*media
	// argument names the body in errors.
	argument string
	parts    []part
	// size is about how long the parts will be.
	size int
}

// takesFile reports whether item, the value of a property or one of its items, is sent as a file.
func (m *media) takesFile(name string, item jsontext.Value) bool {
	property := m.properties[name]
	if slices.Contains(m.files, name) {
		return property.Binary || hasFileFields(item)
	}
	return !property.Structured && (isFile(item) || m.declares(name) && isPath(item))
}

func (m *media) hasFile(object jsontext.Value) bool {
	for name, value := range rawjson.Members(object) {
		for item := range items(m.fieldValue(name, value), true) {
			if m.takesFile(name, item) && rawjson.IsObject(item) {
				return true
			}
		}
	}
	return false
}

// encodeMultipart takes an object for named parts, an array for parts by position, or the whole text.
func (m *media) encodeMultipart(argument string, value jsontext.Value) (_ content, contentType string, err error) {
	w := &partWriter{media: m, argument: argument}
	switch value.Kind() {
	case '{':
		err = w.addFields(value)
		// A server that streams an upload ignores the fields after it.
		slices.SortStableFunc(w.parts, func(a, b part) int { return min(len(a.filename), 1) - min(len(b.filename), 1) })
	case '[':
		err = w.addItems(value)
	default:
		data := rawjson.Text(value)
		contentType, err = withBoundaryOf(data, m.Type)
		return content{data: data}, contentType, err
	}
	if err != nil {
		return content{}, "", err
	}
	return w.finish()
}

func (w *partWriter) addFields(object jsontext.Value) error {
	for name, member := range rawjson.Members(object) {
		if err := w.addField(name, w.fieldValue(name, member)); err != nil {
			return err
		}
	}
	return nil
}

func (w *partWriter) addField(name string, value jsontext.Value) error {
	encoding := w.Encoding[name]
	isBinary := w.properties[name].Binary
	if encoding.Style != "" && !isBinary && !isFile(value) {
		return w.addStyledField(name, value)
	}
	// An array gives a part for each item, unless the field's type holds it whole.
	essence := onlyType(encoding)
	spread := value.Kind() == '[' && (isBinary || !mediatype.IsJSON(essence) && !mediatype.IsMultipart(essence))
	tree := func() *toolschema.Tree {
		if spread {
			return w.tree().Member(name).Item(0)
		}
		return w.tree().Member(name)
	}
	for item := range items(value, spread) {
		if err := w.addValue(name, w.argument+"."+name, item, w.takesFile(name, item), encoding, tree); err != nil {
			return err
		}
	}
	return nil
}

// addItems makes a part of each item, by the encoding for its position. The parts of a form need
// names, so there each item is an object of fields.
func (w *partWriter) addItems(array jsontext.Value) error {
	index := 0
	for item := range rawjson.Elements(array) {
		var err error
		switch encoding := w.encodingAt(index); {
		case w.essence == mediatype.FormData && !rawjson.IsObject(item):
			err = fmt.Errorf("%s must be an object of the form's fields", w.argument)
		case w.essence == mediatype.FormData:
			err = w.addFields(item)
		case rawjson.IsAbsent(item):
			err = w.add(part{contentType: encoding.ContentType}) // the parts after it keep their positions
		default:
			takesFile := !mediatype.IsJSON(onlyType(encoding)) && hasFileFields(item) && (isFile(item) || encoding.ContentType != "")
			tree := func() *toolschema.Tree { return w.tree().Item(index) }
			err = w.addValue("", fmt.Sprintf("%s[%d]", w.argument, index), item, takesFile, encoding, tree)
		}
		if err != nil {
			return err
		}
		index++
	}
	return nil
}

func (w *partWriter) encodingAt(index int) spec.Encoding {
	if index < len(w.PrefixEncoding) {
		return w.PrefixEncoding[index]
	}
	return *cmp.Or(w.ItemEncoding, &spec.Encoding{})
}

// onlyType returns the essence of an encoding's media type, or "" if it allows several.
func onlyType(encoding spec.Encoding) string {
	if !mediatype.IsValid(encoding.ContentType) || strings.ContainsAny(encoding.ContentType, "*,") {
		return ""
	}
	return mediatype.Essence(encoding.ContentType)
}

// addValue adds one part. name is the part's, and where names the value in errors.
func (w *partWriter) addValue(name, where string, value jsontext.Value, takesFile bool, encoding spec.Encoding, tree lazyTree) error {
	next := part{name: name}
	essence := onlyType(encoding)
	if essence != "" {
		next.contentType = encoding.ContentType
	}
	var err error
	switch {
	case takesFile:
		var f file
		f, err = parseFile(where, value)
		next.filename, next.contentType, next.content = cmp.Or(f.name, name), f.mediaType(encoding.ContentType), f.content
	case !isStructured(value) || mediatype.IsJSON(essence):
		next.data = plainText(value)
	case mediatype.IsXML(essence):
		next.content, err = encodeXML(where, name, tree(), value)
	case mediatype.IsMultipart(essence):
		nested := &media{Media: spec.Media{Type: encoding.ContentType, PartEncodings: encoding.PartEncodings}, essence: essence, tree: tree}
		next.content, next.contentType, err = nested.encodeMultipart(where, value)
	default:
		next.contentType, next.data = mediatype.JSON, plainText(value)
	}
	if err != nil {
		return err
	}
	return w.add(next)
}

// addStyledField makes a part of each pair that the field would be in a URL-encoded form.
func (w *partWriter) addStyledField(name string, value jsontext.Value) error {
	form := w.appendFormField(nil, name, value)
	if len(form) > MaxBytes {
		return errTooLong
	}
	for pair := range strings.FieldsFuncSeq(string(form), func(r rune) bool { return r == '&' }) {
		key, text, _ := strings.Cut(pair, "=")
		key, _ = url.PathUnescape(key) // both were escaped just above
		text, _ = url.PathUnescape(text)
		if err := w.add(part{name: key, content: content{data: []byte(text)}}); err != nil {
			return err
		}
	}
	return nil
}

func (w *partWriter) add(p part) error {
	const leastFraming = 64 // the boundary
	w.size += leastFraming + len(p.name) + len(p.filename) + len(p.data)
	if w.size > MaxBytes {
		return errTooLong
	}
	if !httpguts.ValidHeaderFieldValue(p.name + p.filename + p.contentType) {
		return fmt.Errorf("%s has a line break or control character in the name or filename of %.100q", w.argument, p.name)
	}
	w.parts = append(w.parts, p)
	return nil
}

func (w *partWriter) finish() (_ content, contentType string, err error) {
	const usualHeaders = 128
	var files []Insert
	whole, err := writePooled(w.size+usualHeaders*(len(w.parts)+1), func(dst []byte) ([]byte, error) {
		out := bytes.NewBuffer(dst)
		framer := multipart.NewWriter(out)
		contentType = withBoundary(w.Type, framer.Boundary())
		for _, p := range w.parts {
			body, err := framer.CreatePart(p.header())
			if err != nil {
				return nil, err
			}
			for _, file := range p.files {
				file.Offset += out.Len()
				files = append(files, file)
			}
			_, _ = body.Write(p.data) // writing to memory cannot fail
			p.pooled.Release()
		}
		err := framer.Close()
		return out.Bytes(), err
	})
	whole.files = files
	return whole, contentType, err
}

func (p part) header() textproto.MIMEHeader {
	header := textproto.MIMEHeader{}
	switch disposition := multipart.FileContentDisposition(p.name, p.filename); {
	case p.name != "":
		header.Set("Content-Disposition", strings.TrimSuffix(disposition, `; filename=""`))
	case p.filename != "":
		header.Set("Content-Disposition", strings.Replace(disposition, `form-data; name=""`, "attachment", 1))
	}
	if p.contentType != "" {
		header.Set("Content-Type", p.contentType)
	}
	return header
}
