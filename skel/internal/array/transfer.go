package array

import (
	"iter"
	"slices"

	"github.com/tunedb/tunedb/skel/internal/engine"
)

// fill gives a new replica the array's contents.
func (a *Array) fill(r *replica) (err error) {
	for i, part := range r.layout {
		switch {
		case r.buffers[i] == nil:
		case a.host != nil:
			err = part.Device.Upload(r.buffers[i], 0, a.host[part.Held.Lo*a.unitBytes:part.Held.Hi*a.unitBytes])
		case len(a.replicas) > 0:
			err = a.move(r, i, a.source(), part.Held)
		default:
			err = part.Device.Zero(r.buffers[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// exchange copies each halo from the parts that own it.
func (a *Array) exchange(r *replica) error {
	for i, part := range r.layout {
		for _, halo := range []Span{{part.Held.Lo, part.Own.Lo}, {part.Own.Hi, part.Held.Hi}} {
			if err := a.move(r, i, r, halo); err != nil {
				return err
			}
		}
	}
	r.staleHalo = false
	return nil
}

// move copies units from their owners to one part. Only those that change
// devices pass through the host.
func (a *Array) move(to *replica, i int, from *replica, units Span) error {
	part := to.layout[i]
	for j, span := range from.owners(units, part.Device) {
		offset, size := (span.Lo-part.Held.Lo)*a.unitBytes, span.Len()*a.unitBytes
		source := from.layout[j]
		err := copyBetween(place{part.Device, to.buffers[i], offset}, place{source.Device, from.buffers[j], (span.Lo - source.Held.Lo) * a.unitBytes}, size)
		if err != nil {
			return err
		}
	}
	return nil
}

// A place is an offset in a device's buffer.
type place struct {
	device *engine.Device
	buffer *engine.Buffer
	offset int
}

// copyBetween needs memory of its own only between two devices that do not work in place.
func copyBetween(to, from place, size int) error {
	if to.device == from.device {
		return to.device.Copy(to.buffer, to.offset, from.buffer, from.offset, size)
	}
	if memory, err := to.device.Memory(to.buffer); err != nil {
		return err
	} else if memory != nil {
		return from.device.Download(from.buffer, from.offset, memory[to.offset:][:size])
	}
	if memory, err := from.device.Memory(from.buffer); err != nil {
		return err
	} else if memory != nil {
		return to.device.Upload(to.buffer, to.offset, memory[from.offset:][:size])
	}
	staged := make([]byte, size)
	if err := from.device.Download(from.buffer, from.offset, staged); err != nil {
		return err
	}
	return to.device.Upload(to.buffer, to.offset, staged)
}

func (a *Array) download(from *replica, i int, span Span, into []byte) error {
	if len(into) == 0 {
		return nil
	}
	part := from.layout[i]
	return part.Device.Download(from.buffers[i], (span.Lo-part.Held.Lo)*a.unitBytes, into)
}

// owners yields parts, and the units that each owns, until all are covered. It
// yields the preferred device's part alone if that owns them all.
func (r *replica) owners(units Span, preferred *engine.Device) iter.Seq2[int, Span] {
	first := max(0, slices.IndexFunc(r.layout, func(part Part) bool {
		return part.Device == preferred && units.within(part.Own) == units
	}))
	return func(yield func(int, Span) bool) {
		rest := units
		for i := first; i < len(r.layout); i++ {
			if span := rest.within(r.layout[i].Own); span.Len() > 0 {
				if !yield(i, span) {
					return
				}
				rest.Lo = span.Hi
			}
		}
	}
}
