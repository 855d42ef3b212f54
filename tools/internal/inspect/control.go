package inspect

import "github.com/tunedb/tunedb/internal/clc/instrument"

// control is the words that [instrument.Layout] describes.
type control []uint32

func newControl(p *instrument.Program, groups []uint32, stride int) control {
	c := append(make(control, p.Layout.Groups), groups...)
	c[instrument.StrideWord], c[instrument.GroupsWord] = uint32(stride), uint32(len(groups))
	for i, b := range p.Buffers {
		c[p.Layout.Sizes+2*i], c[p.Layout.Sizes+2*i+1] = uint32(b.Bytes), uint32(b.Bytes>>32)
	}
	return c
}

func (c control) wide(at int) int64 { return int64(c[at]) | int64(c[at+1])<<32 }

func (c control) counts() Counts {
	total := func(which int) (sum int64) {
		for shard := range instrument.Shards {
			sum += c.wide(instrument.TotalsWord + 2*(shard*instrument.Totals+which))
		}
		return sum
	}
	return Counts{
		Global: Traffic{
			total(instrument.GlobalLoads), total(instrument.GlobalStores),
			total(instrument.GlobalLoadBytes), total(instrument.GlobalStoreBytes),
		},
		Local: Traffic{
			total(instrument.LocalLoads), total(instrument.LocalStores),
			total(instrument.LocalLoadBytes), total(instrument.LocalStoreBytes),
		},
		Atomics: total(instrument.Atomics), Barriers: total(instrument.Barriers),
	}
}
