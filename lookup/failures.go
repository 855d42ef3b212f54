package lookup

import (
	"errors"
	"math"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// outcomes is how a candidate has fared on all of a site's datasets. The site's lock guards it.
type outcomes struct {
	tried  bool         // it has been handed out as a trial
	worked bool         // it has run on this machine, so it is also compiled
	avoid  tune.Failure // how it has failed, if that is likely to recur on other datasets
	// It is avoided for avoidFor steps of the site's use, which end at avoidUntil.
	// That is zero where there is no end.
	avoidFor, avoidUntil int
}

// A candidate that has failed on one dataset is avoided on the others for
// firstAvoidance steps, and avoidanceGrowth times as long after each further failure.
// So a host whose datasets never recur loses under 2% of its launches at first, and soon none.
const firstAvoidance, avoidanceGrowth = 64, 4

// Built reports whether a candidate's first launch is behind it.
func (sp *space) Built(slot int) bool { return sp.candidates[slot].worked }

func failureOf(err error) tune.Failure {
	if failure, found := errors.AsType[tune.Failure](err); found {
		if _, unknown := tune.ParseFailure(string(failure)); unknown == nil {
			return failure
		}
	}
	return tune.Failed
}

func recursOnOtherDatasets(failure tune.Failure) bool {
	return failure == tune.Refused || failure == tune.Wrong || failure == tune.Compile || failure == tune.Crashed
}

// recordFailure waits for the site's lock, unlike a timing, because a failure must
// count before the host asks again.
func (s *Site) recordFailure(c *cell, slot int, failure tune.Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := note{cell: c, slot: int32(slot), failure: failure}
	if c, slot = s.current(c, slot); c != nil {
		s.fail(c, slot, failure)
		s.update(c)
		if !failure.Lasting() {
			n = note{cell: c, kind: doubtNote}
		}
	}
	if s.mode != Frozen {
		s.store(n)
	}
}

func (s *Site) fail(c *cell, slot int, failure tune.Failure) {
	failed := c.space.candidates[slot]
	c.learner.Fail(slot, failure, failed.worked)
	c.replan, c.answered = true, learn.None
	if slot == c.pinned {
		c.pinned = learn.None
	}
	if !recursOnOtherDatasets(failure) || failed.avoid == tune.Wrong {
		return
	}
	if failed.avoid == "" {
		failed.avoidFor = min(max(failed.avoidFor*avoidanceGrowth, firstAvoidance), math.MaxInt32/avoidanceGrowth)
	}
	if failed.avoid, failed.avoidUntil = failure, s.usage.steps()+failed.avoidFor; failure == tune.Wrong || failure == tune.Crashed && !failed.worked {
		failed.avoidUntil = 0
	}
	s.epoch.Add(1)
}

// noteSuccess passes on to other datasets that a candidate works, and that the
// cell's learner has ended bans.
func (s *Site) noteSuccess(c *cell, slot int) {
	c.space.candidates[slot].worked, c.space.candidates[slot].avoidFor = true, 0
	s.stopAvoiding(c.space.candidates[slot])
	c.learner.Ended(func(slot int, forgiven bool) {
		if forgiven {
			s.stopAvoiding(c.space.candidates[slot])
		}
		s.epoch.Add(1)
		c.loadPin()
	})
}

func (s *Site) stopAvoiding(c *candidate) {
	if c.avoid != "" && c.avoid != tune.Wrong {
		c.avoid = ""
		s.epoch.Add(1)
	}
}

// assumeSuccess lets a frozen site's bans end. Its host records no timings, so an
// answer counts as having worked if the next question comes before any failure.
func (s *Site) assumeSuccess(c *cell) {
	if s.mode == Frozen && c.answered != learn.None && c.learner.Failing() {
		c.replan = c.learner.Succeed(c.answered) || c.replan
		s.noteSuccess(c, c.answered)
	}
}

// markAvoided brings the cell's marks up to date with failures on other datasets.
func (c *cell) markAvoided() {
	marks := c.learner.Marks
	for slot, candidate := range c.space.candidates {
		if candidate.avoidUntil > 0 && c.site.usage.steps() >= candidate.avoidUntil {
			candidate.avoid, candidate.avoidUntil = "", 0
		}
		switch {
		case candidate.avoid == "":
			if marks[slot] == learn.Avoided || marks[slot] == learn.Shunned {
				marks[slot] = learn.Open
			}
		case marks[slot] == learn.Timed || marks[slot] >= learn.Shunned || c.learner.Retrying(slot):
		case candidate.avoid == tune.Wrong || candidate.avoid == tune.Crashed:
			c.learner.Mark(slot, learn.Shunned)
		case marks[slot] != learn.Avoided:
			c.learner.Mark(slot, learn.Avoided)
		}
	}
}

// carryFailures gives a cell the failures that the one it replaces has met.
// Those of a frozen site, or that await a verdict, are nowhere else.
func (s *Site) carryFailures(old, renewed *cell) {
	slotOf := func(slot int) int {
		if slot, found := renewed.space.find(old.space.candidates[slot].config, old.space.candidates[slot].local); found {
			return slot
		}
		return learn.None
	}
	renewed.learner.TakeFailures(&old.learner, slotOf)
	if renewed.pinned != learn.None && renewed.learner.Marks[renewed.pinned] >= learn.Failed {
		renewed.pinned = learn.None
	}
	if renewed.learner.Failing() || old.learner.Failing() {
		s.believe(renewed)
	}
	renewed.replan = true
}

// indexOutcomes notes which configurations have run on this machine, and which
// have failed on more of its datasets than they have run on.
func (k *knowledge) indexOutcomes() {
	k.built, k.failed = map[tune.Config]bool{}, map[tune.Config]tune.Failure{}
	balance := map[tune.Config]int{}
	for _, e := range k.evidence {
		for i := 0; i < len(e.standings) && e.from.same; i++ {
			standing := &e.standings[i]
			if standing.Own {
				k.built[standing.Config] = true
			}
			if recursOnOtherDatasets(standing.Failure) && k.failed[standing.Config] != tune.Wrong {
				k.failed[standing.Config] = standing.Failure
				balance[standing.Config]--
			}
		}
	}
	if len(k.failed) == 0 {
		return
	}
	for _, e := range k.evidence {
		for i := 0; i < len(e.standings) && e.from.same; i++ {
			if config := e.standings[i].Config; e.standings[i].Failure == "" && k.failed[config] != "" && k.failed[config] != tune.Wrong {
				if balance[config]++; balance[config] > 0 {
					delete(k.failed, config)
				}
			}
		}
	}
}

// takeOutcomes gives the space's candidates what the database says of them.
func (sp *space) takeOutcomes(k *knowledge) {
	find := func(config tune.Config) *candidate {
		local, _ := config.Local()
		if slot, found := sp.find(config, local); found && config.IsLocal() == (sp.set == sizesSet) {
			return sp.candidates[slot]
		}
		return &candidate{}
	}
	for config := range k.built {
		find(config).worked = true
	}
	for config, failure := range k.failed {
		if c := find(config); c.avoid == "" && c.avoidFor == 0 || failure == tune.Wrong {
			c.avoid, c.avoidUntil = failure, 0
		}
	}
}
