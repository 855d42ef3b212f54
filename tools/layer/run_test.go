package layer

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/tools/internal/layer"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestProgramSeesNoDifference(t *testing.T) {
	for _, scenario := range []string{"queues", "errors", "gated", "threads", "forks", "closes", "transfers", "unseen_queue"} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			for _, command := range []string{"run -q --inject layers", "run -q --inject preload --mode search", "profile -q"} {
				if added := b.same(command, b.host, scenario); added != "" {
					t.Errorf("%s printed %q", command, added)
				}
			}
		})
	}
}

func TestSizeReachesTheDriver(t *testing.T) {
	for _, way := range layer.Injections {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			b.pin("bump", 61)
			if got := b.spied("run --inject "+way, "loop", "200"); !maps.Equal(got, map[string]int{"122 61": 200}) {
				t.Errorf("the driver saw %v", got)
			}
		})
	}
}

func TestKernelOfAReleasedProgramIsTuned(t *testing.T) {
	b := newBench(t)
	for _, way := range layer.Injections {
		nativetest.Contains(t, b.same("run --inject "+way, b.host, "dropped"), "tunedb: tuned k over 122")
	}
}

func TestSearchTriesSizesOnAProgramThatNeverWaits(t *testing.T) {
	b := newBench(t)
	seen, total := b.spied("run --mode search", "loop"), 0
	for launch, count := range seen {
		if total += count; !strings.HasPrefix(launch, "122 ") {
			t.Errorf("the global size changed: %s", launch)
		}
	}
	if len(seen) < 3 || total != 40 {
		t.Errorf("the driver saw %v, want 40 launches in at least three sizes", seen)
	}
}

func TestResultsAreStoredUnderTheKeysOfOtherCommands(t *testing.T) {
	b := newBench(t)
	summary := b.same("run", b.host, "loop")
	nativetest.Contains(t, summary, "tunedb: tuned bump over 122 on ", "40 launches", "gain")
	results := b.stored("bump")
	if len(results) != 1 || results[0].Device != cltest.Device(t).Describe() || results[0].Dataset != tune.Grid(122) {
		t.Fatalf("stored: %+v", results)
	}
	b.Write("bump.cl", results[0].Kernel.Source)
	nativetest.Contains(t, b.Run(b.tunedb, "query", "--json", "--kernel", "bump", "--source", "bump.cl", "--dataset", "122").Out, `"measured"`)
}

func TestFrozenAppliesAndWritesNothing(t *testing.T) {
	b := newBench(t, "TUNEDB_MODE=frozen")
	b.same("run", b.host, "loop")
	if _, err := os.Stat(b.DB); err == nil {
		t.Error("a frozen run made the database's directory")
	}
	b.pin("bump", 61)
	if got := b.spied("run", "loop"); !maps.Equal(got, map[string]int{"122 61": 40}) || b.timings("bump") > 0 {
		t.Errorf("the driver saw %v, and %d timings were stored", got, b.timings("bump"))
	}
}

func TestKernelsThatAreLeftAlone(t *testing.T) {
	type entry struct {
		verdict, reason string
		line            int
	}
	for _, c := range []struct {
		scenario, flags string
		want            map[string]entry
	}{
		{"sized", "--keep-sizes", map[string]entry{"bump": {"free", "the program gives its size", 0}}},
		{"shaped", "--kernel by_tile", map[string]entry{"by_lane": {"bound", "get_local_id", 2}, "by_tile": {"bound", "local", 3}}},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, "TUNEDB_MODE=search")
			g := b.gains(c.flags, b.host, c.scenario)
			if len(g.Tuned) > 0 || len(g.LeftAlone) != len(c.want) {
				t.Fatalf("got %+v, want only %v", g, c.want)
			}
			for _, got := range g.LeftAlone {
				want := c.want[got.Kernel]
				if got.Verdict.Verdict != want.verdict || !strings.Contains(got.Reason, want.reason) || got.Line != want.line || got.Launches != 40 || got.Share == 0 {
					t.Errorf("got %+v, want %+v", got, want)
				}
			}
		})
	}
}

func TestSizesThatTheProgramGives(t *testing.T) {
	b := newBench(t)
	b.pin("bump", 61)
	for flags, launch := range map[string]string{"": "122 61", "--keep-sizes": "122 2", "--keep-sizes --kernel bump": "122 61"} {
		if got := b.spied("run "+flags, "sized"); !maps.Equal(got, map[string]int{launch: 40}) {
			t.Errorf("with %q the driver saw %v", flags, got)
		}
	}
	nativetest.Contains(t, b.same("run --kernel bump,bmup", b.host, "sized"), "tuned bump", `no kernel named "bmup"`)
}

