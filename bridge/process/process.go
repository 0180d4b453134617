package process

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"
)

// stopGrace is how long a child gets to act on a closed stdin, and then on being
// terminated. Both fit in the 2 s that MCP clients give a server to exit.
const stopGrace = 750 * time.Millisecond

// Process is a running child, with everything that it starts.
type Process struct {
	cmd            *exec.Cmd
	tree           *tree
	stdin          *os.File
	stdout, stderr output
	tail           tail
	stop           sync.Once
	// exited is closed when the child itself is gone, done when all the rest is too.
	exited, done chan struct{}
	err          error
}

// supervise runs from the child's start until Done.
func (p *Process) supervise(onStderr func(string)) {
	var draining sync.WaitGroup
	draining.Go(func() { p.tail.drain(&p.stderr, onStderr) })

	awaitExit(p.cmd.Process.Pid)
	p.err = p.cmd.Wait()
	if p.err == nil {
		p.err = errors.New("exit status 0")
	}
	close(p.exited)
	_ = p.stdin.Close()
	p.stdout.finish()
	p.tree.end()
	p.stderr.finish()
	draining.Wait()
	_ = p.stderr.file.Close()
	close(p.done)
}

// Read reads the child's stdout. After the child's death it gives what is left
// and then io.EOF, even if a grandchild still holds the pipe.
func (p *Process) Read(b []byte) (int, error) { return p.stdout.Read(b) }

// Write writes to the child's stdin. Stop and the child's death both unblock it.
func (p *Process) Write(b []byte) (int, error) { return p.stdin.Write(b) }

// Done is closed once the child and its descendants are gone and its stderr is read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err waits for Done and says how the child ended. It is never nil: "exit status 0" counts too.
func (p *Process) Err() error {
	<-p.done
	return p.err
}

// Stderr returns the last lines of the child's stderr.
func (p *Process) Stderr() string { return p.tail.String() }

// Stop closes stdin, then terminates and at last kills the whole tree, giving each
// step a moment to work. It returns after Done, and may be called many times.
func (p *Process) Stop() {
	p.stop.Do(func() {
		p.tree.noteMembers()
		_ = p.stdin.Close()
		select {
		case <-p.exited:
		case <-time.After(stopGrace):
			p.tree.end()
		}
		<-p.done
		_ = p.stdout.file.Close()
	})
}
