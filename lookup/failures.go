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
func (s *Site) recordFailure(sc *scenario, slot int, failure tune.Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := note{scenario: sc, slot: int32(slot), failure: failure}
	if sc, slot = s.current(sc, slot); sc != nil {
		s.fail(sc, slot, failure)
		s.update(sc)
		if !failure.Lasting() {
			n = note{scenario: sc, kind: doubtNote}
		}
	}
	if s.mode != Frozen {
		s.store(n)
	}
}

func (s *Site) fail(sc *scenario, slot int, failure tune.Failure) {
	failed := sc.space.candidates[slot]
	sc.learner.Fail(slot, failure, failed.worked)
	sc.replan, sc.answered, s.usage.failed = true, learn.None, true
	if slot == sc.pinned {
		sc.pinned = learn.None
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
// scenario's learner has ended bans.
func (s *Site) noteSuccess(sc *scenario, slot int) {
	sc.space.candidates[slot].worked, sc.space.candidates[slot].avoidFor = true, 0
	s.stopAvoiding(sc.space.candidates[slot])
	sc.learner.Ended(func(slot int, forgiven bool) {
		if forgiven {
			s.stopAvoiding(sc.space.candidates[slot])
		}
		s.epoch.Add(1)
		sc.loadPin()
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
func (s *Site) assumeSuccess(sc *scenario) {
	if s.mode == Frozen && sc.answered != learn.None && sc.learner.Failing() {
		sc.replan = sc.learner.Succeed(sc.answered) || sc.replan
		s.noteSuccess(sc, sc.answered)
	}
}

// markAvoided brings the scenario's marks up to date with failures on other datasets.
func (sc *scenario) markAvoided() {
	marks := sc.learner.Marks
	for slot, candidate := range sc.space.candidates {
		if candidate.avoidUntil > 0 && sc.site.usage.steps() >= candidate.avoidUntil {
			candidate.avoid, candidate.avoidUntil = "", 0
		}
		switch {
		case candidate.avoid == "":
			if marks[slot] == learn.Avoided || marks[slot] == learn.Shunned {
				marks[slot] = learn.Open
			}
		case marks[slot] == learn.Timed || marks[slot] >= learn.Shunned || sc.learner.Retrying(slot):
		case candidate.avoid == tune.Wrong || candidate.avoid == tune.Crashed:
			sc.learner.Mark(slot, learn.Shunned)
		case marks[slot] != learn.Avoided:
			sc.learner.Mark(slot, learn.Avoided)
		}
	}
}

// carryFailures gives a scenario the failures that the one it replaces has met.
// Those of a frozen site, or that await a verdict, are nowhere else.
func (s *Site) carryFailures(old, replacement *scenario) {
	slotOf := func(slot int) int {
		if slot, found := replacement.space.find(old.space.candidates[slot].config, old.space.candidates[slot].local); found {
			return slot
		}
		return learn.None
	}
	replacement.learner.TakeFailures(&old.learner, slotOf)
	if replacement.pinned != learn.None && replacement.learner.Marks[replacement.pinned] >= learn.Failed {
		replacement.pinned = learn.None
	}
	if replacement.learner.Failing() || old.learner.Failing() {
		replacement.priorStale = true
	}
	replacement.replan = true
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
