package skel

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A call is a skeleton with its arguments.
type call struct {
	function
	spec       gen.Spec
	extras     []any         // sized numbers, and contents
	containers []*content    // those among the extras
	parts      []engine.Call // one for each part of the layout, once it is bound
}

// newCall checks the extra arguments.
func (rt *Runtime) newCall(f function, spec gen.Spec, extras []any) (*call, error) {
	if len(extras) > gen.MaxExtras {
		return nil, fmt.Errorf("%d extra arguments are more than the limit of %d", len(extras), gen.MaxExtras)
	}
	spec.Function = f.text
	c := &call{function: f, spec: spec}
	for k, extra := range extras {
		var added gen.Extra
		var err error
		if container, isContainer := extra.(operand); isContainer {
			added, err = c.addContainer(rt, container.content())
		} else {
			added, err = c.addScalar(extra)
		}
		if err != nil {
			return nil, fmt.Errorf("extra argument %d: %w", k+1, err)
		}
		c.spec.AddExtra(added)
	}
	return c, nil
}

func (c *call) addContainer(rt *Runtime, container *content) (gen.Extra, error) {
	if err := rt.owns(container); err != nil {
		return gen.Extra{}, err
	}
	if container.array == nil {
		return gen.Extra{}, errors.New("an index container has no memory to point to")
	}
	c.extras, c.containers = append(c.extras, container), append(c.containers, container)
	return gen.Extra{Type: container.input.Name, Pointer: true}, nil
}

func (c *call) addScalar(value any) (gen.Extra, error) {
	if n, isInt := value.(int); isInt {
		if n < math.MinInt32 || n > math.MaxInt32 {
			return gen.Extra{}, fmt.Errorf("%d does not fit an OpenCL int; pass an int64", n)
		}
		value = int32(n)
	}
	name := typeNames[reflect.ValueOf(value).Kind()]
	if name == "" {
		return gen.Extra{}, fmt.Errorf("a %T is not a sized number, a *Vector or a *Matrix", value)
	}
	c.extras = append(c.extras, value)
	return gen.Extra{Type: name}, nil
}

// bind copies the containers among the extras to each device of a layout.
func (c *call) bind(layout array.Layout) error {
	c.parts = make([]engine.Call, len(layout))
	for i := range c.parts {
		c.parts[i] = engine.Call{Spec: &c.spec, Extras: slices.Clone(c.extras)}
	}
	for k, extra := range c.extras {
		container, isContainer := extra.(*content)
		if !isContainer {
			continue
		}
		buffers, err := container.read(array.Whole(container.units(), layout.Devices()...))
		if err != nil {
			return fmt.Errorf("extra argument %d: %w", k+1, err)
		}
		for i, buffer := range buffers {
			c.parts[i].Extras[k] = buffer
		}
	}
	return nil
}

// A job is what decides where a call runs.
type job struct {
	distribution Distribution
	shape        shape // that is spread over the devices
	dataset      tune.Dataset
	x, y, out    *content // y may be nil
	following    int      // calls that are known to come next on the result
}

// run binds the call to its layout and calls launch. If the runtime chooses the
// device, and that fails, it does so again for another.
func (c *call) run(j job, launch func(array.Layout) error) error {
	rt := j.x.rt
	on := func(layout array.Layout) error {
		if err := c.bind(layout); err != nil {
			return err
		}
		return launch(layout)
	}
	if rt.chooser != nil && j.distribution.kind == inBlocks && j.shape.len() > 0 {
		return c.blame(rt.chooser.run(c, j, on))
	}
	j.out.chain = nil
	return c.blame(on(rt.layout(j.distribution, j.shape)))
}

// write runs launch for each part of out.
func (c *call) write(out *content, o array.Overwrite, launch func(i int, out *engine.Buffer) error) error {
	o.Fresh = o.Fresh || slices.Contains(c.containers, out)
	return out.array.Write(o, launch)
}

func (rt *Runtime) owns(c *content) error {
	if err := c.check(); err != nil {
		return err
	}
	if c.rt != rt {
		return errors.New("the containers belong to different runtimes")
	}
	return nil
}

// produce calls fill with dst's content, which is a new one if dst is zero.
func produce[T Scalar](rt *Runtime, dst Container[T], s shape, d Distribution, fill func(out *content) error) error {
	if dst == nil || reflect.ValueOf(dst).IsNil() {
		return errors.New("the destination is nil")
	}
	if err := s.check(); err != nil {
		return err
	}
	out := dst.content()
	switch {
	case out == nil && dst.isMatrix() != s.matrix:
		return fmt.Errorf("%w: the result is %v, which a %T cannot hold", ErrShape, s, dst)
	case out == nil:
		out = newContent(rt, s, typeOf[T](), nil)
	case out.shape != s:
		return fmt.Errorf("%w: the result is %v, and the destination %v", ErrShape, s, out.shape)
	}
	if err := rt.owns(out); err != nil {
		return err
	}
	if err := fill(out); err != nil {
		return err
	}
	out.distribution = d
	if dst.content() == nil {
		dst.adopt(out)
	}
	return nil
}
