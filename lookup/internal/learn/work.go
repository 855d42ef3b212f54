package learn

import (
	"math"
	"slices"
)

// A pattern says which launches show how much work another had. A positive one
// is a period: the launch that many earlier had as much.
type pattern int

const (
	steady     pattern = 0  // none do, so all launches count alike
	neighbours pattern = -1 // those before and after it do, as in a trend
	floor      pattern = -2 // the fastest do, as on a device that others disturb at times
)

const (
	// workWindow is how many of the latest launches a pattern has to explain. It is
	// also the longest period, since the history holds two windows.
	workWindow = 64
	// leastChecks is the fewest launches on which a pattern is believed.
	leastChecks = 8
	// Patterns are reviewed when the launches have grown by 1/reviewGrowth, and at
	// least twice in a window, which keeps the cost below 100 ns a launch.
	reviewGrowth = 4
	// A pattern is adopted if it leaves half the noise, which chance does not do,
	// and is given up once it leaves nearly as much as none.
	adoptBelow, keepBelow = 0.5, 0.85
	// Any noise has a fastest third, so a floor must be much tighter than the whole.
	floorBelow = 0.2
	// A period looks back so many times its length for three launches of the answer.
	periodsBack = 6
	// A launch surprises if it is off by surpriseSigmas, and by leastSurprise at least.
	surpriseSigmas, leastSurprise = 3, 0.08
	// leastVariation is a variation of the work, 3%, that misleads too little to model.
	leastVariation = 0.03
	// Over a floor, an arm's time is the one that 1/floorShare of its timings beat.
	// The launches above it must spread by leastAboveFloor, which a coarse timer's do not.
	floorShare, leastAboveFloor = 4, 0.15
	// wastedTrial is the noise that a fit is charged for the launches that it cannot explain.
	wastedTrial = 0.2
	// A timing that is disturbedSigmas off is no part of the ordinary noise.
	disturbedSigmas = 4
)

// work is the history of the answer's timings, and the pattern in them. Where
// there is one, a trial is compared with what the answer would have taken on
// that very launch.
type work struct {
	history  [2 * workWindow]float32 // the answer's levels; NaN where another ran
	launches int
	reviewAt int
	fit
	// A trial whose timing waits for the launch after it.
	waiting      int
	waitingLevel float32
}

// A fit says how well a pattern explains the history.
type fit struct {
	pattern   pattern
	sigma     float32 // of the errors; infinite if too few launches could be checked
	bias      float32 // their mean, as where a period rides on a trend
	disturbed float32 // the share of launches that it does not explain
}

// noise is what fits are compared by. It counts the launches that a fit cannot
// explain, as each of them wastes a trial.
func (f fit) noise() float32 { return f.sigma + f.disturbed*wastedTrial }

var unknown = float32(math.NaN())

func known(level float32) bool { return !math.IsNaN(float64(level)) }

func (w *work) add(level float32) {
	w.history[w.launches%len(w.history)] = level
	w.launches++
}

func (w *work) at(launch int) float32 {
	if launch < max(w.launches-len(w.history), 0) || launch >= w.launches {
		return unknown
	}
	return w.history[launch%len(w.history)]
}

// move adds to all levels, as when another candidate becomes the answer.
func (w *work) move(by float32) {
	for i := range w.history {
		w.history[i] += by
	}
	if w.pattern == floor {
		w.bias += by
	}
}

// expected returns the answer's level at a launch as a pattern has it, or NaN.
func (w *work) expected(p pattern, launch int) float32 { return w.expectedFrom(p, launch, -1) }

// expectedFrom follows a period back in time if direction is -1, and forward if it is 1.
func (w *work) expectedFrom(p pattern, launch, direction int) float32 {
	if p == floor {
		return 0 // the bias holds its level
	}
	if p == neighbours {
		return (w.at(launch-1) + w.at(launch+1)) / 2
	}
	// One earlier launch may be an outlier, which would spoil several comparisons alike.
	var earlier [3]float32
	n := 0
	for periods := 1; n < len(earlier) && periods <= periodsBack; periods++ {
		if earlier[n] = w.at(launch + direction*periods*int(p)); known(earlier[n]) {
			n++
		}
	}
	switch a, b, c := earlier[0], earlier[1], earlier[2]; n {
	case 0:
		return unknown
	case len(earlier):
		return max(min(a, b), min(max(a, b), c))
	}
	return earlier[0]
}

