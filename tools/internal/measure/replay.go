package measure

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Replay runs variants of one kernel on a launch's data, and compares their
// outputs bit for bit. Unlike a [Bench] it allows no tolerance and no other order.
type Replay struct {
	queue    *opencl.Queue
	timer    tune.Timer
	original tune.ID
	programs map[string]*opencl.Program // by key; the original's is ""
	kernels  map[[2]string]*opencl.Kernel
	args     *Arguments
	want     [][]byte // the kept outputs, one for each buffer that may be written
	scratch  []byte
}

// A Variant is one way to run a launch.
type Variant struct {
	Program string // the key that it was compiled under, or "" for the launch's own source
	Kernel  string
	Range   opencl.Range
	Extra   []uint64 // arguments after the launch's
	Repeats int      // further launches; the fastest of all gives the time
}

// Loaded describes the launch that a replay holds.
type Loaded struct {
	Scalars   map[string][]byte // see [Plan.Scalars]
	Overlaps  bool              // see [Plan.Overlaps]
	UsesLocal bool              // see [Plan.UsesLocal]
	Limits    tune.Kernel       // without source
	Disturbed bool              // Load was asked to disturb the data, and found some to disturb
}

// NewReplay returns a replay with no launch.
func NewReplay(q *opencl.Queue) *Replay {
	r := &Replay{queue: q, programs: map[string]*opencl.Program{}, kernels: map[[2]string]*opencl.Kernel{}}
	if !q.Profiling() {
		r.timer = tune.Wall
	}
	return r
}

// Load replaces the launch. Programs are kept as long as the kernel is the same.
// With disturb set, the floating-point data is changed slightly; see [element.disturb].
func (r *Replay) Load(l Launch, disturb bool) (loaded Loaded, err error) {
	if r.args != nil {
		r.args.Release()
	}
	if r.args, r.want = nil, nil; l.Kernel.ID() != r.original {
		r.releasePrograms()
		if err := r.Compile("", l.Kernel.Source, l.Options(tune.Config{})); err != nil {
			return loaded, err
		}
		r.original = l.Kernel.ID()
	}
	kernel, err := r.kernel(Variant{Kernel: l.Kernel.Name})
	if err != nil {
		return loaded, err
	}
	params, err := l.paramsOf(kernel, tune.Config{})
	if err != nil {
		if params, err = l.Params(r.queue.Context(), tune.Config{}); err != nil {
			return loaded, err
		}
	}
	plan, err := NewPlan(l, params)
	if err != nil {
		return loaded, err
	}
	args := plan.Bind(r.queue)
	for _, b := range args.buffers {
		if disturb && b != nil && b.form == formFile {
			loaded.Disturbed = b.element.disturb(b.file) || loaded.Disturbed
		}
	}
	r.args, args.distrustConst = args, true
	if err := r.setArgs(kernel, Variant{Range: opencl.Range{Local: l.Own}}); err != nil {
		return loaded, err
	}
	loaded.Scalars, loaded.Overlaps, loaded.UsesLocal = plan.Scalars(), plan.Overlaps(), plan.UsesLocal()
	described, err := kernel.Describe(r.queue.Device())
	loaded.Limits = described.WithoutSource()
	return loaded, err
}

// Compile builds a program, which variants then name by its key.
func (r *Replay) Compile(key, source, options string) error {
	program, err := r.queue.Context().Build(source, options)
	if err != nil {
		return fmt.Errorf("%w: %w", tune.Compile, err)
	}
	r.programs[key] = program
	return nil
}

func (r *Replay) releasePrograms() {
	for _, kernel := range r.kernels {
		kernel.Release()
	}
	for _, program := range r.programs {
		program.Release()
	}
	clear(r.kernels)
	clear(r.programs)
	r.original = tune.ID{}
}

func (r *Replay) kernel(v Variant) (*opencl.Kernel, error) {
	key := [2]string{v.Program, v.Kernel}
	if r.kernels[key] == nil {
		if r.programs[v.Program] == nil {
			return nil, fmt.Errorf("no program was compiled as %q", v.Program)
		}
		kernel, err := r.programs[v.Program].Kernel(v.Kernel)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", tune.Compile, err)
		}
		r.kernels[key] = kernel
	}
	return r.kernels[key], nil
}

