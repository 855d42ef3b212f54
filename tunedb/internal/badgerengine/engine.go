// Package badgerengine keeps a database in a host's own Badger, under a prefix
// that leaves the host's keys alone. It touches no file itself, so whether
// entries are in memory, encrypted or synced is as the host opened Badger.
package badgerengine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

var errBadgerClosed = fmt.Errorf("%w, since its Badger is; close the tuner first", engine.ErrClosed)

// An Engine is an [engine.Engine] on Badger.
type Engine struct {
	db      *badger.DB
	name    string // in errors
	log     *engine.Log
	shared  *shared
	changed engine.PairLog

	unwritable error
	pieceSize  int     // the most bytes in one of Badger's values
	faults     []error // found when the directory was opened
	owned      bool    // Badger is closed with the engine

	mu     sync.Mutex // guards the rest
	closed bool
	users  int // transactions that are open
}

// Open returns an engine on a Badger that stays the caller's.
func Open(db *badger.DB, log *engine.Log) (*Engine, error) {
	e := &Engine{db: db, name: cmp.Or(db.Opts().Dir, "the Badger in memory"), log: log}
	if db.Opts().ReadOnly {
		e.unwritable = errors.New("its Badger was opened read-only")
	}
	err := e.read(func(s *source) (err error) {
		if e.shared, err = sharedOf(db); err != nil {
			return err
		}
		if e.unwritable == nil {
			e.pieceSize, err = pieceSizeOf(db)
		}
		_, headErr := s.head()
		return cmp.Or(err, headErr)
	})
	if err != nil {
		return nil, err
	}
	e.shared.watch(&e.changed)
	return e, nil
}

// Writable reports why the engine takes no writes, or nil.
func (e *Engine) Writable() error { return e.unwritable }

// begin returns the entries as they are now. It must be followed by end.
func (e *Engine) begin() (s *source, err error) {
	e.mu.Lock()
	switch {
	case e.closed:
		err = engine.ErrClosed
	case e.db.IsClosed():
		err = errBadgerClosed
	default:
		e.users++
	}
	e.mu.Unlock()
	if err != nil {
		return nil, err
	}
	s = &source{name: e.name}
	if err := contain(func() error { s.txn = e.db.NewTransaction(false); return nil }); err != nil {
		return nil, errors.Join(fmt.Errorf("%s cannot be used, as when it is opened with OpenManaged: %w", e.name, err), e.leave())
	}
	return s, nil
}

func (e *Engine) end(s *source) {
	s.txn.Discard()
	e.log.Warn("Badger could not be closed", e.leave())
}

// leave closes an owned Badger after its last user, since that unmaps its files.
func (e *Engine) leave() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.users--; e.users == 0 && e.closed && e.owned {
		return e.db.Close()
	}
	return nil
}

// read runs work on the entries as they are now.
func (e *Engine) read(work func(*source) error) error {
	s, err := e.begin()
	if err != nil {
		return err
	}
	defer e.end(s)
	return contain(func() error { return work(s) })
}

// contain turns a panic into an error. Badger panics on a damaged block.
func contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("in Badger: %.200v", cause)
		}
	}()
	return work()
}

// View is always current. A transaction that outlived the call would keep the
// host's compactions from dropping old versions.
func (e *Engine) View() (engine.View, error) {
	s, err := e.begin()
	if err != nil {
		return engine.View{}, err
	}
	v := engine.View{Faults: e.faults, Release: func() { e.end(s) }}
	if v.Layers, v.Serial, err = e.layers(s); err != nil {
		v.Release()
		return engine.View{}, err
	}
	return v, nil
}

// layers returns the entries, and a write that is staged on top of them or in their place.
func (e *Engine) layers(s *source) (layers stack.Stack, serial uint64, err error) {
	h, err := s.head()
	layers = stack.Stack{{Source: s}}
	if err != nil || h.Staged == nil {
		return layers, h.version, err
	}
	staged, err := e.shared.stagedTable(s, h)
	if h.Replaces {
		layers = nil
	}
	return append(layers, stack.Of(entry.Join, staged)...), h.version, err
}

// Refresh implements [engine.Engine].
func (e *Engine) Refresh() (engine.View, error) { return e.View() }

// ChangedPairs implements [engine.Engine].
func (e *Engine) ChangedPairs() (keys [][]byte, all bool) { return e.changed.Take() }

// Origin implements [engine.Engine].
func (e *Engine) Origin(bool) (string, error) { return e.shared.origin, nil }

// NewSorter returns one that stays in memory, since a file would escape the host's encryption.
func (e *Engine) NewSorter(mode entry.Mode) *stack.Sorter { return stack.NewSorter(mode, nil) }

// Fold finishes a write that was staged and interrupted.
func (e *Engine) Fold(context.Context, bool) error {
	return e.exclusively(func(*source) error { return nil })
}

// Close implements [engine.Engine].
func (e *Engine) Close() error {
	e.shared.stopWatching(&e.changed)
	e.mu.Lock()
	wasClosed := e.closed
	if e.closed = true; !wasClosed {
		e.users++
	}
	e.mu.Unlock()
	if wasClosed {
		return nil
	}
	return e.leave()
}
