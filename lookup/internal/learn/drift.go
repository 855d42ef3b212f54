package learn

import (
	"math"
	"time"
)

const (
	// leastShift is the smallest change of level, about 20%, that counts as a
	// change of speed. The median follows smaller ones by itself.
	leastShift = 0.19
	// Timings in a row that confirm a change. Outliers are slow, so fewer fast
	// ones suffice.
	slowerRun, fasterRun = 5, 3
	// A first timing this many times the second is taken for a compile.
	compileRatio = 3
)

// addTiming gives an arm a timing, and reports whether the arm's speed has
// changed or may be changing.
func (l *Learner) addTiming(a *arm, elapsed float32) bool {
	level, sigma := log(elapsed), l.sigma(elapsed)
	if a.shift != 0 {
		l.resolveShift(a, level)
	}
	if a.doubt > 0 || a.foreign && a.candidate != l.best {
		a.count, a.doubt, a.run, l.edited = 0, 0, 0, true
	}
	l.watchForCompile(a, elapsed)
	previousRun := a.run
	if a.count > 0 {
		// A first launch is often cold, which is no noise.
		step := level - log(a.latest(0))
		if cold := a.count == 1 && len(l.arms) == 1 && step < 0; a.lastAt > 0 && !cold && l.work.pattern == steady {
			l.noise.add(step)
		}
		a.extendRun(level, max(leastShift, float32(outlierSigmas*math.Sqrt(sigma*sigma+a.variance(sigma)))), l.launches)
	}
	a.lastAt, a.exact, a.foreign, a.imported = l.launches, false, false, false
	a.push(elapsed, l.sigma(elapsed))
	if l.work.pattern == floor {
		a.time = time.Duration(a.ranked(min(a.count, len(a.ring)) / floorShare))
		a.level, a.run = log(float32(a.time)), 0
	}
	l.weighFluke(a)
	if a.run >= slowerRun || a.run <= -fasterRun {
		l.confirmShift(a)
		return true
	}
	return max(a.run, -a.run, previousRun, -previousRun) > 1
}

// weighFluke doubts an arm's distance from the answer as far as disturbed timings
// could have made it. Those are far more common than a Gaussian would have it.
func (l *Learner) weighFluke(a *arm) {
	a.fluke = 0
	best := l.armOf(l.best)
	if best == nil || l.searching || l.work.pattern == floor && a.level < best.level {
		return
	}
	needed := a.count/2 + 1 // to move a median
	if l.work.pattern == floor {
		needed = a.count
	}
	a.fluke = float32(math.Pow(float64(l.work.disturbed), float64(needed)) * square(float64(a.level-best.level)))
}

// watchForCompile notices a driver that compiles for each candidate, and drops
// the timing that holds the compile. Heavy work can look the same, until some
// candidate's first launch takes less than the compile was thought to.
func (l *Learner) watchForCompile(a *arm, elapsed float32) {
	switch {
	case a.count == 1 && a.lastAt > 0 && a.ring[0] > compileRatio*elapsed && l.noise.spread < leastOutlier:
		l.switchCost, a.count = a.ring[0]-elapsed, 0
	case a.count == 0 && a.lastAt == 0 && elapsed < l.switchCost/2, elapsed > l.switchCost/2 && a.launches > 2:
		l.switchCost = 0
	}
}

func (a *arm) extendRun(level, threshold float32, now int) {
	switch {
	case a.run > 0 && level > a.anchor+threshold:
		a.run++
	case a.run < 0 && level < a.anchor-threshold:
		a.run--
	case level > a.level+threshold:
		a.run, a.anchor, a.runAt = 1, a.level, now
	case level < a.level-threshold:
		a.run, a.anchor, a.runAt = -1, a.level, now
	default:
		a.run = 0
	}
}

// confirmShift accepts an arm's new speed. The cause may be the arm's own or
// the device's (its clocks have risen, or it has grown hot), so what was
// measured of the others before is in doubt until one of them runs again.
func (l *Learner) confirmShift(changed *arm) {
	changed.keep(max(changed.run, -changed.run))
	changed.run, changed.launches, l.edited = 0, changed.count, true
	if !l.searching && changed.candidate != l.best {
		return // the answer ran in between, and kept its speed
	}
	shift := changed.level - changed.anchor
	for i := range l.arms {
		if a := &l.arms[i]; a != changed && a.lastAt < changed.runAt {
			if l.searching {
				a.shift = 0
			}
			if a.shift += shift; a.foreign {
				a.doubt += foreignDoubt(shift)
			}
		}
	}
	for i, mark := range l.Marks {
		if mark == Dismissed && shift < 0 && l.fresh == l.launches {
			l.Marks[i] = Open
		}
	}
	if !l.searching {
		l.levelAtPlan = changed.level
		l.restartWork(changed)
	}
	l.adjusted, l.shiftAt = true, l.launches
}

// restartWork keeps a single change of speed out of the history, where it would
// look like a trend. A second one soon after shows that the work does vary, and so
// does one whose timings have not come to rest.
func (l *Learner) restartWork(best *arm) {
	atRest := log(best.ranked(best.count-1)/best.ranked(0)) < leastOutlier
	if atRest && (l.shiftAt == 0 || l.launches-l.shiftAt > workWindow) {
		l.work = work{waiting: None}
		return
	}
	next := l.work.fitOf(neighbours)
	if math.IsInf(float64(next.sigma), 1) {
		next.sigma = leastOutlier
	}
	l.changePattern(best, next, abs(best.level-best.anchor))
}

// resolveShift ends the doubt about an arm with its new timing. In a running
// application that speaks for the other arms too. A search has not timed the
// changed arm throughout, so it cannot tell which of them ran before the change.
func (l *Learner) resolveShift(a *arm, level float32) {
	moved := level - a.level
	switch {
	case abs(moved-a.shift) >= abs(moved):
		l.trials = 0
		for i := range l.arms {
			if other := &l.arms[i]; !l.searching || other.lastAt >= a.lastAt {
				other.shift = 0
			}
		}
	case l.searching:
		a.count, a.shift, a.run = 0, 0, 0
	default:
		for i := range l.arms {
			other := &l.arms[i]
			other.move(other.shift)
			other.shift = 0
		}
		a.count, a.run = 0, 0
	}
}
