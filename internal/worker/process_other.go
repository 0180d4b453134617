//go:build !linux

package worker

import "io"

// residentBytes returns 0, which leaves a worker's memory to its own watch.
func residentBytes(int) int64 { return 0 }

// enlargePipe does nothing, since only Linux can change the size of a pipe.
func enlargePipe(io.Writer) {}
