package proof

import (
	"fmt"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Freedom says which launches of a kernel may be given another work-group size.
type Freedom uint8

// The freedoms, from the least.
const (
	// Bound is for a kernel that depends on its size, or of which the proof is unsure.
	Bound Freedom = iota
	// FreeIfNull is for a kernel that cannot see its group, but has atomics, fences
	// or volatile accesses. An author who gives it a size may count on a warp.
	FreeIfNull
	// Free is for a kernel whose size cannot matter, even where the program gives one.
	Free
)

// A Verdict is what the proof found. The zero Verdict allows nothing.
type Verdict struct {
	Freedom Freedom
	Unsure  bool // it is Bound only for want of proof

	// Reason is a clause about the kernel, such as "it calls get_local_id".
	Reason string
	File   string // the header that decided it, or "" for the main source
	Line   int    // in that file; zero if no line did

	// UsesLocal says that local memory, a barrier or a function of a whole group
	// may be reached. Another size may then write out of bounds, or hang.
	UsesLocal bool
	// Uniform says that the kernel works out its global id or size from its group's.
	// That holds only if the old size and the new both divide the grid, unpadded.
	Uniform bool
	// Synchronizes says that a barrier, fence, atomic or volatile access may be reached.
	Synchronizes bool
}

// String returns the reason with its place.
func (v Verdict) String() string {
	switch {
	case v.Line == 0:
		return v.Reason
	case v.File == "":
		return fmt.Sprintf("%s (line %d)", v.Reason, v.Line)
	}
	return fmt.Sprintf("%s (%s:%d)", v.Reason, v.File, v.Line)
}

// Allows reports whether a launch over global has the same results with the size
// other as with the size own. The zero size stands for NULL.
func (v Verdict) Allows(global, own, other tune.Size) bool {
	divides := func(size tune.Size) bool {
		for i, extent := range size {
			if extent > 0 && max(global[i], 1)%extent != 0 {
				return false
			}
		}
		return true
	}
	return (v.Freedom == Free || v.Freedom == FreeIfNull && own.IsZero()) && (!v.Uniform || divides(own) && divides(other))
}

// Blind reports whether the kernel cannot see its group at all, so that it may
// also be launched over a padded grid or in groups of unequal size.
func (v Verdict) Blind() bool { return v.Freedom != Bound && !v.Uniform }

func unsure(reason string) Verdict {
	return Verdict{Unsure: true, Synchronizes: true, Reason: reason}
}

// severity orders verdicts by how much their reasons tell a user.
func (v Verdict) severity() int {
	switch {
	case v.Freedom == Bound && !v.Unsure:
		return 4
	case v.Freedom == Bound:
		return 3
	case v.Freedom == FreeIfNull:
		return 2
	case v.Uniform:
		return 1
	}
	return 0
}

// and returns the verdict on code that holds both v's and w's, with the reason of the graver.
func (v Verdict) and(w Verdict) Verdict {
	if w.severity() > v.severity() {
		v, w = w, v
	}
	v.UsesLocal, v.Uniform, v.Synchronizes = v.UsesLocal || w.UsesLocal, v.Uniform || w.Uniform, v.Synchronizes || w.Synchronizes
	return v
}
