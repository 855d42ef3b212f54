package skel

import (
	"fmt"

	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
)

// maxBorder is far above real use, and keeps a position within an int.
const maxBorder = 1 << 16

// Borders are the number of neighbours that a function may read on each side.
// North is towards row 0, and West towards column 0. A vector has only West and
// East. Reading further is an error.
type Borders struct{ North, South, West, East int }

// Radius returns borders of n on every side.
func Radius(n int) Borders { return Borders{n, n, n, n} }

// An Edge says what a function reads outside its container. The zero Edge is a
// constant 0.
type Edge[T Scalar] struct {
	kind gen.Edge
	fill T
}

// Constant surrounds the container with one value.
func Constant[T Scalar](value T) Edge[T] { return Edge[T]{gen.Constant, value} }

// Nearest repeats the nearest element of the container.
func Nearest[T Scalar]() Edge[T] { return Edge[T]{kind: gen.Nearest} }

// NearestInitial repeats the nearest element of the first input, through all
// steps and iterations.
func NearestInitial[T Scalar]() Edge[T] { return Edge[T]{kind: gen.NearestInitial} }

// A neighborhood is a function of an element's neighbours.
type neighborhood[T Scalar] struct {
	kind    gen.Kind
	f       function
	borders Borders
	edge    Edge[T]
}

// halo returns the units that the function reads on either side of its own.
func (n *neighborhood[T]) halo(s shape) (int, error) {
	b := n.borders
	if min(b.North, b.South, b.West, b.East) < 0 || max(b.North, b.South, b.West, b.East) > maxBorder {
		return 0, fmt.Errorf("the borders %+v are not all from 0 to %d", b, maxBorder)
	}
	if s.matrix {
		return max(b.North, b.South), nil
	}
	return max(b.West, b.East), nil
}

// apply computes out from in, as a step that the given number of others follow.
func (n *neighborhood[T]) apply(out, in, initial *content, d Distribution, extras []any, following int) error {
	spec := gen.Spec{Kind: n.kind, X: in.input, Out: out.input.Type, Borders: gen.Borders(n.borders), Edge: n.edge.kind, Flat: !in.matrix}
	if spec.Flat {
		spec.Borders.North, spec.Borders.South = 0, 0
	}
	if n.edge.kind != gen.NearestInitial {
		initial = nil
	}
	c, err := in.rt.newCall(n.f, spec, extras)
	if err != nil {
		return err
	}
	j := job{distribution: d, shape: in.shape, dataset: engine.StencilDataset(&spec, in.columns, in.rows), x: in, y: initial, out: out, following: following}
	return c.run(j, func(layout array.Layout) error { return n.launch(c, layout, out, in, initial) })
}

// launch lets each device take what it holds for the whole container, which is
// wrong only in its halo.
func (n *neighborhood[T]) launch(c *call, layout array.Layout, out, in, initial *content) error {
	ins, err := in.read(layout)
	if err != nil {
		return err
	}
	initials, err := initial.read(layout)
	if err != nil {
		return err
	}
	overwrite := array.Overwrite{Layout: layout, Fresh: out == in || out == initial, StaleHalo: true}
	return c.write(out, overwrite, func(i int, buffer *engine.Buffer) error {
		held := layout[i].Held
		grid := engine.Grid{In: ins[i], Initial: initials[i], Fill: n.edge.fill, Columns: in.columns, Rows: held.Len(), FirstRow: held.Lo}
		if c.spec.Flat {
			grid.Columns, grid.Rows, grid.FirstColumn, grid.FirstRow = held.Len(), 1, held.Lo, 0
		}
		return layout[i].Device.Stencil(c.parts[i], buffer, grid)
	})
}
