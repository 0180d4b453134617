package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// swap exchanges two files in one step. Some file systems, such as NFS, cannot.
func swap(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// IsOpenForWriting reports whether a program has a regular file open for writing. Linux refuses a read lease
// on such a file. It tells only the file's owner, and only on a local file system.
func IsOpenForWriting(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil || isNetworkFileSystem(uint32(system.Type)) {
		return false
	}
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // A child that was forked just now would keep the lease.
	return errors.Is(err, unix.EAGAIN)
}

// isNetworkFileSystem names those that refuse a lease for reasons of their own.
func isNetworkFileSystem(magic uint32) bool {
	return magic == unix.NFS_SUPER_MAGIC || magic == unix.CIFS_SUPER_MAGIC || magic == unix.SMB2_SUPER_MAGIC
}
