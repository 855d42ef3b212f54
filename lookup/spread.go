package lookup

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/lookup/internal/learn"
	"github.com/tunedb/tunedb/tunedb/model"
)

// The deviations of a learn.Spread, as logarithms of ratios of times. They were
// chosen on the exhaustive sweeps and on the caches of one convolution.
const (
	// What the size model's own factors leave of its error.
	modelSmooth, modelOwn = 0.03, 0.012
	// How often the model is plain wrong about a kernel: as when it has guessed the
	// strides from an unknown argument, and where it has no source to go by.
	wrongChance, blindWrongChance = 0.05, 0.4
	// For parameters that similar scenarios have timed, and for those that nothing has.
	similarSmooth, similarOwn = 0.15, 0.05
	unknownSmooth, unknownOwn = 0.3, 0.1
	// Neighbours of this device and kernel that have timed wellTimed candidates take
	// explainedShare off the model's error.
	wellTimed, explainedShare = 4, 0.5
	// From enoughToDisagree neighbours on, their disagreement sets the deviations.
	enoughToDisagree                          = 3
	smoothPerDisagreement, ownPerDisagreement = 0.8, 0.25

	maxFactors = model.MaxRank + maxNeighbours
)

// spreadOf says how far a scenario's prior may be off: as the model's errors go, and
// as its neighbours disagree.
func (p *planner) spreadOf(sc *scenario) *learn.Spread {
	sp, prior, out := sc.space, sc.learner.Prior, &p.spread
	if out.Version == sc.priorVersion {
		return out
	}
	if sc.interpolated && p.interpolate(sc) {
		return out
	}
	*out = learn.Spread{Factors: slices.Grow(out.Factors[:0], maxFactors*len(prior)), Coords: sp.coords, Axes: sp.axes, Version: sc.priorVersion}
	doubt := float32(1)
	for _, near := range sc.neighbours.all() {
		if near.from.same && len(near.standings) >= wellTimed {
			doubt -= explainedShare * near.weight
		}
	}
	switch {
	case sp.set == sizesSet:
		out.Smooth, out.Own = modelSmooth*float64(doubt), modelOwn
		if out.WrongChance = wrongChance; len(sc.analysis.Features) == 0 {
			out.WrongChance = blindWrongChance
		}
	case sc.guessSource == Default, sc.guessSource == Similar && !sc.neighbours.list[0].compares():
		out.Smooth, out.Own = unknownSmooth, unknownOwn
	default:
		out.Smooth, out.Own = similarSmooth*float64(doubt), similarOwn
	}
	if sp.ranker != nil {
		rank := sp.ranker.Factors(sc.grid, out.Factors[:model.MaxRank*len(prior)])
		out.Factors = out.Factors[:rank*len(prior)]
		for i := range out.Factors {
			out.Factors[i] *= doubt * learn.WarpSlope(prior[i%len(prior)])
		}
	}
	predicted := p.numbers(len(prior))
	sp.predict(sc.grid, predicted)
	for _, near := range sc.neighbours.all() {
		if sc.neighbours.count == 1 || len(near.standings) == 0 || sp.ranker == nil && !near.compares() || !near.profileIn(sp) {
			continue
		}
		weight := float32(math.Sqrt(float64(near.weight)))
		for slot, residual := range near.residual {
			out.Factors = append(out.Factors, weight*(learn.Warp(predicted[slot]+residual)-learn.Warp(prior[slot])))
		}
	}
	if sp.ranker == nil && len(out.Factors) >= enoughToDisagree*len(prior) {
		scale := disagreement(prior, out.Factors)
		out.Smooth, out.Own = smoothPerDisagreement*scale, ownPerDisagreement*scale
	}
	return out
}

// disagreement returns how far the neighbours differ on the candidates that are
// in the running. It tells a kernel whose best depends much on the device from
// one where a few percent are at stake.
func disagreement(prior, factors []float32) float64 {
	// A candidate counts e times less for each 5% that it is behind, and no profile is surer than 1%.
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
