package measure

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// headerDepth leaves room above the directory for names such as "../common.h".
const headerDepth = "a/b/c/d"

// PlaceHeaders gives the launch a temporary directory for its headers, if they
// are in none, or in one whose name not every driver takes. The caller calls remove.
func (l *Launch) PlaceHeaders() (remove func(), err error) {
	if len(l.Kernel.Headers) == 0 || l.Dir != "" && !strings.Contains(l.Dir, " ") {
		return func() {}, nil
	}
	l.Dir, remove, err = writeHeaders(l.Kernel.Headers)
	return remove, err
}

// writeHeaders puts headers where a compiler can include them.
func writeHeaders(headers map[string]string) (dir string, remove func(), err error) {
	root, err := os.MkdirTemp("", "tunedb-headers-")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(root) } // a leftover temporary directory does no harm
	dir = filepath.Join(root, headerDepth)
	err = os.MkdirAll(dir, 0o700)
	for name, text := range headers {
		switch path := filepath.Join(dir, name); {
		case filepath.IsAbs(name): // the compiler looks nowhere but there
		case !filepath.IsLocal(filepath.Join(headerDepth, name)):
			err = errors.Join(err, fmt.Errorf("header %q lies too far above its source", name))
		default:
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		}
	}
	if err != nil {
		remove()
	}
	return dir, remove, err
}
