//go:build real

package agents

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

// step is a command of the page, with the output that the page shows for it, if any.
type step struct{ command, output string }

// readWalkThrough returns the steps of the page, and the script that its model sends.
func readWalkThrough(page string) (steps []step, script string) {
	for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; language {
		case "sh":
			steps = append(steps, step{command: text})
		case "console":
			for _, part := range strings.Split("\n"+text, "\n$ ")[1:] {
				command, output, _ := strings.Cut(part, "\n")
				steps = append(steps, step{command, strings.TrimSpace(output)})
			}
		case "js":
			script = text
		}
	}
	return steps, script
}

// matches reports whether a step printed what the page shows. In the page, "…" stands for any text.
// Gitea's version and its number of operations may differ.
func (s step) matches(printed string) bool {
	pattern := strings.NewReplacer("…", ".*", `1\.25\.5`, `\S+`, "467", `\d+`).Replace(regexp.QuoteMeta(s.output))
	return s.output == "" || regexp.MustCompile(`(?s)^`+pattern+`$`).MatchString(strings.TrimSpace(printed))
}

// toolUse is a call of a tool in Anthropic's Messages API. input is JSON.
type toolUse struct{ name, input string }

// claudeStandIn is a model that makes its calls one at a time, and then ends its turn.
type claudeStandIn []toolUse

func (calls claudeStandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []struct{ Role string } }
	if r.URL.Path != "/v1/messages" || json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	turn := 0
	for _, message := range request.Messages {
		if message.Role == "assistant" {
			turn++
		}
	}
	block, delta, reason := `"type":"text","text":""`, `"type":"text_delta","text":"Done."`, "end_turn"
	if turn < len(calls) {
		input, _ := json.Marshal(calls[turn].input)
		block = fmt.Sprintf(`"type":"tool_use","id":"call%d","name":%q,"input":{}`, turn, calls[turn].name)
		delta, reason = `"type":"input_json_delta","partial_json":`+string(input), "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event, members string) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event, members)
	}
	send("message_start", fmt.Sprintf(`,"message":{"id":"turn%d","role":"assistant","content":[],"usage":{"input_tokens":1}}`, turn))
	send("content_block_start", `,"index":0,"content_block":{`+block+`}`)
	send("content_block_delta", `,"index":0,"delta":{`+delta+`}`)
	send("content_block_stop", `,"index":0`)
	send("message_delta", `,"delta":{"stop_reason":"`+reason+`"},"usage":{"output_tokens":1}`)
	send("message_stop", "")
}

// answerYes takes the user's place in Claude Code. It saves each question in ~/questions, and answers Yes.
const answerYes = `{"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command":
	"cat >> ~/questions; echo '{\"hookSpecificOutput\":{\"hookEventName\":\"PermissionRequest\",\"decision\":{\"behavior\":\"allow\"}}}'"}]}]}}`

// shellSetup stops at the first failure, leaves no Gitea running, and runs Claude Code without a terminal.
const shellSetup = `set -e
exec 2>&1
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
claude() { "$CLAUDE" --print "$@" </dev/null; }
`

// The test runs every command of docs/getting-started.md in one shell, as a reader would. Only the port differs.
func TestGettingStarted(t *testing.T) {
	testkit.DependOnSources(t)
	page, err := os.ReadFile(filepath.Join(testkit.Root(), "docs", "getting-started.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(testkit.FreeAddress(t))
	steps, script := readWalkThrough(strings.ReplaceAll(string(page), "3000", port))

	code, _ := json.Marshal(script)
	model := httptest.NewServer(claudeStandIn{
		{"mcp__gitea__api__search", `{"query": "list the issues of a repository, then close an issue"}`},
		{"mcp__gitea__api__read", `{"tool": "issueListIssues", "args": {"owner": "ada", "repo": "pond"}}`},
		{"mcp__gitea__api__write_script", `{"code": ` + string(code) + `}`},
	})
	t.Cleanup(model.Close)

	u := newUser(t)
	u.project = testkit.Root()
	u.write(".claude/settings.json", answerYes)
	u.env = append(u.env, "CLAUDE="+agent(t, "claude"), "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_AUTH_TOKEN=stand-in",
		"GITEA_I_AM_BEING_UNSAFE_RUNNING_AS_ROOT=true")
	// The user has a new home, but shares Go's caches so that nothing is downloaded.
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		u.env = append(u.env, name+"="+strings.TrimSpace(string(value)))
	}

	const separator = "end of a step"
	commands := shellSetup
	for _, s := range steps {
		commands += s.command + "\necho " + separator + "\n"
	}
	printed, _ := u.run("bash", u.write("steps.sh", commands))
	outputs := strings.Split(printed, separator)
	for i, s := range steps {
		if !s.matches(outputs[i]) {
			t.Errorf("%s printed:\n%s\nThe page shows:\n%s", s.command, outputs[i], s.output)
		}
	}

	questions, _ := os.ReadFile(filepath.Join(u.home, "questions"))
	asked := regexp.MustCompile(`"tool_name":"(\w+)"`).FindAllSubmatch(questions, -1)
	if len(asked) != 1 || string(asked[0][1]) != "mcp__gitea__api__write_script" {
		t.Errorf("Claude Code should ask only about the write, but asked: %s", questions)
	}
}
