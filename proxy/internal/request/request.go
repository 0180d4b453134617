// Package request turns the arguments of a tool call into the parts of an HTTP request. It sends
// nothing, knows no host and no credential, and reads only the files that arguments name.
//
// [ReadInputs] works out what an operation's tool takes, which is enough to define the tool.
// [NewBuilder] does the rest of the work that does not depend on a call. Both results are safe for
// concurrent use.
package request

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/mediatype"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// MaxBytes bounds a request's path, query and body together, apart from [Request.Files].
const MaxBytes = 64 << 20

var errTooLong = errors.New("the request would be longer than 64 MiB, which is the limit; send less at a time")

var errIncomplete = errors.New("a parameter of this operation could not be read from the API's description, " +
	"and a DELETE without it may remove too much; the server's warnings say how to repair the description")

// Request is what the arguments of one call add to a request.
type Request struct {
	// Path is the operation's path and Query its query without the "?". Both are escaped.
	Path, Query []byte
	// Header holds the header arguments, Accept among them if the caller chose one.
	Header []Header
	// Cookie holds the cookie arguments, as the value of a Cookie header.
	Cookie []byte
	// Body may point into the arguments. ContentType is empty if there is no body.
	Body        []byte
	ContentType string
	// Buffer, unless it is nil, holds Body. The caller may release it once the request has been sent.
	Buffer *buffer.Buffer
	// Files go into Body as it is sent; see [OpenBody].
	Files []Insert
}

// Header is one header of a request. Its name is as the document writes it.
type Header struct{ Name, Value string }

// Options are what a [Builder] needs to know of the server that uses it.
type Options struct {
	// ServerQuery is the query of the server's URL, escaped. Every request starts with it.
	ServerQuery string
	// ContentType is the configured Content-Type header, if there is one.
	ContentType string
	// Excluded are operations that the values of path parameters must not lead to.
	Excluded []*spec.Operation
}

// Builder builds the requests of one operation.
type Builder struct {
	*Inputs
	slots       []slot         // parallel to arguments
	index       map[string]int // of each argument, by name
	path        pathTemplate
	fixedQuery  string
	fixedNames  []string // of the pairs in fixedQuery
	contentType string
}

// slot is how one argument is read and written.
type slot struct {
	field
	// structured is set if only an object or an array can stand here.
	structured bool
	tree       lazyTree
}

// NewBuilder returns the builder for an operation's inputs.
func NewBuilder(in *Inputs, opts Options) *Builder {
	b := &Builder{Inputs: in, slots: make([]slot, len(in.arguments)), index: map[string]int{}, contentType: opts.ContentType}
	for i, a := range in.arguments {
		b.index[a.name] = i
		if a.role == bodyRole {
			b.slots[i].structured = in.body.shown.structured
			continue
		}
		b.slots[i] = slot{field: parameterField(a.param), structured: in.Schemas.Outline(a.param.Schema).Structured, tree: newLazyTree(in.Schemas, a.param.Schema)}
	}
	b.path = newPathTemplate(in, opts.Excluded)
	own := EscapeExcept(nil, []byte(in.op.Query), "/?:@!$&'()*+,;=%")
	b.fixedQuery = string(appendList([]byte(opts.ServerQuery), "&", own))
	b.fixedNames = PairNames(b.fixedQuery, "&")
	return b
}

// Build makes the request for a call. args is a valid JSON object, or empty. An error is written
// for the model that made the call.
func (b *Builder) Build(args jsontext.Value) (Request, error) {
	if b.op.Method == http.MethodDelete && b.op.Detail().Incomplete {
		return Request{}, errIncomplete
	}
	var few [16]jsontext.Value
	values := append(few[:0], make([]jsontext.Value, len(b.arguments))...)
	if err := b.bind(args, values); err != nil {
		return Request{}, err
	}
	// One allocation holds a usual path and query.
	const queryRoom, pathValuesRoom = 128, 64
	room := make([]byte, 0, queryRoom+len(b.op.Path)+pathValuesRoom)
	r := Request{Query: room[:0:queryRoom]}
	chosenType := ""
	hasOwnNames := false
	for i, value := range values {
		if value == nil {
			continue
		}
		var err error
		switch a := &b.arguments[i]; a.role {
		case parameterRole:
			values[i] = b.slots[i].prepare(a.param, value)
			err = r.addParameter(a, &b.slots[i].field, values[i])
			hasOwnNames = hasOwnNames || choosesNames(a.param, value)
		case acceptRole:
			err = r.addAccept(a, value)
		case contentTypeRole:
			chosenType = strings.TrimSpace(string(plainText(value)))
		case bodyRole: // the last argument
			err = b.addBody(&r, value, chosenType)
		}
		if err != nil {
			return Request{}, err
		}
	}
	if hasOwnNames || b.fixedQuery != "" {
		if err := b.checkOverrides(&r); err != nil {
			return Request{}, err
		}
	}
	if b.fixedQuery != "" {
		r.Query = appendList([]byte(b.fixedQuery), "&", r.Query)
	}
	var err error
	r.Path, err = b.expandPath(room[queryRoom:queryRoom], values)
	if err != nil {
		return Request{}, err
	}
	if len(r.Path)+len(r.Query)+len(r.Body) > MaxBytes {
		return Request{}, errTooLong
	}
	return r, nil
}

