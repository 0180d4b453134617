package atomicfile

import (
	"fmt"
	"io"
)

// ReadAtMost is [Read] for a file that a user names. It refuses one of more than limit bytes, which is a whole number of MiB.
func ReadAtMost(path string, limit int) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return data, err
}
