package jq

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/itchyny/gojq"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// encoder writes gojq's values as compact JSON, with the keys of each object in their order.
type encoder struct {
	orders *orderTable
	// verbatim makes an object that was read from JSON come out as it was written.
	verbatim bool
	limit    int
	out      []byte
}

func (e *encoder) comma(index int) {
	if index > 0 {
		e.out = append(e.out, ',')
	}
}

func (e *encoder) encode(value any, depth int) error {
	if depth > rawjson.MaxDepth {
		return rawjson.ErrTooDeep
	}
	if cap(e.out)-len(e.out) < len(e.out)/16 { // append grows by a quarter, which allocates five times the output
		e.out = slices.Grow(e.out, len(e.out))
	}
	switch value := value.(type) {
	case object:
		if err := e.encodeObject(value, depth); err != nil {
			return err
		}
	case []any:
		e.out = append(e.out, '[')
		for i, element := range value {
			e.comma(i)
			if err := e.encode(element, depth+1); err != nil {
				return err
			}
		}
		e.out = append(e.out, ']')
	case string:
		e.out = rawjson.AppendString(e.out, value)
	case json.Number:
		e.out = append(e.out, value...)
	case int:
		e.out = strconv.AppendInt(e.out, int64(value), 10)
	default:
		scalar, _ := gojq.Marshal(value) // It never fails.
		e.out = append(e.out, scalar...)
	}
	if len(e.out) > e.limit {
		return fmt.Errorf("the filter was stopped at its output limit of %d MiB; select less", e.limit/mebibyte)
	}
	return nil
}

func (e *encoder) encodeObject(members object, depth int) error {
	order := e.orders.recorded(members)
	if order == nil {
		if parsed := e.orders.decoder.find(members); parsed != nil && e.verbatim {
			e.out = rawjson.AppendCompact(e.out, parsed.text)
			return nil
		}
		order = e.orders.orderOf(members)
	}
	e.out = append(e.out, '{')
	for _, name := range order.keys {
		e.out = rawjson.AppendMember(e.out, name, nil)
		if err := e.encode(members[name], depth+1); err != nil {
			return err
		}
	}
	e.out = append(e.out, '}')
	return nil
}
