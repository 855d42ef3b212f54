package lookup

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxUnwritten bounds the configurations whose timings wait in memory, as they
// do while the disk is full.
const maxUnwritten = 1 << 16

var errReadOnly = errors.New("the database is read-only, so what was recorded is not stored")

// A noteKind says what a note is about.
type noteKind uint8

const (
	outcomeNote noteKind = iota // a timing, or a lasting failure
	doubtNote                   // a failure that the learner will hand over if it is to be stored
	missNote
)

// A note is one thing for the database.
type note struct {
	scenario *scenario
	elapsed  time.Duration
	failure  tune.Failure
	slot     int32
	kind     noteKind
	unstored bool // its dataset is one too many
}

// A journal carries notes from hosts to the database. Hosts put them in a ring;
// one goroutine sums them up in memory, and another writes the sums, so that a
// slow disk does not fill the ring.
type journal struct {
	db       *tunedb.DB
	counters *counters
	ring     atomic.Pointer[ring] // nil until a site may write, and once closed
	wake     chan struct{}

	writing sync.Mutex
	refused batch // what the last write did not take; guarded by writing

	mu      sync.Mutex // guards the ring's reader and pending
	pending batch
}

func newJournal(db *tunedb.DB, counters *counters) *journal {
	return &journal{db: db, counters: counters, wake: make(chan struct{}, 1)}
}

func (j *journal) open() {
	if j.ring.Load() == nil {
		j.ring.CompareAndSwap(nil, new(ring))
	}
}

func (j *journal) add(n note) {
	var position uint64
	r, added := j.ring.Load(), false
	if r != nil {
		position, added = r.push(n)
	}
	if !added && n.kind != missNote {
		j.counters.dropped.Add(1)
	}
	if added && position%(ringSize/16) == ringSize/16-1 {
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
}

func (j *journal) drainUntil(stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-j.wake:
			j.mu.Lock()
			j.drain(j.ring.Load())
			j.mu.Unlock()
		}
	}
}

// drain sums up every note that was added before the call.
func (j *journal) drain(r *ring) {
	if r == nil {
		return
	}
	for end := r.head.Load(); r.tail < end; {
		n, ok := r.pop()
		switch {
		case !ok:
			runtime.Gosched() // its writer is between two instructions
		case n.unstored:
			j.counters.dropped.Add(1)
			site := n.scenario.site
			site.quota.warning.Do(func() {
				site.tuner.log.Warn("the kernel has met so many datasets that new ones are no longer stored", "kernel", site.kernel.Name)
			})
		case !j.pending.add(n):
			j.counters.dropped.Add(1)
		}
	}
}

func (j *journal) flush() error { return j.flushRing(j.ring.Load()) }

func (j *journal) flushRing(r *ring) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if err := j.write(&j.refused); err != nil {
		return err
	}
	j.mu.Lock()
	j.drain(r)
	j.refused, j.pending = j.pending, batch{}
	j.mu.Unlock()
	j.refused.addConclusions()
	return j.write(&j.refused)
}

// write stores a batch and empties it, as far as it can.
func (j *journal) write(b *batch) error {
	if len(b.results) == 0 && len(b.misses) == 0 {
		return nil
	}
	if !j.db.Writable() {
		records := b.records
		*b = batch{}
		if j.counters.dropped.Add(records); records > 0 {
			return errReadOnly
		}
		return nil
	}
	if len(b.results) > 0 {
		if err := j.db.Append(b.results); err != nil {
			return err
		}
		j.counters.written.Add(b.records)
	}
	misses := b.misses
	*b = batch{}
	if len(misses) == 0 {
		return nil
	}
	return j.db.LogMisses(misses)
}

// close writes what is left. That a read-only database takes nothing is no
// news by now.
func (j *journal) close() error {
	if err := j.flushRing(j.ring.Swap(nil)); !errors.Is(err, errReadOnly) {
		return err
	}
	return nil
}
