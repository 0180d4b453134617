package duckfly

import (
	"context"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/filewatch"
	"github.com/duckfly-mcp/duckfly-mcp/policy"
)

// policyFile is the state of Options.Policy.
type policyFile struct {
	mu      sync.Mutex // keeps an older reading from being applied last
	current *policy.Policy
	// isBroken is set while the file's latest edit is not in force.
	isBroken bool
}

// noManagers is the policy of a bridge that has OAuth and no policy file. A token gives every tool but the toggles.
type noManagers struct{ local, withToken catalog.Rule }

func (p *noManagers) RuleFor(caller *catalog.Identity) *catalog.Rule {
	if caller == nil {
		return &p.local
	}
	return &p.withToken
}

// enforcePolicy reads Options.Policy, if that is set, and follows it until the server is closed.
func (s *Server) enforcePolicy() error {
	s.catalog.OnRefusal(s.observer.Refused)
	s.metrics.HideBy(s.catalog)
	if s.opts.Policy == "" {
		return nil
	}
	readAt := time.Now()
	first, err := s.loadPolicy(s.opts.Policy)
	if err != nil {
		return err
	}
	s.policy.current = first
	s.catalog.SetPolicy(first)
	s.opts.Logger.Info("the policy is in force", "file", s.opts.Policy, "rules", first.Len())

	var watcher filewatch.Watcher
	watcher.Follow([]string{s.opts.Policy}, readAt)
	s.users.Go(func() { s.logReview(first) })
	s.users.Go(func() {
		watcher.Run(s.closing, func() { _ = s.reloadPolicy() }) // It logs its failures.
	})
	return nil
}

func (s *Server) loadPolicy(path string) (*policy.Policy, error) {
	loaded, err := policy.Load(path)
	if err != nil {
		return nil, settingsErrorf("%s: %w", s.opts.Naming("policy"), err)
	}
	return loaded, nil
}

// reloadPolicy puts the file in force as it now is. After an error, the policy is as it was.
func (s *Server) reloadPolicy() error {
	if s.opts.Policy == "" {
		return nil
	}
	s.policy.mu.Lock()
	defer s.policy.mu.Unlock()
	next, err := s.loadPolicy(s.opts.Policy)
	wasBroken := s.policy.isBroken
	s.policy.isBroken = err != nil
	if err != nil {
		s.opts.Logger.Warn("the policy was not applied; the last good one stays in force", "error", err)
		return err
	}
	differs := !next.Equal(s.policy.current)
	if differs {
		s.policy.current = next
		s.catalog.SetPolicy(next)
		s.users.Go(func() { s.logReview(next) })
	}
	if differs || wasBroken {
		s.opts.Logger.Info("the policy is in force", "file", s.opts.Policy, "rules", next.Len())
	}
	return nil
}

func (s *Server) logReview(p *policy.Policy) {
	warnings, _ := s.review(s.closing, p) // It fails only when the server is closed.
	if !s.opts.isGuarded() && p.RuleFor(nil) == nil {
		warnings = append(warnings, `callers who do not sign in fit only a rule with no "when", so they get no tool`)
	}
	for _, warning := range warnings {
		s.opts.Logger.Warn("policy: " + warning)
	}
}

// CheckPolicy reads a policy file without enforcing it. It returns a warning for each part that has no
// effect on this server, such as a pattern that matches no tool. It waits as [Server.Status] does.
func (s *Server) CheckPolicy(ctx context.Context, path string) (warnings []string, err error) {
	loaded, err := s.loadPolicy(path)
	if err != nil {
		return nil, err
	}
	return s.review(ctx, loaded)
}

func (s *Server) review(ctx context.Context, p *policy.Policy) ([]string, error) {
	status, err := s.Status(ctx)
	if err != nil {
		return nil, err
	}
	hasTools := map[string]bool{}
	for _, entry := range s.Tools() {
		hasTools[entry.Tool.Server] = true
	}
	var unlisted []string
	for _, source := range status.Sources {
		if !hasTools[source.Name] {
			unlisted = append(unlisted, source.Name)
		}
	}
	return p.Review(s.catalog.Patterns(), unlisted), nil
}
