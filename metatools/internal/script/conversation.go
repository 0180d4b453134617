package script

import (
	"context"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// conversation is the server's side of one script.
type conversation struct {
	ctx   context.Context
	host  Host
	start start
	// handoff passes a request to one of the answering goroutines, if one is idle.
	handoff   chan numberedRequest
	answering sync.WaitGroup

	logs    []string
	outcome Outcome

	mu       sync.Mutex // orders the responses and the frame that ends them
	hasEnded bool
}

func (c *conversation) talk(conn *worker.Conn) error {
	if err := conn.Send(worker.Frame{Kind: startFrame, Payload: rawjson.Marshal(c.start)}); err != nil {
		return err
	}
	for {
		frame, err := conn.Receive()
		if err != nil {
			return err
		}
		switch frame.Kind {
		case logFrame:
			c.logs = append(c.logs, string(frame.Payload))
		case requestFrame:
			var req numberedRequest
			if err := decode(frame.Payload, &req); err != nil {
				return err
			}
			c.dispatch(conn, req)
		case endFrame:
			if err := c.end(conn); err != nil {
				return err
			}
		default:
			return decode(frame.Payload, &c.outcome)
		}
	}
}

// dispatch has a request answered. Waking another goroutine, or growing the stack of a new one, is a
// large part of a call to an API that is near.
func (c *conversation) dispatch(conn *worker.Conn, req numberedRequest) {
	if req.Blocks {
		c.answer(conn, req)
		return
	}
	select {
	case c.handoff <- req:
	default:
		c.answering.Go(func() {
			c.answer(conn, req)
			for next := range c.handoff {
				c.answer(conn, next)
			}
		})
	}
}

func (c *conversation) answer(conn *worker.Conn, req numberedRequest) {
	response := c.host(c.ctx, req.Request)
	defer response.Buffer.Release()
	head := rawjson.Marshal(numberedResponse{req.ID, response})
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.hasEnded {
		// If the worker is gone, talk reports it.
		_ = conn.Send(worker.Frame{Kind: responseFrame, Payload: head}, worker.Frame{Kind: valueFrame, Payload: response.Value})
	}
}

// end makes sure that no late response reaches the worker's next script.
func (c *conversation) end(conn *worker.Conn) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasEnded = true
	return conn.Send(worker.Frame{Kind: endFrame})
}
