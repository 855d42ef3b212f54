package direngine

import (
	"context"
	"errors"
	"log/slog"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/store"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Rewrite implements [engine.Engine].
func (e *Engine) Rewrite(ctx context.Context, choose func(from stack.Stack, to *stack.Sorter) error) error {
	return locked(ctx, e.store, func(lock *store.Lock) error {
		if err := lock.Fold(ctx); err != nil {
			return err
		}
		if faults := lock.View().Faults; len(faults) > 0 {
			return engine.RunRepair(faults[0])
		}
		entries := e.store.NewSorter(entry.Join)
		defer entries.Close()
		// What came into the spool just now stays there, so it must not be copied.
		if err := choose(lock.View().Snapshot(), entries); err != nil {
			return err
		}
		if err := lock.ReplaceSnapshot(ctx, entries); err != nil {
			return err
		}
		e.warnOfMirror(e.updateMirror(ctx, lock))
		return nil
	})
}

// Replace implements [engine.Engine].
func (e *Engine) Replace(ctx context.Context, entries *stack.Sorter) error {
	return locked(ctx, e.store, func(lock *store.Lock) error {
		if err := lock.ReplaceAll(ctx, entries); err != nil {
			return err
		}
		e.warnOfMirror(e.updateMirror(ctx, lock))
		return nil
	})
}

// freshStore returns another handle on the directory, which warns of nothing.
// The engine's own may hold in memory what has been damaged since.
func (e *Engine) freshStore() *store.Store {
	return store.New(e.store.Path(), engine.NewLog(slog.New(slog.DiscardHandler)))
}

// Check writes nothing, takes no lock and does not open Badger.
func (e *Engine) Check(ctx context.Context) ([]engine.Damage, error) {
	fresh := e.freshStore()
	defer fresh.Close()
	if err := fresh.Load(); err != nil && table.DamageOf(err) == nil {
		return nil, err
	}
	v, err := fresh.View()
	if err != nil {
		return nil, err
	}
	defer v.Release()
	faults, err := fresh.Check(ctx, v)
	_, mirrorFaults := fresh.Mirror().Verify()
	found, otherErr := engine.Damages(append(faults, mirrorFaults...))
	return found, errors.Join(err, otherErr)
}

// Repair implements [engine.Engine].
func (e *Engine) Repair(ctx context.Context) (found []engine.Damage, err error) {
	fresh := e.freshStore()
	defer fresh.Close()
	err = locked(ctx, fresh, func(lock *store.Lock) error {
		if found, err = e.Check(ctx); err != nil || len(found) == 0 {
			return err
		}
		if err := lock.Repair(ctx, found); err != nil {
			return err
		}
		e.warnOfMirror(e.updateMirror(ctx, lock))
		return nil
	})
	if err != nil {
		return found, err
	}
	e.store.Reopen()
	v, err := e.store.Refresh()
	if err == nil {
		v.Release()
	}
	return found, err
}
