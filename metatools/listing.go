package metatools

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/outline"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/fold"
)

// maxListingBytes is the size from which a listing says less about each tool, even if the budget allows more.
const maxListingBytes = 100_000

// listing is the answer of bridge__list_server_tools, unless one tool is described.
type listing struct {
	Server       string `json:"server,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Searched     int    `json:"searched,omitzero"`
	ToolCount    int    `json:"toolCount"`
	// LeftOut names the servers that could not be searched.
	LeftOut []string     `json:"leftOut,omitempty"`
	Note    string       `json:"note,omitempty"`
	Tools   []bridgeTool `json:"tools"`
	// Servers and Groups say what there is to browse, with the number of tools in each.
	Servers jsontext.Value `json:"servers,omitzero"`
	Groups  jsontext.Value `json:"groups,omitzero"`
}

// bridgeTool is how the bridge shows a tool.
type bridgeTool struct {
	Server      string         `json:"server,omitempty"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	ReadOnly    bool           `json:"readOnly"`
	Deprecated  bool           `json:"deprecated,omitzero"`
	Args        string         `json:"args,omitempty"`
	Returns     string         `json:"returns,omitempty"`
	InputSchema jsontext.Value `json:"inputSchema,omitzero"`
}

// listServerTools answers bridge__list_server_tools.
func (l *Layer) listServerTools(ctx context.Context, req *catalog.Request) (jsontext.Value, error) {
	given := readArguments(req.Arguments, "query", "group", "limit", "server", "tool", "pointer")
	server, tool, query := given.text("server"), given.text("tool"), strings.TrimSpace(given.text("query"))
	switch {
	case given.failed():
		return nil, given.err
	case tool != "":
		return l.describe(ctx, &given)
	case query != "" || given.text("group") != "":
		return l.searchServers(ctx, server, &given)
	case server != "":
		return l.listServer(ctx, server)
	}
	return nil, errors.New(`give "query" to search, "server" for all of its tools, or "server" and "tool" for one; bridge__list_servers names the servers`)
}

// searchServers searches one server, or all of them if server is empty.
func (l *Layer) searchServers(ctx context.Context, server string, given *arguments) (jsontext.Value, error) {
	const longestInstructions = 1000 // longer ones are left to the server's listing
	answer := listing{Server: server}
	var tools []*catalog.Entry
	var err error
	if server == "" {
		answer.LeftOut = l.servers.AwaitTools(ctx)
		tools = l.toolsFor(ctx)
	} else {
		tools, answer.Instructions, err = l.servers.ServerTools(ctx, server)
	}
	if err != nil {
		return nil, err
	}
	if len(answer.Instructions) > longestInstructions {
		answer.Instructions = ""
	}
	f, err := find(l.indexes.get(server, tools), given)
	if err != nil {
		return nil, err
	}
	if len(f.hits) == 0 && len(tools) > 0 {
		f.note += l.offerBrowsing(&answer, tools)
	}
	return l.fitFindings(f, func(f findings) jsontext.Value {
		answer.Searched, answer.ToolCount, answer.Note, answer.Tools = len(tools), len(f.hits), f.note, nil
		if len(answer.LeftOut) > 0 {
			answer.Note = strings.TrimSpace(f.note + " The servers in leftOut are starting or have failed: bridge__list_servers says which.")
		}
		for _, h := range f.hits {
			t := h.tool
			answer.Tools = append(answer.Tools, bridgeTool{
				Server: t.Server, Name: t.Name, Description: Headline(t), ReadOnly: t.ReadOnly, Deprecated: t.Deprecated,
				Args: h.args, Returns: h.returns,
			})
		}
		return rawjson.Marshal(answer)
	}), nil
}

// offerBrowsing adds what there is to browse to an empty answer, and returns the sentence that says how.
func (l *Layer) offerBrowsing(answer *listing, tools []*catalog.Entry) string {
	if answer.Server == "" {
		answer.Servers = largestGroups(countServers(tools), l.groupsRoom())
		return ` Or give one of these servers as "server", with no query, to list its tools.`
	}
	answer.Groups = largestGroups(countGroups(tools), l.groupsRoom())
	if answer.Groups == nil {
		return ` Or leave out "query", to list the server's tools.`
	}
	return browseGroups
}

// detail is how much a listing says of each tool.
type detail int

const (
	withSchema detail = iota
	withSignature
	withHeadline
	nameOnly
)

// listServer lists all of a server's tools, in the most detail that fits.
func (l *Layer) listServer(ctx context.Context, server string) (jsontext.Value, error) {
	tools, instructions, err := l.servers.ServerTools(ctx, server)
	if err != nil {
		return nil, err
	}
	limit := min(l.budget(nil), maxListingBytes)
	answer := listing{Server: server, Instructions: instructions, ToolCount: len(tools)}
	var text jsontext.Value
	for level := withSchema; level <= nameOnly; level++ {
		answer.Tools = listTools(tools, level, limit)
		text = rawjson.Marshal(answer)
		if len(answer.Tools) == len(tools) && len(text) <= limit {
			return text, nil
		}
		answer.Note = `Too many tools to give their schemas. Give "tool" for one, or "query" to search.`
	}
	answer.Groups = largestGroups(countGroups(tools), l.groupsRoom())
	if answer.Groups == nil {
		return text, nil // it is cut and kept like any other result
	}
	answer.Tools, answer.Note = nil, `Too many tools to list. Give "query" to search.`+browseGroups
	return rawjson.Marshal(answer), nil
}

// listTools gives up as soon as the list is sure to pass limit, since schemas are costly to build.
func listTools(tools []*catalog.Entry, level detail, limit int) []bridgeTool {
	var listed []bridgeTool
	for _, entry := range tools {
		t := entry.Tool
		shown := bridgeTool{Name: t.Name, ReadOnly: t.ReadOnly, Deprecated: t.Deprecated}
		switch level {
		case withSchema:
			shown.Description, shown.InputSchema = fullDescription(t), t.Schemas.InputSchema()
		case withSignature:
			shown.Description, shown.Args = Headline(t), fold.Arguments(outline.Parse(t.Schemas.InputSchema()), nil, 400)
		case withHeadline:
			shown.Description = Headline(t)
		}
		limit -= len(shown.Description) + len(shown.Args) + len(shown.InputSchema)
		if limit < 0 {
			break
		}
		listed = append(listed, shown)
	}
	return listed
}

func fullDescription(t *catalog.Tool) string {
	if t.Description == t.Summary {
		return t.Summary
	}
	return strings.TrimSpace(t.Summary + "\n" + t.Description)
}
