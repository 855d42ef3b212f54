package lookup

import (
	"errors"
	"runtime"
	"slices"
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
	cell     *cell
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

// A batch is notes summed up by scenario and configuration.
type batch struct {
	results []tune.Result
	cells   map[*cell]int // that the notes came from, with their place in results
	misses  []tunedb.Miss
	records uint64

	scenarios map[scenarioKey]int // in results
	configs   map[configKey]int   // in a result's measurements
}

type scenarioKey struct {
	site    *Site
	dataset tune.Dataset
}

type configKey struct {
	result    int
	candidate *candidate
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
			site := n.cell.site
			site.crowded.Do(func() {
				site.tuner.log.Warn("the kernel has met so many datasets that new ones are no longer stored", "kernel", site.kernel.Name)
			})
		case !j.pending.add(n):
			j.counters.dropped.Add(1)
		}
	}
}

func (b *batch) add(n note) bool {
	if n.kind == missNote {
		if len(b.misses) < maxUnwritten {
			b.misses = append(b.misses, tunedb.Miss{Scenario: n.cell.stored(), Args: n.cell.firstArgs})
		}
		return true
	}
	at, fits := b.resultOf(n.cell)
	if !fits {
		return false
	}
	if n.kind == doubtNote {
		return true
	}
	m := b.measurementOf(at, n.cell, int(n.slot))
	if m == nil {
		return false
	}
	if m.Failure != tune.Wrong {
		m.Failure = n.failure
	}
	if n.failure == "" {
		m.Samples = append(slices.Delete(m.Samples, 0, len(m.Samples)/tune.MaxSamples), n.elapsed)
		m.Count++
	}
	b.records++
	return true
}

func (c *cell) stored() tune.Scenario {
	return tune.Scenario{Device: c.site.device, Kernel: c.site.kernel, Dataset: c.dataset}
}

// resultOf returns the place of a cell's result, or false if the batch is full.
func (b *batch) resultOf(c *cell) (at int, fits bool) {
	if at, known := b.cells[c]; known {
		return at, true
	}
	if b.scenarios == nil {
		b.cells, b.scenarios, b.configs = map[*cell]int{}, map[scenarioKey]int{}, map[configKey]int{}
	}
	key := scenarioKey{c.site, c.dataset}
	at, known := b.scenarios[key]
	if !known {
		if max(len(b.configs), len(b.results)) >= maxUnwritten {
			return 0, false
		}
		at, b.scenarios[key], b.results = len(b.results), len(b.results), append(b.results, tune.Result{Scenario: c.stored()})
	}
	b.cells[c] = at
	return at, true
}

// measurementOf returns a candidate's measurement in a result, or nil if the batch is full.
func (b *batch) measurementOf(at int, c *cell, slot int) *tune.Measurement {
	key, result := configKey{at, c.space.candidates[slot]}, &b.results[at]
	i, known := b.configs[key]
	if !known {
		if len(b.configs) >= maxUnwritten {
			return nil
		}
		i, b.configs[key] = len(result.Measurements), len(result.Measurements)
		result.Measurements = append(result.Measurements, tune.Measurement{Config: key.candidate.config, Timer: c.site.timer})
	}
	return &result.Measurements[i]
}

// addConclusions adds what the learners make of the notes: the failures that are
// a configuration's own, and estimates where the raw timings would mislead.
func (b *batch) addConclusions() {
	for c, at := range b.cells {
		c.site.mu.Lock()
		if !c.retired && !c.borrowed {
			c.learner.Estimates(func(slot int, estimate time.Duration) {
				if m := b.measurementOf(at, c, slot); m != nil {
					m.Reported = estimate
				}
			})
		}
		c.learner.Unstored(func(slot int, failure tune.Failure) {
			if m := b.measurementOf(at, c, slot); m != nil && m.Failure != tune.Wrong {
				m.Failure = failure
				b.records++
			}
		})
		c.site.mu.Unlock()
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
