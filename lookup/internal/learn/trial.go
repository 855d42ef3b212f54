package learn

import (
	"math"
	"slices"
	"time"
)

// Prices and losses are counted in launches of the answer.
const (
	// Even a trial that is no slower has a price. It doubles with every
	// priceDoubling trials so that they come to an end, and more slowly where noise
	// makes a comparison take several timings.
	basePrice, priceDoubling = 0.04, 6.0
	// resolvedGap is the difference, about 2%, that a comparison should resolve.
	// It takes (sigma / resolvedGap)² timings.
	resolvedGap = 0.018
	// repeatPrice is the share of the price that each earlier launch of a candidate
	// adds, or noise would have two equals compared for ever while others wait.
	repeatPrice = 0.5
	// A scenario is settled once no trial would repay 1/settledBelow of its cost,
	// so that none is due until the launches have grown about that much.
	settledBelow = 16
	// A host puts a trial off while it compiles. It is then offered the best that is built, or
	// else the next best, which may be ready, and after this many the best again.
	maxPutOff = 8
	// A recheck that no expected gain asks for may cost 1/recheckShare of the launches so far.
	recheckShare = 50
	// trialSpacing is the mean number of launches from one trial to the next.
	trialSpacing = 3
	// urgentGain is an expected gain for which a trial does not wait its turn.
	urgentGain = 0.05

	// upsetChance is the chance that one candidate is much faster than both the
	// prior and its neighbours suggest, which a Gaussian has no tail for.
	upsetChance = 0.2
)

// upsetLeads are the equally likely sizes of such a lead.
var upsetLeads = [...]float64{0.05, 0.1, 0.2, 0.4}

// trial returns the candidate to try next, or None, and whether learning has settled.
func (l *Learner) trial(w *Workspace, goal Goal, best *arm, sigma float64) (candidate int, settled bool) {
	if candidate = l.doubtful(w, goal, best, sigma); candidate != None {
		return candidate, false
	}
	if goal.Search {
		return l.search(w, best, sigma), false
	}
	candidate, worth := l.mostWorth(w, goal, best, sigma)
	if worth > 1 {
		return candidate, false
	}
	return None, worth < 1.0/settledBelow || l.launches >= mature
}

// urgent returns a trial that is expected to gain much, or None.
func (l *Learner) urgent(w *Workspace, goal Goal, best *arm, sigma float64) int {
	if a := l.challenger(best, sigma); a != nil && farAhead(a, best, sigma) {
		return a.candidate
	}
	candidate, worth := l.mostWorth(w, goal, best, sigma)
	if worth <= 1 {
		return None
	}
	if gain, loss := w.outlook(candidate, sigma); gain < urgentGain && loss > -urgentGain {
		return None
	}
	return candidate
}

// doubtful returns a candidate whose timings or failure may mislead, or None.
func (l *Learner) doubtful(w *Workspace, goal Goal, best *arm, sigma float64) int {
	if retry := l.failures.retry; retry != nil && l.Marks[retry.candidate] <= Issued && (goal.Search || retry.candidate != best.candidate) {
		return retry.candidate
	}
	l.failures.retry = nil
	if a := l.challenger(best, sigma); a != nil && !goal.Search && (a.count < trusted && lead(a, best, sigma) > tieErrors || convinces(w, a, best, sigma)) {
		return a.candidate
	}
	var stale, runnerUp *arm
	switchCost := max(l.switchCost, float32(goal.SwitchCost))
	for i := range l.arms {
		a := &l.arms[i]
		once := a.count == 1 && a.lastAt > 0
		switch {
		case a == best && !goal.Search:
			continue
		case a.run < 0 && (goal.Search || log(a.latest(0)) < best.level), a.run > 0 && a == best:
			return a.candidate // to see whether the change lasts
		case once && switchCost > 0 && float32(a.time-best.time) > switchCost/2:
			return a.candidate // its one timing may hold a compile
		case once && l.noise.outliers && a.level > best.level+leastOutlier && l.affordsRecheck(w, a, best, sigma):
			return a.candidate // its one timing may be an outlier
		case a.shift != 0 && a.hopedLevel() < best.level+2*leastGain && (stale == nil || a.hopedLevel() < stale.hopedLevel()):
			stale = a
		}
		if runnerUp == nil || a.level < runnerUp.level {
			runnerUp = a
		}
	}
	switch {
	case stale != nil:
		return stale.candidate
	case l.unchecked > leastShift && runnerUp != nil && runnerUp.level < best.level+l.unchecked/2:
		return runnerUp.candidate
	}
	return l.appeal(best, sigma)
}

