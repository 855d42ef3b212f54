package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/tunedb/tunedb/tunedb"
)

const (
	// saveEvery bounds the bytes that an interrupted pull has to fetch again.
	saveEvery = 64 << 20
	// maxListings bounds how often a pull starts over because of compactions.
	maxListings = 3
)

// Pull merges the batches that the database has not seen. A bad batch is no
// error: the report names it. With an error, what was fetched before it is kept.
// What [tunedb.DB.Forget] removed does not come back, except with [Options.All].
func Pull(ctx context.Context, db *tunedb.DB, url string, o Options) (report Report, err error) {
	ctx, dog := startWatchdog(ctx, o.Waiting)
	defer dog.stop(&err)
	t, err := startTransfer(db, url, o)
	if err != nil {
		return report, err
	}
	defer t.close()
	var seen receipts
	if !o.All {
		seen = slices.Clone(t.receipts)
	}
	unwanted := t.sieve(o.All)
	var unsaved int64
	merge := func(b *batch) error {
		report.Forgotten += unwanted.pass(b, t.unsaved)
		t.note(b)
		seen.add(b.name)
		report.count(b)
		if unsaved += b.table.RawSize(); unsaved < saveEvery {
			return nil
		}
		unsaved = 0
		return t.save()
	}
	// A batch that has gone was compacted, into one that the listing may have missed.
	for attempt, gone := 0, true; gone && err == nil && attempt < maxListings; attempt++ {
		var listed listing
		if listed, err = listBatches(ctx, t.remote); err != nil {
			break
		}
		report.Skipped, gone, err = fetch(ctx, t.remote, slices.DeleteFunc(slices.Clone(listed.batches), seen.has), merge)
		report.Skipped = append(report.Skipped, listed.misnamed...)
		if anyMerged(listed.batches) {
			t.receipts = t.receipts.within(listed.batches)
		}
	}
	return report, errors.Join(err, t.save())
}
