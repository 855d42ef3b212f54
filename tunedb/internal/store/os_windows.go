package store

import (
	"os"
	"path/filepath"
)

// openShared opens a file so that others may still rename and delete it, which
// os.Open does not allow here.
func openShared(path string) (*os.File, error) {
	return os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
}

// mayWrite has no way to ask without writing; the first write reports the error.
func mayWrite(string) error { return nil }
