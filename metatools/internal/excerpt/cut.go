package excerpt

import (
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	// maxDepth bounds how far down one cut goes.
	maxDepth = 8
	// maxBulky is how many large members an object may have and still count as
	// an envelope, whose small members are all shown.
	maxBulky = 4
)

// A cutter writes as much of a body as there is room for.
type cutter struct {
	*Body
	out []byte
	// omissions are in reverse order.
	omissions []omission
	// room is what is left for out and omissions together.
	room int
}

func (c *cutter) write(json ...[]byte) {
	for _, part := range json {
		c.out = append(c.out, part...)
		c.room -= len(part)
	}
}

func (c *cutter) mark(punctuation string) { c.write([]byte(punctuation)) }

func (c *cutter) omit(o omission) {
	c.omissions = append(c.omissions, o)
	c.room -= o.size()
}

// cut writes part of a value that does not fit, and records what it left out.
// If there is no room to get any further than the value's own place, it changes
// nothing and returns false.
func (c *cutter) cut(n *node, at place, depth int) bool {
	if depth > maxDepth {
		return false
	}
	switch n.raw.Kind() {
	case '"':
		return c.attempt(func() bool { return c.cutString(n.raw, at) })
	case '[':
		c.open(n)
		return c.attempt(func() bool { return c.cutArray(n, at, depth) })
	case '{':
		c.open(n)
		return c.attempt(func() bool { return c.cutEnvelope(n, at, depth) }) ||
			c.attempt(func() bool { return c.cutCollection(n, at, depth) })
	}
	return false
}

// attempt undoes what step did if it fails or takes too much room.
func (c *cutter) attempt(step func() bool) bool {
	before := *c
	if step() && c.room >= 0 {
		return true
	}
	*c = before
	return false
}

// cutOrOmit writes prefix and part of value, or else leaves out all of it.
func (c *cutter) cutOrOmit(prefix []byte, n *node, at place, depth int) (shown bool) {
	value := c.text(n)
	all := whole(value, at)
	// Going down only with room to give up keeps each level from being tried twice.
	shown = all.size() <= c.room && c.attempt(func() bool {
		c.write(prefix)
		if len(value) <= c.room {
			c.write(value)
			return true
		}
		return c.cut(n, at, depth+1)
	})
	if !shown {
		c.omit(all)
	}
	return shown
}

func whole(value jsontext.Value, at place) omission {
	return omission{fmt.Sprintf("a value of %d bytes", len(value)), at.String()}
}

// tail returns a function that describes what follows the first shown of count things.
func tail(things string, count int, at place, filter func(int) string) func(shown int) omission {
	return func(shown int) omission {
		return omission{fmt.Sprintf("the last %d of %d %s", count-shown, at.skipped+count, things), filter(shown)}
	}
}

// longest is at least the size of what a [tail] of count things returns.
func longest(rest func(int) omission, count int) int {
	return rest(count).size() + len(fmt.Sprint(count))
}

func (c *cutter) cutString(value jsontext.Value, at place) bool {
	text := rawjson.Text(value)
	count := utf8.RuneCount(text)
	rest := tail("characters", count, at, at.slice)
	start := fittingStart(text, c.room-longest(rest, count)-len(`""`))
	c.write(rawjson.AppendString(nil, start))
	shown := utf8.RuneCount(start)
	if shown < count { // else it only had needless escapes
		c.omit(rest(shown))
	}
	return shown > 0
}

// fittingStart returns the most characters of text that take no more than room bytes inside a JSON string.
func fittingStart(text []byte, room int) []byte {
	var quoted []byte
	for end := 0; end < len(text); {
		char, size := utf8.DecodeRune(text[end:])
		room -= size
		if char < ' ' || char == '"' || char == '\\' || char == utf8.RuneError {
			quoted = rawjson.AppendString(quoted[:0], text[end:end+size])
			room -= len(quoted) - len(`""`) - size
		}
		if room < 0 {
			return text[:end]
		}
		end += size
	}
	return text
}

