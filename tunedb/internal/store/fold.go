package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// These keep each commit short, so that hosts that live for a moment still make
// headway on a long spool.
const (
	filesPerCommit = 256
	bytesPerCommit = 4 << 20
)

// Fold moves what is in the spool now into the snapshot.
func (l *Lock) Fold(ctx context.Context) error {
	pending := l.view.pending
	for _, ext := range []string{batchExt, stateExt} { // the order of a view's layers
		for names := withExt(pending, ext); len(names) > 0; {
			n := l.view.oneCommitOf(names)
			if err := l.fold(ctx, names[:n]); err != nil {
				return err
			}
			names = names[n:]
		}
	}
	return nil
}

// oneCommitOf returns how many of some files of the spool to fold at once.
func (v *View) oneCommitOf(names []string) (n int) {
	for size := int64(0); n < min(len(names), filesPerCommit) && size < bytesPerCommit; n++ {
		if f := v.files[names[n]]; f != nil {
			size += f.Size()
		}
	}
	return n
}

// fold commits files of the spool that are all batches or all states.
func (l *Lock) fold(ctx context.Context, names []string) error {
	names, err := l.setAsideDamaged(ctx, names)
	if err != nil || len(names) == 0 {
		return cmp.Or(err, l.refresh())
	}
	next := l.view.nextGeneration()
	if len(names) == 1 && filepath.Ext(names[0]) == stateExt {
		return l.publish(l.store.Path(spoolDir, names[0]), next, next) // a segment as it is
	}
	return l.commit(next, next, func(out io.Writer) error { return l.writeFolded(ctx, out, names) })
}

// commit writes a segment and publishes it.
func (l *Lock) commit(first, last uint64, write func(io.Writer) error) error {
	temp, err := l.store.writeTemp(holderPrefix, write)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	return l.publish(temp, first, last)
}

// writeFolded writes the segment that takes the place of files of the spool. It
// names them, so that the rename that publishes it also retires them.
func (l *Lock) writeFolded(ctx context.Context, out io.Writer, names []string) error {
	mode := entry.Join
	if filepath.Ext(names[0]) == batchExt {
		mode = entry.Add
	}
	segments, missing := l.view.Snapshot(), l.store.segmentFault(l.view)
	marks, err := retiredMarks(names)
	if err != nil {
		return err
	}
	w := table.NewWriter(out)
	scan := append(l.view.stackOf(mode, names), stack.Of(entry.Join, marks)...).Scan(nil)
	for scan.Next() {
		value := scan.Value()
		if mode == entry.Add {
			value, err = l.addToStored(segments, missing, scan.Key(), value)
		}
		if err := cmp.Or(err, ctx.Err(), w.Add(scan.Key(), value)); err != nil {
			return err
		}
	}
	return cmp.Or(scan.Err(), w.Close())
}

// addToStored returns the state that the snapshot and new reports add up to.
//
// If the snapshot may have lost the summary, starting it again would replace the
// whole one that a repair brings back. The reports then count under an origin of
// their own.
func (l *Lock) addToStored(segments stack.Stack, missing error, key, reports []byte) ([]byte, error) {
	kind := entry.KindOf(key)
	if kind != entry.KindHistory && kind != entry.KindMiss {
		return reports, nil
	}
	stored, damage := segments.Recall(key)
	if damage = cmp.Or(damage, missing); damage != nil && kind == entry.KindHistory {
		l.store.log.WarnOfDamage(damage)
		history, err := entry.DecodeHistory(reports)
		if err != nil {
			return nil, err
		}
		for i := range history {
			history[i].Origin += fmt.Sprintf("-%08x", uint32(xxhash.Sum64String(damage.Error())))
		}
		reports = history.Encode()
	}
	return entry.Combine(entry.Add, key, stored, reports)
}

func retiredMarks(names []string) (*table.Table, error) {
	return table.Build("the list of retired files", func(yield func(key, value []byte) bool) {
		for _, name := range names {
			if !yield(entry.KindRetired.Key([]byte(name)), nil) {
				return
			}
		}
	})
}

// setAsideDamaged returns the names of the files that are intact. The others go
// where Check reports them and a repair finds what is left of them.
func (l *Lock) setAsideDamaged(ctx context.Context, names []string) (intact []string, err error) {
	for _, name := range names {
		fault := l.view.faults[name]
		if f := l.view.files[name]; f != nil {
			fault = f.Verify(func(_, _ []byte) error { return ctx.Err() })
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if fault == nil {
			intact = append(intact, name)
			continue
		}
		l.store.log.WarnOfDamage(fault)
		if err := l.SetAside(l.store.Path(spoolDir, name)); err != nil {
			return nil, err
		}
	}
	return intact, nil
}
