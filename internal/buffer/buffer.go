// Package buffer recycles the byte slices that messages and replies pass through.
package buffer

import (
	"errors"
	"io"
	"math/bits"
	"sync"
)

// Buffer is a slice on loan. It has one owner at a time, who may append to Bytes and who calls
// Release once nothing points into it. One that is never released is only garbage.
type Buffer struct{ Bytes []byte }

const (
	smallestClass = 10 // 1 KiB
	largestClass  = 25 // 32 MiB
)

// pools[c] holds buffers of at least 1<<c bytes.
var pools [largestClass + 1]sync.Pool

// Get returns an empty buffer with room for size bytes.
func Get(size int) *Buffer {
	class := bits.Len(uint(max(size, 1<<smallestClass) - 1))
	if class > largestClass {
		return &Buffer{make([]byte, 0, size)}
	}
	if b, ok := pools[class].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{make([]byte, 0, 1<<class)}
}

// Release gives the buffer back. It does nothing on nil.
func (b *Buffer) Release() {
	if b == nil {
		return
	}
	if class := bits.Len(uint(cap(b.Bytes))) - 1; class >= smallestClass && class <= largestClass {
		b.Bytes = b.Bytes[:0]
		pools[class].Put(b)
	}
}

// Grow makes room for n more bytes. Slices of the old Bytes are then no longer valid.
func (b *Buffer) Grow(n int) {
	if cap(b.Bytes)-len(b.Bytes) < n {
		other := Get(max(len(b.Bytes)+n, 2*cap(b.Bytes)))
		b.Bytes, other.Bytes = append(other.Bytes, b.Bytes...), b.Bytes
		other.Release()
	}
}

// ErrTooLong reports input past the limit given to ReadAll.
var ErrTooLong = errors.New("input is too long")

// ReadAll reads r to its end. expected is the announced length, or negative if there is none. If
// reserve is not nil it is asked before more bytes are held, and its error ends the read.
func ReadAll(r io.Reader, expected int64, limit int, reserve func(bytes int) error) (*Buffer, error) {
	if expected > int64(limit) {
		return nil, ErrTooLong
	}
	b, err := readUpTo(r, int(expected), limit, reserve)
	if err == nil && len(b.Bytes) == limit { // growing for one more byte would double the buffer
		var more int64
		more, err = io.Copy(io.Discard, io.LimitReader(r, 1))
		if more > 0 {
			err = ErrTooLong
		}
	}
	if err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

// nextRoom is how many more bytes to make room for. An announced length is believed only in step with
// what has come, or a few stalled senders could hold all memory.
func nextRoom(read, expected, limit int) int {
	const believedAtOnce, believedPerByte = 128 << 10, 15
	room := max(read, 1<<smallestClass)
	if expected >= read {
		room = min(expected+1-read, max(believedAtOnce, believedPerByte*read))
	}
	return min(room, limit-read)
}

// readUpTo returns its buffer even with an error.
func readUpTo(r io.Reader, expected, limit int, reserve func(bytes int) error) (b *Buffer, err error) {
	for read, done := 0, false; read < limit && !done && err == nil; read = len(b.Bytes) {
		room := nextRoom(read, expected, limit)
		if reserve != nil {
			if err := reserve(room); err != nil {
				return b, err
			}
		}
		if b == nil {
			b = Get(room)
		}
		b.Grow(room)
		done, err = b.fill(r, room)
	}
	return b, err
}

// fill reads up to room more bytes. Unlike io.ReadFull it tells a clean end from a broken one.
func (b *Buffer) fill(r io.Reader, room int) (done bool, err error) {
	for end := len(b.Bytes) + room; len(b.Bytes) < end && err == nil; {
		var n int
		n, err = r.Read(b.Bytes[len(b.Bytes):end])
		b.Bytes = b.Bytes[:len(b.Bytes)+n]
	}
	if err == io.EOF {
		return true, nil
	}
	return false, err
}
