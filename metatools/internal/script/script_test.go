package script

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// echo gives each tool's arguments back, but for the tool "fail".
func echo(_ context.Context, req Request) Response {
	if req.Name == "fail" {
		return Response{Error: "fail failed", Status: 404, Value: []byte(`{"why":"gone"}`)}
	}
	return Response{Value: req.Args}
}

func newRunner(t testing.TB) *Runner {
	r := NewRunner()
	t.Cleanup(r.Close)
	return r
}

func TestValues(t *testing.T) {
	r := newRunner(t)
	for code, want := range map[string]string{
		`const n: number = await call<{n: number}>("t", {n: 1}).then(r => r.n); return n`:                                                                            `1`,
		`const r = await call("t", {id: 9007199254740993n}); return [typeof r.id, r.id + 1n]`:                                                                        `["bigint",9007199254740994]`,
		`return JSON.stringify(JSON.parse('{"id":12345678901234567890123}'))`:                                                                                        `"{\"id\":12345678901234567890123}"`,
		`return JSON.parse('{"a":[12345678901234567890,1],"b":2}', (k, v) => k === "b" ? undefined : v === 1 ? k : v)`:                                               `{"a":[12345678901234567890,"1"]}`,
		"#!/usr/bin/env -S duckfly-mcp run\r\nreturn `a\r\nb`":                                                                                                       `"a\nb"`,
		`const [r] = await Promise.all([Promise.race([call("t", {}), sleep(1e6)]), sleep(0)]); return [r, await call("t", {n: 1})]`:                                  `[{},{"n":1}]`,
		`return Object.keys(await call("t", JSON.parse('{"z":1,"__proto__":2,"a":3}')))`:                                                                             `["z","__proto__","a"]`,
		`try { await call("fail") } catch (e) { return [e instanceof Error, e.status, e.body.why] }`:                                                                 `[true,404,"gone"]`,
		`return (await Promise.allSettled([call("fail"), call("t", {})])).map(r => r.status)`:                                                                        `["rejected","fulfilled"]`,
		`async function* two() { yield 1; yield await 2 } return Array.fromAsync(two(), n => n * 2)`:                                                                 `[2,4]`,
		`return {m: new Map([["a", new Set([1])]]), k: new Map([[1, 2]]).keys(), d: new Date(0)}`:                                                                    `{"m":{"a":[1]},"k":[1],"d":"1970-01-01T00:00:00.000Z"}`,
		`const u = new URL("https://h/p?a=1"); u.searchParams.set("b", "x y"); return u.href`:                                                                        `"https://h/p?a=1&b=x+y"`,
		`return [btoa("a\xff"), atob("Yf8="), new TextDecoder().decode(new TextEncoder().encode("é😀"))]`:                                                             `["Yf8=","aÿ","é😀"]`,
		`const a = {n: [1n]}; a.a = a; const b = structuredClone(a); return [b.a === b, b.n !== a.n, b.n]`:                                                           `[true,true,[1]]`,
		`return /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(crypto.randomUUID())`:                                                   `true`,
		`const o = []; setTimeout(() => o.push(2), 2); clearTimeout(setTimeout(() => o.push(0))); setTimeout(n => o.push(n), 0, 1); await sleep(3); return o.sort()`: `[1,2]`,
		`return ["fetch", "require", "process", "Deno"].filter(name => name in globalThis) // a last comment`:                                                        `[]`,
	} {
		if got := r.Run(t.Context(), code, echo); got.Error != nil || string(got.Value) != want {
			t.Errorf("%s\n got %s %+v\nwant %s", code, got.Value, got.Error, want)
		}
	}
}

// The expected values are those that Node.js gives.
func TestURLs(t *testing.T) {
	const code = `
const u = new URL("../b c?x=1&y=a%20b+c&x=%E2%82%AC#top", "HTTPS://me:pw@Example.com:8443/v1/a/");
const before = [u.href, u.origin, u.pathname, u.searchParams.getAll("x"), u.searchParams.get("y"), u.searchParams.get("z")];
const params = u.searchParams;
params.set("x", "&=!"); params.delete("y"); params.append("a", 2);
u.port = 443; u.pathname = "p?"; u.hash = "";
return [before, u, Object.fromEntries(params), URL.canParse("/relative"), new URL("http://[::1]:80").href, String(new URLSearchParams({q: "a b", n: 1}))]`
	const want = `[["https://me:pw@example.com:8443/v1/b%20c?x=1&y=a%20b+c&x=%E2%82%AC#top","https://example.com:8443","/v1/b%20c",["1","€"],"a b c",null],` +
		`"https://me:pw@example.com/p%3F?x=%26%3D%21&a=2",{"x":"&=!","a":"2"},false,"http://[::1]/","q=a+b&n=1"]`
	if got := newRunner(t).Run(t.Context(), code, echo); string(got.Value) != want {
		t.Errorf("got %s %+v", got.Value, got.Error)
	}
}

