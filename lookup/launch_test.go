package lookup_test

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var smear = tune.Kernel{Name: "smear", Padded: true, MaxWorkGroupSize: 256, Source: `
kernel void smear(global const float *src, global float *dst, int width, int height, int every, int radius, int frame) {
	int col = get_global_id(0), row = get_global_id(1);
	if (col >= width || row >= height) return;
	float sum = frame;
	for (int i = -radius; i <= radius; i++) sum += src[row * width + col * every + i + frame % 2];
	dst[row * width + col] = sum;
}`}

func smearArgs(width, radius, frame float64) []float64 {
	return []float64{math.NaN(), math.NaN(), width, 1080, 1, radius, frame}
}

func smearing(radius, frame float64) tune.Launch {
	return tune.Launch{Dataset: fullHD, Args: smearArgs(1920, radius, frame)}
}

func timeSize(tb testing.TB, site *lookup.Site, launch tune.Launch, size tune.Size, elapsed time.Duration) {
	tb.Helper()
	choice, legal := site.InsistFor(launch, tune.Local(size.Slice()...))
	if !legal {
		tb.Fatalf("%v is no candidate", size)
	}
	for range 6 {
		site.Record(choice, elapsed, nil)
	}
}

func TestOnlyArgumentsThatMatterSeparateScenarios(t *testing.T) {
	dir := t.TempDir()
	tuner := openTuner(t, dir)
	site := prepareSite(t, tuner, gpu, smear)
	narrow, wide := tune.Size{8, 8}, tune.Size{128, 2}
	timeSize(t, site, smearing(200, 1), narrow, 100*time.Microsecond)
	timeSize(t, site, smearing(210, 2), wide, 150*time.Microsecond)
	timeSize(t, site, smearing(20_000, 3), wide, 10*time.Millisecond)
	timeSize(t, site, smearing(20_000, 4), narrow, 15*time.Millisecond)
	timeSize(t, site, smearing(20_000, 4), narrow, 15*time.Millisecond)
	must(t, tuner.Flush())
	for _, site := range []*lookup.Site{site, prepareSite(t, openTuner(t, dir), gpu, smear)} {
		expectChoice(t, site.BestFor(smearing(250, 70_000)), lookup.Measured, narrow)
		expectChoice(t, site.BestFor(smearing(19_000, 0)), lookup.Measured, wide)
		expectChoice(t, site.Best(fullHD), lookup.Measured, wide)
		if got := site.BestFor(smearing(3, 1)).Source(); got != lookup.Similar {
			t.Errorf("a new radius is %v", got)
		}
	}
	// The width is a pitch that the grid explains.
	if got := site.BestFor(smearing(200, 9)).Dataset().Args(); !maps.Equal(got, map[string]float64{"every": 1, "radius": 128}) {
		t.Errorf("the scenario has the arguments %v", got)
	}
}

func TestWhatWasStoredWithoutArgumentsServesLaunchesWithThem(t *testing.T) {
	tuner := openTuner(t, t.TempDir())
	winner := tune.Size{12, 8}
	importResults(t, tuner, times{winner: 1000, {32, 8}: 2000}.result(gpu, smear, fullHD))
	site := prepareSite(t, tuner, gpu, smear)
	choice := site.ChooseFor(smearing(20_000, 0))
	expectChoice(t, choice, lookup.Measured, winner)
	site.Record(choice, time.Second, nil)
	if got := site.BestFor(smearing(20_000, 0)); got.Time() != time.Second {
		t.Errorf("timings of an unknown radius were ranked with this one's: %v takes %v", got.Local(), got.Time())
	}
}

func TestTheHostsOwnSize(t *testing.T) {
	own := func(size tune.Size) tune.Launch { return tune.Launch{Dataset: fullHD, Own: size, HasOwn: true} }
	frozen := lookup.InMode(lookup.Frozen)
	site := prepareSite(t, openTuner(t, t.TempDir()), gpu, brighten, frozen)
	t.Run("stays where little is to be gained", func(t *testing.T) {
		ranking := site.Explain(fullHD).Ranking
		second, _ := ranking[1].Config.Local()
		expectChoice(t, site.ChooseFor(own(second)), lookup.Predicted, second)
	})
	t.Run("is left where it is clearly slow or not legal", func(t *testing.T) {
		for _, size := range []tune.Size{{1, 32}, {64, 16}, {-3, 1}} {
			expectChoice(t, site.ChooseFor(own(size)), lookup.Predicted, site.Best(fullHD).Local())
		}
	})
	t.Run("is a candidate beside the host's list", func(t *testing.T) {
		listed := prepareSite(t, openTuner(t, t.TempDir()), gpu, brighten, frozen, lookup.Candidates(tune.Local(1, 16), tune.Local(2, 8)))
		for _, size := range []tune.Size{{}, {40, 6}} {
			got := listed.ChooseFor(own(size))
			if expectChoice(t, got, lookup.Predicted, size); got.Index() != -1 {
				t.Errorf("its index is %d", got.Index())
			}
		}
		if got := listed.Best(fullHD); got.Index() < 0 {
			t.Errorf("a launch with no own size got %v", got.Local())
		}
	})
}

func TestExplainTellsOfArguments(t *testing.T) {
	site := prepareSite(t, openTuner(t, t.TempDir()), gpu, smear)
	launch := smearing(9, 0)
	launch.Args[4] = math.NaN()
	var known, guessed, matter []string
	for _, a := range site.ExplainFor(launch).Arguments {
		for list, holds := range map[*[]string]bool{&known: a.Given, &guessed: a.Guessed, &matter: a.Strides || a.Work} {
			if holds {
				*list = append(*list, a.Name)
			}
		}
	}
	if !slices.Equal(known, []string{"width", "height", "radius", "frame"}) || !slices.Equal(guessed, []string{"every"}) ||
		!slices.Equal(matter, []string{"width", "every", "radius"}) {
		t.Errorf("known %v, guessed %v, matter %v", known, guessed, matter)
	}
}

func TestWarmChooseForDoesNotAllocate(t *testing.T) {
	site := prepareSite(t, openTuner(t, t.TempDir()), gpu, smear, lookup.InMode(lookup.Frozen))
	launch := smearing(9, 0)
	site.ChooseFor(launch)
	if allocs := testing.AllocsPerRun(100, func() { launch.Args[6]++; site.ChooseFor(launch) }); allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}
