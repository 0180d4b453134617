package bridge

import (
	"context"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// The methods here make live a catalog.Servers.

func (b live) FindTool(ctx context.Context, server, tool string) (*catalog.Entry, error) {
	view := b.catalog.View(ctx)
	if c := b.configured.Load().byName[server]; c != nil && view.HidesTools() {
		view.ReportIfHidden(ctx, catalog.Tools, c.findTool(catalog.View{}, tool))
	}
	c, err := b.childFor(ctx, server)
	if err != nil {
		return nil, err
	}
	seen, _, err := c.listedFor(ctx, catalog.Tools)
	if err != nil {
		return nil, err
	}
	if entry := seen.findTool(view, tool); entry != nil {
		return entry, nil
	}
	c, _, err = c.ensureRunning(ctx, catalog.Tools) // saved lists may lack the tool
	if err != nil {
		return nil, err
	}
	c.lookAgain(ctx, catalog.Tools) // the server may have gained the tool without saying so
	return c.findTool(view, tool), nil
}

func (b live) Confirm(ctx context.Context, tool *catalog.Entry) (*catalog.Entry, error) {
	c := b.configured.Load().byName[tool.Tool.Server]
	if c == nil {
		return nil, b.unknownServerError(b.catalog.View(ctx), tool.Tool.Server)
	}
	var err error
	s := c.status()
	if s.phase != ready || s.perCaller {
		_, s, err = c.ensureRunning(ctx, catalog.Tools)
		if err != nil {
			return nil, err
		}
	}
	switch current := s.lists[catalog.Tools].get(tool.Tool.Name); {
	case current == nil || !b.catalog.View(ctx).AllowsTool(current.tool):
		return nil, c.lostToolError(tool.Tool.Name)
	case current.tool != tool.Tool:
		return b.entryFor(b.latest(), current), nil
	}
	return tool, nil
}

// findTool returns the child's tool by its own name, or by one that /health or a tool list may show.
func (c *child) findTool(view catalog.View, name string) *catalog.Entry {
	list, p := c.status().lists[catalog.Tools], c.bridge.latest()
	if it := list.get(name); it != nil && view.AllowsTool(it.tool) {
		return c.bridge.entryFor(p, it)
	}
	for _, it := range list.all() {
		entry := c.bridge.entryFor(p, it)
		if (name == entry.Name || name == it.entry.Name || name == it.qualifiedName()) && view.AllowsTool(it.tool) {
			return entry
		}
	}
	return nil
}

func (b live) ServerTools(ctx context.Context, server string) (tools []*catalog.Entry, instructions string, err error) {
	c, err := b.childFor(ctx, server)
	if err != nil {
		return nil, "", err
	}
	c.refreshAPI(ctx, catalog.BeforeSearch)
	c.seenBy(ctx).refresh(ctx, catalog.Tools)
	_, s, err := c.listedFor(ctx, catalog.Tools)
	if err != nil {
		return nil, "", err
	}
	p := b.publish()
	for _, it := range s.toolsIn(b.catalog.View(ctx)) {
		tools = append(tools, b.entryFor(p, it))
	}
	return tools, s.instructions, nil
}

func (b live) AwaitTools(ctx context.Context) (missing []string) {
	b.refreshAPIs(ctx)
	for _, s := range b.settle(ctx, catalog.Tools) {
		if s.phase != off && s.lists[catalog.Tools] == nil {
			missing = append(missing, s.settings.Name)
		}
	}
	return missing
}
