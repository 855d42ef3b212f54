package offline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/measure/worker"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// tryingShare of a time budget goes to new candidates, and the rest to the race among them.
const tryingShare = 0.8

// A search is one run of one scenario.
type search struct {
	*Builder
	job       *Job
	worker    *worker.Worker
	scenario  tune.Scenario
	launch    tune.Launch // as lookup is asked for it
	reference measure.Reference
	all       []tune.Config // of every shard
	own       []tune.Config
	race      measure.Race
	outcome   Outcome
	unsaved   []tune.Measurement
	// record takes each result: it adds to unsaved, unless a site stores it.
	record func(tune.Measurement)
}

func (s *search) run(ctx context.Context) (Outcome, error) {
	s.own = s.Shard.of(s.all)
	s.race = measure.Race{Runner: s, Rounds: s.job.Rounds, Seed: s.job.Launch.Seed, Report: s.report}
	s.record = s.keep
	s.outcome = Outcome{
		Device: s.scenario.Device.Name, Kernel: s.scenario.Kernel.Name, Dataset: s.scenario.Dataset.String(),
		Candidates: len(s.own), Scenario: s.scenario,
	}
	known, err := stored(s.Tuner.DB(), s.scenario)
	if err != nil {
		return s.outcome, err
	}
	if s.job.Afresh {
		known = slices.DeleteFunc(known, func(m tune.Measurement) bool { return m.Failure != tune.Wrong })
	}
	s.race.Resume(among(known, s.own))
	trials := min(cmp.Or(s.job.Trials, len(s.own)), len(s.own))
	if todo := trials - len(s.race.Standings()); todo > 0 || !s.race.Finished() {
		err = s.measure(ctx, known, max(todo, 0))
	}
	if errors.Is(err, measure.ErrBudget) {
		s.outcome.OutOfTime, err = true, nil
	}
	s.outcome.Standings = s.race.Standings()
	if err = errors.Join(err, s.save()); err != nil {
		return s.outcome, err
	}
	site, err := s.site(lookup.Frozen, s.all)
	if err == nil {
		s.outcome.Answer = site.BestFor(s.launch)
	}
	return s.outcome, err
}

// measure tries todo new candidates, and then finishes the race.
func (s *search) measure(ctx context.Context, known []tune.Measurement, todo int) (err error) {
	s.Observer.Progress("trying", 0, todo)
	reference := s.reference
	if len(reference.Panel) == 0 {
		reference.Panel = panelOf(withoutFailed(s.all, known), s.scenario.Dataset.Dims())
	}
	if s.outcome.Reference, err = s.worker.Calibrate(ctx, reference); err != nil {
		return err
	}
	start := time.Now()
	s.race.Deadline = s.Deadline
	if end := start.Add(s.job.Time); s.job.Time > 0 && (s.Deadline.IsZero() || end.Before(s.Deadline)) {
		s.race.Deadline = end
	}
	if err := s.race.WarmUp(ctx, s.outcome.Reference); err != nil {
		return err
	}
	next, err := s.strategy(ctx)
	if err != nil {
		return err
	}
	for ; s.outcome.Tried < todo; s.outcome.Tried++ {
		if limit := s.race.Deadline; !limit.IsZero() && time.Since(start).Seconds() > tryingShare*limit.Sub(start).Seconds() {
			s.outcome.OutOfTime = true
			break
		}
		if err := next(); err != nil {
			return err
		}
		if err := s.save(); err != nil {
			return err
		}
		s.Observer.Progress("trying", s.outcome.Tried+1, todo)
	}
	rounds := 0
	return s.race.Finish(ctx, func() error {
		rounds++
		s.Observer.Progress("racing", rounds, cmp.Or(s.job.Rounds, measure.DefaultRounds))
		return s.save()
	})
}

// Run counts the launches that the race asks of the worker.
func (s *search) Run(ctx context.Context, c tune.Config) (measure.Timing, error) {
	s.outcome.Launches++
	return s.worker.Run(ctx, c)
}

func (s *search) report(m tune.Measurement, cause error) {
	if s.record(m); cause != nil {
		s.Observer.Failed(m.Config, cause)
	}
}

func (s *search) keep(m tune.Measurement) { s.unsaved = append(s.unsaved, m) }

func (s *search) save() error {
	err := s.Tuner.Flush()
	if err == nil && len(s.unsaved) > 0 {
		err = s.Tuner.DB().Append([]tune.Result{{Scenario: s.scenario, Measurements: s.unsaved}})
		s.unsaved = nil
	}
	return err
}

func (s *search) site(mode lookup.Mode, candidates []tune.Config) (*lookup.Site, error) {
	return s.Tuner.Prepare(s.scenario.Device, s.scenario.Kernel,
		lookup.InMode(mode), lookup.Candidates(candidates...), lookup.TimedBy(s.worker.Timer))
}
