package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"runtime"
)

// ErrChanged is the cause of a refusal to replace a file that no longer holds what was read from it.
var ErrChanged = errors.New("another program is changing the file")

// WriteIfUnchanged is Write for an edit of what the file held. If another program has saved the file since,
// that save stays, and the error is ErrChanged. Where the system cannot swap two files, a save can
// still be lost in the instant between the last comparison and the rename.
func WriteIfUnchanged(path string, held, edited []byte) error {
	return write(path, edited, 0o600, true, func(temp *os.File, target string) error {
		if !isUnchanged(target, held) {
			return ErrChanged
		}
		return swapIn(temp, target, held, edited)
	})
}

// swapIn swaps temp with target, and then looks at what it has displaced. It puts back any file but the one expected.
func swapIn(temp *os.File, target string, held, edited []byte) error {
	displaced := temp.Name()
	switch err := swap(displaced, target); {
	case errors.Is(err, fs.ErrNotExist):
		return ErrChanged // Some editors move the old file away before they write the new one.
	case err != nil:
		return renameOnce(temp, target)
	}
	if isUnchanged(displaced, held) {
		_ = os.Remove(displaced) // If it stays, the next write removes it.
		return nil
	}
	if swap(displaced, target) == nil && !holds(displaced, edited) {
		_ = os.Rename(displaced, target) // A still later save came between the two swaps.
	}
	return ErrChanged
}

// renameOnce does not wait for a program that has target open on Windows, since that may be an editor which is saving it.
func renameOnce(temp *os.File, target string) error {
	if runtime.GOOS != "windows" {
		return rename(temp, target)
	}
	if err := temp.Close(); err != nil {
		return err
	}
	if os.Rename(temp.Name(), target) != nil {
		return ErrChanged
	}
	return nil
}

// isUnchanged reports whether a file still has this content, and no program is known to be about to change it.
func isUnchanged(path string, content []byte) bool {
	return !IsOpenForWriting(path) && holds(path, content)
}

func holds(path string, content []byte) bool {
	saved, err := Read(path)
	return err == nil && bytes.Equal(saved, content)
}
