package overlay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/spec/internal/mark"
)

// markLike returns the mark that name spells, with or without slips in its punctuation, or else "".
func markLike(name string) string {
	letters := strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, strings.ToLower(name))
	switch letters {
	case "xmcp":
		return mark.Served
	case "xmcpreadonly":
		return mark.ReadOnly
	default:
		return ""
	}
}

// checkMarks refuses an update that has a mark which would have no effect.
func checkMarks(targets []*node, update *node) error {
	for _, member := range update.children() {
		var err error
		switch meant := markLike(member.name); {
		case meant == "":
			err = checkMarks(targets, member)
		case !strings.EqualFold(meant, member.name):
			err = fmt.Errorf("%q has no effect; write %s", member.name, meant)
		default:
			err = checkMarkPlace(targets, member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkMarkPlace is given a mark, which is a node of the update. A wide target such as $..[?@.operationId]
// may match more than operations, so it is enough that the mark counts in one place.
func checkMarkPlace(targets []*node, written *node) error {
	name, within := strings.ToLower(written.name), written.parent.path()
	counts := false
	for _, target := range targets {
		path := slices.Concat(target.path(), within)
		if target.isArray() || !readsMark(path, name) {
			continue
		}
		counts = true
		if len(path) > 0 && !isTrue(written) {
			if err := checkRestriction(target, written); err != nil {
				return err
			}
		}
	}
	if !counts {
		return fmt.Errorf("%s has no effect at %s%s; put it on an operation or a path, as in $.paths['/pets'].delete", name, targets[0], written.parent.String()[1:])
	}
	return nil
}

// readsMark reports whether the object at path may be one whose mark counts.
func readsMark(path []string, name string) bool {
	if len(path) == 0 {
		return name == mark.Served
	}
	switch path[0] {
	case "paths", "x-ms-paths":
		return len(path) == 2 || len(path) == 3 && path[2] != "parameters" || len(path) == 4 && path[2] == "additionalOperations"
	case "components":
		return len(path) > 2 && (path[1] == "pathItems" || strings.HasPrefix(path[1], "x-"))
	default:
		return len(path) > 1 && strings.HasPrefix(path[0], "x-") // A path item may refer to one that is kept there.
	}
}

// isTrue reports whether a value is true, in any of the ways in which documents write that.
func isTrue(value *node) bool {
	set, _ := mark.Read(value.appendJSON(nil))
	return set
}

// checkRestriction refuses a false mark that would leave an operation as it is: one on something
// that does not exist, or on a path whose operation has a true mark of its own.
func checkRestriction(target, written *node) error {
	owner := target
	for _, name := range written.parent.path() {
		found := owner.members(name)
		if len(found) == 0 && written.parent.members("responses") == nil && written.parent.members("operationId") == nil {
			return fmt.Errorf("%s has no %q to put %s on; correct the name", owner, name, written.name)
		}
		if len(found) == 0 {
			return nil // The update adds an operation.
		}
		owner = found[0]
	}
	for _, operation := range owner.children() {
		for _, own := range operation.children() {
			if strings.EqualFold(own.name, written.name) && isTrue(own) {
				return fmt.Errorf("%s has its own %s, which wins over that of its path; target the operation too, in an action before this one", operation, own.name)
			}
		}
	}
	return nil
}

// checkMisplacedRemove refuses a "remove: true" that is indented too far, and so would become a field of an operation or a path.
func checkMisplacedRemove(targets []*node, update *node) error {
	if !slices.ContainsFunc(update.members("remove"), isTrue) {
		return nil
	}
	for _, target := range targets {
		if readsMark(target.path(), mark.Served) {
			return fmt.Errorf(`its "remove" is inside its "update", so %s would stay; indent "remove" like "target"`, target)
		}
	}
	return nil
}
