//go:build !linux && !darwin

package atomicfile

import "errors"

func swap(_, _ string) error { return errors.ErrUnsupported }

// isOpenForWriting is not needed on Windows, which does not replace a file that is open.
func isOpenForWriting(string) bool { return false }
