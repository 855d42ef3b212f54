package lookup

import (
	"math"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/model"
)

const (
	maxNeighbours = 8
	maxFactors    = model.MaxRank + maxNeighbours
)

// neighbours are the similar scenarios that a cell's prior rests on, nearest first.
type neighbours struct {
	count int
	list  [maxNeighbours]neighbour
}

type neighbour struct {
	*evidence
	distance, weight float32
}

func (n *neighbours) all() []neighbour { return n.list[:n.count] }

// consider keeps evidence if it is among the nearest that say something of the cell's candidates.
func (n *neighbours) consider(e *evidence, c *cell) {
	if len(e.standings) == 0 || c.space.bySize == nil && e.set != c.space.set {
		return
	}
	distance := e.distanceTo(c)
	at := n.count
	for at > 0 && distance < n.list[at-1].distance {
		at--
	}
	if at < maxNeighbours {
		n.count = min(n.count+1, maxNeighbours)
		copy(n.list[at+1:n.count], n.list[at:])
		n.list[at] = neighbour{evidence: e, distance: distance}
	}
}

// findNeighbours picks and weighs a cell's neighbours. Weight that is left over
// stays with the model.
func (s *Site) findNeighbours(c *cell) {
	// The model counts as a neighbour this much farther than the nearest.
	const modelLag = 4
	n := &c.neighbours
	n.count = 0
	for _, stored := range [][]*evidence{c.fetched, c.knowledge.evidence} {
		for _, e := range stored {
			if !e.from.same || c.space.borrows(e, s.timer) || e.dataset != c.dataset && !s.recent.has(e.dataset) {
				n.consider(e, c)
			}
		}
	}
	for _, e := range s.recent.entries {
		if e.dataset != c.dataset {
			n.consider(e, c)
		}
	}
	if n.count > 0 && n.list[0].isListed() && n.list[0].position.kind == c.position.kind {
		n.count, n.list[0].evidence = 1, nearestListed(c, n.list[0].evidence)
	}
	candidates, total := n.all(), float32(0)
	n.count = 0
	for _, near := range candidates {
		if n.count > 0 && near.distance > n.list[0].distance+modelLag || !near.profileIn(c.space) {
			continue
		}
		n.list[n.count] = near
		n.list[n.count].weight = float32(math.Exp(float64(n.list[0].distance - near.distance)))
		total += n.list[n.count].weight
		n.count++
	}
	for i := range n.count {
		n.list[i].weight /= total
	}
}

// believe works out what is expected of each candidate before the cell's own
// timings, and which to answer with while it has none. This is the order of
// fallback: a selector trained on the inputs' features, else similar scenarios
// as corrections to the size model, else that model, else the first candidate.
func (s *Site) believe(c *cell) {
	prior := c.learner.Prior
	c.epoch.Store(s.epoch.Load())
	s.versions++
	c.priorVersion, c.replan, c.guessSource, c.neighbours.count, c.interpolated = s.versions, true, Default, 0, false
	if s.selected(c, prior) {
		c.guessSource = Predicted
	} else {
		c.space.predict(c.grid, prior)
		s.findNeighbours(c)
		if c.space.ranker != nil && c.recordable {
			c.guessSource = Predicted
		}
	}
	// A guess keeps to what similar scenarios have timed, unless another
	// candidate is expected to be much faster. One that was timed but not
	// compared with any other has less of an advantage.
	const untimedPenalty, uncomparedPenalty = 0.15, 0.1
	penalty := s.scratch[:len(prior)]
	for slot := range penalty {
		penalty[slot] = untimedPenalty
	}
	for _, near := range c.neighbours.all() {
		c.guessSource = Similar
		timedPenalty := float32(uncomparedPenalty)
		if near.compares() {
			timedPenalty = 0
		}
		for slot, residual := range near.residual {
			prior[slot] += near.weight * residual
			if near.timed[slot] && timedPenalty < penalty[slot] {
				penalty[slot] = timedPenalty
			}
		}
	}
	if c.interpolated = s.interpolate(c); !c.interpolated && c.space.ranker == nil && c.neighbours.count > 1 {
		addRisk(c, penalty)
	}
	s.guess(c, penalty)
	s.preferHostSize(c)
}

