package kept

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"os"
	"slices"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/buffer"
)

const (
	// segmentBytes is the size past which a file takes no more data. A file is freed only as a whole.
	segmentBytes = 16 << 20
	// chunkBytes is how much is encrypted at a time.
	chunkBytes = 256<<10 - sealBytes
	// sealBytes is what encryption adds to a chunk: its nonce and its tag.
	sealBytes = 28
)

// spool appends data to temporary files. They are encrypted with keys that are only in memory, and the
// system removes them when the process ends, however it ends. It is safe for concurrent use.
type spool struct {
	mu sync.Mutex
	// current is the segment that takes new data, or nil.
	current *segment
}

// segment is one file of a spool.
type segment struct {
	file   *os.File
	cipher cipher.AEAD
	// end and extents are guarded by the spool's mutex. The file is closed with its last extent.
	end     int64
	extents int
}

// extent is the place of one item's data.
type extent struct {
	spool   *spool
	segment *segment
	offset  int64
	length  int // before encryption
}

func newSegment() (*segment, error) {
	var key [32]byte
	rand.Read(key[:])
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	file, err := createTemporary()
	if err != nil {
		return nil, err
	}
	return &segment{file: file, cipher: gcm}, nil
}

// write returns nil if the data cannot be written.
func (s *spool) write(data []byte) *extent {
	e := s.allocate(len(data))
	if e == nil {
		return nil
	}
	sealed := buffer.Get(min(len(data), chunkBytes) + sealBytes)
	defer sealed.Release()
	offset := e.offset
	for chunk := range slices.Chunk(data, chunkBytes) {
		n, err := e.segment.file.WriteAt(e.segment.cipher.Seal(sealed.Bytes, nil, chunk, nil), offset)
		if err != nil {
			e.release()
			return nil
		}
		offset += int64(n)
	}
	return e
}

func (s *spool) allocate(length int) *extent {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.end >= segmentBytes {
		next, err := newSegment()
		if err != nil {
			return nil
		}
		s.current = next
	}
	e := &extent{spool: s, segment: s.current, offset: s.current.end, length: length}
	chunks := (length + chunkBytes - 1) / chunkBytes
	s.current.end += int64(length + chunks*sealBytes)
	s.current.extents++
	return e
}

func (e *extent) read() ([]byte, error) {
	sealed := buffer.Get(min(e.length, chunkBytes) + sealBytes)
	defer sealed.Release()
	data, offset := make([]byte, 0, e.length), e.offset
	for len(data) < e.length {
		chunk := sealed.Bytes[:min(e.length-len(data), chunkBytes)+sealBytes]
		_, err := e.segment.file.ReadAt(chunk, offset)
		if err == nil {
			data, err = e.segment.cipher.Open(data, nil, chunk, nil)
		}
		if err != nil {
			return nil, err
		}
		offset += int64(len(chunk))
	}
	return data, nil
}

func (e *extent) release() {
	s := e.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	e.segment.extents--
	if e.segment.extents > 0 {
		return
	}
	if s.current == e.segment {
		s.current = nil
	}
	e.segment.file.Close()
}
