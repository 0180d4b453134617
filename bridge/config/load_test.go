package config

import (
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mcp.json")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("-got +want:\n%s", cmp.Diff(got, want, cmp.Exporter(func(reflect.Type) bool { return true })))
	}
}

// readServers reads the bytes of a JSON config.
func readServers(saved []byte, where folders) ([]Server, error) {
	doc, err := parseDocument(filepath.Join(where.config, "mcp.json"), textfile.Decode(saved))
	if err != nil {
		return nil, err
	}
	return doc.servers(where)
}

// entry reads one entry of a config in dir.
func entry(t *testing.T, dir, text string) Server {
	t.Helper()
	servers, err := readServers([]byte(`{"mcpServers":{"s":`+text+`}}`), folders{dir, dir})
	must(t, err)
	return servers[0]
}

// savedForms gives a text as editors save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	return map[string]string{
		"plain": text, "CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM": "\uFEFF" + crlf,
		"UTF-16LE": little, "UTF-16BE": big, "Latin-1 comment": text + "// caf\xe9",
	}
}

func TestFirstReleaseFixture(t *testing.T) {
	t.Setenv("FIXTURE_TOKEN", "t0ken")
	dir, _ := filepath.Abs("testdata")
	want := []Server{
		{Name: "files", Timeout: 1500e6, CallTimeout: 30e9, Launch: Launch{Stdio: &Stdio{
			Command: "npx", Args: []string{"-y", "server", dir + "/docs", "8080"}, Dir: filepath.Join(dir, "work"),
			Env: map[string]string{"TOKEN": "t0ken", "LEVEL": "info", "ID": "9007199254740993", "DEBUG": "true", "REGION": "eu"},
		}}},
		{Name: "remote", Disabled: true, Timeout: 60e9, CallTimeout: 600e9, Prefix: "remote__", Launch: Launch{Remote: &Remote{
			URL: "https://mcp.example.com/sse", Transport: TransportSSE, Headers: map[string]string{"Authorization": "Bearer t0ken"},
		}}},
		{Name: "api", Timeout: 60e9, CallTimeout: 65e9, Prefix: "api__", Launch: Launch{API: &settings.API{
			Tools: settings.ToolsAll, Spec: filepath.Join(dir, "specs", "api.yaml"), Upstream: "http://127.0.0.1:3000", Headers: http.Header{"X-Team": {"blue"}},
			Credentials: map[string]string{"apiKey": "t0ken"}, Include: []string{"tag:pets"}, Exclude: []string{"DELETE /*"}, ReadOnly: true,
		}}},
		{Name: "saved", Timeout: 60e9, CallTimeout: 65e9, Prefix: "s_", Launch: Launch{API: &settings.API{Tools: settings.ToolsAll, Snapshot: filepath.Join(dir, "api.json")}}},
	}
	check := func(t *testing.T, got []Server) {
		t.Helper()
		same(t, []bool{got[0].Hides("delete"), got[0].Hides("read"), got[2].ReadOnly}, []bool{true, false, true})
		for i := range got {
			server := &got[i]
			server.Restrictions, server.UnknownFields, server.Launch = Restrictions{}, nil, server.Launch.comparable()
			server.NeededVariables = nil
			if server.Launch.API != nil {
				server.Launch.API.Filter = nil
			}
		}
		same(t, got, want)
	}
	got, err := Load("testdata/v1.jsonc")
	must(t, err)
	check(t, got)

	text, _ := os.ReadFile("testdata/v1.jsonc")
	for name, saved := range savedForms(string(text)) {
		t.Run(name, func(t *testing.T) {
			got, err := readServers([]byte(saved), folders{dir, dir})
			must(t, err)
			check(t, got)
		})
	}
}

