package metatools

import (
	"maps"
	"slices"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/outline"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/fold"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/search"
)

// index ranks a fixed list of tools. Nothing is built before the first search.
type index struct {
	tools   []*catalog.Entry
	ranking func() *search.Index
	// signatures maps each *catalog.Tool that was shown in detail to its *signatures.
	signatures sync.Map
}

// Callers who differ in their tools each need their own index. Of the indexes of one server, or of all tools,
// the latest minIndexes are kept, and more while they hold no more than maxIndexedTools together.
const (
	minIndexes      = 8
	maxIndexedTools = 40_000
	// indexOverhead is what an index costs besides its tools, counted in tools.
	indexOverhead = 50
)

// indexCache has the indexes of each server that was searched alone, and under "" those of all tools.
// The one that was used last comes first.
type indexCache struct {
	mu       sync.Mutex
	byServer map[string][]*index
}

// get returns an index of tools, which is built anew only if there is none of just these.
func (c *indexCache) get(server string, tools []*catalog.Entry) *index {
	c.mu.Lock()
	defer c.mu.Unlock()
	same := func(a, b *catalog.Entry) bool { return a.Tool == b.Tool && a.Name == b.Name }
	indexes := c.byServer[server]
	var x *index
	if i := slices.IndexFunc(indexes, func(x *index) bool { return slices.EqualFunc(x.tools, tools, same) }); i >= 0 {
		x = indexes[i]
		indexes = slices.Delete(indexes, i, i+1)
	} else {
		x = &index{tools: tools}
		x.ranking = sync.OnceValue(func() *search.Index { return search.New(x.documents()) })
	}
	if c.byServer == nil {
		c.byServer = map[string][]*index{}
	}
	c.byServer[server] = withinBound(slices.Insert(indexes, 0, x))
	return x
}

// withinBound drops the last of the indexes, as far as they are too many.
func withinBound(indexes []*index) []*index {
	size := 0
	for i, x := range indexes {
		size += len(x.tools) + indexOverhead
		if i >= minIndexes && size > maxIndexedTools {
			return slices.Delete(indexes, i, len(indexes))
		}
	}
	return indexes
}

// retain drops the indexes that have a tool which is not among these.
func (c *indexCache) retain(tools []*catalog.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.byServer) == 0 {
		return
	}
	current := make(map[*catalog.Tool]bool, len(tools))
	for _, entry := range tools {
		current[entry.Tool] = true
	}
	isOutdated := func(x *index) bool {
		return slices.ContainsFunc(x.tools, func(entry *catalog.Entry) bool { return !current[entry.Tool] })
	}
	for server, indexes := range c.byServer {
		c.byServer[server] = slices.DeleteFunc(indexes, isOutdated)
	}
	maps.DeleteFunc(c.byServer, func(_ string, indexes []*index) bool { return len(indexes) == 0 })
}

// Search returns at most limit of the source's tools for a query in plain words, best first.
func (l *Layer) Search(query string, limit int) []*catalog.Entry {
	x := l.indexes.get("", l.Tools())
	var found []*catalog.Entry
	for _, hit := range x.ranking().Search(query, limit) {
		found = append(found, x.tools[hit.Document])
	}
	return found
}

func (x *index) documents() []search.Document {
	// A server's name helps only to choose among servers. Without it, one API ranks as it does in API mode.
	severalServers := slices.ContainsFunc(x.tools, func(entry *catalog.Entry) bool { return entry.Tool.Server != x.tools[0].Tool.Server })
	documents := make([]search.Document, len(x.tools))
	for i, entry := range x.tools {
		t := entry.Tool
		d := search.Document{
			Source: t.Server, Name: t.Name, Summary: t.Summary, Description: t.Description, Tags: t.Tags,
			Method: t.Method, Path: t.Path, Deprecated: t.Deprecated, ReadOnly: t.ReadOnly,
		}
		if severalServers {
			d.Tags = append([]string{t.Server}, t.Tags...)
		}
		d.Arguments, d.Reply = t.Schemas.Outlines()
		documents[i] = d
	}
	return documents
}

// signatures has what hits show of a tool. Each part is built when first needed.
type signatures struct {
	arguments func() *outline.Schema
	// reply is the names in its reply, or "" if they are not known.
	reply func() string
}

func (x *index) signaturesOf(tool *catalog.Tool) *signatures {
	if known, ok := x.signatures.Load(tool); ok {
		return known.(*signatures)
	}
	s := &signatures{
		arguments: sync.OnceValue(func() *outline.Schema { return outline.Parse(tool.Schemas.InputSchema()) }),
		reply:     sync.OnceValue(func() string { return replyShape(tool, 500) }),
	}
	x.signatures.Store(tool, s)
	return s
}

// replyShape writes the names in a tool's reply in at most room bytes. It is "" if they are not known.
func replyShape(tool *catalog.Tool, room int) string {
	_, reply := tool.Schemas.Outlines()
	return fold.Shape(reply, room)
}
