package lookup

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tunedb/tunedb/lookup/internal/learn"
)

// A planner works out a scenario's prior and plan. It is only memory, about 100 KB, which
// a tuner's sites share. The caller holds the lock of the scenario's site.
type planner struct {
	workspace learn.Workspace
	spread    learn.Spread
	shapes    shapeScratch
	scratch   []float32
}

// planners lends them. There are as many as were ever at work at once. A sync.Pool
// would let them go at each collection, and so make a warm Record allocate.
type planners struct {
	mu       sync.Mutex
	idle     []*planner
	versions atomic.Uint64
}

func (ps *planners) take() *planner {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if len(ps.idle) == 0 {
		return new(planner)
	}
	p := ps.idle[len(ps.idle)-1]
	ps.idle = ps.idle[:len(ps.idle)-1]
	return p
}

func (ps *planners) put(p *planner) {
	clear(p.shapes.nearest) // so that a site that is dropped can be collected
	ps.mu.Lock()
	defer ps.mu.Unlock()
	ps.idle = append(ps.idle, p)
}

// newVersion returns a number for a prior, by which a planner knows that what it
// worked out last still holds.
func (ps *planners) newVersion() uint64 { return ps.versions.Add(1) }

func (p *planner) numbers(n int) []float32 {
	p.scratch = slices.Grow(p.scratch[:0], n)[:n]
	return p.scratch
}

// plan brings the scenario's prior up to date if newPrior is set, and then its plan.
func (p *planner) plan(sc *scenario, newPrior bool) {
	if newPrior {
		p.setPrior(sc)
	}
	if sc.site.mode != Frozen && sc.timings == 0 {
		// So that the first trials allocate nothing.
		p.workspace.Reserve(&sc.learner)
		p.spread.Factors = slices.Grow(p.spread.Factors, max(maxFactors*len(sc.learner.Prior)-len(p.spread.Factors), 0))
	}
	sc.markAvoided()
	sc.plan, sc.replan = sc.learner.Plan(&p.workspace, sc.site.goal(sc), func() *learn.Spread { return p.spreadOf(sc) }), false
}
