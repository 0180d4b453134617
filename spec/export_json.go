package spec

import (
	"strconv"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// jsonObject is an object that is being written. Its methods leave out empty values.
type jsonObject struct{ members []byte }

func (o jsonObject) raw(name string, value []byte) jsonObject {
	if len(value) == 0 {
		return o
	}
	if o.members == nil {
		o.members = []byte("{")
	}
	return jsonObject{rawjson.AppendMember(o.members, name, value)}
}

func (o jsonObject) text(name, text string) jsonObject {
	if text == "" {
		return o
	}
	return o.raw(name, rawjson.AppendString(nil, text))
}

// schema drops the indentation, which is most of a snapshot's bytes and would be copied and read several times.
func (o jsonObject) schema(name string, raw []byte) jsonObject {
	if len(raw) == 0 {
		return o
	}
	return o.raw(name, rawjson.AppendCompact(make([]byte, 0, len(raw)), raw))
}

func (o jsonObject) boolean(name string, value bool) jsonObject {
	return o.raw(name, strconv.AppendBool(nil, value))
}

func (o jsonObject) flag(name string, set bool) jsonObject {
	if !set {
		return o
	}
	return o.boolean(name, true)
}

func (o jsonObject) object(name string, member jsonObject) jsonObject {
	if member.members == nil {
		return o
	}
	return o.raw(name, member.close())
}

func (o jsonObject) close() []byte {
	if o.members == nil {
		return []byte("{}")
	}
	return append(o.members, '}')
}

// exportList returns an array of the items, or nil if there are none.
func exportList[T any](items []T, export func(T) jsonObject) []byte {
	if len(items) == 0 {
		return nil
	}
	elements := make([][]byte, len(items))
	for i, item := range items {
		elements[i] = export(item).close()
	}
	return rawjson.Array(elements)
}

// marshalList is exportList for items whose JSON names are already those of OpenAPI.
func marshalList[T any](items []T) []byte {
	if len(items) == 0 {
		return nil
	}
	return rawjson.Marshal(items)
}
