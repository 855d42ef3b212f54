package lookup

import (
	"cmp"
	"math"
	"slices"

	"github.com/tunedb/tunedb/lookup/internal/learn"
)

// interpolates reports whether the space's priors come from the kernel's other
// shapes alone, since no model knows its candidates.
func (sp *space) interpolates() bool {
	return sp.ranker == nil && len(sp.candidates) <= learn.MaxInterpolated
}

// shapeScratch is the memory in which a site interpolates between shapes.
type shapeScratch struct {
	learn.Interpolator
	nearest []neighbour
}

// isShapeOf reports whether the evidence is timings of the cell's own device,
// kernel and parameters, on a dataset that differs only in its extents.
func (e *evidence) isShapeOf(c *cell) bool {
	return e.from.same && len(e.standings) > 0 && e.standings[0].Time > 0 && e.set == c.space.set &&
		e.position.kind == c.position.kind && e.position.logs != c.position.logs &&
		e.dataset.Types() == c.dataset.Types() && argsDistance(e.position.args, c.position.args) == 0
}

// interpolate sets the cell's prior and the site's spread from the nearest other
// shapes. It reports false if the cell's nearest neighbour is no such shape.
func (s *Site) interpolate(c *cell) bool {
	if !c.space.interpolates() || c.neighbours.count == 0 || !c.interpolated && !c.neighbours.list[0].isShapeOf(c) {
		return false
	}
	in := &s.shapes
	in.nearest = in.nearest[:0]
	consider := func(e *evidence) {
		if e.isShapeOf(c) && e.compares() {
			in.nearest = append(in.nearest, neighbour{evidence: e, distance: e.distanceTo(c)})
		}
	}
	for _, e := range s.recent.entries {
		consider(e)
	}
	for _, stored := range [][]*evidence{c.fetched, c.knowledge.evidence} {
		for _, e := range stored {
			if !s.recent.has(e.dataset) {
				consider(e)
			}
		}
	}
	slices.SortStableFunc(in.nearest, func(a, b neighbour) int { return cmp.Compare(a.distance, b.distance) })
	in.Start(len(c.space.candidates), c.position.logs)
	for _, near := range in.nearest[:min(len(in.nearest), learn.MaxShapes)] {
		if !near.profileIn(c.space) {
			continue
		}
		levels := in.Add(near.position.logs)
		for slot, timed := range near.timed {
			if timed {
				levels[slot] = near.residual[slot] + c.space.bias[slot]
			}
		}
		for i := len(near.standings) - 1; near.standings[i].Failure != ""; i-- {
			if slot, found := c.space.byConfig[near.standings[i].Config]; found {
				levels[slot] = math.MaxInt8
			}
		}
	}
	if in.Shapes() == 0 {
		return false
	}
	s.versions++
	c.priorVersion = s.versions
	s.spread = learn.Spread{Factors: s.spread.Factors[:0], Coords: c.space.coords, Axes: c.space.axes, Version: c.priorVersion}
	in.Solve(c.learner.Prior, &s.spread)
	return true
}
