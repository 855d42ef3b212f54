package lookup

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// Record takes back how a choice fared: its time, or an error if it did not
// run or gave wrong results. An error that wraps a [tune.Failure] counts as
// that, and any other as [tune.Failed]; the next Choose gives the next best. A
// failure that may pass is tried again later, and is not stored if the device
// turns out to have been the cause.
// A time that is not above zero and at most [tune.MaxTime] is rejected.
//
// A frozen site only remembers failures, and only in memory.
func (s *Site) Record(choice Choice, elapsed time.Duration, err error) {
	sc, slot := choice.scenario, choice.answer.slot()
	if sc == nil {
		return
	}
	s = sc.site
	var failure tune.Failure
	switch {
	case !sc.recordable:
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
		s.recordFailure(sc, slot, failure)
		return
	}
	s.store(note{scenario: sc, slot: int32(slot), elapsed: elapsed})
	if !s.lock(s.mode == Search) {
		sc.leavePending(slot, elapsed)
		return
	}
	defer s.mu.Unlock()
	if sc, slot = s.current(sc, slot); sc == nil {
		return
	}
	s.observe(sc, slot, elapsed)
	s.update(sc)
}

// current follows a choice to the scenario that has replaced its own, if any has.
func (s *Site) current(sc *scenario, slot int) (*scenario, int) {
	if !sc.retired {
		return sc, slot
	}
	chosen := sc.space.candidates[slot]
	if sc = s.table.Load().find(sc.key.dataset, sc.key.detail); sc != nil {
		if slot, found := sc.space.find(chosen.config, chosen.local); found {
			return sc, slot
		}
	}
	return nil, 0
}

func (s *Site) observe(sc *scenario, slot int, elapsed time.Duration) {
	if sc.borrowed {
		sc.borrowed = false
		sc.learner.Reset()
	}
	s.usage.add(sc, elapsed)
	arms := sc.learner.Arms()
	if sc.learner.Observe(slot, elapsed) {
		sc.replan = true
	}
	if sc.space.interpolates() && sc.learner.Arms() > arms {
		s.epoch.Add(1)
	}
	s.noteSuccess(sc, slot)
}

// leavePending leaves a timing for whoever next holds the site's lock. If one is there
// already the learner misses this one; the database still gets it.
func (sc *scenario) leavePending(slot int, elapsed time.Duration) {
	if sc.pending.Load() == 0 && sc.pending.CompareAndSwap(0, uint64(slot)<<elapsedBits|uint64(elapsed)) &&
		sc.published()&isSettled == 0 {
		sc.answer.Or(uint32(hasPending))
	}
}

// store hands a record to the journal, which drops it if its dataset is one too many.
func (s *Site) store(n note) {
	n.unstored = !s.quota.admit(n.scenario, s.knowledge.Load().datasets)
	s.tuner.journal.add(n)
}

// Limits on the datasets that are stored for one device and kernel, so that a
// host whose inputs never repeat does not fill the disk.
const (
	maxNewDatasets    = 8192 // from one site, unless they recur
	maxStoredDatasets = 50_000
)

// A quota counts the datasets that a site has added to the database.
type quota struct {
	added   atomic.Int64
	warning sync.Once // that it adds no more
}

// admit counts a record of a scenario, and reports whether it may be stored beside so many datasets.
func (q *quota) admit(sc *scenario, stored int) bool {
	records := sc.records.Add(1)
	if sc.admitted.Load() {
		return true
	}
	if added := q.added.Load(); added >= maxNewDatasets && records < recurring || max(added, int64(stored)) >= maxStoredDatasets {
		return false
	}
	if sc.admitted.CompareAndSwap(false, true) {
		q.added.Add(1)
	}
	return true
}
