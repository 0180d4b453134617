package rotating

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
)

// DefaultTimeout leaves time to approve a password manager's prompt, and is under a call's default limit.
const DefaultTimeout = 30 * time.Second

var (
	errTimeout = errors.New("the command took too long")
	errTooLong = errors.New("the command printed too much")
)

// Command is a program that prints a credential. Its output is kept until it is refused, or until a
// JWT in it is about to expire. The program has no input and no terminal.
type Command struct {
	// Args start with the program. If they are empty, Script is run by the system's shell.
	Args   []string
	Script string
	// Dir is the working folder; empty means ours. Env, each NAME=VALUE, is added to our environment.
	Dir string
	Env []string
	// Timeout bounds a run. Zero is DefaultTimeout.
	Timeout time.Duration

	mu      sync.Mutex
	value   *Value
	renewAt time.Time // zero if the value's lifetime is unknown
	running *run
}

// run is one run of a command, whose outcome all who wait for it share.
type run struct {
	done        chan struct{}
	value       *Value
	err         error
	isCancelled bool // by the one call that started it, so the others must try again
}

// Get runs the command if it must. It gives the refused text again only from a run that began after it
// was asked, since an earlier one may have missed a newer credential.
func (c *Command) Get(ctx context.Context, refused *Value) (*Value, error) {
	isRefused := func(value *Value) bool { return refused != nil && value.Text == refused.Text }
	for isFirstWait := true; ; isFirstWait = false {
		c.mu.Lock()
		value, other := c.value, c.running
		if value != nil && !isRefused(value) && (c.renewAt.IsZero() || time.Now().Before(c.renewAt)) {
			c.mu.Unlock()
			return value, nil
		}
		if other == nil {
			own := &run{done: make(chan struct{})}
			c.running = own
			c.mu.Unlock()
			c.complete(ctx, own, value)
			return own.value, own.err
		}
		c.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-other.done:
		}
		if isFirstWait && other.err == nil && isRefused(other.value) {
			continue
		}
		if !other.isCancelled {
			return other.value, other.err
		}
	}
}

// Forget drops an output that could not be used, so that the next Get runs the command again.
func (c *Command) Forget(value *Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.value == value {
		c.value = nil
	}
}

func (c *Command) complete(ctx context.Context, r *run, previous *Value) {
	text, err := c.output(ctx, previous)
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(r.done)
	c.running = nil
	if err != nil {
		r.err, r.isCancelled = err, ctx.Err() != nil
		return
	}
	r.value = &Value{text}
	c.value, c.renewAt = r.value, RenewAt(time.Now(), Expiry(text))
}

// output runs the command once. Its errors name the program, but not its arguments or its output.
func (c *Command) output(parent context.Context, previous *Value) (string, error) {
	timeout := c.Timeout
	if timeout == 0 {
		timeout = DefaultTimeout
	}
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	timer := time.AfterFunc(timeout, func() { stop(errTimeout) })
	defer timer.Stop()

	cmd := c.prepare(ctx)
	stdout, stderr := &boundedBuffer{onFull: func() { stop(errTooLong) }}, &boundedBuffer{onFull: func() {}}
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, stdout, stderr
	cmd.Env = append(cmd.Environ(), c.Env...)
	// An agent that the command leaves running may keep its output open.
	cmd.WaitDelay = 500 * time.Millisecond
	err := cmd.Run()
	text := strings.TrimSpace(string(textfile.Decode(stdout.data)))

	name := "the command"
	if len(c.Args) > 0 && !secret.LooksGenerated(filepath.Base(c.Args[0])) { // The credential itself may stand there by mistake.
		name += " " + filepath.Base(c.Args[0])
	}
	const tryIt = "run it in a terminal to see what it needs"
	said := func() string { return c.quote(stderr.data, cmd.Env, text, previous) }
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errTooLong):
		return "", fmt.Errorf("%s printed more than 64 KiB; it must print only the credential", name)
	case errors.Is(cause, errTimeout):
		return "", fmt.Errorf("%s did not finish in %v, and was stopped%s; %s", name, timeout, said(), tryIt)
	case cause != nil:
		return "", fmt.Errorf("%s was stopped before it finished: %w", name, cause)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s was not found; install it, or give its full path", name)
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("%s may not be run; make it executable, or put its interpreter before it", name)
	case err != nil && cmd.ProcessState == nil:
		return "", fmt.Errorf("%s did not start: %w; if it is a script, put its interpreter before it", name, err)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("%s failed with %w%s; %s", name, err, said(), tryIt)
	case text == "":
		return "", fmt.Errorf("%s printed nothing%s; it must print the credential on its standard output", name, said())
	}
	return text, nil
}

// quote returns the end of what the command said on stderr, without anything that may be a secret.
func (c *Command) quote(stderr []byte, env []string, stdout string, previous *Value) string {
	const longest = 300
	secrets := secret.Redactor{}.WithArguments(c.Args).WithArguments(strings.Fields(c.Script)).WithParts("", stdout)
	if previous != nil {
		secrets = secrets.WithParts("", previous.Text)
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if secret.IsVariable(name, value) {
			secrets = secrets.With(name, value)
		}
	}
	words := strings.Fields(secrets.Message(string(stderr)))
	quoted := ""
	for i := len(words) - 1; i >= 0 && len(quoted) < longest; i-- {
		word := words[i]
		name, value, _ := strings.Cut(word, "=")
		followsScheme := i > 0 && (strings.EqualFold(words[i-1], "Bearer") || strings.EqualFold(words[i-1], "Basic"))
		if followsScheme || secret.LooksGenerated(word) || value != "" && secret.IsName(name) || len(word) > longest {
			word = secret.Mask
		}
		quoted = word + " " + quoted
	}
	if quoted == "" {
		return ""
	}
	return fmt.Sprintf(" (it said %q)", strings.TrimSpace(quoted))
}

// boundedBuffer keeps the first maxBytes that it is given.
type boundedBuffer struct {
	data   []byte
	onFull func()
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	room := maxBytes - len(b.data)
	if len(p) > room {
		b.onFull()
	}
	b.data = append(b.data, p[:min(room, len(p))]...)
	return len(p), nil
}
