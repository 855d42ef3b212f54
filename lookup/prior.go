package lookup

import (
	"math"

	"github.com/tunedb/tunedb/lookup/internal/learn"
)

// setPrior works out what is expected of each candidate before the scenario's own
// timings, and which to answer with while it has none. This is the order of
// fallback: a selector trained on the inputs' features, else similar scenarios
// as corrections to the size model, else that model, else the first candidate.
func (p *planner) setPrior(sc *scenario) {
	prior := sc.learner.Prior
	sc.epoch.Store(sc.site.epoch.Load())
	sc.priorVersion, sc.priorStale, sc.replan = sc.site.tuner.planners.newVersion(), false, true
	sc.guessSource, sc.neighbours.count, sc.interpolated = Default, 0, false
	if sc.selected(prior) {
		sc.guessSource = Predicted
	} else {
		sc.space.predict(sc.grid, prior)
		sc.findNeighbours()
		if sc.space.ranker != nil && sc.recordable {
			sc.guessSource = Predicted
		}
	}
	// A guess keeps to what similar scenarios have timed, unless another
	// candidate is expected to be much faster. One that was timed but not
	// compared with any other has less of an advantage.
	const untimedPenalty, uncomparedPenalty = 0.15, 0.1
	penalty := p.numbers(len(prior))
	for slot := range penalty {
		penalty[slot] = untimedPenalty
	}
	for _, near := range sc.neighbours.all() {
		sc.guessSource = Similar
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
	if sc.interpolated = p.interpolate(sc); !sc.interpolated && sc.space.ranker == nil && sc.neighbours.count > 1 {
		addRisk(sc, penalty)
	}
	sc.pickGuess(penalty)
	p.preferHostSize(sc)
}

// addRisk makes a guess go by the root mean square of a candidate's slowdowns in
// place of their mean. With no model to vouch for a candidate, one that is good
// everywhere is a safer start than one that is best in most places and bad in some.
func addRisk(sc *scenario, penalty []float32) {
	for slot, mean := range sc.learner.Prior {
		var meanSquare float32
		for _, near := range sc.neighbours.all() {
			slowdown := near.residual[slot] + sc.space.bias[slot]
			meanSquare += near.weight * slowdown * slowdown
		}
		penalty[slot] += float32(math.Sqrt(float64(meanSquare))) - mean
	}
}

// pickGuess picks the answer for a scenario with no timings, and makes the prior of the
// best legal candidate zero.
func (sc *scenario) pickGuess(penalty []float32) {
	l := &sc.learner
	sc.markAvoided()
	best, lowest := 0, float32(math.Inf(1))
	for slot := range sc.space.candidates {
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
		sc.guessSource = Default
	}
	if sc.stored != nil {
		// A file may name a winner and give no time.
		winner := &sc.stored.standings[0]
		if slot, found := sc.space.find(winner.Config, winner.Group); found && winner.Failure == "" && l.Marks[slot] < learn.LastResort {
			best, sc.guessSource = slot, Measured
		}
	}
	l.Guess = best
}
