package metatools

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// oneChild is a bridge whose every tool gives the same result.
type oneChild struct {
	catalog.Live
	catalog.Servers
	entry *catalog.Entry
}

func (c oneChild) FindTool(context.Context, string, string) (*catalog.Entry, error) {
	return c.entry, nil
}

func (c oneChild) Find(context.Context, catalog.Kind, string) (*catalog.Entry, error) {
	return c.entry, nil
}

func (oneChild) Confirm(_ context.Context, tool *catalog.Entry) (*catalog.Entry, error) {
	return tool, nil
}

// oneChildBridge has one tool, which writes.
func oneChildBridge(t *testing.T, budget int, result func() catalog.Result) finderClient {
	entry := &catalog.Entry{Tool: catalog.ParseTool([]byte(`{"name":"b"}`)), Handle: func(context.Context, *catalog.Request) (catalog.Result, error) {
		return result(), nil
	}}
	tools := catalog.New(catalog.Contents{}, oneChild{entry: entry})
	layer := Attach(tools, Options{MaxResultBytes: budget})
	t.Cleanup(layer.Close)
	if layer.servers == nil {
		t.Fatal("oneChild is not taken for a bridge")
	}
	return finderClient{t, tools, layer}
}

// FuzzExecute checks that any arguments and any result of a child give a result that clients can read.
func FuzzExecute(f *testing.F) {
	f.Add(`{"operations":[{"server":"a\"","tool":"b","args":"{ }"}]}`, `{"content":[{"type":"image","mimeType":"x","data":""}, 1]}`, 100)
	f.Add(`{"server":"a","operations":"[{\"tool\":\"\\ud800\"}]","stopOnError":"false"}`, `{ "n" : 1e999 }`, 1)
	f.Add(`{"tool":"b"}`, `{"content":[{"text":"[1"},{"resource":{"blob":"AAAA"}},{"data":3}],"structuredContent":[],"_meta":{ }}`, 20)
	f.Fuzz(func(t *testing.T, arguments, result string, budget int) {
		if rawjson.Check([]byte(arguments)) != nil || rawjson.Check([]byte(result)) != nil || result[0] != '{' {
			return
		}
		c := oneChildBridge(t, budget, func() catalog.Result { return catalog.Result{JSON: jsonrpc.OneLine([]byte(result))} })
		got, err := c.Call(t.Context(), catalog.Tools, &catalog.Request{Name: "bridge__execute", Arguments: []byte(arguments)})
		if err != nil || !json.Valid(got.JSON) || !rawjson.IsObject(got.JSON) {
			t.Fatalf("%v: %s", err, got.JSON)
		}
	})
}

// FuzzKeptReply checks that a write's reply, from an API or a child, keeps to the budget and loses nothing: it is
// either given whole, or cut and kept whole.
func FuzzKeptReply(f *testing.F) {
	f.Add("[\n", ` {"id": 9007199254740993, "name": "a\u0041"},`, "0]", uint16(200), false)
	f.Add(`{"total":1,"log":"`, `a line\n`, `"}`, uint16(900), true)
	f.Add("<html>", "\"\x01é", "", uint16(1500), false)
	f.Add("[", "1,", "]", uint16(3), true)
	f.Fuzz(func(t *testing.T, start, middle, end string, repeats uint16, isChild bool) {
		const budget = 2000
		body := strings.ToValidUTF8(start+strings.Repeat(middle, int(repeats)%2000)+end, "") // a source decodes its text
		c := oneChildBridge(t, budget, func() catalog.Result {
			if isChild {
				return catalog.Text([]byte(body))
			}
			return catalog.Result{Reply: &catalog.Reply{Head: []byte(`{"status":200}`), Status: 200, Body: []byte(body)}}
		})
		text, _ := c.call("bridge__execute", `{"server":"a","tool":"b"}`)
		if len(text) > budget {
			t.Fatalf("the result has %d bytes", len(text))
		}
		if isChild && text == body || body == "" {
			return
		}
		got, want := rawjson.Get([]byte(text), "body"), []byte(body)
		if rawjson.Get([]byte(text), "truncated") != nil {
			item, err := c.layer.keptItem(&catalog.Request{}, rawjson.String(rawjson.Get([]byte(text), "result")))
			if err != nil {
				t.Fatalf("%v: %s", err, text)
			}
			got = item.Data
		}
		if rawjson.Check(want) != nil {
			want = rawjson.AppendString(nil, body)
		}
		if !reflect.DeepEqual(decoded(t, got), decoded(t, want)) {
			t.Errorf("got %.300s", got)
		}
	})
}

// decoded keeps every digit.
func decoded(t *testing.T, value []byte) (result any) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.UseNumber()
	if err := decoder.Decode(&result); err != nil {
		t.Fatalf("%v: %.300s", err, value)
	}
	return result
}
