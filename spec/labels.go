package spec

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// labels are the names that JSON Schema lets the schemas in a file give themselves. They do not
// change once they are read.
type labels struct {
	// base is what an outermost $id is relative to.
	base *url.URL
	// anchors lists the schemas that have each $anchor or $dynamicAnchor.
	anchors map[string][]place
	// byID has each $id as it is written, and as an absolute URI.
	byID map[string]place
	ids  map[place]*url.URL
	// bindings holds the dynamic anchors that each schema binds.
	bindings map[place]bindings
	// starts finds a schema that has an $id or bindings by the address of its first byte.
	starts map[*byte]place
}

func (f *file) hasDynamicAnchors() bool {
	f.dynamicOnce.Do(func() {
		// The first search is the quickest, and rules out nearly every file.
		f.dynamic = hasMember(f.raw, `Anchor"`) && hasMember(f.raw, `$dynamicAnchor"`, `$recursiveAnchor"`)
	})
	return f.dynamic
}

func (f *file) labels() *labels {
	f.labelsOnce.Do(func() {
		l := &labels{
			base:    cmp.Or(f.self, f.url, &url.URL{Scheme: "file", Path: "/"}),
			anchors: map[string][]place{}, byID: map[string]place{}, ids: map[place]*url.URL{},
			bindings: map[place]bindings{}, starts: map[*byte]place{},
		}
		if f.hasDynamicAnchors() || hasMember(f.raw, `$id"`, `$anchor"`) { // few files need the walk
			l.collect(f.root(), nil)
		}
		f.readLabels = l
	})
	return f.readLabels
}

// collect reads the labels in v. binder is the schema that a dynamic anchor on v would belong to:
// the nearest one with an $id, else the one whose $defs hold v. If it is nil, that is v itself.
func (l *labels) collect(v value, binder *value) {
	o := v.object()
	if id := strings.TrimSuffix(rawjson.String(o.raw("$id")), "#"); id != "" {
		l.addID(v, id)
		binder = &v
	}
	if anchor := rawjson.String(o.raw("$anchor")); anchor != "" {
		l.anchors[anchor] = append(l.anchors[anchor], v.place)
	}
	if anchor := rawjson.String(o.raw("$dynamicAnchor")); anchor != "" {
		l.anchors[anchor] = append(l.anchors[anchor], v.place)
		l.bind(*cmp.Or(binder, &v), anchor, v)
	}
	if rawjson.IsTrue(o.raw("$recursiveAnchor")) { // the older form, whose one name is empty
		l.bind(*cmp.Or(binder, &v), "", v)
	}
	for _, m := range o {
		if m.name == "$defs" {
			l.collect(m.value(), cmp.Or(binder, &v))
		} else if kind := m.raw.Kind(); kind == '{' || kind == '[' {
			l.collect(m.value(), binder)
		}
	}
	for element := range v.elements() {
		l.collect(element, binder)
	}
}

func (l *labels) addID(v value, id string) {
	l.byID[id] = v.place
	if absolute, err := l.baseAt(v.place).Parse(id); err == nil {
		l.byID[absolute.String()] = v.place
		l.ids[v.place] = absolute
		l.starts[&v.raw[0]] = v.place
	}
}

func (l *labels) bind(binder value, name string, target value) {
	if l.bindings[binder.place] == nil {
		l.bindings[binder.place] = bindings{}
	}
	l.bindings[binder.place][name] = target
	l.starts[&binder.raw[0]] = binder.place
}

// baseAt returns the URI that references at a place are relative to.
func (l *labels) baseAt(at place) *url.URL {
	for l.ids[at] == nil && at.pointer != "" {
		at = at.parent()
	}
	return cmp.Or(l.ids[at], l.base)
}

// identify finds the schema whose $id is name, relative to the base at from or else as it is written.
func (l *labels) identify(from place, name string) (place, bool) {
	if name == "" {
		return place{}, false
	}
	if id, err := l.baseAt(from).Parse(name); err == nil {
		if at, found := l.byID[id.String()]; found {
			return at, true
		}
	}
	at, found := l.byID[name]
	return at, found
}

// anchor finds the schema with that anchor which is nearest to from. Schemas with an $id of their
// own may repeat an anchor.
func (l *labels) anchor(from place, name string) (place, bool) {
	for around := from; ; around = around.parent() {
		for _, at := range l.anchors[name] {
			if strings.HasPrefix(at.pointer+"/", around.pointer+"/") {
				return at, true
			}
		}
		if around.pointer == "" {
			return place{}, false
		}
	}
}
