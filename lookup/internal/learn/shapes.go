package learn

import (
	"math"
	"slices"
)

const (
	// MaxInterpolated bounds the candidates of an [Interpolator], whose work grows with their cube.
	MaxInterpolated = 256
	// MaxShapes bounds its shapes.
	MaxShapes = 32
	// shapesPerCandidate is how many of those that timed a candidate count for it.
	// The nearest hide the rest.
	shapesPerCandidate = 8
)

// These were chosen on the timings of a matrix product and a norm over 48 shapes.
const (
	// Two shapes' profiles share exp(-distance^shapeSmoothness) of what varies
	// between shapes. The distance counts the doublings of each extent and of the items.
	perDoubling, perDoublingOfItems, shapeSmoothness = 0.15, 0.12, 1.5
	// shapeDeviation is how far a candidate's warped level varies between shapes, and
	// shapeNoise the share of that variance which even the nearest ones do not have in common.
	shapeDeviation, shapeNoise = 0.2, 0.015
	// These are a Spread's deviations for parameters of which nothing is known.
	unknownSmooth, unknownOwn = 0.3, 0.03
)

// An Interpolator predicts the candidates' levels on one shape from their timings
// on others, where each shape may have timed different ones.
//
// It takes two steps. For each candidate, a Gaussian process over the shapes gives
// a level and its doubt. Unlike a weighted mean, that follows a trend, and does not
// count a cluster of shapes several times. A process over the candidates then takes
// those as timings, which fills in the candidates that no shape has timed.
type Interpolator struct {
	candidates int
	target     [3]float32
	positions  [][3]float32
	levels     []float32 // for each shape and candidate; NaN if it was not timed

	between   [MaxShapes][MaxShapes + 1]float64 // the covariances of shapes; the last is the target
	mean      []float64
	column    []float64
	explained []float32
}

// Start begins a prediction for the shape with the given logarithms of its extents.
func (in *Interpolator) Start(candidates int, target [3]float32) {
	in.candidates, in.target, in.positions, in.levels = candidates, target, in.positions[:0], in.levels[:0]
}

// Add takes one more shape, nearest first. The caller fills in the log(time / best
// time) of the candidates that it timed.
func (in *Interpolator) Add(position [3]float32) (levels []float32) {
	in.positions = append(in.positions, position)
	for range in.candidates {
		in.levels = append(in.levels, unknown)
	}
	return in.levels[len(in.levels)-in.candidates:]
}

// Shapes returns the number of shapes that were added.
func (in *Interpolator) Shapes() int { return len(in.positions) }

// Solve fills a prior, and the deviations of a spread whose coordinates are set.
func (in *Interpolator) Solve(prior []float32, s *Spread) {
	m := in.candidates
	for i := range in.between[:len(in.positions)] {
		clear(in.between[i][:])
	}
	in.mean, in.column, in.explained = append(in.mean[:0], make([]float64, m)...), slices.Grow(in.column[:0], m)[:m], in.explained[:0]
	for candidate := range m {
		if level, variance, timed := in.acrossShapes(candidate); timed {
			in.condition(candidate, level, variance, s)
		}
	}
	least := slices.Min(in.mean)
	for i, mean := range in.mean {
		prior[i] = float32(unwarp(mean - least))
	}
	s.Smooth, s.Own, s.Explained = unknownSmooth, unknownOwn, in.explained
}

// covariance returns that of two shapes; b may be MaxShapes for the target. The 1
// is the variance of a candidate's mean over all shapes.
func (in *Interpolator) covariance(a, b int) float64 {
	if in.between[a][b] == 0 {
		other := in.target
		if b < MaxShapes {
			other = in.positions[b]
		}
		var squares, items float64
		for axis, x := range in.positions[a] {
			step := float64(x - other[axis])
			squares, items = squares+square(perDoubling*step), items+step
		}
		in.between[a][b] = 1 + math.Exp(-math.Pow(squares+square(perDoublingOfItems*items), shapeSmoothness/2))
	}
	return in.between[a][b]
}

// acrossShapes returns a candidate's warped level on the target, with its variance.
func (in *Interpolator) acrossShapes(candidate int) (level, variance float64, timed bool) {
	var shapes [shapesPerCandidate]int
	var cholesky [shapesPerCandidate][shapesPerCandidate]float64
	var withTarget, surprise [shapesPerCandidate]float64
	var nearest float64
	n, variance := 0, 2.0
	for shape := 0; shape < len(in.positions) && n < len(shapes); shape++ {
		timing := in.levels[shape*in.candidates+candidate]
		if !known(timing) {
			continue
		}
		if n == 0 {
			nearest = float64(Warp(timing))
		}
		shapes[n] = shape
		row, pivot := &cholesky[n], in.covariance(shape, shape)+shapeNoise
		withTarget[n], surprise[n] = in.covariance(shape, MaxShapes), float64(Warp(timing))-nearest
		for i := range n {
			row[i] = in.covariance(shape, shapes[i])
			for j := range i {
				row[i] -= row[j] * cholesky[i][j]
			}
			row[i] /= cholesky[i][i]
			pivot -= square(row[i])
			withTarget[n] -= row[i] * withTarget[i]
			surprise[n] -= row[i] * surprise[i]
		}
		row[n] = math.Sqrt(max(pivot, leastVariance))
		withTarget[n] /= row[n]
		surprise[n] /= row[n]
		level, variance = level+withTarget[n]*surprise[n], variance-square(withTarget[n])
		n++
	}
	return nearest + level, square(shapeDeviation) * (max(variance, 0) + shapeNoise), n > 0
}

// condition takes one candidate's level into the process over the candidates.
func (in *Interpolator) condition(candidate int, level, variance float64, s *Spread) {
	here := s.Coords[candidate*s.Axes : (candidate+1)*s.Axes]
	for i := range in.column {
		in.column[i] = 1 + square(unknownSmooth)*Likeness(s.Coords[i*s.Axes:(i+1)*s.Axes], here)
	}
	in.column[candidate] += square(unknownOwn)
	for told := range slices.Chunk(in.explained, in.candidates) {
		for i, f := range told {
			in.column[i] -= float64(f) * float64(told[candidate])
		}
	}
	pivot := math.Sqrt(max(in.column[candidate], 0) + variance)
	weight := (level - in.mean[candidate]) / pivot
	for i, c := range in.column {
		in.mean[i] += weight * c / pivot
		in.explained = append(in.explained, float32(c/pivot))
	}
}
