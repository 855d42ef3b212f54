package lookup_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A job does a batch of one operation.
type job struct {
	operations int
	run        func()
}

// timeJobs runs the jobs in turn, again and again, and returns the median
// nanoseconds of one operation of each. A busy machine slows them all alike.
func timeJobs(b *testing.B, jobs ...job) []float64 {
	rounds := make([][]float64, len(jobs))
	for b.Loop() {
		for i, j := range jobs {
			start := time.Now()
			j.run()
			rounds[i] = append(rounds[i], float64(time.Since(start))/float64(j.operations))
		}
	}
	medians := make([]float64, len(jobs))
	for i := range rounds {
		slices.Sort(rounds[i])
		medians[i] = rounds[i][len(rounds[i])/2]
	}
	b.ReportMetric(medians[0], "ns/op")
	return medians
}

const (
	benchDatasets = 64
	benchBatch    = 8192
)

func benchExtents(i int) (width, height int) { return 640 + 32*(i%benchDatasets), 1080 }

var sink atomic.Int64

// mapLookups is the baseline: what a host's own cache of sizes would cost.
func mapLookups() job {
	type key struct{ width, height, depth int }
	sizes := map[key]tune.Size{}
	for i := range benchDatasets {
		width, height := benchExtents(i)
		sizes[key{width, height, 0}] = tune.Size{32, 8}
	}
	return job{benchBatch, func() {
		sum := 0
		for i := range benchBatch {
			width, height := benchExtents(i)
			sum += sizes[key{width, height, 0}][0]
		}
		sink.Add(int64(sum))
	}}
}

// badgerReads reads one small value in a transaction, as a lookup without the snapshot would.
func badgerReads(b *testing.B) job {
	db, err := badger.Open(badger.DefaultOptions(b.TempDir()).WithLogger(nil))
	must(b, err)
	b.Cleanup(func() { must(b, db.Close()) })
	keys := make([][]byte, benchDatasets)
	for i := range keys {
		keys[i] = fmt.Appendf(nil, "%040d", i)
		must(b, db.Update(func(txn *badger.Txn) error { return txn.Set(keys[i], make([]byte, 64)) }))
	}
	return job{len(keys), func() {
		for _, key := range keys {
			must(b, db.View(func(txn *badger.Txn) error {
				item, err := txn.Get(key)
				if err != nil {
					return err
				}
				return item.Value(func([]byte) error { return nil })
			}))
		}
	}}
}

func chooses(site *lookup.Site) job {
	return job{benchBatch, func() {
		sum := 0
		for i := range benchBatch {
			width, height := benchExtents(i)
			sum += int(site.Choose(tune.Grid(width, height)).Source())
		}
		sink.Add(int64(sum))
	}}
}

// warmSite returns a site whose answers for the benchmarks' datasets have the given source.
func warmSite(b *testing.B, tuner *lookup.Tuner, source lookup.Source) *lookup.Site {
	if source == lookup.Measured {
		var results []tune.Result
		for i := range benchDatasets {
			results = append(results, oddWinner.result(gpu, brighten, tune.Grid(benchExtents(i))))
		}
		importResults(b, tuner, results...)
	}
	site := prepareSite(b, tuner, gpu, brighten)
	for i := range benchDatasets {
		if got := site.Choose(tune.Grid(benchExtents(i))).Source(); got != source {
			b.Fatalf("the answer is %v", got)
		}
	}
	must(b, tuner.Flush())
	return site
}

// allocsOf replaces the allocations of a whole round with those of one operation.
func allocsOf(b *testing.B, j job) {
	b.ReportMetric(testing.AllocsPerRun(20, j.run)/float64(j.operations), "allocs/op")
	b.ReportMetric(0, "B/op")
}

// BenchmarkChoose is a warm Choose. x-map is its cost in Go map lookups, and
// x-faster-than-badger how many fit in one Badger read.
func BenchmarkChoose(b *testing.B) {
	for _, source := range []lookup.Source{lookup.Measured, lookup.Predicted} {
		b.Run(source.String(), func(b *testing.B) {
			choose := chooses(warmSite(b, openTuner(b, b.TempDir()), source))
			ns := timeJobs(b, choose, mapLookups(), badgerReads(b))
			b.ReportMetric(ns[0]/ns[1], "x-map")
			b.ReportMetric(ns[2]/ns[0], "x-faster-than-badger")
			allocsOf(b, choose)
		})
	}
}

// BenchmarkChooseFor is a warm ChooseFor with an own size and arguments, of which three matter.
func BenchmarkChooseFor(b *testing.B) {
	site := prepareSite(b, openTuner(b, b.TempDir()), gpu, smear)
	args := smearArgs(1920, 5, 0)
	choose := job{benchBatch, func() {
		sum := 0
		for i := range benchBatch {
			width, height := benchExtents(i)
			args[len(args)-1] = float64(i)
			sum += int(site.ChooseFor(tune.Launch{Dataset: tune.Grid(width, height), Args: args, HasOwn: true}).Source())
		}
		sink.Add(int64(sum))
	}}
	choose.run()
	ns := timeJobs(b, choose, mapLookups())
	b.ReportMetric(ns[0]/ns[1], "x-map")
	allocsOf(b, choose)
}

