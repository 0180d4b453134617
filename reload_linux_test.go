package duckfly_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// The first half of the overlay is valid alone, and would serve an operation that both versions hide.
func TestAFileIsNotReloadedWhileItIsWritten(t *testing.T) {
	t.Parallel()
	const hideSecret = "  - target: $.paths['/secret']\n    remove: true\n"
	inBothModes(t, func(t *testing.T, open func(entry) mode) {
		path := testkit.WriteFile(t, "api.yaml", document("get a", "get b", "get secret"))
		overlay := testkit.WriteFile(t, "overlay.yaml", hiding("a")+hideSecret)
		m := open(entry{"openapi": path, "overlay": overlay, "upstream": newShop(t, "", false).URL})
		m.wantOperations("b")

		file, err := os.Create(overlay)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		for _, half := range []string{hiding("b"), hideSecret} {
			if _, err := file.WriteString(half); err != nil {
				t.Fatal(err)
			}
			time.Sleep(500 * time.Millisecond) // The files are polled twice in this time.
			if served := m.operations(); strings.Contains(served, "secret") {
				t.Fatalf("half of the overlay is in force: the operations are %q", served)
			}
		}
		if err := file.Close(); err != nil {
			t.Fatal(err)
		}
		m.awaitOperations("a")
	})
}
