package jq

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

// newRunner returns a Runner whose workers end with the test.
func newRunner(t testing.TB) *Runner {
	r := &Runner{}
	t.Cleanup(r.Close)
	return r
}

func run(ctx context.Context, r *Runner, filter, input string) (Output, error) {
	f, err := Compile(filter)
	if err != nil {
		return Output{}, err
	}
	return r.Run(ctx, f, []byte(input))
}

func TestOutput(t *testing.T) {
	t.Setenv("SECRET", "canary")
	r := newRunner(t)
	for _, c := range []struct{ filter, input, json, source string }{
		{`map(.id)`, `[{"id":9007199254740993},{"id":1.10},{"id":1e999}]`, `[9007199254740993,1.10,1e999]`, `map(.id)`},
		{`.id + 1`, `{"id":123456789012345678901234567890}`, `123456789012345678901234567891`, `.id + 1`},
		{`.[0]`, `[ {"z": 1, "a": {"y": 2, "b": 3}} ]`, `{"z":1,"a":{"y":2,"b":3}}`, `.[0]`},
		{`.a.y = 0`, `{"z":{"y":2,"b":3},"a":{"y":2,"b":3}}`, `{"z":{"y":2,"b":3},"a":{"y":0,"b":3}}`, `.a.y = 0`},
		{`del(.a.b), .a.c += 1, .`, `{"a":{"c":1,"b":2}}`, `[{"a":{"c":1}},{"a":{"c":2,"b":2}},{"a":{"c":1,"b":2}}]`, `[del(.a.b), .a.c += 1, .]`},
		{`add, .[0]`, `[{"b":1},{"a":2}]`, `[{"b":1,"a":2},{"b":1}]`, `[add, .[0]]`},
		{`.[] # each`, `[1,2]`, `[1,2]`, `[.[]]`},
		{`[., {b: 1, a: 2} | keys_unsorted]`, `{"z":1,"a":2,"z":3}`, `[["z","a"],["b","a"]]`, `[., {b: 1, a: 2} | keys_unsorted]`},
		{`pick(.z, .a), add({y: 1}, {b: 2})`, `{"a":1,"m":2,"z":3}`, `[{"z":3,"a":1},{"y":1,"b":2}]`, `[pick(.z, .a), add({y: 1}, {b: 2})]`},
		{`.[] |= select(. != 2)`, `{"z":1,"m":2,"a":3}`, `{"z":1,"a":3}`, `.[] |= select(. != 2)`},
		{`delpaths([["a"], ["a", "b"]])`, `{"z":1,"a":2,"m":3}`, `{"z":1,"m":3}`, `delpaths([["a"], ["a", "b"]])`},
		{`empty`, `1`, `[]`, `[empty]`},
		{`1, halt, 2`, `0`, `1`, `1, halt, 2`},
		{`.[1:]`, "\"é😀\xff\\n\"", `"😀` + "\uFFFD" + `\n"`, `.[1:]`},
		{`[env, $ENV]`, `0`, `[{},{}]`, `[env, $ENV]`},
		{`[nan, true, null, 1/4]`, `0`, `[null,true,null,0.25]`, `[nan, true, null, 1/4]`},
	} {
		out, err := run(t.Context(), r, c.filter, c.input)
		if err != nil || string(out.JSON) != c.json || out.Source != c.source {
			t.Errorf("%s gave %s from %q, %v; want %s from %q", c.filter, out.JSON, out.Source, err, c.json, c.source)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	for filter, want := range map[string]string{
		`map(.`:                    "at byte 5",
		`count`:                    "count/0",
		`input`:                    "not allowed",
		`import "a" as $a; $a`:     "cannot load module",
		`include "/etc/x"; .`:      "cannot load module",
		`def f: 1;`:                "missing query",
		padded(maxFilterBytes + 1): "limit",
	} {
		if _, err := Compile(filter); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%.30q) = %v, want %q", filter, err, want)
		}
	}
	if _, err := Compile(padded(maxFilterBytes)); err != nil {
		t.Error(err)
	}
}

func padded(length int) string { return "." + strings.Repeat(" ", length-1) }

