package synth

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/race"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Timer times a kernel whose arguments are set and whose output is of no
// interest. It queues launches in batches and checks nothing between them, so
// that a corpus of millions of launches takes minutes.
type Timer struct {
	Queue  *opencl.Queue
	Kernel *opencl.Kernel
	// Before, if set, sets the arguments that depend on the work-group size.
	Before func(local tune.Size) error
	// Rounds is how many a race has. With zero, short launches get more than long ones.
	Rounds int
	// Alone waits for each launch before it queues the next. On a GPU that is
	// slower, but launches of a few microseconds vary less.
	Alone bool
}

// Round launches a padded grid once with each size, and returns the times: zero
// for a size that was refused.
func (t *Timer) Round(ctx context.Context, grid tune.Size, sizes []tune.Size) ([]time.Duration, error) {
	events := make([]opencl.Event, len(sizes))
	defer func() {
		for _, event := range events {
			event.Release()
		}
	}()
	for i, size := range sizes {
		err := ctx.Err()
		if err == nil && t.Before != nil {
			err = t.Before(size)
		}
		if err == nil {
			events[i], err = t.Queue.Launch(t.Kernel, opencl.Range{Global: grid.RoundUp(size), Local: size})
		}
		if err == nil && t.Alone {
			err = t.Queue.Finish()
		}
		if err != nil && !opencl.IsRefusal(err) {
			return nil, err
		}
	}
	if err := t.Queue.Finish(); err != nil {
		return nil, err
	}
	times := make([]time.Duration, len(sizes))
	for i, event := range events {
		if event.IsZero() {
			continue
		}
		var err error
		if times[i], err = event.Elapsed(); err != nil {
			return nil, err
		}
	}
	return times, nil
}

// Race returns each size's median time over shuffled rounds. Clearly slower
// sizes leave after a round or two.
func (t *Timer) Race(ctx context.Context, grid tune.Size, sizes []tune.Size) ([]time.Duration, error) {
	all := make([]*tune.Measurement, len(sizes))
	sizeOf := map[*tune.Measurement]tune.Size{}
	for i, size := range sizes {
		all[i] = &tune.Measurement{}
		sizeOf[all[i]] = size
	}
	rules := race.Rules{Typical: lowerMedian, Enough: t.enough, Margin: func(m *tune.Measurement, _ time.Duration) float64 {
		switch {
		case len(m.Samples) > 1:
			return laterMargin
		case sizeOf[m].Items() >= likelyItems:
			return math.Inf(1)
		}
		return firstMargin
	}}
	err := rules.Run(all, uint64(grid.Items()), func(field []*tune.Measurement) error {
		batch := make([]tune.Size, len(field))
		for i, m := range field {
			batch[i] = sizeOf[m]
		}
		times, err := t.Round(ctx, grid, batch)
		for i, elapsed := range times {
			if elapsed > 0 {
				race.Add(field[i], elapsed)
			} else {
				field[i].Failure = tune.Refused
			}
		}
		return err
	})
	medians := make([]time.Duration, len(sizes))
	for i, m := range all {
		if len(m.Samples) > 0 {
			medians[i] = lowerMedian(m.Samples)
		}
	}
	return medians, err
}

// The margins of a race. They are narrower than those of tuning, since a model
// needs only a rough time for a slow size.
const (
	firstMargin, laterMargin = 3, 1.3
	// A size of so many items is a likely winner, which one disturbed launch must not rule out.
	likelyItems = 96
)

// enough gives short launches more timings than long ones, since they vary more and cost less.
func (t *Timer) enough(m *tune.Measurement, leader time.Duration) bool {
	rounds := 5
	switch {
	case t.Rounds > 0:
		rounds = min(t.Rounds, tune.MaxSamples)
	case leader < 20*time.Microsecond:
		rounds = 7
	case leader > 60*time.Microsecond:
		rounds = 3
	}
	return len(m.Samples) >= rounds
}

// lowerMedian takes the lower of the middle two, since a disturbance only ever adds time.
func lowerMedian(timings []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(timings))[(len(timings)-1)/2]
}