// prepare returns a parameter's value as it is to be written.
func (s *slot) prepare(p *spec.Parameter, value jsontext.Value) jsontext.Value {
	value = withWholeNumbers(value, s.tree)
	if isJSONParameter(p) {
		return asJSONText(value)
	}
	return value
}

func isJSONParameter(p *spec.Parameter) bool {
	return p.ContentType != "" && mediatype.IsJSON(mediatype.Essence(p.ContentType))
}

// addParameter writes any parameter but those of the path.
func (r *Request) addParameter(a *argument, f *field, value jsontext.Value) error {
	switch a.param.In {
	case spec.InQuery:
		r.Query = f.appendTo(r.Query, value)
	case spec.InQueryString:
		return r.addQueryString(a, value)
	case spec.InCookie:
		return r.addCookie(a, f, value)
	case spec.InHeader:
		return r.addHeader(a, f, value)
	}
	return nil
}

func (r *Request) addQueryString(a *argument, value jsontext.Value) error {
	if mediatype.Essence(a.param.ContentType) != mediatype.Form {
		r.Query = appendList(r.Query, "&", Escape(nil, plainText(value)))
		return nil
	}
	form := media{Media: spec.Media{PartEncodings: spec.PartEncodings{Encoding: a.param.Encoding}}}
	var err error
	r.Query, err = form.appendForm(r.Query, a.name, value)
	return err
}

func (r *Request) addCookie(a *argument, f *field, value jsontext.Value) error {
	before := len(r.Cookie)
	r.Cookie = f.appendTo(r.Cookie, value)
	unescaped := a.param.Style == spec.StyleCookie
	if !httpguts.ValidHeaderFieldValue(string(r.Cookie[before:])) || unescaped && bytes.IndexByte(plainText(value), ';') >= 0 {
		return fmt.Errorf("%s has a semicolon, line break or control character, which a cookie cannot hold", a.name)
	}
	return nil
}

func (r *Request) addHeader(a *argument, f *field, value jsontext.Value) error {
	switch text := string(f.append(nil, value)); {
	case !httpguts.ValidHeaderFieldValue(text):
		return fmt.Errorf("%s has a line break or control character, which a header cannot hold", a.name)
	case isHeader(a.param, "Cookie"):
		r.Cookie = appendList(r.Cookie, "; ", []byte(text))
	case text != "" || rawjson.IsString(value):
		r.Header = append(r.Header, Header{a.param.Name, text})
	}
	return nil
}

// appendList appends item to a list, after a separator if neither is empty.
func appendList(list []byte, separator string, item []byte) []byte {
	if len(list) > 0 && len(item) > 0 {
		list = append(list, separator...)
	}
	return append(list, item...)
}

// choosesNames reports whether a value may be written under a name other than its parameter's.
func choosesNames(p *spec.Parameter, value jsontext.Value) bool {
	return rawjson.IsObject(value) || p.In == spec.InQueryString || isHeader(p, "Cookie") || strings.Contains(p.Name, "[")
}

// checkOverrides refuses the pairs of an exploded object that would pass for a configured value.
func (b *Builder) checkOverrides(r *Request) error {
	for _, name := range PairNames(string(r.Query), "&") {
		base, _, _ := strings.Cut(name, "[")
		if b.Configured(spec.InQuery, name) || b.Configured(spec.InQuery, base) || slices.Contains(b.fixedNames, name) {
			return fmt.Errorf("the server sets the query parameter %.100q, so leave it out", name)
		}
	}
	for _, name := range PairNames(string(r.Cookie), ";") {
		if b.Configured(spec.InCookie, name) {
			return fmt.Errorf("the server sets the cookie %.100q, so leave it out", name)
		}
	}
	return nil
}
