package synth

import (
	"fmt"
	"math"
)

// tone works on the floats in s for a while, as a conversion of colours or a curve does.
func (g *builder) tone() {
	if g.chance(0.45) {
		g.arithmetic(pick(g, 1, 1, 1, 2, 3, 6))
	}
}

// pixels combines the same pixel of some pictures into that of others.
func (g *builder) pixels() {
	in := g.anyPixel()
	out := pick(g, in, in, in, g.anyPixel(), pixel{in.depth, pick(g, 1, 3, 4)})
	if in.channels == 1 && g.chance(0.4) { // a work-item takes a run of grey pixels
		in.channels = min(pick(g, 2, 4, 4, 8, 16), 16/depthBytes[in.depth])
		out = pixel{pick(g, in.depth, in.depth, "uchar", "float"), in.channels}
	}
	depth := "float"
	if in.depth != "float" && g.chance(0.5) {
		depth = "int"
	}
	w, h := extent(0), extent(1)
	g.eachPixel(func() {
		if g.chance(0.1) {
			g.emit("if (%s < %d) {", g.picture(pixel{"uchar", 1}, false, w, h).read("int", "x", "y"), pick(g, 64, 128, 256))
			defer g.emit("}")
		}
		g.emit("%s s = 0;", in.as(depth))
		for range pick(g, 0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 4, 5) {
			x, y := "x", "y"
			if g.chance(0.08) {
				x, y = pick(g, x, "w - 1 - x"), pick(g, y, "h - 1 - y")
			}
			g.emit("s = 3 * s + %s;", g.picture(in, false, w, h).read(depth, x, y))
		}
		switch {
		case g.chance(0.15):
			g.lookUp(in, depth)
		case depth == "float":
			g.tone()
		}
		for plane := range pick(g, 1, 1, 1, 1, 1, 2, 3) {
			result, value := g.picture(out, true, w, h), fmt.Sprintf("%s + %d", out.from(in, depth, "s"), plane)
			if g.chance(0.15) { // in place
				value += " + " + result.read(depth, "x", "y")
			}
			g.write(result, "x", "y", value)
		}
	})
}

// lookUp sends each channel of s through a table.
func (g *builder) lookUp(p pixel, depth string) {
	entries, elem := pick(g, 256, 256, 1024, 4096, 32768), pick(g, "uchar", "ushort", "int", "float")
	table := g.buffer(elem, false, fixed(4*entries))
	for range pick(g, 1, 1, 2) {
		for c := range p.channels {
			channel := fmt.Sprintf("s.s%x", c)
			if p.channels == 1 {
				channel = "s"
			}
			g.emit("%s = (%s)%s[(int)(%[1]s * %[4]d) & %d];", channel, depth, table, pick(g, 1, 1, 17), entries-1)
		}
	}
}

// blocks takes a block of pixels for each work-item, beside a picture with one
// pixel for each block, as subsampled colours and pyramids do.
func (g *builder) blocks() {
	across, down := pick(g, 1, 2, 2, 2, 4), pick(g, 1, 2, 2, 2, 4)
	w, h := extent(0), extent(1)
	wide, tall := w.times(float64(across)), h.times(float64(down))
	g.eachPixel(func() {
		g.emit("float t = 0;")
		if g.chance(0.6) {
			small := g.picture(g.anyPixel(), false, w, h)
			g.emit("t = %s;", small.mixed(small.read("float", "x", "y")))
		}
		in, out := g.picture(g.anyPixel(), false, wide, tall), g.anyPixel()
		g.emit("for (int j = 0; j < %d; j++) for (int i = 0; i < %d; i++) {", down, across)
		x, y := fmt.Sprintf("x * %d + i", across), fmt.Sprintf("y * %d + j", down)
		g.emit("const %s p = %s;", in.as("float"), in.read("float", x, y))
		g.emit("t += %s;", in.mixed("p"))
		enlarges := g.chance(0.6)
		if enlarges {
			g.write(g.picture(out, true, wide, tall), x, y, out.from(in.pixel, "float", "p")+" + t")
		}
		g.emit("}")
		if !enlarges || g.chance(0.4) {
			g.write(g.picture(out, true, w, h), "x", "y", out.from(pixel{"float", 1}, "float", "t"))
		}
	})
}

// bordered returns a coordinate that is brought inside an extent.
func (g *builder) bordered(c, extent string) string {
	return fmt.Sprintf(pick(g, "clamp(%s, 0, %s - 1)", "clamp(%s, 0, %s - 1)", "min((int)abs(%s), %s - 1)", "(int)((uint)(%s + %s) %% %[2]s)"), c, extent)
}

