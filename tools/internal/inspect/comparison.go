package inspect

import (
	"math"
	"slices"
	"time"
)

const (
	// leastRounds is the fewest pairs of which all could agree by chance less than once in twenty times.
	leastRounds = 6
	// leastDifference is how far two builds of one kernel may steadily differ, only because their buffers lie at other addresses.
	leastDifference = 1.05
)

// A Comparison is the time of the second launch over that of the first, from rounds in which both ran.
type Comparison struct {
	Ratio float64 `json:"ratio"` // the median of the rounds
	// Low and High enclose that median with a confidence of 95%, given enough rounds.
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Rounds int     `json:"rounds"`
	// Clear says that the difference is beyond the noise.
	Clear bool `json:"clear"`
}

// compare takes the times of both launches, round by round.
func compare(first, second []time.Duration) *Comparison {
	ratios := make([]float64, len(first))
	for i := range ratios {
		ratios[i] = float64(second[i]) / float64(first[i])
	}
	slices.Sort(ratios)
	// Of n rounds, the number below the true median is binomial, with a standard deviation of sqrt(n)/2.
	n := len(ratios)
	outside := max(int(float64(n)/2-math.Sqrt(float64(n)))-1, 0)
	c := &Comparison{Ratio: ratios[n/2], Low: ratios[outside], High: ratios[n-1-outside], Rounds: n}
	a, b := quartiles(first), quartiles(second)
	c.Clear = n >= leastRounds && (c.Low > leastDifference && b[0] > a[2] || c.High < 1/leastDifference && b[2] < a[0])
	return c
}

func quartiles(times []time.Duration) [3]time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return [3]time.Duration{sorted[len(sorted)/4], sorted[len(sorted)/2], sorted[len(sorted)*3/4]}
}
