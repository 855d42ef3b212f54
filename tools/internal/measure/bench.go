package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Timing is one launch.
type Timing struct {
	Elapsed time.Duration
	Timer   tune.Timer
	// Cold marks the first launch of a configuration, which fills caches and on
	// some drivers compiles. Its time says nothing.
	Cold bool
}

// A Bench launches configurations of one kernel on one device, in this process.
type Bench struct {
	// Note, if set, is told how outputs are compared, where that is not lane by lane.
	Note func(text string)

	queue     *opencl.Queue
	launch    Launch
	params    []clc.Param
	args      *Arguments
	builds    map[string]*build // by their defines
	order     []string          // of builds, oldest first
	timer     tune.Timer
	judge     judge
	filler    *opencl.Kernel // of local memory; built when first needed
	reference *outcome       // nil until Calibrate, and where nothing is checked
}

var usesAtomics = regexp.MustCompile(`\batom(ic)?_\w+\s*\(`)

// NewBench builds the kernel in one configuration, whose types the buffers take.
func NewBench(q *opencl.Queue, l Launch, first tune.Config) (*Bench, error) {
	b := &Bench{queue: q, launch: l, builds: map[string]*build{}}
	if !q.Profiling() {
		b.timer = tune.Wall
	}
	built, err := b.build(first)
	if err != nil {
		return nil, err
	}
	if b.params, err = l.paramsOf(built.kernel, first); err != nil {
		b.params, err = l.Params(q.Context(), first)
	}
	var plan *Plan
	if err == nil {
		typed := l
		typed.Kernel = l.configured(first) // defines may decide the members of a struct
		plan, err = NewPlan(typed, b.params)
	}
	if err != nil {
		built.kernel.Release()
		return nil, err
	}
	b.args = plan.Bind(q)
	b.judge = judge{
		atomics:    usesAtomics.MatchString(l.Kernel.Source + fmt.Sprint(l.Kernel.Headers)),
		shapeBlind: !clc.Analyze(l.configured(first)).UsesGroupShape && !plan.UsesLocal(),
		unchecked:  map[string]bool{},
		note: func(text string) {
			if b.Note != nil {
				b.Note(text)
			}
		},
	}
	return b, nil
}

// Params returns the kernel's parameters.
func (b *Bench) Params() []clc.Param { return b.params }

// Timer returns the clock that launches are timed by, which Calibrate settles.
func (b *Bench) Timer() tune.Timer { return b.timer }

// Describe returns the launch's kernel with the limits that it has in a configuration.
func (b *Bench) Describe(c tune.Config) (tune.Kernel, error) {
	built, err := b.build(c)
	if err != nil {
		return tune.Kernel{}, err
	}
	return built.described, nil
}

// Run launches a configuration once, on fresh data. The first time, it also
// compares the output with the reference. An error that wraps a [tune.Failure]
// is the configuration's; after any other, the bench is of no more use.
func (b *Bench) Run(ctx context.Context, c tune.Config) (Timing, error) {
	if err := ctx.Err(); err != nil {
		return Timing{}, err
	}
	built, r, err := b.prepare(c)
	if err != nil {
		return Timing{}, err
	}
	if built.checked[c] {
		return b.time(built.kernel, r)
	}
	var timing Timing
	if b.reference == nil {
		timing, err = b.time(built.kernel, r)
	} else {
		var got *outcome
		if got, timing, err = b.observe(built, c, r); err == nil {
			err = b.verify(built.kernel, got)
		}
	}
	if err != nil {
		return Timing{}, err
	}
	timing.Cold, built.checked[c] = true, true
	return timing, nil
}

// verify compares what a launch left with the reference.
func (b *Bench) verify(k *opencl.Kernel, got *outcome) (err error) {
	c, r := got.config, got.r
	wrong := b.judge.check(b.reference, got)
	if wrong == nil || !b.judge.shapeBlind || r.Global == b.reference.r.Global {
		return wrong
	}
	// Either the padding does harm, or the output varies with the order of the
	// work-items. The same padded grid in other groups shows the judge which.
	control := &outcome{config: c, r: opencl.Range{Global: r.Global, Offset: r.Offset}}
	if _, err = b.time(k, control.r); err == nil {
		control.outputs, err = b.args.outputs()
	}
	if errors.Is(err, tune.Crashed) {
		return err
	} else if err != nil {
		return wrong
	}
	return cmp.Or(b.judge.check(control, got), b.judge.check(b.reference, got))
}

// prepare builds a configuration, sets its arguments and checks it against the
// limits of that build, since some drivers abort where they should refuse.
func (b *Bench) prepare(c tune.Config) (*build, opencl.Range, error) {
	built, err := b.build(c)
	if err != nil {
		return nil, opencl.Range{}, err
	}
	r, err := b.args.plan.Range(c)
	if err == nil {
		err = b.args.Set(built.kernel, c)
	}
	if err != nil {
		if errors.Is(err, ErrNotPositive) {
			err = fmt.Errorf("%w: %w", tune.Invalid, err)
		}
		return nil, r, err
	}
	if r.Local.IsZero() && built.described.RequiredSize.Dims() > 0 {
		r.Local = built.described.RequiredSize
		if b.launch.Kernel.Padded {
			r.Global = r.Global.RoundUp(r.Local)
		}
	}
	argBytes, _ := b.args.plan.LocalBytes(c) // Set has evaluated them
	limits := tune.LimitsOf(b.queue.Device().Describe(), built.described)
	if limits.LocalMemBytes > 0 && built.described.LocalMemBytes+argBytes > limits.LocalMemBytes {
		return nil, r, fmt.Errorf("%w: it needs more local memory than the device's %d bytes", tune.Refused, limits.LocalMemBytes)
	}
	if err := limits.Check(r.Local, r.Global); err != nil {
		return nil, r, fmt.Errorf("%w: %w", tune.Refused, err)
	}
	if !limits.Ragged && r.Global.RoundUp(r.Local) != r.Global { // Check passes a required size whatever the grid
		return nil, r, fmt.Errorf("%w: the kernel's required size does not divide the global size %v", tune.Refused, r.Global)
	}
	return built, r, nil
}

func (b *Bench) time(k *opencl.Kernel, r opencl.Range) (Timing, error) {
	return b.args.time(k, r, b.timer)
}

// time resets the data, so that kernels that work in place always do the same work, and launches.
func (a *Arguments) time(k *opencl.Kernel, r opencl.Range, timer tune.Timer) (Timing, error) {
	if err := a.Reset(); err != nil {
		return Timing{}, err
	}
	if timer == tune.Wall {
		if err := a.queue.Finish(); err != nil {
			return Timing{}, err
		}
	}
	start := time.Now()
	event, err := a.queue.Launch(k, r)
	if opencl.IsRefusal(err) {
		return Timing{}, fmt.Errorf("%w: %w", tune.Refused, err)
	} else if err != nil {
		return Timing{}, err
	}
	defer event.Release()
	if err := event.Wait(); err != nil { // such as a GPU's page fault, which ruins the context
		return Timing{}, fmt.Errorf("%w: the launch ended with %w", tune.Crashed, err)
	}
	timing := Timing{Elapsed: max(time.Since(start), 1), Timer: timer}
	if timer == tune.Event {
		timing.Elapsed, _ = event.Elapsed() // a failure reads as zero, which a race drops
	}
	return timing, nil
}

// Close frees the bench's kernels and buffers.
func (b *Bench) Close() {
	b.args.Release()
	if b.filler != nil {
		b.filler.Release()
	}
	for _, built := range b.builds {
		built.kernel.Release()
	}
}
