package rotating

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
)

// File is a file that holds a credential. It is read for each use, which costs little more than asking
// whether it has changed, and cannot miss a change that kept its size and time.
type File struct {
	Path string

	last atomic.Pointer[Value]
}

// Get gives the last value while the file is empty, as it is in the middle of being rewritten.
func (f *File) Get(_ context.Context, refused *Value) (*Value, error) {
	text, err := f.read()
	last := f.last.Load()
	switch {
	case err != nil:
		return nil, err
	case text == "" && (last == nil || last == refused):
		return nil, fmt.Errorf("%s is empty; write the credential in it", f.Path)
	case text == "" || last != nil && last.Text == text:
		return last, nil
	}
	value := &Value{text}
	f.last.Store(value)
	return value, nil
}

func (f *File) read() (string, error) {
	// Without O_NONBLOCK, opening a pipe would wait for a writer.
	file, err := atomicfile.OpenFile(f.Path, os.O_RDONLY|syscall.O_NONBLOCK)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w; create the file, or correct its path", err)
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	// A pipe could be read only once.
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file; name the file that holds the credential", f.Path)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("%s is larger than 64 KiB; it must hold only the credential", f.Path)
	}
	return strings.TrimSpace(string(textfile.Decode(data))), nil
}
