package worker

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// maxStderrBytes is how much of a worker's stderr is kept to explain its death.
const maxStderrBytes = 300

// process is the server's side of a worker that belongs to a Pool.
type process struct {
	cmd  *exec.Cmd
	conn *Conn
	// stderr is read only after the worker has ended, so that an idle worker needs no goroutine.
	stderr io.Reader
	// printed is the start of what the worker printed there.
	printed []byte
	// idleTimer stops the worker when it has been idle for too long. It is nil until the first task has ended.
	idleTimer *time.Timer
	// outgrewLimit is set if guardMemory killed the worker.
	outgrewLimit bool
}

func startProcess(job Job) (*process, error) {
	cmd, err := job.Command()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: cmd}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.stderr, err = cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	enlargePipe(stdin)
	p.conn = newConn(stdout, stdin)
	p.conn.awaitsGreeting = true
	return p, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It fails only if the process has ended.
}

// guardMemory kills the worker if it is far past its memory limit. The worker's own watch cannot run
// while the collector waits for one long copy, which may fill gigabytes.
func (p *process) guardMemory(limit int64) (stop func()) {
	const interval, margin = 40 * time.Millisecond, 64 << 20
	return repeat(interval, func() time.Duration {
		if residentBytes(p.cmd.Process.Pid) > 2*limit+margin {
			p.outgrewLimit = true
			p.kill()
		}
		return interval
	})
}

// stop kills the process and waits for it.
func (p *process) stop() {
	p.kill()
	p.printed, _ = io.ReadAll(io.LimitReader(p.stderr, maxStderrBytes))
	_ = p.cmd.Wait() // ProcessState says the same.
}

// explain returns the reason for a conversation that ended with err. The process must have been stopped.
func (p *process) explain(err error) error {
	switch code := p.cmd.ProcessState.ExitCode(); {
	case code == exitMemoryLimit, p.outgrewLimit:
		return ErrMemoryLimit
	case code == exitCPULimit:
		return ErrCPULimit
	}
	said := strings.Join(strings.Fields(string(p.printed)), " ")
	return fmt.Errorf("the worker process failed (%w): %s", err, strings.TrimSpace(p.cmd.ProcessState.String()+" "+said))
}
