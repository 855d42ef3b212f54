package cltune

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// maxPending bounds the timed launches that a host may be ahead of its device.
	maxPending = 1024
	// zerosOfDeadTimer is how many times of zero, and none else, show a timer not to work.
	zerosOfDeadTimer = 8
)

// A Queue records the times of launches on an OpenCL queue. It is safe for concurrent use.
type Queue struct {
	tuner   *lookup.Tuner
	queue   *opencl.Queue
	elapsed func(opencl.Event) (time.Duration, error) // tests inject a dead timer
	wall    atomic.Bool
	backlog atomic.Int32 // the launches in the ring

	mu         sync.Mutex
	ring       [maxPending]pending
	oldest     int
	zeros      int
	timerWorks bool
	err        error // of the first launch that failed on the device
}

// A pending is a choice whose commands have not been seen to end.
type pending struct {
	site   *lookup.Site
	choice lookup.Choice
	events []opencl.Event
}

// NewQueue returns a queue that launches on q and records in tuner. It owns neither.
func NewQueue(tuner *lookup.Tuner, q *opencl.Queue) *Queue {
	queue := &Queue{tuner: tuner, queue: q, elapsed: opencl.Event.Elapsed}
	queue.wall.Store(!q.Profiling())
	return queue
}

// Timer returns the clock that launches are timed by. It changes to [tune.Wall]
// for good if the device's timer turns out always to say zero.
func (q *Queue) Timer() tune.Timer {
	if q.wall.Load() {
		return tune.Wall
	}
	return tune.Event
}

// ShouldTime is [lookup.Choice.ShouldTime] for a choice of the given site.
func ShouldTime(_ *lookup.Site, choice lookup.Choice) bool { return choice.ShouldTime() }

// Track records a choice once its commands have ended, with the sum of their
// times. It does not wait, and the caller still releases the events. The site
// must be timed by events. A host that is over a thousand tracked launches ahead
// of its device loses the further timings.
func (q *Queue) Track(site *lookup.Site, choice lookup.Choice, events ...opencl.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.collect()
	backlog := int(q.backlog.Load())
	if backlog == maxPending || len(events) == 0 {
		return
	}
	p := &q.ring[(q.oldest+backlog)%maxPending]
	p.site, p.choice, p.events = site, choice, p.events[:0]
	for _, event := range events {
		p.events = append(p.events, event.Retain())
	}
	q.backlog.Add(1)
}

// Poll records the launches that have ended, without waiting for the others.
// Launch and Track do so by themselves.
func (q *Queue) Poll() {
	if q.backlog.Load() > 0 && q.mu.TryLock() {
		defer q.mu.Unlock()
		q.collect()
	}
}

// Finish waits for the device and records every launch. It returns the error of
// the first timed launch that failed on the device since the last Finish.
func (q *Queue) Finish() error {
	err := q.queue.Finish()
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.collect(); q.backlog.Load() > 0; q.collect() {
		// These were tracked meanwhile, or are on another queue. Their outcome is read by record.
		p := &q.ring[q.oldest]
		for _, event := range p.events {
			_ = event.Wait()
		}
		q.record(p)
	}
	err, q.err = cmp.Or(q.err, err), nil
	return err
}

// collect records launches from the oldest on, up to the first that has not ended.
func (q *Queue) collect() {
	for q.backlog.Load() > 0 {
		p := &q.ring[q.oldest]
		for _, event := range p.events {
			if done, err := event.Done(); !done && err == nil {
				return
			}
		}
		q.record(p)
	}
}

// record takes the oldest launch, which has ended, out of the ring.
func (q *Queue) record(p *pending) {
	var total time.Duration
	var failure error
	for _, event := range p.events {
		elapsed, err := q.elapsed(event)
		if total += elapsed; err != nil && failure == nil {
			_, failure = event.Done()
		}
		event.Release()
	}
	switch {
	case failure == nil:
		p.site.Record(p.choice, total, nil)
		q.watchTimer(total)
	case q.err == nil:
		// One fault fails all that follows it, so only the first can be its cause.
		q.err = failure
		p.site.Record(p.choice, 0, failure)
	}
	p.site, p.choice = nil, lookup.Choice{}
	q.oldest = (q.oldest + 1) % maxPending
	q.backlog.Add(-1)
}

func (q *Queue) watchTimer(elapsed time.Duration) {
	if q.timerWorks = q.timerWorks || tune.Plausible(elapsed); !q.timerWorks {
		if q.zeros++; q.zeros == zerosOfDeadTimer {
			q.wall.Store(true)
		}
	}
}
