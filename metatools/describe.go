package metatools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/fold"
)

// describeBytes is where a description is folded even if the budget allows more: few tasks need the depths
// of a schema, and a pointer reaches them.
const describeBytes = 20_000

// overview is the part of a tool's description that is never folded.
type overview struct {
	Server     string `json:"server,omitempty"`
	Tool       string `json:"tool"`
	Method     string `json:"method,omitempty"`
	Path       string `json:"path,omitempty"`
	Summary    string `json:"summary,omitempty"`
	Deprecated bool   `json:"deprecated,omitzero"`
	CallWith   string `json:"callWith"`
	Returns    string `json:"returns,omitempty"`
	Paging     string `json:"paging,omitempty"`
}

// describeAPI answers api__describe.
func (l *Layer) describeAPI(ctx context.Context, req *catalog.Request) (jsontext.Value, error) {
	given := readArguments(req.Arguments, "tool", "pointer")
	return l.describe(ctx, &given)
}

// describe gives the tool that the arguments name, or the part of it that their pointer names.
func (l *Layer) describe(ctx context.Context, given *arguments) (jsontext.Value, error) {
	server, name, pointer := given.text("server"), given.text("tool"), given.text("pointer")
	if given.failed() {
		return nil, given.err
	}
	entry, err := l.findTool(ctx, server, name)
	if err != nil {
		return nil, err
	}
	t, room := entry.Tool, min(l.budget(nil), describeBytes)
	description := t.Description
	if !t.IsOperation() {
		description = fullDescription(t) // its first line may be longer than a summary
	}
	parts := rawjson.AppendText([]byte("{"), "description", description)
	parts = append(rawjson.AppendMember(parts, "inputSchema", t.Schemas.InputSchema()), '}')
	response := t.Schemas.OutputSchema()
	if strings.Trim(pointer, "#/") != "" {
		return openPart(rawjson.With(parts, "responseSchema", response), pointer, room)
	}
	about := overview{
		Server: t.Server, Tool: t.Name, Method: t.Method, Path: t.Path, Summary: Headline(t), Deprecated: t.Deprecated,
		CallWith: l.names.write, Returns: replyShape(t, room/10), Paging: describePaging(t),
	}
	if t.ReadOnly {
		about.CallWith = l.names.read
	}
	text := rawjson.Marshal(about)
	if response != nil {
		text = rawjson.With(text, "responseSchema", fold.Marker("/responseSchema"))
	}
	folded := fold.Fit(parts, "", room-len(text))
	text[len(text)-1] = ','
	return append(text, folded[1:]...), nil
}

// openPart returns the part of a description that pointer names. A schema's own pointers, such as the value
// of a $ref, start at that schema, so they are tried there too.
func openPart(parts jsontext.Value, pointer string, room int) (jsontext.Value, error) {
	pointer = "/" + strings.TrimLeft(pointer, "#/")
	var deepest *fold.Miss
	for _, root := range []string{"", "/inputSchema", "/responseSchema"} {
		head := rawjson.With(nil, "pointer", rawjson.AppendString(nil, root+pointer))
		part, missing := fold.Open(parts, root+pointer, room-len(head)-len(`,"value":`))
		if missing == nil {
			return rawjson.With(head, "value", part), nil
		}
		if deepest == nil || missing.Unread < deepest.Unread {
			deepest = missing
		}
	}
	hint := catalog.DidYouMean(deepest.Name, deepest.Known)
	if hint == "" && len(deepest.Known) > 0 {
		hint = fmt.Sprintf("; it has %.200s", strings.Join(deepest.Known, ", "))
	}
	return nil, fmt.Errorf("%.200s has no part %.80q%s", cmp.Or(deepest.Parent, "the description"), deepest.Name, hint)
}
