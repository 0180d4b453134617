package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// TestMain lets the test binary run as the baselines and the child, as the command does.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "as" {
		if err := runAs(context.Background(), os.Args[2], os.Args[3:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return
	}
	m.Run()
}

func TestEachKindOfScenarioRunsAndAWrongReplyFailsIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc")
	}
	s := settings{
		binary: testkit.Binary(t), rounds: 1, duration: 20 * time.Millisecond, peers: map[string][]contender{},
		only: regexp.MustCompile(`^(api|bridge|stdio|options), 1 KB|call, 1200 |script: the first|distant: 100`),
	}
	if err := s.addPeer("stdio:cutter={binary} --spec {spec} --mode stdio --max-result-bytes 700"); err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	err := s.runScenarios(t.Context(), &table)
	if rows := table.String(); strings.Count(rows, "\n") != 18 || strings.Count(rows, "failed") != 1 || !strings.Contains(rows, "| cutter | failed") {
		t.Errorf("got\n%s%v", rows, err)
	}
	if !regexp.MustCompile(`at once \| duckfly-mcp .* connections: 1 `).MatchString(table.String()) {
		t.Errorf("the first calls did not share a connection:\n%s", &table)
	}
	if err == nil || !strings.Contains(err.Error(), "wrong reply") {
		t.Errorf("got %v", err)
	}
}

func TestASecondLaunchFailsIfItStartsAProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc")
	}
	self, _ := os.Executable()
	for start, want := range map[string]string{"lazy": "<nil>", "eager": "the bridge started a process"} {
		config := fmt.Sprintf(`{"mcpServers":{"file":{"command":%q,"args":["as","child","1024"],"start":%q}}}`, self, start)
		s := settings{binary: testkit.Binary(t), servers: testkit.WriteFile(t, "mcp.json", config)}
		sc := relaunchScenario(s.servers)
		sc.arguments = `{"query":"get items"}`
		if err := s.runScenario(t.Context(), sc, io.Discard); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", start, err, want)
		}
	}
}
