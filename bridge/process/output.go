package process

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"
)

const (
	// lingerTime is how long a dead child's pipe may be silent before it counts as ended.
	lingerTime = 100 * time.Millisecond
	// lingerBytes is more than a pipe holds, so whatever follows was written by another process.
	lingerBytes = 2 << 20
	// lingerDrains is how often a dead child's pipe may run empty. Only another process can fill it again.
	lingerDrains = 8
)

// output is a pipe from the child that ends when the child does, whoever else holds it.
type output struct {
	file     *os.File
	finished atomic.Bool
	// lateBytes counts the bytes that were read after finish, and lateDrains the reads that emptied the pipe.
	lateBytes, lateDrains int
}

// finish says that the child is dead, and wakes a blocked Read.
func (o *output) finish() {
	o.finished.Store(true)
	_ = o.file.SetReadDeadline(time.Now().Add(lingerTime))
}

func (o *output) Read(b []byte) (int, error) {
	// A deadline can pass before a busy machine even tries the read, so only a second timeout counts.
	for silences := 0; silences < 2 && o.lateBytes < lingerBytes && o.lateDrains < lingerDrains; silences++ {
		finished := o.finished.Load()
		if finished {
			_ = o.file.SetReadDeadline(time.Now().Add(lingerTime))
		}
		n, err := o.file.Read(b)
		if finished {
			o.lateBytes += n
			if n < len(b) {
				o.lateDrains++
			}
		}
		if errors.Is(err, os.ErrClosed) {
			break
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	return 0, io.EOF
}
