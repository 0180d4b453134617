package request

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/toolschema"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// lazyTree returns a schema's tree, which few calls need.
type lazyTree func() *toolschema.Tree

func newLazyTree(schemas *toolschema.Converter, schema spec.Schema) lazyTree {
	return sync.OnceValue(func() *toolschema.Tree { return schemas.Tree(schema) })
}

// withWholeNumbers writes 42.0 as 42 wherever the schema asks for an integer. Some clients hold
// every number as a float, and most servers refuse that form. Nothing else in value changes.
func withWholeNumbers(value jsontext.Value, tree lazyTree) jsontext.Value {
	if !mayHaveZeroFraction(value) {
		return value
	}
	w := numberRewriter{source: value, Reader: rawjson.NewReader(value)}
	w.walk(tree())
	if w.copied == 0 {
		return value
	}
	return append(w.out, value[w.copied:]...)
}

// mayHaveZeroFraction is a quick search for a point and zeros that end a number.
func mayHaveZeroFraction(value []byte) bool {
	if rawjson.IsString(value) {
		return false
	}
	for {
		_, rest, found := bytes.Cut(value, []byte(".0"))
		if !found {
			return false
		}
		value = bytes.TrimLeft(rest, "0")
		if len(value) == 0 || strings.IndexByte(",]} \t\r\n", value[0]) >= 0 {
			return true
		}
	}
}

// numberRewriter walks a value beside its schema. out holds the result up to the offset copied.
type numberRewriter struct {
	*rawjson.Reader
	source, out []byte
	copied      int
}

func (w *numberRewriter) walk(tree *toolschema.Tree) {
	switch next := w.Peek(); {
	case tree == nil:
		w.Value()
	case next == '{':
		for name := range w.Members() {
			w.walk(tree.Member(string(name)))
		}
	case next == '[':
		for i := range w.Elements() {
			w.walk(tree.Item(i))
		}
	default:
		start := w.Offset()
		number := w.Value()
		whole, fraction, hasPoint := bytes.Cut(number, []byte("."))
		if tree.Integer && number.Kind() == '0' && hasPoint && len(bytes.Trim(fraction, "0")) == 0 {
			w.out = append(w.out, w.source[w.copied:start+len(whole)]...)
			w.copied = start + len(number)
		}
	}
}

// withoutExponent writes a JSON number in plain decimal, with every digit kept. A number far
// outside the range of a float64 stays as it is, rather than become pages of zeros.
func withoutExponent(number []byte) []byte {
	at := slices.IndexFunc(number, func(c byte) bool { return c == 'e' || c == 'E' })
	if at < 0 {
		return number
	}
	const maxExponent = 1000
	exponent, err := strconv.Atoi(string(number[at+1:]))
	if err != nil || exponent > maxExponent || exponent < -maxExponent {
		return number
	}
	mantissa, negative := strings.CutPrefix(string(number[:at]), "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, point := whole+fraction, len(whole)+exponent
	digits = strings.Repeat("0", max(1-point, 0)) + digits + strings.Repeat("0", max(point-len(digits), 0))
	point = max(point, 1)
	text := strings.TrimLeft(digits[:point-1], "0") + digits[point-1:point]
	if point < len(digits) {
		text += "." + digits[point:]
	}
	if negative {
		text = "-" + text
	}
	return []byte(text)
}
