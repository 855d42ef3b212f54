package learn

// surprise returns how far the launches of the answer beside another are from what
// the pattern expects, if that is beyond the noise, and else zero. The work or the
// device was changing then, so the launch between them cannot be compared.
func (w *work) surprise(launch int, level float32, sigma float64) float32 {
	before, after := w.at(launch-1), w.at(launch+1)
	switch w.pattern {
	case floor:
		before, after = 0, min(after, w.waitingLevel)-w.bias
		after = max(after, 0)
	case steady:
		before, after = before-level, after-level
	case neighbours:
		// The step across the launch should be like those on either side of it.
		step := before - w.at(launch-2)
		if !known(step) {
			step = 0
		}
		before, after = 0, min(abs(after-before), abs(after-before-2*step))/2
	default:
		before, after = before-w.expected(w.pattern, launch-1)-w.bias, after-w.expected(w.pattern, launch+1)-w.bias
	}
	var most float32
	for _, off := range [...]float32{before, after} {
		if abs(off) > max(surpriseSigmas*float32(sigma), leastSurprise, most) {
			most = abs(off)
		}
	}
	return most
}

// checkLastTrial deals with the timing before this one, if that was not the answer's.
// Under a pattern it has waited for this, and else it is taken back if need be.
func (l *Learner) checkLastTrial() {
	w, launch, best := &l.work, l.work.launches-2, l.armOf(l.best)
	candidate := w.waiting
	if w.waiting = None; candidate == None || best == nil {
		return
	}
	surprise := w.surprise(launch, best.level, l.sigma(float32(best.time)))
	switch a := l.armOf(candidate); {
	case w.pattern != steady && surprise == 0:
		l.addRelative(candidate, w.waitingLevel-w.expected(w.pattern, launch)-w.bias)
	case w.pattern == steady && surprise > 0 && a != nil && a != best:
		a.retract(surprise, l.sigma(float32(best.time)))
		l.edited = true
	}
}

func (l *Learner) addRelative(candidate int, behind float32) {
	if best := l.armOf(l.best); best != nil && known(behind) && l.Marks[candidate] < Failed {
		level := best.level + behind
		l.addTiming(l.armFor(candidate), exp(level))
	}
}

// reviewWork looks for a pattern if that is due, and reports whether to plan again.
func (l *Learner) reviewWork() bool {
	w, best := &l.work, l.armOf(l.best)
	if w.launches < max(w.reviewAt, leastChecks) || best == nil {
		return false
	}
	w.reviewAt = w.launches + min(w.launches/reviewGrowth, workWindow/2)
	next, present := w.bestFit()
	changed := next.pattern != w.pattern
	if changed {
		l.changePattern(best, next, present.sigma)
	}
	if w.fit = next; next.pattern != steady {
		l.followWork(best)
	}
	for i := range l.arms {
		l.weighFluke(&l.arms[i])
	}
	return changed
}

// changePattern doubts the comparisons that were made under a pattern that left
// much more noise.
func (l *Learner) changePattern(best *arm, next fit, noiseBefore float32) {
	l.adjusted, l.work.waiting = true, None
	if next.pattern == steady {
		// Levels under plain noise hold a share of its outliers, which the others' do not.
		for i := range l.arms {
			if a := &l.arms[i]; a != best {
				a.doubt = max(a.doubt, next.noise()*next.noise()/confirming)
			}
		}
		l.followWork(best)
		l.noise.restart(next.sigma)
		best.fill(best.time, storedWeight)
		return
	}
	best.fill(timeAt(best.level), min(best.count, len(best.ring)))
	for i := range l.arms {
		a := &l.arms[i]
		if l.work.pattern == steady && a != best {
			// The answer's level has followed the work since this arm was timed.
			a.move(best.level - l.levelAtPlan + a.shift)
		}
		if a != best && a.lastAt > 0 && (l.work.pattern != steady || a.lastAt > l.launches-workWindow) {
			l.compareAgain(a, best, next, noiseBefore)
		}
		a.run, a.shift = 0, 0
	}
	l.work.fit = next
}

// compareAgain replaces an arm's timings with its latest one as a new pattern sees
// it. Where the history cannot tell, they stay in doubt.
func (l *Learner) compareAgain(a, best *arm, next fit, noiseBefore float32) {
	w := &l.work
	launch := w.launches - 1 - (l.launches - a.rawAt)
	expected := w.expected(next.pattern, launch) + next.bias
	if !known(expected) {
		expected = w.expectedFrom(next.pattern, launch, 1) - next.bias
	}
	if doubt := noiseBefore * noiseBefore / float32(a.count); !known(expected) || doubt < next.sigma*next.sigma || a.count > trusted || known(w.at(launch)) {
		a.doubt = max(a.doubt, doubt)
		return
	}
	a.fill(timeAt(best.level+a.raw-expected), 1)
	a.doubt = 0
}

// followWork keeps the levels at the recent mean of the work. That also hides an
// answer that alone has become slower, so a rise has the runner-up timed again.
func (l *Learner) followWork(best *arm) {
	by := l.work.mean() - best.level
	if !known(by) {
		return
	}
	for i := range l.arms {
		l.arms[i].move(by)
	}
	l.levelAtPlan += by
	l.unchecked = max(l.unchecked+by, 0)
}
