package fleet

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/bridge"
	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// A transfer is one push or pull: the database's side of it, and its progress.
type transfer struct {
	remote remote
	id     []byte // names the remote in keys

	local engine.Engine
	view  engine.View // as the transfer started

	receipts receipts
	saved    receipts // as the database has them
	rank     int64    // of those
	unsaved  *stack.Sorter
}

func startTransfer(db *tunedb.DB, url string, o Options) (t *transfer, err error) {
	t = new(transfer)
	if t.remote, err = openRemote(url, o); err != nil {
		return nil, err
	}
	var log *engine.Log
	if t.local, log, err = bridge.Writable(db); err != nil {
		return nil, err
	}
	if t.view, err = t.local.Refresh(); err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(t.remote.String()))
	t.id = sum[:entry.RemoteSize]
	value, damage := t.view.Layers.Get(entry.KindReceipts.Key(t.id))
	log.WarnOfDamage(damage)
	t.saved, t.rank = decodeReceipts(value)
	t.receipts, t.unsaved = slices.Clone(t.saved), t.local.NewSorter(entry.Join)
	return t, nil
}

func (t *transfer) close() {
	t.unsaved.Close()
	t.view.Release()
}

// note remembers that both sides hold a batch.
func (t *transfer) note(b *batch) {
	t.receipts.add(b.name)
	noteHeld(t.unsaved, t.id, b)
}

// save commits the progress since the last save, as one write.
func (t *transfer) save() error {
	if !slices.Equal(t.receipts, t.saved) {
		t.saved, t.rank = slices.Clone(t.receipts), max(engine.Stamp(), t.rank+1)
		t.unsaved.Add(entry.KindReceipts.Key(t.id), t.receipts.encode(t.rank))
	}
	_, err := t.local.Join(t.unsaved)
	t.unsaved.Close()
	t.unsaved = t.local.NewSorter(entry.Join)
	return err
}

// ledger returns what the store is known to hold, given its listing.
//
// A ledger counts if all of its batches are listed, under whichever URL it was
// kept: so what was pulled over HTTPS is not pushed back over S3, and a store
// that was emptied gets everything again. Batches also go by compaction, which
// leaves merged ones in their place.
func (t *transfer) ledger(listed []string) ledger {
	l := ledger{layers: t.view.Layers}
	for scan := l.layers.Scan(entry.KindReceipts.Key()); scan.Next(); {
		names, _ := decodeReceipts(scan.Value())
		remote := scan.Key()[1:]
		if len(names) > 0 && len(names.within(listed)) == len(names) || bytes.Equal(remote, t.id) && anyMerged(listed) {
			l.remotes = append(l.remotes, remote)
		}
	}
	return l
}
