package tunedb

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// maxMisses is far more scenarios than anyone builds offline at once.
const maxMisses = 10_000

// recountMissesAfter lets a handle learn of other processes' misses, and of a GC,
// without counting the whole log at each write.
const recountMissesAfter = 10 * time.Second

// A missCount is how many misses a handle believes to be logged.
type missCount struct {
	mu        sync.Mutex
	logged    int
	countedAt time.Time
}

// admit counts one more miss, if there is room for it.
func (c *missCount) admit(stored reader) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.countedAt) > recountMissesAfter {
		c.logged, c.countedAt = 0, time.Now()
		for range stored.scan(entry.KindMiss.Key()) {
			c.logged++
		}
	}
	if c.logged >= maxMisses {
		return false
	}
	c.logged++
	return true
}

// outdate follows a call that may have removed misses.
func (c *missCount) outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.countedAt = time.Time{}
}

// A Miss is a scenario that a host asked for and found unmeasured.
type Miss struct {
	tune.Scenario
	Count int // how often it was logged
	// Args are the kernel's arguments at the latest miss, in order, with NaN for
	// one that is unknown or no number. They are nil if the host gave none.
	Args []float64
}

// AddMisses logs scenarios that had no measurement. Once 10,000 are logged, new
// ones are dropped with a warning; [DB.GC] frees those that were measured since.
func (db *DB) AddMisses(scenarios []tune.Scenario) error {
	misses := make([]Miss, len(scenarios))
	for i, s := range scenarios {
		misses[i].Scenario = s
	}
	return db.LogMisses(misses)
}

// LogMisses is [DB.AddMisses] with the launches' arguments. Each miss counts
// once at least.
func (db *DB) LogMisses(misses []Miss) error {
	if len(misses) == 0 {
		return nil
	}
	return db.write(func(b *batch) error {
		b.updated = engine.Stamp()
		added := map[string]bool{}
		for _, s := range misses {
			if s.Dataset.Empty() {
				continue
			}
			if err := s.Validate(); err != nil {
				return err
			}
			key := entry.KindMiss.Key(entry.PairPart(s.Device, s.Kernel), entry.DatasetPart(s.Dataset))
			if !added[string(key)] && b.stored.get(key) == nil && !db.missCount.admit(b.stored) {
				db.log.Warn("new misses are not logged; `tunedb gc` frees those that were measured", fmt.Errorf("the log holds %d", maxMisses))
				continue
			}
			added[string(key)] = true
			b.Add(key, entry.Register{Rank: int64(max(s.Count, 1)), Data: entry.DescribeLaunch(s.Device, b.addKernel(s.Kernel), s.Args)}.Encode())
		}
		return nil
	}, db.engine.Add)
}

// Misses returns the logged scenarios that still have no timing, the most
// frequent first. Their kernels have their source.
func (db *DB) Misses() ([]Miss, error) {
	r, err := db.read()
	if err != nil {
		return nil, err
	}
	defer r.close()
	var misses []Miss
	sources := map[tune.ID]tune.Kernel{} // so that a kernel's misses share its source
	for _, miss := range r.misses() {
		id := miss.Kernel.ID()
		if _, known := sources[id]; !known {
			sources[id] = r.withSource(miss.Kernel)
		}
		miss.Kernel = withSourceOf(miss.Kernel, sources[id])
		misses = append(misses, miss)
	}
	slices.SortStableFunc(misses, func(a, b Miss) int { return cmp.Compare(b.Count, a.Count) })
	return misses, nil
}

// misses yields the misses that have no timing, without their kernels' source.
func (r reader) misses() iter.Seq2[*stack.Scanner, Miss] {
	return func(yield func(*stack.Scanner, Miss) bool) {
		for scan := range r.scan(entry.KindMiss.Key()) {
			place, keyErr := entry.ParsePlace(scan.Key())
			logged, valueErr := entry.DecodeRegister(scan.Value())
			device, kernel, args, err := entry.DecodeLaunch(logged.Data)
			miss := Miss{tune.Scenario{Device: device, Kernel: kernel, Dataset: place.Dataset}, int(logged.Rank), args}
			if r.ok(cmp.Or(keyErr, valueErr, err)) && !r.timed(place) && !yield(scan, miss) {
				return
			}
		}
	}
}

// timed reports whether the scenario at a place has a timing.
func (r reader) timed(place entry.Place) bool {
	measurements := r.measurements(entry.KindHistory.Key(place.Pair, place.DatasetPart()))
	return slices.ContainsFunc(measurements, func(m tune.Measurement) bool { return m.Timings() > 0 })
}
