package synth

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A builder writes one kernel.
type builder struct {
	Kernel
	random *rand.Rand
	text   strings.Builder

	pragma, restrict string

	// For a library's kernel.
	inputs, outputs int // buffers declared so far
	bytePointers    bool

	// For a textbook's kernel.
	perItem       int // elements of one buffer for each point of the grid, at most
	argumentTrips int // the argument n
	elem          element
	usual         layout // the layout of most of this kernel's accesses
	mixed         bool   // whether other accesses have other layouts

	guarded, stored bool
}

// An element is the type of a and out, with the type that sums are kept in.
type element struct {
	name, sum string
	bytes     int
}

var (
	floats   = element{"float", "float", 4}
	elements = []element{
		{"uchar", "float", 1}, {"uchar", "float", 1}, {"short", "float", 2}, {"int", "float", 4},
		{"double", "double", 8}, {"float2", "float2", 8}, {"float4", "float4", 16},
	}
)

func pick[T any](g *builder, options ...T) T { return options[g.random.IntN(len(options))] }

func (g *builder) chance(p float64) bool { return g.random.Float64() < p }

func (g *builder) emit(format string, args ...any) { fmt.Fprintf(&g.text, "  "+format+"\n", args...) }

// needs notes that a buffer holds that many elements for each point of the grid.
func (g *builder) needs(perItem int) { g.perItem = max(g.perItem, perItem) }

func (g *builder) writeTextbook(body func(*builder)) {
	g.elem = floats
	if g.chance(0.33) {
		g.elem = pick(g, elements...)
	}
	g.perItem = 1
	g.usual, g.mixed = g.anyLayout(0.68), g.chance(0.42)
	for axis := range g.Dims {
		g.emit("const int %s = get_global_id(%d);", coordinates[axis], axis)
	}
	g.emit("%s s = 0;", g.elem.sum)
	body(g)
	if !g.stored {
		g.guard()
		if g.chance(0.12) {
			g.emit("s += %s;", g.load(g.here()))
		}
		if g.chance(0.25) {
			g.arithmetic(pick(g, 1, 2, 4, 8, 16, 32))
		}
		g.store()
	}

	if g.elem.name == "double" {
		g.pragma = doubles
	}
	if g.chance(0.15) {
		g.restrict = "restrict "
	}
	g.params = []param{
		{declaration: fmt.Sprintf("__global const %s *%sa", g.elem.name, g.restrict), memory: inputBuffers[0]},
		{declaration: "__global const float *b", memory: inputBuffers[1]},
		{declaration: fmt.Sprintf("__global %s *%sout", g.elem.name, g.restrict), memory: outputBuffers[0]},
	}
	for axis, name := range extents {
		g.integer(name, extent(axis))
	}
	g.integer("n", fixed(g.argumentTrips))
	if g.TileBytes != nil {
		g.params = append(g.params, param{declaration: "__local " + g.elem.sum + " *tile", local: true})
	}
	// Panels hold up to maxTrips elements for each row or column, and tables up to maxTable.
	g.bufferBytes = []measure{func(p tune.Size) int {
		return max(g.elem.bytes, 4) * (g.perItem*p.Items() + maxTrips*(p[0]+p[1])*min(g.Dims-1, 1) + maxTable)
	}}
}

func (g *builder) writeLibrary(body func(*builder)) {
	g.scale, g.bytePointers = picturing, g.chance(0.7)
	if g.chance(0.1) {
		g.restrict = "restrict "
	}
	body(g)
	// Hosts pad for the size that they give, or so that the driver has a choice.
	if g.padding = pick(g, tune.Size{256, 8}, tune.Size{256, 8}, tune.Size{32, 8}, tune.Size{16, 16}, tune.Size{64, 4}); g.Dims == 1 {
		g.padding[1] = 0
	}
}

const doubles = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"

// guard ends the work-items of a padded grid that lie outside it.
func (g *builder) guard() {
	if !g.guarded {
		g.emit("if (!(%s)) return;", g.inside(g.here()))
		g.guarded = true
	}
}

// trips returns a loop's bound: the count itself, or at times the argument n.
func (g *builder) trips(count int) string {
	if g.argumentTrips == 0 && g.chance(0.2) {
		g.argumentTrips = count
		return "n"
	}
	return fmt.Sprint(count)
}

// read returns the element of a at an index, in the type of sums.
func (g *builder) read(format string, args ...any) string {
	value := "a[" + fmt.Sprintf(format, args...) + "]"
	if g.elem.name != g.elem.sum {
		return "(" + g.elem.sum + ")" + value
	}
	return value
}

// load reads a at a point, in a layout that may be the kernel's usual one or not.
func (g *builder) load(p point) string { return g.read("%s", g.layout().index(p)) }

// scalar returns one number of a value in the type of sums.
func (g *builder) scalar(value string) string {
	if g.elem.sum == "float2" || g.elem.sum == "float4" {
		return "(" + value + ").x"
	}
	return value
}

// sumBytes is the size of the type of sums.
func (g *builder) sumBytes() int { return max(g.elem.bytes, 4) }

// accumulation returns a format that takes one value into s, lightly or heavily.
func (g *builder) accumulation() string {
	return pick(g, "s += %s;", "s += %s;", "s += %s;", "s = 0.9f * s + %s;", "s = 0.9f * s + %s;", "s = fmin(s, %s - 1.0f);",
		"s += fabs(%s - 0.3f);", "s += sqrt(fabs(%s) + 1.0f);", "s += exp(-0.5f * fabs(%s));", "s += 1.0f / (1.5f + fabs(%s));")
}

// arithmetic works on s for some rounds.
func (g *builder) arithmetic(rounds int) {
	g.emit("for (int r = 0; r < %d; r++) s = %s;", rounds, pick(g,
		"0.99f * s + 0.01f", "(0.3f * s - 0.2f) * (0.1f * s + 0.4f) * 0.01f + 0.7f", "sqrt(s * s + 0.5f)",
		"cos(0.001f * s) + 0.2f", "log(fabs(s) + 1.5f)", "(s + 2.0f) / (s * s + 3.0f)"))
}

// hash returns an unsigned expression that looks random in the given one.
func hash(of string) string {
	return fmt.Sprintf("((((uint)(%s) * 747796405u + 2891336453u) >> 3 ^ (uint)(%[1]s) << 7) * 277803737u >> 2)", of)
}
