package toolschema

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// A place is where a schema stands, as far as that changes how it is written.
type place uint8

const (
	asMember place = iota
	// asRoot always gets a type: without one, clients may send JSON as text.
	asRoot
	// asVariant keeps its title, which may be all that tells it from the others.
	asVariant
)

// A writer writes one schema with its $defs.
type writer struct {
	layout
	out []byte
	// referred lists the shapes for $defs, and names counts their keys.
	referred []*shape
	names    map[string]int
}

func (c *Converter) newWriter(d direction, roots ...*node) *writer {
	w := &writer{layout: layout{Converter: c, direction: d}, out: c.scratch[:0]}
	w.plan(roots)
	return w
}

// finish adds $defs to the open root object and closes it.
func (w *writer) finish() jsontext.Value {
	if len(w.referred) > 0 {
		w.key("$defs")
		w.raw("{")
		for len(w.referred) > 0 { // writing one may add more
			s := w.referred[0]
			w.referred = w.referred[1:]
			w.key(w.uses[s].name)
			w.raw("{")
			w.inline(&node{stage: settled, shape: s, annotations: annotations{description: s.origin.description}}, asMember)
			w.raw("}")
		}
		w.raw("}")
	}
	w.raw("}")
	w.scratch = w.out
	return bytes.Clone(w.out)
}

func (w *writer) raw(json string) { w.out = append(w.out, json...) }

func (w *writer) comma() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

func (w *writer) key(name string) { w.out = rawjson.AppendMember(w.out, name, nil) }

// member writes nothing if value is nil.
func (w *writer) member(name string, value jsontext.Value) {
	if value != nil {
		w.out = rawjson.AppendMember(w.out, name, value)
	}
}

func (w *writer) flag(name string, set bool) {
	if set {
		w.key(name)
		w.raw("true")
	}
}

// schema writes a settled node.
func (w *writer) schema(n *node, at place) {
	w.raw("{")
	if u := w.uses[n.shape]; u != nil && u.shared {
		w.reference(n, u, at)
	} else {
		w.inline(n, at)
	}
	w.raw("}")
}

func (w *writer) reference(n *node, u *use, at place) {
	if u.name == "" {
		if w.names == nil {
			w.names = map[string]int{}
		}
		u.name = definitionName(n.origin.component, w.names)
		w.referred = append(w.referred, n.shape)
	}
	if at == asRoot {
		types := w.possibleTypes(n)
		w.types(types, n.nullable)
		if types&typeArray != 0 {
			w.raw(`,"items":{}`)
		}
	}
	w.comma()
	if ref := `"$ref":"#/$defs/` + u.name + `"`; n.nullable {
		w.raw(`"anyOf":[{` + ref + `},{"type":"null"}]`)
	} else {
		w.raw(ref)
	}
	if bytes.Equal(n.description, n.origin.description) {
		w.annotations(n, nil, at)
	} else {
		w.annotations(n, n.description, at)
	}
}

// inline writes the members of a settled node's schema.
func (w *writer) inline(n *node, at place) {
	types := n.types
	if types != 0 || at == asRoot {
		types = w.possibleTypes(n)
	}
	w.types(types, n.nullable)
	w.annotations(n, joinTexts(n.description, n.remark), at)
	if n.enum != nil {
		w.key("enum")
		w.raw("[")
		for _, value := range n.enum {
			w.comma()
			w.out = append(w.out, value...)
		}
		if n.nullable {
			w.raw(",null")
		}
		w.raw("]")
	} else {
		w.constraints(n, types)
	}
	if types.allows(typeObject) {
		w.object(n)
	}
	if types&typeArray != 0 {
		w.array(n)
	}
	w.unions(n)
}