func (c *cutter) cutArray(n *node, at place, depth int) bool {
	if n.count == 0 {
		return false
	}
	rest := tail("items", n.count, at, at.slice)
	c.mark("[")
	c.room -= len("]")
	if c.fill(n.count, rest, c.items(n)) == 0 {
		if n.count > 1 {
			c.omit(rest(1))
		}
		c.cutOrOmit(nil, n.first, at.element(0), depth)
	}
	c.out = append(c.out, ']')
	return true
}

// items yields an array's items. It does not scan a first item again that is too long to show.
func (c *cutter) items(array *node) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if len(c.text(array.first)) > c.room {
			return
		}
		for item := range rawjson.Elements(array.raw) {
			if !yield(c.compacted(item)) {
				return
			}
		}
	}
}

// fill writes as many whole items as fit, of count, and if any does records the rest.
func (c *cutter) fill(count int, rest func(int) omission, items iter.Seq[[]byte]) (shown int) {
	reserved := longest(rest, count)
	for item := range items {
		if len(item)+len(",") > c.room-reserved {
			break
		}
		if shown > 0 {
			c.mark(",")
		}
		c.write(item)
		shown++
	}
	if 0 < shown && shown < count {
		c.omit(rest(shown))
	}
	return shown
}

// cutEnvelope shows every small member, such as a total or a cursor, wherever
// it stands, and as much of the first large one as then fits.
func (c *cutter) cutEnvelope(n *node, at place, depth int) bool {
	members := n.members
	if len(members) < n.count {
		return false
	}
	bulky := c.bulkyMembers(members, c.room/2)
	if bulky == nil {
		return false
	}
	for _, i := range slices.Backward(bulky[1:]) {
		c.omit(whole(c.text(members[i].node), at.member(members[i].name)))
	}
	var before, after []byte
	for i, m := range members {
		switch {
		case i < bulky[0]:
			before = append(append(append(before, m.key()...), c.text(m.node)...), ',')
		case !slices.Contains(bulky, i):
			after = append(append(append(after, ','), m.key()...), c.text(m.node)...)
		}
	}
	c.write([]byte("{"), before)
	c.room -= len(after) + len("}")
	first := members[bulky[0]]
	if !c.cutOrOmit(first.key(), first.node, at.member(first.name), depth) {
		if len(before) > 0 {
			c.out = c.out[:len(c.out)-len(",")]
		} else if len(after) > 0 {
			after = after[len(","):]
		}
	}
	c.out = append(append(c.out, after...), '}')
	return true
}

// bulkyMembers returns, in order, the indexes of the few members without which
// the others fit in room. It is nil if no few will do.
func (c *cutter) bulkyMembers(members []member, room int) []int {
	size := func(m member) int { return len(m.name) + len(c.text(m.node)) + len(`"":,`) }
	total := 0
	for _, m := range members {
		total += size(m)
	}
	var bulky []int
	for total > room && len(bulky) < maxBulky {
		largest := -1
		for i, m := range members {
			if (largest < 0 || size(m) > size(members[largest])) && !slices.Contains(bulky, i) {
				largest = i
			}
		}
		if largest < 0 {
			return nil
		}
		bulky, total = append(bulky, largest), total-size(members[largest])
	}
	if total > room {
		return nil
	}
	slices.Sort(bulky)
	return bulky
}

// cutCollection pages an object in the order of its members, which is also that of to_entries.
func (c *cutter) cutCollection(n *node, at place, depth int) bool {
	if n.count == 0 {
		return false
	}
	rest := tail("members", n.count, at, at.members)
	c.mark("{")
	c.room -= len("}")
	if c.fill(n.count, rest, c.pairs(n)) == 0 {
		if n.count > 1 {
			c.omit(rest(1))
		}
		first := n.members[0]
		c.cutOrOmit(first.key(), first.node, at.member(first.name), depth)
	}
	c.out = append(c.out, '}')
	return true
}

// pairs yields an object's members, each with its name, up to one that is too long to show.
func (c *cutter) pairs(object *node) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, m := range object.members {
			value := c.text(m.node)
			if len(value) > c.room || !yield(append(m.key(), value...)) {
				return
			}
		}
	}
}
