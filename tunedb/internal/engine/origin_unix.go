//go:build unix

package engine

import (
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"
)

// fingerprint returns what tells a file from its copies: no tool that copies or
// restores files can set an inode's number or its time of change.
func fingerprint(path string) (string, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return "", &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return fmt.Sprint(stat.Ino, stat.Ctim.Nano()), nil
}
