package spec

import "testing"

func TestMarks(t *testing.T) {
	for _, c := range []struct {
		top, item, operation string
		hidden, readOnly     bool
		warnings             []string
	}{
		{},
		{operation: "x-mcp: false", hidden: true},
		{operation: `X-MCP: "False"`, hidden: true},
		{operation: "x-mcp: {enabled: false}", hidden: true},
		{operation: "x-mcp: {enabled: true, name: find}"},
		{item: "x-mcp: false,", hidden: true},
		{item: "x-mcp: false,", operation: "x-mcp: true"},
		{top: "x-mcp: false", hidden: true},
		{top: "x-mcp: false", item: "x-mcp: true,"},
		{top: "x-mcp: {protocolVersion: 1}"},
		{operation: "x-mcp: flase", hidden: true, warnings: []string{"POST /a: it is left out"}},
		{operation: "x-mcp: null", hidden: true, warnings: []string{"neither true nor false"}},
		{item: "x-mcp: true,", operation: "x-mcp: {enabeld: false}", hidden: true, warnings: []string{"neither true nor false"}},
		{operation: "x-mcp-read-only: true", readOnly: true},
		{item: "x-mcp-read-only: true,", readOnly: true},
		{item: "x-mcp-read-only: true,", operation: "x-mcp-read-only: false"},
		{item: "x-mcp-read-only: true,", operation: "x-mcp-read-only: flase", warnings: []string{"it counts as a write"}},
	} {
		document := openAPI3 + "paths: {/a: {" + c.item + " post: {" + c.operation + "}}}\n" + c.top
		api := parse(t, document)
		if op := api.Operations[0]; op.Hidden != c.hidden || op.ReadOnly != c.readOnly {
			t.Errorf("%s: hidden is %v and read-only %v", document, op.Hidden, op.ReadOnly)
		}
		wantWarnings(t, api, c.warnings...)
	}
}

func TestAMarkSurvivesReferencesAndRepeats(t *testing.T) {
	api := parse(t, openAPI3+`paths:
  /a: {$ref: "#/components/pathItems/Hidden"}
  /b: {$ref: "#/components/pathItems/Open", x-mcp: false}
  /c: {get: {x-mcp: false}}
  /c: {get: {}}
  /d: {get: {x-mcp: false}, GET: {}}
  /e: {$ref: "#/components/pathItems/Open", get: {x-mcp: false}, get: {}}
components: {pathItems: {Hidden: {x-mcp: false, get: {}}, Open: {get: {}}}}`)
	wantJSON(t, api.Operations, `[{method: GET, path: /a, hidden: true}, {method: GET, path: /b, hidden: true}, {method: GET, path: /c, hidden: true},
  {method: GET, path: /d, hidden: true}, {method: GET, path: /e, hidden: true}]`)
}
