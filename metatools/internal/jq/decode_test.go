package jq

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

func decodePlainly(t *testing.T, text []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

// FuzzDecode compares our values with those of encoding/json, as gojq writes them. That keeps a number's text.
func FuzzDecode(f *testing.F) {
	f.Add(`{"a":{"b":[1,-0,0,1.10,1e2,9223372036854775807,9223372036854775808]},"b":"\ud83d\ude00\ud800\n","a":{"":{"a":null}}}`, "a")
	f.Add(` [ {"\u00e9":true, "é":false}, [], {} ] `, "é")
	f.Add(`{"a":1,"b":tru}`, "a")
	f.Fuzz(func(t *testing.T, input, name string) {
		var d decoder
		names := new(nameSet)
		names.add(name)
		value, err := d.readInput([]byte(input), names)
		if isJSON := rawjson.Check([]byte(input)) == nil; isJSON != (err == nil) {
			t.Fatalf("reading gave %v, and the input is JSON: %t", err, isJSON)
		}
		if err != nil || !utf8.ValidString(input) {
			return
		}
		d.completeWhole(value)
		got, _ := gojq.Marshal(value)
		want, _ := gojq.Marshal(decodePlainly(t, []byte(input)))
		if !bytes.Equal(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestAnIntActsAsItsText(t *testing.T) {
	const input = `[0,-0,1,-1,2.0,1e1,255,9007199254740993,9223372036854775807,-9223372036854775808,9223372036854775808]`
	for _, filter := range []string{
		`map(-., abs, length, tojson, tostring, floor, sqrt, tonumber, isnormal, @text, ([.] | @csv, join("")))`,
		`[.[] as $x | .[] | . + $x, . - $x, . * $x, (. / $x)?, (. % $x)?, . < $x, . == $x]`,
		`sort, unique, add, min, max, index(255), [.[.[:4][]]], .[.[2]:.[5]]`,
	} {
		query, _ := gojq.Parse("[" + filter + "]")
		plain, _ := query.Run(decodePlainly(t, []byte(input))).Next()
		want, _ := gojq.Marshal(plain)
		if got := evaluate("["+filter+"]", []byte(input)).Payload; !bytes.Equal(got, want) {
			t.Errorf("%s\n got %s\nwant %s", filter, got, want)
		}
	}
}
