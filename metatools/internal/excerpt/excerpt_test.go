package excerpt

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/jq"
)

type part struct {
	Omitted string         `json:"omitted"`
	Filter  string         `json:"_jq"`
	More    []part         `json:"more"`
	Shape   jsontext.Value `json:"shape"`
}

// page cuts body, and checks the form and the size of what comes back.
func page(t testing.TB, body []byte, source string, budget int) (shown jsontext.Value, parts []part) {
	t.Helper()
	shown, truncated := Cut(body, source, budget)
	if size := len(shown) + len(truncated); size > budget {
		t.Fatalf("%d bytes for a budget of %d: %s %s", size, budget, shown, truncated)
	}
	if err := rawjson.Check(shown); err != nil || !utf8.Valid(shown) || !utf8.Valid(truncated) {
		t.Fatalf("%v: %s %s", err, shown, truncated)
	}
	if truncated == nil {
		return shown, nil
	}
	var first part
	if err := json.Unmarshal(truncated, &first, jsontext.AllowDuplicateNames(true)); err != nil {
		t.Fatalf("%v: %s", err, truncated)
	}
	return shown, append([]part{first}, first.More...)
}

func items(count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprintf(`{"id":%d,"name":"mallard"}`, 9007199254740993+i)
	}
	return "[" + strings.Join(list, ",") + "]"
}

func TestCut(t *testing.T) {
	list, text := items(100), `"`+strings.Repeat("é", 2000)+`"`
	var wide []string
	for i := range 200 {
		wide = append(wide, fmt.Sprintf(`"k%03d":true`, 199-i))
	}
	for _, c := range []struct{ name, body, source, has, omitted, filters, shape string }{
		{"array", list, "", `[{"id":9007199254740993,`, "the last 79 of 100 items", `.[21:]`, `[{"id":"number","name":"string"}]`},
		{"next page", list, ".[21:]", `[{"id":`, "the last 79 of 121 items", `.[42:]`, ""},
		{"caller's filter", list, "map({id, name})", `[{"id":`, "", `map({id, name}) | .[21:]`, ""},
		{"caller's filter, next page", list, "map(.) | .[20:]", `[{"id":`, "", `map(.) | .[41:]`, ""},
		{"a slice of an operand", list, ".a + .b[3:]", `[{"id":`, "", `.a + .b[3:] | .[21:]`, ""},
		{"filter too long to repeat", list, strings.Repeat("map(.)|", 99) + ".", `[{"id":`, "", `YOUR_FILTER | .[21:]`, ""},
		{"envelope", `{"total":100,"data":{"the items":` + list + `},"next":"c2"}`, "", `}]},"next":"c2"}`, "", `.data["the items"][18:]`,
			`{"total":"number","data":{"the items":[{"id":"number","name":"string"}]},"next":"string"}`},
		{"two lists", `{"a":` + list + `,"b":` + list + `,"n":1}`, "", `}],"n":1}`, "", `.a[18:] .b`, ""},
		{"large items", `[` + text + `,` + text + `]`, "", `["éé`, "", `.[0][423:] .[1:]`, `["string"]`},
		{"text", text, "", `"éé`, "the last 1548 of 2000 characters", `.[452:]`, `"string"`},
		{"wide object", "{" + strings.Join(wide, ",") + "}", "", `{"k199":true,"k198"`, "", `. | to_entries[61:] | from_entries`, ""},
		{"long number", strings.Repeat("7", 2000), "", `null`, "", `. | tojson`, `"number"`},
	} {
		shown, parts := page(t, []byte(c.body), c.source, 1000)
		var filters []string
		for _, p := range parts {
			filters = append(filters, p.Filter)
		}
		if !bytes.Contains(shown, []byte(c.has)) || strings.Join(filters, " ") != c.filters ||
			c.omitted != "" && parts[0].Omitted != c.omitted || c.shape != "" && string(parts[0].Shape) != c.shape {
			t.Errorf("%s: shown %.60s, with %q, %q and %s", c.name, shown, filters, parts[0].Omitted, parts[0].Shape)
		}
	}
}

