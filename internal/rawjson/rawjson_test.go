package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var seeds = []string{
	``, ` `, `null`, `nul`, `true `, `-`, `-0`, `01`, `1.`, `1.5e+3`, `1e`, `9007199254740993`, `""`, `"\u00e9\ud800"`, `"\u12g4"`,
	`"a\"b\\"`, `"\x"`, "\"\t\"", "\"\xff\"", `{}`, `[]`, `[ ]`, `[1,]`, `[,1]`, `{"a":1,}`, `{"a" 1}`, `{1:2}`, `[1}`, `{"a":[}]`,
	`{"a":1} x`, "{\n  \"a b\" : [ 1, {\"c\":\"d \\\" e\"} ],\r\n\t\"\\u0061\": {}\n}\n", `{"a":1,"a":2}`,
	`[-12345678901234567890.123456789e-10,1]`, `[0.e1]`, `[-01]`, `"\u00e`, `"\`, `{"a"`, `{"a\n":1,"b`, `["","","\"\"\"\"\"\"\"\"\"",""]`,
}

// agreesWithLibrary holds every reader and writer to encoding/json on one input.
func agreesWithLibrary(t *testing.T, data []byte) {
	t.Helper()
	err := Check(data)
	if errors.Is(err, ErrTooDeep) {
		return
	}
	r := NewReader(data)
	walked := walk(r, nil)
	escaped, escapeErr := AppendEscapedCompact([]byte(`"`), data)
	valid := json.Valid(data)
	if valid != (err == nil) || valid != (r.Finish() == nil) || valid != (escapeErr == nil) {
		t.Fatalf("%q: valid is %v, but Check says %v, a walk %v, escaping %v", data, valid, err, r.Err(), escapeErr)
	}
	if !valid {
		Get(data, "a", "b") // must not panic
		return
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		t.Fatal(err)
	}
	if inPlace := bytes.Clone(data); !bytes.Equal(AppendCompact(inPlace[:0], inPlace), compact.Bytes()) {
		t.Fatalf("%q: AppendCompact gives %q", data, AppendCompact(nil, data))
	}
	var text string
	if err := json.Unmarshal(append(escaped, '"'), &text); err != nil || text != strings.ToValidUTF8(compact.String(), "\uFFFD") {
		t.Fatalf("%q: AppendEscapedCompact gives %q (%v)", data, escaped, err)
	}
	if got, want := decode(t, walked), decode(t, data); got != want {
		t.Fatalf("%q: a walk gives %s, want %s", data, got, want)
	}
}

// walk writes the value again through Members and Elements.
func walk(r *Reader, out []byte) []byte {
	switch r.Peek() {
	case '{':
		out = append(out, '{')
		for name := range r.Members() {
			out = walk(r, AppendMember(out, string(name), nil))
		}
		return append(out, '}')
	case '[':
		out = append(out, '[')
		for i := range r.Elements() {
			if i > 0 {
				out = append(out, ',')
			}
			out = walk(r, out)
		}
		return append(out, ']')
	}
	return append(out, r.Value()...)
}

func decode(t *testing.T, data []byte) string {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%q: %v", data, err)
	}
	return fmt.Sprintf("%#v", value)
}

func randomValue(random *rand.Rand, depth int) string {
	space := func() string { return []string{"", "", "", " ", "\n          "}[random.IntN(5)] }
	text := func() string {
		pieces := []string{"a", "plain words", `\"`, `\\`, `\\\"`, `\n`, `\u00e9`, "é", "!#[]{}", " "}
		var s string
		for range random.IntN(24) {
			s += pieces[random.IntN(len(pieces))]
		}
		return `"` + s + `"`
	}
	kind := random.IntN(5)
	if kind < 2 || depth == 0 {
		return space() + []string{text(), text(), "-12.5e3", "0", "true", "false", "null"}[random.IntN(7)] + space()
	}
	items := make([]string, random.IntN(5))
	for i := range items {
		if items[i] = randomValue(random, depth-1); kind > 2 {
			items[i] = space() + text() + space() + ":" + items[i]
		}
	}
	if kind > 2 {
		return "{" + strings.Join(items, ",") + space() + "}"
	}
	return "[" + strings.Join(items, ",") + space() + "]"
}

func TestAgreesWithLibraryOnRandomValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		data := []byte(randomValue(random, 3))
		agreesWithLibrary(t, data)
		agreesWithLibrary(t, data[:random.IntN(len(data))])
		data[random.IntN(len(data))] = byte(random.IntN(256))
		agreesWithLibrary(t, data)
	}
}

func FuzzAgreesWithLibrary(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(agreesWithLibrary)
}

func TestDepthLimit(t *testing.T) {
	for depth, want := range map[int]error{MaxDepth: nil, MaxDepth + 1: ErrTooDeep} {
		data := []byte(strings.Repeat(`{"a":[`, depth/2) + strings.Repeat("[]", depth%2) + strings.Repeat("]}", depth/2))
		r := NewReader(data)
		walk(r, nil)
		if !errors.Is(Check(data), want) || !errors.Is(r.Finish(), want) {
			t.Errorf("depth %d: got %v and %v, want %v", depth, Check(data), r.Err(), want)
		}
	}
}

func TestErrorNamesThePlace(t *testing.T) {
	if got := Check([]byte(`{"a":[1,?]}`)).Error(); got != `unexpected character "?" at byte 8` {
		t.Error(got)
	}
}

func TestLookups(t *testing.T) {
	object := []byte(`{"n":[1, "two"], "\u0061":{"b":"x\ty"}, "n":2}`)
	for got, want := range map[string]string{
		String(Get(object, "a", "b")):                                      "x\ty",
		string(Get(object, "n")):                                           `[1, "two"]`,
		"missing" + string(Get(object, "n", "b")) + String(Get(nil, "a")):  "missing",
		fmt.Sprintf("%s", slices.Collect(Elements(Get(object, "n")))):      `[1 "two"]`,
		string(With(object, "n", []byte("0"))):                             `{"n":0,"a":{"b":"x\ty"}}`,
		string(With(object, "n", nil)):                                     `{"a":{"b":"x\ty"}}`,
		string(With(With(nil, "a", []byte("{}")), `"`, []byte(`"value"`))): `{"a":{},"\"":"value"}`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBreakSkipsTheRestOfAContainer(t *testing.T) {
	r := NewReader([]byte(`[{"a":1,"b":[2]},3]`))
	var last string
	for i := range r.Elements() {
		if i == 1 {
			last = string(r.Value())
			continue
		}
		for range r.Members() {
			break
		}
	}
	if err := r.Finish(); err != nil || last != "3" {
		t.Errorf("got %q, %v", last, err)
	}
}

func records() []byte {
	random, data := rand.New(rand.NewPCG(3, 4)), []byte("[")
	for len(data) < 1<<20 {
		data = fmt.Appendf(data, `{"id":%d,"name":"user %x","url":"https://api.example.com/users/%d","active":%t,"tags":["a","bc"],"bio":"%s"},`,
			random.IntN(1e7), random.Uint64()>>random.IntN(50), random.IntN(1e5), random.IntN(2) == 0, strings.Repeat("some words ", random.IntN(8)))
	}
	return append(data[:len(data)-1], ']')
}

func BenchmarkCheck(b *testing.B) {
	for name, data := range map[string][]byte{"records": records(), "records in a string": AppendString(nil, records())} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if err := Check(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkAppendEscapedCompact(b *testing.B) {
	var indented bytes.Buffer
	if err := json.Indent(&indented, records(), "", "  "); err != nil {
		b.Fatal(err)
	}
	for name, data := range map[string][]byte{"compact": records(), "indented": indented.Bytes()} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			var out []byte
			for b.Loop() {
				var err error
				out, err = AppendEscapedCompact(out[:0], data)
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
