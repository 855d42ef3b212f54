package lookup_test

import (
	"slices"
	"testing"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// tileSite returns a learning site whose candidates have to be compiled, and those.
func tileSite(t *testing.T, count int, tile func(i int) int) (*lookup.Site, []tune.Config) {
	t.Helper()
	var configs []tune.Config
	for i := range count {
		configs = append(configs, tune.NewConfig(tune.Param{Name: "TILE", Value: tune.Int(tile(i))}))
	}
	return prepareSite(t, openTuner(t, t.TempDir()), tune.Device{Name: "GPU"}, tune.Kernel{Name: "k"}, lookup.Candidates(configs...)), configs
}

// A host that compiles in the background drops a trial until it is ready.
func TestATrialThatIsPutOffDoesNotHoldUpTheOthers(t *testing.T) {
	site, _ := tileSite(t, 6, func(i int) int { return 1 << i })
	dataset, neverReady := tune.Grid(4096), -1
	for range 200 {
		choice := site.Choose(dataset)
		if choice.Source() == lookup.Trial && (neverReady < 0 || neverReady == choice.Index()) {
			neverReady = choice.Index()
			choice, _ = site.Insist(dataset, site.Best(dataset).Config())
		}
		if choice.Index() == 0 {
			site.Record(choice, 300_000, nil)
		} else {
			site.Record(choice, 100_000, nil)
		}
	}
	if best := site.Best(dataset); best.Index() == 0 {
		t.Errorf("the answer is still the first candidate, while %d was put off", neverReady)
	}
}

func TestWhatHasRunElsewhereIsTriedWhileOthersCompile(t *testing.T) {
	site, configs := tileSite(t, 48, func(i int) int { return 16 * (i + 1) })
	const built = 5
	dataset := tune.Grid(4096)
	serve := func(calls int, ready ...int) {
		for range calls {
			choice := site.Choose(dataset)
			if !slices.Contains(ready, choice.Index()) {
				choice, _ = site.Insist(dataset, configs[0])
			}
			if choice.Index() == built {
				site.Record(choice, 100_000, nil)
			} else {
				site.Record(choice, 300_000, nil)
			}
		}
	}
	serve(1000, 0)
	elsewhere, _ := site.Insist(tune.Grid(64), configs[built])
	site.Record(elsewhere, 5000, nil)
	serve(30, 0, built)
	if best := site.Best(dataset); best.Index() != built {
		t.Errorf("the answer is candidate %d, though %d is faster and needs no compile", best.Index(), built)
	}
}