func TestBudgetBoundary(t *testing.T) {
	list := items(30)
	spaced := []byte(strings.ReplaceAll(list, ",", ",\n  "))
	if shown, parts := page(t, spaced, "", len(list)); string(shown) != list || parts != nil {
		t.Errorf("a body that just fits was cut: %v", parts)
	}
	if _, parts := page(t, spaced, "", len(list)-1); parts == nil {
		t.Error("a body one byte over was not cut")
	}
}

func TestIndentationDoesNotChangeACut(t *testing.T) {
	for _, count := range []int{100, 10_000} {
		body := jsontext.Value(`{"data":` + items(count) + `,"next":{"page":2}}`)
		want, wantParts := page(t, body, "", 1000)
		indented := body.Clone()
		if err := indented.Indent(); err != nil {
			t.Fatal(err)
		}
		if got, parts := page(t, indented, "", 1000); !bytes.Equal(got, want) || !reflect.DeepEqual(parts, wantParts) {
			t.Errorf("got %s %+v\nwant %s %+v", got, parts, want, wantParts)
		}
	}
}

func TestAListPastWhatOneScanOpensIsCut(t *testing.T) {
	var fields []string
	for i := range 2 * nodesPerScan {
		fields = append(fields, fmt.Sprintf(`"f%d":0`, i))
	}
	shown, parts := page(t, []byte(`{"meta":{`+strings.Join(fields, ",")+`},"data":{"list":`+items(2000)+`}}`), "", 30_000)
	if len(shown) < 25_000 || len(parts) != 1 || !strings.HasPrefix(parts[0].Filter, ".data.list[") {
		t.Errorf("%d bytes are shown, with %+v", len(shown), parts)
	}
}

// A maker makes bodies in which every character from firstMark up occurs once.
type maker struct {
	*rand.Rand
	marks, room int
	space       string // stands after each comma
}

const firstMark = 0x10000

func (m *maker) value(depth int) string {
	size := []int{0, 1, 1, 2, 3, 6, 40, 300}[m.IntN(8)]
	var parts []string
	kind := m.IntN(3)
	if depth == 0 {
		kind = 0
	}
	for i := 0; i < size && m.room > 0; i++ {
		m.room--
		switch kind {
		case 0:
			parts = append(parts, string(rune(firstMark+m.marks))+[]string{"", "a", `\n`, `\"`, `\u00e9`, `\ud800 `, "\xff"}[m.IntN(7)])
			m.marks++
		case 1:
			parts = append(parts, m.value(depth-1))
		default:
			names := []string{"k", "end", "a b", `\\(`, `| .x`, `\"]`, "é", "", "k", "k", "k", strings.Repeat("long", m.IntN(200))}
			parts = append(parts, fmt.Sprintf(`"%s%d":%s`, names[m.IntN(len(names))], i, m.value(depth-1)))
		}
	}
	if kind == 0 {
		return `"` + strings.Join(parts, "") + `"`
	}
	return `[{`[kind-1:kind] + strings.Join(parts, ","+m.space) + `]}`[kind-1:kind]
}

// FuzzFollowingTheFilters checks that the pages of a body show each of its characters once.
func FuzzFollowingTheFilters(f *testing.F) {
	var runner jq.Runner
	defer runner.Close()
	for seed := range uint64(150) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		m := maker{Rand: rand.New(rand.NewPCG(seed, 0)), room: 1000}
		m.space = []string{"", "", " ", "\n" + strings.Repeat(" ", m.IntN(200))}[m.IntN(4)]
		body := m.value(m.IntN(14))
		for range m.IntN(3) * m.IntN(10) {
			body = `{"wrapper":[` + body + `]}`
		}
		budget := minBudget + m.IntN(1500)
		pending := []string{[]string{"", "", "", ".", ". # all", "., empty, 0", "{body: .}", "[.] | .[0:]"}[m.IntN(8)]}
		seen := make([]int, m.marks)
		for pages := 0; len(pending) > 0; pages++ {
			if pages > len(body)/20+10 {
				t.Fatalf("no end after %d pages, at %q", pages, pending[0])
			}
			out := filtered(t, &runner, body, pending[0])
			shown, parts := page(t, out.JSON, out.Source, budget)
			for _, r := range string(shown) {
				if r >= firstMark {
					seen[r-firstMark]++
				}
			}
			pending = pending[1:]
			for _, p := range parts {
				pending = append(pending, strings.Replace(p.Filter, standIn, out.Source, 1))
			}
		}
		if at := slices.IndexFunc(seen, func(times int) bool { return times != 1 }); at >= 0 {
			t.Fatalf("character %d was shown %d times", at, seen[at])
		}
	})
}

