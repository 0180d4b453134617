package atomicfile

import "golang.org/x/sys/unix"

// swap exchanges two files in one step. Some file systems cannot.
func swap(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func isOpenForWriting(string) bool { return false }
