// Package engine is the seam between a database's calls and where its entries
// are kept: in a directory that processes share (package direngine), or in a
// host's own Badger (package badgerengine). Above the seam lies what entries
// mean, and below it how they are made to last.
package engine

import (
	"context"
	"errors"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// The errors of every engine.
var (
	ErrClosed = errors.New("the database is closed")
	ErrLocked = errors.New("another process holds the database's lock")
)

// An Engine keeps entries, and is safe for concurrent use. Each write happens
// whole or not at all, also when the process is killed.
type Engine interface {
	// View returns the entries as of the last Refresh or write, or later.
	View() (View, error)
	// Refresh returns the entries as they are now.
	Refresh() (View, error)
	// ChangedPairs returns the keys of the pairs that may have changed or gone
	// between its last call and the next View. If it cannot tell, as at its
	// first call, it reports all.
	ChangedPairs() (keys [][]byte, all bool)

	// Origin returns the name under which timings are counted here. That
	// may take files, which it makes only with create.
	Origin(create bool) (string, error)
	// NewSorter returns a sorter that spills where this engine may write.
	NewSorter(entry.Mode) *stack.Sorter
	// Add counts new reports in, exactly once.
	Add(*stack.Sorter) error
	// Join merges states in, and reports whether that changed anything.
	Join(*stack.Sorter) (changed bool, err error)
	// Rewrite replaces the entries with what choose makes of them. Writes that
	// come meanwhile are kept. It refuses entries that are known to be damaged.
	Rewrite(ctx context.Context, choose func(from stack.Stack, to *stack.Sorter) error) error
	// Replace drops all entries, damaged or not, for the given ones.
	Replace(context.Context, *stack.Sorter) error

	// Fold does the work that writes have put off. With ifDue, it does so only
	// where the cost is small, or in proportion to what was written.
	Fold(ctx context.Context, ifDue bool) error
	// Check reads everything, and returns what is damaged.
	Check(context.Context) ([]Damage, error)
	// Repair mends what Check finds, and returns that.
	Repair(context.Context) ([]Damage, error)
	// Usage returns the room that the entries take.
	Usage() Usage
	// Close ends the engine's use. Only the first call does anything.
	Close() error
}

// A View is the entries at one moment.
type View struct {
	Layers stack.Stack
	// Serial differs from that of an earlier view if the entries do.
	Serial uint64
	// Faults are the damage that is known without reading any entry.
	Faults []error
	// Release must be called, once.
	Release func()
}

// Usage is the room that each part of a database takes.
type Usage struct {
	Engine                  string // its name, for users
	Spool, Snapshot, Badger Part
}

// A Part is some files.
type Part struct {
	Files int
	Bytes int64
}
