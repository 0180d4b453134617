package cli

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	duckfly "github.com/duckfly-mcp/duckfly-mcp"
	"github.com/duckfly-mcp/duckfly-mcp/bridge"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/cmd/duckfly-mcp/internal/console"
	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// toolsQuery is one run of the tools command.
type toolsQuery struct {
	*app
	flags *shellFlags
	query string
	limit int
}

type toolList[Tool any] struct {
	Tools []Tool `json:"tools"`
}

// apiTool has its schema only when the query is its name.
type apiTool struct {
	Name        string         `json:"tool"`
	Method      string         `json:"method"`
	Path        string         `json:"path"`
	Summary     string         `json:"summary,omitempty"`
	InputSchema jsontext.Value `json:"inputSchema,omitzero"`
}

// bridgeTool is a tool of a child. Name is the child's own name for it, and CallName the bridge's.
type bridgeTool struct {
	Server      string         `json:"server"`
	Name        string         `json:"name"`
	CallName    string         `json:"callName"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"inputSchema"`
}

func (a *app) toolsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "tools [QUERY]",
		Short:      "List or search the tools",
		SuggestFor: []string{"list", "search"},
		Long:       "List the tools, or search them in plain words.\nA tool's exact name shows its arguments.",
		Example: `duckfly-mcp tools --demo
duckfly-mcp tools --spec openapi.yaml close an issue
duckfly-mcp tools --config mcp.json`,
	}
	q := &toolsQuery{app: a, flags: a.shellCommand(cmd, 0, -1)}
	q.flags.add(groupRun, "limit N", "10", parse.Number(&q.limit, 1, math.MaxInt), "The most results of a search")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q.query = strings.TrimSpace(strings.Join(args, " "))
		return a.withSource(cmd.Context(), q.flags, func(server *duckfly.Server, api *spec.API) error {
			if api == nil {
				return q.listBridge(cmd.Context(), server)
			}
			return q.listAPI(server, api)
		})
	}
	return cmd
}

// find returns the tool that the query names, or else those that it finds. An empty query finds all.
func (q *toolsQuery) find(server *duckfly.Server) (found []*catalog.Entry, isNamed bool) {
	if entry := server.Catalog().Lookup(catalog.Tools, q.query); entry != nil && entry.Tool != nil {
		return []*catalog.Entry{entry}, true
	}
	if q.query == "" {
		return server.Tools(), false
	}
	return server.Search(q.query, q.limit), false
}

func (q *toolsQuery) listAPI(server *duckfly.Server, api *spec.API) error {
	q.warnOfFlaws(api)
	found, isNamed := q.find(server)
	if isNamed && !q.flags.json {
		q.printTool(found[0])
		return nil
	}
	var tools []apiTool
	var rows [][]string
	for _, entry := range found {
		tool := apiTool{Name: entry.Name, Method: entry.Tool.Method, Path: entry.Tool.Path, Summary: metatools.Headline(entry.Tool)}
		if isNamed {
			tool.InputSchema = rawjson.Get(entry.Definition(), "inputSchema")
		}
		tools = append(tools, tool)
		rows = append(rows, []string{tool.Name, tool.Method, tool.Path, tool.Summary})
	}
	if q.flags.json {
		return printJSON(q.out, toolList[apiTool]{tools})
	}
	q.printTable([]console.Column{
		{Title: "TOOL", Style: console.Cyan}, {Title: "METHOD"}, {Title: "PATH", Elastic: true}, {Title: "SUMMARY", Elastic: true},
	}, rows)
	return nil
}

func (q *toolsQuery) listBridge(ctx context.Context, server *duckfly.Server) error {
	status, err := q.bridgeStatus(ctx, server)
	if err != nil {
		return err
	}
	for _, skipped := range status.Bridge.Skipped {
		if reason := config.Reason(skipped.Reason); reason != config.ReasonDisabled && reason != config.ReasonNotInOnly {
			q.warnf("%s is skipped: %s", console.OneLine(skipped.Name), console.OneLine(describeSkip(skipped)))
		}
	}
	found, isNamed := q.find(server)
	if q.flags.json {
		tools := make([]bridgeTool, len(found))
		for i, entry := range found {
			definition := entry.Definition()
			description := rawjson.String(rawjson.Get(definition, "description"))
			tools[i] = bridgeTool{entry.Tool.Server, entry.Tool.Name, entry.Name, description, rawjson.Get(definition, "inputSchema")}
		}
		return printJSON(q.out, toolList[bridgeTool]{tools})
	}
	if isNamed {
		q.printTool(found[0])
		return nil
	}
	var rows [][]string
	for _, entry := range found {
		rows = append(rows, []string{entry.Name, metatools.Headline(entry.Tool)})
	}
	q.printTable([]console.Column{{Title: "TOOL", Style: console.Cyan}, {Title: "DESCRIPTION", Elastic: true}}, rows)
	return nil
}

func describeSkip(skipped bridge.SkippedServer) string {
	return strings.TrimSuffix(skipped.Reason+": "+skipped.Detail, ": ")
}

func (q *toolsQuery) printTable(columns []console.Column, rows [][]string) {
	switch {
	case len(rows) > 0:
		q.out.Table(columns, rows)
	case q.query != "":
		q.notef("No tool matches %q. Try other words, or none to list them all.", q.query)
	default:
		q.notef("There are no tools. `%s check` says what was loaded.", program)
	}
}

func (q *toolsQuery) printTool(entry *catalog.Entry) {
	definition := entry.Definition()
	q.out.Styledf(console.Cyan, "%s", entry.Name)
	q.out.Linef("%s\n", strings.TrimSpace(rawjson.String(rawjson.Get(definition, "description"))))
	rows := argumentRows("", rawjson.Get(definition, "inputSchema"))
	if len(rows) == 0 {
		q.out.Linef("It takes no arguments.")
		return
	}
	q.out.Table([]console.Column{
		{Title: "ARGUMENT", Style: console.Cyan}, {Title: "TYPE", Elastic: true}, {Title: "NEEDED"}, {Title: "DESCRIPTION", Elastic: true},
	}, rows)
}

// argumentRows lists a schema's properties, and theirs one level down. --json has the rest.
func argumentRows(prefix string, schema jsontext.Value) (rows [][]string) {
	var required []string
	for name := range rawjson.Elements(rawjson.Get(schema, "required")) {
		required = append(required, rawjson.String(name))
	}
	for name, property := range rawjson.Members(rawjson.Get(schema, "properties")) {
		kind := rawjson.Get(property, "enum")
		if kind == nil {
			kind = rawjson.Get(property, "type")
		}
		needed := ""
		if slices.Contains(required, name) {
			needed = "yes"
		}
		plain := strings.NewReplacer(`"`, "", "[", "", "]", "", ",", "|").Replace(string(kind))
		rows = append(rows, []string{prefix + name, plain, needed, rawjson.String(rawjson.Get(property, "description"))})
		if prefix == "" {
			rows = append(rows, argumentRows(name+".", property)...)
		}
	}
	return rows
}
