package array

import (
	"errors"
	"slices"

	"github.com/tunedb/tunedb/skel/internal/engine"
)

// maxReplicas covers one call, which may want an array as its first input, as
// its second and as an extra argument.
const maxReplicas = 3

// An Array is the bytes of a container. One that is nowhere holds zeros.
type Array struct {
	units, unitBytes int
	host             []byte     // nil if out of date
	replicas         []*replica // least recently used first
}

// A replica is an array's bytes in one layout.
type replica struct {
	layout    Layout
	buffers   []*engine.Buffer
	staleHalo bool
}

// New returns an array that takes over host, which is nil for zeros.
func New(units, unitBytes int, host []byte) *Array {
	return &Array{units: units, unitBytes: unitBytes, host: host}
}

// maxKeptDownload is the size up to which the host keeps what it has downloaded.
// Above it, the copy to keep would take about as long as the download itself.
const maxKeptDownload = 64 << 10

// CopyTo fills into, which has the array's size and holds zeros, with its bytes.
func (a *Array) CopyTo(into []byte) error {
	if a.host != nil || len(a.replicas) == 0 {
		engine.CopyBytes(into, a.host)
		return nil
	}
	from := a.source()
	for i, span := range from.owners(Span{0, a.units}, nil) {
		if err := a.download(from, i, span, into[span.Lo*a.unitBytes:span.Hi*a.unitBytes]); err != nil {
			return err
		}
	}
	if len(into) <= maxKeptDownload && !from.inPlace() {
		a.host = slices.Clone(into)
	}
	return nil
}

// Bytes returns the array's size.
func (a *Array) Bytes() int { return a.units * a.unitBytes }

// OnHost reports whether the host holds the array, outside any device's buffer.
func (a *Array) OnHost() bool { return a.host != nil }

// HeldBy reports whether a device holds all of the array.
func (a *Array) HeldBy(device *engine.Device) bool {
	for _, r := range a.replicas {
		for i := range r.layout {
			if part := &r.layout[i]; part.Device == device && part.Own.Len() == a.units {
				return true
			}
		}
	}
	return false
}

// Set replaces the contents. It takes over host, which is nil for zeros.
func (a *Array) Set(host []byte) {
	a.keepOnly(nil)
	a.host = host
}

// Read returns a buffer for each part of a layout, up to date, halos included.
func (a *Array) Read(layout Layout) ([]*engine.Buffer, error) {
	r := a.find(layout)
	if r == nil {
		r = a.handOver(layout)
	}
	if r == nil {
		var err error
		if r, err = a.allocate(layout); err != nil {
			return nil, err
		}
		if err := a.fill(r); err != nil {
			r.free()
			return nil, err
		}
	}
	a.replicas = append(slices.DeleteFunc(a.replicas, func(other *replica) bool { return other == r }), r)
	if len(a.replicas) > maxReplicas {
		a.replicas[0].free()
		a.replicas = a.replicas[1:]
	}
	if r.staleHalo {
		if err := a.exchange(r); err != nil {
			return nil, err
		}
	}
	return r.buffers, nil
}

// An Overwrite says how a call replaces an array's contents.
type Overwrite struct {
	Layout    Layout
	Fresh     bool // the call still reads the old contents, so it needs other buffers
	StaleHalo bool // the call gets only the owned units right
}

// Write calls write with the buffer of each part, and makes them the array's
// contents. If the first call queues nothing, the array keeps its old ones, wherever they lie.
func (a *Array) Write(o Overwrite, write func(i int, out *engine.Buffer) error) (err error) {
	r := a.find(o.Layout)
	reused := r != nil && !o.Fresh
	if !reused {
		if r, err = a.allocate(o.Layout); err != nil {
			return err
		}
	}
	launched := false
	for i, buffer := range r.buffers {
		before := r.layout[i].Device.Calls()
		err = write(i, buffer)
		if launched = launched || r.layout[i].Device.Calls() != before; err != nil {
			break
		}
	}
	switch {
	case err == nil:
		r.staleHalo = o.StaleHalo
		a.keepOnly(r)
	case reused && launched: // it may be partly written, and copies must not disagree
		a.keepOnly(r)
	case !reused:
		r.free()
	}
	return err
}

func (a *Array) find(layout Layout) *replica {
	for _, r := range a.replicas {
		if slices.Equal(r.layout, layout) {
			return r
		}
	}
	return nil
}

// handOver gives the host's bytes to a device that can work on them where they
// lie, if the layout is that device alone. Otherwise it returns nil.
func (a *Array) handOver(layout Layout) *replica {
	if len(layout) != 1 || layout[0].Held != (Span{0, a.units}) {
		return nil
	}
	buffer := layout[0].Device.Adopt(a.host)
	if buffer == nil {
		return nil
	}
	a.host = nil
	return &replica{layout: layout, buffers: []*engine.Buffer{buffer}}
}

// source returns the replica to copy from: one in host memory, else the latest.
func (a *Array) source() *replica {
	if i := slices.IndexFunc(a.replicas, (*replica).inPlace); i >= 0 {
		return a.replicas[i]
	}
	return a.replicas[len(a.replicas)-1]
}

func (r *replica) inPlace() bool { return len(r.layout) == 1 && r.layout[0].Device.InPlace }

func (a *Array) allocate(layout Layout) (*replica, error) {
	r := &replica{layout: layout}
	var err error
	for _, part := range layout {
		buffer, failure := part.Device.Alloc(part.Held.Len() * a.unitBytes)
		r.buffers, err = append(r.buffers, buffer), errors.Join(err, failure)
	}
	if err != nil {
		r.free()
		return nil, err
	}
	return r, nil
}

// keepOnly drops every copy but one, which may be nil.
func (a *Array) keepOnly(kept *replica) {
	for _, r := range a.replicas {
		if r != kept {
			r.free()
		}
	}
	a.host, a.replicas = nil, a.replicas[:0]
	if kept != nil {
		a.replicas = append(a.replicas, kept)
	}
}

func (r *replica) free() {
	for i, buffer := range r.buffers {
		r.layout[i].Device.Free(buffer)
	}
}
