package skel

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
)

// A Stencil replaces each element by a function of its neighbours, once or many times.
type Stencil[T Scalar] struct{ neighborhood[T] }

// NewStencil returns the stencil with a function of the Window x. In a matrix,
// at(x, dx, dy) is the neighbour dx columns east and dy rows south; in a vector
// it is at(x, dx). The element's own position is x.column and x.row.
func NewStencil[T Scalar](function string, borders Borders, edge Edge[T]) *Stencil[T] {
	return &Stencil[T]{neighborhood[T]{gen.Stencil, newFunction(function), borders, edge}}
}

// Apply sets dst[i] to the function of the neighbours of x[i] and the extra arguments.
func (s *Stencil[T]) Apply(dst, x Container[T], extras ...any) error {
	return s.Iterate(dst, x, 1, extras...)
}

// Iterate applies the stencil n times, each time to the result before.
func (s *Stencil[T]) Iterate(dst, x Container[T], n int, extras ...any) error {
	return Sequence[T]{{s, extras}}.Iterate(dst, x, n)
}

// Step returns the stencil with its extra arguments, for a [Sequence].
func (s *Stencil[T]) Step(extras ...any) Step[T] { return Step[T]{s, slices.Clone(extras)} }

// A Step is a stencil with its extra arguments.
type Step[T Scalar] struct {
	stencil *Stencil[T]
	extras  []any
}

// A Sequence is stencils that run one after another. Devices exchange their
// halos between the steps, and nothing else moves.
type Sequence[T Scalar] []Step[T]

// Apply sets dst to the result of all steps on x.
func (q Sequence[T]) Apply(dst, x Container[T]) error { return q.Iterate(dst, x, 1) }

// Iterate runs the sequence n times. Only its last step writes to dst.
func (q Sequence[T]) Iterate(dst, x Container[T], n int) error {
	in := contentOf(x)
	return in.use("Stencil", func() error {
		if n < 0 || n > math.MaxInt/max(len(q), 1) {
			return fmt.Errorf("%d is not a number of iterations", n)
		}
		halo := in.distribution.halo
		for _, step := range q {
			if step.stencil == nil {
				return errors.New("a step has no stencil")
			}
			reach, err := step.stencil.halo(in.shape)
			if err != nil {
				return err
			}
			halo = max(halo, reach)
		}
		d := in.distribution.withHalo(halo)
		return produce(in.rt, dst, in.shape, d, func(out *content) error {
			return q.run(out, in, d, n*len(q))
		})
	})
}

func (q Sequence[T]) run(out, initial *content, d Distribution, steps int) error {
	if steps == 0 {
		return assign(out, initial, out.rt.layout(d, out.shape))
	}
	// The scratch has new buffers for each step; the devices' pools make that two in turn.
	scratch := newScratch(out.rt, out.shape, out.input.Type, nil)
	defer scratch.array.Set(nil)
	from := initial
	for i := range steps {
		to, step := scratch, q[i%len(q)]
		if i == steps-1 {
			to = out
		}
		following := 0
		if i == 0 { // once only, or steps that suit different devices would pull the data to and fro
			following = steps - 1
		}
		if err := step.stencil.apply(to, from, initial, d, step.extras, following); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// assign copies in to out on the devices.
func assign(out, in *content, layout array.Layout) error {
	ins, err := in.read(layout)
	if err != nil || out == in {
		return err
	}
	return out.array.Write(array.Overwrite{Layout: layout}, func(i int, buffer *engine.Buffer) error {
		return layout[i].Device.Copy(buffer, 0, ins[i], 0, buffer.Len())
	})
}
