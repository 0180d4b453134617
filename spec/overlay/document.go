package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// Document is a JSON document that overlays change. It is not safe for concurrent use.
type Document struct {
	root *node
	// copies holds the nodes that change along with another. See [Document.Link].
	copies map[*node][]*node
	// size is the length of the JSON, with all that was removed from it.
	size int
}

// NewDocument takes the members of a JSON object. Their values must be valid, and must not change afterwards.
func NewDocument(members iter.Seq2[string, jsontext.Value]) *Document {
	d := &Document{root: &node{raw: jsontext.Value("{}")}, copies: map[*node][]*node{}}
	for name, value := range members {
		d.root.add(name, value)
		d.size += len(name) + len(value) + len(`{"":}`)
	}
	return d
}

// Link records that the member at one path was copied from the member at another, in place of a
// reference to it. A target that reaches the original then reaches the copy too.
func (d *Document) Link(copied, original []string) {
	for _, n := range d.at(original) {
		d.copies[n] = append(d.copies[n], d.at(copied)...)
	}
}

func (d *Document) at(path []string) []*node {
	nodes := []*node{d.root}
	for _, name := range path {
		var next []*node
		for _, n := range nodes {
			next = append(next, n.members(name)...)
		}
		nodes = next
	}
	return nodes
}

func (d *Document) withCopies(nodes []*node) []*node {
	for _, n := range nodes {
		nodes = append(nodes, d.copies[n]...)
	}
	return nodes
}

// JSON returns the document as it now stands.
func (d *Document) JSON() []byte { return d.root.appendJSON(make([]byte, 0, d.size)) }

// Apply makes the overlay's changes, in order. Its error is an [*ActionError], and leaves the
// document partly changed.
func (d *Document) Apply(o *Overlay) error {
	for i, a := range o.actions {
		if err := d.apply(a); err != nil {
			return &ActionError{Index: i, Err: err}
		}
	}
	return nil
}

func (d *Document) apply(a action) error {
	targets, err := d.find(a.target, true)
	if err != nil {
		return err
	}
	if a.remove {
		return remove(targets)
	}
	raw, err := d.newValue(a)
	if err != nil || raw == nil {
		return err
	}
	d.size += len(targets) * len(raw)
	if d.size > fetch.MaxBytes {
		return fmt.Errorf("with this change to the document, %w", fetch.ErrTooLarge)
	}
	value := &node{raw: raw}
	if a.copy == nil {
		if err := cmp.Or(checkMarks(targets, value), checkMisplacedRemove(targets, value)); err != nil {
			return err
		}
	}
	for _, target := range targets {
		if target.kind() != targets[0].kind() && !target.isNull() && !targets[0].isNull() {
			return fmt.Errorf("its target matches both %s (%s) and %s (%s); narrow it to one kind", targets[0].kind(), targets[0], target.kind(), target)
		}
		if target.isArray() && !value.isArray() {
			target.add("", raw)
		} else if err := d.merge(target, value); err != nil {
			return err
		}
	}
	return nil
}

func remove(targets []*node) error {
	for _, target := range targets {
		if target.parent == nil {
			return errors.New("it would remove the whole document; target a part of it")
		}
		target.remove()
	}
	return nil
}

// newValue returns what the action merges into its targets, which may be nothing.
func (d *Document) newValue(a action) (jsontext.Value, error) {
	if a.copy == nil {
		return a.update, nil
	}
	sources, err := d.find(*a.copy, false)
	if err != nil {
		return nil, err
	}
	if len(sources) > 1 {
		return nil, fmt.Errorf("its copy %.200s matches %d places, such as %s and %s; narrow it to one", a.copy.text, len(sources), sources[0], sources[1])
	}
	copied := sources[0].appendJSON(nil)
	return copied, rawjson.Check(copied) // Copies of copies may be nested too deeply.
}

// merge joins two objects member by member, concatenates two arrays and replaces a primitive.
func (d *Document) merge(target, value *node) error {
	switch {
	case target.isNull(), target.isPrimitive() && value.isPrimitive():
		target.replace(value.raw)
	case target.isArray() && value.isArray():
		for _, element := range value.children() {
			target.add("", element.raw)
		}
	case target.isObject() && value.isObject():
		for _, member := range value.children() {
			if err := d.mergeMember(target, member); err != nil {
				return err
			}
		}
	case value.isNull():
		return fmt.Errorf(`its "update" is empty; indent the fields for %s under it`, target)
	default:
		return fmt.Errorf("%s is %s, and cannot be merged with %s; to replace it, remove it in an action before this one", target, target.kind(), value.kind())
	}
	return nil
}

func (d *Document) mergeMember(target, member *node) error {
	existing := d.withCopies(target.members(member.name))
	if len(existing) == 0 {
		target.add(member.name, member.raw)
	}
	for _, old := range existing {
		// The specification's own example has an empty "components:" that leaves the section alone.
		if member.isNull() && !old.isPrimitive() {
			continue
		}
		if err := d.merge(old, member); err != nil {
			return err
		}
	}
	return nil
}
