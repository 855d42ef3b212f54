package tunedb_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/internal/dbtest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A fixture is a database of a given size, whose scenarios each have two
// measurements of eight timings.
type fixture struct {
	dir       string
	scenarios int
	shape
}

// A shape is how the scenarios of a database divide into kernels.
type shape struct {
	name     string
	run      int // neighbouring scenarios that a host launches together
	scenario func(n int) tune.Scenario
}

var shapes = []shape{
	{"kernels", 10, func(n int) tune.Scenario { return scenario(fmt.Sprint("kernel", n/10), 64<<(n%10), 64) }},
	{"datasets", 1, func(n int) tune.Scenario { return scenario("kernel", 1+n%1000, 1+n/1000) }},
}

func noisy(random *rand.Rand, s tune.Scenario, local, samples int) tune.Result {
	result := timed(s, local, make([]time.Duration, samples)...)
	for i := range samples {
		result.Measurements[0].Samples[i] = time.Duration(100_000 + random.IntN(20_000))
	}
	return result
}

// fill writes the fixture as a host does, with no mirror.
func (f fixture) fill(b *testing.B) {
	db, err := tunedb.Open(f.dir, tunedb.Options{})
	must(b, err)
	random := rand.New(rand.NewPCG(1, 1))
	for start := 0; start < f.scenarios; start += 1000 {
		var results []tune.Result
		for n := start; n < start+1000; n++ {
			results = append(results, noisy(random, f.scenario(n), 64, 8), noisy(random, f.scenario(n), 128, 8))
		}
		appendAll(b, db, results...)
	}
	must(b, db.Close())
}

// fold leaves the fixture as a command does.
func (f fixture) fold(b *testing.B) {
	db, _ := dbtest.OpenLogged(b, f.dir, tunedb.Options{})
	must(b, errors.Join(db.Fold(b.Context()), db.Close()))
}

// BenchmarkScale compares large databases with one of 1,000 scenarios, which are
// either ten datasets for each kernel or all of one kernel.
func BenchmarkScale(b *testing.B) {
	for _, shape := range shapes {
		for _, scenarios := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s=%d", shape.name, scenarios), func(b *testing.B) {
				small, large := fixture{b.TempDir(), 1000, shape}, fixture{b.TempDir(), scenarios, shape}
				small.fill(b)
				small.fold(b)
				writing, writeHeap := cost(func() { large.fill(b) })
				b.Run("open-as-written", func(b *testing.B) { benchmarkOpen(b, small, large) })
				mirroring, mirrorHeap := cost(func() { large.fold(b) })
				b.Run("open", func(b *testing.B) { benchmarkOpen(b, small, large) })
				b.Run("whole", func(b *testing.B) {
					benchmarkWhole(b, large)
					b.ReportMetric(writing.Seconds(), "write-s")
					b.ReportMetric(writeHeap, "write-MB")
					b.ReportMetric(mirroring.Seconds(), "mirror-s")
					b.ReportMetric(mirrorHeap, "mirror-MB")
				})
				b.Run("flush", func(b *testing.B) { benchmarkFlush(b, small, large, 1000) })
				b.Run("scattered", func(b *testing.B) { benchmarkFlush(b, small, large, scenarios) })
			})
		}
	}
}

// benchmarkOpen opens a database and reads one scenario.
func benchmarkOpen(b *testing.B, small, large fixture) {
	var times [2][]time.Duration
	lookUp := func(f fixture, n int) *tunedb.DB {
		s := f.scenario(n * 7919 % f.scenarios)
		db, err := tunedb.Open(f.dir, tunedb.Options{})
		must(b, err)
		pairs, err := db.Pairs(s.Kernel.Name)
		must(b, err)
		if got, err := db.Get(pairs[0], s.Dataset); len(got) != 2 {
			b.Fatal(got, err)
		}
		return db
	}
	for n := 0; b.Loop(); n++ {
		for i, f := range []fixture{small, large} {
			start := time.Now()
			must(b, lookUp(f, n).Close())
			times[i] = append(times[i], time.Since(start))
		}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	defer lookUp(large, 1).Close()
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(tune.Median(times[1])), "ns/op")
	b.ReportMetric(float64(tune.Median(times[1]))/float64(tune.Median(times[0])), "x-1000")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e3, "heap-KB")
	tables, _ := filepath.Glob(filepath.Join(large.dir, "s*", "*")) // in the spool and the snapshot
	b.ReportMetric(float64(len(tables)), "tables")
}

