package learn

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// Succeed counts a launch that worked, and reports whether it is time to plan
// again. [Learner.Observe] calls it; a host that takes no timings may do so itself.
func (l *Learner) Succeed(candidate int) bool {
	l.launches++
	f := &l.failures
	if len(f.bans) == 0 {
		return false
	}
	ended := len(f.streak) > 0
	if b := f.find(candidate); b != nil {
		if b == f.witness || slices.Contains(f.streak, b) {
			l.forgive(slices.Concat(f.accused, f.streak)...)
			f.accused, f.streak, f.witness = nil, nil, nil
		}
		l.forgive(b)
	}
	if len(f.streak) > 0 {
		l.endStreak(candidate)
	}
	if l.launches >= f.nextEnd {
		f.nextEnd = never
		for _, b := range f.bans {
			if b.until > l.launches {
				f.nextEnd = min(f.nextEnd, b.until)
			} else if b.until > 0 {
				l.lift(b)
			}
		}
	}
	return ended || f.lifted
}

// endStreak decides on the streak, now that a candidate has worked.
func (l *Learner) endStreak(survivor int) {
	f := &l.failures
	streak := f.streak
	f.streak, f.nextEnd = nil, 0
	if f.witness != nil && survivor == f.survivor && slices.Contains(streak, f.witness) {
		streak, f.accused, f.witness = append(streak, f.accused...), nil, nil
	} else if witness := l.witnessOf(streak); witness != nil {
		if f.witness == nil || !slices.Contains(streak, f.witness) {
			f.witness = witness
		}
		for _, b := range streak {
			// In case the witness never runs, as where the answer is pinned.
			if b.until = l.launches + unprovenWait; !slices.Contains(f.accused, b) {
				f.accused = append(f.accused, b)
			}
		}
		f.survivor, f.witness.until = survivor, l.launches
		return
	}
	for i, b := range streak {
		if slices.Contains(streak[:i], b) {
			continue
		}
		b.wait, b.until = max(b.firstWait(), min(b.wait, math.MaxInt32)*waitGrowth), never
		if b.wait != never {
			b.until = l.launches + b.wait
		}
	}
}

// witnessOf returns the ban whose candidate can show that a streak was an outage,
// or nil if the streak does not look like one.
func (l *Learner) witnessOf(streak []*ban) *ban {
	if i := slices.IndexFunc(streak, func(b *ban) bool { return b.proven && b.wait == 0 }); i >= 0 {
		return streak[i]
	}
	first := 0 // failures of candidates that had not failed before
	for _, b := range streak {
		if b.wait == 0 {
			first++
		}
	}
	if first >= outageStreak || first > 1 && slices.Min(l.Marks) >= LastResort {
		return streak[0]
	}
	return nil
}

func (l *Learner) forgive(bans ...*ban) {
	f := &l.failures
	for _, b := range bans {
		if b.until > 0 {
			l.lift(b)
		}
		f.bans = slices.DeleteFunc(f.bans, func(other *ban) bool { return other == b })
		b.unstored, f.ended = false, append(f.ended, ending{b.candidate, true})
	}
	f.retry, f.lifted = nil, true
}

// Unstored gives, once, each failure that should be stored by now. Those of a
// streak that may be an outage wait. So do those that await their witness, unless
// a host that ends at this point would meet the same failures in every run.
func (l *Learner) Unstored(yield func(candidate int, failure tune.Failure)) {
	f := &l.failures
	outage := len(f.streak) > 0 && (f.witness != nil || l.witnessOf(f.streak) != nil)
	if len(f.streak) == 1 && f.witness == nil && f.streak[0].arm != nil && f.streak[0].arm.launches < knownGood {
		outage = false
	}
	waiting := outage || len(f.accused) > 1 && f.witness.proven
	for _, b := range f.bans {
		if b.unstored && (!outage || !slices.Contains(f.streak, b)) && (!waiting || !slices.Contains(f.accused, b)) {
			b.unstored = false
			yield(b.candidate, b.failure)
		}
	}
}
