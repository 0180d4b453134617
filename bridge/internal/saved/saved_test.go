package saved

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

func TestDefinitionsKeepTheirBytesAndACutFileIsRefused(t *testing.T) {
	values := []string{`9007199254740993`, `1.50e+3`, `"\u00e9\/<>"`, "\"é\xff\"", `{"b":1,"a":2,"a":3}`, `[]`, `null`, `"\ud800"`}
	random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "file.json")
	for range 100 {
		tools := []*catalog.Entry{}
		for i := range random.IntN(4) {
			definition := fmt.Appendf(nil, `{"inputSchema":%s,"name":"t%d"}`, values[random.IntN(len(values))], i)
			tools = append(tools, &catalog.Entry{Name: fmt.Sprint("t", i), Definition: catalog.Static(definition)})
		}
		record := Record{Lists: map[catalog.Kind][]*catalog.Entry{catalog.Tools: tools}}
		record.History.Update(tools, time.Now())
		data, err := record.Encode()
		if err != nil {
			t.Fatal(err)
		}
		read := func(data []byte) (*Record, error) {
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
			return Read(path)
		}
		got, err := read(data)
		if err != nil || len(got.Lists) != 1 || len(got.Lists[catalog.Tools]) != len(tools) {
			t.Fatalf("%s gives %v, %v", data, got, err)
		}
		for i, entry := range got.Lists[catalog.Tools] {
			if entry.Name != tools[i].Name || string(entry.Definition()) != string(tools[i].Definition()) {
				t.Errorf("got %s, want %s", entry.Definition(), tools[i].Definition())
			}
		}
		added := &catalog.Entry{Name: "added", Definition: catalog.Static([]byte(`{"name":"added"}`))}
		if changes := got.History.Update(append(tools, added), time.Now()); len(changes) != 1 {
			t.Errorf("%s: one more tool gives the changes %v", data, changes)
		}
		if _, err := read(data[:random.IntN(len(data))]); err == nil {
			t.Errorf("a part of %s was accepted", data)
		}
	}
}

// A damaged file is refused, or its definitions are fit to be sent, and it can be updated and saved again.
func FuzzDamagedFile(f *testing.F) {
	f.Add([]byte(`{"version":1,"listedAt":"2027-01-01T00:00:00Z","lists":{"tool":[{"name":"a",
		"inputSchema":{"n":1.50}}],"resource":[{"uri":"a://b"}]},"history":{"known":{"a":{"schema":"x"}},"changes":[{"tool":"a","change":"added"}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := decode(data)
		if err != nil {
			return
		}
		for _, entries := range record.Lists {
			for _, entry := range entries {
				if text := entry.Definition(); text.Kind() != '{' || !json.Valid(text) || bytes.ContainsAny(text, "\r\n") {
					t.Fatalf("a definition is %q", text)
				}
			}
		}
		tools := record.Lists[catalog.Tools]
		record.History.Update(tools, time.Now())
		record.ListedAt = time.Now()
		saved, err := record.Encode()
		if err == nil {
			record, err = decode(saved)
		}
		if err != nil || len(record.History.Update(tools, time.Now())) > 0 {
			t.Fatalf("saved again, it is %s: %v", saved, err)
		}
	})
}
