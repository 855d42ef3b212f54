package skel

import "github.com/tunedb/tunedb/skel/internal/gen"

// A MapOverlap applies a function to the neighbours of each element, within one
// radius. Unlike a [Stencil], it may change the element type.
type MapOverlap[X, Out Scalar] struct{ neighborhood[X] }

// NewMapOverlap returns the skeleton with a function of the Window x; see [NewStencil].
func NewMapOverlap[X, Out Scalar](function string, radius int, edge Edge[X]) *MapOverlap[X, Out] {
	return &MapOverlap[X, Out]{neighborhood[X]{gen.MapOverlap, newFunction(function), Radius(radius), edge}}
}

// Apply sets dst[i] to the function of the neighbours of x[i] and the extra arguments.
func (m *MapOverlap[X, Out]) Apply(dst Container[Out], x Container[X], extras ...any) error {
	in := contentOf(x)
	return in.use("MapOverlap", func() error {
		halo, err := m.halo(in.shape)
		if err != nil {
			return err
		}
		d := in.distribution.withHalo(max(halo, in.distribution.halo))
		return produce(in.rt, dst, in.shape, d, func(out *content) error {
			return m.apply(out, in, in, d, extras, 0)
		})
	})
}
