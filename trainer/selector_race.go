package trainer

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/race"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Racer times configurations of a function against each other, as training
// does. Use one to score a trained function on further inputs. It stores
// nothing, and is not safe for concurrent use.
type Racer[In, Out any] struct {
	Func *lookup.Func[In, Out]
	// Repeats is how many undisturbed timings the contenders get; at least one.
	Repeats int

	warm map[tune.Config]bool
	// unrest is the recent share of timings that were disturbed.
	unrest float64
}

// Race returns a measurement of each configuration on one input. It runs them in
// turn, so that a change in the machine's speed touches all alike, and stops
// repeating those that cannot win. A variant's error that wraps no [tune.Failure]
// ends the race.
func (r *Racer[In, Out]) Race(ctx context.Context, in In, configs []tune.Config) ([]tune.Measurement, error) {
	measurements := make([]tune.Measurement, len(configs))
	all := make([]*tune.Measurement, len(configs))
	for i, config := range configs {
		measurements[i].Config, all[i] = config, &measurements[i]
	}
	rules := race.Rules{Typical: usual, Enough: r.enough, Margin: r.margin}
	if err := rules.Run(all, 0, func(field []*tune.Measurement) error {
		for _, m := range field {
			if err := r.sample(ctx, in, m); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for i := range measurements {
		m := &measurements[i]
		calm := undisturbed(m.Samples)
		if len(m.Samples) > 1 {
			r.unrest += (1 - float64(len(calm))/float64(len(m.Samples)) - r.unrest) / 16
		}
		m.Samples = calm
	}
	return measurements, nil
}

// usual returns the lower quartile of some timings. The least may be luck, and
// the median is no use on a busy machine, where most wall times include a pause.
func usual(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/4]
}

// undisturbed drops the timings that are too long to be the configuration's own.
func undisturbed(samples []time.Duration) []time.Duration {
	if len(samples) == 0 {
		return samples
	}
	longest := usual(samples) * 5 / 4
	return slices.DeleteFunc(slices.Clone(samples), func(t time.Duration) bool { return t > longest })
}

// enough counts undisturbed timings, and gives up on getting them after a few tries for each.
func (r *Racer[In, Out]) enough(m *tune.Measurement, _ time.Duration) bool {
	const tries = 3
	repeats := max(r.Repeats, 1)
	return len(undisturbed(m.Samples)) >= repeats || len(m.Samples) >= min(tries*repeats, tune.MaxSamples)
}

// margin is the wider the fewer the timings. On a restless machine a configuration
// gets one more timing, unless it is farther behind than a pause can explain.
func (r *Racer[In, Out]) margin(m *tune.Measurement, leader time.Duration) float64 {
	const restless, longestPause = 0.25, 50 * time.Millisecond
	margins := []float64{math.MaxFloat32, 4, 2, 1.5} // by the number of timings
	n := len(m.Samples)
	if r.unrest > restless && slices.Min(m.Samples)-leader < longestPause {
		n--
	}
	return margins[min(n, len(margins)-1)]
}

// sample adds one run to a measurement, and scores the first.
func (r *Racer[In, Out]) sample(ctx context.Context, in In, m *tune.Measurement) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	out, elapsed, err := r.Func.Run(in, m.Config)
	if err == nil && !r.warm[m.Config] { // a driver may compile at the first launch
		if r.warm == nil {
			r.warm = map[tune.Config]bool{}
		}
		r.warm[m.Config] = true
		cold := elapsed
		out, elapsed, err = r.Func.Run(in, m.Config)
		elapsed = min(elapsed, cold)
	}
	if failure, own := errors.AsType[tune.Failure](err); own {
		m.Failure = failure
		return nil
	} else if err != nil {
		return err
	}
	race.Add(m, elapsed)
	if accuracy := r.Func.Spec().Accuracy; accuracy != nil && len(m.Samples) == 1 {
		score := accuracy.Of(in, out)
		if !(score >= accuracy.Threshold) {
			m.Failure = tune.Inaccurate
		}
		if !math.IsNaN(score) { // an exact result may score infinity, which cannot be stored
			score = min(max(score, -math.MaxFloat64), math.MaxFloat64)
			m.Accuracy = &score
		}
	}
	return nil
}
