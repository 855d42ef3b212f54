package sample

import (
	"maps"
	"math"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/syntax"
)

const (
	maxFeature = 1e15
	// maxStreams bounds the streams whose footprints are worked out. Any more
	// count as if each had one address.
	maxStreams = 256
)

var (
	axes         = [...]string{"_x", "_y", "_z"}
	counterNames = [counters]string{
		arithmetic: "arithmetic", doubleOps: "double_ops", transcendentals: "transcendental", integerDivisions: "int_div",
		floatDivisions: "float_div", barriers: "barriers", atomics: "atomics", localAtomics: "local_atomics",
		imageAccesses: "images", dataBranches: "branch_data", divergeX: "diverge_x", divergeY: "diverge_y",
		divergeZ: "diverge_z", dataLoops: "loop_data", idLoops: "loop_id", argumentLoops: "loop_arg",
	}
	warpShapes = [...]shape{
		{"_32x1", coordinates{32, 1, 1}}, {"_16x2", coordinates{16, 2, 1}}, {"_8x4", coordinates{8, 4, 1}},
		{"_4x8", coordinates{4, 8, 1}}, {"_2x16", coordinates{2, 16, 1}}, {"_1x32", coordinates{1, 32, 1}},
		{"_1x1x32", coordinates{1, 1, 32}},
	}
	groupShapes = [...]shape{
		{"_256x1", coordinates{256, 1, 1}}, {"_64x4", coordinates{64, 4, 1}}, {"_16x16", coordinates{16, 16, 1}},
		{"_4x64", coordinates{4, 64, 1}}, {"_1x256", coordinates{1, 256, 1}},
	}
)

type shape struct {
	suffix  string
	extents coordinates
}

type features map[string]float64

// A usage is the weight of a stream's accesses, and of its distinct addresses.
type usage struct{ accesses, addresses float64 }

func (m *machine) features() map[string]float64 {
	f := make(features, 128)
	for c, name := range counterNames {
		if name != "" {
			f[name] = m.counts[c]
		}
	}
	f["dims"], f["local_args"], f["local_bytes"] = float64(m.asked), float64(m.localArguments), float64(m.localBytes)
	f["grid_stride"], f["group_stride"] = float64(truthBits(m.gridStride)), float64(truthBits(m.groupStride))
	f["split_id"] = float64(truthBits(m.flatExtent != 0))
	for v := range m.privateArrays {
		f["private_bytes"] += float64(v.Type.Size())
	}

	usages := map[*stream]usage{}
	for _, e := range m.events {
		u := usages[e.stream]
		usages[e.stream] = usage{u.accesses + e.weight, u.addresses + e.weight*float64(truthBits(e.fresh))}
	}
	for i, s := range m.order {
		addresses := []int64{0}
		if i < maxStreams {
			addresses = slices.Sorted(maps.Keys(s.first))
		}
		if s.object.space == syntax.Local {
			f.addLocal(s.pattern, usages[s], addresses, m.dims)
		} else {
			f.addGlobal(s.pattern, usages[s], addresses, m.dims)
		}
	}
	f["elem_bytes"] = (f["read_bytes"] + f["write_bytes"]) / (f["reads"] + f["writes"])
	for _, axis := range axes {
		f["reuse"+axis] /= f["reads"]
		f["local_conflict"+axis] /= f["local_reads"] + f["local_writes"]
	}
	for name, x := range f {
		// Rounding makes a feature independent of the order of its sums. A ratio of 0 to 0 is NaN, and is left out as zeros are.
		if f[name] = math.Round(min(x, maxFeature)*1e4+1e-3) / 1e4; !(f[name] > 0) {
			delete(f, name)
		}
	}
	return f
}

func (f features) addLocal(p pattern, u usage, addresses []int64, dims int) {
	if p.write {
		f["local_writes"] += u.accesses
	} else {
		f["local_reads"] += u.accesses
	}
	for d, s := range p.strides {
		f["local_conflict"+axes[d]] += u.accesses * (conflictDegree(s, p.size) - 1)
		if !p.write {
			f["halo"+axes[d]] = max(f["halo"+axes[d]], halo(addresses, p.strides, d, samples[dims].side))
		}
	}
}

func (f features) addGlobal(p pattern, u usage, addresses []int64, dims int) {
	kind := "read"
	if p.write {
		kind = "write"
	}
	f[kind+"s"] += u.accesses
	f[kind+"_bytes"] += u.accesses * float64(p.size)
	scale := u.addresses / float64(len(addresses))
	sectors, lines := newFootprint(addresses, p.size, sectorBytes, scale), newFootprint(addresses, p.size, lineBytes, scale)
	f[kind+"_sectors"] += sectors.blocks()
	f[kind+"_lines"] += lines.blocks()
	for d, s := range p.strides[:dims] {
		f[kind+s.class(p.size)+axes[d]] += u.accesses
		f[kind+"_sectors"+axes[d]] += sectors.addedBlocks(s)
		f[kind+"_lines"+axes[d]] += lines.addedBlocks(s)
		if !p.write {
			reach, reuse := window(addresses, s, samples[dims].side)
			if s == (stride{}) {
				reuse = 1
			}
			f["reach"+axes[d]] = max(f["reach"+axes[d]], reach)
			f["reuse"+axes[d]] += u.accesses * reuse
		}
	}
	for _, s := range warpShapes {
		f[kind+"_warp_sectors"+s.suffix] += u.accesses * warpBlocks(p, s.extents, sectorBytes)
		f[kind+"_warp_lines"+s.suffix] += u.accesses * warpBlocks(p, s.extents, lineBytes)
	}
	for _, s := range groupShapes {
		f[kind+"_group_sectors"+s.suffix] += sectors.groupBlocks(p.strides, s.extents)
	}
}

func (s stride) class(size int64) string {
	switch {
	case s.irregular:
		return "_irregular"
	case s.bytes == 0:
		return "_const"
	case s.bytes <= size:
		return "_unit"
	case s.bytes < lineBytes:
		return "_small"
	}
	return "_row"
}
