package workspace

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// remoteFileSystems refuse a lease also while nobody writes.
var remoteFileSystems = []uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}

// hasWriter reports whether a process is known to have the file open for writing. Linux then refuses a read lease.
// It answers only to the file's owner, and to root.
func hasWriter(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }() // This ends the lease.
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) != nil || slices.Contains(remoteFileSystems, uint32(system.Type)) {
		return false
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
