package sizefit

import (
	"math"
	"slices"
)

// HeldOut predicts each kernel's profiles with a network that was fitted
// without its whole family, or else without the kernel alone.
func HeldOut(kernels []*Kernel, parts int, byFamily bool, o Options) [][][]float32 {
	keyOf := func(k *Kernel) string {
		if byFamily {
			return k.Family
		}
		return k.Name
	}
	var keys []string
	for _, k := range kernels {
		keys = append(keys, keyOf(k))
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	partOf := func(k *Kernel) int {
		place, _ := slices.BinarySearch(keys, keyOf(k))
		return place % parts
	}
	predictions := make([][][]float32, len(kernels))
	for part := range parts {
		n := Fit(slices.DeleteFunc(slices.Clone(kernels), func(k *Kernel) bool { return partOf(k) == part }), o)
		for i, k := range kernels {
			if partOf(k) == part {
				predictions[i] = Predict(n, k)
			}
		}
	}
	return predictions
}

// Regret returns the log of the time of the size that is predicted best over the
// best time, among sizes of at most 256 items.
func (p *Profile) Regret(predicted []float32) float64 {
	best, chosen := float32(math.Inf(1)), -1
	for i, point := range p.Points {
		if !point.Size.IsZero() && point.items <= usualLimit {
			best = min(best, point.Log)
			if chosen < 0 || predicted[i] < predicted[chosen] {
				chosen = i
			}
		}
	}
	if chosen < 0 {
		return 0
	}
	return float64(p.Points[chosen].Log - best)
}
