package skel

import (
	"slices"

	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
)

// A Scan combines each prefix of the elements, a matrix's row by row.
type Scan[T Scalar] struct{ operator[T] }

// NewScan returns the scan with an operator of x and y, which must be
// associative and need not commute, and its identity.
func NewScan[T Scalar](op string, identity T) *Scan[T] {
	return &Scan[T]{operator[T]{newFunction(op), identity}}
}

// Inclusive sets dst[i] to the combination of x[0] to x[i].
func (s *Scan[T]) Inclusive(dst, x Container[T], extras ...any) error {
	return s.apply(dst, contentOf(x), false, extras)
}

// Exclusive sets dst[i] to the combination of x[0] to x[i-1], and dst[0] to the identity.
func (s *Scan[T]) Exclusive(dst, x Container[T], extras ...any) error {
	return s.apply(dst, contentOf(x), true, extras)
}

func (s *Scan[T]) apply(dst Container[T], in *content, exclusive bool, extras []any) error {
	return in.use("Scan", func() error {
		return produce(in.rt, dst, in.shape, in.distribution.withHalo(0), func(out *content) error {
			return s.scan(out, in, exclusive, extras)
		})
	})
}

func (s *Scan[T]) scan(out, in *content, exclusive bool, extras []any) error {
	c, j, err := s.newCall(gen.Scan, out, in, extras)
	if err != nil {
		return err
	}
	return c.run(j, func(layout array.Layout) error {
		starts, err := s.starts(c, in, layout, extras)
		if err != nil {
			return err
		}
		ins, err := in.read(layout)
		if err != nil {
			return err
		}
		return c.write(out, array.Overwrite{Layout: layout}, func(i int, buffer *engine.Buffer) error {
			prefix := engine.Prefix{Identity: s.identity, Start: starts[i], Exclusive: exclusive}
			return layout[i].Device.Scan(c.parts[i], buffer, ins[i], layout[i].Own.Len()*in.unitLen(), prefix)
		})
	})
}

// starts returns the combination of all elements before each part.
func (s *Scan[T]) starts(c *call, in *content, layout array.Layout, extras []any) ([]T, error) {
	if len(layout) <= 1 || in.distribution.kind != inBlocks {
		return slices.Repeat([]T{s.identity}, len(layout)), nil
	}
	totals, err := s.totals(c, in, layout)
	if err != nil {
		return nil, err
	}
	defer totals.array.Set(nil)
	if err := s.scan(totals, totals, true, extras); err != nil {
		return nil, err
	}
	return valuesOf[T](totals)
}
