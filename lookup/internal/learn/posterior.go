package learn

import (
	"math"
	"slices"
)

const (
	// Past largeSpace candidates, a row is costly enough to keep when it is a little out of date.
	largeSpace = 256
	// A row is computed again once its arm's variance has changed by this share.
	rowTolerance = 0.25
	// These bound a posterior's rows to 32 MiB.
	maxRows, maxNumbers = 256, 4 << 20
	// leastVariance keeps the arithmetic away from a division by zero.
	leastVariance = 1e-6
)

// A hypothesis says how the true levels relate to the prior.
type hypothesis struct {
	// contrast scales the prior, and contrastDoubt is the deviation of that scale:
	// a profile may be flatter or steeper than predicted.
	contrast, contrastDoubt float64
	smooth, own             float64 // as in Spread
}

// A posterior is a Gaussian process over the candidates' warped levels, relative
// to the fastest arm, under one hypothesis.
type posterior struct {
	version uint64
	hypothesis

	// For each arm so far, a row of the Cholesky factor's inverse times the
	// covariance with every candidate. A new arm adds one row.
	rows    []row
	numbers []float64

	prior, mean, variance, withBest []float64
}

type row struct {
	candidate     int
	noise         float64
	pivot         float64
	logLikelihood float64 // of its arm's level, given those before
}

func (p *posterior) reserve(l *Learner) {
	m, rows := len(l.Prior), l.maxRows()
	if len(p.prior) < m {
		p.prior, p.mean, p.variance, p.withBest = make([]float64, m), make([]float64, m), make([]float64, m), make([]float64, m)
		p.version = 0
	}
	if len(p.numbers) < rows*m || cap(p.rows) < rows {
		p.numbers, p.rows, p.version = make([]float64, max(rows*m, len(p.numbers))), make([]row, 0, max(rows, cap(p.rows))), 0
	}
}

func (l *Learner) maxRows() int {
	return min(cap(l.arms), maxRows, max(maxNumbers/len(l.Prior), 1))
}

// solve fills mean and variance.
func (p *posterior) solve(l *Learner, s *Spread, h hypothesis, sigma float64) {
	p.reserve(l)
	m := len(l.Prior)
	if p.version != s.Version || p.hypothesis != h {
		p.version, p.hypothesis, p.rows = s.Version, h, p.rows[:0]
	}
	mean, variance := p.mean[:m], p.variance[:m]
	for i, expected := range l.Prior {
		p.prior[i] = float64(Warp(expected))
		mean[i] = h.contrast * p.prior[i]
		variance[i] = s.offsetVariance() + square(h.contrastDoubt*p.prior[i]) + square(h.smooth) + square(h.own)
	}
	for factor := range slices.Chunk(s.Factors, m) {
		for i, f := range factor {
			variance[i] += float64(f * f)
		}
	}
	for told := range slices.Chunk(s.Explained, m) {
		for i, f := range told {
			variance[i] -= float64(f * f)
		}
	}
	fastest := float32(math.Inf(1))
	for i := range l.arms {
		fastest = min(fastest, l.arms[i].hopedLevel())
	}
	for k := range l.arms {
		a := &l.arms[k]
		above := a.hopedLevel() - fastest
		// The warp shrinks the noise of a slow arm, as far as it is surely slow.
		surely := above - tieErrors*float32(math.Sqrt(a.variance(sigma)))
		noise := a.variance(sigma)*square(float64(WarpSlope(surely))) + leastVariance
		surprise := float64(Warp(above)) - mean[a.candidate]
		if k >= l.maxRows() {
			trust := variance[a.candidate] / (variance[a.candidate] + noise)
			mean[a.candidate] += trust * surprise
			variance[a.candidate] *= 1 - trust
			continue
		}
		numbers := p.row(k, a.candidate, noise, s, m)
		weight := surprise / p.rows[k].pivot
		p.rows[k].logLikelihood = -weight*weight/2 - math.Log(p.rows[k].pivot)
		for i, c := range numbers {
			mean[i] += weight * c
			variance[i] -= c * c
		}
	}
	p.rows = p.rows[:min(len(p.rows), len(l.arms))]
}

// row returns the k-th row, which it computes unless the one kept will do.
func (p *posterior) row(k, candidate int, noise float64, s *Spread, m int) []float64 {
	numbers := p.numbers[k*m : (k+1)*m]
	if k < len(p.rows) && p.rows[k].candidate == candidate && (m > largeSpace || math.Abs(noise/p.rows[k].noise-1) < rowTolerance) {
		return numbers
	}
	p.rows = p.rows[:k]
	p.covariance(candidate, s, numbers)
	pivot := math.Sqrt(max(numbers[candidate], 0) + noise)
	for i := range numbers {
		numbers[i] /= pivot
	}
	p.rows = append(p.rows, row{candidate: candidate, noise: noise, pivot: pivot})
	return numbers
}

// covariance fills out with every candidate's covariance with one, given the
// rows so far.
func (p *posterior) covariance(candidate int, s *Spread, out []float64) {
	here := s.Coords[candidate*s.Axes : (candidate+1)*s.Axes]
	scale := square(p.contrastDoubt) * p.prior[candidate]
	for i := range out {
		out[i] = s.offsetVariance() + scale*p.prior[i] + square(p.smooth)*Likeness(s.Coords[i*s.Axes:(i+1)*s.Axes], here)
	}
	out[candidate] += square(p.own)
	for factor := range slices.Chunk(s.Factors, len(out)) {
		for i, f := range factor {
			out[i] += float64(f * factor[candidate])
		}
	}
	for told := range slices.Chunk(s.Explained, len(out)) {
		for i, f := range told {
			out[i] -= float64(f * told[candidate])
		}
	}
	for numbers := range slices.Chunk(p.numbers[:len(p.rows)*len(out)], len(out)) {
		for i, c := range numbers {
			out[i] -= c * numbers[candidate]
		}
	}
}

// gap returns how far a candidate is expected to be behind the best, with the variance of that.
func (p *posterior) gap(candidate, best int) (behind, variance float64) {
	return p.mean[candidate] - p.mean[best], max(p.variance[candidate]+p.variance[best]-2*p.withBest[candidate], square(leastVariance))
}

// chanceFaster returns the chance that a candidate is faster than the best.
func (p *posterior) chanceFaster(candidate, best int) float64 {
	behind, variance := p.gap(candidate, best)
	return math.Erfc(behind/math.Sqrt(2*variance)) / 2
}

// outlook returns how much one more timing of a candidate is expected to take off
// the level of every later launch, and by what share of the answer's time it is
// expected to be slower itself. boldness scales the doubt.
func (p *posterior) outlook(candidate, best int, sigma, boldness float64) (gain, loss float64) {
	behind, variance := p.gap(candidate, best)
	deviation := math.Sqrt(variance) * boldness
	z := (-behind - leastGain) / deviation
	improvement := deviation * (z*math.Erfc(-z/math.Sqrt2)/2 + math.Exp(-z*z/2)/math.Sqrt(2*math.Pi))
	return improvement * variance / (variance + sigma*sigma), math.Expm1(unwarp(behind) + variance/2)
}
