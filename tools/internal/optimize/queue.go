package optimize

import (
	"sync"
	"time"

	"github.com/tunedb/tunedb/tools/internal/capture"
)

// leastShare is the time in which a search gets through its first stage on a driver that compiles each size.
const leastShare = 10 * time.Second

// A queue hands out launches, each with its share of what is left of the budget.
// One that its share cuts short queues again, for the time that the others leave.
type queue struct {
	deadline time.Time // zero for none
	workers  int

	mu      sync.Mutex
	waiting []*capture.Launch
	results map[*capture.Launch]*Result
}

// A turn is a launch's time with a worker.
type turn struct {
	launch   *capture.Launch // nil if none is left
	deadline time.Time       // zero for none
	earlier  *Result         // of its last turn, if it had one
}

func (q *queue) next() (t turn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return t
	}
	var total time.Duration
	for _, l := range q.waiting {
		total += l.Time
	}
	t.launch, t.earlier = q.waiting[0], q.results[q.waiting[0]]
	part := max(1/float64(len(q.waiting)), float64(t.launch.Time)/float64(max(total, 1))) * float64(q.workers)
	if q.waiting = q.waiting[1:]; !q.deadline.IsZero() {
		left := time.Until(q.deadline)
		t.deadline = time.Now().Add(min(max(time.Duration(min(part, 1)*float64(left)), leastShare), left))
	}
	return t
}

// finish keeps a turn's result, and tells done of it if it is the launch's first.
func (q *queue) finish(t turn, r *Result, done func(*Result)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	// A winner of an earlier turn stays stored, even if this one had no time to check any.
	if t.earlier == nil || r.Reason == "" || t.earlier.Reason != "" && r.Before > 0 {
		q.results[t.launch] = r
	}
	if r.OutOfTime && time.Until(q.deadline) > leastShare {
		q.waiting = append(q.waiting, t.launch)
	}
	if t.earlier == nil && done != nil {
		done(r)
	}
}
