package synth

import "fmt"

// numbers picks the type of a numerical kernel's arrays.
func (g *builder) numbers() (elem string, bytes measure) {
	if g.chance(0.12) {
		g.pragma = doubles
		return "double", fixed(8)
	}
	return "float", fixed(4)
}

// length declares the argument n, the trips of a long loop: one of the extents, or a number of its own.
func (g *builder) length(longest int) measure {
	n := pick(g, extent(0), extent(0), fixed(longest/pick(g, 1, 2, 4, 8, 16, 64)), fixed(longest*10/pick(g, 12, 41, 100, 333)))
	g.integer("n", n)
	return n
}

// vector returns element k of the n that belong to a coordinate, along a row of a new matrix or down a column.
func (g *builder) vector(elem string, bytes measure, written bool, axis int, n measure) string {
	matrix := g.buffer(elem, written, bytes.by(extent(axis)).by(n))
	if g.chance(0.5) {
		return fmt.Sprintf("%s[%s * n + k]", matrix, coordinates[axis])
	}
	return fmt.Sprintf("%s[k * %s + %s]", matrix, extents[axis], coordinates[axis])
}

// sum adds up a term over k into a place in global memory, on each trip or at the end.
func (g *builder) sum(elem, place, loop, term string) {
	if g.chance(0.6) {
		g.emit("%s %s;", place, pick(g, "= 0", "*= 0.5f"))
		g.emit("%s %s += %s;", loop, place, term)
		return
	}
	g.emit("{ %s s = 0;", elem)
	g.emit("  %s s += %s;", loop, term)
	g.emit("  %s = s; }", place)
}

// walks gives each of a few thousand work-items a whole row or column of a matrix.
func (g *builder) walks() {
	g.scale = walking
	elem, bytes := g.numbers()
	g.emit("const int x = get_global_id(0);")
	g.emit("if (x >= %s) return;", g.integer("w", extent(0)))
	n := g.length(4096)
	loop := pick(g, "for (int k = 0; k < n; k++)", "for (int k = 0; k < n; k++)", "for (int k = 0; k < n; k++)", "for (int k = 0; k < n; k++)", "for (int k = x; k < n; k++)")
	shared := func() string { return g.buffer(elem, false, bytes.by(n)) + "[k]" }
	switch g.random.IntN(8) {
	case 0, 1: // a recurrence or a running sum, in place or not
		place := g.vector(elem, bytes, true, 0, n)
		g.emit("%s s = 1;", elem)
		g.emit("%s { s = %s; %s = s; }", loop, fmt.Sprintf(pick(g, "0.5f * s + %s", "%s / (2 + s * s)"), pick(g, place, g.vector(elem, bytes, false, 0, n))), place)
	case 2: // a sum, and then an update by it
		place, total := g.vector(elem, bytes, true, 0, n), g.buffer(elem, true, bytes.by(extent(0)))+"[x]"
		g.sum(elem, total, loop, place+" * "+shared())
		g.emit("%s %s -= 1e-9f * %s;", loop, place, total)
	case 3: // a picture's rows or columns
		p, along := g.anyPixel(), g.chance(0.4)
		x, y, w, h := "x", "k", extent(0), n
		if along {
			x, y, w, h = y, x, h, w
		}
		g.emit("%s s = 0;", p.as("float"))
		g.emit("%s { s += %s;", loop, g.picture(p, false, w, h).read("float", x, y))
		sums := pixel{"float", p.channels}
		if g.chance(0.5) {
			g.write(g.picture(sums, true, w, h), x, y, "s")
		}
		g.emit("}")
		g.write(g.picture(sums, true, extent(0), fixed(1)), "x", "0", "s")
	default:
		for range pick(g, 1, 1, 1, 2) {
			term := g.vector(elem, bytes, false, 0, n)
			if g.chance(0.7) {
				term += " * " + shared()
			}
			g.sum(elem, g.buffer(elem, true, bytes.by(extent(0)))+"[x]", loop, term)
		}
	}
}

// elementOf returns the work-item's element of a new matrix, stored by rows or at times by columns.
func (g *builder) elementOf(elem string, bytes measure, written bool) string {
	return g.buffer(elem, written, bytes.by(extent(0)).by(extent(1))) + pick(g, "[y * w + x]", "[y * w + x]", "[y * w + x]", "[y * w + x]", "[x * h + y]")
}

