package lookup

import (
	"cmp"
	"slices"
	"time"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// recentEvidence is what a site has just learnt of its latest datasets, which
// others can use before it has been through the database.
type recentEvidence struct {
	entries []*evidence
	next    int // the entry to replace once all are in use
}

var ownRelative = relative{same: true}

// reserve adds an entry for a new scenario, until there are as many as a prior can use.
func (r *recentEvidence) reserve(sc *scenario) {
	most := maxNeighbours
	if sc.space.interpolates() {
		most = learn.MaxShapes
	}
	if len(r.entries) < most {
		r.entries = append(r.entries, &evidence{from: &ownRelative, standings: make([]tune.Standing, 0, learnArms)})
	}
	candidates := len(sc.space.candidates)
	for _, e := range r.entries {
		if cap(e.residual) < candidates {
			e.space, e.residual, e.timed = nil, make([]float32, 0, candidates), make([]bool, 0, candidates)
		}
	}
}

func (r *recentEvidence) find(dataset tune.Dataset) int {
	return slices.IndexFunc(r.entries, func(e *evidence) bool { return e.dataset == dataset && len(e.standings) > 0 })
}

func (r *recentEvidence) has(dataset tune.Dataset) bool { return r.find(dataset) >= 0 }

// note copies a scenario's fastest timings, and reports whether its dataset is new here.
func (r *recentEvidence) note(sc *scenario) (added bool) {
	if sc.timings == 0 || sc.learner.Arms() == 0 {
		return false
	}
	at := r.find(sc.dataset)
	if added = at < 0; added {
		if at = slices.IndexFunc(r.entries, func(e *evidence) bool { return len(e.standings) == 0 }); at < 0 {
			at, r.next = r.next, (r.next+1)%len(r.entries)
		}
	}
	e := r.entries[at]
	e.dataset, e.position, e.set, e.space, e.standings = sc.dataset, sc.position, sc.space.set, nil, e.standings[:0]
	for i := range sc.learner.Arms() {
		slot, elapsed := sc.learner.Arm(i)
		candidate := sc.space.candidates[slot]
		place, _ := slices.BinarySearchFunc(e.standings, elapsed, func(s tune.Standing, t time.Duration) int { return cmp.Compare(s.Time, t) })
		if place < cap(e.standings) {
			e.standings = slices.Insert(e.standings[:min(len(e.standings), cap(e.standings)-1)], place,
				tune.Standing{Config: candidate.config, Group: candidate.local, Time: elapsed})
		}
	}
	return added
}