// benchmarkFlush appends 100 timings 1,000 times to each database, drawn from
// up to inUse scenarios that are spread over all of it. The time includes the folds, which
// slow down a writer as fast as this one.
func benchmarkFlush(b *testing.B, small, large fixture, inUse int) {
	const flushes = 1000
	var total [2]time.Duration
	var calls [2][]time.Duration
	random := rand.New(rand.NewPCG(2, 2))
	for b.Loop() {
		for i, f := range []fixture{small, large} {
			batches, among := make([][]tune.Result, flushes), min(inUse, f.scenarios)
			for n := range flushes * 100 {
				drawn := random.IntN(among)
				spread := (drawn-drawn%f.run)*(f.scenarios/among) + drawn%f.run
				batches[n/100] = append(batches[n/100], noisy(random, f.scenario(spread), 64, 1))
			}
			begin := time.Now()
			db, err := tunedb.Open(f.dir, tunedb.Options{})
			must(b, err)
			for _, batch := range batches {
				start := time.Now()
				appendAll(b, db, batch...)
				calls[i] = append(calls[i], time.Since(start))
			}
			must(b, db.Close())
			total[i] += time.Since(begin)
		}
	}
	slices.Sort(calls[1])
	b.ReportMetric(float64(total[1])/float64(len(calls[1])), "ns/op")
	b.ReportMetric(float64(total[1])/float64(total[0]), "x-1000")
	b.ReportMetric(float64(calls[1][len(calls[1])*99/100].Microseconds()), "p99-us")
}

// benchmarkWhole reads all of a database, and reports its size.
func benchmarkWhole(b *testing.B, f fixture) {
	db, _ := dbtest.OpenLogged(b, f.dir, tunedb.Options{})
	for b.Loop() {
		stats, err := db.Stats()
		if must(b, err); stats.Scenarios != f.scenarios {
			b.Fatalf("%+v", stats)
		}
		b.ReportMetric(float64(stats.Snapshot.Bytes)/float64(stats.Measurements), "snapshot-B/measurement")
		b.ReportMetric(float64(stats.Record.Bytes)/float64(stats.Measurements), "mirror-B/measurement")
	}
}

// cost returns the time that work takes, and the most live heap meanwhile in MB.
func cost(work func()) (elapsed time.Duration, heap float64) {
	runtime.GC()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		live, most := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
		for tick := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-tick:
				metrics.Read(live)
				most = max(most, live[0].Value.Uint64())
			case <-done:
				peak <- most
				return
			}
		}
	}()
	start := time.Now()
	work()
	close(done)
	return time.Since(start), float64(<-peak) / 1e6
}

// BenchmarkCycles compares the time to open after 1,000 open-write-close cycles
// with that after 20, and reports what such a cycle costs.
func BenchmarkCycles(b *testing.B) {
	few, many := fixture{b.TempDir(), 20, shapes[0]}, fixture{b.TempDir(), 1000, shapes[0]}
	random := rand.New(rand.NewPCG(3, 3))
	var cycles []time.Duration
	for _, f := range []fixture{few, many} {
		for n := range f.scenarios {
			start := time.Now()
			db, err := tunedb.Open(f.dir, tunedb.Options{})
			must(b, err)
			appendAll(b, db, noisy(random, f.scenario(n), 64, 8), noisy(random, f.scenario(n), 128, 8))
			must(b, db.Close())
			cycles = append(cycles, time.Since(start))
		}
	}
	benchmarkOpen(b, few, many)
	slices.Sort(cycles)
	b.ReportMetric(float64(len(dbtest.Files(b, few.dir))), "files-after-20")
	b.ReportMetric(float64(len(dbtest.Files(b, many.dir))), "files-after-1000")
	b.ReportMetric(float64(tune.Median(cycles).Microseconds()), "cycle-us")
	b.ReportMetric(float64(cycles[len(cycles)*99/100].Microseconds()), "cycle-p99-us")
}
