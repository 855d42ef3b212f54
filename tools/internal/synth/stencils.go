package synth

import (
	"fmt"
	"slices"
)

// radii draws a neighbourhood: a cube, a line or a brick.
func (g *builder) radii() []int {
	radii := make([]int, g.Dims)
	radius := func() int {
		return pick(g, [][]int{{1, 2, 3, 5, 8, 16, 30}, {1, 1, 1, 2, 2, 3, 3, 5, 6}, {1, 1, 1, 2}}[g.Dims-1]...)
	}
	switch kind := g.random.IntN(10); {
	case kind < 5 || g.Dims == 1:
		radii = slices.Repeat([]int{radius()}, g.Dims)
	case kind < 8:
		radii[g.random.IntN(g.Dims)] = pick(g, 1, 2, 3, 5, 7, 8, 10, 16)
	default:
		for axis := range radii {
			radii[axis] = radius()
		}
	}
	return radii
}

// loopOver opens a loop over the offsets ox, oy and oz of a neighbourhood, with
// the layout's fastest axis innermost. One statement must follow.
func (g *builder) loopOver(l layout, radii []int, step int) point {
	p := g.here()
	for _, axis := range slices.Backward(l) {
		if radii[axis] > 0 {
			offset := "o" + coordinates[axis]
			g.emit("for (int %s = -%s; %[1]s <= %[2]s; %[1]s++)", offset, g.trips(radii[axis]))
			p[axis] += " + " + offset
			if step > 1 {
				p[axis] += fmt.Sprintf(" * %d", step)
			}
		}
	}
	return p
}

func (g *builder) stencil() {
	g.guard()
	l, radii, accumulate := g.layout(), g.radii(), g.accumulation()
	step := pick(g, 1, 1, 1, 1, 1, 1, 1, 1, 2, 4)
	tap := g.border(l, radii, step, accumulate)
	if g.chance(0.65) {
		tap(g.loopOver(l, radii, step))
		return
	}
	// A cross, written out.
	tap(g.here())
	for axis, radius := range radii {
		for offset := 1; offset <= min(radius, 4); offset++ {
			for _, sign := range []string{" - ", " + "} {
				p := g.here()
				p[axis] += sign + fmt.Sprint(offset*step)
				tap(p)
			}
		}
	}
}

// border picks what happens at the grid's edges, and returns what accumulates one neighbour.
func (g *builder) border(l layout, radii []int, step int, accumulate string) func(point) {
	tap := func(p point) string { return fmt.Sprintf(accumulate, g.read("%s", l.index(p))) }
	switch g.random.IntN(8) {
	case 0:
		return func(p point) { g.emit("if (%s) %s", g.inside(p), tap(p)) }
	case 1:
		return func(p point) {
			g.emit("%s", tap(g.each(func(axis int, c, extent string) string {
				if p[axis] == c {
					return c
				}
				return fmt.Sprintf("(%s + 16 * %s) %% %[2]s", p[axis], extent)
			})))
		}
	case 2, 3:
		for axis, radius := range radii {
			if radius > 0 {
				g.emit("if (%s < %d || %[1]s >= %[3]s - %[2]d) return;", coordinates[axis], radius*step, extents[axis])
			}
		}
		return func(p point) { g.emit("%s", tap(p)) }
	}
	return func(p point) { g.emit("%s", tap(g.clamped(p))) }
}

// registers keeps a window of values alive at once.
func (g *builder) registers() {
	g.guard()
	count := min(pick(g, 9, 9, 16, 25, 36, 49, 64, 100), 512/g.sumBytes())
	side, p := pick(g, 3, 4, 5, 8), g.here()
	p[0] += " + k"
	if g.Dims > 1 {
		p[0], p[1] = fmt.Sprintf("x + k %% %d - 1", side), fmt.Sprintf("y + k / %d - 1", side)
	}
	g.emit("%s v[%d];", g.elem.sum, count)
	if g.chance(0.7) {
		g.emit("for (int k = 0; k < %d; k++) v[k] = %s;", count, g.load(g.clamped(p)))
	} else {
		g.emit("for (int k = 0; k < %d; k++) v[k] = %s * (0.1f * k + 1.0f);", count, g.load(g.here()))
	}
	g.emit("for (int r = 0; r < %d; r++)", pick(g, 2, 3, 5))
	g.emit("  for (int k = 0; k + 1 < %d; k++) {", count)
	if g.chance(0.5) {
		g.emit("    %s low = fmin(v[k], v[k + 1]);", g.elem.sum)
		g.emit("    v[k + 1] = fmax(v[k], v[k + 1]);")
		g.emit("    v[k] = low;")
	} else {
		g.emit("    v[k] = 0.01f * v[k] * v[%d - k] + 0.5f * v[k + 1];", count-1)
	}
	g.emit("  }")
	g.emit("for (int k = 0; k < %d; k++) s = 0.5f * s + v[k];", count)
}