// addRisk makes a guess go by the root mean square of a candidate's slowdowns in
// place of their mean. With no model to vouch for a candidate, one that is good
// everywhere is a safer start than one that is best in most places and bad in some.
func addRisk(c *cell, penalty []float32) {
	for slot, mean := range c.learner.Prior {
		var meanSquare float32
		for _, near := range c.neighbours.all() {
			slowdown := near.residual[slot] + c.space.bias[slot]
			meanSquare += near.weight * slowdown * slowdown
		}
		penalty[slot] += float32(math.Sqrt(float64(meanSquare))) - mean
	}
}

// guess picks the answer for a cell with no timings, and makes the prior of the
// best legal candidate zero.
func (s *Site) guess(c *cell, penalty []float32) {
	l := &c.learner
	c.markAvoided()
	best, lowest := 0, float32(math.Inf(1))
	for slot := range c.space.candidates {
		mark, bestMark := max(l.Marks[slot], learn.Dismissed), max(l.Marks[best], learn.Dismissed)
		if mark < bestMark || mark == bestMark && l.Prior[slot]+penalty[slot] < l.Prior[best]+penalty[best] {
			best = slot
		}
		if mark == learn.Dismissed && l.Prior[slot] < lowest {
			lowest = l.Prior[slot]
		}
	}
	lowest = min(lowest, l.Prior[best])
	for slot := range l.Prior {
		l.Prior[slot] = max(l.Prior[slot]-lowest, 0)
	}
	if l.Marks[best] >= learn.LastResort {
		c.guessSource = Default
	}
	if c.own != nil {
		// A file may name a winner and give no time.
		winner := &c.own.standings[0]
		if slot, found := c.space.find(winner.Config, winner.Group); found && winner.Failure == "" && l.Marks[slot] < learn.LastResort {
			best, c.guessSource = slot, Measured
		}
	}
	l.Guess = best
}

// spreadOf says how far a cell's prior may be off: as the model's errors go, and
// as its neighbours disagree.
func (s *Site) spreadOf(c *cell) *learn.Spread {
	sp, prior, out := c.space, c.learner.Prior, &s.spread
	if out.Version == c.priorVersion {
		return out
	}
	if c.interpolated && s.interpolate(c) {
		return out
	}
	*out = learn.Spread{Factors: out.Factors[:0], Coords: sp.coords, Axes: sp.axes, Version: c.priorVersion}
	// Timings of this kernel on this device leave less of the model's error.
	doubt := float32(1)
	for _, near := range c.neighbours.all() {
		if near.from.same && len(near.standings) > 3 {
			doubt -= 0.5 * near.weight
		}
	}
	switch {
	case sp.set == sizesSet:
		out.Smooth, out.Own = 0.03*float64(doubt), 0.012
	case c.guessSource == Default, c.guessSource == Similar && !c.neighbours.list[0].compares():
		out.Smooth, out.Own = 0.3, 0.1
	default:
		out.Smooth, out.Own = 0.15*float64(doubt), 0.05
	}
	if sp.ranker != nil {
		rank := sp.ranker.Factors(c.grid, out.Factors[:model.MaxRank*len(prior)])
		out.Factors = out.Factors[:rank*len(prior)]
		for i := range out.Factors {
			out.Factors[i] *= doubt * learn.WarpSlope(prior[i%len(prior)])
		}
	}
	predicted := s.scratch[:len(prior)]
	sp.predict(c.grid, predicted)
	for _, near := range c.neighbours.all() {
		if c.neighbours.count == 1 || len(near.standings) == 0 || sp.ranker == nil && !near.compares() || !near.profileIn(sp) {
			continue
		}
		weight := float32(math.Sqrt(float64(near.weight)))
		for slot, residual := range near.residual {
			out.Factors = append(out.Factors, weight*(learn.Warp(predicted[slot]+residual)-learn.Warp(prior[slot])))
		}
	}
	if sp.ranker == nil && len(out.Factors) >= enoughToDisagree*len(prior) {
		scale := disagreement(prior, out.Factors)
		out.Smooth, out.Own = 0.8*scale, 0.25*scale
	}
	return out
}

const enoughToDisagree = 3 // neighbours

// disagreement returns how far the neighbours differ on the candidates that are
// in the running. It tells a kernel whose best depends much on the device from
// one where a few percent are at stake.
func disagreement(prior, factors []float32) float64 {
	const inTheRunning, least = 0.05, 0.01
	var sum, weights float64
	for slot, behind := range prior {
		weight := math.Exp(-float64(behind) / inTheRunning)
		weights += weight
		for i := slot; i < len(factors); i += len(prior) {
			sum += weight * float64(factors[i]*factors[i])
		}
	}
	return max(math.Sqrt(sum/weights), least)
}
