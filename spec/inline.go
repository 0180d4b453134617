package spec

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec/overlay"
)

// operationDepth is the length of the path to an operation: paths, the path's key and the method.
const operationDepth = 3

// inliner writes out the path items and operations that a document has only by reference. A JSONPath
// does not follow references, so without this an overlay that hides every DELETE would miss those.
type inliner struct {
	*document
	// links holds the path of each copy that came from the main file, and the path of its original.
	links [][2][]string
}

// inlinePaths returns the main file, with every operation in its place under "paths".
func (d *document) inlinePaths() *overlay.Document {
	in := inliner{document: d}
	d.reading.Lock()
	defer d.reading.Unlock()
	target := overlay.NewDocument(func(yield func(string, jsontext.Value) bool) {
		for _, m := range d.root {
			raw := m.raw
			if d.needsInlining && (m.name == "paths" || m.name == "x-ms-paths") {
				raw = in.inline(m.value(), []string{m.name})
			}
			if !yield(m.name, raw) {
				return
			}
		}
	})
	for _, link := range in.links {
		target.Link(link[0], link[1])
	}
	return target
}

// inline returns v, which stands at path, with references replaced down to the level of operations.
func (in *inliner) inline(v value, path []string) []byte {
	if len(path) > operationDepth || !rawjson.IsObject(v.raw) {
		return in.rebase(v)
	}
	target, members, err := in.dereference(v)
	if err != nil || !rawjson.IsObject(target.raw) {
		return in.rebase(v)
	}
	if target.place != v.place {
		in.noteLink(path, target.place)
		if len(path) > 1 {
			members = members.distinct()
		}
	}
	out := []byte("{")
	for _, m := range members {
		name := m.name
		if len(path) == operationDepth-1 && isMiscasedMethod(name) {
			name = strings.ToLower(name)
		}
		out = rawjson.AppendMember(out, name, in.inline(m.value(), append(slices.Clip(path), name)))
	}
	return append(out, '}')
}

// isMiscasedMethod reports whether a key such as DELETE is read as a method that a target would spell in lower case.
func isMiscasedMethod(key string) bool {
	return key != strings.ToLower(key) && slices.Contains(standardMethods(), strings.ToUpper(key))
}

// noteLink records a copy of a component. A path that is an alias of another stays apart from it.
func (in *inliner) noteLink(path []string, original place) {
	tokens := strings.Split(strings.TrimPrefix(original.pointer, "/"), "/")
	if original.file != in.files.main || tokens[0] == path[0] {
		return
	}
	for i, token := range tokens {
		tokens[i] = unescapeToken(token)
	}
	in.links = append(in.links, [2][]string{path, tokens})
}

// rebase returns v with its references made relative to the main file.
func (in *inliner) rebase(v value) []byte {
	if v.file == in.files.main {
		return v.raw
	}
	if !rawjson.IsObject(v.raw) {
		return in.rebaseElements(v)
	}
	isMapping := strings.HasSuffix(v.pointer, "/discriminator/mapping")
	out := []byte("{")
	for _, m := range v.object() {
		raw := in.rebase(m.value())
		if rawjson.IsString(raw) && (m.name == "$ref" || isMapping && namesFile(rawjson.Text(raw))) {
			if target, err := (&lookup{document: in.document}).find(v.file, rawjson.String(raw)); err == nil {
				raw = rawjson.AppendString(nil, target.String())
			}
		}
		out = rawjson.AppendMember(out, m.name, raw)
	}
	return append(out, '}')
}

func (in *inliner) rebaseElements(v value) []byte {
	if v.raw.Kind() != '[' {
		return v.raw
	}
	var elements [][]byte
	for element := range v.elements() {
		elements = append(elements, in.rebase(element))
	}
	return rawjson.Array(elements)
}
