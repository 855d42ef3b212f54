package fleet

import (
	"bytes"
	"cmp"
	"context"

	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A packer cuts what a store lacks into batches that each stand alone, so that
// a bad one costs no other.
type packer struct {
	from       stack.Stack
	held       ledger // what the store holds already
	withSource bool
	target     int
	send       func(*batch) error

	entries      *stack.Sorter
	size         int
	measurements int
	sources      map[tune.ID]bool // the kernels whose source has been considered
}

func (p *packer) run(ctx context.Context) error {
	p.entries, p.sources = stack.NewSorter(entry.Join, nil), map[tune.ID]bool{}
	defer func() { p.entries.Close() }()
	pairs := p.from.Scan(entry.KindPair.Key())
	for pairs.Next() {
		if err := cmp.Or(pairs.Err(), ctx.Err()); err != nil {
			return err
		}
		if err := p.addPair(ctx, pairs.Key(), pairs.Value()); err != nil {
			return err
		}
	}
	if err := pairs.Err(); err != nil {
		return err
	}
	return p.flush(ctx)
}

func (p *packer) addPair(ctx context.Context, key, value []byte) error {
	pair, pairErr := entry.DecodePair(value)
	_, kernel, err := entry.DecodeDescription(pair.Description.Data)
	if err := cmp.Or(pairErr, err); err != nil {
		return err
	}
	described := false
	histories := p.from.Scan(entry.KindHistory.Key(key[1:]))
	for histories.Next() {
		history, err := entry.DecodeHistory(histories.Value())
		if err := cmp.Or(histories.Err(), err); err != nil {
			return err
		}
		if history = p.held.lacks(histories.Key(), history); len(history) == 0 {
			continue
		}
		if !described {
			p.add(key, value)
			p.add(entry.KernelKey(kernel.ID()), entry.EncodeKernel(kernel))
		}
		p.add(histories.Key(), history.Encode())
		p.measurements += len(history)
		if described = p.size < p.target; !described {
			if err := p.flush(ctx); err != nil {
				return err
			}
		}
	}
	return cmp.Or(histories.Err(), p.addSource(ctx, kernel))
}

func (p *packer) addSource(ctx context.Context, kernel tune.Kernel) error {
	key := entry.KernelKey(kernel.ID())
	if !p.withSource || kernel.NameOnly() || p.sources[kernel.ID()] || p.held.hasSource(key) {
		return nil
	}
	p.sources[kernel.ID()] = true
	value, err := p.from.Get(key)
	if stored, _ := entry.DecodeRegister(value); err != nil || stored.Rank == 0 {
		return err
	}
	if p.add(key, value); p.size < p.target {
		return nil
	}
	return p.flush(ctx)
}

func (p *packer) add(key, value []byte) {
	p.entries.Add(key, value)
	p.size += len(key) + len(value)
}

func (p *packer) flush(ctx context.Context) (err error) {
	if p.size == 0 {
		return nil
	}
	var data bytes.Buffer
	if err := p.entries.Write(ctx, &data); err != nil {
		return err
	}
	b := &batch{name: checksumName(data.Bytes()), data: data.Bytes(), measurements: p.measurements}
	if b.table, err = table.FromBytes(b.name, b.data); err != nil {
		return err
	}
	p.entries.Close()
	p.entries, p.size, p.measurements = stack.NewSorter(entry.Join, nil), 0, 0
	return p.send(b)
}
