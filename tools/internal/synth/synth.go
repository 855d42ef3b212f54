// Package synth generates the kernels that the work-group size model learns
// from, and times them on a device.
//
// Every kernel checks its bounds, and is drawn from a family. Those with even
// numbers are written as in a textbook: a stencil, a gather, a product and so on,
// with a random element type, memory layout for each access, amount of arithmetic
// and way of writing the result. They all take the same arguments:
//
//	a        elements of any value
//	b        floats from 0 up to 1
//	out      elements
//	w, h, d  the grid's extents, 1 where unused
//	n        a trip count that the compiler cannot see
//	tile     local memory, in the kernels that use any
//
// Those with odd numbers are written as in a library: with many buffers, byte
// pointers, pitches and offsets, interleaved channels, images, settings that are
// arguments, and grids that are padded.
package synth

import (
	"fmt"
	"math/rand/v2"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Kernel is one generated kernel.
type Kernel struct {
	Name   string
	Family string
	Source string
	Dims   int
	// TileBytes gives the size of the last argument, which is local memory. It is nil if there is none.
	TileBytes func(local tune.Size) int

	params      []param
	bufferBytes []measure // of each buffer
	scale       scale
	// A grid has a work-item for so many points of the problem, and is then padded to a multiple of padding.
	perWorkItem, padding tune.Size
}

// A scale is the range of problems that suits a kernel.
type scale int

const (
	anyScale    scale = iota
	looping           // its work grows with the extents, which only small grids afford
	picturing         // from a thumbnail to a large photograph
	multiplying       // matrices of some hundred rows
	walking           // a few thousand work-items
)

// Describe returns the kernel as the database knows it.
func (k *Kernel) Describe() tune.Kernel {
	return tune.Kernel{Name: k.Name, Source: k.Source, Padded: true}
}

// BufferBytes returns how large the largest of its buffers must be for a problem.
func (k *Kernel) BufferBytes(problem tune.Size) (most int) {
	for _, bytes := range k.bufferBytes {
		most = max(most, bytes(problem))
	}
	return most
}

// Grid returns the global size that the kernel is launched with for a problem.
func (k *Kernel) Grid(problem tune.Size) tune.Size {
	for axis, each := range k.perWorkItem {
		if each > 1 {
			problem[axis] = (problem[axis] + each - 1) / each
		}
	}
	return problem.RoundUp(k.padding)
}

const (
	maxTrips = 128
	maxTable = 1 << 16
)

// A family is a kind of kernel. The body of a textbook's leaves a result in s.
type family struct {
	name string
	// shares is how often it is drawn among kernels of 1, 2 and 3 dimensions.
	shares [3]int
	body   func(*builder)
}

var textbookFamilies = []family{
	{"map", [3]int{10, 12, 12}, (*builder).pointwise},
	{"stencil", [3]int{7, 20, 16}, (*builder).stencil},
	{"channels", [3]int{4, 5, 2}, (*builder).channels},
	{"resample", [3]int{3, 7, 3}, (*builder).resample},
	{"warp", [3]int{0, 6, 2}, (*builder).warp},
	{"gather", [3]int{5, 6, 2}, (*builder).gather},
	{"broadcast", [3]int{1, 4, 3}, (*builder).broadcast},
	{"product", [3]int{0, 8, 3}, (*builder).product},
	{"line", [3]int{8, 5, 2}, (*builder).line},
	{"dense", [3]int{5, 4, 0}, (*builder).dense},
	{"divergent", [3]int{4, 5, 2}, (*builder).divergent},
	{"registers", [3]int{2, 4, 1}, (*builder).registers},
	{"compute", [3]int{3, 3, 1}, (*builder).compute},
	{"tile", [3]int{4, 9, 4}, (*builder).haloTile},
	{"staged", [3]int{2, 4, 0}, (*builder).staged},
	{"reduce", [3]int{6, 3, 1}, (*builder).reduce},
}

var libraryFamilies = []family{
	{"pixels", [3]int{0, 30}, (*builder).pixels},
	{"blocks", [3]int{0, 7}, (*builder).blocks},
	{"window", [3]int{0, 14}, (*builder).window},
	{"geometry", [3]int{0, 12}, (*builder).geometry},
	{"history", [3]int{0, 5}, (*builder).history},
	{"sampled", [3]int{0, 12}, (*builder).sampled},
	{"accumulates", [3]int{0, 10}, (*builder).accumulates},
	{"updates", [3]int{0, 9}, (*builder).updates},
	{"walks", [3]int{3}, (*builder).walks},
	{"fields", [3]int{2}, (*builder).fields},
}

// Generate returns the kernel with the given number, which is its seed.
func Generate(number int) *Kernel {
	g := &builder{random: rand.New(rand.NewPCG(uint64(number), 0x74756e65))}
	if number%2 == 0 {
		g.Dims = pick(g, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3)
		g.writeTextbook(g.drawFamily(textbookFamilies, number))
	} else {
		g.Dims = pick(g, 1, 2, 2, 2, 2)
		g.writeLibrary(g.drawFamily(libraryFamilies, number))
	}
	g.Source = fmt.Sprintf("%s%s {\n%s}\n", g.pragma, g.signature(), g.text.String())
	return &g.Kernel
}

// drawFamily names the kernel, and returns its family's body.
func (g *builder) drawFamily(families []family, number int) func(*builder) {
	var lots []family
	for _, f := range families {
		for range f.shares[g.Dims-1] {
			lots = append(lots, f)
		}
	}
	f := pick(g, lots...)
	g.Family, g.Name = f.name, fmt.Sprintf("synthetic_%s_%d", f.name, number)
	return f.body
}
