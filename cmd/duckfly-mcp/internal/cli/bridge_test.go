package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func TestDisabledToolOfAnAPIIsReachedByNoRoute(t *testing.T) {
	t.Parallel()
	spec := testkit.WriteFile(t, "api.json", `{"openapi":"3.1.0","paths":{
		"/items/{id}":{"delete":{"operationId":"removeOne"}},"/items/all":{"delete":{"operationId":"removeEverything"}}}}`)
	servers := fmt.Sprintf(`{"mcpServers":{"shop":{"openapi":%q,"upstream":"http://%s","disabledTools":["removeEverything"]}}}`, spec, testkit.RefusingAddress(t))
	config := testkit.WriteFile(t, "mcp.json", servers)
	client := testkit.Stdio(t, "bridge", "--config", config, "--stdio")
	overview := func() string { return client.Request("resources/read", `{"uri":"api://overview"}`).Raw }
	if got := overview(); !strings.Contains(got, "removeOne") || strings.Contains(got, "removeEverything") {
		t.Errorf("the overview is %s", got)
	}
	if got := client.Call("shop__removeOne", `{"id":"all"}`).Text(); !strings.Contains(got, "does not offer") {
		t.Errorf("a path value that spells it gave %s", got)
	}

	if err := os.WriteFile(config, []byte(strings.Replace(servers, `"removeEverything"`, "", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the tool is back", func() bool { return strings.Contains(overview(), "removeEverything") })
}
