// Package testenv finds what tests need outside the project, and skips a test
// with a message where that is absent.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the top of the checkout, also for the tests of a module within it.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testenv")); err == nil {
			return dir
		}
	}
	tb.Skip("not run from a checkout")
	return ""
}

// Shared returns the path of a file in the folder of reference data that lies
// beside the checkout. Its files belong to others, so tests read them in place.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(Root(tb), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("no reference data: %v", err)
	}
	return path
}

// Program returns the path of an installed program.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		tb.Skipf("%s is not installed; `make setup` installs it", name)
	}
	return path
}
