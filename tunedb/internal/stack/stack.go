// Package stack reads several sorted sources as one, and sorts entries into a new table
// in bounded memory.
package stack

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// A Source is sorted entries that do not change: a table, or a transaction of
// Badger. The methods mean what those of [table.Table] do.
type Source interface {
	Name() string
	Get(key []byte) ([]byte, error)
	Recall(key []byte) ([]byte, error)
	Before(key []byte) []byte
	// From returns a cursor at the first key that is not below start. It may
	// end at the first key without the prefix.
	From(prefix, start []byte) Cursor
}

// A Cursor walks a source as a [table.Cursor] does.
type Cursor interface {
	Valid() bool
	Next()
	Key() []byte
	Value() []byte
	Version() uint64
	Err() error
}

type tableSource struct{ *table.Table }

func (t tableSource) From(_, start []byte) Cursor { return t.Seek(start) }

// Of returns a stack of tables that are all combined in one way.
func Of(mode entry.Mode, tables ...*table.Table) Stack {
	layers := make(Stack, len(tables))
	for i, t := range tables {
		layers[i] = Layer{Source: tableSource{t}, Mode: mode}
	}
	return layers
}

// A Layer is a source and the way in which it is combined with earlier layers.
type Layer struct {
	Source
	Mode entry.Mode
	// Base is 0 for the user's database and counts the bases under it. Each
	// database is combined by itself first, so that its new timings are added
	// to its own summaries only.
	Base int
}

// A Stack is layers in the order in which they are combined.
type Stack []Layer

// Get returns the value of a key, or nil if there is none. With an error, the
// value is what the undamaged layers hold.
func (s Stack) Get(key []byte) ([]byte, error) { return s.get(key, Source.Get) }

// Recall is Get by [table.Table.Recall].
func (s Stack) Recall(key []byte) ([]byte, error) { return s.get(key, Source.Recall) }

func (s Stack) get(key []byte, from func(Source, []byte) ([]byte, error)) ([]byte, error) {
	var sum combiner
	for i := range s {
		value, err := from(s[i].Source, key)
		if sum.err = cmp.Or(sum.err, err); value != nil {
			sum.add(&s[i], key, value)
		}
	}
	return sum.result(key), sum.err
}

// Before returns the greatest key below key, or nil.
func (s Stack) Before(key []byte) (before []byte) {
	for _, layer := range s {
		if candidate := layer.Before(key); bytes.Compare(candidate, before) > 0 {
			before = candidate
		}
	}
	return before
}

// Write writes the entries whose keys pass keep as one table. Damage is an error.
func (s Stack) Write(ctx context.Context, out io.Writer, keep func(key []byte) bool) error {
	w := table.NewWriter(out)
	scan := s.Scan(nil)
	for scan.Next() {
		if err := cmp.Or(scan.Err(), ctx.Err()); err != nil {
			return err
		}
		if keep == nil || keep(scan.Key()) {
			if err := w.Add(scan.Key(), scan.Value()); err != nil {
				return err
			}
		}
	}
	if err := scan.Err(); err != nil {
		return err
	}
	return w.Close()
}

// A combiner combines the values that layers hold for one key. It passes over a
// value that does not decode, and keeps the error.
type combiner struct {
	upper   []byte // of the databases that are complete
	current []byte // of the database that layer belongs to
	layer   *Layer
	err     error
}

func (c *combiner) add(layer *Layer, key, value []byte) {
	if c.layer != nil && c.layer.Base != layer.Base {
		c.upper, c.current = c.result(key), nil
	}
	c.layer = layer
	c.current = c.combine(layer.Mode, key, c.current, value)
}

func (c *combiner) result(key []byte) []byte {
	return c.combine(entry.Under, key, c.upper, c.current)
}

func (c *combiner) combine(mode entry.Mode, key, earlier, later []byte) []byte {
	value, err := entry.Combine(mode, key, earlier, later)
	if err != nil {
		c.err = cmp.Or[error](c.err, &table.DamageError{File: c.layer.Name(), Err: err})
		return earlier
	}
	return value
}
