package lookup_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// generated returns one of many kernels with the same name.
func generated(n int) tune.Kernel {
	return tune.Kernel{Name: "fused", Padded: true, Source: fmt.Sprintf("kernel void fused(global float *a) { a[get_global_id(0)] *= %d.5f; }", n)}
}

var line = tune.Grid(4096)

func importGenerated(tb testing.TB, tuner *lookup.Tuner, kernels int) {
	var results []tune.Result
	for n := range kernels {
		results = append(results, times{{32}: 1000, {64}: 2000}.result(gpu, generated(n), line))
	}
	importResults(tb, tuner, results...)
}

func TestSitesAmongManyKernelsOfOneNameFollowTheDatabase(t *testing.T) {
	dir := t.TempDir()
	tuner, other := openTuner(t, dir, lookup.WithMode(lookup.Frozen)), openTuner(t, dir)
	importGenerated(t, other, 200)
	stored, fresh := prepareSite(t, tuner, gpu, generated(7)), prepareSite(t, tuner, gpu, generated(999))
	byName := prepareSite(t, tuner, gpu, tune.Kernel{Name: "fused", Padded: true})
	expectChoice(t, stored.Best(line), lookup.Measured, tune.Size{32})

	timed := times{{128}: 500}.result(gpu, generated(999), line)
	must(t, errors.Join(other.DB().Append([]tune.Result{timed}), tuner.Refresh()))
	expectChoice(t, fresh.Best(line), lookup.Measured, tune.Size{128})
	expectChoice(t, byName.Best(line), lookup.Measured, tune.Size{128})

	sibling := gpu
	sibling.Driver = "590"
	expectChoice(t, prepareSite(t, tuner, sibling, generated(150)).Best(line), lookup.Similar, tune.Size{32})

	must(t, errors.Join(other.DB().Pin(tune.Scenario{Device: gpu, Kernel: tune.Kernel{Name: "fused"}}, tune.Local(16)), tuner.Refresh()))
	expectChoice(t, stored.Best(line), lookup.Pinned, tune.Size{16})

	_, err := other.DB().Forget(t.Context(), tunedb.Filter{})
	must(t, errors.Join(err, tuner.Refresh()))
	if source := stored.Best(line).Source(); source != lookup.Predicted {
		t.Errorf("after all is forgotten the answer is %v", source)
	}
}

// A count of allocations stands for the work, since a busy machine cannot change it.
func TestPrepareAndRefreshDoNoMoreWorkAmongMoreKernelsOfOneName(t *testing.T) {
	work := func(kernels int) float64 {
		tuner := openTuner(t, t.TempDir(), lookup.WithMode(lookup.Frozen))
		importGenerated(t, tuner, kernels)
		var sites []*lookup.Site
		prepare := func() { sites = append(sites, prepareSite(t, tuner, gpu, generated(len(sites)))) }
		for range kernels / 2 {
			prepare()
		}
		return testing.AllocsPerRun(10, func() {
			prepare()
			must(t, tuner.Refresh())
		})
	}
	if few, many := work(100), work(1000); many > 1.5*few {
		t.Errorf("%.0f allocations among 100 kernels, and %.0f among 1,000", few, many)
	}
}

// BenchmarkOneName has a host generate kernels of one name, launch each once and
// keep it. It then reports the median cost of a further Prepare, of a flush with
// the Refresh that the pipe adds, and of the first Prepare in a new tuner.
func BenchmarkOneName(b *testing.B) {
	for _, kernels := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(kernels), func(b *testing.B) {
			dir, steps := b.TempDir(), stopwatch{}
			tuner := openTuner(b, dir)
			var sites []*lookup.Site
			generate := func() { sites = append(sites, prepareSite(b, tuner, gpu, generated(len(sites)))) }
			use := func() { launch(sites[len(sites)-1], line, 1, func(tune.Size) time.Duration { return 1000 }) }
			for range kernels {
				generate()
				use()
			}
			must(b, tuner.Refresh())
			for b.Loop() {
				steps.time("prepare-us", generate)
				use()
				steps.time("flush-us", func() { must(b, tuner.Refresh()) })
				fresh := openTuner(b, dir)
				steps.time("first-prepare-us", func() { prepareSite(b, fresh, gpu, generated(0)) })
				must(b, fresh.Close())
			}
			steps.report(b)
		})
	}
}
