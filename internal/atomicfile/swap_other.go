//go:build !linux && !darwin

package atomicfile

import "errors"

func swap(_, _ string) error { return errors.ErrUnsupported }

// IsOpenForWriting is always false. An edit does not need it on Windows, which does not replace a file that is open.
func IsOpenForWriting(string) bool { return false }