func TestErrorsNameTheLineAndTheFix(t *testing.T) {
	r := newRunner(t)
	for _, c := range []struct {
		code    string
		line    int
		message string
	}{
		{"const a = 1;\nconst b = ;", 2, "SyntaxError"},
		{"if (true) {\n  return 1", 2, "not closed"},
		{"const a = 1\rconst b = 2\rreturn a.b.c\r", 3, "TypeError"},
		{"```js\nreturn 1\n```", 0, "Markdown"},
		{"import fs from 'fs'", 1, "no modules"},
		{"interface A {\n  a: 1\n}\n\nconst a = await call('t', {});\r\nreturn a.b.c", 6, "TypeError"},
		{"async function* g() { yield 1 }\nfor await (const n of g()) {\n  n.a.b\n}", 3, "TypeError"},
		{"await sleep(0)\nawait Promise.all([1].map(n =>\n  call('fail')))", 3, "fail failed"},
		{"\ncall('fail')\nreturn 'not awaited'", 2, "fail failed"},
		{"\nawait fetch('http://127.0.0.1:9')", 2, "no network"},
		{"\ncall('t', {}).map(x => x)", 2, "awaited"},
		{"\nawait call('t', {id: 9007199254740993})", 2, "use a BigInt"},
		{"\nawait call('t', {n: 1 * undefined})", 2, `"n" is NaN`},
		{"\nawait call('t', {user: call('t')})", 2, `"user" is a Promise`},
		{"\nawait call('t', [1])", 2, "must be an object"},
		{"\nawait call({tool: 't'})", 2, "must be a string"},
		{"const f = () =>\n  1 + f()\nf()", 2, "endless recursion"},
		{"setTimeout(() => {\n  throw new RangeError('late') })\nawait sleep(60000)", 2, "RangeError: late"},
		{"throw {code: 7}", 0, `{"code":7}`},
		{"return [call('t')]", 0, "Promise.all"},
		{"await new Promise(() => {})", 0, "nothing can settle"},
		{"\nfor (;;) call('t')", 2, "limit of 10000 calls"},
		{"\nfor (;;) try { await call('fail') } catch {}", 2, "limit of 10000 calls"},
		{strings.Repeat(" ", MaxCodeBytes+1), 0, "the limit is"},
	} {
		got := r.Run(t.Context(), c.code, echo).Error
		if got == nil || got.Line != c.line || !strings.Contains(got.Message, c.message) {
			t.Errorf("%.100q\n got %+v\nwant line %d, %s", c.code, got, c.line, c.message)
		}
	}
}

func TestAMisreadReplyComesWithItsShape(t *testing.T) {
	r := newRunner(t)
	const get = `const r = await call("list", {data: [{id: 1}]}); `
	for code, want := range map[string]string{
		get + `return r.map(x => x.id)`:       `{"list":{"data":[{"id":"number"}]}}`,
		get + `return r.data.map(x => x.uid)`: `{"list":{"data":[{"id":"number"}]}}`,
		get + `return r.data.map(x => x.id)`:  ``,
		get + `return r.items`:                `{"list":{"data":[{"id":"number"}]}}`,
		get:                                   ``,
	} {
		if got := r.Run(t.Context(), code, echo); string(got.Shapes) != want {
			t.Errorf("%s: got %s", code, got.Shapes)
		}
	}
}

func TestAnErrorsBodyIsLeftOutIfItsMessageQuotesIt(t *testing.T) {
	r := newRunner(t)
	for body, want := range map[string]string{`"locked"`: ``, `"locked by ada"`: `"locked by ada"`, `{"code":7}`: `{"code":7}`} {
		got := r.Run(t.Context(), `await call("put")`, func(context.Context, Request) Response {
			return Response{Error: "put failed: locked", Value: []byte(body)}
		})
		if got.Error == nil || string(got.Error.Body) != want {
			t.Errorf("%s: got %+v", body, got.Error)
		}
	}
}