// affordsRecheck reports whether timing a slow arm again costs little of the
// whole, even if it is as slow as it looks.
func (l *Learner) affordsRecheck(w *Workspace, a, best *arm, sigma float64) bool {
	cost := float64(a.time)/float64(best.time) - 1
	_, loss := w.outlook(a.candidate, sigma)
	return cost*recheckShare < float64(l.fresh) && (l.searching || loss < l.lossLeft(w, best, sigma, w.hope(), 0))
}

// mostWorth returns the best of the trials whose expected gain exceeds their cost,
// or None, and the largest ratio of gain to cost.
func (l *Learner) mostWorth(w *Workspace, goal Goal, best *arm, sigma float64) (candidate int, worth float64) {
	// What has run long is likely to run as long again.
	horizon := float64(goal.Launches + l.launches)
	price := basePrice * math.Exp2(float64(l.trials)/(priceDoubling+square(sigma/resolvedGap)))
	// However long noise has kept a few candidates in doubt, the others are due a
	// look, and a second one in case the first was an outlier.
	firstPrice := min(price, basePrice*math.Exp2(float64(confirming*len(l.arms))/priceDoubling))
	compile := goal.NewPrice + l.compileCost(goal, best.time, horizon)
	hope := w.hope()
	lossLeft, mostUrgent := l.lossLeft(w, best, sigma, hope, goal.Launches), 0.0
	candidate = None
	ready := false // the candidate can run while the host compiles another
	for i, mark := range l.Marks {
		if i == best.candidate || mark > Issued && (mark != Avoided || l.launches < unprovenWait) || slices.Contains(l.putOff, i) {
			continue
		}
		gain, loss := w.outlook(i, sigma)
		cost := firstPrice + max(loss, 0)
		if mark == Timed {
			if a := l.armOf(i); a.count > 1 || a.launches > confirming {
				cost += price*(1+repeatPrice*float64(a.launches)) - firstPrice
			}
		}
		built := mark == Timed || goal.Built != nil && goal.Built.Built(i)
		if !built {
			cost += compile
		}
		ratio := horizon * (gain + l.upset(i, best, sigma)) / cost
		if loss+hiddenLoss(sigma) > max(lossLeft, 0) {
			ratio = min(ratio, 1) // it has to wait
		}
		// Of the trials that repay, a cheap one that tells little also delays the others.
		urgency, isReady := ratio*cost/(cost+trialSpacing*hope), built && l.awaitsCompile()
		if ratio > 1 && (isReady && !ready || isReady == ready && urgency > mostUrgent) {
			candidate, mostUrgent, ready = i, urgency, isReady
		}
		worth = max(worth, ratio)
	}
	if len(l.putOff) > 0 && (candidate == None || len(l.putOff) >= maxPutOff) {
		l.putOff = l.putOff[:0]
		return l.mostWorth(w, goal, best, sigma)
	}
	return candidate, worth
}

// compileCost returns this scenario's share of a compile, in launches of the answer.
func (l *Learner) compileCost(goal Goal, launch time.Duration, horizon float64) float64 {
	whole := max(float64(l.switchCost), float64(goal.SwitchCost))
	return whole / (float64(launch) + float64(goal.OtherWork)/horizon)
}

// upset returns the gain to be expected from the chance that the prior is plain
// wrong about one candidate, and that it is this one.
func (l *Learner) upset(candidate int, best *arm, sigma float64) (gain float64) {
	var a *arm
	if l.Marks[candidate] == Timed {
		a = l.armOf(candidate)
	}
	total := 1.0
	for _, lead := range upsetLeads {
		odds := upsetChance / float64(len(l.Marks)*len(upsetLeads))
		if a != nil {
			behind := float64(a.level - best.level)
			odds *= math.Exp(min((square(behind)-square(behind+lead))/(2*square(gapError(a, best, sigma))), surest))
		}
		gain, total = gain+lead*odds, total+odds
	}
	return gain / total
}
