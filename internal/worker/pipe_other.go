//go:build !linux

package worker

import "io"

// enlargePipe does nothing, since only Linux can change the size of a pipe.
func enlargePipe(io.Writer) {}
