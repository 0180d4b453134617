package credential

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// Remote is the credentials for a remote MCP server, as an http.RoundTripper. Its client must not follow
// a redirect to another origin.
type Remote struct {
	*Set
	access *Access
	caller catalog.Caller
}

// NewRemote checks the credentials for the MCP server at address. It sends nothing.
func NewRemote(address string, opts *settings.API) (*Remote, error) {
	u := httpclient.ParseWebURL(address)
	if u == nil {
		return nil, errors.New("the server's URL is not a web URL")
	}
	set, err := New(opts, Server{Base: u, IsMCP: true})
	if err != nil {
		return nil, err
	}
	return &Remote{Set: set, access: set.For(&spec.Detail{})}, set.CheckFiles()
}

// ForwardFrom gives the header of the one caller whose keys are forwarded. Call it before the first request.
func (r *Remote) ForwardFrom(header http.Header) { r.caller.Header = header }

// RoundTrip adds the credentials to a request, and sends it once more if they were refused and could be
// renewed. If they cannot be had, nothing is sent and the error is a [*TokenError].
func (r *Remote) RoundTrip(req *http.Request) (*http.Response, error) {
	call := r.access.Begin(&r.caller)
	body := req.Body
	for {
		out := req.WithContext(req.Context())
		out.Header, out.Body = r.withConfigured(req.Header), body
		if err := call.Authorize(out); err != nil {
			if body != nil {
				body.Close()
			}
			return nil, err
		}
		resp, err := r.transport.RoundTrip(out)
		if err != nil {
			return nil, err
		}
		if !call.Retry(resp) || req.Body != nil && req.GetBody == nil {
			hideInRefusal(&call, resp)
			if httpclient.IsRefusal(resp.StatusCode) {
				resp.Body = &refusalBody{resp.Body, call.entryHint()}
			}
			return resp, nil
		}
		resp.Body.Close()
		if req.Body == nil {
			continue
		}
		body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
}

// withConfigured adds the configured headers. Those of the protocol win, and User-Agent is not one of them.
func (r *Remote) withConfigured(header http.Header) http.Header {
	if len(r.access.Header) == 0 {
		return header
	}
	header = header.Clone()
	for name, values := range r.access.Header {
		if header[name] == nil || name == "User-Agent" {
			header[name] = values
		}
	}
	return header
}

// hideInRefusal takes the call's secrets out of a failed reply, since a refusal often quotes them.
func hideInRefusal(call *Call, resp *http.Response) {
	const maxBytes = 1 << 20
	if resp.StatusCode < http.StatusBadRequest {
		return
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(io.LimitReader(resp.Body, maxBytes)) // The status says enough without it.
	data, _ = call.ErrorSecrets().Data(data)
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
}

// LoginAdvice is [Access.LoginAdvice] for a reply of the server.
func (r *Remote) LoginAdvice(resp *http.Response) error { return r.access.LoginAdvice(resp) }

// refusalBody is the body of a 401 or 403, with what the call that got it has to say.
type refusalBody struct {
	io.ReadCloser
	hint string
}

// Hint says what to change after a 401 or 403, as the end of a sentence. It is empty for any other reply.
func (*Remote) Hint(resp *http.Response) string {
	if body, ok := resp.Body.(*refusalBody); ok {
		return body.hint
	}
	return ""
}

// Secrets returns all that is known so far of what a message about the server must not show.
func (r *Remote) Secrets() secret.Redactor {
	call := r.access.Begin(&r.caller)
	return call.ErrorSecrets()
}
