package script

import (
	"errors"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/worker"
)

// errEnded stands for the server's endFrame.
var errEnded = errors.New("the server has ended the script")

// inbox reads the server's responses in a worker. It reads on the script's own goroutine, which saves
// waking a thread for each call, unless a timer may come first.
type inbox struct {
	conn *worker.Conn
	// reading is not nil while another goroutine reads, or what it read has not been taken.
	reading chan arrival
}

type arrival struct {
	response *numberedResponse
	err      error
}

// hasResponse reports whether a response is known to have arrived.
func (in *inbox) hasResponse() bool { return in.reading == nil && in.conn.HasInput() }

// next waits for a response. It returns nil if due comes first.
func (in *inbox) next(due <-chan time.Time) (*numberedResponse, error) {
	if in.reading == nil && due == nil {
		return in.read()
	}
	if in.reading == nil {
		reading := make(chan arrival, 1)
		in.reading = reading
		go func() {
			response, err := in.read()
			reading <- arrival{response, err}
		}()
	}
	select {
	case arrived := <-in.reading:
		in.reading = nil
		return arrived.response, arrived.err
	case <-due:
		return nil, nil
	}
}

func (in *inbox) read() (*numberedResponse, error) {
	head, err := in.conn.Receive()
	if err != nil {
		return nil, err
	}
	if head.Kind == endFrame {
		return nil, errEnded
	}
	value, err := in.conn.Receive()
	if err != nil {
		return nil, err
	}
	var r numberedResponse
	err = decode(head.Payload, &r)
	r.Response.Value = value.Payload
	return &r, err
}

// skipToEnd drops the responses that came too late.
func (in *inbox) skipToEnd() error {
	for {
		_, err := in.next(nil)
		if errors.Is(err, errEnded) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
