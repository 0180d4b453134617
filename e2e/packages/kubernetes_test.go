//go:build real && linux

package packages_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/duckfly-mcp/duckfly-mcp/e2e/servers"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// The example's arguments are run as they stand, but for the document and the API's address.
func TestKubernetesExampleServes(t *testing.T) {
	manifest, err := os.ReadFile(filepath.Join(testkit.Root(), "deploy/kubernetes.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	address := testkit.FreeAddress(t)
	args := map[string]string{} // by flag
	for _, match := range regexp.MustCompile(`(?m)^\s+- (--\S+)$`).FindAllSubmatch(manifest, -1) {
		flag, _, _ := strings.Cut(string(match[1]), "=")
		args[flag] = string(match[1])
	}
	args["--spec"] = "--spec=" + filepath.Join(testkit.Root(), "cmd/duckfly-mcp/internal/demo/openapi.json")
	args["--upstream"] = "--upstream=http://" + testkit.RefusingAddress(t)
	args["--port"] = "--port=" + address[len("127.0.0.1:"):]
	t.Setenv("DUCKFLY_AUTH_TOKEN", "from-the-secret")
	testkit.Start(t, testkit.Command(t, slices.Sorted(maps.Values(args))...)).WaitFor(`/mcp`)

	if probe := testkit.NewClient(t, "http://"+address+"/health").Do(http.MethodGet, ""); probe.StatusCode != http.StatusOK {
		t.Errorf("the probe got %d", probe.StatusCode)
	}
	client := testkit.NewClient(t, "http://"+address+"/mcp", "Host", "duckfly-mcp:9090")
	if refused := client.Do(http.MethodPost, testkit.Request(1, "tools/list", "{}")); refused.StatusCode != http.StatusUnauthorized {
		t.Errorf("a caller without the token got %d", refused.StatusCode)
	}
	client.Header.Set("Authorization", "Bearer from-the-secret")
	client.Initialize("{}")
	if client.Header.Get("Mcp-Session-Id") != "" {
		t.Error("a replica issued a session")
	}
}

func TestKubernetesAcceptsTheExample(t *testing.T) {
	manifest, err := os.Open(filepath.Join(testkit.Root(), "deploy/kubernetes.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	defer manifest.Close()
	cluster := servers.StartKubernetes(t)
	documents := yaml.NewDecoder(manifest)
	for _, path := range []string{"/apis/apps/v1/namespaces/default/deployments", "/api/v1/namespaces/default/services"} {
		var object map[string]any
		if err := documents.Decode(&object); err != nil {
			t.Fatal(err)
		}
		body, _ := json.Marshal(object)
		if status, reply := cluster.Send(http.MethodPost, path+"?fieldValidation=Strict", string(body)); status != http.StatusCreated {
			t.Errorf("%s gave %d: %s", path, status, reply)
		}
	}
}
