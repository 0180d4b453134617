package request

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
	"github.com/duckfly-mcp/duckfly-mcp/internal/folder"
)

// content is a body, or a part of one: bytes, and the files that go between them.
type content struct {
	data  []byte
	files []Insert
	// pooled, unless it is nil, holds data.
	pooled *buffer.Buffer
}

// writePooled returns what write appends to a recycled buffer, which starts with room for size bytes.
func writePooled(size int, write func(dst []byte) ([]byte, error)) (content, error) {
	pooled := buffer.Get(min(size, MaxBytes))
	data, err := write(pooled.Bytes)
	if err != nil {
		pooled.Release()
		return content{}, err
	}
	pooled.Bytes = data
	return content{data: data, pooled: pooled}, nil
}

// Insert is a file of the folder that is read into a body as that is sent.
type Insert struct {
	// Offset is its place in the rest of the body.
	Offset int
	File   *folder.File
	// Argument and Path are as the caller wrote them.
	Argument, Path string
	Base64         bool
}

// Size returns the bytes that the file adds to the body.
func (in Insert) Size() int64 {
	if in.Base64 {
		return (in.File.Size() + 2) / 3 * 4
	}
	return in.File.Size()
}

// findFile returns the file that an argument names.
func (in *Inputs) findFile(argument, path string) (*folder.File, error) {
	if in.Files == nil {
		return nil, fmt.Errorf("%s names a file by its path, which works only on a server that was given a folder with %s; "+
			"give the file's content in its place", argument, in.FilesSetting)
	}
	found, err := in.Files.Find(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", argument, err)
	}
	return found, nil
}

// OpenBody returns a reader of data with the files in their places. It may be closed during a read.
func OpenBody(data []byte, files []Insert) io.ReadCloser {
	return &bodyReader{data: data, files: files}
}

// bodyReader has at most one file open.
type bodyReader struct {
	mu       sync.Mutex
	data     []byte
	offset   int
	files    []Insert      // those that have not been opened
	current  io.ReadCloser // nil between files
	isClosed bool
}

func (r *bodyReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for !r.isClosed {
		switch {
		case r.current != nil:
			n, err := r.current.Read(p)
			if n > 0 || !errors.Is(err, io.EOF) {
				return n, err
			}
			r.current.Close()
			r.current = nil
		case len(r.files) > 0 && r.files[0].Offset == r.offset:
			if err := r.openNext(); err != nil {
				return 0, err
			}
		case r.offset == len(r.data):
			return 0, io.EOF
		default:
			end := len(r.data)
			if len(r.files) > 0 {
				end = r.files[0].Offset
			}
			n := copy(p, r.data[r.offset:end])
			r.offset += n
			return n, nil
		}
	}
	return 0, io.ErrClosedPipe
}

func (r *bodyReader) openNext() error {
	next := r.files[0]
	opened, err := next.File.Open()
	if err != nil {
		return err
	}
	r.current, r.files = opened, r.files[1:]
	if next.Base64 {
		r.current = &base64Reader{ReadCloser: opened}
	}
	return nil
}

func (r *bodyReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current != nil {
		r.current.Close()
	}
	r.current, r.isClosed = nil, true
	return nil
}

// base64Reader encodes what it reads.
type base64Reader struct {
	io.ReadCloser
	plain   [3 * 8 << 10]byte
	encoded [4 * 8 << 10]byte
	unread  []byte
}

func (r *base64Reader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		n, err := io.ReadFull(r.ReadCloser, r.plain[:])
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		r.unread = base64.StdEncoding.AppendEncode(r.encoded[:0], r.plain[:n])
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
