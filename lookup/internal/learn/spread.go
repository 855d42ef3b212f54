package learn

import "math"

// A Spread says how the candidates' true log times may differ from the prior.
// The covariance is the sum of three parts.
type Spread struct {
	// Factors holds whole profiles of deviation, one after the other, on the
	// scale of [Warp]: what other scenarios have shown can happen.
	Factors []float32
	// Smooth is the deviation that candidates share as far as their Coords,
	// Axes numbers from 0 to 1 for each, are alike.
	Smooth float64
	Coords []float32
	Axes   int
	// Own is the deviation that no candidate shares with another.
	Own float64
	// WrongChance is the chance that a prior that is vouched for is plain wrong.
	WrongChance float64
	// Explained holds profiles like Factors, which are taken off the covariance:
	// what the timings of other shapes have already told. See [Interpolator].
	Explained []float32
	// Version is above zero. It differs between learners, and changes whenever the
	// prior or any of the above does.
	Version uint64
}

// offsetVariance is that of the unknown best time, which all candidates share. It
// is large beside any difference between them. Explained takes off one such share,
// that of the other shapes' best times.
func (s *Spread) offsetVariance() float64 {
	if len(s.Explained) > 0 {
		return 2
	}
	return 1
}

// warpLimit is where Warp levels off: candidates over four times as slow as the
// best are all alike to a host.
const warpLimit = 1.5

// Warp compresses a log(time / best time), so that how slow the slow candidates
// are does not drown the differences between the fast ones.
func Warp(x float32) float32 { return x / (1 + max(x, 0)/warpLimit) }

// WarpSlope is the derivative of Warp.
func WarpSlope(x float32) float32 {
	d := 1 + max(x, 0)/warpLimit
	return 1 / (d * d)
}

func unwarp(x float64) float64 {
	const nearLimit = 0.9 * warpLimit // a posterior may pass the limit, where the inverse has its pole
	return x / (1 - min(max(x, 0), nearLimit)/warpLimit)
}

const (
	// valueStep is the distance between any two values of a parameter, on top
	// of their difference, because speed is seldom monotonic in one.
	valueStep = 0.25
	// reach is the distance at which candidates share 1/e of the smooth deviation.
	reach = 1.5
)

// Likeness returns the share of the smooth deviation that two candidates have in
// common, given their coordinates.
func Likeness(a, b []float32) float64 {
	var distance float32
	for axis, c := range a {
		if c != b[axis] {
			distance += valueStep + abs(c-b[axis])
		}
	}
	return math.Exp(-float64(distance) / reach)
}