func TestClientDialects(t *testing.T) {
	t.Setenv("KEY", "k")
	dir := t.TempDir()
	npx := Launch{Stdio: &Stdio{Command: "npx", Args: []string{"-y", "x"}, Dir: dir}}
	keyed := Launch{Stdio: &Stdio{Command: "x", Env: map[string]string{"K": "k"}, Dir: dir}}
	remote := func(kind Transport) Launch { return Launch{Remote: &Remote{URL: "http://h/mcp", Transport: kind}} }
	for name, c := range map[string]struct {
		text string
		want Launch
	}{
		"Claude Desktop":   {`{"preferences":{},"mcpServers":{"//":"a note","s":{"command":"npx","args":["-y","x"],"env":{}}}}`, npx},
		"Claude Code":      {`{"projects":{"/p":{"mcpServers":{"no":{}}}},"mcpServers":{"s":{"type":"http","url":"http://h/mcp"}}}`, remote(TransportHTTP)},
		"Cursor":           {`{"mcpServers":{"s":{"command":"npx -y x"}}}`, npx},
		"VS Code":          {`{"inputs":[],"servers":{"s":{"type":"stdio","command":"x","env":{"K":"${env:KEY}","N":null}}}}`, keyed},
		"VS Code settings": {`{"editor.tabSize":2,"mcp":{"servers":{"s":{"command":"npx","args":["-y","x"]}}}}`, npx},
		"Zed":              {`{"context_servers":{"s":{"source":"custom","command":"x","args":[],"env":{"K":"k"}}}}`, keyed},
		"older Zed":        {`{"context_servers":{"s":{"command":{"path":"npx","args":["-y","x"],"env":null},"settings":{}}}}`, npx},
		"Windsurf":         {`{"mcpServers":{"s":{"serverUrl":"http://h/mcp"}}}`, remote(TransportAuto)},
		"Gemini":           {`{"mcp":{"allowed":[]},"mcpServers":{"s":{"command":"x","env":{"K":"$KEY"},"trust":true}}}`, keyed},
		"Gemini remote":    {`{"mcpServers":{"s":{"httpUrl":"http://h/mcp"}}}`, remote(TransportHTTP)},
		"a repeated name":  {`{"mcpServers":{"s":{"command":"old"},"s":{"command":"","url":"http://h/mcp"}}}`, remote(TransportAuto)},
	} {
		t.Run(name, func(t *testing.T) {
			servers, err := readServers([]byte(c.text), folders{dir, dir})
			if err != nil || len(servers) != 1 || servers[0].Skip != nil {
				t.Fatalf("got %+v, %v", servers, err)
			}
			if !servers[0].Launch.Equal(c.want) {
				same(t, servers[0].Launch, c.want)
			}
		})
	}
	if npx.Equal(keyed) {
		t.Error("different launches are equal")
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("SET", "v")
	t.Setenv("EMPTY", "")
	t.Setenv("NESTED", "${SET}")
	for text, want := range map[string]string{
		"a${SET}b${env:SET}": "avbv", "${EMPTY}": "", "${EMPTY:-d}": "d", "${SET:-${UNSET}}": "v", "${UNSET:-}": "",
		"${UNSET:-${SET}}x": "vx", `${UNSET:-{"a":1}}`: `{"a":1}`, "${NESTED}": "${SET}", "$${SET}${SET}": "${SET}v",
		"${1} ${SET%x}": "${1} ${SET%x}", "${SET": "${SET", "$SET pa$$": "$SET pa$$", "${OWN}": "own",
	} {
		if got, err := (variables{used: map[string]string{}, needed: map[string]bool{}, own: map[string]string{"OWN": "own", "SET": "no"}}).expand(text); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
	same(t, entry(t, "/", `{"url":"http://h","headers":{"A":"Bearer $SET","B":"pa$SET","C":"$UNSET"}}`).Launch.Remote.Headers,
		map[string]string{"A": "Bearer v", "B": "pa$SET", "C": "$UNSET"})
}

func TestEnvFile(t *testing.T) {
	const text = "# note\n\nexport A = 1 # note\nB=pa$WORD#x=y\nC=\"two\\nlines \\\"q\\\" C:\\dir\" # note\nD='raw\\n\nnext'\nE=\nF=é\nexport\tG=1\nset H=1\nSET I=1\nset=1\n"
	for name, saved := range savedForms(text) {
		if name == "Latin-1 comment" {
			continue
		}
		got, err := readEnvFile(write(t, saved))
		must(t, err)
		same(t, got, map[string]string{"A": "1", "B": "pa$WORD#x=y", "C": "two\nlines \"q\" C:\\dir", "D": "raw\\n\nnext", "E": "", "F": "é",
			"G": "1", "H": "1", "I": "1", "set": "1"})
	}
	for _, text := range []string{"A=1\nSECRET", "A=1\nB=\"SECRET", "A=1\nB='a'SECRET",
		"A=1\nset \"B=SECRET\"", "A=1\n$env:B=SECRET", "A=1\ndeclare -x B=SECRET", "A=1\nB: SECRET==", "A=1\nB+=SECRET", "A=1\n=SECRET"} {
		if _, err := readEnvFile(write(t, text)); err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestUnusableEntries(t *testing.T) {
	for text, want := range map[string]string{
		`"SECRET"`:                                           "must be an object",
		`{"command":["SECRET"]}`:                             `"command" has a value`,
		`{"command":"x --key 'SECRET'"}`:                     `move them to "args"`,
		`{"command":"${UNSET:-}"}`:                           `"command" is empty`,
		`{"command":"x","url":"http://SECRET"}`:              "keep one",
		`{"command":"x","args":"--key SECRET"}`:              "must be an array",
		`{"command":"x","args":["SECRET${UNSET}"]}`:          "UNSET is not set",
		`{"command":"x","env":{"K":"${input:key}"}}`:         "only VS Code",
		`{"command":"x","env":["K=SECRET"]}`:                 "must be an object",
		`{"command":"x","env":{"K=SECRET":""}}`:              `a name with "="`,
		`{"command":"x","envFile":"none.env"}`:               "none.env",
		`{"command":"x","timeout":0}`:                        "above zero",
		`{"command":"x","callTimeout":"NaN"}`:                "above zero",
		`{"command":"x","disabled":"SECRET"}`:                "true or false",
		`{"url":"host/?key=SECRET"}`:                         "http://",
		`{"url":"http://h","type":"ws"}`:                     `"http" or "sse"`,
		`{"url":"http://h","headers":{"A":"SECRET\nB: 1"}}`:  "line break",
		`{"url":"http://h","headers":{"A: SECRET":""}}`:      "does not allow",
		`{"openapi":"a.json","upstream":"${UNSET:-}"}`:       `"upstream" is empty`,
		`{"source":"extension","settings":{"key":"SECRET"}}`: `needs "command"`,
	} {
		s := entry(t, t.TempDir(), text)
		reason := ReasonInvalidConfig
		if strings.Contains(text, "extension") {
			reason = ReasonMissingCommand
		}
		if s.Skip == nil || s.Skip.Reason != reason || !strings.Contains(s.Skip.Detail, want) || strings.Contains(s.Skip.Detail, "SECRET") || !s.Launch.Equal(Launch{}) {
			t.Errorf("%s gives %+v, want %q", text, s.Skip, want)
		}
	}
}

func TestBrokenFiles(t *testing.T) {
	for text, want := range map[string]string{
		"{\n /* é\n é */ \"a\": 1 \"b\": 2}": "line 3, column 14",
		"{\r\n\"a\": \"C:\\Users\\SECRET\"}": `line 2, column 9: invalid escape sequence ` + "`\\U`" + ` in string; write each backslash as \\`,
		"{\n\"a\": SECRET}":                  "line 2, column 6",
		"{\"a\": 12SECRET}":                  "line 1, column 7: unexpected '1'",
		"{\"a\": \"SECRET,\n\"b\": 1}":       "line 1, column 15",
		"{“a”: 1}":                           "plain double quotes",
		"{\"a\": \"\xe9\"}":                  "save the file as UTF-8",
		"{\"a\": [,]}":                       "line 1, column 8",
		"{\"a\": [1,,]}":                     "line 1, column 10",
		"{\n\"a\": {\n":                      "line 2, column 7: the file ends too soon",
		"{} /* x":                            "line 1, column 4: this comment",
		`"mcpServers": {}`:                   "line 1, column 13: text after",
		`{"mcpServers": []}`:                 `line 1, column 16: "mcpServers" must be an object`,
		`{"s": {"command": "x"}}`:            `no "mcpServers"`,
		" // nothing":                        "empty",
		strings.Repeat("[", 1e6):             "depth",
	} {
		path := write(t, text)
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), path) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.40q gives %v, want %q", text, err, want)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	path := write(t, "")
	must(t, os.Truncate(path, maxFileBytes))
	_, err := readFile(path)
	must(t, err)
	must(t, os.Truncate(path, maxFileBytes+1))
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("got %v", err)
	}
}
