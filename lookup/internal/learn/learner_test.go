package learn

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

func TestFindsAWinnerOverGapsAndNoises(t *testing.T) {
	const seeds = 12
	for _, search := range []bool{false, true} {
		for _, gap := range []float64{0.05, 0.1, 0.2, 0.5} {
			for _, noise := range []float64{0, 0.01, 0.03, 0.1} {
				if noise > gap/2 {
					continue
				}
				wins := 0
				for seed := range seeds {
					h, winner := newHost(seed, search), seed%candidates
					for i := range h.truth {
						h.truth[i] = 1
					}
					h.truth[winner], h.work = 1-gap, func(int) float64 { return h.jitter(noise) }
					if h.run(map[bool]int{false: 3000, true: 300}[search]); h.plan.Best == winner {
						wins++
					}
				}
				if wins < seeds-1 {
					t.Errorf("search %v, a gap of %v under a noise of %v: %d of %d won", search, gap, noise, wins, seeds)
				}
			}
		}
	}
}

func TestWarmUpsDoNotPickTheWinner(t *testing.T) {
	for _, search := range []bool{false, true} {
		for _, length := range []int{1, 3, 8, 20, 50, 120} {
			for _, slowdown := range []float64{1.3, 2, 5} {
				for _, winner := range []int{0, 3, 7} {
					h := newHost(length, search)
					h.truth[winner] = 0.8
					h.work = func(launch int) float64 {
						if launch < length {
							return slowdown
						}
						return 1
					}
					if h.run(2000); h.plan.Best != winner {
						t.Errorf("search %v, %d launches %v times as slow: %d wins, not %d", search, length, slowdown, h.plan.Best, winner)
					}
				}
			}
		}
	}
}

// works returns ways in which a host's work may vary.
func works() map[string]func(h *host, launch int) float64 {
	all := map[string]func(h *host, launch int) float64{
		"rising":  func(_ *host, i int) float64 { return math.Pow(1.005, float64(i)) },
		"falling": func(_ *host, i int) float64 { return math.Pow(0.995, float64(i)) },
		"tenfold": func(h *host, _ int) float64 { return math.Pow(10, h.random.Float64()) },
	}
	for _, period := range []int{2, 3, 4, 5, 7, 12, 25, 60} {
		all[fmt.Sprint("one heavy in ", period)] = func(_ *host, i int) float64 { return 5 - 4*float64(min(i%period, 1)) }
		all[fmt.Sprint("one light in ", period)] = func(_ *host, i int) float64 { return 1 + 4*float64(min(i%period, 1)) }
		all[fmt.Sprint("blocks of ", period)] = func(_ *host, i int) float64 { return 1 + 4*float64(i/period%2) }
		all[fmt.Sprint("searches of ", 2*period)] = func(h *host, i int) float64 {
			return h.jitter(0.1) * math.Pow(30, 1-math.Abs(float64(i%(2*period)-period))/float64(period))
		}
	}
	for _, share := range []float64{0.05, 0.2, 0.5} {
		all[fmt.Sprint("contended at ", share)] = func(h *host, _ int) float64 {
			if h.random.Float64() < share {
				return 1.5 + 2*h.random.Float64()
			}
			return 1
		}
	}
	return all
}

func TestVaryingWorkCostsLittleAndStillTeaches(t *testing.T) {
	const seeds, launches = 8, 600
	for name, work := range works() {
		for _, wrong := range []bool{false, true} {
			var cost float64
			for seed := range seeds {
				h := newHost(seed, false)
				if h.work = func(i int) float64 { return work(h, i+5*seed) }; wrong {
					h.reverse()
				}
				h.run(launches)
				cost += h.spent / h.frozen / seeds
				if answer := h.truth[h.plan.Best] / h.truth[0]; answer > 1.1 {
					t.Errorf("%s, seed %d, wrong prior %v: the answer takes %.2f of the first one's time", name, seed, wrong, answer)
				}
				estimates := map[int]time.Duration{}
				h.Estimates(func(candidate int, elapsed time.Duration) { estimates[candidate] = elapsed })
				for candidate, elapsed := range estimates {
					if candidate != h.plan.Best && elapsed <= estimates[h.plan.Best] {
						t.Errorf("%s, seed %d: the estimates %v do not name %d", name, seed, estimates, h.plan.Best)
					}
				}
			}
			most := 1.01
			if strings.HasPrefix(name, "searches") {
				most = 1.02 // a sharp turn every few launches is neither a trend nor, at first, a period
			}
			if cost > most || wrong && cost > 0.8 {
				t.Errorf("%s, wrong prior %v: the run takes %.3f of frozen's time", name, wrong, cost)
			}
		}
	}
}

func TestTrialsFallOnEveryPhase(t *testing.T) {
	for period := 2; period <= 12; period++ {
		var l Learner
		turns := make([]int, period)
		for l.launches = range 200 * period {
			turns[l.launches%period] += int(l.draw() % 2)
		}
		for phase, n := range turns {
			if n < 70 || n > 130 {
				t.Errorf("phase %d of %d has %d turns of 200", phase, period, n)
			}
		}
	}
}

func TestAnAnswerThatGoesBadIsLeft(t *testing.T) {
	for _, period := range []int{1, 2, 7} {
		for _, slowdown := range []float64{1.3, 2, 10} {
			h := newHost(period, false)
			h.work = func(i int) float64 { return float64(1 + i%period) }
			h.run(500)
			h.truth[0] *= slowdown
			if h.run(500); h.plan.Best != 1 {
				t.Errorf("period %d, %v times as slow: the answer is %d", period, slowdown, h.plan.Best)
			}
		}
	}
}

func TestInterpolationFollowsATrendAndFillsGaps(t *testing.T) {
	// The best candidate moves up by one with each doubling, and each shape has timed every other one.
	var in Interpolator
	in.Start(candidates, [3]float32{5})
	for _, shape := range []int{4, 6, 3, 7, 2, 8} {
		levels := in.Add([3]float32{float32(shape)})
		for i := 0; i < candidates; i += 2 {
			levels[i] = 0.02 * float32((i-shape)*(i-shape))
		}
	}
	h := newHost(0, false)
	in.Solve(h.Prior, &h.spread)
	if p := h.Prior; max(p[4], p[6]) > 0.01 || p[5] >= p[3] || p[3] >= p[1] || p[0] < 0.3 {
		t.Errorf("the prior is %.2f", p)
	}
}

func TestTrialsComeToAnEnd(t *testing.T) {
	const launches = 6000
	for name, work := range works() {
		if name == "rising" || name == "falling" {
			continue // they would pass the range of a timing
		}
		// A settled host times few launches, which hides any pattern from the learner.
		for _, timedOneIn := range []int{1, 20} {
			h, skipped := newHost(1, false), 0
			h.work = func(i int) float64 {
				for h.plan.Settled && h.random.IntN(timedOneIn) > 0 {
					skipped++
					untimed := work(h, i+skipped-1)
					h.spent, h.frozen = h.spent+untimed*h.truth[h.plan.Best], h.frozen+untimed*h.truth[0]
				}
				return work(h, i+skipped)
			}
			h.run(launches / 2)
			h.ran, h.spent, h.frozen = [candidates]int{}, 0, 0
			if h.run(launches / 2); h.spent > 1.01*h.frozen || timedOneIn == 1 && launches/2-h.ran[h.plan.Best] > launches/50 {
				t.Errorf("%s, timing one in %d: the second half takes %.3f of frozen's time, with the launches %v", name, timedOneIn, h.spent/h.frozen, h.ran)
			}
		}
	}
}