// filtered gives the body itself for an empty filter.
func filtered(t *testing.T, runner *jq.Runner, body, source string) jq.Output {
	t.Helper()
	if source == "" {
		return jq.Output{JSON: []byte(body)}
	}
	filter, err := jq.Compile(source)
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	out, err := runner.Run(t.Context(), filter, []byte(body))
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	return out
}

// FuzzCut checks that Read takes exactly what is JSON, that a cut shows only what the body has in that
// place, and that its filters compile. The body is repeated, so that short inputs need cutting too.
func FuzzCut(f *testing.F) {
	f.Add(`{"a":1,"a":[`+items(30)+`],"b":"\u0041"}`, ".a[3:]", uint8(0), uint8(0))
	f.Add(`"`+strings.Repeat(`\u0041`, 110)+`"`, `.["x"] | to_entries[2:] | from_entries`, uint8(9), uint8(0))
	f.Add("{ \"k\" : [ 1, \"\xff\", { } ] }", "", uint8(50), uint8(250))
	f.Add(`[1 2]`, "", uint8(0), uint8(200))
	f.Fuzz(func(t *testing.T, body, source string, extra, repeats uint8) {
		if repeats > 0 {
			body = `{"list":[` + strings.Repeat(body+",", int(repeats)) + `0],"last":` + body + "}"
		}
		budget := minBudget + int(extra)
		_, readErr := Read([]byte(body), budget)
		if checkErr := rawjson.Check([]byte(body)); (readErr == nil) != (checkErr == nil) {
			t.Fatalf("Read gave %v, and Check %v", readErr, checkErr)
		}
		_, err := jq.Compile(cmp.Or(source, "."))
		if readErr != nil || err != nil || strings.Contains(source, "#") {
			return
		}
		shown, parts := page(t, []byte(body), source, budget)
		if utf8.ValidString(body) && string(shown) != "null" && !isPartOf(shown, bytes.TrimSpace([]byte(body))) {
			t.Errorf("%s is not in the body", shown)
		}
		for _, p := range parts {
			if _, err := jq.Compile(strings.Replace(p.Filter, standIn, ".", 1)); err != nil {
				t.Errorf("%q: %v", p.Filter, err)
			}
		}
	})
}

// isPartOf reports whether part is whole without some members, last items or last characters.
func isPartOf(part, whole jsontext.Value) bool {
	switch {
	case part.Kind() != whole.Kind():
		return false
	case rawjson.IsString(part):
		return bytes.HasPrefix(rawjson.Text(whole), rawjson.Text(part))
	case rawjson.IsObject(part):
		members := maps.Collect(rawjson.Members(whole))
		for name, value := range maps.Collect(rawjson.Members(part)) {
			if !isPartOf(value, members[name]) {
				return false
			}
		}
		return true
	case part.Kind() == '[':
		some, all := slices.Collect(rawjson.Elements(part)), slices.Collect(rawjson.Elements(whole))
		return len(some) <= len(all) && slices.EqualFunc(some, all[:len(some)], isPartOf)
	}
	return bytes.Equal(part, whole)
}

func BenchmarkCut(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		var wide strings.Builder
		for i := 0; wide.Len() < megabytes<<20; i++ {
			fmt.Fprintf(&wide, `"key%d":{"id":1,"name":"mallard"},`, i*7919%1000003)
		}
		for _, c := range []struct{ name, body string }{
			{"envelope", `{"data":{"items":` + items(megabytes*25000) + `}}`},
			{"object", "{" + wide.String() + `"z":0}`},
			{"text", `"` + strings.Repeat(`a line\n`, megabytes<<17) + `"`},
		} {
			b.Run(fmt.Sprintf("%s/%dMB", c.name, megabytes), func(b *testing.B) {
				body := []byte(c.body)
				b.SetBytes(int64(len(body)))
				for b.Loop() {
					Cut(body, "", 50000)
				}
			})
		}
	}
}
