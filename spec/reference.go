package spec

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// maxHops bounds the references that are followed to reach one value.
const maxHops = 64

var (
	errNotFound = errors.New("nothing is there")
	errLoop     = errors.New("it leads round in a circle")
)

// lookup follows references to reach one value. It counts them, since they may loop.
type lookup struct {
	*document
	hops int
}

// find returns what ref, a reference in from, points to.
func (l *lookup) find(from *file, ref string) (value, error) {
	l.hops++
	if l.hops > maxHops {
		return value{}, errLoop
	}
	name, pointer, _ := strings.Cut(strings.TrimSpace(ref), "#")
	target := from
	if name != "" {
		var err error
		target, err = l.files.find(from, name)
		if err != nil {
			return value{}, err
		}
	}
	found, err := l.descend(target.root(), pointer)
	if errors.Is(err, errNotFound) && name == "" && pointer != "" && from != l.files.main {
		// Files that were cut out of a bundle still point into it.
		return l.descend(l.files.main.root(), pointer)
	}
	return found, err
}

// descend follows a JSON pointer down from v.
func (l *lookup) descend(v value, pointer string) (value, error) {
	if pointer == "" {
		return v, nil
	}
	rest := strings.TrimPrefix(pointer, "/")
	for {
		token, after, more := strings.Cut(rest, "/")
		children := l.childrenOf(v)
		name, found := nameIn(children, token)
		if !found && more {
			name, found = nameIn(children, rest) // a name whose slashes were not escaped
			more = false
		}
		switch {
		case found && !more:
			return value{v.child(name), children[name]}, nil
		case found:
			v, rest = value{v.child(name), children[name]}, after
		case rawjson.IsString(children["$ref"]):
			var err error
			v, err = l.find(v.file, rawjson.String(children["$ref"]))
			if err != nil {
				return value{}, err
			}
		default:
			return value{}, errNotFound
		}
	}
}

// nameIn finds the member that a pointer's token means, percent-encoded or not.
func nameIn(children map[string]jsontext.Value, token string) (string, bool) {
	if decoded, err := url.PathUnescape(token); err == nil && children[unescapeToken(decoded)] != nil {
		return unescapeToken(decoded), true
	}
	return unescapeToken(token), children[unescapeToken(token)] != nil
}

// childrenOf indexes an object or an array once, so that no reference scans it again.
func (d *document) childrenOf(v value) map[string]jsontext.Value {
	children, known := d.children[v.place]
	if known {
		return children
	}
	children = v.object().byName()
	for element := range rawjson.Elements(v.raw) {
		children[strconv.Itoa(len(children))] = element
	}
	d.children[v.place] = children
	return children
}

// dereference follows v through any $ref. It returns the target and its members.
// Members that stand beside a $ref override those of its target.
func (d *document) dereference(v value) (value, object, error) {
	l := lookup{document: d}
	var siblings object
	for {
		o := v.object()
		if !rawjson.IsString(o.raw("$ref")) {
			return v, append(o, siblings...), nil
		}
		ref := o.text("$ref")
		siblings = append(slices.DeleteFunc(o, func(m member) bool { return m.name == "$ref" }), siblings...)
		var err error
		v, err = l.find(v.file, ref)
		if err != nil {
			return value{}, siblings, unresolved(ref, err)
		}
	}
}

// open returns the members of v, following any $ref. If that is broken, it warns
// and returns the members beside it.
func (d *document) open(v value) object {
	_, o, err := d.dereference(v)
	if err != nil {
		d.warn(v, "%v", err)
	}
	return o
}

// follow resolves any $ref in v and returns its target. A broken one leaves a warning.
func (d *document) follow(v value) value {
	if !rawjson.IsObject(v.raw) {
		return v
	}
	target, _, err := d.dereference(v)
	if err != nil {
		d.warn(v, "%v", err)
	}
	return target
}

func unresolved(ref string, cause error) error {
	return fmt.Errorf("the reference %q cannot be followed: %w", ref, cause)
}

// readCached reads v. If v is a reference, the result is kept for the others that repeat it.
func readCached[T any](cache map[reference]T, v value, read func(value) T) T {
	const longestReference = 300
	if len(v.raw) > longestReference || rawjson.Get(v.raw, "$ref") == nil {
		return read(v)
	}
	key := reference{v.file, string(v.raw)}
	result, known := cache[key]
	if !known {
		result = read(v)
		cache[key] = result
	}
	return result
}
