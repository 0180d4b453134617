package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
)

var update = flag.Bool("update", false, "rewrite the flag reference in docs/command-line.md")

const (
	projectRoot      = "../../../.."
	referenceHeading = "## Flag reference\n"
)

// flagReference has a table for each group of flags, and says which commands take each flag.
func flagReference() string {
	a := &app{}
	root := a.rootCommand()
	type row struct {
		group    group
		text     string
		commands []string
	}
	var rows []*row
	var groups []group
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		name := strings.Replace(cmd.Name(), program, "API mode", 1)
		for _, opt := range a.commands[cmd].list {
			cell := strings.NewReplacer("|", `\|`, "*", `\*`)
			text := fmt.Sprintf("| `%s` | `%s` | %s |", strings.ReplaceAll(opt.synopsis(), "|", `\|`), opt.variable, cell.Replace(opt.description()))
			i := slices.IndexFunc(rows, func(r *row) bool { return r.text == text })
			switch {
			case i >= 0:
				rows[i].commands = append(rows[i].commands, name)
			case name != "client-config" || opt.group == groupRun: // not its --mode and --port, which lack only the default
				rows = append(rows, &row{opt.group, text, []string{name}})
			}
			if opt.group != groupRun && !slices.Contains(groups, opt.group) {
				groups = append(groups, opt.group)
			}
		}
	}
	var out strings.Builder
	out.WriteString("\nIn the last column, \"shell\" stands for `call`, `check`, `run` and `tools`, and `login` also stands for `logout`.\n" +
		"`client-config` takes the flags of API mode and of the bridge.\n")
	for _, g := range append(groups, groupRun) {
		fmt.Fprintf(&out, "\n### %s\n\n| Flag | Variable | Meaning | Commands |\n|---|---|---|---|\n", strings.Replace(string(g), string(groupRun), "Other flags", 1))
		for _, r := range rows {
			if r.group == g {
				commands := strings.NewReplacer("call, check, login, logout, run, tools", "shell, login", "call, check, run, tools", "shell", ", logout", "")
				fmt.Fprintf(&out, "%s %s |\n", r.text, commands.Replace(strings.ReplaceAll(strings.Join(r.commands, ", "), ", client-config", "")))
			}
		}
	}
	return out.String()
}

func TestFlagReferenceIsTrue(t *testing.T) {
	page := filepath.Join(projectRoot, "docs", "command-line.md")
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	prose, reference, _ := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), referenceHeading)
	want := flagReference()
	switch {
	case *update:
		if err := os.WriteFile(page, []byte(prose+referenceHeading+want), 0o600); err != nil {
			t.Fatal(err)
		}
	case reference != want:
		t.Error("the flag reference is out of date; run: go test ./cmd/duckfly-mcp/internal/cli -run FlagReference -update")
	}
}

// commandsIn returns the arguments of each run of the program in a page's fenced blocks.
func commandsIn(page string) (commands [][]string) {
	fence := regexp.MustCompile("(?ms)^ *```(sh|bash|shell|console|)\n(.*?)^ *```")
	start := regexp.MustCompile(`^(?:\$ |.*(?:\||&&|<\() *)?(?:\w+=(?:'[^']*'|"[^"]*"|\$\(.*?\)|\S*) +)*` +
		`(?:npx (?:-y )?|go run |docker run .* )?(?:\S*/)?duckfly-mcp(?:$| +(.*))`)
	// A block in another language must not be taken for the gap between two others.
	page = regexp.MustCompile("(?ms)^ *```\\w*\n.*?^ *```").ReplaceAllStringFunc(page, fence.FindString)
	for _, block := range fence.FindAllStringSubmatch(page, -1) {
		for line := range strings.SplitSeq(strings.ReplaceAll(block[2], "\\\n", " "), "\n") {
			match := start.FindStringSubmatch(strings.TrimSpace(line))
			if match == nil {
				continue
			}
			words, err := shellquote.Split(match[1])
			if err != nil { // an apostrophe in a comment
				before, _, _ := strings.Cut(match[1], " #")
				words, _ = shellquote.Split(before)
			}
			end := slices.IndexFunc(words, func(word string) bool { return strings.IndexAny(word, "#|&<>;") == 0 || strings.HasPrefix(word, "2>") })
			if end >= 0 {
				words = words[:end]
			}
			commands = append(commands, words)
		}
	}
	return commands
}

func TestCommandsAreFoundInAPage(t *testing.T) {
	page := "```json\nduckfly-mcp no\n```\nduckfly-mcp prose\n```sh\nA='b c' duckfly-mcp a \\\n 'b c' | jq # it's\necho {} | ./duckfly-mcp call -\ngo build ./cmd/duckfly-mcp\n```\n"
	if got := fmt.Sprintf("%q", commandsIn(page)); got != `[["a" "b c"] ["call" "-"]]` {
		t.Errorf("found %s", got)
	}
}

func TestDocumentedCommandsParse(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(projectRoot, "docs", "*.md"))
	readme, _ := filepath.Glob(filepath.Join(projectRoot, "README.md"))
	examples := map[string]string{}
	for _, page := range append(pages, readme...) {
		data, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		examples[page] = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	root := (&app{}).rootCommand()
	for _, cmd := range append(root.Commands(), root) {
		examples["the help of "+cmd.Name()] = "```\n" + cmd.Example + "\n```"
	}
	found := 0
	for place, text := range examples {
		for _, args := range commandsIn(text) {
			found++
			if _, err := parseCommandLine(args); err != nil {
				t.Errorf("%s: %s: %v", place, prose.ShellLine(append([]string{program}, args...)), err)
			}
		}
	}
	if found < len(examples) {
		t.Errorf("found only %d commands in %d places", found, len(examples))
	}
}