func TestOneKernelLaunchedInSeveralWays(t *testing.T) {
	b := newBench(t)
	b.pin("bump", 2)
	got := b.spied("run --mode frozen --keep-sizes", "grids", "300")
	if got["122 2"] != 300 || got["122 122"] != 300 || got["61 0"]+got["61 1"]+got["61 61"] != 300 {
		t.Errorf("the driver saw %v", got)
	}
}

func TestNewKernelsWithOldHandles(t *testing.T) {
	b := newBench(t)
	b.pin("k", 2)
	if got := b.spied("run --mode frozen", "reuse"); !maps.Equal(got, map[string]int{"122 2": 120, "122 0": 120}) {
		t.Errorf("the driver saw %v, want every second kernel tuned", got)
	}
}

func TestHeadersAreReadWhereTheProgramIs(t *testing.T) {
	for id, tuned := range map[string]int{"get_global_id": 1, "get_local_id": 0} {
		b := newBench(t)
		b.Write("inc/id.h", "#define ID get_global_id\n") // where tunedb itself runs
		b.Write("sub/inc/id.h", "#define ID "+id+"\n")
		if g := b.gains("", b.host, "include"); len(g.Tuned) != tuned {
			t.Errorf("with %s: %+v", id, g)
		}
	}
}

func TestRefusedSizeFallsBackAndIsRemembered(t *testing.T) {
	b := newBench(t, "SPY_REFUSE=61")
	b.pin("bump", 61)
	total := 0
	for _, count := range b.spied("run", "loop") {
		total += count
	}
	refused := slices.ContainsFunc(b.stored("bump")[0].Measurements, func(m tune.Measurement) bool {
		return m.Config == tune.Local(61) && m.Failure == tune.Refused
	})
	if total != 40 || !refused {
		t.Errorf("%d launches ran, and the database holds %+v", total, b.stored("bump")[0].Measurements)
	}
}

func TestProgramsOwnErrorsAreNotBlamedOnASize(t *testing.T) {
	b := newBench(t)
	b.pin("bump", 61)
	b.same("run", b.host, "errors")
	if stored := b.stored("bump"); len(stored) > 0 && len(stored[0].Measurements) > 0 {
		t.Errorf("stored: %+v", stored[0].Measurements)
	}
}

func TestEveryLaunchOfEveryThreadIsCounted(t *testing.T) {
	b := newBench(t)
	if g := b.gains("", b.host, "threads", "500"); len(g.Tuned) != 1 || g.Tuned[0].Launches != 4000 {
		t.Errorf("want 4000 launches: %+v", g)
	}
}

func TestUnlikeDevicesKeepTheirOwnResults(t *testing.T) {
	b := newBench(t, "POCL_DEVICES=pthread basic")
	if !strings.Contains(cltest.Device(t).Describe().Version, "PoCL") {
		t.Skip("only PoCL makes a second device on request")
	}
	g := b.gains("", b.host, "alternates")
	if len(g.Tuned) != 2 || g.Tuned[0].Device == g.Tuned[1].Device || g.Tuned[0].Launches != 20 || len(b.stored("bump")) != 2 {
		t.Errorf("want 20 launches on each of two devices: %+v", g)
	}
}

func TestSettledLaunchesAreSampled(t *testing.T) {
	b := newBench(t)
	b.pin("bump", 61)
	const launches = 50_000
	g := b.gains("", b.host, "loop", strconv.Itoa(launches))
	if timed := b.timings("bump"); g.Tuned[0].Launches != launches || timed == 0 || timed > launches/50 {
		t.Errorf("%d launches were counted and %d timed", g.Tuned[0].Launches, timed)
	}
}

// BenchmarkSettledLoop reports the time of a loop of small launches with the layer
// over that without, both in one process; see testdata/overhead.c.
func BenchmarkSettledLoop(b *testing.B) {
	for _, args := range []string{"1", "200", "200 events"} {
		b.Run("finish every "+args, func(b *testing.B) {
			bench := newBench(b)
			bench.pin("small", 128)
			program := append([]string{nativetest.C(b, "overhead", "-lOpenCL")}, strings.Fields(args)...)
			var launch, median, sums float64
			for b.Loop() {
				_, err := fmt.Sscanf(bench.Run(bench.under("run", program...)...).Out,
					"%f ns a launch, median ratio %f, ratio of sums %f", &launch, &median, &sums)
				must(b, err)
			}
			b.ReportMetric(launch, "ns/op")
			b.ReportMetric(median, "median-ratio")
			b.ReportMetric(sums, "ratio-of-sums")
		})
	}
}
