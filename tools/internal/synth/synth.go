// Package synth generates the kernels that the work-group size model learns
// from, and times them on a device.
//
// A kernel is drawn from a family (a stencil, a gather, a product and so on),
// with a random element type, memory layout for each access, amount of
// arithmetic and way of writing its result. Every kernel checks its bounds and
// takes the same arguments:
//
//	a        elements of any value
//	b        floats from 0 up to 1
//	out      elements
//	w, h, d  the grid's extents, 1 where unused
//	n        a trip count that the compiler cannot see
//	tile     local memory, in the kernels that use any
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
	Trips  int // the argument n
	// TileBytes gives the size of the argument tile. It is nil if there is none.
	TileBytes func(local tune.Size) int

	elemBytes int
	// longLoops marks work that grows with the extents, which only small grids afford.
	longLoops bool
	perItem   int // elements of one buffer for each point of the grid, at most
}

// Describe returns the kernel as the database knows it.
func (k *Kernel) Describe() tune.Kernel {
	return tune.Kernel{Name: k.Name, Source: k.Source, Padded: true}
}

// BufferBytes returns how large each of a, b and out must be for a grid.
func (k *Kernel) BufferBytes(grid tune.Size) int {
	// Panels hold up to maxTrips elements for each row or column, and tables up to maxTable.
	return max(k.elemBytes, 4) * (k.perItem*grid.Items() + maxTrips*(grid[0]+grid[1])*min(k.Dims-1, 1) + maxTable)
}

const (
	maxTrips = 128
	maxTable = 1 << 16
)

// A family is a kind of kernel. Its body leaves a result in s.
type family struct {
	name string
	// shares is how often it is drawn among kernels of 1, 2 and 3 dimensions.
	shares [3]int
	body   func(*builder)
}

var families = []family{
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

// Generate returns the kernel with the given number, which is its seed.
func Generate(number int) *Kernel {
	g := &builder{random: rand.New(rand.NewPCG(uint64(number), 0x74756e65))}
	g.Dims = pick(g, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3)
	var lots []family
	for _, f := range families {
		for range f.shares[g.Dims-1] {
			lots = append(lots, f)
		}
	}
	f := pick(g, lots...)
	g.Family, g.Name = f.name, fmt.Sprintf("synthetic_%s_%d", f.name, number)
	g.Source = g.assemble(f.body)
	return &g.Kernel
}
