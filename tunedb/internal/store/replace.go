package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// ReplaceSnapshot makes the entries the whole snapshot. The spool stays as it is.
func (l *Lock) ReplaceSnapshot(ctx context.Context, entries *stack.Sorter) error {
	// A repair must not bring back from the mirror what is being removed. The
	// segment names the mirror, so the rename that publishes one retires the other.
	if id := l.store.Mirror().Identity(); id != "" {
		entries.Add(entry.KindRetired.Key([]byte(id)), nil)
	} else if err := l.discardMirror(); err != nil { // it was interrupted
		return err
	}
	return l.commitWhole(ctx, entries)
}

func (l *Lock) commitWhole(ctx context.Context, entries *stack.Sorter) error {
	return l.commit(1, l.view.nextGeneration(), func(out io.Writer) error { return entries.Write(ctx, out) })
}

// ReplaceAll makes the entries all that the database holds. With none, it works
// on a full disk too, and removes the damaged files that were kept.
func (l *Lock) ReplaceAll(ctx context.Context, entries *stack.Sorter) error {
	emptying := entries.Empty()
	for _, name := range l.view.pending {
		entries.Add(entry.KindRetired.Key([]byte(name)), nil)
	}
	err := l.ReplaceSnapshot(ctx, entries)
	if emptying && err != nil && ctx.Err() == nil && l.Held() == nil {
		err = l.erase()
	}
	switch {
	case err != nil:
		return err
	case emptying:
		err = os.RemoveAll(l.store.Path(damagedDir))
	default:
		err = l.keepAside()
	}
	if err != nil {
		return err
	}
	l.store.Reopen()
	return l.refresh()
}

// erase empties the database without writing a byte. Unlike a commit it takes
// many steps, whose order leaves an undamaged database after each.
func (l *Lock) erase() error {
	s := l.store
	if l.discardMirror() != nil { // even a rename may need room
		if err := os.RemoveAll(s.Mirror().Dir); err != nil {
			return err
		}
	}
	generation, _ := s.highest(generationPrefix)
	paths := []string{s.generationPath(generation)}
	for _, name := range l.view.spool {
		paths = append(paths, s.Path(spoolDir, name))
	}
	for _, segment := range slices.Backward(l.view.segments) {
		paths = append(paths, s.Path(snapshotDir, segment.name))
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
