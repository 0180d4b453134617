package catalog

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// Result is an MCP result, ready for the wire.
type Result struct {
	// JSON is the result: a valid object with no line breaks (see jsonrpc.OneLine). Nobody changes
	// it, so a handler may return the same bytes again.
	JSON jsontext.Value
	// IsError and Type repeat the members isError and resultType of JSON, so that nobody scans for
	// them. When Type is empty, the transport adds a resultType for the callers that need one.
	IsError bool
	Type    string
	// Reply is set in place of JSON by a tool that calls an HTTP API.
	Reply *Reply

	// Buffer, when not nil, is what JSON or the reply's body points into. Whoever takes the result releases it.
	Buffer *buffer.Buffer
}

// Text returns a tool result of one text block.
func Text[T ~string | ~[]byte](text T) Result {
	return Result{JSON: append(textContent(text), '}')}
}

// Failure returns a tool error of one text block.
func Failure(format string, args ...any) Result {
	return Result{JSON: append(textContent(fmt.Sprintf(format, args...)), `,"isError":true}`...), IsError: true}
}

// NoCompletions returns the result of completion/complete that offers no values.
func NoCompletions() Result { return Result{JSON: jsontext.Value(`{"completion":{"values":[]}}`)} }

// ResourceNotFound returns the protocol's error for a URI that leads to no resource.
func ResourceNotFound(uri, format string, args ...any) error {
	failure := jsonrpc.Errorf(jsonrpc.ResourceNotFound, format, args...)
	failure.Data = rawjson.With(nil, "uri", rawjson.AppendString(nil, uri))
	return failure
}

func textContent[T ~string | ~[]byte](text T) []byte {
	out := append(make([]byte, 0, len(text)+len(text)/4+64), `{"content":[{"type":"text","text":`...)
	return append(rawjson.AppendString(out, text), `}]`...)
}
