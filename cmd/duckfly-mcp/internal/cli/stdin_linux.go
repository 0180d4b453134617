package cli

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// pollable returns input as a file that waits for data in Go's poller. A read that waits in the kernel
// keeps a core from the calls for a while, which makes a small call half as long again. Call restore
// when done, since other processes may share the input's mode.
//
// It returns input itself unless that is a pipe or a socket, and apart from the outputs, whose
// writes would otherwise fail when they should wait.
func pollable(input *os.File, outputs ...*os.File) (_ *os.File, restore func()) {
	if !isOwnStream(input, outputs) {
		return input, func() {}
	}
	original := input.Fd()
	flags, err := unix.FcntlInt(original, unix.F_GETFL, 0)
	if err != nil {
		return input, func() {}
	}
	fd, err := unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return input, func() {}
	}
	_ = unix.SetNonblock(fd, true) // Without it, the copy reads as the input does.
	polled := os.NewFile(uintptr(fd), input.Name())
	return polled, func() {
		polled.Close()
		_, _ = unix.FcntlInt(input.Fd(), unix.F_SETFL, flags) // Nobody is left to tell.
	}
}

func isOwnStream(input *os.File, outputs []*os.File) bool {
	info, err := input.Stat()
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return false
	}
	for _, output := range outputs {
		if other, err := output.Stat(); err == nil && os.SameFile(info, other) {
			return false
		}
	}
	return true
}