// mean returns the mean level of the window, with outliers clipped, or NaN.
func (w *work) mean() float32 {
	var room, sizes [workWindow]float32
	levels := w.errors(steady, 0, room[:0])
	if len(levels) == 0 {
		return unknown
	}
	slices.Sort(levels)
	median, sum := levels[len(levels)/2], float32(0)
	for i, level := range levels {
		sizes[i] = abs(level - median)
	}
	sigma := float64(spreadOf(sizes[:len(levels)]))
	for _, level := range levels {
		sum += clip(level-median, sigma)
	}
	return median + sum/float32(len(levels))
}

// errors appends how far a pattern is off at each launch of the window. Steady
// work is expected at the given level.
func (w *work) errors(p pattern, expected float32, to []float32) []float32 {
	for launch := max(w.launches-workWindow, 0); launch < w.launches; launch++ {
		if p != steady {
			expected = w.expected(p, launch)
		}
		if e := w.at(launch) - expected; known(e) {
			to = append(to, e)
		}
	}
	return to
}

func (w *work) fitOf(p pattern) fit {
	var room [workWindow]float32
	errors, f := w.errors(p, w.mean(), room[:0]), fit{pattern: p, sigma: float32(math.Inf(1))}
	if len(errors) < max(leastChecks, int(p)/2) {
		return f
	}
	if p == floor {
		return floorOf(errors)
	}
	var sizes [workWindow]float32
	for i, e := range errors {
		sizes[i] = abs(e)
	}
	f.sigma = spreadOf(sizes[:len(errors)])
	for _, e := range errors {
		f.bias += clip(e, float64(f.sigma)) / float32(len(errors))
	}
	f.disturbed = shareBeyond(errors, f.bias, f.sigma)
	if p == neighbours {
		f.bias = 0 // a trend's errors cancel
	}
	return f
}

// floorOf fits the fastest of some levels, which it sorts.
func floorOf(levels []float32) fit {
	f := fit{pattern: floor, sigma: float32(math.Inf(1))}
	if len(levels) < 2*leastChecks {
		return f
	}
	// The fastest third of a few dozen Gaussian timings spans about this many deviations.
	const span = 1.5
	slices.Sort(levels)
	f.sigma = max((levels[len(levels)/3]-levels[0])/span, idleSigma)
	clean, _ := slices.BinarySearch(levels, levels[0]+(span+disturbedSigmas)*f.sigma)
	f.bias, f.disturbed = levels[clean/2], 1-float32(clean)/float32(len(levels))
	return f
}

func shareBeyond(errors []float32, center, sigma float32) (share float32) {
	for _, e := range errors {
		if abs(e-center) > max(disturbedSigmas*sigma, leastShift) {
			share++
		}
	}
	return share / float32(len(errors))
}

// bestPeriod returns the period over which the levels differ least. A longer one
// must be clearly better, or a multiple of the true period would win by chance.
func (w *work) bestPeriod() pattern {
	const clearly = 0.75
	best, least := 2, float32(math.Inf(1))
	for period := 2; period <= min(workWindow, w.launches/2); period++ {
		sum, checks := float32(0), 0
		for launch := max(w.launches-workWindow, period); launch < w.launches; launch++ {
			if step := w.history[launch%len(w.history)] - w.history[(launch-period)%len(w.history)]; known(step) {
				sum, checks = sum+abs(step), checks+1
			}
		}
		if mean := sum / float32(checks); checks >= max(leastChecks, period/2) && mean < clearly*least {
			best, least = period, mean
		}
	}
	return pattern(best)
}

// bestFit returns the fit to go on with, and that of the present pattern.
func (w *work) bestFit() (best, present fit) {
	present, plain := w.fitOf(w.pattern), w.fitOf(steady)
	if math.IsInf(float64(present.sigma), 1) {
		return w.fit, w.fit
	}
	best = present
	if present.noise() >= keepBelow*plain.noise() || w.pattern == floor && present.sigma > 2*floorBelow*plain.sigma {
		best = plain
	}
	if best.noise() <= leastVariation {
		return best, present
	}
	for _, p := range [...]pattern{neighbours, w.bestPeriod(), floor} {
		other := w.fitOf(p)
		switch {
		case other.noise() >= adoptBelow*best.noise():
		case p == floor && (plain.sigma < leastAboveFloor || other.sigma > floorBelow*plain.sigma):
		case p > 0 && other.noise() > adoptBelow*w.fitOf(1).noise(): // any slow change fits a short period
		default:
			best = other
		}
	}
	return best, present
}