func TestLimits(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	r.timeLimit = time.Minute // so that a slow machine meets the other limits first
	r.MaxBytes = 48 * mebibyte
	const halves = `reduce range(60) as $i ("x" * 1000; [., .])`
	for filter, want := range map[string]string{
		`"x" * 1e9 | length`:                           "memory limit",
		`reduce range(40) as $i ("x"; . + .) | length`: "memory limit",
		`reduce range(40) as $i ([0]; . + .) | length`: "memory limit",
		`[range(1e9)] | length`:                        "memory limit",
		`null | .[1e8] = 1 | until(false; .)`:          "memory limit",
		`def f: 1 + f; f`:                              "memory limit",
		halves + ` | tojson | length`:                  "memory limit",
		halves:                                         "output limit",
		`repeat("x" * 1000)`:                           "output limit",
		`"x" * (8 * 1024 * 1024 + 10)`:                 "output limit",
		`reduce range(501) as $i (0; [.])`:             "500 levels",
		`error("x" * 1e6)`:                             "error: xxx",
		`.a`:                                           "expected an object",
	} {
		if _, err := run(t.Context(), r, filter, "0"); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 500 {
			t.Errorf("%s: %.600v, want %q", filter, err, want)
		}
	}
	for _, filter := range []string{`"x" * (8 * 1024 * 1024 - 10)`, `reduce range(500) as $i (0; [.])`, `[range(20) | "x" * 5e6 | utf8bytelength]`} {
		if _, err := run(t.Context(), r, filter, "0"); err != nil {
			t.Errorf("%s is under the limits: %v", filter, err)
		}
	}
}

func TestAFilterMayTakeMoreMemoryThanUsual(t *testing.T) {
	r := newRunner(t)
	// The loop gives the worker time to notice.
	if _, err := run(t.Context(), r, `"x" * 7e7 | [range(1e5) as $i | utf8bytelength][0]`, "0"); err != nil {
		t.Error(err)
	}
	const want = "memory limit of 128 MiB; build smaller values"
	if _, err := run(t.Context(), r, `"x" * 1e9 | length`, "0"); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestTimeLimit(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	r.timeLimit = 100 * time.Millisecond
	for _, filter := range []string{`until(false; .)`, `reduce range(60) as $i (0; [., .]) | . == .`} {
		if _, err := run(t.Context(), r, filter, "0"); err == nil || !strings.Contains(err.Error(), "time limit") {
			t.Errorf("%s: %v", filter, err)
		}
	}
}

func TestEndlessFilterSparesOthers(t *testing.T) {
	r := newRunner(t)
	r.timeLimit = time.Minute
	ctx, cancel := context.WithCancel(t.Context())
	var endless, others sync.WaitGroup
	endless.Go(func() {
		if _, err := run(ctx, r, `until(false; .)`, "0"); !errors.Is(err, context.Canceled) {
			t.Errorf("the endless filter ended with %v", err)
		}
	})
	for i := range 50 {
		others.Go(func() {
			if out, err := run(t.Context(), r, `.n`, fmt.Sprintf(`{"n":%d}`, i)); err != nil || string(out.JSON) != fmt.Sprint(i) {
				t.Errorf("call %d got %s, %v", i, out.JSON, err)
			}
		})
	}
	others.Wait()
	cancel()
	endless.Wait()
}

func TestMaxBytesBoundsAFilter(t *testing.T) {
	r := newRunner(t)
	r.timeLimit, r.MaxBytes, r.MaxBytesName = time.Minute, 40*mebibyte, "the setting"
	const want = "40 MiB; build smaller values or ask for a smaller reply, or raise the setting"
	if _, err := run(t.Context(), r, `"x" * 1e8 | length`, "0"); err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestLargeReplyIsWithinTheLimits(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	r.timeLimit = time.Minute
	input := "[" + strings.Repeat(`0,`, 1<<20) + "0]"
	if out, err := run(t.Context(), r, `map(.) | length`, input); err != nil || string(out.JSON) != fmt.Sprint(1<<20+1) {
		t.Errorf("got %s, %v", out.JSON, err)
	}
	if _, err := run(t.Context(), r, `[range(1e5)] | length`, "0"); err != nil {
		t.Errorf("the next filter was charged for the last: %v", err)
	}
}