func TestAScriptPastALimitIsStoppedAndTheNextRuns(t *testing.T) {
	for code, want := range map[string]string{
		"for (;;) {}":                            "of CPU",
		"for (;;) try { for (;;) {} } catch {}":  "of CPU",
		"for (;;) await null":                    "of CPU",
		`/^(a+)+\1$/.test("a".repeat(99) + "!")`: "of CPU",
		`"x".repeat(2 ** 29).repeat(2)`:          "memory limit",
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			r := newRunner(t)
			if want == "of CPU" {
				r.cpu = 200 * time.Millisecond
			}
			got := r.Run(t.Context(), `console.log("before", {n: 1n}); `+code, echo)
			if got.Error == nil || !strings.Contains(got.Error.Message, want) || fmt.Sprint(got.Logs) != `[before {"n":1}]` {
				t.Errorf("got %+v, logs %q", got.Error, got.Logs)
			}
			r.cpu = defaultCPU
			if next := r.Run(t.Context(), "return 1", echo); string(next.Value) != "1" {
				t.Errorf("the next script: %+v", next.Error)
			}
		})
	}
}

func TestCancellingStopsAScriptAndWaitsForTheHost(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	var returned atomic.Bool
	got := newRunner(t).Run(ctx, `await call("t")`, func(ctx context.Context, _ Request) Response {
		cancel(errors.New("given up"))
		<-ctx.Done()
		returned.Store(true)
		return Response{}
	})
	if got.Error == nil || got.Error.Message != "given up" || !returned.Load() {
		t.Errorf("got %+v; the host had returned: %t", got.Error, returned.Load())
	}
}

func TestEightCallsRunAtOnceAndAFailureSendsNoMore(t *testing.T) {
	r := newRunner(t)
	var calls atomic.Int64
	var allArrived sync.WaitGroup
	allArrived.Add(MaxParallelCalls)
	got := r.Run(t.Context(), `await Promise.all(Array.from({length: 50}, (_, i) => call(i ? "t" : "fail")))`, func(ctx context.Context, req Request) Response {
		calls.Add(1)
		allArrived.Done() // a ninth call would panic
		allArrived.Wait()
		if req.Name != "fail" {
			<-ctx.Done()
		}
		return echo(ctx, req)
	})
	if calls.Load() != MaxParallelCalls || got.Error.Status != 404 || !strings.Contains(fmt.Sprint(got.Notes), "42 more calls") {
		t.Errorf("%d calls, %+v", calls.Load(), got)
	}

	calls.Store(0)
	got = r.Run(t.Context(), `[1, 2].forEach(async () => { await call("t"); await call("t") }); return 1`, func(ctx context.Context, req Request) Response {
		calls.Add(1)
		return echo(ctx, req)
	})
	if calls.Load() != 4 || got.Error != nil {
		t.Errorf("calls that are not awaited: %d were made, %+v", calls.Load(), got.Error)
	}
}

func TestScriptsShareNothingAndReadNoFile(t *testing.T) {
	r := newRunner(t)
	r.Run(t.Context(), `globalThis.left = 1; Object.prototype.left = 1; JSON.parse = null`, echo)
	if got := r.Run(t.Context(), `return [typeof left, typeof {}.left, JSON.parse("1")]`, echo); string(got.Value) != `["undefined","undefined",1]` {
		t.Errorf("got %s %+v", got.Value, got.Error)
	}
	// goja would read this file as a source map, and fail on it.
	path := filepath.Join(t.TempDir(), "map")
	if err := os.WriteFile(path, []byte("not a source map"), 0o600); err != nil {
		t.Fatal(err)
	}
	comment := "\n//# sourceMappingURL=" + filepath.ToSlash(path)
	if got := r.Run(t.Context(), fmt.Sprintf("return eval(%q) + Function(%q)()%s", "1"+comment, "return 1"+comment, comment), echo); string(got.Value) != "2" {
		t.Errorf("got %s %+v", got.Value, got.Error)
	}
}

// FuzzCode checks that no code breaks the conversation with the worker.
func FuzzCode(f *testing.F) {
	f.Add(`return await call("t", {a: [1n, "\ud800"]})`)
	f.Add(`}); (() => {`)
	f.Add(`throw new Proxy(new Error(), {get() { throw 1 }})`)
	f.Add(`Object.prototype.toJSON = () => undefined; await call("t", {}); null.a`)
	r := newRunner(f)
	r.cpu = time.Second
	f.Fuzz(func(t *testing.T, code string) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		got := r.Run(ctx, code, echo)
		if rawjson.Check(rawjson.Marshal(got)) != nil || got.Error != nil && strings.Contains(got.Error.Message, "worker") {
			t.Fatalf("%+v", got.Error)
		}
	})
}
