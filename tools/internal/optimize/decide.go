package optimize

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// A winner must gain this much, and more than the layer spends on checking a launch and passing its arguments on.
	leastGain   = 1.02
	leastSaving = 300 * time.Nanosecond
	// A plan with fewer conditions is preferred if it is at most this much slower.
	simplicityBonus = 1.015
	// duelTime is the device's time for the original's launches in the final comparison.
	duelTime                = 400 * time.Millisecond
	fewestPairs, laterPairs = 2, 5
	// significantZ is exceeded by chance once in a hundred, in the rank-sum test.
	significantZ = 2.33
	// With fewer pairs than rankSumPairs the test can show nothing, and every timing must show clearGain.
	rankSumPairs = 5
	clearGain    = 1.15
	// A plan may be this much slower on a later launch of its kind, which is only timed a few times.
	laterTolerance = 1.15
)

var errNotFaster = errors.New(nothingFaster)

// decide checks the leader, and after a failure ever plainer plans, until one wins.
func (s *search) decide(ctx context.Context) error {
	s.result.Reason = nothingFaster
	var original tune.Measurement
	var tried []rewrite.Rewrite
	for _, allowed := range []func(rewrite.Rewrite) bool{
		func(rewrite.Rewrite) bool { return true },
		func(rewrite.Rewrite) bool { return true },
		func(r rewrite.Rewrite) bool { return !r.Remaps() && r.Unroll == 0 },
		func(r rewrite.Rewrite) bool { return r == rewrite.Rewrite{Restrict: r.Restrict} },
		func(r rewrite.Rewrite) bool { return r == rewrite.Rewrite{} },
	} {
		p, found := s.finalist(func(r rewrite.Rewrite) bool { return allowed(r) && !slices.Contains(tried, r) })
		if !found || len(tried) > 1 && s.isLate() {
			continue
		}
		tried = append(tried, p.Rewrite)
		d, err := s.check(ctx, p)
		if len(d.original.Samples) > 0 {
			original = d.original
		}
		if failure, failed := errors.AsType[tune.Failure](err); failed {
			s.reject(p.Rewrite)
			s.store.note(s.store.checked, tune.Measurement{Config: d.plan.Config(), Failure: failure})
			s.result.Reason = "what was faster failed its check: " + err.Error()
		} else if err == nil {
			s.store.note(s.store.checked, d.rival)
			s.report(d.plan, d.source, tune.Median(d.rival.Samples))
			break
		} else if !errors.Is(err, errNotFaster) {
			return err
		} else if len(tried) > 1 {
			break
		}
	}
	s.finish(original)
	return nil
}

// finish notes the original's time. Stored among the checked plans, that marks the search as finished.
func (s *search) finish(original tune.Measurement) {
	if len(original.Samples) == 0 {
		original.Config, original.Samples = s.original.Config(), []time.Duration{s.originalTime()}
	}
	if s.result.Before = tune.Median(original.Samples); s.result.Reason != "" {
		s.result.After = s.result.Before
	}
	if !s.result.OutOfTime {
		s.store.note(s.store.checked, original)
	} else if s.result.Reason == nothingFaster {
		s.result.Reason = "out of time"
	}
}

func (s *search) originalTime() time.Duration {
	for _, t := range s.timed() {
		if !t.Changes() {
			return t.time
		}
	}
	return s.time
}

// finalist returns the fastest allowed plan that seems to gain, or one nearly as fast that fits more launches.
func (s *search) finalist(allowed func(rewrite.Rewrite) bool) (rewrite.Plan, bool) {
	all := slices.DeleteFunc(s.timed(), func(t timed) bool { return !t.Changes() || !allowed(t.Rewrite) || s.isWrong(t.Rewrite) })
	if len(all) == 0 || !gains(s.originalTime(), all[0].time) {
		return rewrite.Plan{}, false
	}
	best := all[0]
	for _, t := range all[1:] {
		if float64(t.time) <= simplicityBonus*float64(all[0].time) && t.timings >= all[0].timings && demands(t.Rewrite) < demands(best.Rewrite) {
			best = t
		}
	}
	return best.Plan, true
}

// demands counts what a rewrite asks of a host: a build, and arguments that keep their values.
func demands(r rewrite.Rewrite) int {
	if r == (rewrite.Rewrite{}) {
		return 0
	}
	return 1 + len(r.Constants.Names())
}

func gains(before, after time.Duration) bool {
	after = max(after, devicecost.ShortestLaunch) // a kernel that gets faster still saves the host nothing
	return float64(before) >= leastGain*float64(after) && before-after >= leastSaving
}

// A duel is a finalist, built as hosts will build it, and its timings beside the original's.
type duel struct {
	plan            rewrite.Plan
	source          string
	kernel          measure.Variant // without a range
	original, rival tune.Measurement
}

