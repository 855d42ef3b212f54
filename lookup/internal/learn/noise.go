package learn

import (
	"math"
	"slices"
	"time"
)

const (
	// Before any timing, the noise is taken to be what an idle H100 shows: 0.7% of
	// a launch, plus a jitter of some 300 ns, which reaches 6% for the shortest.
	idleSigma, idleJitter, idleMostSigma = 0.007, 300 * time.Nanosecond, 0.06
	// quietSigma is the most noise that an idle device shows. Above it, the work
	// varies or the device is shared.
	quietSigma = idleMostSigma
	// One in outlierShare deviations is left out of a spread. An outlier in twenty
	// timings spoils one step in ten.
	outlierShare = 8
	// trimmedPerSigma is the mean size of the Gaussian deviations that are then left.
	trimmedPerSigma = 0.63
	// noiseWindow steps give the noise to within a seventh.
	noiseWindow = 64
	// leastOutlier is a step, of 35%, that quiet noise never makes.
	leastOutlier = 0.3
)

// noise estimates the spread of single timings' levels from the steps between an
// arm's consecutive ones, so that it need not know any arm's true level.
type noise struct {
	deviations [noiseWindow]float32
	steps      int
	spread     float32
	outliers   bool // there has been one
}

func idleNoise(elapsed float32) float64 {
	return min(idleSigma+float64(idleJitter)/float64(elapsed), idleMostSigma)
}

// sigma counts the noise of an idle device as one step.
func (n *noise) sigma(elapsed float32) float64 {
	steps := float64(min(n.steps, noiseWindow))
	return (idleNoise(elapsed) + steps*float64(n.spread)) / (1 + steps)
}

func (n *noise) add(step float32) {
	n.outliers = n.outliers || step > max(leastOutlier, 2*outlierSigmas*n.spread)
	n.deviations[n.steps%noiseWindow] = abs(step) / math.Sqrt2
	// A full window changes slowly, and sorting it costs as much as the rest of a timing.
	if n.steps++; n.steps <= noiseWindow || n.steps%outlierShare == 0 {
		deviations := n.deviations
		n.spread = spreadOf(deviations[:min(n.steps, noiseWindow)])
	}
}

// restart forgets the steps, in favour of a spread that is known otherwise.
func (n *noise) restart(spread float32) {
	n.steps, n.spread = noiseWindow, spread
	for i := range n.deviations {
		n.deviations[i] = spread * trimmedPerSigma
	}
}

// spreadOf estimates a standard deviation from the sizes of deviations, which it sorts.
func spreadOf(sizes []float32) float32 {
	slices.Sort(sizes)
	sizes = sizes[:len(sizes)-len(sizes)/outlierShare]
	var sum float32
	for _, size := range sizes {
		sum += size
	}
	return sum / float32(len(sizes)) / trimmedPerSigma
}
