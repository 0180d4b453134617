package spec

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// components are the named schemas of the main file.
type components struct {
	names  []string
	byName map[string]member
}

func (d *document) readComponents() *components {
	c := &components{byName: map[string]member{}}
	d.reading.Lock()
	defer d.reading.Unlock()
	for _, m := range d.section("schemas", "definitions") {
		c.names = append(c.names, m.name)
		c.byName[m.name] = m
	}
	return c
}

// section returns the members of a section of components, which Swagger keeps at the top.
func (d *document) section(name, swaggerName string) object {
	var members object
	for _, pointer := range []string{"/" + swaggerName, "/components/" + name} {
		if v, err := (&lookup{document: d}).descend(d.files.main.root(), pointer); err == nil {
			members = append(members, d.open(v)...)
		}
	}
	return members.distinct()
}

func (d *document) componentNames() []string { return d.components().names }

func (d *document) component(name string) (*Definition, bool) {
	m, found := d.components().byName[name]
	if !found {
		return nil, false
	}
	d.reading.Lock()
	defer d.reading.Unlock()
	return d.define(m.value()), true
}

func (d *document) schema(v value) Schema {
	if v.absent() {
		return Schema{}
	}
	return Schema{Raw: v.raw, scope: d.newScope(v.place, nil)}
}

func (d *document) define(v value) *Definition {
	definition, known := d.definitions[v.place]
	if !known {
		schema := Schema{Raw: v.raw, scope: d.newScope(v.place, nil)}
		definition = newDefinition(v.String(), schema)
		d.definitions[v.place] = definition
	}
	return definition
}

func (d *document) resolve(from *scope, ref string, dynamic bool) (*Definition, bool) {
	d.reading.Lock()
	defer d.reading.Unlock()
	if _, anchor, hasFragment := strings.Cut(ref, "#"); dynamic && hasFragment {
		if target, bound := from.bound[anchor]; bound {
			return d.defineBound(target, from.bound), true
		}
	}
	target, err := d.findSchema(from.at, ref)
	if err != nil {
		d.warn(from.at, "%v", unresolved(ref, err))
		return nil, false
	}
	return d.defineBound(target, from.bound), true
}

// findSchema returns the schema that a reference at from points to.
func (d *document) findSchema(from place, ref string) (value, error) {
	key := reference{from.file, ref}
	if target, known := d.targets[key]; known {
		return target, nil
	}
	target, err := (&lookup{document: d}).find(from.file, ref)
	if err == nil && target.place != (place{file: d.files.main}) {
		d.targets[key] = d.schemaWithin(target)
		return d.targets[key], nil
	}
	if target, found := d.findNearby(from, ref); found {
		return target, nil
	}
	return value{}, cmp.Or(err, errNotFound)
}

// schemaWithin repairs a schema reference that points at a response, a parameter or the like.
func (d *document) schemaWithin(v value) value {
	switch strings.TrimPrefix(v.parent().pointer, "/components") {
	case "/responses", "/parameters", "/requestBodies", "/headers":
		o := d.open(v)
		if content := o.get("content").object(); len(content) > 0 {
			o = d.open(content[0].value())
		}
		if o.has("schema") {
			return o.get("schema")
		}
		if !o.has("type") {
			return value{v.place, jsontext.Value("{}")}
		}
	}
	return v
}

// findNearby tries the other things that a schema's reference can mean: an $id
// or an $anchor, a part of a schema around it, or a component by its bare name
// or by where the other version of OpenAPI would keep it.
func (d *document) findNearby(from place, ref string) (value, bool) {
	name, fragment, _ := strings.Cut(ref, "#")
	labels := from.file.labels()
	var candidates []string
	resource := from
	if identified, found := labels.identify(from, name); found {
		candidates = append(candidates, identified.pointer+fragment)
		resource = identified
	}
	if anchored, found := labels.anchor(resource, fragment); found {
		candidates = append(candidates, anchored.pointer)
	}
	switch {
	case name == "" && (fragment == "" || fragment[0] == '/'):
		for around := from; around.pointer != ""; around = around.parent() {
			candidates = append(candidates, around.pointer+fragment)
		}
		candidates = append(candidates,
			strings.Replace(fragment, "/definitions/", "/components/schemas/", 1),
			strings.Replace(fragment, "/components/schemas/", "/definitions/", 1))
	case fragment == "":
		candidates = append(candidates, "/definitions/"+name, "/components/schemas/"+name)
	}
	for _, pointer := range candidates {
		if v, err := (&lookup{document: d}).descend(from.file.root(), pointer); err == nil && pointer != "" {
			return v, true
		}
	}
	return value{}, false
}
