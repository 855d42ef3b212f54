package synth

import (
	"fmt"
	"math"
	"slices"
)

// pointwise reads one point of each of several planes.
func (g *builder) pointwise() {
	g.guard()
	planes := pick(g, 1, 1, 1, 1, 1, 2, 2, 2, 3, 4, 6)
	apart := g.chance(0.5) // else they are one array, read in several ways
	for plane := range planes {
		p := g.here()
		if g.chance(0.25) {
			p = g.flipped()
		}
		index := g.layout().index(p)
		if apart && plane > 0 {
			index += fmt.Sprintf(" + %d * %s", plane, g.items())
			g.needs(planes)
		}
		g.emit("s = 0.5f * s + %s;", g.read("%s", index))
	}
}

// channels reads some fields of interleaved structs.
func (g *builder) channels() {
	g.guard()
	fields := pick(g, 2, 2, 3, 3, 4, 4, 8, 16)
	g.needs(fields)
	index := fmt.Sprintf("(%s) * %d + k", g.layout().index(g.here()), fields)
	g.emit("for (int k = 0; k < %d; k++) "+g.accumulation(), pick(g, 1, fields, fields), g.read("%s", index))
}

// resample shrinks or enlarges its input.
func (g *builder) resample() {
	g.guard()
	l, factor := g.layout(), pick(g, 2, 2, 2, 3, 4, 8)
	scaled := func(format string, by any) point {
		only := pick(g, -1, -1, -1, g.random.IntN(g.Dims))
		return g.each(func(axis int, c, _ string) string {
			if only >= 0 && axis != only {
				return c
			}
			return fmt.Sprintf(format, c, by)
		})
	}
	switch g.random.IntN(6) {
	case 0: // the nearest point of a smaller picture
		g.emit("s = %s;", g.read("%s", l.index(scaled("%s / %d", factor))))
	case 1: // between the points of a picture of another size
		g.interpolate(l, scaled("%s * %.2ff", pick(g, 0.25, 0.37, 0.5, 0.75, 1.3)))
	case 2: // every so many points of a larger picture
		factor = min(factor, 5-g.Dims)
		g.needs(power(factor, g.Dims))
		g.emit("s = %s;", g.read("%s", l.scaledIndex(scaled("%s * %d", factor), factor)))
	case 3: // the same, of a picture of this size
		p := scaled("%s * %d", factor)
		if g.chance(0.5) {
			p = g.clamped(p)
		} else {
			p = g.each(func(axis int, _, extent string) string { return "(" + p[axis] + ") % " + extent })
		}
		g.emit("s = %s;", g.read("%s", l.index(p)))
	default: // pooling
		factor = min(factor, 6-g.Dims, 10-4*(g.Dims-1))
		p := g.each(func(_ int, c, _ string) string { return fmt.Sprintf("%s * %d + o%[1]s", c, factor) })
		for _, axis := range slices.Backward(l) {
			g.emit("for (int o%s = 0; o%[1]s < %d; o%[1]s++)", coordinates[axis], factor)
		}
		index := l.index(g.clamped(p))
		if g.chance(0.5) {
			g.needs(power(factor, g.Dims))
			index = l.scaledIndex(p, factor)
		}
		g.emit("  "+g.accumulation(), g.read("%s", index))
	}
}

// interpolate reads at a point of fractional coordinates: its nearest point, or
// the corners around it.
func (g *builder) interpolate(l layout, at point) {
	for axis, value := range at {
		g.emit("const float f%s = %s;", coordinates[axis], value)
	}
	for corner := range pick(g, 1, 1<<g.Dims) {
		p := g.each(func(axis int, c, _ string) string { return fmt.Sprintf("(int)f%s + %d", c, corner>>axis&1) })
		g.emit("s += (fx - floor(fx) + %d.5f) * %s;", corner, g.read("%s", l.index(g.clamped(p))))
	}
}

// warp reads through a rotation, a shear, a ripple or a field of displacements.
func (g *builder) warp() {
	g.guard()
	p := g.here()
	g.emit("const float u = x - 0.5f * w, v = y - 0.5f * h;")
	switch g.random.IntN(8) {
	case 0, 1, 2:
		sin, cos := math.Sincos(pick(g, 3.0, 10, 20, 30, 45, 60, 80, 90) * math.Pi / 180)
		p[0] = fmt.Sprintf("%.4ff * u - %.4ff * v + 0.5f * w", cos, sin)
		p[1] = fmt.Sprintf("%.4ff * u + %.4ff * v + 0.5f * h", sin, cos)
	case 3, 4:
		axis, by := g.random.IntN(2), pick(g, 1, 1, 2, 4)
		p[axis] = fmt.Sprintf("(%s + %s / %d) %% %s", coordinates[axis], coordinates[1-axis], by, extents[axis])
		g.emit("s = %s;", g.load(p))
		return
	case 5:
		p[0], p[1] = "x + 6.0f * sin(0.05f * y)", "y + 6.0f * cos(0.04f * x)"
	case 6:
		g.emit("const float t = %s;", pick(g, "0.002f * sqrt(u * u + v * v)", "6.28f * x / w", "6.28f * y / h"))
		p[0], p[1] = "u * cos(t) - v * sin(t) + 0.5f * w", "u * sin(t) + v * cos(t) + 0.5f * h"
	default:
		g.emit("const float t = b[%s] * %d.0f;", g.usual.index(g.here()), pick(g, 2, 8, 32))
		p[0], p[1] = "x + t", "y - t"
	}
	g.interpolate(g.layout(), p)
}

// gather reads at indices that are hashed, or come from the data.
func (g *builder) gather() {
	g.guard()
	own := g.layout().index(g.here())
	count := pick(g, 1, 1, 1, 2, 4, 8)
	var index string
	switch g.random.IntN(7) {
	case 0, 1:
		index = hash(own+" + 7919 * k") + " % (uint)" + g.items()
	case 2:
		index = fmt.Sprintf("((int)(b[%s] * %s) + 4099 * k) %% %[2]s", own, g.items())
	case 3, 4: // a table
		index = fmt.Sprintf("(int)(b[%s] * %d) + k", own, pick(g, 16, 255, 1024, 32768))
	default: // whole rows or columns, shuffled
		p, axis := g.here(), g.random.IntN(g.Dims)
		p[axis] = fmt.Sprintf("(int)(%s %% (uint)%s)", hash(p[axis]+" + k"), extents[axis])
		index = g.layout().index(p)
	}
	g.emit("for (int k = 0; k < %d; k++) s += %s;", count, g.read("%s", index))
}

// broadcast reads values that whole rows, columns or blocks share.
func (g *builder) broadcast() {
	g.guard()
	if g.chance(0.6) {
		g.emit("s = %s;", g.load(g.here()))
	}
	for range pick(g, 1, 1, 2, 2, 3) {
		p, axis := g.here(), g.random.IntN(g.Dims)
		switch g.random.IntN(5) {
		case 0:
			p[axis] = "0"
			g.emit("s += %s;", g.load(p))
		case 1:
			block := pick(g, 4, 8, 16)
			g.emit("s += %s;", g.load(g.each(func(_ int, c, _ string) string { return fmt.Sprintf("%s / %d * %[2]d", c, block) })))
		default:
			g.emit("s = (s + 1.0f) * %s;", g.read("%s", p[axis]))
		}
	}
}
