package lookup

import (
	"time"

	"github.com/tunedb/tunedb/lookup/internal/learn"
)

const (
	// A new dataset is expected to be launched as often as the site's others were,
	// and at most expectedLaunches times, which is a few seconds of frames. That
	// expectation counts as much as expectedWeight datasets.
	expectedLaunches, expectedWeight = 150, 4
	// A host that comes back to a dataset is likely to do so again. Each return
	// counts as returnWeight launches, which are enough for a first trial.
	returnWeight = 32
	// recurring is the number of timings from which a dataset counts as one that recurs.
	recurring = 8

	// serviceTime is the device time that each further shape adds to what a kernel
	// with compiled parameters is expected to run. A host that comes back to many
	// shapes is a service, which lives for hours and keeps compiled code for its next start.
	serviceTime = 5 * time.Second
	// Such a kernel uses at most configShare of its configurations, since even a
	// compile that stalls nothing takes a core and memory. It may use fewConfigs in
	// any case, and one more for each timingsPerConfig timings.
	configShare, fewConfigs, timingsPerConfig = 2.0 / 3, 8, 10_000

	// A compile of at most briefCompile is small beside a process's start, which
	// loads a driver and builds its programs.
	briefCompile = 150 * time.Millisecond
	// A dataset with fewer stored timings than briefRuns has had only short runs.
	briefRuns = 64
)

// usage is how much a site has been used, which says how much more it will be.
type usage struct {
	datasets int
	returns  int // to a dataset that was timed before, from another
	failed   bool
	last     *scenario
	timings  int
	busy     time.Duration // the sum of the timings
}

// steps is a clock that runs on a frozen site too, if only with its new datasets.
func (u *usage) steps() int { return u.datasets + u.timings }

func (u *usage) add(sc *scenario, elapsed time.Duration) {
	u.timings++
	u.busy += elapsed
	sc.busy += elapsed
	if sc.timings > 0 && sc != u.last {
		u.returns++
	}
	sc.timings++
	u.last = sc
}

// goal tells a scenario's learner what its trials have to repay.
func (s *Site) goal(sc *scenario) learn.Goal {
	u := &s.usage
	trials := s.mode != Frozen && sc.recordable && sc.pinned == learn.None && len(sc.space.candidates) > 1
	goal := learn.Goal{
		Trials: trials, Search: trials && s.mode == Search, SwitchCost: s.switchCost, Built: sc.space, Vouched: sc.space.set == sizesSet,
		Launches: min((expectedWeight*expectedLaunches+u.timings+returnWeight*u.returns)/(expectedWeight+u.datasets), expectedLaunches),
		// What has run long is likely to run as long again.
		OtherWork: max(u.busy-sc.busy, 0),
	}
	if sc.space.interpolates() && sc.dataset.Dims() > 0 && u.datasets > 1 {
		goal.NewPrice = sc.space.newPrice(u.timings)
		goal.OtherWork += time.Duration(min(u.returns, u.datasets-1)) * serviceTime
	}
	if s.mayCompileFree(sc) {
		goal.SwitchCost = 0
	}
	return goal
}

// newPrice returns what it costs, in launches, to bring one more configuration into
// a kernel that serves many shapes. It is one at half of the limit, and infinite there.
func (sp *space) newPrice(timings int) float64 {
	limit := max(int(float64(len(sp.candidates))*configShare), fewConfigs) + timings/timingsPerConfig
	if limit >= len(sp.candidates) {
		return 0
	}
	used := 1 // the first answer
	for slot, c := range sp.candidates {
		if slot > 0 && (c.tried || c.worked) {
			used++
		}
	}
	return float64(used) / float64(max(limit-used, 0))
}

// mayCompileFree reports whether the scenario may make the one compile that each
// process is allowed without repaying it. A tool that launches a kernel once would
// otherwise need thousands of runs for its first trial.
func (s *Site) mayCompileFree(sc *scenario) bool {
	if s.switchCost == 0 || s.switchCost > briefCompile || sc.stored == nil || sc.timings >= recurring || s.tuner.compiledFree.Load() {
		return false
	}
	return len(sc.stored.samples) > 0 && sc.stored.events() < briefRuns
}

// issue notes that a trial has been handed out.
func (s *Site) issue(sc *scenario, trial int) {
	if s.mayCompileFree(sc) && !sc.space.Built(trial) {
		s.tuner.compiledFree.Store(true)
	}
	sc.space.candidates[trial].tried = true
	sc.learner.Issue(trial)
}
