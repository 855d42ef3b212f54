package lookup_test

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func openBadger(tb testing.TB, o badger.Options) *badger.DB {
	tb.Helper()
	db, err := badger.Open(o.WithLogger(nil))
	must(tb, err)
	tb.Cleanup(func() { must(tb, db.Close()) })
	return db
}

func TestTunersKeepEverythingInTheHostsBadger(t *testing.T) {
	unused := t.TempDir()
	t.Setenv("TUNEDB_DIR", unused)
	db := openBadger(t, badger.DefaultOptions("").WithInMemory(true))
	learner, reader := openTuner(t, "", lookup.WithBadger(db)), openTuner(t, "", lookup.WithBadger(db), lookup.WithMisses())
	frozen := prepareSite(t, reader, gpu, brighten, lookup.InMode(lookup.Frozen))

	site := prepareSite(t, learner, gpu, brighten, lookup.InMode(lookup.Search))
	launch(site, fullHD, 300, bowl(tune.Size{64, 4}))
	learnt := site.Best(fullHD).Local()
	must(t, errors.Join(learner.Close(), reader.Refresh()))
	expectChoice(t, frozen.Best(fullHD), lookup.Measured, learnt)

	frozen.Choose(tune.Grid(640, 480))
	must(t, reader.DB().Pin(tune.Scenario{Device: gpu, Kernel: brighten, Dataset: fullHD}, tune.Local(8, 8)))
	must(t, reader.Refresh())
	expectChoice(t, frozen.Best(fullHD), lookup.Pinned, tune.Size{8, 8})
	misses, err := reader.DB().Misses()
	must(t, errors.Join(err, reader.Close()))
	if files, _ := os.ReadDir(unused); len(misses) != 1 || len(files) > 0 || db.IsClosed() {
		t.Errorf("misses %v, files %v, and Badger closed: %v", misses, files, db.IsClosed())
	}
	if _, err := lookup.Open("", lookup.WithBadger(nil)); err == nil {
		t.Error("without a Badger, the tuner opens a directory")
	}
}

// BenchmarkEngines times what a host does on each engine, with ten datasets for
// each stored kernel. Badger has its default options, and is open already.
func BenchmarkEngines(b *testing.B) {
	for _, scenarios := range []int{1000, 100_000} {
		dir, badgerDir := b.TempDir(), b.TempDir()
		fillWithScenarios(b, dir, tunedb.Options{FoldOnClose: true}, scenarios)
		host := openBadger(b, badger.DefaultOptions(badgerDir))
		fillWithScenarios(b, "", tunedb.Options{Badger: host}, scenarios)
		must(b, host.Close())
		host = openBadger(b, badger.DefaultOptions(badgerDir))

		b.Run(fmt.Sprint("directory/", scenarios), func(b *testing.B) { benchmarkEngine(b, scenarios, dir) })
		b.Run(fmt.Sprint("badger/", scenarios), func(b *testing.B) { benchmarkEngine(b, scenarios, "", lookup.WithBadger(host)) })
	}
}

func storedScenario(n int) (tune.Kernel, tune.Dataset) {
	return tune.Kernel{Name: fmt.Sprint("kernel", n/10), Padded: true}, tune.Grid(64<<(n%10), 64)
}

func fillWithScenarios(b *testing.B, dir string, o tunedb.Options, scenarios int) {
	db, err := tunedb.Open(dir, o)
	must(b, err)
	_, err = db.Import("file", func(yield func(tune.Result, error) bool) {
		for n := range scenarios {
			kernel, dataset := storedScenario(n)
			if !yield(times{{32, 8}: 1000, {16, 16}: 1200}.result(gpu, kernel, dataset), nil) {
				return
			}
		}
	})
	must(b, errors.Join(err, db.Close()))
}

// benchmarkEngine reports the median of each step in the life of a host.
func benchmarkEngine(b *testing.B, scenarios int, dir string, options ...lookup.Option) {
	const warmCalls = 1000
	steps := stopwatch{}
	for n := 0; b.Loop(); n++ {
		kernel, dataset := storedScenario(n * 7919 % scenarios)
		var tuner *lookup.Tuner
		var site *lookup.Site
		steps.time("open-us", func() { tuner = openTuner(b, dir, options...) })
		steps.time("first-answer-us", func() {
			site = prepareSite(b, tuner, gpu, kernel)
			if choice := site.Best(dataset); choice.Source() != lookup.Measured {
				b.Fatal("the answer is ", choice.Source())
			}
		})
		steps.time("warm-ns", func() { // a thousand calls, so microseconds count as nanoseconds
			for range warmCalls {
				site.Best(dataset)
			}
		})
		launch(site, dataset, 100, func(tune.Size) time.Duration { return 1000 })
		steps.time("flush-us", func() { must(b, tuner.Flush()) })
		must(b, tuner.Close())
	}
	steps.report(b)
}

// A stopwatch times the steps of a benchmark, by the unit that each is reported in.
type stopwatch map[string][]time.Duration

func (s stopwatch) time(unit string, step func()) {
	start := time.Now()
	step()
	s[unit] = append(s[unit], time.Since(start))
}

// report gives each step's median in microseconds.
func (s stopwatch) report(b *testing.B) {
	for unit, elapsed := range s {
		b.ReportMetric(float64(tune.Median(elapsed))/float64(time.Microsecond), unit)
	}
}
