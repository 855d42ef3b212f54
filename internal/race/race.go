// Package race finds the fastest of some configurations with few timings.
//
// A race times its contenders in rounds, each in a shuffled order so that a drift
// in the machine's speed favours none of them. A contender leaves when it has
// enough timings or has fallen too far behind the leader. That depends on the
// timings alone, so a race that is given those of an interrupted one goes on
// where that one stopped.
package race

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// Rules suit a race to the noise of its timer and to its budget.
type Rules struct {
	// Typical returns the time that some timings stand for. The leader's is the least.
	Typical func(timings []time.Duration) time.Duration
	// Enough reports whether a contender needs no further timing, given the leader's time.
	Enough func(m *tune.Measurement, leader time.Duration) bool
	// Margin returns how many times the leader's time a contender's fastest timing
	// may be. Noise only ever adds time, so the fastest errs in the contender's favour.
	Margin func(m *tune.Measurement, leader time.Duration) float64
}

// Run calls round with the contenders that are to be timed next, until there are
// none. Round must add a timing or a failure to each.
func (r Rules) Run(all []*tune.Measurement, seed uint64, round func(field []*tune.Measurement) error) error {
	shuffler := rand.New(rand.NewPCG(seed, 0))
	for field := r.Field(all); len(field) > 0; field = r.Field(all) {
		shuffler.Shuffle(len(field), func(i, j int) { field[i], field[j] = field[j], field[i] })
		if err := round(field); err != nil {
			return err
		}
	}
	return nil
}

// Field returns the contenders that are undecided. If there are any, it adds the
// leader, so that they are compared with timings of the same moment.
func (r Rules) Field(all []*tune.Measurement) []*tune.Measurement {
	field, leader := r.Undecided(all)
	if len(field) > 0 && leader != nil && !slices.Contains(field, leader) {
		field = append(field, leader)
	}
	return field
}

// Undecided returns the contenders that need more timings, and the leader if there is one.
func (r Rules) Undecided(all []*tune.Measurement) (undecided []*tune.Measurement, leader *tune.Measurement) {
	var best time.Duration
	for _, m := range all {
		if m.Failure != "" || len(m.Samples) == 0 {
			continue
		}
		if typical := r.Typical(m.Samples); leader == nil || typical < best {
			leader, best = m, typical
		}
	}
	for _, m := range all {
		if m.Failure == "" && !r.Enough(m, best) && (len(m.Samples) == 0 || float64(slices.Min(m.Samples)) <= r.Margin(m, best)*float64(best)) {
			undecided = append(undecided, m)
		}
	}
	return undecided, leader
}

// Add gives a contender a timing, and drops its oldest if it has as many as can be stored.
func Add(m *tune.Measurement, elapsed time.Duration) {
	m.Samples = append(m.Samples[max(len(m.Samples)-tune.MaxSamples+1, 0):], elapsed)
}
