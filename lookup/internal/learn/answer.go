package learn

const (
	// trusted is how many quiet timings make the fastest arm the answer, whatever the prior says.
	trusted = 5
	// tieErrors is the gap, in standard errors, within which the prior may pick among arms.
	tieErrors = 2
	// A challenger must lead by these many standard errors: by the first if the
	// posterior agrees, and else by the second, which chance does not reach among
	// the few hundred comparisons of a long run.
	likelyErrors, certainErrors = 0.7, 3.5
	// The posterior agrees if it gives the challenger likelyChance of being faster.
	// An answer deserves less defence the more some other candidate is expected to
	// gain. That chance falls to leastChance as the gain grows from smallHope to largeHope.
	likelyChance, leastChance = 0.9, 0.6
	smallHope, largeHope      = 0.015, 0.045
	// farGap, 10%, is more than a quiet device drifts between two launches.
	farGap = 0.1
	// confirming is how many timings a challenger needs. One may be a light launch.
	confirming = 2
	// recent is the age, in launches, up to which a challenger's timing is taken to
	// have met the same conditions as the answer's.
	recent = 4
)

// leader returns the fastest arm of those that cannot have slowed down unseen.
func (l *Learner) leader() *arm {
	var leader *arm
	for i := range l.arms {
		a := &l.arms[i]
		if leader == nil || leader.shift > 0 && a.shift <= 0 || (a.shift > 0) == (leader.shift > 0) && a.level < leader.level {
			leader = a
		}
	}
	return leader
}

// incumbent returns the answer's arm, if it has a place to defend.
func (l *Learner) incumbent() *arm {
	if a := l.armOf(l.best); a != nil && !l.searching && (a.count >= confirming || a.launches >= confirming) {
		return a
	}
	return nil
}

// clearlyLeads reports whether the leader is the answer, whatever the prior says.
func (l *Learner) clearlyLeads(leader *arm, sigma float64) bool {
	return leader.exact || len(l.arms) == 1 || leader.count >= trusted && (l.searching || sigma <= quietSigma)
}

// breakTie lets the posterior pick among the arms that are within noise of the leader.
func (l *Learner) breakTie(w *Workspace, leader *arm, sigma float64) *arm {
	best := leader
	for i := range l.arms {
		a := &l.arms[i]
		tied := float64(a.level-leader.level) < tieErrors*gapError(a, leader, sigma)
		if tied && a.shift == 0 && w.mean(a.candidate) < w.mean(best.candidate) {
			best = a
		}
	}
	return best
}

// lead returns by how many standard errors an arm is faster than the answer.
func lead(a, best *arm, sigma float64) float64 {
	if a.shift != 0 || a.doubt > 0 {
		return 0
	}
	return float64(best.level-a.level) / gapError(a, best, sigma)
}

// challenger returns the arm that leads the answer by most, if any may be faster.
func (l *Learner) challenger(best *arm, sigma float64) *arm {
	var challenger *arm
	for i := range l.arms {
		if a := &l.arms[i]; lead(a, best, sigma) > likelyErrors && (challenger == nil || a.level < challenger.level) {
			challenger = a
		}
	}
	return challenger
}

// farAhead reports whether an arm leads by more than any drift of the device would explain.
func farAhead(a, best *arm, sigma float64) bool {
	return best.level-a.level > farGap && lead(a, best, sigma) > certainErrors
}

// convinces reports whether a challenger's lead is significant.
func convinces(w *Workspace, a, best *arm, sigma float64) bool {
	weakness := min(max(w.hope()-smallHope, 0)/(largeHope-smallHope), 1)
	return lead(a, best, sigma) > certainErrors || w.chanceFaster(a.candidate) > likelyChance-weakness*(likelyChance-leastChance)
}

// confirmed reports whether a challenger's lead rests on more than a light launch
// or a passing state of the device: most of its timings beat the answer, and so
// did its latest, between two launches of the answer. Less is asked of one that
// is far ahead, and one timing will do where nothing vouches for the answer.
func (l *Learner) confirmed(a, best *arm, sigma float64) bool {
	plain := l.work.pattern == steady && farAhead(a, best, sigma)
	if l.resting && !plain || a.count < confirming && (l.vouched || !plain) || a.lastAt == 0 || a.lastAt < l.launches-recent {
		return false
	}
	toBeat := best.level
	if l.work.pattern == steady && sigma <= quietSigma {
		toBeat = min(toBeat, log(min(best.latest(0), best.latest(min(1, best.count-1))))+float32(sigma))
	}
	if l.work.pattern == floor {
		return log(a.ranked(confirming-1)) < toBeat && log(a.latest(0)) < toBeat
	}
	return log(max(a.upperMedian(), a.latest(0))) < toBeat
}

// setAnswer makes an arm the answer.
func (l *Learner) setAnswer(a *arm) {
	if old := l.armOf(l.best); old != nil {
		if old != a && l.work.pattern != steady {
			// Under a pattern the answer's own timings do not correct its level. So take
			// off the luck that it needed to win, and leave the old one open to correction.
			a.move(min(float32(gapError(a, old, l.sigma(0))), max(old.level-a.level, 0)/2))
			old.fill(timeAt(old.level), min(old.count, a.count, len(old.ring)))
		}
		l.work.move(a.level - old.level)
	} else if l.best != None && l.best != a.candidate {
		l.work.move(a.level - l.levelAtPlan)
	}
	l.best, l.levelAtPlan, a.fluke = a.candidate, a.level, 0
}

// untimedAnswer returns the guess, or the best by mark and prior if that is ruled out.
func (l *Learner) untimedAnswer() int {
	best := l.Guess
	if l.Marks[best] < Dismissed {
		return best
	}
	for i, mark := range l.Marks {
		if a, b := max(mark, Dismissed), max(l.Marks[best], Dismissed); a < b || a == b && l.Prior[i] < l.Prior[best] {
			best = i
		}
	}
	return best
}
