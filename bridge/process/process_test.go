//go:build linux || darwin

package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	if !playRole() {
		goleak.VerifyTestMain(m)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLauncher(t testing.TB) *Launcher {
	l := new(Launcher)
	t.Cleanup(l.Close)
	return l
}

func start(t testing.TB, l *Launcher, c Command) *Process {
	t.Helper()
	p, err := l.Start(c)
	must(t, err)
	t.Cleanup(p.Stop)
	return p
}

func shell(script string) Command { return Command{Name: "sh", Args: []string{"-c", script}} }

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	all, err := io.ReadAll(r)
	must(t, err)
	return string(all)
}

func TestTalksAndEndsWithItsInput(t *testing.T) {
	p := start(t, newLauncher(t), Command{Name: "cat"})
	fmt.Fprintln(p, "hello")
	line, _ := bufio.NewReader(p).ReadString('\n')
	p.Stop()
	if line != "hello\n" || p.Err().Error() != "exit status 0" {
		t.Errorf("got %q and %v", line, p.Err())
	}
}

func TestInheritsOnlyTheBasics(t *testing.T) {
	t.Setenv("API_SECRET", "s")
	t.Setenv("https_proxy", "inherited")
	t.Setenv("HOME", "/replaced")
	env := strings.Split(readAll(t, start(t, newLauncher(t), Command{Name: "env", Env: map[string]string{"HOME": "/mine", "A": "b c"}})), "\n")
	for entry, want := range map[string]bool{"API_SECRET=s": false, "HOME=/replaced": false, "https_proxy=inherited": true, "HOME=/mine": true, "A=b c": true} {
		if slices.Contains(env, entry) != want {
			t.Errorf("has %s: want %v", entry, want)
		}
	}
}

func TestFindsTheCommand(t *testing.T) {
	l := newLauncher(t)
	root, _ := filepath.EvalSymlinks(t.TempDir())
	dir := filepath.Join(root, "my tools")
	must(t, os.Mkdir(dir, 0o755))
	must(t, os.WriteFile(dir+"/tool", []byte("#!/bin/sh\npwd; printf '<%s>' \"$@\""), 0o755))
	must(t, os.WriteFile(dir+"/orphan", []byte("#!/no/such/interpreter\n"), 0o755))
	must(t, os.WriteFile(dir+"/text", nil, 0o644))

	got := readAll(t, start(t, l, Command{Name: "tool", Args: []string{"a b", "$HOME;", ""}, Env: map[string]string{"PATH": dir}, Dir: dir}))
	if want := dir + "\n<a b><$HOME;><>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, c := range []struct {
		command Command
		missing bool
		says    string
	}{
		{Command{Name: "tool"}, true, "not in PATH"},
		{Command{Name: dir + "/none"}, true, "does not exist"},
		{Command{Name: dir + "/orphan"}, true, "interpreter"},
		{Command{Name: dir + "/text"}, false, "executable"},
		{Command{Name: "sh", Dir: dir + "/none"}, false, "working directory"},
	} {
		if _, err := l.Start(c.command); err == nil || errors.Is(err, ErrMissingCommand) != c.missing || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v gives %v", c.command, err)
		}
	}
}

func TestStderrIsDrainedAndItsEndKept(t *testing.T) {
	lines := 0
	c := shell(`seq 50000 >&2; head -c 300000 /dev/zero | tr '\0' x >&2; printf '\r\n\nlast' >&2; echo out; exit 3`)
	c.OnStderr = func(string) { lines++ }
	p := start(t, newLauncher(t), c)
	if err := p.Err(); err.Error() != "exit status 3" || lines != 50002 {
		t.Errorf("got %v after %d lines", err, lines)
	}
	if got := p.Stderr(); !strings.HasPrefix(got, "49983\n") || !strings.HasSuffix(got, "50000\n"+strings.Repeat("x", maxLineBytes)+"\nlast") {
		t.Errorf("the tail is %q", got)
	}
	if got := readAll(t, p); got != "out\n" {
		t.Errorf("stdout after the death is %q", got)
	}
}

func TestWriteToAChildThatDoesNotRead(t *testing.T) {
	t.Parallel()
	p := start(t, newLauncher(t), Command{Name: "sleep", Args: []string{"300"}})
	must(t, p.stdin.SetWriteDeadline(time.Now().Add(10*time.Millisecond)))
	if _, err := p.Write(make([]byte, 4<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	must(t, p.stdin.SetWriteDeadline(time.Time{}))
	var stopping sync.WaitGroup
	stopping.Go(p.Stop)
	if _, err := p.Write(make([]byte, 4<<20)); err == nil {
		t.Error("the write succeeded")
	}
	stopping.Wait()
	if got := p.Err().Error(); got != "signal: terminated" {
		t.Errorf("ended by %s", got)
	}
}

func TestOutputEndsWhileAnotherProcessHoldsIt(t *testing.T) {
	t.Parallel()
	for _, keepsWriting := range []bool{false, true} {
		r, w, err := os.Pipe()
		must(t, err)
		fmt.Fprint(w, "last line")
		var writer sync.WaitGroup
		writer.Go(func() {
			for more := keepsWriting; more; {
				_, err := fmt.Fprint(w, ".")
				more = err == nil
			}
		})
		o := output{file: r}
		o.finish()
		if got := readAll(t, &o); !strings.HasPrefix(got, "last line") {
			t.Errorf("got %q", got)
		}
		closeAll([]*os.File{r, w})
		writer.Wait()
	}
}

func TestCloseDuringStarts(t *testing.T) {
	l := new(Launcher)
	start(t, l, Command{Name: "cat"})
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			if p, err := l.Start(Command{Name: "cat"}); err == nil {
				<-p.Done()
			}
		})
	}
	l.Close()
	all.Wait()
	if _, err := l.Start(Command{Name: "cat"}); !errors.Is(err, errClosed) {
		t.Errorf("a start after Close gives %v", err)
	}
}

func BenchmarkStartAndStop200(b *testing.B) {
	for b.Loop() {
		var l Launcher
		for range 200 {
			_, err := l.Start(Command{Name: "cat"})
			must(b, err)
		}
		l.Close()
	}
}
