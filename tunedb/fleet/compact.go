package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Compact replaces a store's batches with as few as hold the same. It writes
// those before it removes any, and removes only what it has read, so it is safe
// beside pushes, pulls and other compactions, and when it is interrupted. Bad
// batches stay. The report counts what was written.
func Compact(ctx context.Context, url string, o Options) (report Report, err error) {
	ctx, dog := startWatchdog(ctx, o.Waiting)
	defer dog.stop(&err)
	from, err := openRemote(url, o)
	if err != nil {
		return report, err
	}
	store, err := writable(from)
	if err != nil {
		return report, err
	}
	listed, err := listBatches(ctx, store)
	if err != nil {
		return report, err
	}
	entries := stack.NewSorter(entry.Join, func() (string, error) { return os.TempDir(), nil })
	defer entries.Close()
	var read []string
	report.Skipped, _, err = fetch(ctx, store, listed.batches, func(b *batch) error {
		b.addTo(entries)
		read = append(read, b.name)
		return entries.Err()
	})
	report.Skipped = append(report.Skipped, listed.misnamed...)
	if err == nil && !isCompact(read) {
		if err = writeMerged(ctx, store, entries, &report); err == nil {
			err = removeAll(ctx, store, read)
		}
		if err == nil {
			report.Removed = len(read)
		}
	}
	if err != nil || !o.Index && !listed.indexed {
		return report, err
	}
	return report, writeIndex(ctx, store, o.Index)
}

// isCompact reports whether the batches are one, or those of one compaction.
func isCompact(names []string) bool {
	return len(names) < 2 || !slices.ContainsFunc(names, func(name string) bool {
		return !isMerged(name) || name[:mergedPrefixSize] != names[0][:mergedPrefixSize]
	})
}

func writeMerged(ctx context.Context, to writableRemote, entries *stack.Sorter, report *Report) error {
	file, err := os.CreateTemp("", stack.TempPattern)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	writeErr := entries.Write(ctx, file)
	size, err := file.Seek(0, io.SeekCurrent)
	if err := cmp.Or(writeErr, err); err != nil {
		return err
	}
	merged, err := table.Open(file.Name(), file, size)
	if err != nil {
		return err
	}
	prefix := newMergedPrefix()
	p := packer{from: stack.Of(entry.Join, merged), withSource: true, target: batchTarget, send: func(b *batch) error {
		if err := to.put(ctx, prefix+b.name, b.data); err != nil {
			return fmt.Errorf("sending %s to %s: %w", prefix+b.name, to, err)
		}
		report.count(b)
		return nil
	}}
	return p.run(ctx)
}

func removeAll(ctx context.Context, from writableRemote, names []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, name := range names {
		group.Go(func() error { return from.remove(ctx, name) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("removing merged batches from %s: %w", from, err)
	}
	return nil
}
