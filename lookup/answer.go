package lookup

import (
	"time"

	"github.com/tunedb/tunedb/lookup/internal/learn"
)

// An answer is what a scenario tells Choose, packed into one word.
type answer uint32

const (
	slotBits           = 24
	sourceMask         = 7
	isSettled   answer = 1 << 27
	isGuess     answer = 1 << 28 // it depends on what other datasets show
	hasTrial    answer = 1 << 29
	hasPending  answer = 1 << 30
	elapsedBits        = 64 - 22 // tune.MaxTime fits, and maxCandidates in the rest
)

func (sc *scenario) published() answer { return answer(sc.answer.Load()) }

func (a answer) choice(sc *scenario) Choice {
	return Choice{scenario: sc, time: time.Duration(sc.time.Load()), answer: a}
}

func answerOf(slot int, source Source) answer { return answer(slot) | answer(source)<<slotBits }

func (a answer) slot() int { return int(a & (1<<slotBits - 1)) }

func (a answer) source() Source { return Source(a >> slotBits & sourceMask) }

func (s *Site) outdated(sc *scenario, a answer) bool {
	return a&isGuess != 0 && sc.epoch.Load() != s.epoch.Load()
}

// publish makes the plan the scenario's answer. It writes only what has changed,
// since each write takes the cache line from the cores that are reading it.
func (sc *scenario) publish() {
	slot, source, flags := sc.plan.Best, Measured, answer(0)
	switch {
	case sc.pinned != learn.None:
		slot, source = sc.pinned, Pinned
	case sc.learner.Arms() == 0:
		source, flags = sc.guessSource, isGuess
	}
	if sc.plan.Settled {
		flags |= isSettled
	}
	if sc.plan.Trial != learn.None || sc.replan || sc.site.mode == Frozen && sc.learner.Failing() {
		flags |= hasTrial
	}
	if sc.pending.Load() != 0 {
		flags |= hasPending
	}
	if elapsed := int64(sc.learner.Time(slot)); sc.time.Load() != elapsed {
		sc.time.Store(elapsed)
	}
	if a := answerOf(slot, source) | flags; sc.published() != a {
		sc.answer.Store(uint32(a))
	}
}
