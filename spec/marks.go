package spec

import (
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec/internal/mark"
)

// applyMarks sets op's Hidden, ReadOnly and Writes from the nearest mark: the operation's, else its path
// item's. A value that is neither true nor false is taken in the way that allows less.
func (d *document) applyMarks(op *Operation, operation, item object) {
	if m, found := findMark(mark.Served, operation, item, d.defaults); found {
		served, valid := mark.Read(m.raw)
		op.Hidden = !served
		if !valid {
			d.warn(op, "it is left out, because %s is neither true nor false", mark.Served)
		}
	}
	m, found := findMark(mark.ReadOnly, operation, item)
	if !found {
		return
	}
	readOnly, valid := mark.Read(m.raw)
	op.ReadOnly = readOnly
	op.Writes = !readOnly && httpclient.IsSafe(op.Method)
	if !valid {
		d.warn(op, "it counts as a write, because %s is neither true nor false", mark.ReadOnly)
	}
}

// findMark returns the mark of the first owner that has one, in any letter case.
func findMark(name string, owners ...object) (member, bool) {
	for _, owner := range owners {
		for _, m := range slices.Backward(owner) {
			if len(m.name) == len(name) && strings.EqualFold(m.name, name) {
				return m, true
			}
		}
	}
	return member{}, false
}

// documentMark returns the x-mcp at the top of the document, which operations inherit. An object
// there that has no "enabled" is no mark: other tools use it to describe an MCP server.
func (d *document) documentMark() (member, bool) {
	m, found := findMark(mark.Served, d.root)
	describesServer := rawjson.IsObject(m.raw) && rawjson.Get(m.raw, "enabled") == nil
	return m, found && !describesServer
}
