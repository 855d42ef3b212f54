package lookup

import (
	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Choose returns the configuration to launch next for a dataset. It is always
// legal, and may be a trial unless the site is frozen.
func (s *Site) Choose(dataset tune.Dataset) Choice {
	sc := s.table.Load().find(dataset, 0)
	if sc == nil {
		sc = s.addScenario(&tune.Launch{Dataset: dataset})
	}
	return s.choose(sc)
}

// ChooseFor is [Site.Choose] for a host that can tell the launch's arguments, or
// the size that it would have used, which both make the answer better. It keeps
// no reference to the arguments.
func (s *Site) ChooseFor(launch tune.Launch) Choice {
	sc := s.table.Load().find(launch.Dataset, s.detailOf(&launch))
	if sc == nil {
		sc = s.addScenario(&launch)
	}
	return s.choose(sc)
}

func (s *Site) choose(sc *scenario) Choice {
	s.noteUse()
	answer := sc.published()
	choice := answer.choice(sc)
	if answer&(hasTrial|hasPending) != 0 || s.outdated(sc, answer) {
		choice = s.chooseSlowly(sc, choice)
	}
	s.tuner.counters.answered(choice.Source())
	return choice
}

// chooseSlowly does what is waiting to be done for a scenario. If another goroutine is at
// work, the standing answer will do.
func (s *Site) chooseSlowly(sc *scenario, standing Choice) Choice {
	if !s.lock(s.mode == Search) {
		return standing
	}
	defer s.mu.Unlock()
	s.assumeSuccess(sc)
	s.update(sc)
	trial := sc.plan.Trial
	if trial == learn.None {
		sc.answered = sc.published().slot()
		return sc.published().choice(sc)
	}
	s.issue(sc, trial)
	sc.plan.Trial, sc.replan = learn.None, s.mode == Search
	sc.publish()
	return Choice{scenario: sc, answer: answerOf(trial, Trial)}
}

func (s *Site) lock(wait bool) bool {
	if wait {
		s.mu.Lock()
		return true
	}
	return s.mu.TryLock()
}

// Best returns the best configuration known for a dataset. It is never a trial.
func (s *Site) Best(dataset tune.Dataset) Choice { return s.BestFor(tune.Launch{Dataset: dataset}) }

// BestFor is to [Site.Best] what [Site.ChooseFor] is to Choose.
func (s *Site) BestFor(launch tune.Launch) Choice {
	sc := s.mostTimed(s.scenarioFor(launch))
	if answer := sc.published(); answer&hasPending != 0 || s.outdated(sc, answer) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.update(sc)
	}
	return sc.published().choice(sc)
}

// Insist returns the choice of a configuration that the host has picked itself,
// so that its timing can be recorded. It reports false if the configuration is
// not among the site's candidates for the dataset, or is not legal.
func (s *Site) Insist(dataset tune.Dataset, config tune.Config) (Choice, bool) {
	return s.InsistFor(tune.Launch{Dataset: dataset}, config)
}

// InsistFor is to [Site.Insist] what [Site.ChooseFor] is to Choose.
func (s *Site) InsistFor(launch tune.Launch, config tune.Config) (Choice, bool) {
	sc := s.scenarioFor(launch)
	local, _ := config.Local()
	slot, found := sc.space.find(config, local)
	if !found || sc.space.bySize != nil && !config.IsLocal() {
		return Choice{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sc.learner.Marks[slot] == learn.Illegal {
		return Choice{}, false
	}
	if untried := sc.learner.Postpone(); untried != learn.None {
		sc.space.candidates[untried].tried = false // so that it uses up none of the kernel's share of configurations
	}
	return Choice{scenario: sc, answer: answerOf(slot, Trial), time: sc.learner.Time(slot)}, true
}
