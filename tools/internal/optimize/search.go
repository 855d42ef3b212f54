package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/measure/worker"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// tryingShare of a search's time goes to candidates, and the rest to checking the leader.
	tryingShare = 0.75
	// racingTime is the device's time that one contender may take; it decides the rounds of a race.
	racingTime               = 40 * time.Millisecond
	fewestRounds, mostRounds = 1, 12
	// A timing is the best of noisyLaunches on a CPU, and below shortLaunch on any device.
	noisyLaunches, shortLaunch = 3, 100 * time.Microsecond
	// steadyRepeats is how often the original must give its output again; once, if it is very long.
	steadyRepeats = 3
	// A candidate that takes this many times the original's time counts as hung.
	patience = 8
	// A launch this long would disturb other workers' timings; shorter ones are lost in their medians.
	disturbingLaunch = time.Millisecond
	// Past these times, launches cost more than compiles, on a GPU and on a driver that compiles each size; so fewer are made.
	longLaunch, longCostlyLaunch = 20 * time.Millisecond, 500 * time.Millisecond
)

// A search finds the best plan for one kind of launch.
type search struct {
	*Optimizer
	replay   *worker.Replay
	device   tune.Device
	launch   capture.Launch
	deadline time.Time // zero for none
	resumes  bool      // it starts from the stored trials
	costly   bool      // the driver compiles a kernel again for each size
	result   Result

	kernel   *rewrite.Kernel
	original rewrite.Plan // the program's own launch, with the conditions that all plans share
	loaded   measure.Loaded
	steady   map[string][]byte // the scalars that kept their values
	time     time.Duration     // of the original
	timer    tune.Timer
	store    store
	// otherData says that the worker holds disturbed data, or a later launch.
	otherData bool

	race     measure.Race
	compiled map[rewrite.Rewrite]measure.Variant // without a range
	warm     map[tune.Config]bool
	right    map[rewrite.Rewrite]bool // whether its output was the same, once compared
}

func newSearch(o *Optimizer, replay *worker.Replay, device tune.Device, t turn) *search {
	l := t.launch
	return &search{
		Optimizer: o, replay: replay, device: device, launch: *l, deadline: t.deadline, resumes: !o.Afresh || t.earlier != nil, costly: cltune.SwitchCost(device) > 0,
		result:   Result{Kernel: l.Kernel.Name, Dataset: l.Grid.String(), Device: device.Name, Folder: l.Folder, Launches: l.Launches},
		compiled: map[rewrite.Rewrite]measure.Variant{{}: {Kernel: l.Kernel.Name}},
		warm:     map[tune.Config]bool{}, right: map[rewrite.Rewrite]bool{},
	}
}

// run fills in the result. It fails only if that cannot be stored.
func (s *search) run(ctx context.Context) error {
	s.store = newStore(s.Tuner, s.device, &s.launch)
	if !s.Afresh && s.recall() {
		return nil
	}
	start := time.Now()
	err := s.optimize(ctx)
	s.result.Took = time.Since(start)
	switch {
	case errors.Is(err, measure.ErrBudget) || err != nil && ctx.Err() != nil:
		s.result.OutOfTime, s.result.Reason = true, "out of time"
	case err != nil:
		s.result.Reason, _, _ = strings.Cut(err.Error(), "\n")
	}
	return s.store.save()
}

// recall takes the result of a search that has finished before.
func (s *search) recall() bool {
	checked := s.store.read(s.store.checked)
	usable := true
	recipe := rewrite.Winner(s.launch.Kernel, checked, func(error) { usable = false })
	before := rewrite.Original(checked)
	if before == 0 || recipe == nil && !usable {
		return false
	}
	s.result.Stored, s.result.Before, s.result.After, s.result.Reason = true, before, before, nothingFaster
	if recipe != nil {
		s.report(recipe.Plan, recipe.Source, recipe.Time)
	}
	return true
}

const nothingFaster = "nothing was significantly faster"

func (s *search) report(p rewrite.Plan, source string, after time.Duration) {
	s.result.After, s.result.Reason, s.result.Rewrite = after, "", p.Rewrite.String()
	if s.result.Config = tune.Local(p.Group[:s.launch.Grid.Dims()]...); source != "" {
		s.result.Source = instructions(p, s.launch.Grid) + source
	}
}

