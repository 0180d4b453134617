package bridge

import (
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
)

func TestArgumentsThatAChildPrintsAreRedacted(t *testing.T) {
	args := []string{"/srv/app.js", "--jwt", "canary.a.b", "--cookie", "sid=canary2", "--session=canary3", "canary4", "--mode", "production"}
	launch := config.Launch{
		Stdio:     &config.Stdio{Args: args, Env: map[string]string{"PEM": "-----\ncanary5canary5\n-----"}},
		Variables: map[string]string{"DB_PASS": "canary4", "APP": "/srv/app.js"},
	}
	got := possibleSecrets(launch).Message(strings.Join(args, " ") + " canary5canary5")
	if strings.Contains(got, "canary") || !strings.HasPrefix(got, "/srv/app.js --jwt [hidden]") || !strings.Contains(got, "--mode production") {
		t.Errorf("got %s", got)
	}
}
