package engine

import "github.com/tunedb/tunedb/tunedb/tune"

// Reduce queues the combination of n elements into the one element of out.
func (d *Device) Reduce(call Call, out, in *Buffer, n int, identity any) error {
	return d.tuned(call, tune.Grid(n), func(r *run) error { return r.reduce(out, in, n, identity) })
}

func (r *run) reduce(out, in *Buffer, n int, identity any) error {
	tiles := r.tiles(n)
	if tiles == 1 {
		return r.launch(r.build.kernel, tune.Size{n}, out, in, uint64(n), identity)
	}
	totals, err := r.device.Alloc(tiles * r.Spec.X.Bytes)
	if err != nil {
		return err
	}
	defer r.device.Free(totals)
	if err := r.launch(r.build.kernel, tune.Size{n}, totals, in, uint64(n), identity); err != nil {
		return err
	}
	return r.reduce(out, totals, tiles, identity)
}

// A Prefix says which prefixes a scan writes.
type Prefix struct {
	Identity  any
	Start     any // the combination of everything before the input
	Exclusive bool
}

// Scan queues the prefixes of n elements. The output may be the input.
func (d *Device) Scan(call Call, out, in *Buffer, n int, prefix Prefix) error {
	return d.tuned(call, tune.Grid(n), func(r *run) error { return r.scan(out, in, n, prefix) })
}

func (r *run) scan(out, in *Buffer, n int, prefix Prefix) (err error) {
	var shared *Buffer
	defer func() { r.device.Free(shared) }()
	switch tiles := r.tiles(n); {
	case r.LookBack:
		const wordBytes = 8
		if shared, err = r.device.Alloc((1 + tiles) * wordBytes); err == nil {
			err = r.device.Zero(shared)
		}
	case tiles > 1:
		if shared, err = r.device.Alloc(tiles * r.Spec.X.Bytes); err == nil {
			err = r.launch(r.build.reduce, tune.Size{n}, shared, in, uint64(n), prefix.Identity)
		}
		if err == nil {
			err = r.scan(shared, shared, tiles, Prefix{prefix.Identity, prefix.Start, true})
		}
	}
	if err != nil {
		return err
	}
	var exclusive int32
	if prefix.Exclusive {
		exclusive = 1
	}
	return r.launch(r.build.kernel, tune.Size{n}, out, in, uint64(n), prefix.Identity, prefix.Start, exclusive, shared)
}

func (r *run) tiles(n int) int { return (n + r.Tile() - 1) / r.Tile() }