func (s *search) isLate() bool { return !s.deadline.IsZero() && time.Now().After(s.deadline) }

func (s *search) optimize(ctx context.Context) error {
	if s.isLate() {
		return measure.ErrBudget
	}
	remove, err := s.launch.PlaceHeaders()
	if err != nil {
		return err
	}
	defer remove()
	if err := s.prepare(ctx); err != nil {
		return err
	}
	s.race = measure.Race{Runner: s, Rounds: min(max(int(s.deviceTime(racingTime)/s.time), fewestRounds), mostRounds), Report: s.noteTrial}
	if s.resumes {
		s.race.Resume(s.store.trialsOf(s.original))
	}
	if first := s.firstTiming(); s.isLong() && !s.race.Knows(first.Config) {
		s.race.Resume([]tune.Measurement{first})
	}
	err = s.explore(ctx)
	if s.result.OutOfTime = errors.Is(err, measure.ErrBudget); err != nil && !s.result.OutOfTime {
		return err
	}
	s.result.Steps = s.steps()
	s.store.noteSizes(s.loaded, s.sizeTimings())
	return s.decide(ctx)
}

// prepare loads the launch, reads its kernel as the driver does, and keeps the original's output.
func (s *search) prepare(ctx context.Context) (err error) {
	l := &s.launch
	if s.loaded, err = s.replay.Load(ctx, l.Launch, false); err != nil {
		return err
	}
	macros, err := s.replay.Macros(ctx, l.Kernel)
	if err != nil {
		return err
	}
	s.original = rewrite.Plan{Group: l.Own, Macros: rewrite.MacrosOf(macros), Conditions: rewrite.Conditions{
		Smallest: l.Smallest, Largest: l.Largest, Own: l.Own, Offset: l.Offset, AnyOffset: l.AnyOffset, Distinct: !s.loaded.Overlaps,
	}}
	if s.kernel, err = rewrite.Parse(l.Kernel, s.original.Macros); err != nil {
		return err
	}
	if err := s.kernel.Admits(l.Own); err != nil {
		return err
	}
	s.steady = maps.Clone(s.loaded.Scalars)
	maps.DeleteFunc(s.steady, func(name string, _ []byte) bool { return slices.Contains(l.Varying, name) })
	s.time = l.Time / time.Duration(l.Launches)
	s.replay.SetTimeout(worker.DefaultTimeout + patience*s.time)
	timing, err := s.keep(ctx, l.Launch)
	if err != nil {
		return err
	}
	s.time = max(timing.Elapsed, 1)
	s.replay.SetTimeout(worker.DefaultTimeout + patience*s.time)
	return s.checkSteady(ctx)
}

// checkSteady repeats the original. If its own output varies, no comparison can show anything.
func (s *search) checkSteady(ctx context.Context) error {
	for range steadyRepeats {
		timing, err := s.compare(ctx, asGiven(s.launch.Launch))
		if errors.Is(err, tune.Wrong) {
			s.store.withdraw()
			return errors.New("its output varies from run to run")
		} else if err != nil {
			return err
		}
		s.time, s.timer = max(min(timing.Elapsed, cmp.Or(s.result.Before, timing.Elapsed)), 1), timing.Timer
		if s.result.Before, s.result.After = s.time, s.time; s.time > longCostlyLaunch {
			break
		}
	}
	return nil
}

// exclusively runs launches while no other worker times any.
func (s *search) exclusively(run func() error) error {
	s.timing.Lock()
	defer s.timing.Unlock()
	return run()
}

// politely runs launches that are not timed, and waits its turn only if they are long.
func (s *search) politely(run func() error) error {
	if s.time < disturbingLaunch {
		return run()
	}
	return s.exclusively(run)
}

func (s *search) keep(ctx context.Context, l measure.Launch) (timing measure.Timing, err error) {
	err = s.politely(func() error {
		timing, err = s.replay.Keep(ctx, asGiven(l))
		return err
	})
	return timing, err
}

func (s *search) compare(ctx context.Context, v measure.Variant) (timing measure.Timing, err error) {
	err = s.politely(func() error {
		timing, err = s.replay.Compare(ctx, v)
		return err
	})
	return timing, err
}

