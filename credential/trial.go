package credential

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// Trial is what came of trying a server's credentials. It holds no secrets.
type Trial struct {
	State  TrialState `json:"state"`
	Detail string     `json:"detail,omitempty"`
}

func (t Trial) String() string {
	if t.Detail == "" {
		return string(t.State)
	}
	return string(t.State) + ": " + t.Detail
}

// TrialState sums up a [Trial].
type TrialState string

// The states.
const (
	// TrialNone means that no credential is given, and none is known to be needed.
	TrialNone TrialState = "none"
	// TrialMissing means that one is needed, and none is given.
	TrialMissing TrialState = "missing"
	// TrialFailed means that a command, file or token endpoint gave no credential, or that the server was not reached.
	TrialFailed TrialState = "failed"
	// TrialRefused means that the server answered 401 or 403.
	TrialRefused TrialState = "refused"
	// TrialUnconfirmed means that there is a credential, and no safe call showed whether it is good.
	TrialUnconfirmed TrialState = "unconfirmed"
	// TrialAccepted means that a call which needs the credential succeeded.
	TrialAccepted TrialState = "accepted"
)

// HasCredential reports whether the requests carry anything that proves who we are.
func (a *Access) HasCredential() bool {
	return a.hasConfiguredCredential() || a.token && a.set.hasToken() || a.set.tls.ClientCert != ""
}

// HasCredential reports whether the requests to the server carry anything that proves who we are.
func (r *Remote) HasCredential() bool { return r.access.HasCredential() }

// IsRequired reports whether the document says that the operation needs credentials.
func (a *Access) IsRequired() bool { return len(a.security) > 0 && !isOptional(a.security) }

// Obtain runs the commands, reads the files and gets the token that a request to target would need. It
// sends nothing to the server itself. Its error holds no secrets.
func (a *Access) Obtain(ctx context.Context, target *url.URL) error {
	call := a.Begin(&catalog.Caller{})
	req := &http.Request{URL: target, Header: http.Header{}}
	if err := call.Authorize(req.WithContext(ctx)); err != nil {
		return errors.New(call.ErrorSecrets().Message(err.Error()))
	}
	return nil
}
