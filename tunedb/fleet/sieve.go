package fleet

import (
	"slices"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// A sieve keeps what the user has forgotten out of a pull. Compaction puts old
// summaries into new batches, so skipping the batches that were seen is not enough.
type sieve struct {
	seen    ledger          // summaries that are still here, or else were forgotten
	origins map[string]bool // that were forgotten as a whole
}

// sieve returns the sieve for a pull. One that takes all holds nothing back, now or later.
func (t *transfer) sieve(all bool) sieve {
	s := sieve{seen: ledger{layers: t.view.Layers}, origins: map[string]bool{}}
	prefix := entry.ForgottenKey("")
	for scan := t.view.Layers.Scan(prefix); scan.Next(); {
		switch mark, _ := entry.DecodeRegister(scan.Value()); { // damage lets an origin in again
		case len(mark.Data) == 0:
		case all:
			t.unsaved.Add(scan.Key(), entry.Register{Rank: max(engine.Stamp(), mark.Rank+1), Data: []byte{}}.Encode())
		default:
			s.origins[string(scan.Key()[len(prefix):])] = true
		}
	}
	for scan := t.view.Layers.Scan(entry.KindReceipts.Key()); !all && scan.Next(); {
		s.seen.remotes = append(s.seen.remotes, scan.Key()[1:])
	}
	return s
}

// pass adds what is wanted of a batch, and counts the measurements of forgotten origins.
func (s sieve) pass(b *batch, to *stack.Sorter) (forgotten int) {
	if len(s.origins)+len(s.seen.remotes) == 0 {
		b.addTo(to)
		return 0
	}
	described := map[string]bool{}
	for c := b.table.Seek(nil); c.Valid(); c.Next() {
		if entry.KindOf(c.Key()) == entry.KindKernel {
			to.Add(c.Key(), c.Value())
		}
		if entry.KindOf(c.Key()) != entry.KindHistory {
			continue
		}
		// The batch was checked when it was opened.
		all, _ := entry.DecodeHistory(c.Value())
		wanted := slices.DeleteFunc(all, func(summary entry.Summary) bool { return s.origins[summary.Origin] })
		forgotten += len(all) - len(wanted)
		if wanted = s.seen.lacks(c.Key(), wanted); len(wanted) == 0 {
			continue
		}
		to.Add(c.Key(), wanted.Encode())
		if place, _ := entry.ParsePlace(c.Key()); !described[string(place.Pair)] {
			described[string(place.Pair)] = true
			if pair, _ := b.table.Get(entry.KindPair.Key(place.Pair)); pair != nil {
				to.Add(entry.KindPair.Key(place.Pair), pair)
			}
		}
	}
	return forgotten
}
