package learn

import (
	"slices"
	"time"
)

// A Mark says whether a candidate may be chosen. Where nothing else is left,
// the candidate with the lowest mark is.
type Mark uint8

// The marks.
const (
	Open       Mark = iota // not yet run
	Timed                  // has an arm
	Issued                 // handed out as a trial, and not yet recorded
	Outranked              // timed by other machines, and too slow to get an arm
	Dismissed              // timed, and too slow to keep an arm
	Avoided                // failed on another dataset, so it is tried late if at all
	Shunned                // was wrong or crashed on another dataset, so it is never tried
	LastResort             // the way out where no other candidate is legal
	Failed
	Wrong
	Illegal
)

// None stands for no candidate.
const None = -1

// A Learner holds what is known of one scenario's candidates.
type Learner struct {
	// Prior is each candidate's expected log(time / best time), and Marks its mark.
	Prior []float32
	Marks []Mark
	// Guess is the answer while no candidate has been timed.
	Guess int

	// The timings.
	arms     []arm
	launches int // all of them, stored ones included
	fresh    int // those since the learner was made or reset
	resumed  int // those that hosts had stored
	trials   int // those of others than the answer, since its speed last changed

	// The conditions under which they were taken.
	noise       noise
	work        work
	switchCost  float32       // how much longer a candidate's first launch was seen to take
	shiftAt     int           // the launch count at the latest change of speed
	unchecked   float32       // how far the work has risen since another than the answer was timed
	edited      bool          // some timings were dropped
	dismissedAt time.Duration // the estimate that was last given for all dismissed candidates
	adjusted    bool          // the levels are no longer those of the raw timings

	failures failures

	// The last plan.
	searching   bool
	vouched     bool
	best        int     // the answer
	levelAtPlan float32 // its level
	settled     bool
	nextPlan    int   // the launch count at which to plan again
	resting     bool  // the answer must run before another trial
	inFlight    int   // the trial that was handed out, or None
	putOff      []int // trials that the host could not launch, since the last that it did
	issuedAt    int
}

// New returns a learner for the given number of candidates, of which it keeps
// the timings of the best arms.
func New(candidates, arms int) Learner {
	l := Learner{Prior: make([]float32, candidates), Marks: make([]Mark, candidates), arms: make([]arm, 0, min(arms, candidates))}
	l.Reset()
	return l
}

// Reset forgets all timings, and keeps failures and the prior.
func (l *Learner) Reset() {
	for i, mark := range l.Marks {
		if mark < Avoided {
			l.Marks[i] = Open
		}
	}
	l.failures.dropTimings()
	*l = Learner{
		Prior: l.Prior, Marks: l.Marks, Guess: l.Guess, arms: l.arms[:0], failures: l.failures,
		work: work{waiting: None}, searching: l.searching, best: None, inFlight: None,
	}
}

// Observe adds one timing, and reports whether it is time to plan again.
func (l *Learner) Observe(candidate int, elapsed time.Duration) bool {
	if mark := l.Marks[candidate]; mark >= Wrong || mark == LastResort {
		return false
	}
	replan := l.Succeed(candidate)
	l.fresh++
	if candidate == l.best || l.best == None && len(l.arms) == 0 {
		l.work.add(log(float32(elapsed)))
	} else {
		l.work.add(unknown)
	}
	if !l.searching {
		if l.checkLastTrial(); candidate != l.best {
			l.work.waiting, l.work.waitingLevel = candidate, log(float32(elapsed))
		}
	}
	// Under a pattern the answer's own timings show only the work.
	if l.work.pattern == steady || l.armOf(l.best) == nil {
		replan = l.addTiming(l.armFor(candidate), float32(elapsed)) || replan
	} else if l.armOf(candidate) == nil {
		a := l.armFor(candidate) // a stand-in, wholly in doubt, until the next launch shows the work
		a.fill(l.armOf(l.best).time, 1)
		a.doubt = 1
	}
	a := l.armOf(candidate)
	if a != nil {
		a.launches++
		a.stated, a.raw, a.rawAt = 0, log(float32(elapsed)), l.launches
	}
	if !l.searching {
		replan = l.reviewWork() || replan
	}
	if candidate != l.best {
		l.trials, l.putOff = l.trials+1, l.putOff[:0]
		l.resting, l.unchecked = candidate == l.inFlight || l.resting, 0
		l.Withdraw(candidate)
		return true
	}
	l.Withdraw(candidate)
	replan, l.resting = replan || l.resting, false
	return replan || l.launches >= l.nextPlan || abs(a.level-l.levelAtPlan) > leastGain
}

