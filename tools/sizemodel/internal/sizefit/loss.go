package sizefit

import (
	"math"
	"slices"
)

// usualLimit is the most items that NVIDIA's driver reports for any kernel, and
// so the limit of most questions.
const usualLimit = 256

// lossSlope sets slope to the derivative of a profile's loss by each prediction.
//
// The loss has two parts. The error of each prediction, up to a common offset,
// keeps predictions true to scale, which trials rely on. The expected time lost
// by taking the size that looks best is what counts for a first launch.
func lossSlope(slope, predicted []float32, points []Point, o *Options) {
	lowest := slices.Min(predicted)
	// An error counts for more the nearer the size is to the best, or seems to be.
	var total, offset float32
	for i := range points {
		near := o.Near / (o.Near + min(predicted[i]-lowest, points[i].Log))
		slope[i] = near * near
		total, offset = total+slope[i], offset+slope[i]*(predicted[i]-points[i].Log)
	}
	offset /= total
	var mean float32
	for i := range points {
		// Bounded, so that one disturbed timing does little harm.
		bound := o.Bound * (1 + points[i].Log/o.Near)
		slope[i] *= min(max(predicted[i]-points[i].Log-offset, -bound), bound) / o.Bound / total
		mean += slope[i]
	}
	for i := range points {
		near := o.Near / (o.Near + min(predicted[i]-lowest, points[i].Log))
		slope[i] -= mean * near * near / total
	}
	addRegretSlope(slope, predicted, points, usualLimit, o.Regret, o.Softness)
	addRegretSlope(slope, predicted, points, math.MaxInt, o.Regret/2, o.Softness)
}

// addRegretSlope adds the derivative of the expected log time of a choice among
// the sizes of at most limit items, made with odds exp(-prediction/softness).
func addRegretSlope(slope, predicted []float32, points []Point, limit int, weight, softness float32) {
	allowed := func(i int) bool { return points[i].items <= limit }
	lowest := float32(math.Inf(1))
	for i := range points {
		if allowed(i) {
			lowest = min(lowest, predicted[i])
		}
	}
	odds := make([]float32, len(points))
	var total, expected float32
	for i := range points {
		if behind := (predicted[i] - lowest) / softness; allowed(i) && behind < 8 {
			odds[i] = float32(math.Exp(float64(-behind)))
			total, expected = total+odds[i], expected+odds[i]*min(points[i].Log, 1)
		}
	}
	for i := range points {
		if odds[i] > 0 {
			slope[i] -= weight * odds[i] / total * (min(points[i].Log, 1) - expected/total) / softness
		}
	}
}