// window filters a picture with a row, a column or a box of pixels, whose radius is a setting.
func (g *builder) window() {
	in := g.anyPixel()
	across, down := pick(g, 1, 1, 1, 2, 2, 3, 4, 7), 0
	switch g.random.IntN(4) {
	case 0:
		across *= pick(g, 1, 1, 3)
	case 1:
		across, down = 0, across*pick(g, 1, 1, 3)
	default:
		down = across
	}
	w, h := extent(0), extent(1)
	g.eachPixel(func() {
		source := g.picture(in, false, w, h)
		g.emit("const %s centre = %s;", in.as("float"), source.read("float", "x", "y"))
		g.emit("%s s = 0;", in.as("float"))
		radius, x, y := g.setting("radius", max(across, down)), "x", "y"
		if down > 0 {
			g.emit("for (int j = -%s; j <= %[1]s; j++)", radius)
			y = g.bordered("y + j", "h")
		}
		if across > 0 {
			g.emit("for (int i = -%s; i <= %[1]s; i++)", radius)
			x = g.bordered("x + i", "w")
		}
		g.emit("{ const %s p = %s;", in.as("float"), source.read("float", x, y))
		switch g.random.IntN(7) {
		case 0, 1, 2:
			tap := map[[2]bool]string{{true, false}: "i + 32", {false, true}: "j + 32", {true, true}: "(j + 8) * 16 + i + 8"}[[2]bool{across > 0, down > 0}]
			g.emit("  s += p * %s[%s]; }", g.buffer("float", false, fixed(2048)), tap)
		case 3:
			g.emit("  s += p * %s(-0.01f * fabs(%s)); }", pick(g, "exp", "native_exp"), in.mixed("(p - centre)"))
		default:
			g.emit("  %s }", pick(g, "s += p;", "s = fmax(s, p);", "s += (p - centre) * (p - centre);"))
		}
		out := pick(g, in, in, in, pixel{"float", in.channels}, g.anyPixel())
		g.write(g.picture(out, true, w, h), "x", "y", out.from(in, "float", "s"))
	})
}

// sourcePoint sets the floats u and v to the point that a pixel is taken from:
// scaled, turned, or as a map says. It returns the scale.
func (g *builder) sourcePoint() (scale float64) {
	scale = pick(g, 1.0, 1, 0.25, 0.5, 0.5, 0.67, 1.5, 2, 2, 2.5, 4)
	switch g.random.IntN(6) {
	case 0, 1, 2:
		g.emit("const float u = (x + 0.5f) * %s, v = (y + 0.5f) * %s;", g.float("scale_x", scale), g.float("scale_y", scale))
		return scale
	case 3:
		shift := g.picture(pixel{"float", 2}, false, extent(0), extent(1))
		g.emit("const float2 shift = %s * %.1ff;", shift.read("float", "x", "y"), pick(g, 0.5, 0.5, 4))
		g.emit("const float u = x + shift.x, v = y + shift.y;")
		return 1
	}
	sin, cos := math.Sincos(pick(g, 0.0, 2, 10, 20, 30, 45, 90) * math.Pi / 180)
	s, c := g.float("sine", sin), g.float("cosine", cos)
	if g.chance(0.5) { // the matrix is in memory, where no analysis can see it
		matrix := g.buffer("float", false, fixed(64))
		s, c = fmt.Sprintf("(%.4ff + 1e-6f * %s[0])", sin, matrix), fmt.Sprintf("(%.4ff + 1e-6f * %s[1])", cos, matrix)
	}
	g.emit("const float depth = %s;", pick(g, "1", "1", "1 / (1 + 5e-5f * (x + y))"))
	g.emit("const float u = (%s * (x - w / 2) - %s * (y - h / 2)) * depth + w / 2;", c, s)
	g.emit("const float v = (%s * (x - w / 2) + %s * (y - h / 2)) * depth + h / 2;", s, c)
	return 1
}

// geometry resizes or warps a picture, with one to sixteen taps.
func (g *builder) geometry() {
	p := g.anyPixel()
	g.eachPixel(func() {
		scale := g.sourcePoint()
		w, h := extent(0).times(scale), extent(1).times(scale)
		source := g.picture(p, false, w, h)
		g.integer("source_w", w)
		g.integer("source_h", h)
		g.emit("%s s = 0;", p.as("float"))
		g.emit("for (int j = 0; j < %d; j++) for (int i = 0; i < %[1]d; i++) {", pick(g, 1, 1, 2, 2, 2, 3, 4))
		g.emit("const int from_x = (int)u + i, from_y = (int)v + j;")
		x, y := "clamp(from_x, 0, source_w - 1)", "clamp(from_y, 0, source_h - 1)"
		if g.chance(0.4) {
			g.emit("if (from_x >= 0 && from_x < source_w && from_y >= 0 && from_y < source_h)")
			x, y = "from_x", "from_y"
		}
		g.emit("s += (u - from_x + 2) * (v - from_y + 2) * %s; }", source.read("float", x, y))
		g.write(g.picture(p, true, extent(0), extent(1)), "x", "y", "s")
	})
}

// history updates several planes of state for each pixel in place, as models of a background and solvers of a flow do.
func (g *builder) history() {
	in, kept, planes := g.anyPixel(), g.anyPixel(), pick(g, 2, 3, 5, 5, 8, 20)
	w, h := extent(0), extent(1)
	g.eachPixel(func() {
		g.emit("const %s p = %s;", in.as("float"), g.picture(in, false, w, h).read("float", "x", "y"))
		g.emit("float s = %s;", in.mixed("p"))
		state := g.picture(kept, true, w, h.times(float64(planes)))
		g.emit("for (int k = 0; k < %s; k++) {", g.setting("planes", planes))
		row := pick(g, "k * h + y", "k * h + y", fmt.Sprintf("y * %d + k", planes))
		g.emit("const %s old = %s;", kept.as("float"), state.read("float", "x", row))
		g.emit("s += %s;", kept.mixed("old"))
		g.tone()
		lot := fmt.Sprintf("%s[(y * 61 + x / %d + k * 977) & 65535]", g.buffer("float", false, fixed(4*65536)), pick(g, 1, 16))
		if g.chance(0.5) {
			g.emit("if (%s < %.1ff)", lot, pick(g, 0.1, 0.5))
		}
		g.write(state, "x", row, "0.5f * old + s")
		if g.chance(0.4) {
			g.emit("if (%s > %.1ff) break;", lot, pick(g, 0.2, 0.7))
		}
		g.emit("}")
		g.write(g.picture(pixel{pick(g, "uchar", "float"), 1}, true, w, h), "x", "y", "s")
	})
}
