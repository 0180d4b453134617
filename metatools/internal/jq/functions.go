package jq

import (
	"fmt"
	"maps"
	"math"

	"github.com/itchyny/gojq"

	"github.com/duckfly-mcp/duckfly-mcp/internal/distinct"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// keysUnsorted is the one function of jq that gojq lacks, as its objects have no order.
func (t *orderTable) keysUnsorted() gojq.CompilerOption {
	return gojq.WithFunction("keys_unsorted", 0, 0, func(value any, _ []any) any {
		keys := []any{}
		switch value := value.(type) {
		case object:
			for _, key := range t.orderOf(value).keys {
				keys = append(keys, key)
			}
		case []any:
			for index := range value {
				keys = append(keys, index)
			}
		default:
			return fmt.Errorf("%s has no keys: it is not an object or an array", gojq.Preview(value))
		}
		return keys
	})
}

// functions returns what prelude.jq and a rewritten filter need.
func (t *orderTable) functions() []gojq.CompilerOption {
	// effect defines a function that gives its input unchanged.
	effect := func(name string, arity int, run func(value any, args []any)) gojq.CompilerOption {
		return gojq.WithFunction(name, arity, arity, func(value any, args []any) any {
			run(value, args)
			return value
		})
	}
	return []gojq.CompilerOption{
		t.keysUnsorted(),
		effect(readMembers, 0, func(value any, _ []any) { t.decoder.completeMembers(value) }),
		effect(readWhole, 0, func(value any, _ []any) { t.decoder.completeWhole(value) }),
		effect("_in_order", 1, t.constantOrders()),
		effect("_inherit_sum", 2, func(sum any, args []any) { t.inheritSum(sum, args...) }),
		effect("_inherit_sum_all", 1, func(sum any, args []any) { t.inheritSum(sum, args[0].([]any)...) }),
		effect("_inherit_product", 2, func(product any, args []any) { t.inheritProduct(product, args[0], args[1]) }),
		effect("_inherit_edit", 2, func(after any, args []any) { t.inheritEdit(after, args[0], args[1].([]any)) }),
		gojq.WithFunction("_delete_keys", 1, 1, func(value any, args []any) any { return t.deleteKeys(value, args[0].([]any)) }),
		gojq.WithFunction("_parse_json", 0, 0, func(value any, _ []any) any { return t.parseJSON(value) }),
		gojq.WithFunction("_tojson", 0, 0, func(value any, _ []any) any { return t.toJSON(value) }),
		gojq.WithFunction("_tostring", 0, 0, func(value any, _ []any) any {
			if _, isString := value.(string); isString {
				return value
			}
			return t.toJSON(value)
		}),
	}
}

// constantOrders returns the body of _in_order, whose argument is a constant array of an object's
// keys. All the objects that one place in a filter makes share one order.
func (t *orderTable) constantOrders() func(value any, args []any) {
	orders := map[*any]*keyOrder{}
	return func(value any, args []any) {
		keys := args[0].([]any)
		order := orders[&keys[0]]
		if order == nil {
			order = &keyOrder{}
			for _, key := range keys {
				order.keys = append(order.keys, key.(string))
			}
			order.keys = distinct.Values(order.keys)
			orders[&keys[0]] = order
		}
		t.recordNew(value.(object), order)
	}
}

// deleteKeys is the usual case of del, in which each path is one key of an object. It is several times
// faster than the general one, to which it leaves the other cases by returning nil.
func (t *orderTable) deleteKeys(value any, paths []any) any {
	before, ok := value.(object)
	if !ok {
		return nil
	}
	order := t.orderOf(before)
	after := maps.Clone(before)
	for _, path := range paths {
		steps := path.([]any)
		if len(steps) != 1 {
			return nil
		}
		key, ok := steps[0].(string)
		if !ok {
			return nil
		}
		delete(after, key)
	}
	if len(after) == len(before) {
		return before
	}
	t.recordNew(after, &keyOrder{keys: keysIn(after, order.keys)})
	return after
}

// parseJSON returns the value that a string holds, or nil, which leaves it to gojq to say what is wrong.
func (t *orderTable) parseJSON(value any) any {
	text, _ := value.(string)
	r := rawjson.NewReader([]byte(text))
	parsed := t.decoder.read(r, nil)
	if r.Finish() != nil {
		return nil
	}
	return parsed
}

// toJSON returns a value's text, or an error. Like jq, it escapes strings anew.
func (t *orderTable) toJSON(value any) any {
	e := encoder{orders: t, limit: math.MaxInt}
	if err := e.encode(value, 0); err != nil {
		return err
	}
	return view(e.out)
}
