package worker

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// pipeBytes lets a large reply reach a worker in a few writes. With the usual 64 KiB, the two
// processes take turns 16 times for each megabyte.
const pipeBytes = 1 << 20

// enlargePipe does nothing where the system refuses.
func enlargePipe(pipe io.Writer) {
	file, ok := pipe.(syscall.Conn)
	if !ok {
		return
	}
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes) })
	}
}
