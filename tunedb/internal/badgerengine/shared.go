package badgerengine

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"weak"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// shared is what all engines on one Badger have in common. Badger admits one
// process, so these are all of its writers.
type shared struct {
	origin string
	// writing is held from reading a value to writing its successor. Badger's
	// detection of conflicts cannot serve: a host may turn it off, and a large
	// write is many transactions.
	writing sync.Mutex

	mu            sync.Mutex // guards the rest
	changed       map[*Engine]map[string]bool
	staged        *table.Table
	stagedVersion uint64
}

// handles holds the shared state of each Badger for as long as that is in memory.
var handles sync.Map // weak.Pointer[badger.DB] to *shared

func sharedOf(db *badger.DB) (*shared, error) {
	key := weak.Make(db)
	if s, found := handles.Load(key); found {
		return s.(*shared), nil
	}
	fresh := &shared{origin: engine.OriginFrom(rand.Text()), changed: map[*Engine]map[string]bool{}}
	if o := db.Opts(); !o.InMemory {
		var err error
		if fresh.origin, err = engine.OriginOf(filepath.Join(o.Dir, badger.KeyRegistryFileName)); err != nil {
			return nil, err
		}
	}
	s, found := handles.LoadOrStore(key, fresh)
	if !found {
		runtime.AddCleanup(db, func(key weak.Pointer[badger.DB]) { handles.Delete(key) }, key)
	}
	return s.(*shared), nil
}

// stagedTable returns the write that a head says is staged.
func (s *shared) stagedTable(from *source, h head) (*table.Table, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.staged != nil && s.stagedVersion == h.version {
		return s.staged, nil
	}
	data, err := from.pieces(*h.Staged)
	if err != nil {
		return nil, from.damage(err)
	}
	s.staged, err = table.FromBytes(fmt.Sprintf("write %d to %s", h.version, from.name), data)
	s.stagedVersion = h.version
	return s.staged, err
}

func (s *shared) dropStaged() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.staged = nil
}

// noteChanged tells those who watch of a write that is committed.
func (s *shared) noteChanged(changes *table.Table, replaces bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if replaces {
		clear(s.changed) // so that each is told that all has changed
	}
	for _, keys := range s.changed {
		for c := changes.Seek(entry.KindPair.Key()); c.Valid() && entry.KindOf(c.Key()) == entry.KindPair; c.Next() {
			keys[string(c.Key())] = true
		}
	}
}

func (s *shared) takeChanged(e *Engine) (keys [][]byte, all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed, watching := s.changed[e]
	for key := range changed {
		keys = append(keys, []byte(key))
	}
	s.changed[e] = map[string]bool{}
	return keys, !watching
}

func (s *shared) stopWatching(e *Engine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.changed, e)
}
