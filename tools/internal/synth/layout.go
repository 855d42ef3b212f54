package synth

import (
	"fmt"
	"strings"
)

var (
	coordinates = [3]string{"x", "y", "z"}
	extents     = [3]string{"w", "h", "d"}
)

// A point is an expression for each coordinate.
type point []string

// A layout orders the axes in memory, the fastest first.
type layout []int

// here returns the work-item's own point.
func (g *builder) here() point { return g.each(func(_ int, c, _ string) string { return c }) }

// each makes a point from each axis's number, coordinate and extent.
func (g *builder) each(f func(axis int, c, extent string) string) point {
	p := make(point, g.Dims)
	for axis := range p {
		p[axis] = f(axis, coordinates[axis], extents[axis])
	}
	return p
}

// anyLayout returns the row-major layout with the given chance, else another.
func (g *builder) anyLayout(rowMajor float64) layout {
	switch {
	case g.Dims == 1 || g.chance(rowMajor):
		return layout{0, 1, 2}[:g.Dims]
	case g.Dims == 2:
		return layout{1, 0}
	}
	return pick(g, layout{2, 1, 0}, layout{2, 1, 0}, layout{1, 0, 2}, layout{2, 0, 1}, layout{0, 2, 1}, layout{1, 2, 0})
}

// layout returns the layout of one more access.
func (g *builder) layout() layout {
	if g.mixed && g.chance(0.8) {
		return g.anyLayout(0.5)
	}
	return g.usual
}

// index returns where a point lies in memory.
func (l layout) index(p point) string { return l.scaledIndex(p, 1) }

// scaledIndex is index in an array that is scale times as long on each axis.
func (l layout) scaledIndex(p point, scale int) string {
	index := p[l[len(l)-1]]
	for i := len(l) - 2; i >= 0; i-- {
		extent := extents[l[i]]
		if scale > 1 {
			extent = fmt.Sprintf("(%d * %s)", scale, extent)
		}
		index = fmt.Sprintf("(%s) * %s + (%s)", index, extent, p[l[i]])
	}
	return index
}

// clamped moves a point to the nearest one inside the grid.
func (g *builder) clamped(p point) point {
	return g.each(func(axis int, c, extent string) string {
		if p[axis] == c && g.guarded {
			return c
		}
		return fmt.Sprintf("clamp(%s, 0, %s - 1)", p[axis], extent)
	})
}

// inside returns the condition that a point lies in the grid.
func (g *builder) inside(p point) string {
	return strings.Join(g.each(func(axis int, c, extent string) string {
		if p[axis] == c {
			return c + " < " + extent
		}
		return fmt.Sprintf("%s >= 0 && %[1]s < %s", p[axis], extent)
	}), " && ")
}

// flipped mirrors some axes of the work-item's own point.
func (g *builder) flipped() point {
	return g.each(func(_ int, c, extent string) string {
		return pick(g, c, extent+" - 1 - "+c)
	})
}

// items is the number of points in the grid.
func (g *builder) items() string { return "(" + strings.Join(extents[:g.Dims], " * ") + ")" }

func power(base, exponent int) int {
	result := 1
	for range exponent {
		result *= base
	}
	return result
}
