package fleet

import (
	"context"
	"fmt"
	"os"

	"github.com/tunedb/tunedb/tunedb"
)

// Push sends the store the measurements that it does not hold: the database's
// own, imported ones and those pulled from other stores, but none of its bases.
// With an error, the report says what was sent before it.
func Push(ctx context.Context, db *tunedb.DB, url string, o Options) (report Report, err error) {
	ctx, dog := startWatchdog(ctx, o.Waiting)
	defer dog.stop(&err)
	t, err := startTransfer(db, url, o)
	if err != nil {
		return report, err
	}
	defer t.close()
	to, err := writable(t.remote)
	if err != nil {
		return report, err
	}
	if dir, ok := to.(directory); ok {
		if err := os.MkdirAll(string(dir), 0o777); err != nil {
			return report, err
		}
	}
	listed, err := listBatches(ctx, to)
	if err != nil {
		return report, err
	}
	p := packer{from: t.view.Layers, withSource: o.WithSource, target: batchTarget}
	if !o.All {
		p.held = t.ledger(listed.batches)
	}
	present := receipts(listed.batches)
	p.send = func(b *batch) error {
		if err := to.put(ctx, b.name, b.data); err != nil {
			return fmt.Errorf("sending %s to %s: %w", b.name, to, err)
		}
		report.count(b)
		present.add(b.name)
		t.note(b)
		return t.save()
	}
	if err := p.run(ctx); err != nil {
		return report, err
	}
	// Only now does the store hold all that the ledger says again.
	t.receipts = t.receipts.within(present)
	if err := t.save(); err != nil || !o.Index && !listed.indexed {
		return report, err
	}
	return report, writeIndex(ctx, to, o.Index)
}
