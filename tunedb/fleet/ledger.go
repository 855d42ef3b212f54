package fleet

import (
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
)

// A ledger says which version of each summary a store holds. It is kept in the
// database, in the same files as the data, so the two cannot part in a crash or
// a backup, and it trusts no clock. The zero ledger holds nothing.
type ledger struct {
	layers  stack.Stack
	remotes [][]byte // the store, under each URL by which it is known
}

// lacks returns the summaries of a history that the store does not hold. Damage to
// the ledger only makes them be sent again.
func (l ledger) lacks(key []byte, history entry.History) entry.History {
	for _, remote := range l.remotes {
		value, _ := l.layers.Get(entry.KindShared.Key(remote, key))
		if value == nil {
			continue
		}
		if held, err := entry.DecodeHistory(value); err == nil {
			history = history.Beyond(held)
		}
	}
	return history
}

func (l ledger) hasSource(kernelKey []byte) bool {
	return slices.ContainsFunc(l.remotes, func(remote []byte) bool {
		value, _ := l.layers.Get(entry.KindShared.Key(remote, kernelKey))
		return value != nil
	})
}

// noteHeld adds the ledger's entries for a batch that a store holds.
func noteHeld(to *stack.Sorter, remote []byte, b *batch) {
	for c := b.table.Seek(nil); c.Valid(); c.Next() {
		switch entry.KindOf(c.Key()) {
		case entry.KindHistory:
			history, _ := entry.DecodeHistory(c.Value()) // checked when the batch was opened
			to.Add(entry.KindShared.Key(remote, c.Key()), history.Versions().Encode())
		case entry.KindKernel:
			if kernel, _ := entry.DecodeRegister(c.Value()); kernel.Rank > 0 {
				to.Add(entry.KindShared.Key(remote, c.Key()), entry.Register{Rank: kernel.Rank}.Encode())
			}
		}
	}
}

// receipts are the sorted names of the batches that the database has sent to or
// fetched from a store.
type receipts []string

func decodeReceipts(value []byte) (names receipts, rank int64) {
	stored, _ := entry.DecodeRegister(value) // without them, batches are fetched again
	return strings.Fields(string(stored.Data)), stored.Rank
}

func (r receipts) encode(rank int64) []byte {
	return entry.Register{Rank: rank, Data: []byte(strings.Join(r, " "))}.Encode()
}

func (r receipts) has(name string) bool {
	_, found := slices.BinarySearch(r, name)
	return found
}

func (r *receipts) add(name string) {
	if i, found := slices.BinarySearch(*r, name); !found {
		*r = slices.Insert(*r, i, name)
	}
}

// within returns the receipts of the batches that are listed.
func (r receipts) within(listed receipts) receipts {
	return slices.DeleteFunc(slices.Clone(r), func(name string) bool { return !listed.has(name) })
}
