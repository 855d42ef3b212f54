package synth

import (
	"fmt"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// localIDs declares each axis's local id and size (lx, sx, ...), and the
// work-item's number in its group of all items.
func (g *builder) localIDs() {
	for axis := range g.Dims {
		g.emit("const int l%s = get_local_id(%d), s%[1]s = get_local_size(%[2]d);", coordinates[axis], axis)
	}
	g.emit("const int me = %s, all = %s;", []string{"lx", "ly * sx + lx", "(lz * sy + ly) * sx + lx"}[g.Dims-1],
		[]string{"sx", "sx * sy", "sx * sy * sz"}[g.Dims-1])
}

func (g *builder) barrier() { g.emit("barrier(CLK_LOCAL_MEM_FENCE);") }

// tileOf notes how many sums a group of each size keeps in local memory.
func (g *builder) tileOf(count func(local tune.Size) int) {
	bytes := g.sumBytes()
	g.TileBytes = func(local tune.Size) int { return bytes * count(local) }
}

// haloTile stages a group's points and their neighbours in local memory.
func (g *builder) haloTile() {
	radii, l := g.radii(), g.layout()
	if g.Dims == 2 && g.chance(0.15) {
		radii = pick(g, []int{4, 4}, []int{7, 7}, []int{10, 10})
	}
	g.tileOf(func(local tune.Size) int {
		for axis, radius := range radii {
			local[axis] += 2 * radius
		}
		return local.Items()
	})
	g.localIDs()
	for axis, radius := range radii {
		g.emit("const int t%s = s%[1]s + %d;", coordinates[axis], 2*radius)
	}
	inTile := func(p point) string {
		index := p[g.Dims-1]
		for axis := g.Dims - 2; axis >= 0; axis-- {
			index = fmt.Sprintf("(%s) * t%s + %s", index, coordinates[axis], p[axis])
		}
		return "tile[" + index + "]"
	}
	at := g.each(func(_ int, c, _ string) string { return "i" + c })
	if g.chance(0.65) {
		for _, c := range slices.Backward(coordinates[:g.Dims]) {
			g.emit("for (int i%s = l%[1]s; i%[1]s < t%[1]s; i%[1]s += s%[1]s)", c)
		}
	} else {
		g.emit("for (int i = me; i < %s; i += all)", []string{"tx", "tx * ty", "tx * ty * tz"}[g.Dims-1])
		at = []point{{"i"}, {"i % tx", "i / tx"}, {"i % tx", "i / tx % ty", "i / (tx * ty)"}}[g.Dims-1]
	}
	from := g.each(func(axis int, c, _ string) string {
		return fmt.Sprintf("%s - l%[1]s + %s - %d", c, at[axis], radii[axis])
	})
	g.emit("  %s = %s;", inTile(at), g.read("%s", l.index(g.clamped(from))))
	g.barrier()
	g.guard()
	centre := g.each(func(axis int, c, _ string) string { return fmt.Sprintf("l%s + %d", c, radii[axis]) })
	accumulate := g.accumulation()
	if g.chance(0.25) { // a cross
		for axis, radius := range radii {
			p := slices.Clone(centre)
			p[axis] += " + k"
			g.emit("for (int k = -%d; k <= %[1]d; k++) %s", radius, fmt.Sprintf(accumulate, inTile(p)))
		}
		return
	}
	for axis, radius := range slices.Backward(radii) {
		g.emit("for (int o%s = -%d; o%[1]s <= %[2]d; o%[1]s++)", coordinates[axis], radius)
		centre[axis] += " + o" + coordinates[axis]
	}
	g.emit("  "+accumulate, inTile(centre))
}

// staged passes a table, the panels of a product, or a block to be transposed
// through local memory.
func (g *builder) staged() {
	g.localIDs()
	switch kind := g.random.IntN(3); {
	case kind == 0 || g.Dims == 1:
		entries := pick(g, 32, 64, 256, 1024)
		g.tileOf(func(tune.Size) int { return entries })
		g.emit("for (int i = me; i < %d; i += all) tile[i] = b[i];", entries)
		g.barrier()
		g.guard()
		g.emit("const %s own = %s;", g.elem.sum, g.load(g.here()))
		if g.chance(0.5) {
			g.emit("s = own + tile[(int)(b[%s] * %d)];", g.usual.index(g.here()), entries-1)
		} else {
			g.emit("for (int k = 0; k < %d; k++) "+g.accumulation(), min(entries, 64), "own * tile[k]")
		}
	case kind == 1:
		const depth = 16
		g.tileOf(func(local tune.Size) int { return depth * (local[0] + local[1]) })
		bound := g.trips(pick(g, 16, 32, 64, 128))
		g.emit("for (int start = 0; start < %s; start += %d) {", bound, depth)
		g.emit("for (int k = lx; k < %d; k += sx) tile[ly * %[1]d + k] = %s;", depth, g.read("min(y, h - 1) * %s + start + k", bound))
		g.emit("for (int k = ly; k < %d; k += sy) tile[sy * %[1]d + k * sx + lx] = b[(start + k) * w + min(x, w - 1)];", depth)
		g.barrier()
		g.emit("for (int k = 0; k < %d; k++) s += tile[ly * %[1]d + k] * tile[sy * %[1]d + k * sx + lx];", depth)
		g.barrier()
		g.emit("}")
	default:
		pad := pick(g, 0, 1)
		g.tileOf(func(local tune.Size) int { return (local[0] + pad) * local[1] })
		g.emit("if (x < w && y < h) tile[ly * (sx + %d) + lx] = %s;", pad, g.read("y * w + x"))
		g.barrier()
		g.emit("const int ix = me / sy, iy = me %% sy, u = x - lx + ix, v = y - ly + iy;")
		g.emit("if (u < w && v < h) out[u * h + v] = (%s)tile[iy * (sx + %d) + ix];", g.elem.name, pad)
		g.stored = true
	}
}

// reduce sums or scans each group's values in local memory.
func (g *builder) reduce() {
	g.localIDs()
	g.tileOf(tune.Size.Items)
	planes := pick(g, 1, 1, 1, 2, 8)
	g.needs(planes)
	g.emit("if (%s)", g.inside(g.here()))
	g.emit("  for (int k = 0; k < %d; k++) "+g.accumulation(), planes, g.read("k * %s + %s", g.items(), g.layout().index(g.here())))
	g.emit("tile[me] = s;")
	g.barrier()
	kind := g.random.IntN(5)
	if kind == 0 {
		g.emit("for (int step = 1; step < all; step *= 2) {")
		g.emit("if (me >= step) s += tile[me - step];")
		g.barrier()
		g.emit("tile[me] = s;")
		g.barrier()
		g.emit("}")
		return
	}
	g.emit("for (int left = all; left > 1; left = (left + 1) / 2) {")
	g.emit("if (me < left / 2) tile[me] += tile[me + (left + 1) / 2];")
	g.barrier()
	g.emit("}")
	switch kind {
	case 1:
		g.emit("s -= tile[0] / (float)all;")
		return
	case 2:
		g.emit("if (me == 0) atomic_add((__global int *)out, (int)%s);", g.scalar("tile[0]"))
	default:
		group := g.each(func(axis int, _, _ string) string { return fmt.Sprintf("get_group_id(%d)", axis) })
		g.emit("if (me == 0) out[%s] = (%s)tile[0];", g.anyLayout(1).index(group), g.elem.name)
	}
	g.stored = true
}
