package client

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
)

// FindRefusal connects to a server and lists its tools, in order to learn how it asks for a login. It
// returns the header of the first 401 or 403, or nil if the server refused nothing. It ignores the hooks in opts.
func FindRefusal(ctx context.Context, to config.Remote, opts Options) (http.Header, error) {
	recorder := &refusalRecorder{Credentials: opts.Credentials}
	c, err := Dial(ctx, to, Options{
		Version: opts.Version, Timeout: opts.Timeout, Credentials: recorder,
		OnChanged: func(catalog.Kind) {}, OnUpdated: func(string, jsontext.Value) {}, OnText: func(string, string) {},
	})
	if err == nil {
		_, err = c.List(ctx, catalog.Tools)
		c.Close()
	}
	if header := recorder.first.Load(); header != nil {
		return *header, nil
	}
	return nil, err
}

// refusalRecorder keeps the header of the first refusal.
type refusalRecorder struct {
	Credentials
	first atomic.Pointer[http.Header]
}

func (r *refusalRecorder) LoginAdvice(resp *http.Response) error {
	if httpclient.IsRefusal(resp.StatusCode) {
		r.first.CompareAndSwap(nil, &resp.Header)
	}
	return nil
}
