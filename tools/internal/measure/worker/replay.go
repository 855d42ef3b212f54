package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// compileTimeout is generous, since one program may hold a dozen variants of a large kernel.
const compileTimeout = 2 * time.Minute

// A replaying is one step of a [measure.Replay]. It has the device, and one other field.
type replaying struct {
	Device              int              // an index into opencl.Devices
	Load                *loading         `json:",omitempty"`
	Macros              *tune.Kernel     `json:",omitempty"`
	Compile             *compiling       `json:",omitempty"`
	Time, Keep, Compare *measure.Variant `json:",omitempty"`
}

type loading struct {
	Launch  measure.Launch
	Disturb bool
}

type compiling struct{ Key, Source, Options string }

func (s *server) replayStep(r *replaying) (answer reply, err error) {
	if s.replay == nil {
		if s.queue, err = queueOn(r.Device); err != nil {
			return answer, err
		}
		s.replay = measure.NewReplay(s.queue)
	}
	switch {
	case r.Load != nil:
		answer.Loaded, err = s.replay.Load(r.Load.Launch, r.Load.Disturb)
	case r.Macros != nil:
		answer.Macros, err = measure.DriverMacros(s.queue, *r.Macros)
	case r.Compile != nil:
		err = s.replay.Compile(r.Compile.Key, r.Compile.Source, r.Compile.Options)
	case r.Time != nil:
		answer.Timing, err = s.replay.Time(*r.Time)
	case r.Keep != nil:
		answer.Timing, err = s.replay.Keep(*r.Keep)
	case r.Compare != nil:
		answer.Timing, err = s.replay.Compare(*r.Compare)
	}
	return answer, err
}

// A Replay is a [measure.Replay] in a process of its own, which serves one launch
// after another. When a variant takes that down, the next call starts another
// and restores the launch, the kept output and the programs that it needs.
type Replay struct {
	options Options
	device  int
	process *process

	load     *loading
	kept     *measure.Variant
	programs map[string]*compiling
	built    map[string]bool // in the present process
}

// NewReplay returns a replay whose process starts with the first call.
func NewReplay(o Options) (*Replay, error) {
	device, err := indexOf(o.Device)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	return &Replay{options: o, device: device, programs: map[string]*compiling{}, built: map[string]bool{}}, err
}

// SetTimeout says how long one launch may take.
func (r *Replay) SetTimeout(timeout time.Duration) { r.options.Timeout = timeout }

func (r *Replay) ask(ctx context.Context, step replaying, timeout time.Duration) (answer reply, err error) {
	if r.process == nil {
		if r.process, err = startProcess(r.options.Command); err != nil {
			return answer, err
		}
	}
	step.Device = r.device
	answer, err = r.process.ask(ctx, request{Replay: &step}, timeout, func(reply) {})
	if maxLosses[failureOf(err)] > 0 || ctx.Err() != nil {
		r.Close()
	}
	return answer, err
}

// Load is [measure.Replay.Load].
func (r *Replay) Load(ctx context.Context, l measure.Launch, disturb bool) (measure.Loaded, error) {
	if r.load == nil || r.load.Launch.Kernel.ID() != l.Kernel.ID() {
		clear(r.programs)
		clear(r.built)
	}
	r.load, r.kept = &loading{l, disturb}, nil
	answer, err := r.ask(ctx, replaying{Load: r.load}, compileTimeout)
	return answer.Loaded, err
}

// restore brings a new process to where the lost one was.
func (r *Replay) restore(ctx context.Context) (err error) {
	if r.process != nil {
		return nil
	}
	if _, err = r.ask(ctx, replaying{Load: r.load}, compileTimeout); err == nil && r.kept != nil {
		_, err = r.ask(ctx, replaying{Keep: r.kept}, compileTimeout)
	}
	if err != nil && ctx.Err() == nil { // flattened, since it is not the failure of the next variant
		return fmt.Errorf("the device did not recover: %s", err.Error())
	}
	return err
}

// Macros is [measure.DriverMacros]. It follows a Load.
func (r *Replay) Macros(ctx context.Context, k tune.Kernel) ([]string, error) {
	if err := r.restore(ctx); err != nil {
		return nil, err
	}
	answer, err := r.ask(ctx, replaying{Macros: &k}, compileTimeout)
	return answer.Macros, err
}

// Compile is [measure.Replay.Compile]. It follows a Load.
func (r *Replay) Compile(ctx context.Context, key, source, options string) error {
	r.programs[key] = &compiling{key, source, options}
	return r.prepare(ctx, key)
}

func (r *Replay) prepare(ctx context.Context, key string) error {
	if err := r.restore(ctx); err != nil || key == "" || r.built[key] {
		return err
	}
	if r.programs[key] == nil {
		return errors.New("a variant names no program")
	}
	_, err := r.ask(ctx, replaying{Compile: r.programs[key]}, compileTimeout)
	r.built[key] = err == nil
	return err
}

func (r *Replay) launch(ctx context.Context, v measure.Variant, step replaying, timeout time.Duration) (measure.Timing, error) {
	if err := r.prepare(ctx, v.Program); err != nil {
		return measure.Timing{}, err
	}
	answer, err := r.ask(ctx, step, timeout)
	return answer.Timing, err
}

// Time is [measure.Replay.Time], with a crash or a hang as the variant's failure.
func (r *Replay) Time(ctx context.Context, v measure.Variant) (measure.Timing, error) {
	return r.launch(ctx, v, replaying{Time: &v}, r.options.Timeout)
}

// Keep is [measure.Replay.Keep], for a variant of the launch's own source.
func (r *Replay) Keep(ctx context.Context, v measure.Variant) (measure.Timing, error) {
	timing, err := r.launch(ctx, v, replaying{Keep: &v}, r.options.Timeout)
	if err == nil {
		r.kept = &v
	}
	return timing, err
}

// Compare is [measure.Replay.Compare].
func (r *Replay) Compare(ctx context.Context, v measure.Variant) (measure.Timing, error) {
	return r.launch(ctx, v, replaying{Compare: &v}, r.options.Timeout)
}

// Close ends the process. A later call starts another.
func (r *Replay) Close() {
	if r.process != nil {
		r.process.kill()
	}
	r.process = nil
	clear(r.built)
}
