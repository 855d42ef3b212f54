package measure

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// Kernels use whole numbers as indices, bins and trip counts. Random ones
	// stay below this, and below the length of any other table.
	randomIntLimit = 256
	// guardBytes lie past each buffer's end, so that a kernel that overruns it
	// is caught before it damages the process.
	guardBytes = 256 << 10
	// gpuConstantBytes is the __constant memory that every GPU has.
	gpuConstantBytes = 64 << 10
)

// Arguments are a plan's values on a device.
type Arguments struct {
	plan    *Plan
	queue   *opencl.Queue
	buffers []*buffer // by parameter, then the plan's pools; nil for a parameter without memory of its own
	// objects holds the sub-buffers and samplers, by parameter.
	objects map[int]interface{ Release() }
	// distrustConst makes every buffer one that the kernel may write, since const can be cast away.
	distrustConst bool
}

// A buffer is the memory of an argument, which may be an image.
type buffer struct {
	*argument
	length   int    // in elements, without the guard
	initial  []byte // what each launch starts from, with the guard
	memory   memory
	pristine memory // initial, on the device; nil where the kernel cannot write
	idle     bool   // the kernel is known to leave it as it is, so it needs no reset
}

// Bind returns the plan's arguments for launches on a queue. Buffers are made by the first Set.
func (p *Plan) Bind(q *opencl.Queue) *Arguments {
	args := &Arguments{plan: p, queue: q, buffers: make([]*buffer, len(p.args)), objects: map[int]interface{ Release() }{}}
	for i := range p.args {
		if p.args[i].hasMemory() {
			args.buffers[i] = &buffer{argument: &p.args[i]}
		}
	}
	for i := range p.pools {
		args.buffers = append(args.buffers, &buffer{argument: &p.pools[i]})
	}
	return args
}

// Set gives a kernel the arguments of a configuration. The kernel may have more
// parameters after those of the plan, which are left alone.
func (a *Arguments) Set(k *opencl.Kernel, c tune.Config) error {
	return a.set(k, c, func(i int) int { return i })
}

// set passes each argument at the index that place returns, unless that is negative.
func (a *Arguments) set(k *opencl.Kernel, c tune.Config, place func(int) int) error {
	vars := VarsOf(a.plan.launch.Grid, c)
	if err := a.allocate(vars); err != nil {
		return err
	}
	for i, arg := range a.plan.args {
		var value any
		var err error
		switch {
		case place(i) < 0:
			continue
		case arg.hasMemory():
			value = a.buffers[i].memory
		case arg.form == formNull:
		case arg.form == formSame:
			value = a.buffers[arg.shared.owner].memory
		case arg.form == formPart || arg.form == formSampler:
			value, err = a.object(i)
		case arg.form == formLocal:
			var count int
			count, err = arg.count(a.plan.launch.Grid, vars)
			value = opencl.Local(count * arg.element.size)
		default:
			value, err = arg.scalar(vars)
		}
		if err == nil {
			err = k.SetArg(place(i), value)
		}
		if err != nil {
			return arg.blame(err)
		}
	}
	return nil
}

// object returns a parameter's sub-buffer or sampler, which it makes the first time.
func (a *Arguments) object(index int) (any, error) {
	if a.objects[index] != nil {
		return a.objects[index], nil
	}
	var object interface{ Release() }
	var err error
	if arg := &a.plan.args[index]; arg.sampler != nil {
		object, err = opencl.NewSampler(a.queue.Context(), arg.sampler.Normalized, arg.sampler.Addressing, arg.sampler.Filter)
	} else {
		object, err = a.buffers[arg.shared.owner].memory.(bufferMemory).Part(arg.shared.start, arg.shared.bytes)
	}
	if err == nil {
		a.objects[index] = object
	}
	return object, err
}

// Len returns the number of elements that the last Set gave a buffer, and zero for another argument.
func (a *Arguments) Len(index int) int {
	if a.buffers[index] == nil {
		return 0
	}
	return a.buffers[index].length
}

// allocate makes each buffer as long as a configuration needs. Buffers only grow.
func (a *Arguments) allocate(vars Vars) error {
	intLimit := randomIntLimit
	for _, b := range a.buffers {
		if b == nil {
			continue
		}
		var err error
		if b.length, err = b.count(a.plan.launch.Grid, vars); err != nil {
			return b.blame(err)
		}
		if b.Space == clc.Constant && b.form == formRandom && b.expr == nil && a.queue.Device().Describe().Type == "gpu" {
			b.length = min(b.length, max(gpuConstantBytes/b.element.size, 1))
		}
		if b.length > 1 { // one element is a sum or a counter, not a table
			intLimit = min(intLimit, b.length)
		}
	}
	for i, b := range a.buffers {
		if b != nil && (len(b.initial) < b.size() || b.image != nil && len(b.initial) != b.size()) {
			if err := a.create(b, rand.New(rand.NewPCG(a.plan.launch.Seed, uint64(i))), intLimit, vars); err != nil {
				return b.blame(err)
			}
		}
	}
	return nil
}

// size returns the buffer's bytes with the guard.
func (b *buffer) size() int {
	if b.Space == clc.Constant || b.image != nil {
		return b.length * b.element.size
	}
	return b.length*b.element.size + guardBytes
}

func (a *Arguments) create(b *buffer, source *rand.Rand, limit int, vars Vars) (err error) {
	if most := a.queue.Device().MaxBufferBytes(); int64(b.size()) > most {
		return fmt.Errorf("%d elements do not fit the device's largest buffer, of %d bytes", b.length, most)
	}
	floatLimit := 1
	if b.limit != nil {
		if limit, err = b.limit.Count(vars); err != nil {
			return err
		}
		floatLimit = limit
	}
	b.release()
	initial := make([]byte, b.size())
	if copy(initial, b.file); b.form == formRandom {
		b.element.fill(initial, source, floatLimit, limit)
	}
	return a.upload(b, initial, vars)
}

// upload puts a buffer's first contents on the device.
func (a *Arguments) upload(b *buffer, initial []byte, vars Vars) (err error) {
	if b.memory, err = b.newMemory(a.queue.Context(), initial, vars); err == nil && (!b.Const || a.distrustConst) && b.Space != clc.Constant {
		b.pristine, err = b.newMemory(a.queue.Context(), initial, vars)
	}
	if err == nil {
		b.initial = initial
	}
	return err
}

// Reset queues the return of every buffer that the kernel may write to its first contents.
func (a *Arguments) Reset() error {
	var errs []error
	for _, b := range a.writable() {
		if !b.idle {
			errs = append(errs, b.memory.copyFrom(a.queue, b.pristine))
		}
	}
	return errors.Join(errs...)
}

func (a *Arguments) writable() []*buffer {
	var buffers []*buffer
	for _, b := range a.buffers {
		if b != nil && b.pristine != nil {
			buffers = append(buffers, b)
		}
	}
	return buffers
}

// Release frees the buffers.
func (a *Arguments) Release() {
	for _, object := range a.objects {
		object.Release()
	}
	clear(a.objects)
	for _, b := range a.buffers {
		if b != nil {
			b.release()
		}
	}
}

func (b *buffer) release() {
	for _, m := range []memory{b.memory, b.pristine} {
		if m != nil {
			m.Release()
		}
	}
	b.initial, b.memory, b.pristine, b.idle = nil, nil, nil, false
}
