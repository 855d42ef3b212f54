package learn

import (
	"math"
	"slices"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// longestMean bounds the timings behind a level under heavy noise. It brings
	// tenfold random work down to an error of 4%, and still follows a slow change.
	longestMean = 256
	// outlierSigmas is where a timing is clipped before it enters a mean. Gaussian
	// noise passes it once in twenty timings, so little is lost.
	outlierSigmas = 2
	// medianWaste is how many more samples a median needs than a mean: from 1.35
	// for three samples to π/2 for many.
	medianWaste = 1.4
)

// An arm is the latest timings of one candidate.
type arm struct {
	candidate int
	time      time.Duration // the median
	level     float32
	count     int // timings in the ring, and those that they overwrote
	ring      [tune.MaxSamples]float32
	lastAt    int     // the launch count at its latest timing; zero if all are stored ones
	raw       float32 // the level of its latest timing as the host gave it
	rawAt     int     // the launch count then
	launches  int     // by this machine, since the arm's speed last changed

	exact    bool          // the time is a stated figure, which no prior may overrule
	foreign  bool          // this machine has never timed it
	imported bool          // nor has any other host
	stated   time.Duration // what [Learner.Estimates] last gave, or zero if it was timed since
	// doubt is the variance of an error that all its timings share, because they
	// were taken under other conditions. The next timing replaces them.
	doubt float32
	// fluke is the variance that comes from the chance that most of its timings were disturbed.
	fluke float32

	// A run is the latest timings that all lie far to one side of the level
	// before them, the anchor. It counts up if they are slower, else down.
	run    int
	runAt  int
	anchor float32
	// shift is how far another arm's level has moved since this one was timed.
	shift float32
}

func (a *arm) push(elapsed float32, sigma float64) {
	a.ring[a.count%len(a.ring)] = elapsed
	a.count++
	before := a.level
	a.time = time.Duration(a.median())
	switch {
	case sigma <= quietSigma:
		a.level = log(float32(a.time))
	case a.count <= len(a.ring):
		a.level = a.clippedMean(sigma)
	default:
		a.level += clip(log(elapsed)-before, sigma) / float32(min(a.count, longestMean))
	}
}

// retract takes back the latest timing, which may be off by a given level. If it
// is the only one, it stays in doubt.
func (a *arm) retract(off float32, sigma float64) {
	if a.count < 2 {
		a.doubt = off * off
		return
	}
	earlier := a.latest(1)
	a.count, a.run = a.count-2, 0
	a.ring[(a.count+1)%len(a.ring)] = earlier
	a.push(earlier, sigma)
}

// median returns the lower of two middle timings, because outliers are slow ones.
func (a *arm) median() float32 { return a.ranked((min(a.count, len(a.ring)) - 1) / 2) }

func (a *arm) upperMedian() float32 { return a.ranked(min(a.count, len(a.ring)) / 2) }

// ranked returns the timing that has i faster ones.
func (a *arm) ranked(i int) float32 {
	ring := a.ring
	sorted := ring[:min(a.count, len(ring))]
	slices.Sort(sorted)
	return sorted[i]
}

// clippedMean is the level under heavy noise, where a median would jump between
// the light and the heavy launches.
func (a *arm) clippedMean(sigma float64) float32 {
	center, sum := log(float32(a.time)), float32(0)
	for _, elapsed := range a.ring[:a.count] {
		sum += clip(log(elapsed)-center, sigma)
	}
	return center + sum/float32(a.count)
}

func clip(deviation float32, sigma float64) float32 {
	limit := float32(outlierSigmas * sigma)
	return min(max(deviation, -limit), limit)
}

// latest returns the timing that came i before the newest.
func (a *arm) latest(i int) float32 { return a.ring[(a.count-1-i)%len(a.ring)] }

// keep drops all but the n newest timings.
func (a *arm) keep(n int) {
	var kept [tune.MaxSamples]float32
	for i := range n {
		kept[n-1-i] = a.latest(i)
	}
	a.ring, a.count = kept, n
	a.time = time.Duration(a.median())
	a.level = log(float32(a.time))
}

// fill replaces the timings with n of one time.
func (a *arm) fill(elapsed time.Duration, n int) {
	a.time, a.level, a.count = elapsed, log(float32(elapsed)), n
	for i := range n {
		a.ring[i] = float32(elapsed)
	}
}

// move adds to the level of all its timings.
func (a *arm) move(by float32) {
	factor := exp(by)
	for i := range a.ring {
		a.ring[i] *= factor
	}
	a.level += by
	a.time = timeAt(log(float32(a.time)) + by)
}

// hopedLevel is the level if the arm has sped up as another did.
func (a *arm) hopedLevel() float32 { return a.level + min(a.shift, 0) }

// variance is that of the arm's level, given the spread of single timings.
func (a *arm) variance(sigma float64) float64 {
	n := float64(min(a.count, longestMean))
	if sigma <= quietSigma && a.count > 2 {
		n = float64(min(a.count, len(a.ring))) / medianWaste
	}
	return sigma*sigma/n + float64(a.doubt+a.fluke)
}

// gapError is the standard error of the difference between two arms' levels.
func gapError(a, b *arm, sigma float64) float64 {
	return math.Sqrt(a.variance(sigma) + b.variance(sigma))
}

func timeAt(level float32) time.Duration {
	return min(max(time.Duration(math.Round(math.Exp(float64(level)))), 1), tune.MaxTime)
}

func log(x float32) float32 { return float32(math.Log(float64(x))) }

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }

func abs(x float32) float32 { return max(x, -x) }

func square(x float64) float64 { return x * x }
