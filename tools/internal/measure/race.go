package measure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/race"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// DefaultRounds is the number of timings that a contender gets.
const DefaultRounds = 15

// margins holds the [race.Rules.Margin] by the number of a configuration's timings.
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

// A Race finds the fastest configuration of a kernel by the rules of package race.
// Each configuration enters with one timing, and [Race.Finish] runs the rounds.
type Race struct {
	Runner   Runner
	Rounds   int       // zero for DefaultRounds; at most tune.MaxSamples
	Deadline time.Time // no launch starts after it; zero for none
	Seed     uint64
	// Report is given each new timing or failure, and a failure's cause.
	Report func(m tune.Measurement, cause error)

	entries []*tune.Measurement
	index   map[tune.Config]*tune.Measurement
	decided map[tune.Config]bool // by an earlier race, so that this one does not take them up again
}

func (r *Race) rules() race.Rules {
	return race.Rules{
		Typical: tune.Median,
		Enough: func(m *tune.Measurement, _ time.Duration) bool {
			entered := len(m.Samples) > 0
			return !entered || r.decided[m.Config] || len(m.Samples) >= min(cmp.Or(r.Rounds, DefaultRounds), tune.MaxSamples)
		},
		Margin: func(m *tune.Measurement, _ time.Duration) float64 {
			return margins[min(len(m.Samples), len(margins)-1)]
		},
	}
}

func (r *Race) entry(c tune.Config) *tune.Measurement {
	if r.index[c] == nil {
		if r.index == nil {
			r.index = map[tune.Config]*tune.Measurement{}
		}
		r.index[c] = &tune.Measurement{Config: c}
		r.entries = append(r.entries, r.index[c])
	}
	return r.index[c]
}

// Resume starts from stored measurements, one for each configuration. Those that
// are decided are not timed again, except the leader when it has a challenger.
func (r *Race) Resume(known []tune.Measurement) {
	for _, m := range known {
		*r.entry(m.Config) = m
	}
	r.decided = map[tune.Config]bool{}
	undecided, _ := r.rules().Undecided(r.entries)
	for _, m := range r.entries {
		r.decided[m.Config] = !slices.Contains(undecided, m)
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
	delete(r.decided, c)
	return r.time(ctx, r.entry(c))
}

func (r *Race) time(ctx context.Context, e *tune.Measurement) error {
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
		e.Timer = timing.Timer
		race.Add(e, timing.Elapsed)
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
	return r.rules().Run(r.entries, r.Seed, func(field []*tune.Measurement) error {
		if beforeRound != nil {
			if err := beforeRound(); err != nil {
				return err
			}
		}
		for _, e := range field {
			if err := r.time(ctx, e); err != nil {
				return err
			}
		}
		return nil
	})
}

// Finished reports whether Finish would launch nothing.
func (r *Race) Finished() bool { return len(r.rules().Field(r.entries)) == 0 }

// Standings ranks the configurations that have a timing or a failure.
func (r *Race) Standings() []tune.Standing {
	measurements := make([]tune.Measurement, len(r.entries))
	for i, e := range r.entries {
		measurements[i] = *e
	}
	return tune.Rank(measurements)
}
