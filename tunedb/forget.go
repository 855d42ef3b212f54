package tunedb

import (
	"context"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// bookkeeping is what belongs to no one pair: models, and what is known of remotes.
var bookkeeping = []entry.Kind{entry.KindModel, entry.KindModelVersion, entry.KindReceipts, entry.KindShared}

// matchNothing asks for a kernel without a name, which cannot be stored.
var matchNothing = Filter{Kernels: []string{""}}

// Forget removes the measurements, pins and misses that match. The zero Filter
// empties the database, models too, even if it is damaged or its disk is full.
// Bases stay as they are, and an import brings back what it holds. A pull
// does not, and leaves out even the later timings of origins that a filter of
// nothing but origins has removed.
//
// Like all upkeep, Forget waits for the lock and opens Badger as [DB.Fold] does.
func (db *DB) Forget(ctx context.Context, f Filter) (Tally, error) {
	s := &selection{filter: f, invert: true, sources: true, misses: true}
	if f.matchesAll() {
		err := db.empty(ctx, s)
		return s.matched, err
	}
	s.whole = bookkeeping
	if len(f.Origins) > 0 && len(f.Devices)+len(f.Kernels)+len(f.Datasets) == 0 && f.Before.IsZero() {
		s.origins = map[string]bool{}
	}
	err := db.rewrite(ctx, s)
	return s.matched, err
}

// empty removes everything. The selection only counts what goes.
func (db *DB) empty(ctx context.Context, s *selection) error {
	if db.unwritable != nil {
		return db.unwritable
	}
	v, err := db.engine.Refresh()
	if err != nil {
		return err
	}
	nothing := stack.NewSorter(entry.Join, nil)
	defer nothing.Close()
	_ = s.run(ctx, db.readerOf(v.Layers), nothing) // damage only makes the count too low
	v.Release()
	return db.replace(ctx, nothing)
}

// replace drops all that is stored, and its damage with it.
func (db *DB) replace(ctx context.Context, entries *stack.Sorter) error {
	defer db.missCount.outdate()
	err := db.engine.Replace(ctx, entries)
	if err == nil {
		db.log.Mended()
	}
	return err
}

// GC rewrites the database as small as it can be. It drops no measurement: only
// misses that were measured since, source that nothing uses, replaced versions
// and abandoned files.
func (db *DB) GC(ctx context.Context) error {
	return db.rewrite(ctx, &selection{filter: matchNothing, invert: true, sources: true, misses: true, whole: bookkeeping})
}

// rewrite replaces the database with a selection of it.
func (db *DB) rewrite(ctx context.Context, s *selection) error {
	if db.unwritable != nil {
		return db.unwritable
	}
	defer db.missCount.outdate()
	return db.engine.Rewrite(ctx, func(from stack.Stack, to *stack.Sorter) error { return s.run(ctx, db.readerOf(from), to) })
}
