package jq

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/itchyny/gojq"

	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// In these forms, K stands for a key, F for a filter and V for a JSON value.
var (
	leafFilters = strings.Split(`. ; . ; .K ; .K ; .K? ; .K.K? ; ."K" ; .["K"] ; .[] ; .[] ; .[]? ; .[0] ; .[-1]? ; .[1:] ; .. ; $v ; $v ; `+
		`1 ; "K" ; null ; [] ; {} ; {K} ; {K, "K"} ; {$v} ; {"\("K")"} ; {a: 1} ; length ; keys ; keys[0] ; keys_unsorted ; has("K") ; has(0) ; `+
		`type ; not ; empty ; values ; nulls ; booleans ; numbers ; strings ; arrays ; objects ; iterables ; scalars ; first ; last ; reverse ; `+
		`flatten ; any ; all ; to_entries ; tojson ; tostring ; add ; sort ; unique ; min ; max ; paths ; tostream ; error ; join(",") ; `+
		`contains($v) ; IN($v) ; . == $v ; (. += $v) ; (. *= $v) ; `+
		`@json ; @base64 ; @urid ; @csv ; (tojson | fromjson) ; del(.K) ; del(.K, .K) ; del(.[]?) ; del(.K.K?) ; nth("K") ; getpath(["K"])`, " ; ")
	nestedFilters = strings.Split(`F | F ; F | F ; F | F ; F | F ; .[]? | F ; .[]? | F ; (F, F) ; [F] ; [F] ; (F)? ; (F // F) ; (F and F) ; (F or F) ; -(F) ; `+
		`(F) == (F) ; (F) != (F) ; (F) < (F) ; (F) >= (F) ; (F) > 1 ; (F) + (F) ; [F] + [F] ; [F] - [F] ; (F) * (F) ; `+
		`(.K = (F)) ; (.K |= (F)) ; (.[]? |= (F)) ; (.K += (F)) ; (.K *= (F)) ; (.K //= (F)) ; {K: (F), K: (F)} ; {(F | tostring): 1, K} ; "\(F)" ; @urid "\(F)" ; `+
		`.[F]? ; select(F) ; select(F)[]? ; map(F) ; first(F) ; last(F) ; limit(2;F) ; any(F) ; all(F) ; any(F;F) ; has(F) ; del(F) ; path(F) ; `+
		`sort_by(F) ; group_by(F) ; unique_by(F) ; min_by(F) ; max_by(F) ; contains(F) ; index(F) ; IN(F) ; with_entries(F) ; map_values(F) ; pick(F) ; `+
		`if F then F else F end ; (try (F) catch .) ; ((F) as $v | F) ; (. as {K: $v} | F) ; (. as {$K} | [$a, $b, $c]) ; (. as {(F): $v} | $v) ; `+
		`(. as [$v] ?// $v | F) ; reduce (F) as $v (F;F) ; foreach (F) as $v (F;F) ; (def select(f): f;select(F))`, " ; ")
	leafValues   = []string{`0`, `1`, `-7`, `1.50`, `null`, `true`, `"a"`, `"b"`, `"\u0063"`, `{}`, `[]`}
	nestedValues = []string{`{"K":V}`, `{"K":V,"K":V}`, `{"K":V, "\u0061":V, "K":V}`, `{"K":V,"K":V,"z":V}`, `[V]`, `[V,V,V]`, `[{"a":1,"z":V},{"a":1,"z":V}]`}
	placeholder  = regexp.MustCompile(`\b[KFV]\b`)
)

// expand fills in a form at random, with forms that nest at most depth further.
func expand(random *rand.Rand, form string, depth int) string {
	return placeholder.ReplaceAllStringFunc(form, func(kind string) string {
		choices, nested := []string{"a", "b", "c"}, []string(nil)
		switch kind {
		case "F":
			choices, nested = leafFilters, nestedFilters
		case "V":
			choices, nested = leafValues, nestedValues
		}
		if nested != nil && depth > 0 && random.IntN(5) > 0 {
			choices = nested
		}
		return expand(random, choices[random.IntN(len(choices))], depth-1)
	})
}

