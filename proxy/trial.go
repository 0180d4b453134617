package proxy

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/credential"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

const (
	maxTrialCalls = 3
	trialTimeout  = 10 * time.Second
)

// unfitForTrial matches the words of a GET that acts all the same, or that is long or costly.
var unfitForTrial = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`log.?(out|off|in)|sign.?(out|off|in)|revoke|refresh|rotate|reset|delete|remove|clear|purge|flush|create|generate|` +
		`send|start|stop|shutdown|reboot|reload|cancel|trigger|execute|\brun|sync|update|enable|disable|toggle|subscribe|` +
		`watch|stream|events|export|download|dump|backup|debug|pprof`)
})

// TryCredentials gets the credentials, and tries them on at most three GET operations that need no
// argument. It sends nothing if no tool has a credential.
func (p *Proxy) TryCredentials(ctx context.Context) credential.Trial {
	var candidates []trialCall
	hasCredential := false
	for _, t := range p.tools {
		base, access := p.baseOrNil(t.op), p.credentials.For(t.op.Detail())
		if base == nil || !access.HasCredential() {
			continue
		}
		hasCredential = true
		if err := access.Obtain(ctx, base); err != nil {
			return credential.Trial{State: credential.TrialFailed, Detail: err.Error()}
		}
		if t.suitsTrial() {
			candidates = append(candidates, trialCall{t, access.IsRequired()})
		}
	}
	switch {
	case !hasCredential && slices.ContainsFunc(p.Credentials(), func(c Credential) bool { return c.Missing }):
		return credential.Trial{State: credential.TrialMissing}
	case !hasCredential:
		return credential.Trial{State: credential.TrialNone}
	case len(candidates) == 0:
		return credential.Trial{State: credential.TrialUnconfirmed, Detail: "no operation that takes the credential is a plain read with no arguments"}
	}
	slices.SortStableFunc(candidates, func(a, b trialCall) int { return cmp.Compare(a.rank(), b.rank()) })
	var first credential.Trial
	for _, candidate := range candidates[:min(len(candidates), maxTrialCalls)] {
		trial, isFinal := candidate.send(ctx)
		// A public operation's success says nothing against an earlier refusal.
		if isFinal && (trial.State != credential.TrialUnconfirmed || first.State != credential.TrialRefused) {
			return trial
		}
		first = cmp.Or(first, trial)
	}
	return first
}

func (t *tool) suitsTrial() bool {
	detail := t.op.Detail()
	needsArgument := slices.ContainsFunc(detail.Parameters, func(p spec.Parameter) bool {
		return p.Required && !t.proxy.credentials.Sets(p.In, p.Name)
	})
	return t.op.Method == http.MethodGet && t.safe() && !needsArgument && !strings.Contains(t.op.Path, "{") &&
		!unfitForTrial().MatchString(strings.ToLower(t.name+" "+t.op.Path))
}

// trialCall is an operation to try credentials on.
type trialCall struct {
	tool *tool
	// isRequired is set if the document says that the operation needs them.
	isRequired bool
}

// rank is lowest for an operation that needs the credentials and says who has them, and then for a short path.
func (c trialCall) rank() int {
	rank := min(strings.Count(c.tool.op.Path, "/"), 99)
	last := strings.ToLower(path.Base(c.tool.op.Path))
	if !slices.Contains([]string{"me", "@me", "self", "lookup-self", "user", "whoami", "userinfo", "account", "profile", "myself"}, last) {
		rank += 100
	}
	if !c.isRequired {
		rank += 200
	}
	return rank
}

// send makes the call. isFinal is false if another operation might say more.
func (c trialCall) send(ctx context.Context) (_ credential.Trial, isFinal bool) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	route := c.tool.op.Method + " " + c.tool.op.Path
	result, _ := c.tool.call(ctx, &catalog.Request{Name: c.tool.name, Arguments: []byte("{}")}) // A tool's failure is a result.
	defer result.Buffer.Release()
	if result.Reply == nil {
		return credential.Trial{State: credential.TrialUnconfirmed, Detail: route + " needs arguments"}, false
	}
	status, head := result.Reply.Status, result.Reply.Head
	said := joinNonEmpty(" ", rawjson.String(rawjson.Get(head, "error")), rawjson.String(rawjson.Get(head, "hint")))
	answer := fmt.Sprintf("%s answered %d", route, status)
	switch {
	case status == 0 && ctx.Err() != nil:
		return credential.Trial{State: credential.TrialFailed, Detail: fmt.Sprintf("%s gave no answer in %v", route, trialTimeout)}, true
	case status == 0:
		return credential.Trial{State: credential.TrialFailed, Detail: route + ": " + said}, true
	case httpclient.IsRefusal(status):
		return credential.Trial{State: credential.TrialRefused, Detail: joinNonEmpty(". ", answer, said)}, status == http.StatusUnauthorized
	case status/100 != 2 || result.IsError || rawjson.Get(head, "redirected") != nil && result.Reply.Kind != catalog.JSONBody:
		return credential.Trial{State: credential.TrialUnconfirmed, Detail: joinNonEmpty(". ", answer, said)}, false
	case !c.isRequired:
		return credential.Trial{State: credential.TrialUnconfirmed, Detail: answer + ", but the document does not say that it needs the credential"}, true
	}
	return credential.Trial{State: credential.TrialAccepted, Detail: answer}, true
}
