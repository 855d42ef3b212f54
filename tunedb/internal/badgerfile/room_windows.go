package badgerfile

import (
	"math"

	"golang.org/x/sys/windows"
)

// room returns the free bytes on dir's disk, and the largest file that this
// process may write.
func room(dir string) (free, largestFile uint64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, math.MaxUint64, err
}
