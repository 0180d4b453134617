package jq

import (
	"os"
	"strings"
	"testing"
	"time"
)

func readLines(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// order.want is what jq 1.6 gives. After adding a filter, run this in testdata:
//
//	while IFS= read -r f; do jq -c "[$f]" order.input.json; done <order.filters >order.want
func TestKeyOrderIsThatOfJq(t *testing.T) {
	input := strings.Join(readLines(t, "testdata/order.input.json"), "")
	filters, want := readLines(t, "testdata/order.filters"), readLines(t, "testdata/order.want")
	if len(filters) != len(want) {
		t.Fatalf("%d filters have %d results", len(filters), len(want))
	}
	r := newRunner(t)
	for i, filter := range filters {
		out, err := run(t.Context(), r, "["+filter+"]", input)
		if err != nil || string(out.JSON) != want[i] {
			t.Errorf("%s\n got %s, %v\nwant %s", filter, out.JSON, err, want[i])
		}
	}
}

// Each step of these loops copies the object, and the old copies must be freed.
func TestKeepingOrderHoldsNoGarbage(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	r.timeLimit, r.MaxBytes = time.Minute, leastMaxBytes
	for filter, want := range map[string]string{
		`reduce range(1500; 0; -1) as $i ({}; .["k\($i)"] = $i) | [length, keys_unsorted[0, -1]]`:   `[1500,"k1500","k1"]`,
		`reduce range(1500; 0; -1) as $i ({}; . + {"k\($i)": $i}) | [length, keys_unsorted[0, -1]]`: `[1500,"k1500","k1"]`,
		`reduce range(20) as $i (0; {z: ("x" * 4e6), a: $i}) | keys_unsorted`:                       `["z","a"]`,
		`reduce range(80000) as $i (0; {z: $i, a: 1}, {y: 1, b: $i} | .c = 1)`:                      `{"y":1,"b":79999,"c":1}`,
	} {
		if out, err := run(t.Context(), r, filter, "0"); err != nil || string(out.JSON) != want {
			t.Errorf("%s gave %s, %v", filter, out.JSON, err)
		}
	}
}
