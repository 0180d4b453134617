package config

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
	"github.com/duckfly-mcp/duckfly-mcp/tools/testserver"
)

// TestMain doubles as a child, and as another bridge: "toggle PATH NAME ROUNDS" ends with NAME disabled.
func TestMain(m *testing.M) {
	if code, ran := testserver.RunChild(); ran {
		os.Exit(code)
	}
	if len(os.Args) != 5 || os.Args[1] != "toggle" {
		os.Exit(m.Run())
	}
	rounds, _ := strconv.Atoi(os.Args[4])
	if err := toggleAndCheck(os.Args[2], os.Args[3], rounds, func() { fmt.Println("toggled") }); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func toggleAndCheck(path, name string, rounds int, each func()) error {
	for left := rounds; left > 0; left-- {
		want := left%2 == 1
		if err := SetDisabled(path, name, want); err != nil {
			return err
		}
		servers, err := Load(path)
		if err != nil {
			return err
		}
		for _, s := range servers {
			if s.Name == name && s.Disabled != want {
				return fmt.Errorf("a toggle of %s was lost", name)
			}
		}
		each()
	}
	return nil
}

func numbered(count int) string {
	text := "{\n  // mine\n  \"mcpServers\": {\n"
	for i := range count {
		text += fmt.Sprintf("    \"s%d\": {\n      \"command\": \"x\",\n      \"env\": {\"K\": \"${PATH}\"}\n    },\n", i)
	}
	return text + "  }\n}\n"
}

func wrap(entry string) string { return "{\"servers\": {\"s\": " + entry + "}}\n" }

func expectToggle(t *testing.T, before, after string, disabled bool) {
	t.Helper()
	want := savedForms(wrap(after))
	for form, saved := range savedForms(wrap(before)) {
		if got, err := toggled("mcp.json", []byte(saved), "s", disabled); string(got) != want[form] || err != nil {
			t.Errorf("%s: got %q, %v\nwant %q", form, got, err, want[form])
		}
	}
}

func TestToggleThereAndBack(t *testing.T) {
	for enabled, disabled := range map[string]string{
		`{}`:                              `{"disabled": true}`,
		`{ "url": "a" }`:                  `{ "disabled": true, "url": "a" }`,
		"{\n\t\"url\": \"é\",\n}":         "{\n\t\"disabled\": true,\n\t\"url\": \"é\",\n}",
		"{ // a\n  // b\n  \"url\": 1 }":  "{ // a\n  \"disabled\": true,\n  // b\n  \"url\": 1 }",
		"{ /* a\n b */ \"url\": 1 }":      "{ /* a\n b */ \"disabled\": true, \"url\": 1 }",
		`{"env": {"disabled": "//\" x"}}`: `{"disabled": true, "env": {"disabled": "//\" x"}}`,
	} {
		expectToggle(t, enabled, disabled, true)
		expectToggle(t, disabled, disabled, true)
		expectToggle(t, disabled, enabled, false)
		expectToggle(t, enabled, enabled, false)
	}
}

func TestToggleWhatTheUserWrote(t *testing.T) {
	expectToggle(t, `{"a": 1, "disabled" : false /* x */}`, `{"a": 1, "disabled" : true /* x */}`, true)
	for before, after := range map[string]string{
		`{ "a": 1, "disabled": true }`:                     `{ "a": 1 }`,
		`{"a": 1, "disabled": true, "b": 2}`:               `{"a": 1, "b": 2}`,
		"{\n  \"a\": 1, // x\n  \"disabled\": true\n}":     "{\n  \"a\": 1 // x\n}",
		"{\n  \"a\": 1,\n  \"disabled\": true,\n}":         "{\n  \"a\": 1,\n}",
		"{\n  \"disabled\": true, // why\n  \"a\": 1\n}":   "{\n  // why\n  \"a\": 1\n}",
		"{\"disabled\": // why\n true, \"a\": 1}":          "{ // why\n  \"a\": 1}",
		`{"disabled": true, "a": 1, "disabled": "true"}`:   `{"a": 1}`,
		`{"disabled": false}`:                              `{"disabled": false}`,
		`{"enabled": false, "disabled": true, "url": "a"}`: `{"enabled": true, "url": "a"}`,
	} {
		expectToggle(t, before, after, false)
	}
}

func TestRefusedToggleChangesNothing(t *testing.T) {
	for _, text := range []string{`{"servers": {"S": {}}}`, `{"servers": {"s": {}`, `{"servers": {"s": 1}}`} {
		path := write(t, text)
		err := SetDisabled(path, "s", true)
		if got, _ := os.ReadFile(path); err == nil || string(got) != text || errors.Is(err, errUnknownServer) != strings.Contains(text, "S") {
			t.Errorf("%s became %s with %v", text, got, err)
		}
	}
}

func TestEnablingCannotOverruleTheFile(t *testing.T) {
	path := write(t, `{"mcp": {"excluded": ["s"]}, "mcpServers": {"s": {"command": "x", "disabled": true}}}`)
	if err := SetDisabled(path, "s", false); err == nil || !strings.Contains(err.Error(), `"mcp.excluded" names it`) {
		t.Errorf("got %v", err)
	}
}

func TestConcurrentTogglesAreAllKept(t *testing.T) {
	const count = 8
	path, link := write(t, numbered(count)), filepath.Join(t.TempDir(), "link.json")
	if os.Symlink(path, link) != nil {
		t.Skip("no symlinks here")
	}
	must(t, os.Chmod(path, 0o640))
	before, _ := os.Stat(path)
	var all sync.WaitGroup
	for i := range count / 2 {
		all.Go(func() {
			if out, err := exec.Command(os.Args[0], "toggle", link, fmt.Sprint("s", 2*i), "11").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
		all.Go(func() {
			if err := toggleAndCheck(path, fmt.Sprint("s", 2*i+1), 11, func() {}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	got, _ := os.ReadFile(path)
	same(t, string(got), strings.ReplaceAll(numbered(count), `"command"`, "\"disabled\": true,\n      \"command\""))
	after, _ := os.Stat(path)
	if target, _ := os.Readlink(link); target != path || after.Mode() != before.Mode() {
		t.Errorf("the link leads to %q, and the mode is %v", target, after.Mode())
	}
}

func TestAnEditorsSavesSurviveToggles(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("this system cannot swap two files")
	}
	t.Parallel()
	path := write(t, numbered(1))
	for save := range 40 {
		mark := fmt.Sprint("// save ", save, "\n")
		draft := path + ".draft"
		must(t, os.WriteFile(draft, []byte(mark+numbered(1)), 0o600))
		var toggling sync.WaitGroup
		toggling.Go(func() {
			if err := SetDisabled(path, "s0", true); err != nil {
				t.Error(err)
			}
		})
		for range save * 5 { // This moves the moment of the save.
			_, _ = os.ReadFile(path)
		}
		must(t, os.Rename(draft, path))
		toggling.Wait()
		if got, _ := os.ReadFile(path); !bytes.HasPrefix(got, []byte(mark)) {
			t.Fatalf("save %d was lost: %s", save, got)
		}
		must(t, SetDisabled(path, "s0", false))
	}
}

func TestKillDuringToggles(t *testing.T) {
	text := numbered(2)
	path := write(t, text)
	for round := range 15 {
		cmd := exec.Command(os.Args[0], "toggle", path, "s1", "1000000")
		out, _ := cmd.StdoutPipe()
		must(t, cmd.Start())
		bufio.NewScanner(out).Scan()
		for range round * 5 { // moves the moment of the kill, and checks what a reader sees
			_, err := Load(path)
			if err != nil {
				t.Error(err)
			}
		}
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
		must(t, SetDisabled(path, "s1", false)) // the lock has died with its holder
		got, _ := os.ReadFile(path)
		same(t, string(got), text)
	}
	must(t, SetDisabled(path, "s1", true))
	if copies, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".*")); len(copies) > 0 && runtime.GOOS != "windows" {
		t.Errorf("the kills left %q", copies)
	}
}

// judge gives a text's comments, and its data less the two switches.
func judge(text []byte) (comments, data string, err error) {
	root, err := hujson.Parse(append(bytes.Clone(text), '\n'))
	if err != nil {
		return "", "", err
	}
	var extras, tokens []byte
	var walk func(v hujson.Value, counts bool)
	walk = func(v hujson.Value, counts bool) {
		extras = append(extras, v.BeforeExtra...)
		if counts {
			tokens = append(tokens, byte(v.Value.Kind()))
		}
		switch inner := v.Value.(type) {
		case hujson.Literal:
			if counts {
				tokens = append(tokens, inner...)
			}
		case *hujson.Array:
			for _, element := range inner.Elements {
				walk(element, counts)
			}
			extras = append(extras, inner.AfterExtra...)
		case *hujson.Object:
			for _, m := range inner.Members {
				named := object{{name: m.Name.Value.(hujson.Literal).String()}}
				_, disabled := named.find("disabled")
				_, enabled := named.find("enabled")
				walk(m.Name, counts && !disabled && !enabled)
				walk(m.Value, counts && !disabled && !enabled)
			}
			extras = append(extras, inner.AfterExtra...)
		}
		extras = append(extras, v.AfterExtra...)
	}
	walk(root, true)
	return strings.Join(strings.Fields(string(extras)), ""), string(tokens), nil
}

// checkEdits toggles the server "s" of any file that has one.
func checkEdits(t *testing.T, saved []byte, disabled bool) (edited bool) {
	if bytes.Contains(bytes.ToLower(saved), []byte("file")) {
		return false // an envFile would read the machine's files
	}
	_, _ = readServers(saved, folders{"/", "/"})
	text := textfile.Decode(saved)
	doc, findErr := parseDocument("mcp.json", text)
	if findErr == nil {
		_, findErr = doc.entry("s")
	}
	after, err := toggled("mcp.json", saved, "s", disabled)
	lower := strings.ToLower(string(text))
	mayBeRefused := strings.Count(lower, "abled") > 6 || strings.Contains(lower, "exclude") || strings.Contains(lower, "allow")
	if findErr != nil || err != nil && mayBeRefused {
		return false
	}
	must(t, err)
	servers, err := readServers(after, folders{"/", "/"})
	must(t, err)
	for _, s := range servers {
		if s.Name == "s" && s.Disabled != disabled {
			t.Fatalf("%q became %q", saved, after)
		}
	}
	comments, data, err := judge(text)
	if err != nil || bytes.Count(text, []byte("\r")) != bytes.Count(text, []byte("\r\n")) {
		return true // the judge wants UTF-8 comments that end in LF
	}
	after = textfile.Decode(after)
	if gotComments, gotData, err := judge(after); gotComments != comments || gotData != data || err != nil {
		t.Fatalf("%q became %q: %v", text, after, err)
	}
	return true
}

func TestEditsInRandomLayouts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	gap := func() string {
		return pick("", "", " ", "\n", "\r\n\t", "\n  ", " // a, \"b\n", "/* }\n, */", "\n// c\n")
	}
	for range 3000 {
		var members []string
		for range random.IntN(4) {
			members = append(members, gap()+pick(`"disabled"`, `"disabled"`, `"enabled"`, `"a"`)+gap()+":"+gap()+
				pick("true", "true", "false", "null", `"a b//"`, "["+gap()+"1,]")+gap())
		}
		body := strings.Join(members, ",")
		if body != "" {
			body += pick("", ",")
		}
		if text := wrap("{" + body + gap() + "}"); !checkEdits(t, []byte(text), random.IntN(2) == 0) {
			t.Fatalf("%q was refused", text)
		}
	}
}

func FuzzToggle(f *testing.F) {
	for _, saved := range savedForms(wrap("{ // a\n \"command\": \"${A:-b}\", \"env\": {\"A\": \"$B\"},\n \"disabled\": /* b */ true,\n}")) {
		f.Add([]byte(saved), true)
		f.Add([]byte(saved), false)
	}
	f.Add([]byte(`{"context_servers":{"s":{"enabled":false,"command":{"path":"x","args":"y"}},"t":{"url":"http://h","headers":{}}}}`), false)
	f.Fuzz(func(t *testing.T, saved []byte, disabled bool) { checkEdits(t, saved, disabled) })
}

func BenchmarkLoad200Servers(b *testing.B) {
	path := write(b, numbered(200))
	for b.Loop() {
		_, err := Load(path)
		must(b, err)
	}
}
