package badgerengine

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Add implements [engine.Engine].
func (e *Engine) Add(entries *stack.Sorter) error {
	_, err := e.combine(entry.Add, entries)
	return err
}

// Join implements [engine.Engine].
func (e *Engine) Join(entries *stack.Sorter) (bool, error) { return e.combine(entry.Join, entries) }

// combine works out the values that the entries lead to, and commits those.
// They are states, so putting them in their places can be repeated.
func (e *Engine) combine(mode entry.Mode, entries *stack.Sorter) (changed bool, err error) {
	if entries.Empty() {
		return false, entries.Err()
	}
	given, err := entries.Table(context.Background(), "the entries to write")
	if err != nil {
		return false, err
	}
	err = e.exclusively(func(s *source) error {
		var changes bytes.Buffer
		w := table.NewWriter(&changes)
		for c := given.Seek(nil); c.Valid(); c.Next() {
			stored, damage := s.Get(c.Key())
			value, err := entry.Combine(mode, c.Key(), stored, c.Value())
			if damage = cmp.Or(damage, s.damage(err)); damage != nil {
				e.log.WarnOfDamage(damage) // writes go on, as in a directory
				value = c.Value()
			}
			differs := !bytes.Equal(value, stored)
			if changed = changed || differs; differs || isPair(c.Key()) {
				if err := w.Add(c.Key(), value); err != nil {
					return err
				}
			}
		}
		if err := w.Close(); err != nil || !changed {
			return err
		}
		return e.commit(s, changes.Bytes(), false)
	})
	return changed && err == nil, err
}

// A pair is written even if its value stays, since its version stands for all of its results.
func isPair(key []byte) bool { return entry.KindOf(key) == entry.KindPair }

// Rewrite implements [engine.Engine].
func (e *Engine) Rewrite(ctx context.Context, choose func(from stack.Stack, to *stack.Sorter) error) error {
	return e.exclusively(func(s *source) error {
		entries := e.NewSorter(entry.Join)
		defer entries.Close()
		if err := choose(stack.Stack{{Source: s}}, entries); err != nil {
			return err
		}
		return e.replace(ctx, s, entries)
	})
}

// Replace implements [engine.Engine].
func (e *Engine) Replace(ctx context.Context, entries *stack.Sorter) error {
	return e.exclusively(func(s *source) error {
		emptying := entries.Empty()
		if err := e.replace(ctx, s, entries); err != nil || !emptying {
			return err
		}
		return e.update(true, func(w *writer) error { return w.deleteUnder(s, damagedPrefix, nil) })
	})
}

func (e *Engine) replace(ctx context.Context, s *source, entries *stack.Sorter) error {
	var all bytes.Buffer
	if err := cmp.Or(entries.Write(ctx, &all), ctx.Err()); err != nil {
		return err
	}
	return e.commit(s, all.Bytes(), true)
}

// exclusively runs work as the only writer, with nothing staged.
func (e *Engine) exclusively(work func(*source) error) error {
	e.shared.writing.Lock()
	defer e.shared.writing.Unlock()
	if err := e.read(e.finishStaged); err != nil {
		return err
	}
	return e.read(work)
}

// commit writes a table of entries, whole or not at all. If they are too many
// for one transaction, it stages the table and commits by naming it in the head.
func (e *Engine) commit(s *source, data []byte, replaces bool) error {
	changes, err := table.FromBytes("the entries to write", data)
	if err != nil {
		return err
	}
	err = e.update(false, func(w *writer) error { return cmp.Or(w.place(s, changes, replaces, nil), w.setHead(head{})) })
	if errors.Is(err, badger.ErrTxnTooBig) {
		err = e.update(true, func(w *writer) error {
			staged, err := w.setPieces(data)
			if err != nil {
				return err
			}
			return w.setHead(head{Staged: &staged, Replaces: replaces})
		})
		if err == nil {
			e.log.Warn("what was written is stored, and the next write moves it into place", e.read(e.finishStaged))
		}
	}
	if err == nil {
		e.shared.noteChanged(changes, replaces)
	}
	return err
}

// finishStaged puts the entries that are staged in their places.
func (e *Engine) finishStaged(s *source) error {
	h, err := s.head()
	if err != nil || h.Staged == nil {
		return err
	}
	defer e.shared.dropStaged()
	changes, err := e.shared.stagedTable(s, h)
	if err != nil {
		return engine.RunRepair(err)
	}
	return e.update(true, func(w *writer) error {
		if err := w.place(s, changes, h.Replaces, h.Staged); err != nil {
			return err
		}
		if err := w.setHead(head{}); err != nil {
			return err
		}
		return w.deletePieces(*h.Staged)
	})
}
