package lookup

import (
	"time"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Choose returns the configuration to launch next for a dataset. It is always
// legal, and may be a trial unless the site is frozen.
func (s *Site) Choose(dataset tune.Dataset) Choice {
	c := s.table.Load().find(dataset, 0)
	if c == nil {
		c = s.meet(&tune.Launch{Dataset: dataset})
	}
	return s.choose(c)
}

// ChooseFor is [Site.Choose] for a host that can tell the launch's arguments, or
// the size that it would have used, which both make the answer better. It keeps
// no reference to the arguments.
func (s *Site) ChooseFor(launch tune.Launch) Choice {
	c := s.table.Load().find(launch.Dataset, s.detailOf(&launch))
	if c == nil {
		c = s.meet(&launch)
	}
	return s.choose(c)
}

func (s *Site) choose(c *cell) Choice {
	answer := c.published()
	choice := answer.choice(c)
	if answer&(hasTrial|hasMail) != 0 || s.outdated(c, answer) {
		choice = s.attend(c, choice)
	}
	s.tuner.counters.answered(choice.Source())
	return choice
}

// attend does what is waiting to be done for a cell. If another goroutine is at
// work, the standing answer will do.
func (s *Site) attend(c *cell, standing Choice) Choice {
	if !s.lock(s.mode == Search) {
		return standing
	}
	defer s.mu.Unlock()
	s.assumeSuccess(c)
	s.update(c)
	trial := c.plan.Trial
	if trial == learn.None {
		c.answered = c.published().slot()
		return c.published().choice(c)
	}
	s.issue(c, trial)
	c.plan.Trial, c.replan = learn.None, s.mode == Search
	c.publish()
	return Choice{cell: c, answer: answerOf(trial, Trial)}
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
	c := s.mostTimed(s.cellOf(launch))
	if answer := c.published(); answer&hasMail != 0 || s.outdated(c, answer) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.update(c)
	}
	return c.published().choice(c)
}

// Insist returns the choice of a configuration that the host has picked itself,
// so that its timing can be recorded. It reports false if the configuration is
// not among the site's candidates for the dataset, or is not legal.
func (s *Site) Insist(dataset tune.Dataset, config tune.Config) (Choice, bool) {
	return s.InsistFor(tune.Launch{Dataset: dataset}, config)
}

// InsistFor is to [Site.Insist] what [Site.ChooseFor] is to Choose.
func (s *Site) InsistFor(launch tune.Launch, config tune.Config) (Choice, bool) {
	c := s.cellOf(launch)
	local, _ := config.Local()
	slot, found := c.space.find(config, local)
	if !found || c.space.bySize != nil && !config.IsLocal() {
		return Choice{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.learner.Marks[slot] == learn.Illegal {
		return Choice{}, false
	}
	c.learner.Postpone()
	return Choice{cell: c, answer: answerOf(slot, Trial), time: c.learner.Time(slot)}, true
}

// Record takes back how a choice fared: its time, or an error if it did not
// run or gave wrong results. An error that wraps a [tune.Failure] counts as
// that, and any other as [tune.Failed]; the next Choose gives the next best. A
// failure that may pass is tried again later, and is not stored if the device
// turns out to have been the cause.
// A time that is not above zero and at most [tune.MaxTime] is rejected.
//
// A frozen site only remembers failures, and only in memory.
func (s *Site) Record(choice Choice, elapsed time.Duration, err error) {
	c, slot := choice.cell, choice.answer.slot()
	if c == nil {
		return
	}
	s = c.site
	var failure tune.Failure
	switch {
	case !c.recordable:
		return
	case err != nil:
		failure = failureOf(err)
	case !tune.Plausible(elapsed):
		s.tuner.counters.rejected.Add(1)
		return
	case s.mode == Frozen:
		return
	}
	if failure != "" {
		s.recordFailure(c, slot, failure)
		return
	}
	s.store(note{cell: c, slot: int32(slot), elapsed: elapsed})
	if !s.lock(s.mode == Search) {
		c.post(slot, elapsed)
		return
	}
	defer s.mu.Unlock()
	if c, slot = s.current(c, slot); c == nil {
		return
	}
	s.observe(c, slot, elapsed)
	s.update(c)
}

// current follows a choice to the cell that has replaced its own, if any has.
func (s *Site) current(c *cell, slot int) (*cell, int) {
	if !c.retired {
		return c, slot
	}
	chosen := c.space.candidates[slot]
	if c = s.table.Load().find(c.key.dataset, c.key.detail); c != nil {
		if slot, found := c.space.find(chosen.config, chosen.local); found {
			return c, slot
		}
	}
	return nil, 0
}

// Limits on the datasets that are stored for one device and kernel, so that a
// host whose inputs never repeat does not fill the disk.
const (
	maxNewDatasets    = 8192 // from one site, unless they recur
	maxStoredDatasets = 50_000
)

// store hands a record to the journal, unless its dataset is one too many.
func (s *Site) store(n note) {
	c := n.cell
	records := c.records.Add(1)
	if !c.admitted.Load() {
		added := s.admitted.Load()
		if added >= maxNewDatasets && records < recurring ||
			max(added, int64(s.knowledge.Load().datasets)) >= maxStoredDatasets {
			n.unstored = true
		} else if c.admitted.CompareAndSwap(false, true) {
			s.admitted.Add(1)
		}
	}
	s.tuner.journal.add(n)
}