func asGiven(l measure.Launch) measure.Variant {
	return measure.Variant{Kernel: l.Kernel.Name, Range: opencl.Range{Global: l.Grid, Local: l.Own, Offset: l.Offset}}
}

// launching returns a compiled kernel with the range and the further arguments that a plan gives a launch.
func launching(v measure.Variant, p rewrite.Plan, l measure.Launch) measure.Variant {
	v.Range = opencl.Range{Global: p.Rewrite.Grid(l.Grid, p.Group), Local: p.Group, Offset: l.Offset}
	if p.PassesGrid(p.Rewrite) {
		for _, extent := range l.Grid.Slice() {
			v.Extra = append(v.Extra, uint64(extent))
		}
	}
	return v
}

func (s *search) plan(r rewrite.Rewrite, group tune.Size) rewrite.Plan {
	p := s.original
	p.Rewrite, p.Group = r, group
	return p
}

// compile builds in one program those of the rewrites that are not built yet.
// If the driver rejects that, each is built alone when it is first run.
func (s *search) compile(ctx context.Context, rewrites ...rewrite.Rewrite) error {
	rewrites = slices.DeleteFunc(distinct(rewrites), func(r rewrite.Rewrite) bool { return s.compiled[r].Kernel != "" })
	if len(rewrites) == 0 {
		return nil
	}
	source, names, err := s.kernel.Sources(rewrites, s.original.Conditions)
	if err != nil {
		return fmt.Errorf("%w: %w", tune.Invalid, err)
	}
	key := rewrite.DigestOf(source, s.kernel.Options())
	if err := s.replay.Compile(ctx, key, source, s.kernel.Options()); err != nil {
		return err
	}
	for i, r := range rewrites {
		s.compiled[r] = measure.Variant{Program: key, Kernel: names[i]}
	}
	return nil
}

func (s *search) variant(ctx context.Context, p rewrite.Plan) (measure.Variant, error) {
	err := s.compile(ctx, p.Rewrite)
	return launching(s.compiled[p.Rewrite], p, s.launch.Launch), err
}

// Run times a plan for the race.
func (s *search) Run(ctx context.Context, c tune.Config) (measure.Timing, error) {
	p, err := rewrite.PlanOf(c)
	if err != nil {
		return measure.Timing{}, err
	}
	v, err := s.variant(ctx, p)
	if err != nil {
		return measure.Timing{}, err
	}
	timing, err := s.timeOf(ctx, v)
	// A GPU adds some microseconds to a kernel's first launch; a driver that compiles each size adds far more.
	coldMatters := s.time < disturbingLaunch || s.costly && !s.isLong()
	timing.Cold, s.warm[c] = !s.warm[c] && coldMatters, true
	return timing, err
}

// timeOf times a variant. Where noise is a large part of a launch, the best of a few counts, since
// noise only adds time. On a CPU it comes from other processes, and on a GPU from the host's delays.
func (s *search) timeOf(ctx context.Context, v measure.Variant) (measure.Timing, error) {
	if s.time < shortLaunch || s.device.Type == "cpu" && s.time < longLaunch {
		v.Repeats = noisyLaunches - 1
	}
	return s.replay.Time(ctx, v)
}

// deviceTime returns how long launches may take that would get the given time on a GPU. A CPU's timings are noisier.
func (s *search) deviceTime(onGPU time.Duration) time.Duration {
	if s.device.Type == "cpu" {
		return noisyLaunches * onGPU
	}
	return onGPU
}

// firstTiming returns the original's time when its output was checked. For a long launch, that saves another.
func (s *search) firstTiming() tune.Measurement {
	return tune.Measurement{Config: s.original.Config(), Timer: s.timer, Samples: []time.Duration{s.time}}
}

func (s *search) isLong() bool { return s.time > longCostlyLaunch || s.time > longLaunch && !s.costly }

func (s *search) noteTrial(m tune.Measurement, _ error) { s.store.note(s.store.trials, m) }

