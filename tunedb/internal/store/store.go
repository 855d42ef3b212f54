// Package store keeps a database's directory: the spool that writers add to
// without a lock, and the snapshot that whoever holds the lock folds it into.
//
// Every file is a table that is written once and appears by a rename, so a
// reader or a kill never sees half of one. Nothing here maps a file into memory
// or opens Badger, which is what makes it safe to run inside a host.
package store

import (
	"fmt"
	"path/filepath"
	"sync"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/mirror"
)

// A Store is a handle on a directory, safe for concurrent use. It holds the
// directory by its path: if that is deleted or renamed, writing starts a new one.
type Store struct {
	// Changed is told of the pairs that each new view may hold differently.
	Changed engine.PairLog

	path string
	log  *engine.Log

	loading sync.Mutex // held while a view is being built, and by Close
	listed  bool       // the view is of the directory; guarded by loading

	mu     sync.Mutex // guards what follows, and is never held during I/O
	view   *View      // nil once closed
	origin string
}

// New returns a handle with an empty view. It does no I/O.
func New(path string, log *engine.Log) *Store {
	return &Store{path: path, log: log, view: newView()}
}

// Path returns the path of something in the directory. A handle without a path
// has none, and is empty for good.
func (s *Store) Path(names ...string) string {
	if s.path == "" {
		return ""
	}
	return filepath.Join(s.path, filepath.Join(names...))
}

// Mirror returns the directory's second copy.
func (s *Store) Mirror() mirror.Mirror { return mirror.Mirror{Dir: s.Path(mirror.DirName)} }

// Origin returns the name under which this directory's timings are counted.
func (s *Store) Origin(create bool) (string, error) {
	origin, err := engine.OriginOf(s.Path(lockName))
	if err != nil && create {
		if err = s.create(); err == nil {
			origin, err = engine.OriginOf(s.Path(lockName))
		}
	}
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	replaced := s.origin != "" && s.origin != origin
	s.origin = origin
	s.mu.Unlock()
	if replaced {
		s.log.Warn("writing to the directory that is there now", fmt.Errorf("%s was deleted, renamed or replaced while in use", s.path))
	}
	return origin, nil
}

// Close lets go of the files. Views that are in use stay readable.
func (s *Store) Close() {
	s.loading.Lock()
	defer s.loading.Unlock()
	s.replaceView(nil)
}
