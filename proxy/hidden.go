package proxy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/request"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// This file treats the tools that a policy hides from one caller as the filters treat those that they remove for all.

// toolsFor returns the tools that the caller of req has.
func (p *Proxy) toolsFor(req *catalog.Request) []*tool {
	if req.Hides == nil {
		return p.tools
	}
	return slices.DeleteFunc(slices.Clone(p.tools), func(t *tool) bool { return req.Hides(t.name) })
}

// namesFor returns a function that applies names to a caller's tools. It keeps the outcome for those who have all.
func (p *Proxy) namesFor(names func([]*tool) []string) func(*catalog.Request) []string {
	all := sync.OnceValue(func() []string { return names(p.tools) })
	return func(req *catalog.Request) []string {
		if tools := p.toolsFor(req); len(tools) < len(p.tools) {
			return names(tools)
		}
		return all()
	}
}

// checkHiddenPaths refuses a request whose path values spell the path of a tool that the caller lacks.
func (x *exchange) checkHiddenPaths() error {
	if x.req.Hides == nil {
		return nil
	}
	pathsOf := func(keep func(name string) bool) *regexp.Regexp {
		var ops []*spec.Operation
		for _, t := range x.tool.proxy.tools {
			if t != x.tool && t.op.Method == x.tool.op.Method && keep(t.name) {
				ops = append(ops, t.op)
			}
		}
		return x.builder.PathsAmong(ops)
	}
	// Nearly every path is no other tool's, which one expression tells for all callers.
	others := x.otherPaths.get(func() *regexp.Regexp { return pathsOf(func(string) bool { return true }) })
	path := strings.TrimPrefix(x.out.url.RawPath, prefix(x.base))
	if request.CheckPath(path, others) == nil {
		return nil
	}
	return request.CheckPath(path, pathsOf(x.req.Hides))
}
