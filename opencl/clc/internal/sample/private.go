package sample

import (
	"maps"
	"math/bits"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

// fixedOffset returns the offset of an address on which the active lanes agree.
func (m *machine) fixedOffset(address value) (offset int64, ok bool) {
	active := m.active()
	offset = address.at(bits.TrailingZeros64(uint64(active)) % 64)
	for lane := 0; address.lanes != nil && lane < m.size; lane++ {
		if active.has(lane) && address.lanes[lane] != offset {
			return 0, false
		}
	}
	return offset, !address.is(fromData)
}

func (m *machine) loadPrivate(p place) value {
	o := p.address.object
	if o.entries == nil {
		if p.typ.Size() < o.typ.Size() { // a part of a vector, through a pointer
			return o.value.part(max(p.address.at(0), 0) / max(p.typ.Size(), 1))
		}
		return o.value
	}
	offset, ok := m.fixedOffset(p.address)
	switch {
	case !ok:
		return m.noise(p.address.taint | o.value.taint)
	case p.typ.Kind == syntax.Struct:
		return value{object: o, bits: offset}
	}
	return m.vector(p.typ, func(i int64) value {
		at := offset + i*p.typ.Scalar().Size()
		if v, ok := o.entries[at]; ok {
			return v
		}
		if o.param > 0 {
			return m.assumed(o, at, p.typ.Scalar())
		}
		return o.value
	})
}

func (m *machine) storePrivate(p place, v value) {
	o := p.address.object
	merge := func(old, v value) value {
		assigned := m.active() & m.only
		if m.probing { // either value might be there afterwards
			v.taint |= old.taint & (fromID | alongAny)
			return v
		}
		if o.born&^assigned == 0 && m.only == m.all {
			return v
		}
		v = m.blend(assigned, v, old)
		v.taint |= m.control
		return v
	}
	offset, ok := m.fixedOffset(p.address)
	switch {
	case o.entries == nil:
		o.value = merge(o.value, v)
	case !ok:
		clear(o.entries)
		o.value = m.noise(o.value.taint | v.taint | p.address.taint)
	case isAggregate(p.typ):
		p.address = value{object: o, bits: offset}
		m.copyAggregate(p, v)
	default:
		for i := range p.typ.Width() {
			at := offset + i*p.typ.Scalar().Size()
			o.entries[at] = merge(o.entries[at], v.part(i))
		}
		if v.is(fromData) { // entries that a loop was cut short of are likely to be data too
			o.value = m.noise(o.value.taint | v.taint)
		}
	}
}

// copyAggregate copies a structure or an array to a fixed private place.
func (m *machine) copyAggregate(to place, v value) {
	o, start, size := to.address.object, to.address.bits, to.typ.Size()
	var entries map[int64]value
	if from := v.object; from != nil && from.entries != nil {
		entries, o.value = maps.Clone(from.entries), from.value
		if start == 0 && v.bits == 0 {
			o.param = from.param
		}
	} else {
		o.value = m.noise(v.taint)
	}
	m.steps += len(entries) + len(o.entries)
	maps.DeleteFunc(o.entries, func(at int64, _ value) bool { return at >= start && at < start+size })
	for at, entry := range entries {
		if at -= v.bits; at >= 0 && at < size {
			o.entries[start+at] = entry
		}
	}
}
