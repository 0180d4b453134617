//go:build !linux

package cli

import "os"

// pollable returns input itself. Windows cannot poll it, and macOS would miss the end of a named pipe.
func pollable(input *os.File, _ ...*os.File) (_ *os.File, restore func()) { return input, func() {} }
