package script

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const maxSafeInteger = 1<<53 - 1

// valueBuilder makes JavaScript values of JSON. goja's own JSON.parse is several times slower, and
// rounds large integers.
type valueBuilder struct {
	vm              *goja.Runtime
	objectPrototype *goja.Object
	// names lets objects share the strings of their keys.
	names map[string]string
	// items is a stack of the elements of the arrays that are being read.
	items []any
}

func newValueBuilder(vm *goja.Runtime) valueBuilder {
	return valueBuilder{vm: vm, objectPrototype: vm.NewObject().Prototype(), names: map[string]string{}}
}

// build takes checked JSON. No data at all is null.
func (b *valueBuilder) build(data []byte) goja.Value {
	if len(data) == 0 {
		return goja.Null()
	}
	return b.read(rawjson.NewReader(data))
}

func (b *valueBuilder) read(r *rawjson.Reader) goja.Value {
	switch r.Peek() {
	case '{':
		// Without a prototype, assigning treats "__proto__" as any other key, and cannot fail. It is faster than defining.
		object := b.vm.CreateObject(nil)
		for name := range r.Members() {
			_ = object.Set(b.name(name), b.read(r))
		}
		_ = object.SetPrototype(b.objectPrototype)
		return object
	case '[':
		first := len(b.items)
		for range r.Elements() {
			item := b.read(r)
			b.items = append(b.items, item)
		}
		array := b.vm.NewArray(b.items[first:]...)
		clear(b.items[first:])
		b.items = b.items[:first]
		return array
	case '"':
		return b.text(r.Value())
	case 't', 'f':
		return b.vm.ToValue(rawjson.IsTrue(r.Value()))
	case 'n':
		r.Value()
		return goja.Null()
	}
	return b.number(r.Value())
}

func (b *valueBuilder) name(text []byte) string {
	const mostNames = 1000 // an object that is keyed by ids shares nothing
	name, ok := b.names[string(text)]
	if !ok {
		name = string(text)
		if len(b.names) == mostNames {
			clear(b.names)
		}
		b.names[name] = name
	}
	return name
}

// text keeps half of a surrogate pair, as an API leaves it when it cuts an emoji in two. A Go string cannot
// hold one, but a JSON string is also a JavaScript literal.
func (b *valueBuilder) text(quoted []byte) goja.Value {
	text := rawjson.String(quoted)
	if len(text) < len(quoted)-len(`""`) && strings.Contains(text, "\uFFFD") {
		if exact, err := b.vm.RunString(string(quoted)); err == nil {
			return exact
		}
	}
	return b.vm.ToValue(text)
}

// number gives a BigInt for an integer that a Number cannot hold exactly.
func (b *valueBuilder) number(text []byte) goja.Value {
	isInteger := !slices.ContainsFunc(text, func(c byte) bool { return c == '.' || c == 'e' || c == 'E' })
	if isInteger && string(text) != "-0" {
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil && -maxSafeInteger <= n && n <= maxSafeInteger {
			return b.vm.ToValue(n)
		}
		n, _ := new(big.Int).SetString(string(text), 10)
		return b.vm.ToValue(n)
	}
	f, _ := strconv.ParseFloat(string(text), 64) // out of range it gives an infinity, as JSON.parse does
	return b.vm.ToValue(f)
}
