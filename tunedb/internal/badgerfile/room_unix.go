//go:build unix

package badgerfile

import (
	"errors"

	"golang.org/x/sys/unix"
)

// room returns the free bytes on dir's disk, and the largest file that this
// process may write.
func room(dir string) (free, largestFile uint64, err error) {
	var disk unix.Statfs_t
	var limit unix.Rlimit
	err = errors.Join(unix.Statfs(dir, &disk), unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	return uint64(disk.Bavail) * uint64(disk.Bsize), uint64(limit.Cur), err //nolint:unconvert // the types differ between systems
}
