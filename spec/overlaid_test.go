package spec

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const overlayHead = "overlay: 1.1.0\ninfo: {title: Test, version: '1'}\nactions:\n"

func overlaid(t *testing.T, api *API, texts ...string) (*API, error) {
	t.Helper()
	var paths []string
	for _, text := range texts {
		paths = append(paths, filepath.Join(writeFiles(t, map[string]string{"fix.yaml": text}), "fix.yaml"))
	}
	return api.WithOverlays(t.Context(), paths...)
}

func hidden(api *API) string {
	var names []string
	for _, op := range api.Operations {
		if op.Hidden {
			names = append(names, op.String())
		}
	}
	return strings.Join(names, ", ")
}

func TestOverlaysApplyInOrderAndLeaveTheOriginal(t *testing.T) {
	original := parse(t, swagger2+"paths: {/a: {get: {summary: Old}}}")
	api, err := overlaid(t, original, overlayHead+"- {target: $.paths.*.get, update: {summary: First, tags: [a]}}",
		`{"overlay":"1.0.0","actions":[{"target":"$..[?@.summary=='First']","update":{"summary":"Second"}}]}`)
	if err != nil {
		t.Fatal(err)
	}
	wantJSON(t, []any{api.Operations, original.Operations[0].Summary, len(api.Files())}, "[[{method: GET, path: /a, summary: Second, tags: [a]}], Old, 2]")
}

func TestOverlayErrorsNameThePlace(t *testing.T) {
	api := parse(t, openAPI3+"paths: {/a: {get: {}}}")
	for text, want := range map[string]string{
		overlayHead + "- {target: $, update: {}}\n- target: $.path\n  remove: true": `action 2, at line 5: its target $.path matches nothing: $ has no "path" (it has "paths"`,
		"{\"overlay\": \"1.0.0\", \"actions\": [\n\t{\"target\": \"paths\"}]}":      "action 1, at line 2: its target paths is not a JSONPath",
		overlayHead + "- {target: $.openapi, update: '9'}":                          "leaves it: it says it is OpenAPI",
		openAPI3:                        "it is an API document, not an overlay",
		"- target: $\n  update: {}":     "it is not an overlay",
		"overlay: 2.0.0":                "versions 1.0 and 1.1 can be read",
		overlayHead:                     "it has no actions",
		overlayHead + "- target: [":     "invalid YAML at",
		`{"overlay": "1.0.0", "actions`: "invalid JSON at line 1",
		"":                              "it is empty",
	} {
		_, err := overlaid(t, api, text)
		wantError(t, err, "fix.yaml", want)
	}
	_, err := api.WithOverlays(t.Context(), "absent.yaml")
	wantError(t, err, "absent.yaml: there is no such file")
}

func TestOverlayReachesOperationsBehindReferences(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"api.yaml": openAPI3 + `paths:
  /here: {delete: {}}
  /file: {$ref: parts/item.yaml}
  /same: {$ref: parts/item.yaml}
  /operation: {delete: {$ref: 'parts/item.yaml#/delete'}}
  /component: {$ref: '#/components/pathItems/C'}
components: {pathItems: {C: {delete: {}, put: {}}}}`,
		"parts/item.yaml": "delete: {operationId: drop, requestBody: {content: {text/plain: {schema: {allOf: [{$ref: text.yaml}]}}}}}",
		"parts/text.yaml": "type: string",
	})
	original := load(t, filepath.Join(dir, "api.yaml"), Options{})
	for target, want := range map[string]string{
		"$.paths.*.delete":                  "DELETE /here, DELETE /file, DELETE /same, DELETE /operation, DELETE /component",
		"$.paths.*[?@.operationId=='drop']": "DELETE /file, DELETE /same, DELETE /operation",
		"$.paths['/same'].delete":           "DELETE /same",
		"$.components.pathItems.C.put":      "PUT /component",
	} {
		api, err := overlaid(t, original, overlayHead+fmt.Sprintf("- {target: %q, update: {x-mcp: false}}", target))
		if err != nil {
			t.Fatal(err)
		}
		if got := hidden(api); got != want {
			t.Errorf("%s hides %s, want %s", target, got, want)
		}
		wantWarnings(t, api)
		if !slices.Contains(api.Files(), realPath(filepath.Join(dir, "parts", "text.yaml"))) {
			t.Errorf("got the files %q", api.Files())
		}
	}
}

func TestOverlayReachesAMethodInCapitals(t *testing.T) {
	api, err := overlaid(t, parse(t, openAPI3+"paths: {/a: {delete: {}}, /b: {DELETE: {}}}"), overlayHead+"- {target: $.paths.*.delete, update: {x-mcp: false}}")
	if err != nil || hidden(api) != "DELETE /a, DELETE /b" {
		t.Errorf("got %v, %v", api, err)
	}
}

func BenchmarkOverlay(b *testing.B) {
	api, err := Parse(generatedJSON(b, 3200))
	if err != nil {
		b.Fatal(err)
	}
	for _, target := range []string{"$.paths['/shelves7/{id}'].put", "$.paths.*[?@.operationId=='replaceShelf7']", "$..[?@.operationId=='replaceShelf7']"} {
		text := overlayHead + fmt.Sprintf("- {target: %q, update: {x-mcp: false}}", target)
		path := filepath.Join(writeFiles(b, map[string]string{"fix.yaml": text}), "fix.yaml")
		b.Run(target, func(b *testing.B) {
			for b.Loop() {
				if _, err := api.WithOverlays(b.Context(), path); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
