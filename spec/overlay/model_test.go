package overlay_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"github.com/theory/jsonpath"
	"pgregory.net/rapid"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec/overlay"
)

// These tests compare our lazy walk and its index with the library's walk over decoded data.

func decode(data []byte) (value any) {
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	return value
}

func childPointer(at, name string) string {
	return at + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
}

// changed returns value with what is at the JSON pointers updated, or removed if update is nil.
func changed(value any, at string, pointers map[string]bool, update any) any {
	switch old := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, member := range old {
			if pointer := childPointer(at, name); update != nil || !pointers[pointer] {
				kept[name] = changed(member, pointer, pointers, update)
			}
		}
		value = kept
	case []any:
		kept := []any{}
		for i, element := range old {
			if pointer := childPointer(at, strconv.Itoa(i)); update != nil || !pointers[pointer] {
				kept = append(kept, changed(element, pointer, pointers, update))
			}
		}
		value = kept
	}
	if !pointers[at] {
		return value
	}
	switch value := value.(type) {
	case []any:
		return append(value, update)
	case map[string]any:
		members, _ := update.(map[string]any)
		maps.Copy(value, members)
		return value
	}
	return update
}

// checkUntouched checks that each value with no change in or around it keeps its bytes.
func checkUntouched(t rapid.TB, value jsontext.Value, at string, pointers []string, result []byte) {
	if !slices.ContainsFunc(pointers, func(pointer string) bool { return strings.HasPrefix(pointer+"/", at+"/") }) {
		if !bytes.Contains(result, value) {
			t.Fatalf("%s has lost %s", result, value)
		}
		return
	}
	if slices.Contains(pointers, at) {
		return
	}
	for name, member := range rawjson.Members(value) {
		checkUntouched(t, member, childPointer(at, name), pointers, result)
	}
	for i, element := range slices.Collect(rawjson.Elements(value)) {
		checkUntouched(t, element, childPointer(at, strconv.Itoa(i)), pointers, result)
	}
}

// compareWithLibrary applies each line to one document. A line is r, t or o, and a target. It removes
// the matches, or updates them with a text or an object.
func compareWithLibrary(t rapid.TB, document []byte, lines string) {
	d := overlay.NewDocument(rawjson.Members(document))
	for line := range strings.Lines(lines) {
		update := map[byte]string{'t': `"a"`, 'o': `{"a":"a"}`}[line[0]]
		change := `"remove":true`
		if update != "" {
			change = `"update":` + update
		}
		target := strings.TrimSpace(line[1:])
		path, pathErr := jsonpath.Parse(target)
		o, err := overlay.Parse(fmt.Appendf(nil, `{"overlay":"1.1.0","actions":[{"target":%s,%s}]}`, rawjson.AppendString(nil, target), change))
		if pathErr != nil || err != nil {
			if pathErr == nil && !strings.Contains(err.Error(), "the pattern") {
				t.Fatalf("the library takes %s, and we give %v", target, err)
			}
			continue
		}
		before := d.JSON()
		pointers := map[string]bool{}
		for _, found := range path.SelectLocated(decode(before)) {
			pointers[found.Path.Pointer()] = true
		}
		err = d.Apply(o)
		if isMiss := err != nil && strings.Contains(err.Error(), " matches nothing: "); isMiss != (len(pointers) == 0) {
			t.Fatalf("%s in %s gives %v, and the library selects %v", target, before, err, pointers)
		}
		after := d.JSON()
		if !json.Valid(after) {
			t.Fatalf("%s leaves %s", target, after)
		}
		if err != nil { // The kinds do not fit, and the document may be partly changed.
			continue
		}
		var value any
		if update != "" {
			value = decode([]byte(update))
		}
		if want := changed(decode(before), "", pointers, value); !cmp.Equal(decode(after), want) {
			t.Fatalf("%s turns %s into %s, want %v", line, before, after, want)
		}
		checkUntouched(t, before, "", slices.Collect(maps.Keys(pointers)), after)
	}
}

func generateValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case depth == 0 || kind == 0:
		return rapid.SampledFrom([]any{1.0, 2.0, "a", "@", true, nil}).Draw(t, "primitive")
	case kind == 1:
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return generateValue(t, depth-1) }), 0, 3).Draw(t, "array")
	default:
		return generateObject(t, depth)
	}
}

func generateObject(t *rapid.T, depth int) map[string]any {
	names := rapid.SampledFrom([]string{"a", "b", "$ref", `@["a"]`})
	return rapid.MapOfN(names, rapid.Custom(func(t *rapid.T) any { return generateValue(t, depth-1) }), 1, 4).Draw(t, "object")
}

func TestSelectsWhatTheLibraryDoes(t *testing.T) {
	segments := rapid.SampledFrom([]string{
		".a", ".b", ".*", "..a", "..*", "[0]", "[-1]", "[::2]", "['a',1]", "[?@.a]", "[?!@.a]", "[?@.a==1]", "[?@.a==@.b]", "[?@=='@']", "[?@>1]", "[?@.a==null]",
		"..[?@.a.b]", "[?@['$ref']]", "[?@.a==$.b]", "[?@.a[?@==2]]", "[?@.a[?@.b]]", "[?length(@)==2]", "[?length(@.a)>1]", "[?@['a','b']]", "[?@..b]", `[?@['@["a"]']]`,
		"[?@.a=='a']", "..[?(@.a=='a')]", "..[?@.a=='@' || @.b=='a']", "..[?@.a=='a' || !@.b]", "[?@.b && @.a=='a']", "[?@.a!='a']", "..[?match(@.a,'.')]", "[?search(@.a,@.b)]",
	})
	rapid.Check(t, func(t *rapid.T) {
		document, _ := json.MarshalIndent(generateObject(t, 5), "", " ")
		var lines strings.Builder
		for range 12 {
			lines.WriteString(rapid.SampledFrom([]string{"r", "t", "o", "o"}).Draw(t, "change"))
			lines.WriteString("$" + strings.Join(rapid.SliceOfN(segments, 1, 3).Draw(t, "segments"), "") + "\n")
		}
		compareWithLibrary(t, document, lines.String())
	})
}

func FuzzOverlay(f *testing.F) {
	const document = `{"a": {"b": [1.10, {"a": "x", "c": null}], "/p": {"a": "a\u0062"}}, "c": {"a": "y", "d": {}}}`
	f.Add(document, "o$..d\nt$..[?@.a=='x'].a\nr$..[?@.a=='a']")
	f.Add(document, "r$.a.b[?@>1]\nt$.*.b\no$.*['/p']\nr$..[?match(@.a,'[a-x].?') || search(@.a,$.c.a)]")
	f.Add(document, "o$..c\nr$.a.b[1:]\nr$..[?count(@.*)==2 && length(@.a)<2]\nt$..a")
	f.Fuzz(func(t *testing.T, document, lines string) {
		// Decoding loses repeated names, and the library's walk may take hours on a long input.
		_, isObject := decode([]byte(document)).(map[string]any)
		if !isObject || !jsontext.Value(document).IsValid() || len(document) > 300 || strings.Count(lines, "..") > 6 {
			t.Skip()
		}
		compareWithLibrary(t, []byte(document), lines)
	})
}
