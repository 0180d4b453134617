package request

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/mediatype"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/toolschema"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// body is an operation's request body.
type body struct {
	*spec.Body
	media []*media // the preferred first
	shown *media   // the one whose schema the tool shows
	// undeclared is set if the document gives the operation no body.
	undeclared bool
}

func (in *Inputs) declaredBody() *body {
	declared := in.op.Detail().Body
	if declared == nil {
		return nil
	}
	b := newBody(declared, in.Schemas)
	if in.OnlyReads && !b.Required && takesNothing(b.media[0].Schema) {
		return nil
	}
	return b
}

func newBody(declared *spec.Body, schemas *toolschema.Converter) *body {
	b := &body{Body: declared}
	for _, m := range declared.Media {
		b.media = append(b.media, newMedia(m, schemas))
	}
	slices.SortStableFunc(b.media, func(x, y *media) int { return cmp.Or(cmp.Compare(x.kind, y.kind), cmp.Compare(x.rank(), y.rank())) })
	b.shown = b.media[0]
	// Multipart is shown if it adds files and loses nothing. A call without a file is still sent as preferred.
	if multipart := b.first(multipartKind); multipart != nil && len(multipart.files) > 0 && multipart.covers(b.shown) {
		b.shown = multipart
	}
	return b
}

// takesNothing recognises the empty object that Stripe declares as the body of each GET.
func takesNothing(schema spec.Schema) bool {
	for range rawjson.Members(rawjson.Get(schema.Raw, "properties")) {
		return false
	}
	return string(rawjson.Get(schema.Raw, "additionalProperties")) == "false" && rawjson.Get(schema.Raw, "patternProperties") == nil
}

// allowUndeclaredBody lets a write carry a body that its document forgot, as generated ones often
// do. A DELETE gets none: an API that ignored it would delete more than the caller meant.
func (in *Inputs) allowUndeclaredBody() {
	method := in.op.Method
	if method != http.MethodPost && method != http.MethodPut && method != http.MethodPatch || in.findParameter(bodyArgument) != nil {
		return
	}
	in.body = newBody(&spec.Body{Media: []spec.Media{
		{Type: mediatype.JSON, Schema: anyStructure()}, {Type: mediatype.Form}, {Type: mediatype.FormData}, {Type: "text/plain"}, {Type: "*/*"},
	}}, in.Schemas)
	in.body.undeclared = true
	if in.findParameter("Content-Type") == nil && !in.Configured(spec.InHeader, "Content-Type") {
		header := &spec.Parameter{Name: "Content-Type", In: spec.InHeader}
		in.arguments = append(in.arguments, argument{name: header.Name, role: contentTypeRole, param: header, unlisted: true})
	}
	in.arguments = append(in.arguments, argument{name: bodyArgument, role: bodyRole, unlisted: true})
}

func anyStructure() spec.Schema {
	return spec.Schema{Raw: jsontext.Value(`{"type":["object","array"],"items":{}}`)}
}

// where returns the media that pass a test, the preferred first.
func (b *body) where(test func(*media) bool) []*media {
	var found []*media
	for _, m := range b.media {
		if test(m) {
			found = append(found, m)
		}
	}
	return found
}

// first returns the preferred media of a kind, or nil.
func (b *body) first(k kind) *media {
	if i := slices.IndexFunc(b.media, func(m *media) bool { return m.kind == k }); i >= 0 {
		return b.media[i]
	}
	return nil
}

