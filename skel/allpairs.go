package skel

import (
	"fmt"

	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
)

// An AllPairs applies a function to each row of one matrix with each column of
// another, as a matrix product does.
type AllPairs[X, Y, Out Scalar] struct {
	kind     gen.Kind
	f        function
	combine  string // these two are only for a zip and a reduce
	identity any
}

// NewAllPairs returns the skeleton with a function of the Row x and the Column
// y. Their elements are at(x, k) and at(y, k), for k from 0 up to x.length.
func NewAllPairs[X, Y, Out Scalar](function string) *AllPairs[X, Y, Out] {
	return &AllPairs[X, Y, Out]{kind: gen.AllPairs, f: newFunction(function)}
}

// NewZipReduce returns the AllPairs that zips a row with a column and reduces
// the results in order, starting from identity. Both are functions of x and y,
// and extra arguments go to the zip. It is much faster than [NewAllPairs],
// because it can use each element for many pairs once it has read it.
func NewZipReduce[X, Y, Out Scalar](zip, reduce string, identity Out) *AllPairs[X, Y, Out] {
	return &AllPairs[X, Y, Out]{kind: gen.ZipReduce, f: newFunction(zip), combine: reduce, identity: identity}
}

// Apply sets dst[i][j] to the function of row i of x, column j of y and the
// extra arguments. Each device gets its rows of x and all of y.
func (p *AllPairs[X, Y, Out]) Apply(dst *Matrix[Out], x *Matrix[X], y *Matrix[Y], extras ...any) error {
	left, right := x.content(), y.content()
	return left.use("AllPairs", func() error {
		if err := left.rt.owns(right); err != nil {
			return err
		}
		if left.columns != right.rows {
			return fmt.Errorf("%w: x is %v, so y needs %d rows, but is %v", ErrShape, left.shape, left.columns, right.shape)
		}
		result := shape{rows: left.rows, columns: right.columns, matrix: true}
		return produce[Out](left.rt, dst, result, left.distribution, func(out *content) error {
			return p.apply(out, left, right, extras)
		})
	})
}

func (p *AllPairs[X, Y, Out]) apply(out, x, y *content, extras []any) error {
	c, err := x.rt.newCall(p.f, gen.Spec{Kind: p.kind, Combine: p.combine, X: x.input, Y: y.input, Out: out.input.Type}, extras)
	if err != nil {
		return err
	}
	j := job{distribution: x.distribution, shape: out.shape, dataset: engine.PairsDataset(out.rows, out.columns, x.columns), x: x, y: y, out: out}
	return c.run(j, func(layout array.Layout) error {
		xs, err := x.read(layout)
		if err != nil {
			return err
		}
		ys, err := y.read(array.Whole(y.rows, layout.Devices()...))
		if err != nil {
			return err
		}
		return c.write(out, array.Overwrite{Layout: layout, Fresh: out == x || out == y}, func(i int, buffer *engine.Buffer) error {
			return layout[i].Device.AllPairs(c.parts[i], buffer, xs[i], ys[i], layout[i].Held.Len(), out.columns, x.columns, p.identity)
		})
	})
}
