// Package policy reads the file that says who may use what. A catalog enforces it.
package policy

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/identity"
	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
)

const (
	maxFileBytes = 4 << 20
	// maxRemembered bounds the identities whose rule is remembered.
	maxRemembered = 4096
)

// Policy is one reading of the file, and a catalog.Policy. It is safe for concurrent use.
type Policy struct {
	rules []rule

	mu sync.RWMutex
	// remembered spares each call a pass over the rules. It has nil for an identity that fits none.
	remembered map[*identity.Identity]*catalog.Rule
}

type rule struct {
	// when is empty for a rule that fits everyone.
	when  []condition
	grant catalog.Rule
}

// Load reads a policy file. Its errors name the file and the place in it.
func Load(path string) (*Policy, error) {
	saved, err := atomicfile.ReadAtMost(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	rules, err := parse(textfile.Decode(saved))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Policy{rules: rules, remembered: map[*identity.Identity]*catalog.Rule{}}, nil
}

// Equal reports whether two policies have the same rules.
func (p *Policy) Equal(other *Policy) bool { return reflect.DeepEqual(p.rules, other.rules) }

// Len returns the number of rules.
func (p *Policy) Len() int { return len(p.rules) }

// RuleFor returns the first rule that fits a caller, or nil.
func (p *Policy) RuleFor(caller *identity.Identity) *catalog.Rule {
	p.mu.RLock()
	grant, isKnown := p.remembered[caller]
	p.mu.RUnlock()
	if isKnown {
		return grant
	}
	grant = p.find(caller)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.remembered) >= maxRemembered {
		clear(p.remembered)
	}
	p.remembered[caller] = grant
	return grant
}

func (p *Policy) find(caller *identity.Identity) *catalog.Rule {
	facts := &callerFacts{identity: caller}
	fails := func(c condition) bool { return !c.holds(facts) }
	for i := range p.rules {
		if !slices.ContainsFunc(p.rules[i].when, fails) {
			return &p.rules[i].grant
		}
	}
	return nil
}
