package learn

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	candidates = 12
	baseTime   = 100_000
)

// A host runs a learner on candidates that lie on a line. The prior says that the
// first is best, and that each further one is 3% slower.
type host struct {
	Learner
	workspace Workspace
	spread    Spread
	goal      Goal
	plan      Plan
	random    *rand.Rand

	truth [candidates]float64              // times over baseTime
	work  func(launch int) float64         // multiplies them
	fails func(candidate int) tune.Failure // may be nil

	count         int
	spent, frozen float64
	ran           [candidates]int
}

func newHost(seed int, search bool) *host {
	h := &host{
		Learner: New(candidates, candidates), goal: Goal{Trials: true, Search: search, Vouched: true, Launches: 150},
		spread: Spread{Smooth: 0.03, Own: 0.012, WrongChance: 0.05, Axes: 1, Version: 1}, random: rand.New(rand.NewPCG(uint64(seed), 14)),
		work: func(int) float64 { return 1 },
	}
	for i := range candidates {
		h.Prior[i], h.truth[i] = 0.03*float32(i), math.Exp(0.03*float64(i))
		h.spread.Coords = append(h.spread.Coords, float32(i)/candidates)
	}
	h.replan()
	return h
}

// reverse makes the prior plain wrong: the last candidate is three times as fast as the first.
func (h *host) reverse() {
	for i := range h.truth {
		h.truth[i] = math.Pow(3, -float64(i)/(candidates-1))
	}
}

func (h *host) replan() { h.plan = h.Plan(&h.workspace, h.goal, func() *Spread { return &h.spread }) }

func (h *host) run(launches int) {
	for range launches {
		candidate := h.plan.Best
		if trial := h.plan.Trial; trial != None {
			candidate, h.plan.Trial = trial, None
			h.Issue(trial)
		}
		h.ran[candidate]++
		if h.fails != nil && h.fails(candidate) != "" {
			h.Fail(candidate, h.fails(candidate), false)
			h.replan()
			continue
		}
		work := h.work(h.count)
		h.count++
		h.spent, h.frozen = h.spent+work*h.truth[candidate], h.frozen+work*h.truth[0]
		if h.Observe(candidate, time.Duration(baseTime*work*h.truth[candidate]*h.jitter(0.005))) || h.goal.Search {
			h.replan()
		}
	}
}

func (h *host) jitter(sigma float64) float64 { return math.Exp(sigma * h.random.NormFloat64()) }

func (h *host) unstored() (failed []int) {
	h.Unstored(func(candidate int, _ tune.Failure) { failed = append(failed, candidate) })
	return failed
}
