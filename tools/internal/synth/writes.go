package synth

import (
	"fmt"
	"slices"
)

// store writes s: mostly to the work-item's own point, else in one of the other
// ways that real kernels do.
func (g *builder) store() {
	l := g.layout()
	own := l.index(g.here())
	put := func(index, value string) { g.emit("out[%s] = (%s)(%s);", index, g.elem.name, value) }
	kind := g.random.IntN(60)
	if g.Family == "map" || g.Family == "channels" {
		kind /= 2
	}
	switch kind {
	case 0, 1:
		put(own, "s + out["+own+"]")
	case 2, 3:
		put(l.index(g.flipped()), "s")
	case 4, 5: // interleaved structs
		fields := pick(g, 2, 3, 4)
		g.needs(fields)
		g.emit("for (int k = 0; k < %d; k++)", pick(g, 1, fields, fields))
		put(fmt.Sprintf("(%s) * %d + k", own, fields), "s + (float)k")
	case 6: // several planes
		g.needs(3)
		for plane := range pick(g, 2, 3) {
			put(fmt.Sprintf("%d * %s + %s", plane, g.items(), g.layout().index(g.here())), fmt.Sprintf("s + %d.0f", plane))
		}
	case 7: // a block of a larger picture
		g.needs(power(2, g.Dims))
		for _, axis := range slices.Backward(l) {
			g.emit("for (int o%s = 0; o%[1]s < 2; o%[1]s++)", coordinates[axis])
		}
		put(l.scaledIndex(g.each(func(_ int, c, _ string) string { return "2 * " + c + " + o" + c }), 2), "s")
	case 8:
		put(hash(own)+" % (uint)"+g.items(), "s")
	case 9:
		bin := pick(g, fmt.Sprintf("(int)(b[%s] * %d)", own, pick(g, 256, 4096, 60000)), pick(g, g.here()...))
		g.emit("atomic_add((__global int *)out + %s, 1 + (int)%s);", bin, g.scalar("s"))
	case 10:
		g.emit("if (b[%s] < %.1ff)", own, pick(g, 0.1, 0.5))
		put(own, "s")
	case 11: // square blocks, each stored whole, or a picture shifted by half
		if g.Dims == 2 && g.chance(0.5) {
			put(fmt.Sprintf("(y / %d * ((w + %[1]d - 1) / %[1]d) + x / %[1]d) * %[1]d * %[1]d + y %% %[1]d * %[1]d + x %% %[1]d", pick(g, 4, 8, 16)), "s")
			return
		}
		put(l.index(g.each(func(_ int, c, extent string) string { return fmt.Sprintf("(%s + %s / 2) %% %[2]s", c, extent) })), "s")
	default:
		put(own, "s")
	}
}
