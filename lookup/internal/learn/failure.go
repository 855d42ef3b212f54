package learn

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// A failed candidate is tried again after so many launches: soon if it has
	// worked before, and else once a failed launch costs under 0.5% of them.
	provenWait, unprovenWait = 16, 256
	// Each further failure multiplies the wait, so that a candidate that never
	// works costs about five launches in a million.
	waitGrowth = 4
	// outageStreak is how many candidates in a row must fail for the device to be
	// suspected where none is known to work. A limit that the driver does not
	// report can rule out several of the most promising.
	outageStreak = 8
	// A lone failure is stored at once unless it follows knownGood timings.
	knownGood = 3
	never     = math.MaxInt
)

// A ban keeps a failed candidate out for a while.
type ban struct {
	candidate int
	failure   tune.Failure
	proven    bool // it has worked for a host
	arm       *arm // its timings, if it had any
	wait      int  // the launches of its last wait; zero while the device may be to blame
	until     int  // the launch count at which it ends; zero once it has ended
	met       bool // in this process
	unstored  bool
}

// failures tells bad candidates from a device that is out of order.
//
// Failures with no success between them are a streak. One that holds a candidate
// that has worked, or very many, may be an outage. Then the next success is
// followed at once by the witness, which is the streak's best claim. If that
// works, all are forgiven and nothing is stored. If it fails again, they stand.
type failures struct {
	bans     []*ban
	lasting  []ban // met in this process
	streak   []*ban
	accused  []*ban // a streak that awaits its witness
	survivor int    // the candidate that worked after it
	witness  *ban
	retry    *ban     // whose candidate is the next trial
	lifted   bool     // a ban has ended since the last plan
	nextEnd  int      // no ban ends before this launch count
	ended    []ending // since the last call of Ended
}

type ending struct {
	candidate int
	forgiven  bool
}

func (f *failures) dropTimings() {
	for _, b := range f.bans {
		b.arm = nil
	}
}

func (f *failures) find(candidate int) *ban {
	if i := slices.IndexFunc(f.bans, func(b *ban) bool { return b.candidate == candidate }); i >= 0 {
		return f.bans[i]
	}
	return nil
}

// Fail rules a candidate out. Unless the failure is a lasting one, that ends when
// the device turns out to be the cause, or after a wait. proven says that the
// candidate has worked for the host on another dataset.
func (l *Learner) Fail(candidate int, failure tune.Failure, proven bool) {
	if failure.Lasting() || l.Marks[candidate] >= Wrong {
		if l.Marks[candidate] < markOf(failure) {
			l.failures.lasting = append(l.failures.lasting, ban{candidate: candidate, failure: failure})
		}
		l.Mark(candidate, markOf(failure))
		return
	}
	f := &l.failures
	b := f.find(candidate)
	if b == nil {
		b = &ban{candidate: candidate}
		f.bans = append(f.bans, b)
	}
	if a := l.armOf(candidate); a != nil {
		b.arm, proven = new(*a), proven || !a.imported
	}
	b.failure, b.proven, b.until, b.unstored, b.met = failure, b.proven || proven, never, true, true
	if !slices.Contains(f.streak, b) {
		f.streak = append(f.streak, b)
	}
	l.Mark(candidate, Failed)
}

func markOf(failure tune.Failure) Mark {
	if failure == tune.Wrong {
		return Wrong
	}
	return Failed
}

// LoadFailure adds a stored failure, and the timings from before it. Call it
// after all of [Learner.Load]. The failure is tried again if retry is set.
func (l *Learner) LoadFailure(candidate int, failure tune.Failure, s Stored, retry bool) {
	if l.Marks[candidate] >= Failed {
		return
	}
	l.Mark(candidate, markOf(failure))
	l.count(s)
	if failure.Lasting() || !retry {
		return
	}
	b := &ban{candidate: candidate, failure: failure, proven: s.Timings > 0 && !s.Imported}
	if b.proven {
		b.arm = new(s.arm(candidate))
	}
	// The database does not hold the launch count of a failure. Waits that end at
	// round counts need none, and so go on across processes.
	if b.wait = b.firstWait(); b.wait == never {
		return
	}
	for !b.proven && b.wait < min(l.resumed, mature) {
		b.wait *= waitGrowth
	}
	b.until = l.launches + b.wait - l.resumed%b.wait
	if l.resumed > 0 && l.resumed%b.wait == 0 {
		b.until = l.launches
	}
	l.failures.bans, l.failures.nextEnd = append(l.failures.bans, b), 0
	if b.until == l.launches {
		l.lift(b)
	}
}

// firstWait never ends for a candidate that has only ever crashed or hung, since
// trying it again could take the host down.
func (b *ban) firstWait() int {
	switch {
	case b.proven:
		return provenWait
	case b.failure == tune.Crashed || b.failure == tune.Timeout:
		return never
	}
	return unprovenWait
}

// Failing reports whether some failure may yet be forgiven or tried again.
func (l *Learner) Failing() bool { return len(l.failures.bans) > 0 }

// lift ends a ban, and asks for a trial if the candidate may be the best.
func (l *Learner) lift(b *ban) {
	f := &l.failures
	b.until, f.lifted, f.ended = 0, true, append(f.ended, ending{candidate: b.candidate})
	if l.Marks[b.candidate] != Failed {
		return
	}
	l.Marks[b.candidate] = Open
	if b.arm != nil && cap(l.arms) > 0 {
		*l.armFor(b.candidate) = *b.arm
	}
	promising := l.best == None || l.Prior[b.candidate] <= l.Prior[l.best]+leastGain
	if b == f.witness || promising && (f.retry == nil || f.retry != f.witness && l.Prior[b.candidate] < l.Prior[f.retry.candidate]) {
		f.retry = b
	}
}

// Ended gives the candidates whose bans have ended since the last call, and
// whether their failure has turned out not to be their own.
func (l *Learner) Ended(yield func(candidate int, forgiven bool)) {
	for _, e := range l.failures.ended {
		yield(e.candidate, e.forgiven)
	}
	l.failures.ended = l.failures.ended[:0]
}

// Retrying reports whether a candidate has failed here, and is due to be tried again.
func (l *Learner) Retrying(candidate int) bool {
	b := l.failures.find(candidate)
	return b != nil && b.until == 0
}

// TakeFailures moves over the failures of a learner that this one replaces, as far
// as they were met in this process. slotOf gives a candidate's index here, or None.
func (l *Learner) TakeFailures(old *Learner, slotOf func(candidate int) int) {
	from := &old.failures
	for _, lasting := range from.lasting {
		if candidate := slotOf(lasting.candidate); candidate != None {
			l.Fail(candidate, lasting.failure, false)
		}
	}
	for _, b := range from.bans {
		candidate := slotOf(b.candidate)
		if candidate == None || b.until == 0 || !b.met || l.Marks[candidate] >= Wrong {
			continue
		}
		l.Fail(candidate, b.failure, b.proven)
		taken := l.failures.find(candidate)
		taken.wait, taken.unstored = b.wait, b.unstored
		if !slices.Contains(from.streak, b) {
			l.failures.streak = l.failures.streak[:len(l.failures.streak)-1]
			if b.until != never {
				taken.until, l.failures.nextEnd = l.launches+max(b.until-old.launches, 1), 0
			}
		}
	}
}