// check returns nil if a plan wins, errNotFaster if it is right but gains nothing, and else its failure.
func (s *search) check(ctx context.Context, p rewrite.Plan) (d duel, err error) {
	d.plan, d.kernel = p, s.compiled[rewrite.Rewrite{}]
	if p.Rewrite != (rewrite.Rewrite{}) {
		if d.source, err = s.kernel.Source(p.Rewrite, p.Conditions); err != nil {
			return d, fmt.Errorf("%w: %w", tune.Invalid, err)
		}
		// This also leaves the build in the driver's cache, where `run` finds it.
		d.plan.Digest = rewrite.DigestOf(d.source, s.kernel.Options())
		d.kernel.Program = d.plan.Digest
		if err := s.replay.Compile(ctx, d.plan.Digest, d.source, s.kernel.Options()); err != nil {
			return d, err
		}
	}
	l := s.launch.Launch
	if s.otherData {
		if err := s.reload(ctx, l); err != nil {
			return d, err
		}
		s.otherData = false
	}
	timing, err := s.compare(ctx, launching(d.kernel, p, l))
	if err != nil {
		return d, err
	}
	d.original.Config, d.rival.Config = s.original.Config(), d.plan.Config()
	if s.time > duelTime && tune.Plausible(timing.Elapsed) { // each launch counts, so those of the comparisons do too
		d.original, d.rival.Samples = s.firstTiming(), []time.Duration{timing.Elapsed}
	}
	pairs := min(max(int(s.deviceTime(duelTime)/s.time), 2*rankSumPairs), tune.MaxSamples)
	if s.time > duelTime {
		pairs = rankSumPairs - 1
	}
	if err := s.alternate(ctx, &d, l, pairs); err != nil {
		return d, err
	}
	if !isFaster(d.original.Samples, d.rival.Samples) {
		return d, errNotFaster
	}
	if _, err := s.compare(ctx, launching(d.kernel, p, l)); err != nil { // a race may show only now and then
		return d, err
	}
	s.otherData = true
	if err := s.checkDisturbed(ctx, d); err != nil {
		return d, err
	}
	return d, s.checkLater(ctx, d)
}

// reload replaces the data, and keeps the original's output on it. Its error is no plan's failure.
func (s *search) reload(ctx context.Context, l measure.Launch) error {
	_, err := s.replay.Load(ctx, l, false)
	if err == nil {
		_, err = s.keep(ctx, l)
	}
	if err != nil && ctx.Err() == nil {
		return errors.New(err.Error())
	}
	return err
}

// alternate times the original and the plan in turns, so that a drift favours neither.
func (s *search) alternate(ctx context.Context, d *duel, l measure.Launch, pairs int) error {
	variants := [2]measure.Variant{asGiven(l), launching(d.kernel, d.plan, l)}
	measurements := [2]*tune.Measurement{&d.original, &d.rival}
	return s.exclusively(func() error {
		for turn := range 2 * pairs {
			side := (turn + 1) / 2 % 2 // original, plan, plan, original
			timing, err := s.timeOf(ctx, variants[side])
			if err != nil {
				return err
			}
			if m := measurements[side]; tune.Plausible(timing.Elapsed) {
				m.Timer, m.Samples = timing.Timer, append(m.Samples, timing.Elapsed)
			}
			// Long launches stop as soon as the answer is plain.
			enough := len(d.rival.Samples) >= fewestPairs && s.isLong() || len(d.rival.Samples) >= rankSumPairs && s.time > disturbingLaunch
			if turn%2 == 1 && enough && isClearlyFaster(d.original.Samples, d.rival.Samples) {
				break
			}
		}
		return nil
	})
}

func isClearlyFaster(before, after []time.Duration) bool {
	return len(before) > 0 && len(after) > 0 && float64(slices.Min(before)) >= clearGain*float64(slices.Max(after))
}

// isFaster asks for a gain in the median, and for the rank-sum test of Mann and Whitney to rule out luck.
func isFaster(before, after []time.Duration) bool {
	if min(len(before), len(after)) < rankSumPairs {
		return isClearlyFaster(before, after)
	}
	wins := 0.0
	for _, b := range before {
		for _, a := range after {
			if a < b {
				wins++
			} else if a == b {
				wins += 0.5
			}
		}
	}
	m, n := float64(len(before)), float64(len(after))
	return gains(tune.Median(before), tune.Median(after)) && (wins-m*n/2)/math.Sqrt(m*n*(m+n+1)/12) >= significantZ
}

// checkDisturbed compares the outputs on slightly changed data. Data that the original itself cannot take shows nothing.
func (s *search) checkDisturbed(ctx context.Context, d duel) error {
	l := s.launch.Launch
	loaded, err := s.replay.Load(ctx, l, true)
	if err == nil && loaded.Disturbed {
		_, err = s.keep(ctx, l)
	}
	if err != nil || !loaded.Disturbed {
		return ctx.Err()
	}
	_, err = s.compare(ctx, launching(d.kernel, d.plan, l))
	return err
}

// checkLater compares the outputs and times on the other launches of the kind.
func (s *search) checkLater(ctx context.Context, d duel) error {
	for _, l := range s.launch.Later {
		l.Kernel, l.Dir = s.launch.Kernel, s.launch.Dir
		if !d.plan.Covers(l.Grid, l.Offset) || !s.sharesConstants(l, d.plan.Rewrite.Constants) {
			continue // the user has edited one of them
		}
		if err := s.reload(ctx, l); err != nil {
			return err
		}
		if _, err := s.compare(ctx, launching(d.kernel, d.plan, l)); err != nil {
			return err
		}
		if l.Grid == s.launch.Grid || s.isLong() {
			continue
		}
		d.original, d.rival = tune.Measurement{}, tune.Measurement{}
		if err := s.alternate(ctx, &d, l, laterPairs); err != nil {
			return err
		}
		if float64(tune.Median(d.rival.Samples)) > laterTolerance*float64(tune.Median(d.original.Samples)) {
			return errNotFaster
		}
	}
	return nil
}

func (s *search) sharesConstants(l measure.Launch, constants rewrite.Constants) bool {
	return !slices.ContainsFunc(constants.Names(), func(name string) bool { return l.Args[name] != s.launch.Args[name] })
}
