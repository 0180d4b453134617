package catalog

import (
	"context"

	"github.com/duckfly-mcp/duckfly-mcp/internal/identity"
)

// Identity is what a caller has proved: a subject and, with OAuth, scopes and claims.
type Identity = identity.Identity

// Policy says who may use what. Package policy reads one from a file.
type Policy interface {
	// RuleFor returns nil for a caller who gets nothing. caller is nil for one who has proved nothing.
	// It is called several times for each request, concurrently.
	RuleFor(caller *Identity) *Rule
}

// SetPolicy puts a policy in force at once, for requests under way too, and tells clients that their lists
// may have changed. The first must be set before the catalog is served.
func (c *Catalog) SetPolicy(policy Policy) {
	c.policy.Store(&policy)
	c.Patterns().corrected.Clear()
	for _, method := range []string{ToolsChanged, PromptsChanged, ResourcesChanged} {
		c.Raise(Event{Method: method})
	}
}

// HasPolicy reports whether callers may differ in what they have.
func (c *Catalog) HasPolicy() bool { return c.policy.Load() != nil }

// OnRefusal sets what is told when a caller names an entry that the policy keeps from it. caller may be
// nil. Call it before the catalog is served.
func (c *Catalog) OnRefusal(report func(ctx context.Context, caller *Caller, kind Kind, name string)) {
	c.onRefusal = report
}

// View is ViewFor the caller of ctx.
func (c *Catalog) View(ctx context.Context) View {
	if !c.HasPolicy() {
		return View{catalog: c}
	}
	return c.ViewFor(CallerOf(ctx))
}

// ViewFor returns what a caller may use now. Nil counts as a caller who has proved nothing.
func (c *Catalog) ViewFor(caller *Caller) View {
	v := View{catalog: c, caller: caller}
	policy := c.policy.Load()
	if policy == nil {
		return v
	}
	var proved *Identity
	if caller != nil {
		proved = caller.Identity
	}
	if rule := (*policy).RuleFor(proved); rule != nil {
		v.rule = c.Patterns().correct(rule)
	} else {
		v.rule, v.isEmpty = &Rule{Exclude: []string{"*"}}, true
	}
	return v
}
