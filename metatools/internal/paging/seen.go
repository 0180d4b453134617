package paging

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// seen remembers hashes of the requests, pages and items so far, to notice one that comes again.
type seen struct {
	seed                   maphash.Seed
	requests, pages, items map[uint64]bool
	lastRequest            uint64
}

func newSeen() seen {
	return seen{seed: maphash.MakeSeed(), requests: map[uint64]bool{}, pages: map[uint64]bool{}, items: map[uint64]bool{}}
}

// addRequest reports whether a request is new, or is the last one again, as with a scroll id.
func (s *seen) addRequest(request Request) bool {
	hash := s.hash(request.Args, []byte(request.URL))
	isNew := !s.requests[hash] || hash == s.lastRequest
	s.requests[hash], s.lastRequest = true, hash
	return isNew
}

// addPage reports whether the page is new. Items that have ids are compared by those, since their other
// fields may change between two requests. A single id proves little, as a record's history has it on every
// page, so it counts only with trustsOneID.
func (s *seen) addPage(items []jsontext.Value, trustsOneID bool) bool {
	if len(items) == 0 {
		return true
	}
	var ids []jsontext.Value
	if key := idKey(items[0]); key != "" {
		ids = valuesAt(items, []string{key})
	}
	hasNewIDs := ids == nil || s.addHash(s.hash(ids...))
	if len(ids) > 1 || trustsOneID && ids != nil {
		return hasNewIDs
	}
	return s.addHash(s.hash(items...))
}

func (s *seen) addHash(page uint64) (isNew bool) {
	isNew = !s.pages[page]
	s.pages[page] = true
	return isNew
}

func (s *seen) hash(values ...jsontext.Value) uint64 {
	var hash maphash.Hash
	hash.SetSeed(s.seed)
	for _, value := range values {
		_, _ = hash.Write(value)
		_ = hash.WriteByte(',')
	}
	return hash.Sum64()
}

// addItems returns an item that an earlier page had, or nil. Only a record with an id counts, since a
// list may well hold the same number or line twice.
func (s *seen) addItems(items []jsontext.Value) jsontext.Value {
	var added []uint64
	for _, item := range items {
		if !hasID(item) {
			continue
		}
		hash := maphash.Bytes(s.seed, item)
		if s.items[hash] {
			return item
		}
		added = append(added, hash)
	}
	for _, hash := range added {
		s.items[hash] = true
	}
	return nil
}

// idKey returns the name of an item's own id, or "".
func idKey(item jsontext.Value) string {
	r := rawjson.NewReader(item)
	for name := range r.Members() {
		if isIDName(name) {
			return string(name)
		}
	}
	return ""
}

// isIDName is called for each member of each item, so it folds only a name that may be one.
func isIDName(name []byte) bool {
	const longest = len("__uuid__")
	return len(name) <= longest && bytes.ContainsAny(name, "dD") && slices.Contains(idNames, fold(string(name)))
}

// hasID also looks in the item's members, as Kubernetes has it in metadata.uid.
func hasID(item jsontext.Value) bool {
	r := rawjson.NewReader(item)
	for name := range r.Members() {
		if isIDName(name) {
			return true
		}
		for inner := range r.Members() {
			if string(inner) == "id" || string(inner) == "uid" {
				return true
			}
		}
	}
	return false
}

// valuesAt returns each item's value at keys, or nil unless all are different numbers or strings.
func valuesAt(items []jsontext.Value, keys []string) []jsontext.Value {
	values := make([]jsontext.Value, len(items))
	distinct := make(map[string]bool, len(items))
	for i, item := range items {
		values[i] = item
		if len(keys) > 0 {
			values[i] = rawjson.Get(item, keys...)
		}
		if k := kindOf(values[i]); k != kindText && k != kindNumber || distinct[string(values[i])] {
			return nil
		}
		distinct[string(values[i])] = true
	}
	return values
}