func (r *Replay) setArgs(kernel *opencl.Kernel, v Variant) error {
	err := r.args.Set(kernel, tune.Local(v.Range.Local.Slice()...))
	for i, value := range v.Extra {
		err = errors.Join(err, kernel.SetArg(len(r.args.plan.args)+i, value))
	}
	return err
}

// Time launches a variant on fresh data.
func (r *Replay) Time(v Variant) (Timing, error) {
	if r.args == nil {
		return Timing{}, errors.New("no launch is loaded")
	}
	kernel, err := r.kernel(v)
	if err == nil {
		err = r.setArgs(kernel, v)
	}
	if err != nil {
		return Timing{}, err
	}
	// Some drivers abort where they should refuse. The program's own size is known to run, whatever they report.
	info, err := kernel.WorkGroupInfo(r.queue.Device())
	if err != nil {
		return Timing{}, err
	} else if local := v.Range.Local; local.Items() > info.MaxSize && local != r.args.plan.launch.Own {
		return Timing{}, fmt.Errorf("%w: it allows %d work-items in a group", tune.Refused, info.MaxSize)
	}
	best, err := r.args.time(kernel, v.Range, r.timer)
	for repeat := 0; repeat < v.Repeats && err == nil; repeat++ {
		var again Timing
		if again, err = r.args.time(kernel, v.Range, r.timer); again.Elapsed < best.Elapsed {
			best = again
		}
	}
	return best, err
}

// Keep launches a variant, and makes its output the one to compare with.
func (r *Replay) Keep(v Variant) (Timing, error) {
	r.want = nil
	timing, err := r.Time(v)
	if err != nil {
		return timing, err
	}
	if !tune.Plausible(timing.Elapsed) {
		r.timer = tune.Wall
	}
	if r.want, err = r.args.Outputs(); err != nil {
		return timing, err
	}
	for i, b := range r.args.writable() {
		if end := b.length * b.element.size; !bytes.Equal(r.want[i][end:], b.initial[end:]) {
			return timing, fmt.Errorf("it writes past the end of %s", b.Name)
		}
		if b.idle = bytes.Equal(r.want[i], b.initial); b.idle {
			r.want[i] = b.initial
		}
	}
	return timing, nil
}

// Compare launches a variant. An output that differs from the kept one is an error that wraps [tune.Wrong].
func (r *Replay) Compare(v Variant) (Timing, error) {
	if r.want == nil {
		return Timing{}, errors.New("no output is kept")
	}
	timing, err := r.Time(v)
	if err != nil {
		return timing, err
	}
	var wrong error
	for i, b := range r.args.writable() {
		want := r.want[i]
		r.scratch = slices.Grow(r.scratch[:0], len(want))[:len(want)]
		if err := b.memory.read(r.queue, r.scratch); err != nil {
			return timing, err
		}
		if bytes.Equal(r.scratch, want) {
			continue
		}
		offset := 0
		for r.scratch[offset] == want[offset] {
			offset++
		}
		b.idle, wrong = false, fmt.Errorf("%w: %s[%d] differs", tune.Wrong, b.Name, offset/b.element.size)
	}
	return timing, wrong
}

// disturb changes the floating-point numbers in data, and reports whether there
// are any. Programs often start from zeros or small whole numbers, with which a
// fused and an unfused multiply-add agree, and an output may hold its result
// already. Each number keeps its sign and the upper half of its digits; zero,
// infinity and NaN become a fraction, so one that serves as an index stays in range.
func (e element) disturb(data []byte) (found bool) {
	source := rand.NewPCG(1, uint64(len(data)))
	for _, f := range e.layout() {
		if f.kind != floating || f.spare || e.opaque && e.fields == nil {
			continue
		}
		found = true
		digits := map[int]int{2: 10, 4: 23, 8: 52}[f.bytes]
		fraction, magnitude := uint64(1)<<digits-1, uint64(1)<<(8*f.bytes-1)-1
		exponent := magnitude &^ fraction
		half := exponent>>1&exponent - 1<<digits // the bits of 0.5
		for offset := f.offset; offset+f.bytes <= len(data); offset += e.size {
			switch bits, noise := f.bits(data[offset:]), source.Uint64(); {
			case bits&magnitude == 0 || bits&exponent == exponent:
				f.putBits(data[offset:], half|noise&fraction)
			case bits&exponent != 0: // what is subnormal may be a whole number's bits
				f.putBits(data[offset:], bits^noise&(fraction>>(digits/2)))
			}
		}
	}
	return found
}
