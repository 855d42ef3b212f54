// Package direngine is the default engine: a directory that any number of
// processes share. Package store keeps its files, and package mirror the second
// copy. This package decides when to fold, and orders the steps of upkeep.
package direngine

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/mirror"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/store"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// An Engine is an [engine.Engine] on a directory.
type Engine struct {
	store      *store.Store
	log        *engine.Log
	background background

	// FoldOnClose makes Close call Fold if the lock can be had promptly.
	FoldOnClose bool
}

// Open opens a directory, or a single table to read. With an empty path, it is
// empty for good. Only a newer format is an error, since a host must start.
func Open(path string, log *engine.Log) (*Engine, error) {
	e := &Engine{store: store.New(path, log), log: log}
	err := e.store.Load()
	if errors.Is(err, table.ErrNewerFormat) {
		return nil, errors.Join(err, e.Close())
	}
	log.Warn("the tuning database cannot be read", err)
	return e, nil
}

// Owns reports whether a path is a database's directory, or the mirror in one.
func Owns(path string) bool {
	format, _ := store.New(path, nil).Format()
	return format > 0 || filepath.Base(path) == mirror.DirName
}

// Writable reports why the directory cannot be written or created, or nil.
func (e *Engine) Writable() error { return e.store.Writable() }

// View implements [engine.Engine].
func (e *Engine) View() (engine.View, error) { return viewOf(e.store.View()) }

// Refresh implements [engine.Engine].
func (e *Engine) Refresh() (engine.View, error) { return viewOf(e.store.Refresh()) }

func viewOf(v *store.View, err error) (engine.View, error) {
	if err != nil {
		return engine.View{}, err
	}
	return engine.View{Layers: v.Layers, Serial: v.Serial, Faults: v.Faults, Release: v.Release}, nil
}

// ChangedPairs implements [engine.Engine].
func (e *Engine) ChangedPairs() (keys [][]byte, all bool) { return e.store.Changed.Take() }

// Origin implements [engine.Engine].
func (e *Engine) Origin(create bool) (string, error) { return e.store.Origin(create) }

// NewSorter implements [engine.Engine].
func (e *Engine) NewSorter(mode entry.Mode) *stack.Sorter { return e.store.NewSorter(mode) }

// Add implements [engine.Engine].
func (e *Engine) Add(entries *stack.Sorter) error {
	err := e.store.Add(entries)
	if err == nil {
		e.afterWrite()
	}
	return err
}

// Join implements [engine.Engine].
func (e *Engine) Join(entries *stack.Sorter) (bool, error) {
	changed, err := e.store.Join(entries)
	if changed {
		e.afterWrite()
	}
	return changed, err
}

// Usage implements [engine.Engine].
func (e *Engine) Usage() (u engine.Usage) {
	u.Engine = "directory"
	if v, err := e.store.View(); err == nil {
		defer v.Release()
		u.Snapshot = engine.Part{Files: len(v.Segments()), Bytes: store.Size(v.Segments())}
		u.Spool.Files, u.Spool.Bytes = v.Pending()
	}
	u.Badger.Files, u.Badger.Bytes = e.store.Mirror().Usage()
	return u
}

// Close implements [engine.Engine].
func (e *Engine) Close() error {
	if e.background.close() {
		e.foldAtClose()
		e.store.Close()
	}
	return nil
}

// locked runs work under the lock.
func locked(ctx context.Context, s *store.Store, work func(*store.Lock) error) error {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	lock, err := s.Lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	return work(lock)
}
