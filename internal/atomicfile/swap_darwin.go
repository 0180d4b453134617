package atomicfile

import "golang.org/x/sys/unix"

// swap exchanges two files in one step. Some file systems cannot.
func swap(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

// IsOpenForWriting is always false, because macOS has no file leases.
func IsOpenForWriting(string) bool { return false }
