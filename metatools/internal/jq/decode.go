package jq

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"unsafe"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// nameSet has the names of the members to read, at any depth. Nil stands for all of them.
// It groups them by their first byte, which rules out most other names sooner than a hash would.
type nameSet [256][]string

func (s *nameSet) add(name string) {
	if !s.has(name) {
		s[name[0]] = append(s[name[0]], name)
	}
}

func (s *nameSet) has(name string) bool {
	return s == nil || name == "" || slices.Contains(s[name[0]], name)
}

// decoder makes gojq's values of JSON. Numbers keep their text, and strings point into the input.
//
// An object of the input starts with only the members that the filter names. The others are added
// to the same map before anything can notice that they are missing: see partial.go.
type decoder struct {
	// names are those that every object has from the start. They are nil once no member is missing.
	names *nameSet
	// objects has every object that was read. places has their indexes by address, and is brought up
	// to date only when an object is looked for.
	objects []*parsedObject
	places  map[uintptr]int
	// unused is room for the next objects, which are allocated in batches.
	unused []parsedObject
	// elements is a stack of the elements of the arrays that are being read.
	elements []any
	// visitsLeft bounds the work of completeWhole.
	visitsLeft int
}

type parsedObject struct {
	members object
	text    []byte
	// isPartial is set while members lacks some of what text has.
	isPartial bool
	// order is nil until it is needed.
	order *keyOrder
}

// readInput returns the value that a filter starts from.
func (d *decoder) readInput(input []byte, names *nameSet) (any, error) {
	d.names, d.visitsLeft = names, len(input)/4+1000
	r := rawjson.NewReader(input)
	value := d.read(r, names)
	d.elements = nil // It is as long as the longest array.
	return value, r.Finish()
}

func (d *decoder) read(r *rawjson.Reader, names *nameSet) any {
	switch r.Peek() {
	case '{':
		return d.readObject(r, names)
	case '[':
		first := len(d.elements)
		for range r.Elements() {
			element := d.read(r, names)
			d.elements = append(d.elements, element)
		}
		array := append([]any{}, d.elements[first:]...)
		d.elements = d.elements[:first]
		return array
	case '"':
		return view(rawjson.Text(r.Value()))
	case 't', 'f':
		return rawjson.IsTrue(r.Value())
	case 'n':
		r.Value()
		return nil
	}
	return number(r.Value())
}

func (d *decoder) readObject(r *rawjson.Reader, names *nameSet) object {
	start, members, isPartial := r.Offset(), object{}, false
	for name := range r.Members() {
		if names.has(view(name)) {
			members[view(name)] = d.read(r, names)
		} else {
			isPartial = true
		}
	}
	if len(d.unused) == 0 {
		d.unused = make([]parsedObject, min(len(d.objects)+8, 512))
	}
	d.unused[0] = parsedObject{members: members, text: r.Since(start), isPartial: isPartial}
	d.objects, d.unused = append(d.objects, &d.unused[0]), d.unused[1:]
	return members
}

// number returns an int if that has the same text, since gojq parses a json.Number at every use.
// Zero is left out, because an int has no -0 to negate it to.
func number(text []byte) any {
	if bytes.IndexByte(text, '.') < 0 { // which spares Atoi from making an error
		if n, err := strconv.Atoi(view(text)); err == nil && n != 0 {
			return n
		}
	}
	return json.Number(view(text))
}

// view is string(text) without the copy. The text must never change.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// find returns nil for an object that was not read from JSON.
func (d *decoder) find(o object) *parsedObject {
	if d.places == nil {
		d.places = make(map[uintptr]int, len(d.objects))
	}
	for i := len(d.places); i < len(d.objects); i++ {
		d.places[uintptr(address(d.objects[i].members))] = i
	}
	if i, ok := d.places[uintptr(address(o))]; ok {
		return d.objects[i]
	}
	return nil
}

// orderOf returns the order of an object's keys, and adds the members that it lacks.
func (d *decoder) orderOf(parsed *parsedObject) *keyOrder {
	if parsed.order == nil {
		d.reread(parsed, d.names)
	}
	return parsed.order
}

// reread notes the order of an object's keys, and adds the members that it lacks. Of the objects
// inside those it reads the given names.
func (d *decoder) reread(parsed *parsedObject, names *nameSet) {
	keys := make([]string, 0, max(len(parsed.members), 8))
	r := rawjson.NewReader(parsed.text)
	for name := range r.Members() {
		keys = append(keys, view(name))
		if parsed.isPartial && !d.names.has(view(name)) {
			parsed.members[view(name)] = d.read(r, names)
		}
	}
	if len(keys) > len(parsed.members) {
		keys = distinct.Values(keys)
	}
	parsed.isPartial, parsed.order = false, &keyOrder{keys: keys}
}

// completeMembers gives an object all its members. It leaves any other value as it is.
func (d *decoder) completeMembers(value any) {
	if members, ok := value.(object); ok && d.names != nil {
		if parsed := d.find(members); parsed != nil && parsed.isPartial {
			d.reread(parsed, d.names)
		}
	}
}

// completeWhole gives every object in a value all its members.
func (d *decoder) completeWhole(value any) {
	if d.names == nil {
		return
	}
	d.visitsLeft--
	if d.visitsLeft < 0 { // a loop keeps passing a large value, or a value holds another many times
		d.completeAll()
		return
	}
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && d.names != nil; i++ {
			d.completeWhole(value[i])
		}
	case object:
		for _, member := range value {
			d.completeWhole(member)
		}
		if parsed := d.find(value); parsed != nil && parsed.isPartial {
			d.reread(parsed, nil)
		}
	}
}

// completeAll reads all that is left of the input.
func (d *decoder) completeAll() {
	for _, parsed := range d.objects {
		if parsed.isPartial {
			d.reread(parsed, nil)
		}
	}
	d.names = nil
}
