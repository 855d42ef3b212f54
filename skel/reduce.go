package skel

import (
	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Reduce combines all elements in order, a matrix's row by row.
type Reduce[T Scalar] struct{ operator[T] }

// NewReduce returns the reduction with an operator of x and y, which must be
// associative and need not commute. Its identity is the result for no elements.
func NewReduce[T Scalar](op string, identity T) *Reduce[T] {
	return &Reduce[T]{operator[T]{newFunction(op), identity}}
}

// Apply waits for the combination of x's elements, and returns it.
func (r *Reduce[T]) Apply(x Container[T], extras ...any) (result T, err error) {
	in := contentOf(x)
	err = in.use("Reduce", func() error {
		out := newScratch(in.rt, shape{rows: 1, columns: 1}, in.input.Type, nil)
		defer out.array.Set(nil)
		if err := r.reduce(out, in, extras); err != nil {
			return err
		}
		values, err := valuesOf[T](out)
		if err == nil {
			result = values[0]
		}
		return err
	})
	return result, err
}

// Into sets dst, a vector of one element, to the combination of x's elements.
// It does not wait on a single device, and dst can be the extra argument of the
// next skeleton.
func (r *Reduce[T]) Into(dst *Vector[T], x Container[T], extras ...any) error {
	in := contentOf(x)
	return in.use("Reduce", func() error {
		return produce[T](in.rt, dst, shape{rows: 1, columns: 1}, Block(), func(out *content) error {
			return r.reduce(out, in, extras)
		})
	})
}

// An operator is that of a Reduce or a Scan, with its identity.
type operator[T Scalar] struct {
	f        function
	identity T
}

// newCall returns the call of a Reduce or a Scan, and its job.
func (o operator[T]) newCall(kind gen.Kind, out, in *content, extras []any) (*call, job, error) {
	c, err := in.rt.newCall(o.f, gen.Spec{Kind: kind, X: in.input, Out: in.input.Type}, extras)
	return c, job{distribution: in.distribution.withHalo(0), shape: in.shape, dataset: tune.Grid(in.len()), x: in, out: out}, err
}

func (o operator[T]) reduce(out, in *content, extras []any) error {
	c, j, err := o.newCall(gen.Reduce, out, in, extras)
	if err != nil {
		return err
	}
	return c.run(j, func(layout array.Layout) error {
		if len(layout) == 0 {
			out.set(bytesOf([]T{o.identity}))
			return nil
		}
		if len(layout) > 1 && in.distribution.kind == inBlocks {
			totals, err := o.totals(c, in, layout)
			if err != nil {
				return err
			}
			defer totals.array.Set(nil)
			return o.reduce(out, totals, extras)
		}
		ins, err := in.read(layout)
		if err != nil {
			return err
		}
		device := layout[0].Device
		return c.write(out, array.Overwrite{Layout: array.Whole(1, device), Fresh: out == in}, func(_ int, buffer *engine.Buffer) error {
			return device.Reduce(c.parts[0], buffer, ins[0], in.len(), o.identity)
		})
	})
}

// totals returns a scratch vector with the combination of each block, for use on
// one device. The call is that of a Reduce or a Scan, bound to the blocks.
func (o operator[T]) totals(c *call, in *content, blocks array.Layout) (*content, error) {
	spec := c.spec
	spec.Kind = gen.Reduce
	ins, err := in.read(blocks)
	if err != nil {
		return nil, err
	}
	totals := newScratch(in.rt, shape{rows: 1, columns: len(blocks)}, in.input.Type, nil)
	totals.distribution = Single(0)
	oneEach := make(array.Layout, len(blocks))
	for i, block := range blocks {
		own := array.Span{Lo: i, Hi: i + 1}
		oneEach[i] = array.Part{Device: block.Device, Own: own, Held: own}
	}
	return totals, c.write(totals, array.Overwrite{Layout: oneEach}, func(i int, buffer *engine.Buffer) error {
		return blocks[i].Device.Reduce(engine.Call{Spec: &spec, Extras: c.parts[i].Extras}, buffer, ins[i], blocks[i].Own.Len()*in.unitLen(), o.identity)
	})
}
