package gen

import (
	"fmt"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Staging says where a kernel keeps what it has read.
type Staging int

// The stagings.
const (
	Direct  Staging = iota // nowhere: it reads global memory
	Local                  // in the group's local memory
	Private                // in each work-item's registers; stencils only
)

// zipReduceDepth is the number of columns of x, and of rows of y, that a staged
// ZipReduce holds at a time.
const zipReduceDepth = 8

// A Config is one way to run a skeleton. For Reduce and Scan, LocalX is a power of two.
type Config struct {
	LocalX, LocalY int // the work-group size; LocalY is 1 in one dimension
	Vector         int // adjacent elements in one access: 1, 2, 4, 8 or 16
	Items          int // vectors for each work-item; in two dimensions, one from each of as many rows
	Staging        Staging
	LookBack       bool // Scan reads its input once, and groups wait for one another
	// Skew is how far east each row of a stencil's tile starts of the row above.
	// It follows from the width, and is no tuned parameter; see [Spec.ForGrid].
	Skew int
}

func (c Config) passes() int {
	if c.LookBack {
		return 1
	}
	return 2
}

// Tile returns the number of elements that a group of a one-dimensional kernel covers.
func (c Config) Tile() int { return c.LocalX * c.Items * c.Vector }

// Params returns the configuration as the tuning database stores it.
func (s *Spec) Params(c Config) tune.Config {
	params := []tune.Param{{Name: "ITEMS", Value: tune.Int(c.Items)}, {Name: "VECTOR", Value: tune.Int(c.Vector)}}
	if s.Kind != Map && s.Kind != Zip && s.Kind != AllPairs {
		params = append(params, tune.Param{Name: "STAGING", Value: tune.Int(int(c.Staging))})
	}
	if s.Kind == Scan {
		params = append(params, tune.Param{Name: "PASSES", Value: tune.Int(c.passes())})
	}
	return tune.Local(s.Local(c).Slice()...).With(params...)
}

// Options returns the build options for a configuration. The work-group size is
// among them only where it sizes an array, so that other sizes share a program.
func (s *Spec) Options(c Config) string {
	options := s.Params(c).Defines()
	if s.combines() || c.Staging == Local {
		options += fmt.Sprintf(" -DLOCAL_X=%d -DLOCAL_Y=%d", c.LocalX, c.LocalY)
	}
	if c.Skew != 0 {
		options += fmt.Sprintf(" -DSKEW=%d -DALIGN=%d", c.Skew, skewAlign)
	}
	return options
}

const (
	// skewAlign is the multiple of elements at which a leaning tile's group starts: a cache line of floats.
	skewAlign = 32
	// Each skew is a compile of its own, which a small or narrow matrix does not repay.
	leastSkewedElements, leastSkewedColumns = 1 << 18, 256
)

// ForGrid returns the configuration to run on a grid. If a matrix's rows do not start
// at multiples of Vector, a stencil's tile in registers leans, so that its vectors are aligned still.
func (s *Spec) ForGrid(c Config, columns, rows int) Config {
	if c.Staging != Private || s.Flat || columns < leastSkewedColumns || columns*rows < leastSkewedElements {
		return c
	}
	leaning := c
	if leaning.Skew = (c.Vector - columns%c.Vector) % c.Vector; leaning.Skew > c.Vector/2 {
		leaning.Skew -= c.Vector
	}
	if s.privateWords(leaning) > maxPrivateWords {
		return c
	}
	return leaning
}

func (c Config) lean() int { return max(c.Skew, -c.Skew) }

// privateWords returns the size of a stencil's tile in registers.
func (s *Spec) privateWords(c Config) int {
	b := s.Borders
	return (b.North + c.Items + b.South) * (b.West + c.Vector + b.East + c.lean()*(b.North+b.South)) * ceilDiv(s.X.Bytes, 4)
}

// Local returns the work-group size.
func (s *Spec) Local(c Config) tune.Size {
	if s.Dims() == 1 {
		return tune.Size{c.LocalX}
	}
	return tune.Size{c.LocalX, c.LocalY}
}

// Global returns the global size that covers a grid of elements.
func (s *Spec) Global(c Config, grid tune.Size) tune.Size {
	if c.Skew != 0 { // the grid starts west of column 0
		grid[0] += skewAlign - 1 + c.lean()*(c.Items-1)
	}
	global := tune.Size{ceilDiv(grid[0], c.Vector*c.Items)}
	if s.Dims() == 2 {
		global = tune.Size{ceilDiv(grid[0], c.Vector), ceilDiv(grid[1], c.Items)}
	}
	return global.RoundUp(s.Local(c))
}

// localBytes returns a little more than the local memory that a group needs.
func (s *Spec) localBytes(c Config) int {
	const slack = 512
	b := s.Borders
	switch {
	case s.combines() && c.Staging == Local:
		return c.LocalX*(c.Items+2)*s.X.Bytes*33/32 + slack
	case s.combines():
		return c.LocalX*3*s.X.Bytes + slack
	case c.Staging != Local:
		return 0
	case s.isStencil():
		return (b.West+c.LocalX*c.Vector+b.East)*(b.North+c.LocalY*c.Items+b.South)*s.X.Bytes + slack
	}
	return 2*zipReduceDepth*((c.LocalY*c.Items+4)*s.X.Bytes+c.LocalX*c.Vector*s.Y.Bytes) + slack
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