// Mark rules a candidate out, unless it already has a worse mark.
func (l *Learner) Mark(candidate int, mark Mark) {
	if mark <= Shunned && l.Marks[candidate] == Timed {
		return
	}
	l.Marks[candidate] = max(l.Marks[candidate], mark)
	l.Withdraw(candidate)
	l.arms = slices.DeleteFunc(l.arms, func(a arm) bool { return a.candidate == candidate })
}

// Arms returns the number of candidates whose timings are kept.
func (l *Learner) Arms() int { return len(l.arms) }

// Arm returns the i-th of them and its time under the conditions of the answer's.
func (l *Learner) Arm(i int) (candidate int, elapsed time.Duration) {
	return l.arms[i].candidate, l.estimate(&l.arms[i])
}

// Time returns a candidate's typical time, or zero if none is kept.
func (l *Learner) Time(candidate int) time.Duration {
	if a := l.armOf(candidate); a != nil {
		return a.time
	}
	return 0
}

// Timings returns the number of timings behind Time.
func (l *Learner) Timings(candidate int) int {
	if a := l.armOf(candidate); a != nil && a.lastAt > 0 {
		return max(a.count, a.launches)
	}
	return 0
}

// sigma returns the spread of single timings' levels, beyond any pattern in the work.
func (l *Learner) sigma(elapsed float32) float64 {
	if l.work.pattern != steady {
		return max(float64(l.work.sigma), idleSigma)
	}
	// Steps miss a disturbance that lasts for several launches. It shows as a
	// spread that exceeds theirs by more than the error of the two estimates.
	const lastingFactor = 1.3
	if spread := float64(l.work.sigma); spread > max(leastAboveFloor, lastingFactor*l.noise.sigma(elapsed)) {
		return max(l.noise.sigma(elapsed), spread)
	}
	return l.noise.sigma(elapsed)
}

func (l *Learner) armOf(candidate int) *arm {
	for i := range l.arms {
		if l.arms[i].candidate == candidate {
			return &l.arms[i]
		}
	}
	return nil
}

// armFor returns a candidate's arm, and makes room for a new one by dismissing
// the slowest. It spares the answer, and the first arm, which shows a search
// whether the device's speed has changed.
func (l *Learner) armFor(candidate int) *arm {
	if a := l.armOf(candidate); a != nil {
		return a
	}
	l.Marks[candidate] = Timed
	if len(l.arms) < cap(l.arms) {
		l.arms = append(l.arms, arm{candidate: candidate})
		return &l.arms[len(l.arms)-1]
	}
	slowest := &l.arms[len(l.arms)-1]
	for i := 1; i < len(l.arms); i++ {
		if a := &l.arms[i]; a.candidate != l.best && (slowest.candidate == l.best || a.hopedLevel() > slowest.hopedLevel()) {
			slowest = a
		}
	}
	l.dismiss(slowest.candidate, slowest.foreign)
	*slowest = arm{candidate: candidate}
	return slowest
}

func (l *Learner) dismiss(candidate int, foreign bool) {
	if l.Marks[candidate] = Outranked; !foreign {
		l.Marks[candidate], l.dismissedAt = Dismissed, 0
	}
}
