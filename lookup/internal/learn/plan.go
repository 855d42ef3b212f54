package learn

import "time"

// A Goal says what trials are for.
type Goal struct {
	// Trials allows them. Search makes every launch one, whatever it costs.
	Trials, Search bool
	// Vouched says that a model stands behind the first answer. Trials must then
	// lose little if it is right, and still find out if it is wrong.
	Vouched bool
	// Launches is how many more a scenario is expected to see when it is new.
	Launches int
	// SwitchCost is what a candidate's first launch costs beyond its time, unless
	// it is Built. OtherWork is the time that the host is expected to spend on
	// other datasets, which share that cost and its gain.
	SwitchCost, OtherWork time.Duration
	// NewPrice is a further price for a candidate that is not Built, in launches.
	NewPrice float64
	Built    interface{ Built(candidate int) bool } // may be nil
}

// A Plan is what to launch.
type Plan struct {
	Best  int
	Trial int // or None
	// Settled says that no trial is in sight, and the speed is steady.
	Settled bool
}

const (
	// leastGain is a gain, of 1%, too small to look for.
	leastGain = 0.01
	// A plan stands until the launches have grown by 1/planGrowth, since the worth
	// of a trial grows with them.
	planGrowth = 8
	// A trial that is not recorded within this many launches never will be.
	lostAfter = 64
	// A scenario that is expected to see fewer launches in all gets no trials,
	// since finding and confirming a better candidate takes about a dozen.
	shortLived = 32
	// After this many launches a scenario is settled between its rare trials.
	mature = 1024
	// Where timings differ by more than wildSigma, trials wait for wildWait
	// launches, which are enough to find a short period or a trend.
	wildSigma, wildWait = 0.25, 2 * leastChecks
	// A process's first launch may be cold, and a host expects the stored answer.
	// So it is a trial only while hosts have timed fewer than young launches,
	// and later once in lateFirstTrials, for the sake of hosts that launch once.
	young, lateFirstTrials = 64, 16
	// Such hosts have few launches to learn from, so all but one in firstLaunchOdds may be trials.
	firstLaunchOdds = 4
)

// Plan picks the answer, and a trial if one is due. It calls spread only if it
// needs the posterior.
func (l *Learner) Plan(w *Workspace, goal Goal, spread func() *Spread) Plan {
	l.searching, l.vouched, l.nextPlan = goal.Search, goal.Vouched, l.launches+1+l.launches/planGrowth
	if len(l.arms) == 0 {
		l.best, l.work = l.untimedAnswer(), work{waiting: None}
		plan := Plan{Best: l.best, Trial: None, Settled: !goal.Trials}
		if goal.Search {
			plan.Trial = l.bestOpen()
		}
		return plan
	}
	best := l.incumbent()
	defending := best != nil && !l.failures.lifted
	if !defending {
		best = l.leader()
	}
	l.failures.lifted = false
	sigma, solved := l.sigma(float32(best.time)), false
	solve := func() {
		if !solved {
			w.solve(l, spread(), sigma)
			solved = true
		}
	}
	if !defending && !l.clearlyLeads(best, sigma) {
		solve()
		best = l.breakTie(w, best, sigma)
	} else if a := l.challenger(best, sigma); defending && a != nil && l.confirmed(a, best, sigma) {
		solve()
		if w.compareWith(best.candidate); convinces(w, a, best, sigma) {
			best = a
		}
	}
	l.setAnswer(best)

	plan := Plan{Best: l.best, Trial: None}
	if possible := goal.Trials && l.trialPossible(goal, best); goal.Search || possible && l.trialDue(sigma) {
		solve()
		w.compareWith(l.best)
		plan.Trial, l.settled = l.trial(w, goal, best, sigma)
	} else if possible && l.mayHurry(goal, best, sigma) {
		solve()
		w.compareWith(l.best)
		plan.Trial = l.urgent(w, goal, best, sigma)
	}
	changing := best.run > 1 || best.run < -1 || len(l.failures.streak) > 0
	plan.Settled = !goal.Trials || !goal.Search && !changing && plan.Trial == None && (l.settled || l.launches >= mature && l.trials > 0)
	return plan
}

