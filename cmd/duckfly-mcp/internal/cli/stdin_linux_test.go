package cli

import (
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// socketPair returns blocking sockets, as a program that Node.js starts has.
func socketPair(t *testing.T) (ours, theirs *os.File) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs = os.NewFile(uintptr(fds[0]), "ours"), os.NewFile(uintptr(fds[1]), "theirs")
	t.Cleanup(func() {
		ours.Close()
		theirs.Close()
	})
	return ours, theirs
}

func blocks(t *testing.T, file *os.File) bool {
	flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
	if err != nil {
		t.Fatal(err)
	}
	return flags&unix.O_NONBLOCK == 0
}

func TestPollableReadsToTheEndAndRestoresTheMode(t *testing.T) {
	input, client := socketPair(t)
	polled, restore := pollable(input, os.Stderr)
	if err := polled.SetReadDeadline(time.Time{}); errors.Is(err, os.ErrNoDeadline) {
		t.Error("the input is not polled")
	}
	if _, err := client.WriteString("hello"); err != nil {
		t.Fatal(err)
	}
	client.Close()
	if data, err := io.ReadAll(polled); string(data) != "hello" || err != nil {
		t.Errorf("got %q, %v", data, err)
	}
	restore()
	if !blocks(t, input) {
		t.Error("the input was left non-blocking")
	}
}

func TestASocketThatIsAlsoAnOutputStaysBlocking(t *testing.T) {
	both, _ := socketPair(t)
	_, restore := pollable(both, os.Stderr, both)
	defer restore()
	if !blocks(t, both) {
		t.Error("a long reply would fail to be written")
	}
}
