package lookup_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func storedFailures(t *testing.T, tuner *lookup.Tuner) (failures int) {
	must(t, tuner.Flush())
	for result, err := range tuner.DB().All() {
		must(t, err)
		for _, m := range result.Measurements {
			if m.Failure != "" {
				failures++
			}
		}
	}
	return failures
}

func TestAnOutagePassesInEveryMode(t *testing.T) {
	timeOf, other := bowl(tune.Size{16, 8}), tune.Grid(1024, 1024)
	for _, mode := range []lookup.Mode{lookup.Frozen, lookup.Learn, lookup.Search} {
		for _, length := range []int{1, 3, 40, 500} {
			tuner := openTuner(t, t.TempDir())
			launch(prepareSite(t, tuner, gpu, brighten), fullHD, 300, timeOf)
			site := prepareSite(t, tuner, gpu, brighten, lookup.InMode(mode))
			winner := site.Best(fullHD)
			site.Record(winner, 0, tune.Refused)
			for range length - 1 {
				site.Record(site.Choose(fullHD), 0, tune.Refused)
			}
			during := storedFailures(t, tuner)
			must(t, tuner.Refresh())
			launch(site, fullHD, 4, timeOf)
			if after := storedFailures(t, tuner); during+after > 0 || timeOf(site.Best(fullHD).Local()) > timeOf(winner.Local()) || timeOf(site.Best(other).Local()) > 110_000 {
				t.Errorf("%s, %d failures: %d and then %d are stored; %v became %v, and %v elsewhere",
					mode, length, during, after, winner.Config(), site.Best(fullHD).Config(), site.Best(other).Config())
			}
		}
	}
}

func TestAStoredBanEndsOnceTheSizeWorks(t *testing.T) {
	timeOf, best := bowl(tune.Size{16, 8}), tune.Local(16, 8)
	for _, perProcess := range []int{2, 40} {
		tuner := openTuner(t, t.TempDir())
		must(t, tuner.DB().Append([]tune.Result{{Scenario: tune.Scenario{Device: gpu, Kernel: brighten, Dataset: fullHD}, Measurements: []tune.Measurement{
			{Config: best, Samples: []time.Duration{100_000, 100_000, 100_000}, Count: 500, Failure: tune.Failed},
			{Config: tune.Local(256, 1), Samples: []time.Duration{200_000, 200_000, 200_000}, Count: 3000},
		}}}))
		ask := func() lookup.Choice {
			return prepareSite(t, tuner, gpu, brighten, lookup.InMode(lookup.Frozen)).Best(fullHD)
		}
		expectChoice(t, ask(), lookup.Measured, tune.Size{256, 1})
		for range 40 / perProcess {
			launch(prepareSite(t, tuner, gpu, brighten), fullHD, perProcess, timeOf)
			must(t, tuner.Flush())
		}
		expectChoice(t, ask(), lookup.Measured, tune.Size{16, 8})
	}
}

func TestShortProcessesLearnTogether(t *testing.T) {
	timeOf := bowl(tune.Size{8, 32})
	for _, c := range []struct {
		launches int
		compile  time.Duration
	}{{1, 0}, {2, 0}, {1, 100 * time.Millisecond}} {
		dir := t.TempDir()
		var first, last lookup.Choice
		for run := range 30 {
			tuner := openTuner(t, dir)
			site := prepareSite(t, tuner, gpu, brighten, lookup.SwitchCost(c.compile))
			if run == 0 {
				first = site.Best(fullHD)
			}
			launch(site, fullHD, c.launches, timeOf)
			last = site.Best(fullHD)
			must(t, tuner.Close())
		}
		if timeOf(first.Local()) < 125_000 || timeOf(last.Local()) > 110_000 {
			t.Errorf("%+v: %v became %v", c, first.Config(), last.Config())
		}
	}
}

func TestOwnTimingsOutvoteAnImport(t *testing.T) {
	own := times{{64, 4}: 3000, {32, 8}: 2500, {16, 16}: 1300}
	candidates := lookup.Candidates(tune.Local(64, 4), tune.Local(32, 8), tune.Local(16, 16))
	for _, scale := range []time.Duration{1, 10} {
		tuner := openTuner(t, t.TempDir())
		importResults(t, tuner, times{{64, 4}: 1000 * scale, {32, 8}: 1100 * scale, {16, 16}: 1200 * scale}.result(gpu, brighten, fullHD))
		site := prepareSite(t, tuner, gpu, brighten, candidates)
		launch(site, fullHD, 300, func(size tune.Size) time.Duration { return own[size] })
		expectChoice(t, site.Best(fullHD), lookup.Measured, tune.Size{16, 16})
		expectChoice(t, prepareSite(t, tuner, gpu, brighten, lookup.InMode(lookup.Frozen)).Best(fullHD), lookup.Measured, tune.Size{16, 16})
	}
}

