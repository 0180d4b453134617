// Package overlay applies OpenAPI Overlay 1.0 and 1.1 documents to JSON.
//
// Only the parts of a document that a target passes through are parsed. Every other byte is copied,
// so key order and numbers stay as they were written.
//
// It is stricter than the specification where a slip would otherwise pass in silence: an action that
// matches nothing or does nothing is an error.
package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// Overlay is a list of changes to a document.
type Overlay struct{ actions []action }

type action struct {
	target query
	// Of these three, remove wins. At most one of the other two is set.
	remove bool
	update jsontext.Value
	copy   *query
}

// ActionError is the fault of one action.
type ActionError struct {
	// Index counts from 0.
	Index int
	Err   error
}

func (e *ActionError) Error() string { return fmt.Sprintf("action %d: %v", e.Index+1, e.Err) }

func (e *ActionError) Unwrap() error { return e.Err }

// Parse reads an overlay from valid JSON, which must not change afterwards.
func Parse(data []byte) (*Overlay, error) {
	if err := checkVersion(data); err != nil {
		return nil, err
	}
	if err := checkFields(data, "overlay", "info", "extends", "actions"); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkInfo(rawjson.Get(data, "info")), checkText(data, "extends")); err != nil {
		return nil, err
	}
	o := &Overlay{}
	numbers := map[string]int{}
	for raw := range rawjson.Elements(rawjson.Get(data, "actions")) {
		a, err := parseAction(raw)
		if err != nil {
			return nil, &ActionError{Index: len(o.actions), Err: err}
		}
		key := canonical(raw)
		if earlier, isRepeat := numbers[key]; isRepeat {
			err := fmt.Errorf(`it repeats action %d; correct its target, delete it, or give it a "description" of its own`, earlier)
			return nil, &ActionError{Index: len(o.actions), Err: err}
		}
		o.actions = append(o.actions, a)
		numbers[key] = len(o.actions)
	}
	if len(o.actions) == 0 {
		return nil, errors.New(`it has no actions; "actions" must be a list, in which each starts with "- target:"`)
	}
	return o, nil
}

// canonical is the same for two values that differ only in spacing, escapes and the order of members.
func canonical(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false)) // The value is valid.
	return string(value)
}

func checkVersion(data []byte) error {
	written := rawjson.Get(data, "overlay")
	version := strings.Trim(string(written), `"`) + "."
	switch {
	case strings.HasPrefix(version, "1.0."), strings.HasPrefix(version, "1.1."):
		return nil
	case written != nil:
		return fmt.Errorf(`its "overlay" is %.20s; versions 1.0 and 1.1 can be read, so write "overlay: 1.1.0"`, written)
	case rawjson.Get(data, "openapi") != nil, rawjson.Get(data, "swagger") != nil:
		return errors.New(`it is an API document, not an overlay; to merge it in, make it the "update" of an action whose "target" is $`)
	default:
		return errors.New(`it is not an overlay, which starts with "overlay: 1.1.0" and has a list of "actions"`)
	}
}

// checkFields refuses a field that is unknown or repeated, since its change would not be made.
func checkFields(object []byte, known ...string) error {
	seen := map[string]bool{}
	for name := range rawjson.Members(object) {
		switch {
		case seen[name]:
			return fmt.Errorf(`it has %q twice; keep one, and start each action with its own "- target:"`, name)
		case markLike(name) != "":
			return fmt.Errorf(`%q has no effect there; indent it under an action's "update"`, name)
		case !slices.Contains(known, name) && !strings.HasPrefix(name, "x-"):
			return fmt.Errorf("it has an unknown field %.60q; check the spelling and the indentation: the fields here are %s", name, strings.Join(known, ", "))
		}
		seen[name] = true
	}
	return nil
}

// checkInfo refuses an "info" that holds actions or their fields. Nothing else in it matters.
func checkInfo(info jsontext.Value) error {
	if info.Kind() == '[' {
		return errors.New(`its "info" is a list; if those are actions, put them under "actions"`)
	}
	for name := range rawjson.Members(info) {
		if slices.Contains([]string{"actions", "target", "update", "copy", "remove"}, name) {
			return fmt.Errorf(`its %q is inside "info", where it has no effect; check the indentation`, name)
		}
	}
	return nil
}

// checkText refuses an object or a list in a field that is not used, since a change in there would not be made.
func checkText(object []byte, name string) error {
	if kind := rawjson.Get(object, name).Kind(); kind == '{' || kind == '[' {
		return fmt.Errorf("its %q must be text; check the indentation of the lines below it", name)
	}
	return nil
}

func parseAction(raw jsontext.Value) (action, error) {
	if err := cmp.Or(checkFields(raw, "target", "description", "update", "copy", "remove"), checkText(raw, "description")); err != nil {
		return action{}, err
	}
	target, err := parseQuery("target", rawjson.Get(raw, "target"))
	if err != nil {
		return action{}, err
	}
	remove, source := rawjson.Get(raw, "remove"), rawjson.Get(raw, "copy")
	a := action{target: target, remove: rawjson.IsTrue(remove), update: rawjson.Get(raw, "update")}
	switch {
	case a.remove:
	case remove != nil && string(remove) != "false":
		return action{}, fmt.Errorf(`its "remove" is %.20s; write true or false, without quotes`, remove)
	case a.update != nil && source != nil:
		return action{}, errors.New(`it has both "update" and "copy"; make them two actions`)
	case source != nil:
		from, err := parseQuery("copy", source)
		a.copy = &from
		return a, err
	case a.update == nil && remove == nil && len(target.segments) > 0:
		return action{}, errors.New(`it changes nothing; add "update", "copy" or "remove: true"`)
	}
	return a, nil
}
