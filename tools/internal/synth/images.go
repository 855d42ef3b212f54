package synth

import "fmt"

// An imageFormat is a format that every device with images reads and writes.
type imageFormat struct {
	order, channel uint32 // OpenCL's constants
	bytes          int
}

var imageFormats = [...]imageFormat{
	{0x10B5, 0x10DE, 16}, // CL_RGBA, CL_FLOAT
	{0x10B5, 0x10D2, 4},  // CL_RGBA, CL_UNORM_INT8
	{0x10B0, 0x10DE, 4},  // CL_R, CL_FLOAT
}

// imagesOfAFormat is how many images of each format the bench has. The last is written.
const imagesOfAFormat = 3

func (g *builder) image(format *imageFormat, number int) string {
	access, name := "__read_only", fmt.Sprint("image", number)
	if number == imagesOfAFormat-1 {
		access = "__write_only"
	}
	g.params = append(g.params, param{declaration: access + " image2d_t " + name, image: format, memory: number})
	return name
}

// sampled reads images through a sampler: pixel by pixel, in a window, or at points between pixels.
func (g *builder) sampled() {
	format := &imageFormats[pick(g, 0, 0, 0, 1, 1, 2, 2)]
	sampler := func(filter string) {
		g.emit("const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_%s;", filter)
	}
	kind := g.random.IntN(5)
	sampler(map[bool]string{false: "NEAREST", true: "LINEAR"}[kind == 0])
	g.eachPixel(func() {
		source := g.image(format, 0)
		g.emit("float4 s = 0;")
		switch kind {
		case 0:
			g.sourcePoint()
			g.emit("s = read_imagef(%s, sampler, (float2)(u, v));", source)
		case 1, 2:
			radius, spacing, shape := g.setting("radius", pick(g, 1, 1, 2, 2, 3, 5)), pick(g, 1, 1, 1, 4), pick(g, [2]int{1, 1}, [2]int{1, 1}, [2]int{1, 0}, [2]int{0, 1})
			g.emit("for (int j = -%s * %d; j <= %[1]s * %[2]d; j++) for (int i = -%[1]s * %[3]d; i <= %[1]s * %[3]d; i++)", radius, shape[1], shape[0])
			g.emit("  "+g.accumulation(), fmt.Sprintf("read_imagef(%s, sampler, (int2)(x + %d * i, y + %[2]d * j))", source, spacing))
		default:
			g.emit("s = read_imagef(%s, sampler, (int2)(%s));", source, pick(g, "x, y", "x, y", "x, y", "x, y", "x, y", "w - 1 - x, y", "y, x"))
		}
		if g.chance(0.3) {
			g.emit("s += read_imagef(%s, sampler, (int2)(x, y));", g.image(format, 1))
		}
		if g.chance(0.15) {
			g.lookUp(pixel{"float", 4}, "float")
		}
		g.tone()
		if g.chance(0.8) {
			g.emit("write_imagef(%s, (int2)(x, y), s);", g.image(format, imagesOfAFormat-1))
		} else {
			out := g.anyPixel()
			g.write(g.picture(out, true, extent(0), extent(1)), "x", "y", out.from(pixel{"float", 4}, "float", "s"))
		}
	})
}