// trialPossible reports whether a running application can take a trial at all.
func (l *Learner) trialPossible(goal Goal, best *arm) bool {
	switch {
	case goal.Search, l.failures.retry != nil && len(l.failures.streak) == 0:
		return true
	case goal.Launches+l.launches < shortLived, best.run > 1 || best.run < -1, len(l.failures.streak) > 0:
	case l.inFlight != None && l.launches < l.issuedAt+lostAfter:
	case l.fresh == 0 && (l.resumed < confirming || l.resumed >= young && l.draw()%lateFirstTrials != 1):
	default:
		return true
	}
	l.nextPlan = l.launches + 1
	return false
}

// trialDue reports whether the next launch is a trial's turn. The answer runs
// before and after each, so that both meet the same conditions, and a coin decides
// the rest, so that no period in the work can line up with them.
func (l *Learner) trialDue(sigma float64) bool {
	timed, w := l.resumed+l.fresh, &l.work
	odds := uint64(2)
	if l.fresh == 0 {
		odds = firstLaunchOdds
	}
	disturbed := w.pattern == floor && w.at(w.launches-1) > w.bias+disturbedSigmas*w.sigma
	if l.failures.retry != nil || !l.resting && !disturbed && timed >= confirming && (sigma <= wildSigma || timed >= wildWait) && l.draw()%odds != 0 {
		return true
	}
	l.nextPlan = l.launches + 1
	return false
}

// mayHurry reports whether a trial may go out of turn. That is for an answer that
// is far from the best, where each launch of it costs more than a careful
// comparison is worth, and needs timings that are quiet enough to speak singly.
func (l *Learner) mayHurry(goal Goal, best *arm, sigma float64) bool {
	if l.settled || l.work.pattern != steady || sigma > wildSigma || l.fresh == 0 {
		return false
	}
	if l.fresh < confirming && goal.OtherWork == 0 {
		return false // the first launch of all may have been cold
	}
	a := l.challenger(best, sigma)
	return !l.vouched || !l.resting && a != nil && farAhead(a, best, sigma)
}

// draw returns a random number for the next launch. It depends on the launch count
// alone, so it goes on across processes, and a replay can be repeated.
func (l *Learner) draw() uint64 {
	const golden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio, which scatters consecutive numbers
	x := uint64(l.launches) * golden
	x = (x ^ x>>29) * golden
	return (x ^ x>>32) * golden >> 32
}

// Issue notes that a trial has been handed out.
func (l *Learner) Issue(candidate int) {
	l.inFlight, l.issuedAt, l.failures.retry = candidate, l.launches, nil
	if l.Marks[candidate] == Open {
		l.Marks[candidate] = Issued
	}
}

// Withdraw notes that no timing of a trial is awaited any longer.
func (l *Learner) Withdraw(candidate int) {
	if candidate == l.inFlight {
		l.inFlight = None
	}
}

// Postpone notes that the host has launched something else in place of the trial
// that is awaited, which may then be offered again. It returns that trial if it
// has never run, and else None.
func (l *Learner) Postpone() (untried int) {
	untried = None
	if l.inFlight != None && l.Marks[l.inFlight] == Issued {
		l.Marks[l.inFlight] = Open
		l.putOff, untried = append(l.putOff[:min(len(l.putOff), maxPutOff)], l.inFlight), l.inFlight
	}
	if untried != None && l.awaitsCompile() {
		l.nextPlan = l.launches + 1 // the plan's trial has come to nothing
	}
	l.inFlight = None
	return untried
}

// awaitsCompile reports whether the host has put a trial off for want of its code. The
// work-group sizes that a model vouches for need none, so their host is merely late.
func (l *Learner) awaitsCompile() bool { return len(l.putOff) > 0 && !l.vouched }
