package catalog

import (
	"context"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/outline"
	"github.com/duckfly-mcp/duckfly-mcp/internal/pagingrule"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// FilterArgument is the argument that carries a caller's jq filter. The frontend takes it out of a
// call, so an operation must not have an argument of this name.
const FilterArgument = "_jq"

// Tool is what the frontend knows of a source's tool. It does not change once published.
type Tool struct {
	// Server is the name of the bridge's entry, and empty in API mode.
	Server string
	// Name is the tool's name at its server. The entry's name may add a prefix.
	Name string
	// ListedName is the name with that prefix, and OperationID an operation's id in its document. Either may be empty.
	ListedName, OperationID string
	// ReadOnly promises that a call changes nothing.
	ReadOnly   bool
	Deprecated bool
	// Summary and Description may be Markdown or HTML, and either may be empty.
	Summary, Description string
	Tags                 []string
	// Method and Path are set for an operation of an HTTP API, whose handler gives a Reply.
	Method, Path string
	// MaxResultBytes replaces the frontend's result budget unless it is zero. A negative value means no limit.
	MaxResultBytes int

	Schemas Schemas
	// Paging is nil unless the source states how the tool pages.
	Paging *PagingRule

	// ownList is set for a tool in one caller's own list, which is not published. See [Catalog.GroupOwnTools].
	ownList *Patterns
}

// PagingRule states how a tool pages. It has the fields of x-mcp-paging.
type PagingRule = pagingrule.Rule

// qualifier is what a policy puts before the tool's name: SERVER__ in a bridge, and otherwise nothing.
func (t *Tool) qualifier() string {
	if t.Server == "" {
		return ""
	}
	return t.Server + "__"
}

// IsOperation reports whether the tool calls an HTTP API.
func (t *Tool) IsOperation() bool { return t.Method != "" }

// Schemas gives the parts of a tool that are costly to build. It is safe for concurrent use.
type Schemas interface {
	// InputSchema returns the compact JSON Schema of the tool's arguments.
	InputSchema() jsontext.Value
	// OutputSchema returns the compact JSON Schema of a successful reply's body, or nil.
	OutputSchema() jsontext.Value
	// Outlines returns the fields of the arguments and of the reply, for a search to index. It is much cheaper
	// than the schemas, and reads them only once. Either may be nil.
	Outlines() (arguments, reply *outline.Schema)
}

// ParseTool reads the definition of an MCP server's tool.
func ParseTool(definition jsontext.Value) *Tool {
	tool := &Tool{Schemas: &definedSchemas{definition: definition}}
	for name, value := range rawjson.Members(definition) {
		switch name {
		case "name":
			tool.Name = rawjson.String(value)
		case "title":
			tool.Tags = []string{rawjson.String(value)}
		case "description":
			tool.Summary, tool.Description, _ = strings.Cut(strings.TrimSpace(rawjson.String(value)), "\n")
		case "annotations":
			tool.ReadOnly = rawjson.IsTrue(rawjson.Get(value, "readOnlyHint"))
		}
	}
	return tool
}

// definedSchemas is a tool's definition, from which its schemas are read.
type definedSchemas struct {
	definition jsontext.Value

	once             sync.Once
	arguments, reply *outline.Schema
}

func (d *definedSchemas) InputSchema() jsontext.Value {
	if schema := rawjson.Get(d.definition, "inputSchema"); rawjson.IsObject(schema) {
		return rawjson.AppendCompact(nil, schema)
	}
	return jsontext.Value(`{"type":"object"}`)
}

func (d *definedSchemas) OutputSchema() jsontext.Value {
	if schema := rawjson.Get(d.definition, "outputSchema"); rawjson.IsObject(schema) {
		return rawjson.AppendCompact(nil, schema)
	}
	return nil
}

func (d *definedSchemas) Outlines() (arguments, reply *outline.Schema) {
	d.once.Do(func() {
		d.arguments = outline.Parse(rawjson.Get(d.definition, "inputSchema"))
		d.reply = outline.Parse(rawjson.Get(d.definition, "outputSchema"))
	})
	return d.arguments, d.reply
}

// Servers is a Live source whose tools belong to named servers. Its errors are for the caller to read.
// Each method leaves out what the caller's View hides.
type Servers interface {
	// HasServer reports whether a server exists in a view. It never waits.
	HasServer(view View, server string) bool
	// FindTool waits for one server and returns its tool of that name, or nil if it has none.
	FindTool(ctx context.Context, server, tool string) (*Entry, error)
	// Confirm returns a tool as its server has it for the caller, and starts that server if it is not
	// running. A tool that was found may come from a saved list, which must not decide how it is called.
	Confirm(ctx context.Context, tool *Entry) (*Entry, error)
	// ServerTools waits for one server and returns its tools and its instructions.
	ServerTools(ctx context.Context, server string) (tools []*Entry, instructions string, err error)
	// AwaitTools gives the servers that are starting a short while to publish their tools. It returns
	// the servers that should run but whose tools are still missing.
	AwaitTools(ctx context.Context) (missing []string)
}
