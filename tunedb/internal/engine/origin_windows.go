package engine

import (
	"fmt"
	"os"
	"syscall"
)

// fingerprint returns what tells a file from its copies.
func fingerprint(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(path, info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()), nil
}
