package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/windows"
)

// OpenFile is [Open] with the flags of os.OpenFile.
func OpenFile(path string, flag int) (file *os.File, err error) {
	err = retry(func() error {
		file, err = os.OpenFile(path, flag, 0)
		return err
	}, windows.ERROR_SHARING_VIOLATION)
	return file, err
}

// rename waits for a reader or a virus scanner, because Windows refuses to replace a file that is open.
func rename(temp *os.File, to string) error {
	if err := temp.Close(); err != nil {
		return err
	}
	return retry(func() error { return os.Rename(temp.Name(), to) }, windows.ERROR_SHARING_VIOLATION, windows.ERROR_ACCESS_DENIED)
}

// retry repeats an operation for up to a second, while it fails with one of the given codes.
func retry(operation func() error, codes ...windows.Errno) error {
	deadline := time.Now().Add(time.Second)
	for {
		err := operation()
		code, _ := errors.AsType[windows.Errno](err)
		if !slices.Contains(codes, code) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// keepOwner does nothing: a new file takes its folder's access rules.
func keepOwner(*os.File, fs.FileInfo) {}

// markInUse has nothing to do: Windows does not let an open file be removed.
func markInUse(*os.File) bool { return true }

// removeIfUnused spares a recent file, since a writer closes its file before the rename.
func removeIfUnused(path string) {
	info, err := os.Stat(path)
	if err == nil && time.Since(info.ModTime()) > time.Minute {
		_ = os.Remove(path)
	}
}
