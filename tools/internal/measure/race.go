package measure

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// DefaultRounds is the number of timings that a contender gets.
const DefaultRounds = 15

// margins says, by the number of a configuration's timings, how far above the
// leader's median even its fastest must lie for it to be dropped. Noise only ever
// adds time, so a configuration's fastest timing errs in its favour.
var margins = [...]float64{1: 4, 2: 1.5, 3: 1.25, 4: 1.15, 5: 1.1, 6: 1.07, 7: 1.05, 8: 1.03}

const (
	// A device that was idle runs slowly at first.
	warmUpLaunches = 20
	warmUpTime     = 100 * time.Millisecond
	// maxUntimed is how many launches in a row may give no usable time.
	maxUntimed = 4
)

// A Runner launches a configuration once; see [Bench.Run].
type Runner interface {
	Run(ctx context.Context, c tune.Config) (Timing, error)
}

// ErrBudget says that a race has reached its deadline.
var ErrBudget = errors.New("the time budget is spent")

// A Race finds the fastest of some configurations with few launches.
//
// Each configuration enters with one timing. Rounds then time the contenders in
// shuffled order, so that a drift of the device's speed favours none of them.
// Whether one still contends depends on the timings alone, so a race that is
// given the timings of an interrupted one goes on where that stopped.
type Race struct {
	Runner   Runner
	Rounds   int       // zero for DefaultRounds; at most tune.MaxSamples
	Deadline time.Time // no launch starts after it; zero for none
	Seed     uint64
	// Report is given each new timing or failure, and a failure's cause.
	Report func(m tune.Measurement, cause error)

	entries []*entry
	index   map[tune.Config]*entry
}

type entry struct {
	tune.Measurement
	contends bool // it may be timed again in this race
}

func (r *Race) entry(c tune.Config) *entry {
	if r.index[c] == nil {
		if r.index == nil {
			r.index = map[tune.Config]*entry{}
		}
		r.index[c] = &entry{Measurement: tune.Measurement{Config: c}}
		r.entries = append(r.entries, r.index[c])
	}
	return r.index[c]
}

// Resume starts from stored measurements, one for each configuration. Those that
// are decided are not timed again, except the leader when it has a challenger.
func (r *Race) Resume(known []tune.Measurement) {
	for _, m := range known {
		r.entry(m.Config).Measurement = m
	}
	leader := r.leader()
	for _, e := range r.entries {
		e.contends = r.undecided(e, leader)
	}
}

// Knows reports whether a configuration has a timing or a failure.
func (r *Race) Knows(c tune.Config) bool {
	e := r.index[c]
	return e != nil && (len(e.Samples) > 0 || e.Failure != "")
}

// WarmUp launches a configuration for a moment, and keeps no timing.
func (r *Race) WarmUp(ctx context.Context, c tune.Config) error {
	limit := warmUpTime
	if !r.Deadline.IsZero() {
		limit = min(limit, time.Until(r.Deadline)/10)
	}
	for i, start := 0, time.Now(); i < warmUpLaunches && time.Since(start) < limit; i++ {
		if _, err := r.Runner.Run(ctx, c); err != nil {
			if _, isFailure := errors.AsType[tune.Failure](err); isFailure {
				return nil // found again, and reported, when it enters
			}
			return err
		}
	}
	return nil
}

// Enter checks a configuration and times it once.
func (r *Race) Enter(ctx context.Context, c tune.Config) error {
	e := r.entry(c)
	e.contends = true
	return r.time(ctx, e)
}

func (r *Race) time(ctx context.Context, e *entry) error {
	for range maxUntimed {
		if !r.Deadline.IsZero() && !time.Now().Before(r.Deadline) {
			return ErrBudget
		}
		timing, err := r.Runner.Run(ctx, e.Config)
		if failure, isFailure := errors.AsType[tune.Failure](err); isFailure {
			e.Failure = failure
			r.Report(tune.Measurement{Config: e.Config, Timer: e.Timer, Failure: failure}, err)
			return nil
		} else if err != nil {
			return err
		}
		if timing.Cold || !tune.Plausible(timing.Elapsed) {
			continue
		}
		e.Timer, e.Samples = timing.Timer, append(e.Samples[max(len(e.Samples)-tune.MaxSamples+1, 0):], timing.Elapsed)
		if e.Failure != tune.Wrong {
			e.Failure = ""
		}
		r.Report(tune.Measurement{Config: e.Config, Timer: e.Timer, Samples: []time.Duration{timing.Elapsed}}, nil)
		return nil
	}
	e.Failure = tune.Failed
	r.Report(tune.Measurement{Config: e.Config, Failure: e.Failure}, errors.New("the timer gives it no usable time"))
	return nil
}

// Finish runs rounds until every contender is dropped or has all its timings. It
// calls beforeRound, if that is not nil, before each.
func (r *Race) Finish(ctx context.Context, beforeRound func() error) error {
	shuffler := rand.New(rand.NewPCG(r.Seed, 0))
	for field := r.field(); len(field) > 0; field = r.field() {
		if beforeRound != nil {
			if err := beforeRound(); err != nil {
				return err
			}
		}
		shuffler.Shuffle(len(field), func(i, j int) { field[i], field[j] = field[j], field[i] })
		for _, e := range field {
			if err := r.time(ctx, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finished reports whether Finish would launch nothing.
func (r *Race) Finished() bool { return len(r.field()) == 0 }

// field returns the undecided contenders, and the leader if there are any.
func (r *Race) field() []*entry {
	leader := r.leader()
	var field []*entry
	for _, e := range r.entries {
		if e.contends && r.undecided(e, leader) {
			field = append(field, e)
		}
	}
	if len(field) > 0 && !slices.Contains(field, leader) {
		field = append(field, leader)
	}
	return field
}

func (r *Race) leader() *entry {
	var leader *entry
	var best time.Duration
	for _, e := range r.entries {
		if median := tune.Median(e.Samples); e.Failure == "" && median > 0 && (leader == nil || median < best) {
			leader, best = e, median
		}
	}
	return leader
}

func (r *Race) undecided(e, leader *entry) bool {
	n := len(e.Samples)
	if e.Failure != "" || n == 0 || n >= min(cmp.Or(r.Rounds, DefaultRounds), tune.MaxSamples) {
		return false
	}
	return float64(slices.Min(e.Samples)) <= margins[min(n, len(margins)-1)]*float64(tune.Median(leader.Samples))
}

// Standings ranks the configurations that have a timing or a failure.
func (r *Race) Standings() []tune.Standing {
	measurements := make([]tune.Measurement, len(r.entries))
	for i, e := range r.entries {
		measurements[i] = e.Measurement
	}
	return tune.Rank(measurements)
}