// try times the plans that are new, and races all that contend.
func (s *search) try(ctx context.Context, plans []rewrite.Plan) error {
	plans = slices.DeleteFunc(distinct(plans), func(p rewrite.Plan) bool { return s.race.Knows(p.Config()) || s.isWrong(p.Rewrite) })
	if len(plans) > 0 && !s.race.Deadline.IsZero() && time.Now().After(s.race.Deadline) {
		return measure.ErrBudget
	}
	var rewrites []rewrite.Rewrite
	for _, p := range plans {
		rewrites = append(rewrites, p.Rewrite)
	}
	if err := s.compile(ctx, rewrites...); err != nil && !isFailure(err) {
		return err
	}
	err := s.exclusively(func() error {
		for _, p := range plans {
			if err := s.race.Enter(ctx, p.Config()); err != nil {
				return err
			}
		}
		return s.race.Finish(ctx, nil)
	})
	return errors.Join(err, s.store.save())
}

func isFailure(err error) bool {
	_, found := errors.AsType[tune.Failure](err)
	return found
}

func (s *search) isWrong(r rewrite.Rewrite) bool {
	right, compared := s.right[r]
	return compared && !right
}

// isRight compares a plan's output, unless that of its rewrite has been compared.
// Reading the outputs takes far longer than a launch, so only leaders are compared.
func (s *search) isRight(ctx context.Context, p rewrite.Plan) (bool, error) {
	if right, compared := s.right[p.Rewrite]; compared {
		return right, nil
	}
	v, err := s.variant(ctx, p)
	if err == nil {
		_, err = s.compare(ctx, v)
	}
	if err != nil && !isFailure(err) {
		return false, err
	}
	if s.right[p.Rewrite] = err == nil; err != nil {
		s.reject(p.Rewrite)
	}
	return err == nil, nil
}

// reject takes a rewrite out of the race, at every size.
func (s *search) reject(r rewrite.Rewrite) {
	s.right[r] = false
	for _, t := range s.timed() {
		if t.Rewrite == r && t.Changes() {
			m := tune.Measurement{Config: t.Config(), Failure: tune.Wrong}
			s.race.Resume([]tune.Measurement{m})
			s.noteTrial(m, nil)
		}
	}
}

// A timed is a plan with its place in the race.
type timed struct {
	rewrite.Plan
	time    time.Duration
	timings int
}

// timed returns the plans that have a time, the fastest first.
func (s *search) timed() (all []timed) {
	for _, standing := range s.race.Standings() {
		if p, err := rewrite.PlanOf(standing.Config); err == nil && standing.Failure == "" && standing.Time > 0 {
			all = append(all, timed{p, standing.Time, standing.Timings})
		}
	}
	return all
}

// leader returns the fastest plan whose rewrite gives the original's output.
func (s *search) leader(ctx context.Context) (rewrite.Plan, error) {
	for _, t := range s.timed() {
		if right, err := s.isRight(ctx, t.Plan); right || err != nil {
			return t.Plan, err
		}
	}
	return s.original, nil
}

// sizeTimings returns the times of the original kernel by its work-group size.
func (s *search) sizeTimings() []tune.Measurement {
	var sizes []tune.Measurement
	for _, m := range s.store.noted {
		if p, err := rewrite.PlanOf(m.Config); err == nil && p.Rewrite == (rewrite.Rewrite{}) && m.Failure == "" {
			m.Config = tune.Local(p.Group[:s.launch.Grid.Dims()]...)
			sizes = append(sizes, m)
		}
	}
	if !s.mayResize() || s.isWrong(rewrite.Rewrite{}) {
		return nil
	}
	return sizes
}

// steps says what each kind of rewrite adds to those before it.
func (s *search) steps() []Step {
	kinds := []string{"size", "restrict", "constants", "unrolling", "coarsening"}
	best := make([]time.Duration, len(kinds))
	for _, t := range slices.Backward(s.timed()) {
		r := t.Rewrite
		uses := []bool{true, r.Restrict, r.Constants != "", r.Unroll > 0, r.Remaps()}
		for kind := len(kinds) - 1; ; kind-- {
			if best[kind] = t.time; uses[kind] {
				break
			}
		}
	}
	steps := make([]Step, len(kinds))
	for i, kind := range kinds {
		steps[i] = Step{kind, best[i]}
	}
	return steps
}

// distinct returns the first of each value.
func distinct[T comparable](values []T) (kept []T) {
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
