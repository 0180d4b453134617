// Package atomicfile replaces files so that a reader, or a crash, finds either
// the old content or the new, whole.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/glob"
)

// maxLinks bounds a chain of symlinks, as kernels do.
const maxLinks = 40

// tempPattern is the name of a temporary file, with * for its random part.
const tempPattern = ".duckfly-*.tmp"

// ErrReadOnly is the cause of a refusal to replace a file that could not be written in place.
var ErrReadOnly = errors.New("the file is read-only")

// Open is os.Open for a file that another process may be replacing. Windows refuses to open such a
// file until the rename is over, so there it waits.
func Open(path string) (*os.File, error) { return OpenFile(path, os.O_RDONLY) }

// Read is os.ReadFile for a file that another process may be replacing.
func Read(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// Write replaces the file at path with data. A symlink is written through, and
// an existing file keeps its mode and owner; a new one gets perm, less the umask.
// A device or pipe, such as /dev/stdout, is simply written to. A read-only file is left alone.
func Write(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, perm, true, rename)
}

// WriteSecret is Write for content that only its owner may read: the file ends
// with mode 0600, whatever it had.
func WriteSecret(path string, data []byte) error {
	return write(path, data, 0o600, false, rename)
}

// commitFunc puts a finished temporary file in the place of target.
type commitFunc func(temp *os.File, target string) error

func write(path string, data []byte, perm fs.FileMode, keepMode bool, commit commitFunc) error {
	old, err := os.Stat(path)
	switch {
	case err == nil && !old.Mode().IsRegular():
		err = os.WriteFile(path, data, perm)
	case err == nil && isReadOnly(path, old):
		err = ErrReadOnly
	case err == nil && keepMode:
		err = replace(path, data, old.Mode().Perm(), old, commit)
	case err == nil || errors.Is(err, fs.ErrNotExist):
		err = replace(path, data, perm, old, commit)
	}
	if err == nil {
		return nil
	}
	// The temporary file's name would only confuse.
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}

// CheckWritable returns the error that Write would give for a read-only file, or nil.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && isReadOnly(path, info) {
		return &fs.PathError{Op: "write", Path: path, Err: ErrReadOnly}
	}
	return nil
}

// isReadOnly must be asked, since a rename needs only the right to write the folder. The mode counts
// even for root, who could write the file anyway.
func isReadOnly(path string, info fs.FileInfo) bool {
	if info.Mode().Perm()&0o222 == 0 {
		return true
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, fs.ErrPermission)
}

// replace renames a finished temporary file over path. old is nil for a new file.
func replace(path string, data []byte, perm fs.FileMode, old fs.FileInfo, commit commitFunc) error {
	target, err := followLinks(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(target)
	removeLeftoversIn(dir)
	temp, err := createTemp(dir, perm)
	if err != nil {
		return err
	}
	defer temp.Close()
	err = fill(temp, data, perm, old)
	if err == nil {
		err = commit(temp, target)
	}
	if err != nil {
		_ = temp.Close() // Windows cannot remove an open file.
		_ = os.Remove(temp.Name())
		return err
	}
	syncDir(dir)
	return nil
}

// createTemp returns a new file that RemoveLeftovers leaves alone until it is closed.
func createTemp(dir string, perm fs.FileMode) (*os.File, error) {
	for {
		name := filepath.Join(dir, strings.Replace(tempPattern, "*", rand.Text(), 1))
		temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return nil, err
		}
		if markInUse(temp) {
			return temp, nil
		}
		_ = temp.Close()
	}
}

// RemoveLeftovers removes the temporary files that killed writers left beside the file at path.
// Every write does so too. Those of writers that are still at work stay.
func RemoveLeftovers(path string) {
	if target, err := followLinks(path); err == nil {
		removeLeftoversIn(filepath.Dir(target))
	}
}

func removeLeftoversIn(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() && glob.Match(tempPattern, entry.Name()) {
			removeIfUnused(filepath.Join(dir, entry.Name()))
		}
	}
}

func fill(temp *os.File, data []byte, perm fs.FileMode, old fs.FileInfo) error {
	if old != nil {
		keepOwner(temp, old)
		if err := temp.Chmod(perm); err != nil { // undoes the umask
			return err
		}
	}
	if _, err := temp.Write(data); err != nil {
		return err
	}
	return temp.Sync()
}

// followLinks is filepath.EvalSymlinks for a file that may not exist yet.
func followLinks(path string) (string, error) {
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // not a link, so the chain ends here
		}
		path = link
		if !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link // Join would resolve ".." before links
		}
	}
	return "", fmt.Errorf("more than %d symlinks", maxLinks)
}

// syncDir makes a rename durable where the file system can.
func syncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}
