package synth

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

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
	random := rand.New(rand.NewPCG(uint64(grid.Items()), 0))
	samples := make([][]time.Duration, len(sizes))
	medians := make([]time.Duration, len(sizes))
	racing := random.Perm(len(sizes))
	for round, rounds := 0, 5; round < rounds && len(racing) > 0; round++ {
		batch := make([]tune.Size, len(racing))
		for n, i := range racing {
			batch[n] = sizes[i]
		}
		times, err := t.Round(ctx, grid, batch)
		if err != nil {
			return nil, err
		}
		best := tune.MaxTime
		for n, i := range racing {
			if times[n] > 0 {
				samples[i] = append(samples[i], times[n])
				// The lower of the middle two, since a disturbance only ever adds time.
				slices.Sort(samples[i])
				medians[i] = samples[i][(len(samples[i])-1)/2]
				best = min(best, medians[i])
			}
		}
		racing = slices.DeleteFunc(racing, func(i int) bool {
			if round == 0 { // one disturbed launch must not rule out a likely size
				return medians[i] == 0 || medians[i] > 3*best && sizes[i].Items() < 96
			}
			return medians[i] > best*13/10
		})
		random.Shuffle(len(racing), func(a, b int) { racing[a], racing[b] = racing[b], racing[a] })
		switch {
		case t.Rounds > 0:
			rounds = t.Rounds
		case best < 20*time.Microsecond:
			rounds = 7
		case best > 60*time.Microsecond:
			rounds = 3
		}
	}
	return medians, nil
}
