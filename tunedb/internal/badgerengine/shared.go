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
	watchers      map[*engine.PairLog]bool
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
	fresh := &shared{origin: engine.OriginFrom(rand.Text()), watchers: map[*engine.PairLog]bool{}}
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

// noteChanged tells every engine of a write that is committed.
func (s *shared) noteChanged(changes *table.Table, replaces bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for watcher := range s.watchers {
		if replaces {
			watcher.NoteAll()
		} else {
			watcher.Note(changes)
		}
	}
}

func (s *shared) watch(changed *engine.PairLog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[changed] = true
}

func (s *shared) stopWatching(changed *engine.PairLog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watchers, changed)
}
