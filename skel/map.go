package skel

import (
	"fmt"

	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Map applies a function to each element.
type Map[X Element, Out Scalar] struct{ f function }

// NewMap returns the map with a function of x.
func NewMap[X Element, Out Scalar](function string) *Map[X, Out] {
	return &Map[X, Out]{newFunction(function)}
}

// Apply sets dst[i] to the function of x[i] and the extra arguments.
func (m *Map[X, Out]) Apply(dst Container[Out], x Source[X], extras ...any) error {
	in := contentOf(x)
	return in.use("Map", func() error {
		return elementwise(m.f, gen.Spec{Kind: gen.Map, X: in.input}, dst, in, nil, extras)
	})
}

// A Zip applies a function to each pair of elements at one position.
type Zip[X, Y Element, Out Scalar] struct{ f function }

// NewZip returns the zip with a function of x and y.
func NewZip[X, Y Element, Out Scalar](function string) *Zip[X, Y, Out] {
	return &Zip[X, Y, Out]{newFunction(function)}
}

// Apply sets dst[i] to the function of x[i], y[i] and the extra arguments.
func (z *Zip[X, Y, Out]) Apply(dst Container[Out], x Source[X], y Source[Y], extras ...any) error {
	left, right := contentOf(x), contentOf(y)
	return left.use("Zip", func() error {
		if err := left.rt.owns(right); err != nil {
			return err
		}
		if left.shape != right.shape {
			return fmt.Errorf("%w: x is %v, and y %v", ErrShape, left.shape, right.shape)
		}
		return elementwise(z.f, gen.Spec{Kind: gen.Zip, X: left.input, Y: right.input}, dst, left, right, extras)
	})
}

// elementwise runs a Zip, or a Map if y is nil. It computes halos too, which
// costs less than exchanging them.
func elementwise[Out Scalar](f function, spec gen.Spec, dst Container[Out], x, y *content, extras []any) error {
	return produce(x.rt, dst, x.shape, x.distribution, func(out *content) error {
		spec.Out = out.input.Type
		c, err := x.rt.newCall(f, spec, extras)
		if err != nil {
			return err
		}
		j := job{distribution: x.distribution, shape: x.shape, dataset: tune.Grid(x.len()), x: x, y: y, out: out}
		return c.run(j, func(layout array.Layout) error {
			xs, err := x.read(layout)
			if err != nil {
				return err
			}
			ys, err := y.read(layout)
			if err != nil {
				return err
			}
			return c.write(out, array.Overwrite{Layout: layout}, func(i int, buffer *engine.Buffer) error {
				held := layout[i].Held
				return layout[i].Device.Map(c.parts[i], buffer, xs[i], ys[i], held.Len()*x.unitLen(), held.Lo*x.unitLen(), x.columns)
			})
		})
	})
}
