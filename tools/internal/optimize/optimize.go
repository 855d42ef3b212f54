// Package optimize finds the fastest rewrite and work-group size for captured launches.
//
// An [Optimizer] shares a time budget among the launches, the longest first. For
// each, a search times candidates in a worker process, in stages that build on
// the leader so far. The leader is then built alone, as hosts will build it, and
// wins only if it gives the same bits on all the data at hand and is significantly
// faster than the original.
//
// The database is the only state: every timing is stored at once, so a search
// that is cut short goes on where it stopped.
package optimize

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/measure/worker"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// grace is how long past the budget a leader may still be checked. That usually
	// takes a second or two, and without it the whole search would gain nothing yet.
	grace = 30 * time.Second
	// mostWorkers bounds the contexts on one GPU, each of which takes some hundred MB of it.
	mostWorkers = 12
	// copiesOnDevice is how much of the device's memory a search takes for each byte of a launch, with room to spare.
	copiesOnDevice = 4
)

// An Optimizer searches rewrites and stores the results.
type Optimizer struct {
	Tuner  *lookup.Tuner
	Worker []string      // the command that starts a worker process
	Budget time.Duration // for all launches; zero for no limit
	// Afresh searches again what is stored.
	Afresh bool
	// Done, if set, is told of each result as it comes, one at a time.
	Done func(r *Result)

	// timing is held while launches are timed, so that workers do not disturb each other.
	timing sync.Mutex
}

// A Result is the outcome for one kind of launch.
type Result struct {
	Kernel   string        `json:"kernel"`
	Dataset  string        `json:"dataset"`
	Device   string        `json:"device"`
	Folder   string        `json:"folder,omitempty"` // that the launch was read from
	Launches int           `json:"launches"`
	Before   time.Duration `json:"before_ns,omitempty"` // of one launch; zero if it was not timed
	After    time.Duration `json:"after_ns,omitempty"`
	Config   tune.Config   `json:"config,omitzero"`   // the work-group size, where something won
	Rewrite  string        `json:"rewrite,omitempty"` // empty where only the size changes
	Reason   string        `json:"reason,omitempty"`  // why nothing won
	// Steps holds the best time found with the size alone, and with each further rewrite allowed.
	Steps []Step `json:"steps,omitempty"`
	// Stored says that an earlier search had finished; OutOfTime, that another run would go on.
	Stored    bool `json:"stored,omitempty"`
	OutOfTime bool `json:"out_of_time,omitempty"`

	// Took is the time of the search.
	Took time.Duration `json:"search_ns,omitempty"`

	// Source is the rewritten kernel, with a comment that says how to launch it.
	Source string `json:"source,omitempty"`
}

// A Step is the best time with some rewrites.
type Step struct {
	With string        `json:"with"`
	Time time.Duration `json:"time_ns"`
}

// Run optimizes launches on a device, and returns their results, the longest
// first. An error in one launch is its result's reason.
func (o *Optimizer) Run(ctx context.Context, device *opencl.Device, launches []*capture.Launch) ([]*Result, error) {
	launches = slices.Clone(launches)
	slices.SortStableFunc(launches, func(a, b *capture.Launch) int { return cmp.Compare(b.Time, a.Time) })
	q := &queue{waiting: slices.Clone(launches), results: map[*capture.Launch]*Result{}, workers: workersFor(device.Describe(), launches)}
	limited := ctx
	if o.Budget > 0 {
		q.deadline = time.Now().Add(o.Budget)
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, q.deadline.Add(grace))
		defer cancel()
	}
	var workers errgroup.Group
	for range q.workers {
		workers.Go(func() error {
			replay, err := worker.NewReplay(worker.Options{Command: o.Worker, Device: device})
			if err != nil {
				return err
			}
			defer replay.Close()
			for t := q.next(); t.launch != nil && err == nil && ctx.Err() == nil; t = q.next() {
				s := newSearch(o, replay, device.Describe(), t)
				if err = s.run(limited); ctx.Err() == nil {
					q.finish(t, &s.result, o.Done)
				}
			}
			return err
		})
	}
	err := errors.Join(workers.Wait(), ctx.Err())
	var results []*Result
	for _, l := range launches {
		if q.results[l] != nil {
			results = append(results, q.results[l])
		}
	}
	return results, err
}

// workersFor returns how many launches to search at once. Compiling takes most of
// a search's time, and on a GPU it disturbs no timing.
func workersFor(device tune.Device, launches []*capture.Launch) int {
	if device.Type != "gpu" {
		return 1
	}
	var largest int64
	for _, l := range launches {
		largest = max(largest, l.Bytes())
	}
	const contextBytes = 1 << 30
	fit := device.GlobalMemBytes / (contextBytes + copiesOnDevice*largest)
	return max(min(runtime.NumCPU()*3/4, mostWorkers, len(launches), int(fit)), 1)
}
