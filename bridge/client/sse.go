package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/internal/backoff"
	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonrpc"
)

// sse is the HTTP+SSE transport of 2024-11-05: one stream from the server, which names where to
// post. The connection lasts as long as that stream.
type sse struct {
	remote
	endpoint string
}

func dialSSE(ctx context.Context, to config.Remote, opts Options) (*Client, error) {
	s := &sse{remote: newRemote(to, opts)}
	c := s.client
	c.link = s
	opened := make(chan struct{})
	c.tasks.Go(func() { c.end(s.read(opened)) })
	var err error
	select {
	case <-opened:
		err = c.findEra(ctx)
	case <-c.Done():
		err = c.Err()
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (s *sse) read(opened chan<- struct{}) error {
	resp, err := s.send(s.client.ctx, http.MethodGet, s.url, http.Header{"Accept": {eventStream}}, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return s.readRefusal(resp)
	}
	if mediaType(resp) != eventStream {
		return errNotMCP
	}
	events := jsonrpc.NewEventReader(resp.Body)
	for s.endpoint == "" {
		name, data, err := events.Next()
		if err != nil {
			return errNotMCP
		}
		if name == "endpoint" {
			endpoint, err := resp.Request.URL.Parse(string(data.Bytes))
			if err != nil || !httpclient.SameOrigin(endpoint, resp.Request.URL) {
				return errors.New("named an endpoint on another origin, which must not get its credentials")
			}
			s.endpoint = endpoint.String()
		}
		data.Release()
	}
	close(opened)
	return fmt.Errorf("closed its stream (%w)", s.readEvents(events, nil, func() {}))
}

func (s *sse) request(ctx context.Context, call *Call, _ *Request, message *buffer.Buffer) {
	ctx = backoff.InGroupOf(s.client.ctx, ctx)
	s.client.spawn(func() {
		if err := s.post(ctx, call, message.Bytes); err != nil {
			s.failPost(call, err)
		}
	})
}

func (s *sse) tell(ctx context.Context, message []byte) error { return s.post(ctx, nil, message) }

func (s *sse) post(ctx context.Context, call *Call, message []byte) error {
	resp, err := s.postTo(ctx, call, s.endpoint, http.Header{}, message)
	if failure, ok := errors.AsType[*statusError](err); ok && failure.status == http.StatusNotFound {
		s.client.end(errors.New("lost its session"))
	}
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (s *sse) close() {
	s.client.tasks.Wait()
	s.client.opts.Credentials.Close()
}
