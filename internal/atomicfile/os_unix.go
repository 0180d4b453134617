//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// OpenFile is [Open] with the flags of os.OpenFile.
func OpenFile(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, 0) }

// rename leaves temp open, and so marked as in use.
func rename(temp *os.File, to string) error { return os.Rename(temp.Name(), to) }

// markInUse locks a new temporary file. It reports false if removeIfUnused took the file first.
// The lock dies with the process. Where files cannot be locked, none is ever taken for a leftover.
func markInUse(temp *os.File) bool {
	if errors.Is(tryLock(temp), syscall.EWOULDBLOCK) {
		return false
	}
	_, err := os.Lstat(temp.Name())
	return !errors.Is(err, fs.ErrNotExist)
}

func removeIfUnused(path string) {
	file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if tryLock(file) == nil {
		_ = os.Remove(path)
	}
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// keepOwner stops a run under sudo from taking a user's file away. Without the
// right to give the file back, it stays ours.
func keepOwner(temp *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = temp.Chown(int(stat.Uid), int(stat.Gid))
	}
}