// describe returns the body as an argument of the tool.
func (b *body) describe(schemas *toolschema.Converter, offersPaths bool) toolschema.Argument {
	m := b.shown
	arg := toolschema.Argument{
		Name: bodyArgument, Required: b.Required, Schema: m.Schema,
		File: m.kind == fileKind, FileFields: m.files, FileItems: m.kind == multipartKind && m.listsItems,
		OrArray: b.jsonPatch() != nil && m.essence != mediatype.JSON,
	}
	note := ""
	switch multipart := b.first(multipartKind); {
	case m.kind == textKind && m.structured:
		arg.OrText = true
		note = xmlNote(schemas.XMLRoot(m.Schema))
	case m.kind == textKind && m.writesJSONAsText() && !m.Schema.IsZero():
	case m.kind == textKind:
		note = "Text in " + m.Type + "."
		if rawjson.String(rawjson.Get(m.Schema.Raw, "type")) != "string" {
			arg.Schema = stringSchema()
		}
	case m.kind == fileKind && m.essence != mediatype.Binary && m.essence != "*/*" && len(b.media) == 1:
		note = "A file in " + m.essence + "."
	case multipart != nil && multipart != m && len(multipart.files) > 0:
		contents := `"base64" or "text"`
		if offersPaths {
			contents = `"path", ` + contents
		}
		note = fmt.Sprintf(`To upload, give {%q:{"filename",%s}}.`, multipart.files[0], contents)
	}
	if offersPaths && m.kind == textKind && !m.structured && arg.Schema.Raw != nil && !m.writesJSONAsText() {
		arg.OrObject = true
		note += ` Or {"path":NAME}, to send a local file.`
	}
	if m.Schema.IsZero() && m.kind < textKind {
		arg.Schema = anyStructure()
	}
	arg.Description = strings.TrimSpace(strings.TrimSpace(b.Description) + " " + note)
	return arg
}

// addBody writes value in the media type that the caller chose, or else in the one that it calls for.
func (b *Builder) addBody(r *Request, value jsontext.Value, chosenType string) error {
	if b.body.undeclared && !isMarkedFile(value) {
		for name := range rawjson.Members(value) {
			if a := b.findParameter(name); a != nil && a.param.In != spec.InPath {
				return fmt.Errorf("%s is an argument of its own, and this operation has no body; give it outside body", a.name)
			}
		}
	}
	m, err := b.chooseMedia(value, chosenType)
	if err != nil {
		return err
	}
	if m.kind == formKind || m.kind == multipartKind {
		if err := b.checkFieldsNotEmpty(m, value); err != nil {
			return err
		}
	}
	filled, err := b.withFilesInFields(m, withWholeNumbers(value, m.tree))
	if err != nil {
		return err
	}
	encoded, contentType, err := m.encode(filled.data)
	if err != nil {
		return err
	}
	r.Body, r.Buffer, r.ContentType = encoded.data, encoded.pooled, contentType
	r.Files = slices.Concat(encoded.files, filled.files)
	if chosenType != "" && m.kind == fileKind {
		r.ContentType = chosenType
	}
	for i := range r.Files {
		file := &r.Files[i]
		file.File, err = b.findFile(file.Argument, file.Path)
		if err != nil {
			return err
		}
	}
	return nil
}

// encode may return part of value. JSON is returned as it is.
func (m *media) encode(value jsontext.Value) (_ content, contentType string, err error) {
	switch {
	case m.kind == fileKind:
		f, err := parseFile(bodyArgument, value)
		return f.content, f.mediaType(m.Type), err
	case m.kind == multipartKind:
		return m.encodeMultipart(bodyArgument, value)
	case isMarkedFile(value), m.kind == textKind && isPath(value) && isFileFor(m, value): // its bytes are sent as they are
		f, err := parseFile(bodyArgument, value)
		return f.content, m.Type, err
	case m.kind == formKind:
		form, err := writePooled(2*len(value), func(dst []byte) ([]byte, error) { return m.appendForm(dst, bodyArgument, value) })
		return form, m.Type, err
	case m.kind == textKind:
		return m.encodeText(value)
	case m.structured && rawjson.IsString(value) && isStructured(bytes.TrimSpace(rawjson.Text(value))):
		return content{}, "", fmt.Errorf("body is text that is not valid JSON (%w); give it as an object or array", rawjson.Check(rawjson.Text(value)))
	}
	return content{data: value}, m.Type, nil
}
