package snapshot

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// table holds the parameters, bodies or responses that operations repeat, so
// that a snapshot grows as its document does. Each is decoded once, when used.
type table[T any] map[string]func() (T, error)

func scanTable[T any](r *rawjson.Reader) table[T] {
	t := table[T]{}
	for key := range r.Members() {
		raw := r.Value()
		t[string(key)] = sync.OnceValues(func() (T, error) { return decodePart[T](raw) })
	}
	return t
}

// get decodes a part, or finds it if it is a key.
func (t table[T]) get(raw jsontext.Value) (T, error) {
	if decode, found := t[rawjson.String(raw)]; found {
		return decode()
	}
	return decodePart[T](raw)
}

func (t table[T]) getAll(raws []jsontext.Value) (parts []T, err error) {
	parts = make([]T, len(raws))
	for i := 0; i < len(raws) && err == nil; i++ {
		parts[i], err = t.get(raws[i])
	}
	return parts, err
}

func decodePart[T any](raw jsontext.Value) (part T, err error) {
	err = json.Unmarshal(raw, &part, asWritten())
	return part, err
}

// tableBuilder builds a table. Its keys come from content, so that a diff stays small.
type tableBuilder struct {
	shared   map[string]jsontext.Value
	firstUse map[string]*jsontext.Value
	err      error
}

// put writes part to slot. If it was seen before, both slots get its key instead.
func (b *tableBuilder) put(slot *jsontext.Value, name string, part any) {
	if b.err != nil {
		return
	}
	if b.shared == nil {
		b.shared, b.firstUse = map[string]jsontext.Value{}, map[string]*jsontext.Value{}
	}
	*slot, b.err = json.Marshal(part, asWritten())
	sum := sha256.Sum256(*slot)
	key := fmt.Sprintf("%s %x", name, sum[:8])
	if first, repeated := b.firstUse[key]; repeated {
		b.shared[key], *slot = *slot, rawjson.AppendString(nil, key)
		*first = *slot
	} else {
		b.firstUse[key] = slot
	}
}
