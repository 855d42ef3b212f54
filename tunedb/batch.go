package tunedb

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxOpenPairs bounds what a batch remembers of the pairs that it has met.
const maxOpenPairs = 1024

// A batch turns scenarios into the entries of one write.
type batch struct {
	*stack.Sorter
	stored  reader // the database without its bases, which may be gone tomorrow
	origin  string
	updated int64

	pairs   map[string]*entry.Pair
	kernels map[tune.ID]int64 // the rank of what is stored or was added
	// Results come in runs of one pair, and hashing a source is slow.
	device tune.Device
	kernel tune.Kernel
	part   []byte
	pair   *entry.Pair

	revision int64 // stands in for updated in imported winners without a time
}

// write runs fill on a new batch, and hands that to commit. It is the way of
// every write, and leaves the handle's view up to date.
func (db *DB) write(fill func(*batch) error, commit func(*stack.Sorter) error) error {
	if db.unwritable != nil {
		return db.unwritable
	}
	v, err := db.engine.Refresh()
	if err != nil {
		return err
	}
	defer v.Release()
	b := &batch{
		Sorter: db.engine.NewSorter(entry.Add),
		stored: db.readerOf(v.Layers),
		pairs:  map[string]*entry.Pair{}, kernels: map[tune.ID]int64{},
	}
	defer b.Close()
	if err := fill(b); err != nil || b.Empty() {
		return errors.Join(err, b.Err())
	}
	b.closePairs()
	if err := commit(b.Sorter); err != nil {
		return fmt.Errorf("writing to %s: %w", cmp.Or(db.dir, "Badger"), err)
	}
	return nil
}

// join is the commit of a write that is a state, and not new reports.
func (db *DB) join(entries *stack.Sorter) error {
	_, err := db.engine.Join(entries)
	return err
}

// addResult adds one report for each measurement.
func (b *batch) addResult(r *tune.Result) error {
	if r.Dataset.Empty() || len(r.Measurements) == 0 {
		return nil
	}
	if err := b.openPair(&r.Scenario); err != nil {
		return err
	}
	dataset := entry.DatasetPart(r.Dataset)
	b.pair.Datasets.Add(dataset)
	key := entry.KindHistory.Key(b.part, dataset)
	scenarioSize := len(key)
	for i := range r.Measurements {
		m := &r.Measurements[i]
		if err := m.Validate(); err != nil {
			return fmt.Errorf("kernel %.60q, dataset %.60q, configuration %.200q: %w", r.Kernel.Name, r.Dataset, m.Config, err)
		}
		key = entry.AppendConfigKey(key[:scenarioSize], m.Config, m.Timer)
		updated := b.updated
		if isUntimedWinner(*m) {
			updated = max(updated, b.revision)
		}
		b.Add(key, entry.History{entry.NewSummary(*m, b.origin, updated)}.Encode())
	}
	return b.Err()
}

// openPair checks a scenario, and makes its pair the batch's current one.
func (b *batch) openPair(s *tune.Scenario) error {
	if b.pair != nil && s.Device == b.device && reflect.DeepEqual(&s.Kernel, &b.kernel) {
		return s.Dataset.Validate()
	}
	if err := s.Validate(); err != nil {
		return err
	}
	if len(b.pairs) == maxOpenPairs {
		b.closePairs()
	}
	brief := b.addKernel(s.Kernel)
	b.device, b.kernel, b.part = s.Device, s.Kernel, entry.PairPart(s.Device, brief)
	if b.pair = b.pairs[string(b.part)]; b.pair == nil {
		b.pair = new(entry.Pair)
		b.pairs[string(b.part)] = b.pair
	}
	b.pair.Description = b.pair.Description.Join(entry.Register{Rank: b.updated, Data: entry.Describe(s.Device, brief)})
	return nil
}

func (b *batch) closePairs() {
	for part, pair := range b.pairs {
		b.Add(entry.KindPair.Key([]byte(part)), pair.Encode())
	}
	clear(b.pairs)
	clear(b.kernels)
	b.pair = nil
}

// addKernel adds a kernel's descriptor unless it would add nothing, which keeps
// the source out of all batches but the first. It returns the kernel without it.
func (b *batch) addKernel(k tune.Kernel) tune.Kernel {
	brief := k.WithoutSource()
	id, rank := brief.ID(), entry.KernelRank(k)
	if known, met := b.kernels[id]; met && known >= rank {
		return brief
	}
	b.kernels[id] = rank
	// An import's descriptor always goes in, or the order of imports would matter.
	if stored := b.stored.decodeRegister(b.stored.recall(entry.KernelKey(id))); stored.Data == nil || stored.Rank < rank || b.updated == 0 {
		b.Add(entry.KernelKey(id), entry.EncodeKernel(k))
	}
	return brief
}
