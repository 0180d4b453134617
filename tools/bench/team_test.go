package main

import (
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

func TestATeamsScenariosRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc")
	}
	t.Parallel()
	s := settings{
		binary: testkit.Binary(t), rounds: 1, duration: 20 * time.Millisecond,
		only: regexp.MustCompile(`^policy: 1000 rules, bridge, reload|^config reload: 20 `),
	}
	var table strings.Builder
	if err := s.runScenarios(t.Context(), &table); err != nil || strings.Count(table.String(), " reload") != 2 {
		t.Errorf("got\n%s%v", table.String(), err)
	}
}
