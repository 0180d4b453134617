// Package excerpt cuts a long JSON body to a budget, and says how to get the rest.
package excerpt

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	// minBudget is the least that holds a note and some of the body, so that
	// asking for the rest always gets further.
	minBudget = 600
	// maxShape bounds the sketch of the body, which also gets at most a fifth of the budget.
	maxShape = 1500
	// frame is the length of "truncated" with nothing in it.
	frame = len(`{,"more":[],"shape":}`)
)

// Body is a JSON value that has been checked, and can be cut without being read again.
type Body struct {
	root   *node
	budget int
	// isCompact says that compacting the whole body changed nothing.
	isCompact bool
}

// Read checks that value is JSON, and prepares to cut it to at most budget bytes. The Body points into value.
func Read(value jsontext.Value, budget int) (*Body, error) {
	b := &Body{budget: max(budget, minBudget)}
	var err error
	b.root, err = b.scan(value)
	if err != nil {
		return nil, err
	}
	if len(value)/maxPadding <= b.budget {
		b.isCompact = bytes.Equal(b.text(b.root), b.root.raw)
	}
	return b, nil
}

// JSON returns the whole body. It is compact if that could make it fit the budget.
func (b *Body) JSON() jsontext.Value { return b.text(b.root) }

// Cut fits the body into budget bytes, which is no more than Read was given. It returns the compact values
// of a result's "body" and "truncated", whose lengths add up to at most budget; truncated is nil if all of
// the body fits. So budget is the result's limit less all else in it, `,"truncated":` included.
// A budget under 600 bytes counts as 600.
//
// source is the filter that made the body (jq.Output.Source), or empty if none did.
func (b *Body) Cut(source string, budget int) (shown, truncated jsontext.Value) {
	budget = max(budget, minBudget)
	if len(b.JSON()) <= budget {
		return b.JSON(), nil
	}
	shape := b.sketch(budget)
	c := cutter{Body: b, out: make([]byte, 0, budget), room: budget - frame - len(shape)}
	at := locate(source)
	if at.size() > budget/3 {
		source, at = standIn, place{filter: standIn}
	}
	if !c.cut(b.root, at, 0) {
		c.out = append(c.out, "null"...)
		c.omit(omission{"all of the body, which can only be paged as text", cmp.Or(source, ".") + " | tojson"})
	}
	if len(c.omissions) == 0 { // only spaces, escapes and repeated names made it long
		return c.out, nil
	}
	slices.Reverse(c.omissions) // into the body's order
	return c.out, note(c.omissions, shape)
}

// Cut is [Body.Cut] for a value that is known to be JSON.
func Cut(value jsontext.Value, source string, budget int) (shown, truncated jsontext.Value) {
	b, _ := Read(value, budget)
	return b.Cut(source, budget)
}

// Shape returns the structure of a value that is known to be JSON, in a small part of budget.
func Shape(value jsontext.Value, budget int) jsontext.Value {
	b, _ := Read(value, maxShape)
	return b.sketch(budget)
}

// An omission is a part of the body that was left out, and the filter that gets it.
type omission struct{ what, filter string }

func (o omission) appendMembers(dst []byte) []byte {
	dst = rawjson.AppendString(append(dst, `"omitted":`...), o.what)
	return rawjson.AppendString(append(dst, `,"_jq":`...), o.filter)
}

func (o omission) size() int { return len(o.appendMembers(nil)) + len("{},") }

func note(omissions []omission, shape jsontext.Value) jsontext.Value {
	out := omissions[0].appendMembers([]byte("{"))
	if len(omissions) > 1 {
		separator := `,"more":[{`
		for _, o := range omissions[1:] {
			out = append(o.appendMembers(append(out, separator...)), '}')
			separator = ",{"
		}
		out = append(out, ']')
	}
	return append(rawjson.AppendMember(out, "shape", shape), '}')
}
