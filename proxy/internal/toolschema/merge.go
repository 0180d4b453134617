package toolschema

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// maxGeneration bounds how deep the properties of two recursive schemas are
// merged, which would otherwise never end. Past it the later schema wins.
const maxGeneration = 4

// settle merges into n all that it refers to or is made of. It leaves the
// properties, items and variants of n for whoever comes to them.
func (c *Converter) settle(n *node) *node {
	if c.read(n).stage != read {
		return n // settled, or a part of itself
	}
	n.stage = settling
	var shapes []*shape
	for _, part := range n.parts {
		if s := c.settle(part).shape; (s.types != 0 || !s.onlyTypes()) && !slices.Contains(shapes, s) {
			shapes = append(shapes, s)
		}
	}
	isAlias := len(shapes) == 1 && n.onlyTypes() && (n.types == 0 || n.types == shapes[0].types) &&
		!slices.ContainsFunc(shapes[0].unions, n.isVariantOf)
	for _, part := range slices.Backward(n.parts) {
		whole := isAlias || len(part.properties) == 0
		n.inherit(&part.annotations, whole)
		if whole || part.componentName() == "" { // an object is not named after one that it extends
			n.xml = mergeXML(n.xml, part.xml)
		}
	}
	switch {
	case isAlias:
		n.shape = shapes[0]
	case len(shapes) > 0:
		n.shape = c.merge(n, append(shapes, n.shape))
		fallthrough
	default:
		n.repair()
	}
	n.stage = settled
	if n.tag != nil {
		c.applyTag(n)
	}
	n.repairDefault()
	return n
}

// inherit fills in the annotations that n lacks. A base object's being read-only says
// nothing of an object that extends it, so such flags are inherited only if whole is set.
func (n *annotations) inherit(from *annotations, whole bool) {
	fill(&n.title, from.title)
	fill(&n.description, from.description)
	fill(&n.defaultValue, from.defaultValue)
	fill(&n.example, from.example)
	n.nullable = n.nullable || from.nullable
	n.never = n.never || from.never
	if whole {
		n.deprecated = n.deprecated || from.deprecated
		n.readOnly = n.readOnly || from.readOnly
		n.writeOnly = n.writeOnly || from.writeOnly
	}
}

func fill(field *jsontext.Value, value jsontext.Value) {
	if *field == nil {
		*field = value
	}
}

// merge makes one shape of several. Where they disagree, the later one wins.
func (c *Converter) merge(n *node, shapes []*shape) *shape {
	merged := &shape{origin: n}
	for _, s := range slices.Backward(shapes) {
		if both := merged.types & s.types; both != 0 {
			merged.types = both
		} else if merged.types == 0 {
			merged.types = s.types
		}
		if merged.enum == nil {
			merged.enum = s.enum
		}
		if merged.prefix == nil {
			merged.prefix = s.prefix
		}
		fill(&merged.format, s.format)
		fill(&merged.pattern, s.pattern)
		fill(&merged.remark, s.remark)
		merged.limits = append(merged.limits, s.limits...)
		merged.binary = merged.binary || s.binary
	}
	places := map[string]int{}
	for _, s := range shapes {
		for _, p := range s.properties {
			if at, seen := places[p.name]; seen {
				merged.properties[at].node = c.override(merged.properties[at].node, p.node)
			} else {
				places[p.name] = len(merged.properties)
				merged.properties = append(merged.properties, p)
			}
		}
		merged.required = append(merged.required, s.required...)
		merged.items = c.override(merged.items, s.items)
		merged.others = c.override(merged.others, s.others)
		for _, u := range s.unions {
			// A schema that extends its own union is one variant, not the choice between them.
			extends := n.isVariantOf(u) || u.subtypes && n.component != ""
			if (s == n.shape || !extends) && !slices.Contains(merged.unions, u) {
				merged.unions = append(merged.unions, u)
			}
		}
	}
	return merged
}

func (n *node) isVariantOf(u *union) bool {
	return slices.ContainsFunc(u.variants, func(variant *node) bool { return slices.Contains(variant.parts, n) })
}

// override returns the schema of a member that two parts declare. Either may be nil.
func (c *Converter) override(base, later *node) *node {
	switch {
	case later == nil:
		return base
	case base == nil || base == later:
		return later
	}
	generation := max(base.generation, later.generation) + 1
	if generation > maxGeneration {
		return later
	}
	pair := [2]*node{base, later}
	if c.overrides[pair] == nil {
		c.overrides[pair] = madeOf(base, later)
		c.overrides[pair].generation = generation
	}
	return c.overrides[pair]
}

// alternatives returns a settled node, its variants, theirs, and so on, all settled.
func (c *Converter) alternatives(n *node) []*node {
	found := []*node{n}
	if len(n.unions) == 0 {
		return found
	}
	seen := map[*union]bool{}
	for i := 0; i < len(found); i++ {
		for _, u := range c.settle(found[i]).unions {
			if !seen[u] {
				seen[u] = true
				found = append(found, u.variants...)
			}
		}
	}
	return found
}

// possibleTypes returns the types of a settled node and its variants, or none if any will do.
func (c *Converter) possibleTypes(n *node) typeSet {
	if len(n.unions) == 0 {
		return n.types
	}
	var types typeSet
	for _, variant := range c.alternatives(n) {
		if n.types == 0 && variant.types == 0 && len(variant.unions) == 0 {
			return 0
		}
		types |= variant.types
		if variant.nullable {
			types |= typeNull
		}
	}
	return types
}
