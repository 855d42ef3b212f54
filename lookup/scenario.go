package lookup

import (
	"cmp"
	"math"
	"sync/atomic"
	"time"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A scenario is a site's state for one kind of launch: a dataset, with the buckets of
// the arguments that matter and the host's own size.
type scenario struct {
	// What Choose reads.
	key    launchKey
	answer atomic.Uint32
	epoch  atomic.Uint32 // the site's, when the prior was worked out
	time   atomic.Int64

	// Fixed when the scenario is made.
	launchKind
	site       *Site
	space      *space
	recordable bool
	grid       tune.Size // the extents, or typical ones if the dataset has none
	position   position
	firstArgs  []float64 // of the launch that made the scenario, for the log of misses

	_ [64]byte // keeps what Record writes off the cache lines that Choose reads
	// pending is a slot and a timing that wait for the site's lock.
	pending  atomic.Uint64
	records  atomic.Int64
	admitted atomic.Bool // the dataset is in the database, or on its way there

	// Guarded by the site's lock.
	learner      learn.Learner
	plan         learn.Plan
	replan       bool
	retired      bool // it is no longer in the table
	pinned       int  // a slot, or learn.None
	knowledge    *knowledge
	fetched      []*evidence // read for this dataset alone
	stored       *evidence   // the stored timings of this very scenario, if any
	borrowed     bool        // the learner's timings cannot be compared with the host's
	guessSource  Source      // what the answer rests on while nothing is timed
	neighbours   neighbours
	priorVersion uint64
	priorStale   bool
	interpolated bool          // the prior comes from the kernel's other shapes
	timings      int           // taken in by the learner
	busy         time.Duration // their sum
	answered     int           // the slot that a frozen site last gave and has not heard fail, or learn.None
}

// A launchKind is what a site works out of a launch when it first sees one like it.
type launchKind struct {
	dataset  tune.Dataset // as it is stored: with the buckets of the arguments that matter
	analysis *clc.Analysis
	hostSize hostSize
}

// update takes in the scenario's pending timing and what other datasets have shown, and plans
// again if that is due.
func (s *Site) update(sc *scenario) {
	if pending := sc.pending.Load(); pending != 0 {
		sc.pending.Store(0)
		s.observe(sc, int(pending>>elapsedBits), time.Duration(pending&(1<<elapsedBits-1)))
	}
	// Once a scenario has timings, other datasets' news can wait for the next reload,
	// unless it may give the scenario its first shape to interpolate from.
	needsNews := sc.learner.Arms() == 0 || sc.replan && !sc.interpolated && sc.space.interpolates()
	if newPrior := sc.priorStale || needsNews && sc.epoch.Load() != s.epoch.Load(); newPrior || sc.replan {
		before, p := sc.plan.Best, s.tuner.planners.take()
		p.plan(sc, newPrior)
		s.tuner.planners.put(p)
		if s.recent.note(sc) || sc.plan.Best != before && sc.learner.Arms() > 0 {
			s.epoch.Add(1)
		}
	}
	sc.publish()
}

// borrows reports whether the scenario's stored timings can order its candidates, but
// not be compared with the host's.
func (sc *scenario) borrows() bool {
	return sc.stored != nil && (sc.space.borrows(sc.stored, sc.site.timer) || sc.stored.dataset != sc.dataset)
}

// load gives the scenario its pin and its stored timings.
func (sc *scenario) load() {
	if sc.stored != nil {
		sc.borrowed = sc.borrows()
		sc.loadStandings()
	}
	sc.loadPin()
}

// loadPin makes the pinned configuration the answer, unless that has failed.
func (sc *scenario) loadPin() {
	if pin := sc.knowledge.pin(sc.dataset); !pin.IsZero() {
		local, _ := pin.Local()
		if slot, found := sc.space.find(pin, local); found && sc.learner.Marks[slot] < learn.Failed {
			sc.pinned = slot
		}
	}
}

// loadStandings gives the learner the stored timings, and then the stored failures.
func (sc *scenario) loadStandings() {
	sc.learner.LoadNoise(sc.stored.samples)
	for i := range sc.stored.standings {
		standing := &sc.stored.standings[i]
		slot, found := sc.space.find(standing.Config, standing.Group)
		stored := learn.Stored{
			Time: standing.Time, Timings: standing.Timings, Stated: standing.Reported,
			Foreign: !standing.Own, Imported: standing.Imported, Scale: float32(math.Log(cmp.Or(standing.Scale, 1))),
		}
		switch {
		case !found:
		case standing.Failure != "" && sc.stored.set == sc.space.set:
			sc.learner.LoadFailure(slot, standing.Failure, stored, sc.site.mode != Frozen)
		case standing.Failure == "" && standing.Time > 0:
			sc.learner.Load(slot, stored)
		}
	}
}
