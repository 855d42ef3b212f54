package learn

import (
	"cmp"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// storedWeight bounds how many fresh timings it takes to outvote stored ones.
	storedWeight = 8
	// leastFresh is how many timings a process needs before its view of the
	// candidates is worth more than their raw timings.
	leastFresh = 2 * leastChecks
	// An estimate is stated again once it has moved by this much.
	restateAfter = 2 * leastGain
)

// Stored is what the database knows of one candidate.
type Stored struct {
	Time    time.Duration
	Timings int
	// Stated says that the time is a file's own figure, or one of [Learner.Estimates].
	Stated bool
	// Foreign says that this machine has never timed the candidate. Scale is then
	// the logarithm of the factor that brought its time to this machine's speed.
	Foreign bool
	Scale   float32
	// Imported says that the timings come from files alone.
	Imported bool
}

// foreignDoubt is the variance of another machine's timing, where this machine's
// speed differs by a shift. The more it does, the less their rankings agree.
func foreignDoubt(shift float32) float32 {
	if abs(shift) < leastShift {
		return 0
	}
	return shift * shift / 4
}

func (s Stored) arm(candidate int) arm {
	a := arm{candidate: candidate, exact: s.Stated, foreign: s.Foreign, imported: s.Imported, doubt: foreignDoubt(s.Scale)}
	weight := min(max(s.Timings, 1), storedWeight)
	switch {
	case !s.Foreign:
		if a.launches = s.Timings; s.Stated {
			a.stated = s.Time
		}
	case s.Stated && s.Imported:
		weight = storedWeight
	}
	a.fill(s.Time, weight)
	return a
}

// Load adds a candidate's stored timings. Call it for the fastest first.
func (l *Learner) Load(candidate int, s Stored) {
	if mark := l.Marks[candidate]; mark != Open && mark != Avoided && mark != Shunned {
		return
	}
	l.count(s)
	if len(l.arms) > 0 {
		// An arm with many timings was once the answer, and only its first ones were trials.
		l.trials += min(s.Timings, confirming)
	}
	if len(l.arms) == cap(l.arms) {
		l.dismiss(candidate, s.Foreign)
		l.dismissedAt = cmp.Or(l.dismissedAt, s.Time)
		return
	}
	l.Marks[candidate] = Timed
	l.arms = append(l.arms, s.arm(candidate))
	l.adjusted = l.adjusted || s.Stated && !s.Foreign
}

func (l *Learner) count(s Stored) {
	if l.launches += s.Timings; !s.Imported {
		l.resumed += s.Timings
	}
}

// LoadNoise takes the noise from one candidate's stored timings, oldest first.
func (l *Learner) LoadNoise(samples []time.Duration) {
	for i := 1; i < len(samples); i++ {
		l.noise.add(log(float32(samples[i])) - log(float32(samples[i-1])))
	}
}

// estimate returns an arm's time under the conditions of the answer's.
func (l *Learner) estimate(a *arm) time.Duration {
	if a.shift == 0 && l.work.pattern == steady && l.sigma(float32(a.time)) <= quietSigma {
		return a.time
	}
	return timeAt(a.level + a.shift)
}

// Estimates gives the times to store beside the raw timings, where those alone
// could name another answer: they were taken on unlike work or before a change of
// speed, or differ by no more than chance. No estimate is below the answer's. It
// leaves out those that stand as they were last given.
func (l *Learner) Estimates(yield func(candidate int, elapsed time.Duration)) {
	best := l.armOf(l.best)
	if best == nil || best.foreign || !l.adjusted && !l.rawTimingsMislead(best) {
		return
	}
	l.adjusted = true
	least, slowest := l.estimate(best), time.Duration(0)
	for i := range l.arms {
		a := &l.arms[i]
		estimate := least
		if a != best {
			estimate = min(max(l.estimate(a), least+1), tune.MaxTime)
		}
		slowest = max(slowest, estimate)
		stands := a != best && a.stated > least && abs(log(float32(a.stated)/float32(estimate))) < restateAfter
		if !a.foreign && !stands {
			a.stated = estimate
			yield(a.candidate, estimate)
		}
	}
	if l.dismissedAt > least+(slowest-least)/2 {
		return
	}
	l.dismissedAt = slowest
	for candidate, mark := range l.Marks {
		if mark == Dismissed {
			yield(candidate, slowest)
		}
	}
}

func (l *Learner) rawTimingsMislead(best *arm) bool {
	if l.fresh < leastFresh || l.searching {
		return false
	}
	sigma := l.sigma(float32(best.time))
	if l.edited || sigma > quietSigma {
		return len(l.arms) > 1
	}
	for i := range l.arms {
		if a := &l.arms[i]; a != best && float64(a.level-best.level) < sigma {
			return true
		}
	}
	return false
}
