// Package request turns the arguments of a tool call into the parts of an HTTP request. It sends
// nothing, knows no host and no credential, and reads only the files that arguments name.
//
// [ReadInputs] works out what an operation's tool takes, which is enough to define the tool.
// [NewBuilder] does the rest of the work that does not depend on a call. Both results are safe for
// concurrent use.
package request

import (
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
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

// FixedQuery returns the escaped query that every request starts with.
func (b *Builder) FixedQuery() string { return b.fixedQuery }
