package lookup

import (
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// maxAwake sites keep their scenarios for as long as they live. That is more kernels
	// than most programs launch, and about 12 MB. Beyond it, idle sites sleep.
	maxAwake = 128
	// A site that has been woken is part of a large working set, and sleeps again only
	// after this long, so that waking costs it under 0.01% of its time.
	wokenStayAwake = time.Minute
)

// residents are the sites that hold scenarios.
type residents struct {
	mu      sync.Mutex // guards the rest
	sites   map[weak.Pointer[Site]]resident
	checkAt int // the number of them at which to look for idle ones
}

type resident struct {
	lastUsed time.Time
	woken    bool
}

// add notes that a site has made a scenario. The caller holds the site's lock.
func (r *residents) add(s *Site) {
	if s.resident || s.table.Load().count > 1 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sites == nil {
		r.sites = map[weak.Pointer[Site]]resident{}
	}
	r.sites[weak.Make(s)] = resident{time.Now(), s.usage.datasets > 1}
}

// idle returns the sites that are too many and have been unused for longest. It
// looks only if their number has grown by half of maxAwake, or if always is set.
func (r *residents) idle(always bool) (idle []*Site) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.sites) <= maxAwake || !always && len(r.sites) < r.checkAt {
		return nil
	}
	now := time.Now()
	for pointer, state := range r.sites {
		switch s := pointer.Value(); {
		case s == nil:
			delete(r.sites, pointer)
		case s.used.Swap(false):
			r.sites[pointer] = resident{now, state.woken}
		case !state.woken || now.Sub(state.lastUsed) > wokenStayAwake:
			idle = append(idle, s)
		}
	}
	slices.SortFunc(idle, func(a, b *Site) int { return r.sites[weak.Make(a)].lastUsed.Compare(r.sites[weak.Make(b)].lastUsed) })
	idle = idle[:min(len(idle), max(len(r.sites)-maxAwake, 0))]
	r.checkAt = len(r.sites) - len(idle) + maxAwake/2
	return idle
}

func (r *residents) remove(s *Site) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sites, weak.Make(s))
}

// unloadIdleSites puts idle sites to sleep, once what they have learnt is in the database.
func (t *Tuner) unloadIdleSites(always bool) {
	if idle := t.residents.idle(always); len(idle) > 0 && t.journal.flush() == nil {
		for _, s := range idle {
			s.sleep()
		}
	}
}

// noteUse writes only the first time, since a write takes the cache line from other cores.
func (s *Site) noteUse() {
	if !s.used.Load() {
		s.used.Store(true)
	}
}

// sleep lets go of all that the site can read or work out again. It does not if
// the site knows something that the database may not.
func (s *Site) sleep() {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used.Load() || s.usage.failed || s.usage.timings > 0 && !s.tuner.db.Writable() {
		return
	}
	for sc := range s.table.Load().scenarios() {
		sc.retired = true
	}
	s.asleep.Store(true)
	s.table.Store(newTable(0))
	s.knowledge.Store(&knowledge{})
	s.spaces, s.recent, s.usage.last = newSpaceMaker(&s.target), recentEvidence{}, nil
	s.analyses.clear()
	s.tuner.residents.remove(s)
}

// lockAwake takes the site's lock, and returns the evidence near a dataset that its
// knowledge does not hold. It wakes the site first if need be.
func (s *Site) lockAwake(dataset tune.Dataset) []*evidence {
	for {
		s.noteUse()
		if s.asleep.Load() {
			s.wake()
		}
		fetched := s.knowledge.Load().fetch(s, dataset)
		if s.mu.Lock(); !s.asleep.Load() {
			return fetched
		}
		s.mu.Unlock()
	}
}

func (s *Site) wake() {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if !s.asleep.Load() {
		return
	}
	if err := s.load(nil); err != nil && !s.tuner.isClosed() {
		s.tuner.log.Warn("stored results cannot be read, so answers are predicted", "kernel", s.kernel.Name, "error", err)
	}
	s.asleep.Store(false)
}
