package lookup

import (
	"cmp"
	"slices"

	"github.com/tunedb/tunedb/lookup/internal/learn"
)

// failedLevel stands for a failure: far beyond where the learner tells slow candidates apart.
const failedLevel = 100

// interpolates reports whether the space's priors come from the kernel's other
// shapes alone, since no model knows its candidates.
func (sp *space) interpolates() bool {
	return sp.ranker == nil && len(sp.candidates) <= learn.MaxInterpolated
}

// shapeScratch is the memory in which a planner interpolates between shapes.
type shapeScratch struct {
	learn.Interpolator
	nearest []neighbour
}

// isShapeOf reports whether the evidence is timings of the scenario's own device,
// kernel and parameters, on a dataset that differs only in its extents.
func (e *evidence) isShapeOf(sc *scenario) bool {
	return e.from.same && len(e.standings) > 0 && e.standings[0].Time > 0 && e.set == sc.space.set &&
		e.position.kind == sc.position.kind && e.position.logs != sc.position.logs &&
		e.dataset.Types() == sc.dataset.Types() && argsDistance(e.position.args, sc.position.args) == 0
}

// interpolate sets the scenario's prior and the planner's spread from the nearest other
// shapes. It reports false if the scenario's nearest neighbour is no such shape.
func (p *planner) interpolate(sc *scenario) bool {
	if !sc.space.interpolates() || sc.neighbours.count == 0 || !sc.interpolated && !sc.neighbours.list[0].isShapeOf(sc) {
		return false
	}
	in := &p.shapes
	in.nearest = in.nearest[:0]
	consider := func(e *evidence) {
		if e.isShapeOf(sc) && e.compares() {
			in.nearest = append(in.nearest, neighbour{evidence: e, distance: e.distanceTo(sc)})
		}
	}
	for _, e := range sc.site.recent.entries {
		consider(e)
	}
	for _, stored := range [][]*evidence{sc.fetched, sc.knowledge.evidence} {
		for _, e := range stored {
			if !sc.site.recent.has(e.dataset) {
				consider(e)
			}
		}
	}
	slices.SortStableFunc(in.nearest, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
	in.Start(len(sc.space.candidates), sc.position.logs)
	for _, near := range in.nearest[:min(len(in.nearest), learn.MaxShapes)] {
		if !near.profileIn(sc.space) {
			continue
		}
		levels := in.Add(near.position.logs)
		for slot, timed := range near.timed {
			if timed {
				levels[slot] = near.residual[slot] + sc.space.bias[slot]
			}
		}
		for i := len(near.standings) - 1; near.standings[i].Failure != ""; i-- {
			if slot, found := sc.space.byConfig[near.standings[i].Config]; found {
				levels[slot] = failedLevel
			}
		}
	}
	if in.Shapes() == 0 {
		return false
	}
	sc.priorVersion = sc.site.tuner.planners.newVersion()
	p.spread = learn.Spread{Factors: p.spread.Factors[:0], Coords: sc.space.coords, Axes: sc.space.axes, Version: sc.priorVersion}
	in.Solve(sc.learner.Prior, &p.spread)
	return true
}
