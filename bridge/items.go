package bridge

import (
	"bytes"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/internal/repair"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// item is one tool, prompt, resource or template of a child.
type item struct {
	child  *child // the entry's own child, even in a caller's list
	kind   catalog.Kind
	source *catalog.Entry // as the child has it
	tool   *catalog.Tool  // nil for the other kinds
	entry  *catalog.Entry // as callers see it, if the child owns its plain name
	app    appTraits

	// renamed is the entry that the item was last published as in place of entry. Bridge.publishing guards it.
	renamed *catalog.Entry
}

// itemList is one of a child's lists, with the entry's prefix and restrictions applied. It never
// changes. A nil list is empty.
type itemList struct {
	sources []*catalog.Entry // all that the child listed, hidden tools included
	items   []*item
	byName  map[string]*item // by the child's own name

	// appOnly holds the tools that are hidden from the model. They are not among the items.
	appOnly []*item
	hasApp  bool
}

func (c *child) newItemList(settings config.Server, kind catalog.Kind, sources []*catalog.Entry) *itemList {
	list := &itemList{sources: sources, byName: make(map[string]*item, len(sources))}
	if kind == catalog.Tools && c.bridge.opts.ExposeAll && hasApp(sources) {
		list.hasApp = true
		c.bridge.appNames.claimAll(c.name, settings.Prefix, sources)
	}
	for _, source := range sources {
		if list.byName[source.Name] != nil {
			continue
		}
		it := &item{child: c.entry, kind: kind, source: source}
		if kind == catalog.Tools {
			it.tool, it.app = c.describeTool(settings, source), parseAppTraits(source)
			if !settings.Allows(source.Name, it.tool.ReadOnly) || c.bridge.opts.ReadOnly && !it.tool.ReadOnly {
				continue
			}
		}
		it.entry = it.newEntry(plainName(kind, settings.Prefix, source.Name))
		if it.app.hiddenFromModel {
			list.appOnly = append(list.appOnly, it)
			continue
		}
		list.items = append(list.items, it)
		list.byName[source.Name] = it
	}
	if kind == catalog.Tools && c.caller != nil {
		var tools []*catalog.Entry
		for _, it := range slices.Concat(list.items, list.appOnly) {
			tools = append(tools, it.entry)
		}
		c.bridge.catalog.GroupOwnTools(tools)
	}
	return list
}

// updatedList returns the list for sources that the child has just given. If they say what they said
// before, that is the list that s has, so that nothing is indexed or announced again.
func (c *child) updatedList(s *status, kind catalog.Kind, sources []*catalog.Entry) *itemList {
	same := func(a, b *catalog.Entry) bool { return bytes.Equal(a.Definition(), b.Definition()) }
	// An API's entries have handlers of their own, and definitions that are costly to build.
	if list := s.lists[kind]; list != nil && s.settings.Launch.API == nil && slices.EqualFunc(list.sources, sources, same) {
		return list
	}
	return c.newItemList(s.settings, kind, sources)
}

// describeTool returns what the catalog should know of one of the child's tools.
func (c *child) describeTool(settings config.Server, source *catalog.Entry) *catalog.Tool {
	var tool catalog.Tool
	if source.Tool != nil {
		tool = *source.Tool
	} else {
		tool = *catalog.ParseTool(source.Definition())
	}
	tool.Server, tool.MaxResultBytes = c.name, settings.MaxResultBytes
	tool.ListedName = plainName(catalog.Tools, settings.Prefix, source.Name)
	tool.ReadOnly = settings.OnlyReads(source.Name, tool.ReadOnly)
	return &tool
}

func (l *itemList) all() []*item {
	if l == nil {
		return nil
	}
	return l.items
}

func (l *itemList) get(name string) *item {
	if l == nil {
		return nil
	}
	return l.byName[name]
}

func namesOf(entries []*catalog.Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return names
}

// newEntry returns the item as a catalog entry of that name.
func (it *item) newEntry(name string) *catalog.Entry {
	entry := &catalog.Entry{
		Name:       name,
		Definition: sync.OnceValue(func() jsontext.Value { return it.definition(name) }),
		Tool:       it.tool,
		Server:     it.child.name,
		Complete:   it.complete,
		Previewer:  it.source.Previewer,
	}
	switch it.kind {
	case catalog.Tools:
		entry.Handle = it.callTool
		entry.Unlisted = !it.child.bridge.opts.ExposeAll
	case catalog.Prompts:
		entry.Handle = it.getPrompt
	default:
		entry.Handle = it.child.bridge.readResource // templates overlap, so the URI decides which child is asked
	}
	return entry
}

// definition returns what a list shows of the item under that name, or nil if it must be left out.
func (it *item) definition(name string) jsontext.Value {
	definition := it.source.Definition()
	if definition == nil {
		return nil
	}
	if name != it.source.Name {
		definition = rawjson.With(definition, client.Key(it.kind), rawjson.AppendString(nil, name))
	}
	switch {
	case it.kind != catalog.Tools:
		return repair.Listed(definition, name)
	case it.tool.IsOperation() || !it.child.bridge.opts.ExposeAll:
		return definition // it is of our own making, or in no list
	}
	repaired, err := repair.Tool(definition)
	if err != nil {
		it.warnLeftOut(err)
	}
	return repaired
}

// warnLeftOut warns once for each tool, however often its list is read.
func (it *item) warnLeftOut(cause error) {
	c := it.child
	if _, warned := c.leftOutTools.LoadOrStore(it.source.Name, true); !warned {
		c.log.Warn("a tool is left out of the list, because clients would refuse the whole list; it can still be found and called",
			"tool", it.source.Name, "reason", cause.Error())
	}
}
