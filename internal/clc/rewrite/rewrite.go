package rewrite

import (
	"fmt"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// Limits on a rewrite. Each copy of a work-item needs registers of its own, and
// GPUs run out of those well before 64 copies.
const (
	maxCopies = 64
	maxStride = 1024
	maxUnroll = 256
)

// A Rewrite is a set of changes to a kernel. The zero Rewrite changes nothing.
type Rewrite struct {
	// Restrict tells the compiler that the buffers do not overlap.
	Restrict bool
	// Constants are the scalar arguments that are fixed.
	Constants Constants
	// Unroll is how many times the innermost loops are unrolled; zero leaves them alone.
	Unroll int
	// Factor is how many of the original work-items each new one does the work
	// of, in each dimension, and Stride how far apart they are. Zero means one.
	Factor, Stride tune.Size
	// Tail makes each work-item check that it lies inside the original grid, so
	// that the new grid may be rounded up.
	Tail bool
}

// Coarsened returns the rewrite with a factor and a stride along one dimension.
func (r Rewrite) Coarsened(dim, factor, stride int) Rewrite {
	if r.Factor[dim], r.Stride[dim] = factor, stride; factor < 2 {
		r.Factor[dim], r.Stride[dim] = 0, 0
	}
	return r
}

func (r Rewrite) factor(dim int) int { return max(r.Factor[dim], 1) }
func (r Rewrite) stride(dim int) int { return max(r.Stride[dim], 1) }

// Copies returns the number of original work-items in each new one.
func (r Rewrite) Copies() int { return r.factor(0) * r.factor(1) * r.factor(2) }

// Remaps reports whether the new grid differs from the original one.
func (r Rewrite) Remaps() bool { return r.Tail || r.Copies() > 1 }

// Divides reports whether the copies cover a grid exactly, with no tail.
func (r Rewrite) Divides(grid tune.Size) bool {
	for dim := range grid.Dims() {
		if grid[dim]%(r.factor(dim)*r.stride(dim)) != 0 {
			return false
		}
	}
	return true
}

// Grid returns the global size that stands for an original one, in groups of the given size.
func (r Rewrite) Grid(original, group tune.Size) tune.Size {
	for dim := range original.Dims() {
		span := r.factor(dim) * r.stride(dim)
		original[dim] = (original[dim] + span - 1) / span * r.stride(dim)
	}
	if r.Tail {
		return original.RoundUp(group)
	}
	return original
}

func (r Rewrite) validate() error {
	for dim := range r.Factor {
		if r.Factor[dim] < 0 || r.Factor[dim] > maxCopies || r.Stride[dim] < 0 || r.Stride[dim] > maxStride || r.factor(dim) == 1 && r.stride(dim) > 1 {
			return fmt.Errorf("a factor is from 2 to %d, and its stride from 1 to %d", maxCopies, maxStride)
		}
	}
	if r.Copies() > maxCopies || r.Unroll < 0 || r.Unroll > maxUnroll {
		return fmt.Errorf("a rewrite has at most %d copies, and unrolls at most %d times", maxCopies, maxUnroll)
	}
	return nil
}

// String names the changes for people, as in "restrict, constants (n), coarsened y by 4".
func (r Rewrite) String() string {
	var parts []string
	if r.Restrict {
		parts = append(parts, "restrict")
	}
	if names := r.Constants.Names(); len(names) > mostNamesShown {
		parts = append(parts, fmt.Sprintf("constants (%d arguments)", len(names)))
	} else if len(names) > 0 {
		parts = append(parts, "constants ("+strings.Join(names, " ")+")")
	}
	if r.Unroll > 0 {
		parts = append(parts, fmt.Sprintf("unrolled %d times", r.Unroll))
	}
	for dim, axis := range axes {
		if r.factor(dim) == 1 {
			continue
		}
		part := fmt.Sprintf("coarsened %s by %d", axis, r.Factor[dim])
		if r.stride(dim) > 1 {
			part += fmt.Sprintf(" at stride %d", r.Stride[dim])
		}
		parts = append(parts, part)
	}
	if r.Tail && r.Copies() == 1 {
		parts = append(parts, "padded")
	}
	return strings.Join(parts, ", ")
}

// mostNamesShown keeps a row of a table on one line.
const mostNamesShown = 4

var axes = [3]string{"x", "y", "z"}
