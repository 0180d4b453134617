package bridge

import (
	"context"
	"slices"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// readResource answers every resources/read.
func (b *Bridge) readResource(ctx context.Context, req *catalog.Request) (catalog.Result, error) {
	if strings.HasPrefix(req.Name, pageQualifier) {
		return b.readPage(ctx, req)
	}
	var result catalog.Result
	holder, err := b.withHolder(ctx, req.Name, func(c *child, own string) (err error) {
		result, err = c.send(ctx, backend.Call, childRequest{from: req, kind: catalog.Resources, name: own})
		return err
	})
	if holder != nil && !holder.status().perCaller && !b.catalog.View(ctx).HidesTools() { // What one caller has found must not steer another.
		b.owners.grant(catalog.Resources, req.Name, holder)
	}
	return result, err
}

// awaitOwner returns the child that a URI or template belongs to, and the URI as that child knows it. The
// child is nil if there is none once every child has given its lists or is down.
func (b *Bridge) awaitOwner(ctx context.Context, kind catalog.Kind, uri string) (owner *child, own string, err error) {
	if c := qualifiedOwner(b.children(), kind, uri); c != nil && c.awaitShown(ctx) {
		return c, strings.TrimPrefix(uri, c.qualifier(kind)), nil
	}
	err = b.waitUntil(ctx, func() bool {
		loading := anyLoading(b.children(), kind)
		b.publish()
		owner = b.owners.owner(kind, uri)
		return owner != nil || !loading
	})
	if owner != nil && !owner.awaitShown(ctx) {
		owner = nil
	}
	return owner, uri, err
}

// withHolder calls use with the child that has a resource, and the URI as that child knows it. If it had to
// search for that child, it returns the child.
func (b *Bridge) withHolder(ctx context.Context, uri string, use func(c *child, own string) error) (found *child, err error) {
	owner, own, err := b.awaitOwner(ctx, catalog.Resources, uri)
	if err != nil {
		return nil, err
	}
	if owner != nil {
		return nil, use(owner, own)
	}
	// A server need not list what its results link to, so each is asked in turn. The search goes past a child
	// only if that certainly lacks the resource: otherwise the answer would depend on which children work.
	candidates := b.possibleHolders(ctx, uri)
	for i, c := range candidates {
		err := use(c, uri)
		isLast := i == len(candidates)-1
		switch {
		case err == nil:
			return c, nil
		case ctx.Err() != nil || len(candidates) == 1 && isProtocolError(err):
			return nil, err
		case c.seenBy(ctx).deniesResource(err):
		case isLast:
			return nil, catalog.ResourceNotFound(uri, "no server gave the resource %.200q: %v", uri, err)
		default:
			return nil, catalog.ResourceNotFound(uri, "the resource %.200q may belong to server %q, so no other was asked; to ask one, use bridge://SERVER/%.200s (%v)",
				uri, c.name, uri, err)
		}
	}
	return nil, catalog.ResourceNotFound(uri, "no server has the resource %.200q", uri)
}

// possibleHolders returns the children that may have a URI that nobody owns, in the file's order. The list
// ends with the first child that lists the URI or has a template that starts like it.
func (b *Bridge) possibleHolders(ctx context.Context, uri string) []*child {
	var holders []*child
	for _, c := range b.children() {
		if !c.awaitShown(ctx) {
			continue
		}
		s := c.seenBy(ctx).status()
		if s.reason == config.ReasonNotInOnly {
			continue
		}
		if s.resembles(uri) {
			// This child has the best claim, unless the lists of an earlier one are not known.
			holders = slices.DeleteFunc(holders, func(c *child) bool { return c.status().hasListed(catalog.Resources) })
			return append(holders, c)
		}
		if s.isLoaded() && s.hasUnlistedResources || !s.isLoaded() && !s.listsNoResources() {
			holders = append(holders, c)
		}
	}
	return holders
}

// resembles reports whether the child lists the URI, or a template whose fixed start the URI has. Many
// servers accept more than their templates say, such as slashes in "file:///{path}".
func (s *status) resembles(uri string) bool {
	return s.lastLists[catalog.Resources].get(uri) != nil || slices.ContainsFunc(s.lastLists[catalog.Templates].all(), func(it *item) bool {
		start, _, _ := strings.Cut(it.source.Name, "{")
		return start != "" && strings.HasPrefix(uri, start)
	})
}

// listsNoResources reports whether the child is known to list neither resources nor templates.
func (s *status) listsNoResources() bool {
	return s.hasListed(catalog.Resources) && len(s.lastLists[catalog.Resources].all())+len(s.lastLists[catalog.Templates].all()) == 0
}

// deniesResource reports whether err says that the child lacks a resource, and not that it failed to read it.
// Some SDKs declare resources for every server and refuse with any code, so any refusal counts from a
// child that lists none.
func (c *child) deniesResource(err error) bool {
	return hasCode(err, jsonrpc.ResourceNotFound) || hasCode(err, jsonrpc.InvalidParams) || hasCode(err, jsonrpc.MethodNotFound) ||
		isProtocolError(err) && c.status().listsNoResources()
}
