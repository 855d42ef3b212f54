package tune

import (
	"maps"
	"math"
	"strings"
)

// A Launch is all that a host can tell of one launch of a kernel.
type Launch struct {
	Dataset Dataset
	// Args are the kernel's arguments in order, with NaN for one that is not
	// known or is no number. The list may stop early.
	Args []float64
	// Own is the work-group size that the host would have used, zero for NULL.
	// It counts only if HasOwn is set.
	Own    Size
	HasOwn bool
}

// Bucket returns the power of two at or below the size of x, with the sign of x.
// It is zero for less than a quarter, so that a coefficient that wanders about
// zero stays in one bucket.
func Bucket(x float64) float64 {
	const fractionBits = 52
	switch {
	case math.Abs(x) < 0.25:
		return 0
	case !(math.Abs(x) <= math.MaxFloat64):
		return math.NaN()
	}
	return math.Float64frombits(math.Float64bits(x) >> fractionBits << fractionBits)
}

// argPrefix marks the features that hold a kernel's arguments. As features they
// are stored, exported and shared like any other part of a dataset.
const argPrefix = "arg:"

// WithArgs returns the dataset with the [Bucket] of each argument that tells its
// launches from others of the same size, by name, in place of any that it had.
func (d Dataset) WithArgs(args map[string]float64) Dataset {
	if len(args) == 0 && !d.hasArgs() {
		return d
	}
	features := map[string]float64{}
	for name, value := range d.Features() {
		if !strings.HasPrefix(name, argPrefix) {
			features[name] = value
		}
	}
	for name, value := range args {
		features[argPrefix+name] = Bucket(value)
	}
	maps.DeleteFunc(features, func(name string, value float64) bool { return math.IsNaN(value) && strings.HasPrefix(name, argPrefix) })
	return d.WithFeatures(features)
}

// Args returns what [Dataset.WithArgs] gave the dataset, or nil.
func (d Dataset) Args() map[string]float64 {
	if !d.hasArgs() {
		return nil
	}
	args := map[string]float64{}
	for name, value := range d.Features() {
		if name, isArg := strings.CutPrefix(name, argPrefix); isArg {
			args[name] = value
		}
	}
	return args
}

func (d Dataset) hasArgs() bool { return strings.Contains(d.text().detail, "\x00"+argPrefix) }
