package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// maxIdle is how long a worker waits for its next task before it is stopped.
const maxIdle = 20 * time.Second

// Pool runs tasks in the workers of one job, and keeps them between tasks, since starting a worker
// costs far more than a small task. It is safe for concurrent use.
type Pool struct {
	job       Job
	maxMemory int64
	// minShare is the least that a task reserves of maxMemory. It bounds the number of workers.
	minShare int64
	memory   *semaphore.Weighted

	mu sync.Mutex
	// reserved is the memory of the running tasks.
	reserved int64
	// idle has the worker that was used last at its end.
	idle   []*process
	closed bool
}

// NewPool returns a pool of at most maxWorkers workers, whose memory limits add up to at most
// maxMemory. It starts nothing before the first task.
func NewPool(job Job, maxWorkers int, maxMemory int64) *Pool {
	minShare := max(maxMemory/int64(maxWorkers+1)+1, min(idleMemory, maxMemory))
	return &Pool{job: job, maxMemory: maxMemory, minShare: minShare, memory: semaphore.NewWeighted(maxMemory)}
}

// Task is one conversation with a worker.
type Task struct {
	Limits
	// Timeout, if set, bounds the time on the clock from when the task has its turn.
	Timeout time.Duration
	// Talk sends the worker its first frame, and returns when it has received the Handler's last
	// one. If it returns an error, the worker is stopped. It is called again, with another worker,
	// if a kept worker turns out to be dead before it has sent anything.
	Talk func(*Conn) error
}

// ErrTimeout is the error of a task that passed its Timeout.
var ErrTimeout = errors.New("the worker passed its time limit")

// Run waits until the pool has memory for the task, and runs it. When ctx ends, the worker is killed.
// A memory limit above the pool's own is lowered to it.
func (p *Pool) Run(ctx context.Context, task Task) error {
	task.Memory = min(task.Memory, p.maxMemory)
	share := max(task.Memory, p.minShare)
	if p.memory.Acquire(ctx, share) != nil {
		return context.Cause(ctx)
	}
	defer p.memory.Release(share)
	if task.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, task.Timeout, ErrTimeout)
		defer cancel()
	}
	for {
		again, err := p.attempt(ctx, task, share)
		if !again {
			return err
		}
	}
}

// attempt runs the task in one worker, and reports whether another worker should be tried.
func (p *Pool) attempt(ctx context.Context, task Task, share int64) (again bool, err error) {
	w := p.take(share)
	if w == nil {
		w, err = startProcess(p.job)
		if err != nil {
			p.giveBack(nil, share)
			return false, fmt.Errorf("cannot start a worker process: %w", err)
		}
	}
	receivedBefore := w.conn.received
	cancelKill := context.AfterFunc(ctx, w.kill)
	stopGuarding := w.guardMemory(task.Memory)
	w.conn.queue(task.frame())
	err = task.Talk(w.conn)
	stopGuarding()
	wasKilled := !cancelKill()
	if err == nil && !wasKilled && !w.outgrewLimit {
		p.giveBack(w, share)
		return false, nil
	}
	w.stop()
	p.giveBack(nil, share)
	if err == nil {
		return false, nil
	}
	if wasKilled {
		return false, context.Cause(ctx)
	}
	err = w.explain(err)
	passedLimit := errors.Is(err, ErrMemoryLimit) || errors.Is(err, ErrCPULimit)
	wasKept := w.idleTimer != nil
	return wasKept && !passedLimit && w.conn.received == receivedBefore, err
}

// take reserves memory, and returns an idle worker or nil. It takes the one that was used last, so
// that the others can expire, and stops those for whose memory the pool now has no room.
func (p *Pool) take(share int64) *process {
	p.mu.Lock()
	p.reserved += share
	var taken *process
	if last := len(p.idle) - 1; last >= 0 {
		taken = p.idle[last]
		taken.idleTimer.Stop()
		p.idle = p.idle[:last]
	}
	room := int((p.maxMemory - p.reserved) / idleMemory)
	surplus := p.removeOldest(len(p.idle) - room)
	p.mu.Unlock()
	stopAll(surplus)
	return taken
}

// giveBack ends a reservation, and keeps the worker, if there is one, for a later task.
func (p *Pool) giveBack(w *process, share int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reserved -= share
	switch {
	case w == nil:
	case p.closed:
		w.stop()
	default:
		w.idleTimer = time.AfterFunc(maxIdle, func() { p.expire(w) })
		p.idle = append(p.idle, w)
	}
}

// expire stops a worker that is still idle, with any that have been idle for longer.
func (p *Pool) expire(w *process) {
	p.mu.Lock()
	expired := p.removeOldest(slices.Index(p.idle, w) + 1)
	p.mu.Unlock()
	stopAll(expired)
}

// removeOldest takes count workers off the idle list. The caller holds p.mu.
func (p *Pool) removeOldest(count int) []*process {
	if count <= 0 {
		return nil
	}
	removed := slices.Clone(p.idle[:count])
	p.idle = slices.Delete(p.idle, 0, count)
	return removed
}

func stopAll(idle []*process) {
	for _, w := range idle {
		w.idleTimer.Stop()
		w.stop()
	}
}

// Close stops the idle workers. From then on a worker is stopped when its task ends. A pool that is
// never closed leaks nothing: its workers end when they have been idle for 20 s, or with the program.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	idle := p.removeOldest(len(p.idle))
	p.mu.Unlock()
	stopAll(idle)
}