// BenchmarkContendedChoose is Choose while every other core chooses too, and
// timings of the same datasets are recorded and flushed. x-warm is its cost
// over that on a site that is left alone.
func BenchmarkContendedChoose(b *testing.B) {
	tuner := openTuner(b, b.TempDir())
	busy, calm := warmSite(b, tuner, lookup.Measured), warmSite(b, openTuner(b, b.TempDir()), lookup.Measured)
	var stop atomic.Bool
	var others sync.WaitGroup
	for range runtime.GOMAXPROCS(0) - 1 {
		others.Go(func() {
			for choose := chooses(busy); !stop.Load(); runtime.Gosched() {
				choose.run()
			}
		})
	}
	others.Go(func() {
		for i := 0; !stop.Load(); i++ {
			launch(busy, tune.Grid(benchExtents(i)), 100, func(size tune.Size) time.Duration { return max(oddWinner[size], 100) })
			if err := tuner.Flush(); err != nil {
				b.Error(err)
			}
		}
	})
	ns := timeJobs(b, chooses(busy), chooses(calm))
	stop.Store(true)
	others.Wait()
	b.ReportMetric(ns[0]/ns[1], "x-warm")
	b.ReportMetric(float64(tuner.Counters().Written), "records-written")
}

// BenchmarkRecord is Record once a scenario has settled.
func BenchmarkRecord(b *testing.B) {
	site := prepareSite(b, openTuner(b, b.TempDir()), gpu, brighten)
	launch(site, fullHD, 2000, bowl(tune.Size{32, 8}))
	choice := site.Best(fullHD)
	record := job{256, func() {
		for i := range 256 {
			site.Record(choice, time.Duration(100_000+i*7919%1000), nil)
		}
	}}
	ns := timeJobs(b, record, mapLookups())
	b.ReportMetric(ns[0]/ns[1], "map-lookups")
	allocsOf(b, record)
}

// BenchmarkNewDataset is the first answer for a dataset that a site has not seen.
func BenchmarkNewDataset(b *testing.B) {
	unpadded := brighten
	unpadded.Padded = false
	for _, c := range []struct {
		name   string
		kernel tune.Kernel
		source lookup.Source
	}{{"predicted", brighten, lookup.Predicted}, {"similar", brighten, lookup.Similar}, {"unpadded", unpadded, lookup.Predicted}} {
		b.Run(c.name, func(b *testing.B) {
			tuner := openTuner(b, b.TempDir())
			if c.source == lookup.Similar {
				warmSite(b, tuner, lookup.Measured)
			}
			site, next := prepareSite(b, tuner, gpu, c.kernel), 0
			ns := timeJobs(b, job{64, func() {
				for range 64 {
					if next++; site.Choose(tune.Grid(600+next%3000, 1100+next/3000)).Source() != c.source {
						b.Fatal("the answer has another source")
					}
				}
			}}, mapLookups())
			b.ReportMetric(ns[0]/ns[1], "map-lookups")
		})
	}
}

// BenchmarkColdStart is Open, Prepare, a first answer and Close with 100,000
// scenarios stored. x-1000 is its cost over that with 1,000.
func BenchmarkColdStart(b *testing.B) {
	for name, kernelsFor := range map[string]func(scenarios int) int{
		"one-kernel": func(int) int { return 1 }, "ten-datasets-a-kernel": func(scenarios int) int { return scenarios / 10 },
	} {
		b.Run(name, func(b *testing.B) {
			large, small := storedScenarios(b, 100_000, kernelsFor), storedScenarios(b, 1000, kernelsFor)
			start := func(dir string) (*lookup.Tuner, *lookup.Site) {
				tuner, err := lookup.Open(dir, lookup.WithMode(lookup.Learn))
				must(b, err)
				site := prepareSite(b, tuner, gpu, brighten)
				expectChoice(b, site.Choose(tune.Grid(1005, 1000)), lookup.Measured, tune.Size{8, 8})
				return tuner, site
			}
			cycle := func(dir string) job { return job{1, func() { tuner, _ := start(dir); must(b, tuner.Close()) }} }
			ns := timeJobs(b, cycle(large), cycle(small))
			b.ReportMetric(ns[0]/ns[1], "x-1000")

			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			tuner, _ := start(large)
			runtime.ReadMemStats(&after)
			must(b, tuner.Close())
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6, "MB-allocated")
		})
	}
}

func storedScenarios(b *testing.B, scenarios int, kernelsFor func(int) int) (dir string) {
	dir, kernels := b.TempDir(), kernelsFor(scenarios)
	var results []tune.Result
	for i := range scenarios {
		kernel := brighten
		if i%kernels > 0 {
			kernel.Name = fmt.Sprint("kernel", i%kernels)
		}
		results = append(results, oddWinner.result(gpu, kernel, tune.Grid(1000+i/kernels, 1000)))
	}
	tuner := openTuner(b, dir)
	importResults(b, tuner, results...)
	must(b, tuner.DB().Fold(b.Context()))
	must(b, tuner.Close())
	return dir
}