// checkAgainstWholeInput compares the usual run of a filter with one that reads all of its input first.
func checkAgainstWholeInput(t *testing.T, filter, input string) (gaveValues bool) {
	t.Helper()
	got, want := evaluate(filter, []byte(input)), reply(collect(filter, []byte(input), false))
	if got.Kind != want.Kind || string(got.Payload) != string(want.Payload) {
		t.Fatalf("%s on %s\n got %s\nwant %s", filter, input, got.Payload, want.Payload)
	}
	return got.Kind != kindFailure && string(got.Payload) != "[]"
}

func checkSeed(t *testing.T, seed uint64) (gaveValues bool) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	filter := expand(random, "(.[0], .[1]) as $v | null as $a | null as $b | null as $c | .[2:][] | (F)"+[]string{"", "?", "?"}[seed%3], 1+int(seed%4)/2)
	return checkAgainstWholeInput(t, filter, expand(random, `[V,{"a":1,"z":0},{"a":1,"z":V},V,[V,V],{"K":V,"K":V}]`, 2))
}

func TestReadingPartlyChangesNoResult(t *testing.T) {
	t.Parallel()
	const runs = 4000
	gaveValues := 0
	for seed := range uint64(runs) {
		if checkSeed(t, seed) {
			gaveValues++
		}
	}
	if gaveValues < runs/2 {
		t.Errorf("only %d of %d filters gave a value", gaveValues, runs)
	}
}

func FuzzReadingPartly(f *testing.F) {
	f.Add(uint64(1) << 40)
	f.Fuzz(func(t *testing.T, seed uint64) { checkSeed(t, seed) })
}

func TestReadingPartlyEndsOnValuesThatShareTheirHalves(t *testing.T) {
	const input = `{"a":{"z":1},"b":{"z":2},"c":{"y":{"z":3}}}`
	checkAgainstWholeInput(t, `.a as $a | [reduce range(60) as $i ($a; [., .]) < [0], .a == .b, (.c | length, tojson)]`, input)
}

func TestUsualFiltersBuildOnlyWhatTheyName(t *testing.T) {
	const input = `{"items":[{"id":1,"state":"open","user":{"login":"ada"}}],"links":{"next":null}}`
	for _, filter := range []string{
		`.items | map({id, state})`,
		`[.items[] | select(.state == "open" and has("id"))]`,
		`.items | length`,
		`.items | sort_by(-.id)[:10] | group_by(.state) | map(length)`,
		`.items[] | "\(.id): \(.state | ascii_upcase)"`,
	} {
		query, _ := gojq.Parse(filter)
		names := readPartly(query)
		keepKeyOrder(query)
		orders := newOrderTable()
		code, _ := gojq.Compile(query, orders.functions()...)
		root, _ := orders.decoder.readInput([]byte(input), names)
		result, _ := code.Run(root).Next()
		if built := len(orders.decoder.objects); built != 2 {
			t.Errorf("%s gave %v, and built %d objects of the input", filter, result, built)
		}
	}
}

// The second filter of each pair takes the general way, as its paths have two steps.
func TestDeletingKeysGivesWhatTheGeneralWayDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		paths, input := expand(random, ".K, .K", 0), []byte(expand(random, `{"K":V,"z":V,"K":V,"K":V}`, 1))
		const show = ` | tojson, keys_unsorted`
		var replies [2]worker.Frame
		for i, form := range []string{`del(%s)`, `[.] | del(.[0] | (%s)) | .[0]`} {
			replies[i] = evaluate(fmt.Sprintf(form, paths)+show, input)
		}
		if got, want := string(replies[0].Payload), string(replies[1].Payload); got != want || replies[0].Kind == kindFailure {
			t.Fatalf("del(%s) on %s gave %s, want %s", paths, input, got, want)
		}
	}
}