func TestVaryingWorkOnRecordedKernels(t *testing.T) {
	s := readSweep(t, "h100")
	var random *rand.Rand
	for name, c := range map[string]struct {
		work func(launch int) float64
		tick time.Duration
	}{
		"light and heavy in turn": {func(i int) float64 { return float64(1 + i%2*4) }, 1},
		"graph searches":          {func(i int) float64 { return 1 + 50*math.Exp(-math.Pow(float64(i%23-11)/3, 2)) }, 1},
		"a 1 us timer":            {func(int) float64 { return 1 }, time.Microsecond},
		"a contended device":      {func(int) float64 { return max(1, 10*random.Float64()-6) }, 1},
		"tenfold random work":     {func(int) float64 { return math.Pow(10, random.Float64()) }, 1},
	} {
		random = rand.New(rand.NewPCG(1, 1))
		var right, wrong []float64
		for _, r := range s.recordings {
			for _, source := range []string{r.kernel, "scale_colmajor"} {
				if r.dataset != fullHD {
					break
				}
				tuner := openTuner(t, t.TempDir())
				site := s.site(t, tuner, r, source, lookup.Learn)
				first := r.median(site.Best(fullHD).Index())
				var spent, frozen float64
				for i := range 500 {
					choice, work := site.Choose(fullHD), c.work(i)
					elapsed := time.Duration(work * float64(r.draw(random, choice.Index())))
					site.Record(choice, (elapsed + time.Duration(random.Int64N(int64(c.tick)))).Truncate(c.tick), nil)
					spent, frozen = spent+work*r.median(choice.Index()), frozen+work*first
				}
				if first < 1.02*r.best() {
					right = append(right, spent/frozen)
				} else if first > 1.5*r.best() {
					wrong = append(wrong, spent/frozen)
				}
				if stored := s.site(t, tuner, r, source, lookup.Frozen).Best(fullHD); stored.Config() != site.Best(fullHD).Config() {
					t.Errorf("%s, %s: the host answers %v, and the database %v", name, r.kernel, site.Best(fullHD).Config(), stored.Config())
				}
				must(t, tuner.Close())
			}
		}
		t.Logf("%s: %.3f of frozen's time on %d right predictions, %.2f on %d wrong ones", name, geometricMean(right), len(right), geometricMean(wrong), len(wrong))
		if !(geometricMean(right) <= 1.01 && geometricMean(wrong) < 0.8) {
			t.Fail()
		}
	}
}

func TestAServiceSharesWhatItLearnsBetweenShapes(t *testing.T) {
	for _, compile := range []time.Duration{0, 370 * time.Millisecond} {
		var ratios []float64
		for _, kernel := range []string{"matmul", "rms_norm"} {
			shapes, random := readShapes(t, kernel), rand.New(rand.NewPCG(1, 1))
			site := prepareSite(t, openTuner(t, t.TempDir()), gpu, tune.Kernel{Name: kernel}, lookup.Candidates(shapes[0].configs...), lookup.SwitchCost(compile))
			spent, least, compiled := map[*recording]float64{}, map[*recording]float64{}, map[int]bool{}
			for range 5000 {
				r := shapes[random.IntN(len(shapes))]
				choice := site.Choose(r.dataset)
				if compiled[choice.Index()] = true; len(r.samples[choice.Index()]) == 0 {
					site.Record(choice, 0, tune.Compile)
					continue
				}
				site.Record(choice, r.draw(random, choice.Index()), nil)
				spent[r], least[r] = spent[r]+r.median(choice.Index()), least[r]+r.best()
			}
			for r := range spent {
				ratios = append(ratios, least[r]/spent[r])
			}
			if 3*len(compiled) > 2*len(shapes[0].configs) {
				t.Errorf("%s: %d of %d configurations were compiled", kernel, len(compiled), len(shapes[0].configs))
			}
		}
		if t.Logf("with compiles of %v: %.1f%% of the best", compile, 100*geometricMean(ratios)); geometricMean(ratios) < 0.93 {
			t.Fail()
		}
	}
}

func TestAddingAConfigurationKeepsTheOthersTimings(t *testing.T) {
	tuner, kernel := openTuner(t, t.TempDir()), tune.Kernel{Name: "tiled"}
	run := func(tiles ...int) (*lookup.Site, map[int]int) {
		var configs []tune.Config
		for _, tile := range tiles {
			configs = append(configs, configOf(t, fmt.Sprintf(`{"tile":%d}`, tile)))
		}
		site, launches := prepareSite(t, tuner, gpu, kernel, lookup.Candidates(configs...)), map[int]int{}
		for range 400 {
			choice := site.Choose(fullHD)
			launches[tiles[choice.Index()]]++
			site.Record(choice, time.Duration(100_000+1_000_000/tiles[choice.Index()]), nil)
		}
		return site, launches
	}
	run(4, 8, 16)
	site, launches := run(64, 4, 8, 16)
	if best := site.Best(fullHD); best.Index() != 0 || launches[4]+launches[8] > 0 {
		t.Errorf("the answer is %v, after the launches %v", best.Config(), launches)
	}
}
