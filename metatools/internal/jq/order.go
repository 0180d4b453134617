package jq

import (
	"maps"
	"reflect"
	"slices"
	"time"
	"unsafe"
	"weak"

	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// object is how gojq holds a JSON object. gojq never changes one that a filter can still see.
type object = map[string]any

func address(o object) unsafe.Pointer { return reflect.ValueOf(o).UnsafePointer() }

const (
	// minSweepInterval is the least number of recorded keys between two sweeps of orderTable.built.
	minSweepInterval = 1 << 16
	// memoryCheckInterval is too short for a filter to fill a megabyte.
	memoryCheckInterval = 200 * time.Microsecond
)

// orderTable knows the order of each object's keys, which a Go map does not keep. It finds an
// object by the address of its map. The keys of an object that it does not know are sorted.
type orderTable struct {
	// decoder has the objects that were read from JSON.
	decoder decoder
	// held has the objects that the filter made while memory was plentiful, which is all of them for
	// most filters. It keeps them alive, which is far cheaper than a weak pointer to each. It is nil
	// once memory has run short.
	held map[unsafe.Pointer]*keyOrder
	// memoryChecked is when that was last looked at.
	memoryChecked time.Time
	// built has the objects that the filter made from then on. It does not keep them alive, because a
	// loop may make millions that are garbage at once.
	built map[uintptr]builtObject
	// sinceSweep measures what was recorded since dead objects were last removed from built.
	sinceSweep int
}

type builtObject struct {
	// alive tells the object from a later one at the same address.
	alive weak.Pointer[byte]
	order *keyOrder
}

// keyOrder lists each key of an object once. Objects with the same keys may share it.
type keyOrder struct {
	keys []string
	// extended is set once a longer order has taken the spare capacity of keys.
	extended bool
}

func newOrderTable() *orderTable {
	return &orderTable{held: map[unsafe.Pointer]*keyOrder{}, built: map[uintptr]builtObject{}}
}

// recorded returns the order of an object that the filter built, or nil.
func (t *orderTable) recorded(o object) *keyOrder {
	order := t.held[address(o)]
	if order == nil {
		if entry := t.built[uintptr(address(o))]; entry.alive.Value() != nil {
			order = entry.order
		}
	}
	if order == nil || len(order.keys) != len(o) {
		return nil
	}
	return order
}

func (t *orderTable) knows(o object) bool { return t.recorded(o) != nil || t.decoder.find(o) != nil }

// orderOf returns the order of any object's keys, and the object then has all of them. The caller
// must not change the keys.
func (t *orderTable) orderOf(o object) *keyOrder {
	if order := t.recorded(o); order != nil {
		return order
	}
	if parsed := t.decoder.find(o); parsed != nil {
		return t.decoder.orderOf(parsed)
	}
	return &keyOrder{keys: slices.Sorted(maps.Keys(o))}
}

// record sets the order of an object, unless it has one.
func (t *orderTable) record(o object, order *keyOrder) {
	if len(o) > 1 && !t.knows(o) {
		t.recordNew(o, order)
	}
}

// recordNew sets the order of an object that the filter has just built.
func (t *orderTable) recordNew(o object, order *keyOrder) {
	if t.held != nil && time.Since(t.memoryChecked) > memoryCheckInterval {
		t.memoryChecked = time.Now()
		if worker.MemoryIsShort() {
			t.releaseHeld()
		}
	}
	if t.held != nil {
		t.held[address(o)] = order
	} else {
		t.recordWeakly(address(o), order)
	}
}

func (t *orderTable) releaseHeld() {
	for pointer, order := range t.held {
		t.recordWeakly(pointer, order)
	}
	t.held = nil
}

func (t *orderTable) recordWeakly(pointer unsafe.Pointer, order *keyOrder) {
	t.sinceSweep += len(order.keys)
	if t.sinceSweep > minSweepInterval+8*len(t.built) {
		t.sinceSweep = 0
		maps.DeleteFunc(t.built, func(_ uintptr, entry builtObject) bool { return entry.alive.Value() == nil })
	}
	t.built[uintptr(pointer)] = builtObject{weak.Make((*byte)(pointer)), order}
}

// with returns the order followed by more keys. A loop that adds one key at a time copies nothing.
func (k *keyOrder) with(more ...string) *keyOrder {
	if len(more) == 0 {
		return k
	}
	keys := k.keys
	if k.extended {
		keys = slices.Clip(keys)
	}
	k.extended = true
	return &keyOrder{keys: append(keys, more...)}
}
