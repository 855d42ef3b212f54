package synth

import "fmt"

// panel returns the index of element k of the vector that belongs to one axis's
// coordinate, stored along a row or down a column of a thin or a whole matrix.
func (g *builder) panel(axis int, bound string, alongRow bool) string {
	c, own, other := coordinates[axis], extents[axis], extents[1-axis]
	switch {
	case !alongRow:
		return fmt.Sprintf("k * %s + %s", own, c)
	case g.chance(0.5):
		return fmt.Sprintf("%s * %s + k", c, bound)
	}
	return fmt.Sprintf("%s * %s + k", c, other)
}

// product pairs a vector of each row with one of each column, in every transposition.
func (g *builder) product() {
	g.guard()
	bound := g.trips(pick(g, 3, 4, 8, 12, 16, 24, 32, 48, 64, 128))
	first, second := g.panel(0, bound, g.chance(0.5)), g.panel(1, bound, g.chance(0.5))
	if g.Dims == 3 {
		first += " + z * w * h"
	}
	g.emit("for (int k = 0; k < %s; k++) {", bound)
	g.emit("  %s p = %s, q = %s;", g.elem.sum, g.read("%s", first), pick(g, g.read("%s", second), "b["+second+"]"))
	g.emit("  "+pick(g, "s += %s;", "s += %s;", g.accumulation()), pick(g, "p * q", "p * q", "(p - q) * (p + q)", "fmin(p, q)"))
	g.emit("}")
}

// dense loops over whole rows or columns, as unblocked linear algebra does.
func (g *builder) dense() {
	g.guard()
	g.scale = looping
	switch kind := g.random.IntN(4); {
	case g.Dims == 1 && kind == 0: // all pairs
		g.emit("const %s own = %s;", g.elem.sum, g.read("x"))
		g.emit("for (int k = 0; k < w; k++) "+g.accumulation(), "own - "+g.read("k"))
	case g.Dims == 1: // a matrix or its transpose times a vector
		g.argumentTrips = pick(g, 128, 256, 500, 1024, 2048)
		g.needs(g.argumentTrips)
		g.emit("for (int k = 0; k < n; k++) s += %s%s;", g.read("%s", pick(g, "x * n + k", "k * w + x")), pick(g, " * b[k]", ""))
	case kind == 0:
		p, axis := g.here(), g.random.IntN(2)
		p[axis] = "k"
		g.emit("for (int k = 0; k < %s; k++) s += %s;", pick(g, extents[axis], coordinates[axis]), g.load(p))
	default:
		g.emit("for (int k = 0; k < min(w, h); k++) s += %s * b[%s];",
			g.read("%s", g.layout().index(point{"k", "y"})), g.layout().index(point{"x", "k"}))
	}
}

// line walks a row, a column, a stack of planes or a table that all work-items share.
func (g *builder) line() {
	g.guard()
	count := pick(g, 4, 8, 16, 32, 64)
	own, accumulate := g.layout().index(g.here()), g.accumulation()
	kind := g.random.IntN(6)
	if g.Dims > 1 && kind < 2 {
		count, kind = min(count, 16), pick(g, kind, 5, 5)
	}
	bound, value := g.trips(count), ""
	if g.chance(0.2) { // rows of unequal length, as in a sparse matrix
		g.emit("const int length = 1 + (int)(b[%s] * (%s - 1));", own, bound)
		bound = "length"
	}
	switch kind {
	case 0:
		g.needs(count)
		value = g.read("(%s) * %d + k", own, count)
	case 1:
		g.needs(count)
		value = g.read("k * %s + %s", g.items(), own)
	case 2, 3:
		g.emit("const %s own = %s;", g.elem.sum, g.read("%s", own))
		value = pick(g, "own * b[k]", "(own - b[2 * k]) * (own - b[2 * k + 1])")
	case 4:
		p := g.here()
		p[g.random.IntN(g.Dims)] = "k"
		value = g.load(g.clamped(p))
	default:
		p, axis := g.here(), g.random.IntN(g.Dims)
		p[axis] += pick(g, " + k", " - k", " + 4 * k", " / 16 * 16 + k")
		if g.Dims > 1 && g.chance(0.25) {
			p[(axis+1)%g.Dims] += " + k"
		}
		value = g.load(g.clamped(p))
	}
	g.emit("for (int k = 0; k < %s; k++) "+accumulate, bound, value)
}

// divergent gives neighbouring work-items unequal work.
func (g *builder) divergent() {
	g.guard()
	last, extent := coordinates[g.Dims-1], extents[g.Dims-1]
	switch g.random.IntN(7) {
	case 0, 1: // the escape time of a Julia set
		g.emit("float re = 3.2f * x / w - 1.6f, im = 2.4f * %s / %s - 1.2f;", last, extent)
		g.emit("int k = 0;")
		g.emit("while (k < %s && re * re + im * im <= 4.0f) {", g.trips(pick(g, 24, 48, 64, 128, 256)))
		g.emit("  const float next = re * re - im * im - %.3ff;", pick(g, 0.8, 0.7, 0.4, 0.123))
		g.emit("  im = 2.0f * re * im + %.3ff, re = next, k++;", pick(g, 0.156, 0.27, 0.6))
		g.emit("}")
		g.emit("s = (float)k;")
	case 2:
		g.emit("uint c = (%s) %% 5000 + 1;", g.layout().index(g.here()))
		g.emit("for (int k = 0; k < %d && c != 1; k++, s += 1.0f) c = c & 1 ? 3 * c + 1 : c / 2;", pick(g, 32, 64, 200))
	case 3:
		g.emit("s = %s;", g.load(g.here()))
		length := pick(g, "(int)(b["+g.usual.index(g.here())+"] * 40)", "x % 32", last+" % 32", "48 * x / w", "48 * "+last+" / "+extent)
		g.emit("for (int k = %s; k > 0; k--) s = sqrt(s * s + 0.3f);", length)
	default:
		g.emit("s = %s;", g.load(g.here()))
		g.emit("if (%s) {", pick(g, "x & 1", last+" & 1", "(x / 8 + "+last+" / 8) & 1", "x % 3 == 0", "2 * x < w", "x < "+last,
			"b["+g.usual.index(g.here())+"] < 0.3f"))
		g.arithmetic(pick(g, 2, 8, 24))
		g.emit("} else {")
		g.arithmetic(pick(g, 1, 1, 8))
		g.emit("}")
	}
}

// compute reads nothing: it fills, or makes a pattern or noise.
func (g *builder) compute() {
	g.guard()
	switch g.random.IntN(3) {
	case 0:
		g.emit("s = 0.01f * (%s);", g.usual.index(g.here()))
	case 1:
		g.emit("uint state = %s;", g.usual.index(g.here()))
		g.emit("for (int k = 0; k < %s; k++) state = %s, s += 1e-9f * state;", g.trips(pick(g, 1, 4, 16, 64)), hash("state"))
	default:
		g.emit("s = 0.01f * x + 0.02f * %s;", coordinates[g.Dims-1])
		g.arithmetic(pick(g, 2, 8, 32, 100))
	}
}
