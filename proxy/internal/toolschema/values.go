package toolschema

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/internal/subschema"
)

// typeSet is a set of JSON types. The empty set stands for any type.
type typeSet uint8

const (
	typeObject typeSet = 1 << iota
	typeArray
	typeString
	typeInteger
	typeFraction
	typeBoolean
	typeNull

	typeNumber = typeInteger | typeFraction
)

func (t typeSet) allows(other typeSet) bool { return t == 0 || t&other != 0 }

func (t typeSet) structured() bool {
	t &^= typeNull
	return t != 0 && t&^(typeObject|typeArray) == 0
}

// readTypes also knows the names that documents borrow from programming languages.
func readTypes(value jsontext.Value) typeSet {
	switch subschema.StandardType(rawjson.String(value)) {
	case "object":
		return typeObject
	case "array":
		return typeArray
	case "string":
		return typeString
	case "integer":
		return typeInteger
	case "number":
		return typeNumber
	case "boolean":
		return typeBoolean
	case "null":
		return typeNull
	}
	var types typeSet
	for name := range rawjson.Elements(value) {
		if rawjson.IsAbsent(name) { // YAML's unquoted null
			types |= typeNull
		}
		types |= readTypes(name)
	}
	return types
}

func typeOf(value jsontext.Value) typeSet {
	switch value.Kind() {
	case '{':
		return typeObject
	case '[':
		return typeArray
	case '"':
		return typeString
	case 't', 'f':
		return typeBoolean
	case 'n':
		return typeNull
	}
	if _, fraction, _ := bytes.Cut(value, []byte(".")); len(bytes.Trim(fraction, "0")) > 0 || bytes.ContainsAny(value, "eE") {
		return typeFraction
	}
	return typeInteger
}

// repair makes the keywords of n's own shape agree with each other.
func (n *node) repair() {
	n.required = distinct.Values(n.required)
	n.limits = distinct.By(n.limits, func(l limit) string { return l.keyword })
	if n.types&typeNull != 0 && n.types != typeNull {
		n.types, n.nullable = n.types&^typeNull, true
	}
	if n.types == 0 && (len(n.enum)+len(n.unions) == 0 || len(n.properties) > 0) {
		n.types = n.impliedType()
	}
	if len(n.enum) > 0 && n.types == typeArray && n.enum[0].Kind() != '[' { // meant for the items
		if n.generation < maxGeneration {
			n.items = madeOf(cmp.Or(n.items, madeOf()))
			n.items.enum, n.items.generation = n.enum, n.generation+1
		}
		n.enum = nil
	}
	if len(n.enum) > 0 {
		n.repairEnum()
	}
}

func (s *shape) impliedType() typeSet {
	switch {
	case len(s.properties) > 0 || s.others != nil:
		return typeObject
	case s.items != nil || len(s.prefix) > 0:
		return typeArray
	case s.binary || s.pattern != nil:
		return typeString
	}
	return 0
}

// likelyType guesses from the annotations, for an argument that would otherwise have no type.
func (n *node) likelyType() typeSet {
	switch {
	case n.defaultValue != nil && typeOf(n.defaultValue)&typeNumber != 0:
		return typeNumber
	case n.defaultValue != nil:
		return typeOf(n.defaultValue)
	case n.example != nil:
		return typeString
	}
	return 0
}

// repairEnum gives each value the declared type or, if it cannot have it, declares the value's.
func (n *node) repairEnum() {
	declared := n.types
	values := make([]jsontext.Value, 0, len(n.enum))
	for _, value := range n.enum {
		value, _ = coerce(value, declared)
		switch {
		case value == nil:
		case value.Kind() == 'n':
			n.nullable = true
		default:
			values = append(values, value)
			n.types |= typeOf(value)
		}
	}
	if n.types&typeFraction != 0 {
		n.types |= typeNumber
	}
	n.enum = distinct.By(values, identity)
	if len(values) == 0 {
		n.enum = nil
	}
}

// repairDefault drops a default that says nothing, or that the schema would refuse.
func (n *node) repairDefault() {
	if n.defaultValue == nil {
		return
	}
	value, fits := coerce(n.defaultValue, n.types)
	if !fits || rawjson.IsAbsent(value) || string(value) == "{}" || n.enum != nil && !hasValue(n.enum, value) {
		value = nil
	}
	n.defaultValue = value
}

// coerce returns value in compact form, with quotes added or removed if that gives
// it one of the types. It returns nil for JSON that strict parsers refuse.
func coerce(value jsontext.Value, types typeSet) (_ jsontext.Value, fits bool) {
	if !value.IsValid() {
		return nil, false
	}
	switch own := typeOf(value); {
	case own.structured():
		return rawjson.AppendCompact(nil, value), types.allows(own)
	case types.allows(own):
		return value, true
	case own == typeString:
		bare := jsontext.Value(bytes.TrimSpace(rawjson.Text(value)))
		if bare.IsValid() && typeOf(bare)&types&(typeNumber|typeBoolean) != 0 {
			return bare, true
		}
	case own != typeNull && types&typeString != 0:
		return rawjson.AppendString(nil, value), true
	}
	return value, false
}

// identity is the same for values that a client takes to be equal, such as 1 and 1.0.
func identity(value jsontext.Value) string {
	if rawjson.IsString(value) {
		return `"` + rawjson.String(value)
	}
	canonical := value.Clone()
	if canonical.Canonicalize() != nil {
		return string(value)
	}
	return string(canonical)
}

func hasValue(values []jsontext.Value, wanted jsontext.Value) bool {
	id := identity(wanted)
	return slices.ContainsFunc(values, func(value jsontext.Value) bool { return identity(value) == id })
}

// text returns value if it is a string with something in it, with bad Unicode replaced.
func text(value jsontext.Value) jsontext.Value {
	switch {
	case !rawjson.IsString(value) || len(value) == len(`""`):
		return nil
	case !utf8.Valid(value) || bytes.Contains(value, []byte(`\u`)):
		return rawjson.AppendString(nil, rawjson.Text(value))
	}
	return value
}

func isSet(value jsontext.Value) bool { return rawjson.IsTrue(value) || string(value) == `"true"` }