func (w *writer) types(types typeSet, nullable bool) {
	if types == 0 {
		return
	}
	if nullable {
		types |= typeNull
	}
	if types&typeFraction != 0 {
		types &^= typeInteger
	}
	w.key("type")
	several := bits.OnesCount8(uint8(types)) > 1
	if several {
		w.raw("[")
	}
	for bit, name := range [...]string{`"object"`, `"array"`, `"string"`, `"integer"`, `"number"`, `"boolean"`, `"null"`} {
		if types>>bit&1 != 0 {
			if several {
				w.comma()
			}
			w.raw(name)
		}
	}
	if several {
		w.raw("]")
	}
}

func (w *writer) annotations(n *node, description jsontext.Value, at place) {
	namesNumber := len(n.enum) == 1 && n.enum[0].Kind() == '0'
	if at == asVariant && (description == nil || namesNumber) {
		w.member("title", n.title)
	}
	w.member("description", description)
	w.member("default", n.defaultValue)
	w.flag("deprecated", n.deprecated)
	if w.direction == forOutput {
		w.flag("readOnly", n.readOnly)
		w.flag("writeOnly", n.writeOnly)
	}
}

func (w *writer) constraints(n *node, types typeSet) {
	if types.allows(typeString) { // the formats of numbers only give their width
		w.member("format", n.format)
		w.member("pattern", n.pattern)
		if w.direction == forInput && n.example != nil && n.defaultValue == nil && n.format == nil {
			w.member("examples", slices.Concat([]byte("["), n.example, []byte("]")))
		}
	}
	for _, l := range n.limits {
		if types.allows(l.appliesTo()) {
			w.key(l.keyword)
			w.raw(l.value)
		}
	}
}

func (w *writer) object(n *node) {
	required := slices.Clone(n.required)
	shown := 0
	for _, p := range n.properties {
		if p.node.hidden(w.direction) {
			required = slices.DeleteFunc(required, func(name string) bool { return name == p.name })
			continue
		}
		shown++
		if shown == 1 {
			w.key("properties")
			w.raw("{")
		}
		w.key(p.name)
		if w.direction == forInput && w.takesPath(n, p) {
			w.schema(w.stringOrPath(p.node), asMember)
		} else {
			w.schema(p.node, asMember)
		}
		if p.node.mandatory && !slices.Contains(required, p.name) {
			required = append(required, p.name)
		}
	}
	if shown > 0 {
		w.raw("}")
	}
	w.required(required)
	switch others := n.others; {
	case others == nil:
	case others.never:
		if shown == len(n.properties) && len(n.unions) == 0 { // else it would refuse members that exist
			w.member("additionalProperties", jsontext.Value("false"))
		}
	case others.types == 0 && others.onlyTypes():
		w.flag("additionalProperties", shown == 0)
	default:
		w.key("additionalProperties")
		w.schema(others, asMember)
	}
}

func (w *writer) required(names []string) {
	if len(names) == 0 {
		return
	}
	w.key("required")
	w.raw("[")
	for _, name := range names {
		w.comma()
		w.out = rawjson.AppendString(w.out, name)
	}
	w.raw("]")
}

func (w *writer) array(n *node) {
	if len(n.prefix) > 0 {
		w.list("prefixItems", n.prefix, false)
	}
	w.key("items")
	if n.items == nil {
		w.raw("{}")
	} else {
		w.schema(n.items, asMember)
	}
}

func (w *writer) unions(n *node) {
	if len(n.unions) == 0 {
		return
	}
	w.list("anyOf", n.unions[0].variants, n.nullable)
	if len(n.unions) == 1 {
		return
	}
	w.key("allOf")
	w.raw("[")
	for _, u := range n.unions[1:] {
		w.comma()
		w.raw("{")
		w.list("anyOf", u.variants, n.nullable)
		w.raw("}")
	}
	w.raw("]")
}

func (w *writer) list(keyword string, nodes []*node, orNull bool) {
	w.key(keyword)
	w.raw("[")
	for _, n := range nodes {
		w.comma()
		w.schema(n, asVariant)
	}
	if orNull {
		w.raw(`,{"type":"null"}`)
	}
	w.raw("]")
}