func (g *builder) beginMatrix() {
	g.emit("const int x = get_global_id(0), y = get_global_id(1);")
	g.emit("if (x >= %s || y >= %s) return;", g.integer("w", extent(0)), g.integer("h", extent(1)))
}

// accumulates multiplies matrices with no blocking, often summing in global memory.
func (g *builder) accumulates() {
	g.scale = multiplying
	elem, bytes := g.numbers()
	g.beginMatrix()
	n := g.length(2048)
	if g.chance(0.1) {
		g.emit("if (x < y) return;")
	}
	term := g.vector(elem, bytes, false, 0, n) + " * " + g.vector(elem, bytes, false, 1, n)
	if g.chance(0.25) {
		term += " + " + g.vector(elem, bytes, false, 0, n) + " * " + g.vector(elem, bytes, false, 1, n)
	}
	g.sum(elem, g.elementOf(elem, bytes, true), "for (int k = 0; k < n; k++)", term)
}

// updates changes a matrix in place, by neighbours in others or by a row and a column.
func (g *builder) updates() {
	elem, bytes := g.numbers()
	g.beginMatrix()
	if g.chance(0.25) {
		g.emit("if (x <= %s || y <= pivot) return;", g.integer("pivot", extent(0).times(pick(g, 0.001, 0.001, 0.1))))
	}
	g.emit("%s s = 0;", elem)
	for range pick(g, 1, 1, 2, 2, 3) {
		switch g.random.IntN(4) {
		case 0:
			g.emit("s += %s[x] * %s[y];", g.buffer(elem, false, bytes.by(extent(0))), g.buffer(elem, false, bytes.by(extent(1))))
		case 1:
			g.emit("s += %s;", g.elementOf(elem, bytes, false))
		default:
			field := g.buffer(elem, false, bytes.by(extent(0)).by(extent(1)))
			g.emit("if (x > 0 && y > 0 && x < w - 1 && y < h - 1) s += %s[y * w + x]", field)
			for _, step := range []string{"- 1", "- w", "+ 1", "+ w", "- w - 1", "- w + 1", "+ w - 1", "+ w + 1"}[pick(g, 0, 0, 1):pick(g, 2, 2, 4, 8)] {
				g.emit("  + 0.2f * %s[y * w + x %s]", field, step)
			}
			g.emit(";")
		}
	}
	g.emit("%s %s s;", g.elementOf(elem, bytes, true), pick(g, "=", "-=", "-="))
}

// fields reads and writes many arrays along a 1-D grid, at times through a list of neighbours.
func (g *builder) fields() {
	g.scale = pick(g, picturing, picturing, walking)
	elem, bytes := g.numbers()
	if elem == "float" && g.chance(0.25) {
		elem, bytes = pick(g, "float2", "float4"), fixed(16)
	}
	g.emit("const int x = get_global_id(0);")
	g.emit("if (x >= %s) return;", g.integer("w", extent(0)))
	g.emit("%s s = 0;", elem)
	array := func(written bool) (count int, element string) {
		count = pick(g, 1, 1, 1, 1, 3, 5, 9, 19)
		name := g.buffer(elem, written, bytes.by(extent(0).times(float64(count))))
		return count, name + pick(g, "[k * w + x]", "[k * w + x]", fmt.Sprintf("[x * %d + k]", count))
	}
	for range pick(g, 1, 1, 2, 3, 4) {
		count, element := array(false)
		g.emit("for (int k = 0; k < %d; k++) s += %s;", count, element)
	}
	if g.chance(0.3) {
		count := pick(g, 4, 8, 32, 128)
		list, others := g.buffer("float", false, extent(0).times(float64(4*count))), g.buffer(elem, false, bytes.by(extent(0)))
		g.emit("for (int k = 0; k < %s; k++)", g.setting("neighbours", count))
		g.emit("  "+g.accumulation(), fmt.Sprintf("%s[(x + (int)(%s[%s] * %s)) %% w]", others, list, pick(g, "k * w + x", fmt.Sprintf("x * %d + k", count)), pick(g, "64", "2048", "w")))
	}
	if g.chance(0.4) {
		g.arithmetic(pick(g, 1, 2, 8, 32))
	}
	for range pick(g, 1, 1, 2, 3) {
		count, element := array(true)
		g.emit("for (int k = 0; k < %d; k++) %s %s s;", count, element, pick(g, "=", "=", "+="))
	}
}
