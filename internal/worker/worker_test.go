package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const testJob Job = "worker test"

const (
	kindOrder Kind = iota
	kindQuestion
	kindAnswer
)

var hoard [][]byte

// The test binary is a program that embeds the package, and its main knows nothing of workers.
func init() {
	if os.Getenv(jobVariable) != "" {
		fmt.Print("a banner\x00 that another package prints")
	}
	testJob.Serve(func(conn *Conn) (Frame, error) {
		order, err := conn.Receive()
		answer := fmt.Sprint(os.Getpid())
		switch string(order.Payload) {
		case "ask", "ask and crash":
			_ = conn.Send(Frame{Kind: kindQuestion})
			reply, _ := conn.Receive()
			answer = "you said " + string(reply.Payload)
		case "environment":
			fmt.Println("a stray print")
			answer = strings.Join(os.Environ(), " ")
		case "allocate":
			for {
				hoard = append(hoard, make([]byte, 1<<20))
			}
		case "allocate once":
			hoard = append(hoard, make([]byte, 2*roomy.Memory)) // It is not filled, so it takes no time.
		case "fill one string":
			answer = strings.Repeat("x", 2<<30-1)[:1]
		case "spin":
			for count := 0; count >= 0; {
				count++
			}
		}
		if strings.HasSuffix(string(order.Payload), "crash") {
			panic("out of order")
		}
		return Frame{kindAnswer, []byte(answer)}, err
	})
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var roomy = Limits{Memory: 64 << 20, CPU: time.Hour}

func newPool(t *testing.T, maxWorkers int, maxMemory int64) *Pool {
	pool := NewPool(testJob, maxWorkers, maxMemory)
	t.Cleanup(pool.Close)
	return pool
}

// run sends an order and returns the answer. It calls onQuestion before it replies to a question.
func run(ctx context.Context, pool *Pool, task Task, order string, onQuestion func()) (answer string, err error) {
	task.Talk = func(conn *Conn) error {
		next := Frame{kindOrder, []byte(order)}
		for {
			if err := conn.Send(next); err != nil {
				return err
			}
			frame, err := conn.Receive()
			if err != nil || frame.Kind == kindAnswer {
				answer = string(frame.Payload)
				return err
			}
			onQuestion()
			next = Frame{kindAnswer, []byte("yes")}
		}
	}
	err = pool.Run(ctx, task)
	return answer, err
}

func mustRun(t *testing.T, pool *Pool, order string) string {
	t.Helper()
	answer, err := run(t.Context(), pool, Task{Limits: roomy}, order, func() {})
	if err != nil {
		t.Fatalf("%s: %v", order, err)
	}
	return answer
}

func TestConversation(t *testing.T) {
	t.Setenv("SECRET", "canary")
	pool := newPool(t, 2, 1<<30)
	first := mustRun(t, pool, "pid")
	if got := mustRun(t, pool, "ask"); got != "you said yes" {
		t.Errorf("got %q", got)
	}
	if got := mustRun(t, pool, "environment"); !strings.Contains(got, jobVariable) || strings.Contains(got, "canary") {
		t.Errorf("the worker's environment is %q", got)
	}
	if last := mustRun(t, pool, "pid"); last != first {
		t.Errorf("worker %s was replaced by %s", first, last)
	}
}

func TestLimitsEndTheWorkerAndThePoolGoesOn(t *testing.T) {
	pool := newPool(t, 1, 64<<20)
	for _, c := range []struct {
		order string
		task  Task
		want  error
	}{
		{"allocate", Task{Limits: roomy}, ErrMemoryLimit},
		{"allocate", Task{Limits: Limits{Memory: 1 << 50, CPU: time.Hour}}, ErrMemoryLimit},
		{"allocate once", Task{Limits: roomy}, ErrMemoryLimit},
		{"spin", Task{Limits: Limits{Memory: roomy.Memory, CPU: 20 * time.Millisecond}}, ErrCPULimit},
		{"spin", Task{Limits: roomy, Timeout: 20 * time.Millisecond}, ErrTimeout},
	} {
		if _, err := run(t.Context(), pool, c.task, c.order, nil); !errors.Is(err, c.want) {
			t.Errorf("%s gave %v, want %v", c.order, err, c.want)
		}
		mustRun(t, pool, "pid")
	}
}

func TestCancellingKillsTheWorker(t *testing.T) {
	pool := newPool(t, 1, 1<<30)
	ctx, cancel := context.WithCancel(t.Context())
	err := pool.Run(ctx, Task{Limits: roomy, Talk: func(conn *Conn) error {
		_ = conn.Send(Frame{kindOrder, []byte("spin")})
		cancel()
		_, err := conn.Receive()
		return err
	}})
	if !errors.Is(err, context.Canceled) || len(pool.idle) != 0 {
		t.Errorf("got %v, with %d workers left", err, len(pool.idle))
	}
}

func TestOnlyATaskThatHadNoEffectIsRepeated(t *testing.T) {
	pool := newPool(t, 1, 1<<30)
	first := mustRun(t, pool, "pid")
	pool.idle[0].kill()
	if mustRun(t, pool, "pid") == first {
		t.Error("a dead worker answered")
	}
	questions := 0
	_, err := run(t.Context(), pool, Task{Limits: roomy}, "ask and crash", func() { questions++ })
	if questions != 1 || err == nil || !strings.Contains(err.Error(), "panic: out of order") {
		t.Errorf("got %v after %d questions", err, questions)
	}
}

func TestWorkersAndMemoryAreBounded(t *testing.T) {
	for _, c := range []struct {
		name       string
		maxWorkers int
		maxMemory  int64
	}{
		{"by count", 3, 1 << 40},
		{"by memory", 100, 3 * roomy.Memory},
	} {
		t.Run(c.name, func(t *testing.T) {
			pool := newPool(t, c.maxWorkers, c.maxMemory)
			var asked atomic.Int32
			threeAreRunning := make(chan struct{})
			var tasks sync.WaitGroup
			for range 12 {
				tasks.Go(func() {
					_, err := run(t.Context(), pool, Task{Limits: roomy}, "ask", func() {
						if asked.Add(1) == 3 {
							close(threeAreRunning)
						}
						<-threeAreRunning
					})
					if err != nil {
						t.Error(err)
					}
				})
			}
			tasks.Wait()
			if len(pool.idle) != 3 {
				t.Errorf("%d workers were started, want 3", len(pool.idle))
			}
			whole := Task{Limits: Limits{Memory: c.maxMemory, CPU: time.Hour}}
			if _, err := run(t.Context(), pool, whole, "pid", nil); err != nil || len(pool.idle) != 1 {
				t.Errorf("a task that needs all the memory gave %v and left %d workers", err, len(pool.idle))
			}
		})
	}
}
