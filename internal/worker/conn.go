package worker

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
)

// Kind tells the frames of a job apart. Each job defines its own.
type Kind byte

// Frame is one message between the server and a worker. On the pipe it is the kind, the length of
// the payload in four bytes, and the payload.
type Frame struct {
	Kind    Kind
	Payload []byte
}

// greeting is a worker's first output. The server skips what comes before it, since other packages
// of the program may print while they are initialized. Its last byte occurs in it only once.
const greeting = "\nduckfly-mcp worker\x00"

// Conn is one end of the conversation between the server and a worker. Any goroutine may call Send,
// and one at a time may call Receive.
type Conn struct {
	in *bufio.Reader
	// awaitsGreeting is set at the server's end until the worker has greeted it.
	awaitsGreeting bool
	// received counts the frames that Receive has returned.
	received int

	sending sync.Mutex
	out     *bufio.Writer
}

func newConn(in io.Reader, out io.Writer) *Conn {
	const readBytes = 32 << 10 // for the replies to several small calls
	return &Conn{in: bufio.NewReaderSize(in, readBytes), out: bufio.NewWriter(out)}
}

// Send writes frames, with no other frame between them.
func (c *Conn) Send(frames ...Frame) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	for _, frame := range frames {
		if uint64(len(frame.Payload)) > math.MaxUint32 {
			return fmt.Errorf("a message of %d bytes is too large for a worker", len(frame.Payload))
		}
		c.queue(frame)
	}
	return c.out.Flush()
}

// queue writes a frame that leaves with the next Send, which also reports any error.
func (c *Conn) queue(frame Frame) {
	head := append(c.out.AvailableBuffer(), byte(frame.Kind))
	_, _ = c.out.Write(binary.BigEndian.AppendUint32(head, uint32(len(frame.Payload))))
	_, _ = c.out.Write(frame.Payload)
}

// Receive waits for the next frame. The caller may keep its payload.
func (c *Conn) Receive() (Frame, error) {
	if err := c.skipToGreeting(); err != nil {
		return Frame{}, err
	}
	var head [5]byte
	if _, err := io.ReadFull(c.in, head[:]); err != nil {
		return Frame{}, err
	}
	payload := make([]byte, binary.BigEndian.Uint32(head[1:]))
	if _, err := io.ReadFull(c.in, payload); err != nil {
		return Frame{}, err
	}
	c.received++
	return Frame{Kind(head[0]), payload}, nil
}

// HasInput reports whether a frame has begun to arrive. It must not be called during a Receive.
func (c *Conn) HasInput() bool { return c.in.Buffered() > 0 }

func (c *Conn) skipToGreeting() error {
	for c.awaitsGreeting {
		text, err := c.in.ReadString(greeting[len(greeting)-1])
		if err != nil {
			return err
		}
		c.awaitsGreeting = !strings.HasSuffix(text, greeting)
	}
	return nil
}
