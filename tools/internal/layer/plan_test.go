package layer

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var testGPU = tune.Device{
	Name: "NVIDIA H100 80GB HBM3", Vendor: "NVIDIA Corporation", Type: "gpu", Version: "OpenCL 3.0 CUDA",
	ComputeUnits: 132, MaxWorkGroupSize: 1024, MaxItemSizes: tune.Size{1024, 1024, 64},
}

// A replay is a program that launches one scenario, and obeys leases as the layer does.
type replay struct {
	tb     testing.TB
	dir    string
	kernel tune.Kernel
	launch tune.Launch
	timeOf func(tune.Size) time.Duration

	earlier, lastRun int
}

// run makes one run of some launches, and returns its time with the cost of timing.
func (r *replay) run(launches int) (total time.Duration) {
	tuner, err := lookup.Open(r.dir)
	if err != nil {
		r.tb.Fatal(err)
	}
	defer tuner.Close()
	tuned, err := tuner.Prepare(testGPU, r.kernel, lookup.InMode(lookup.Learn))
	if err != nil {
		r.tb.Fatal(err)
	}
	s := newPlanner(&site{device: testGPU}, tuned, permit{}, lookup.Learn).newScenario(r.launch)
	s.earlier, s.lastRun = r.earlier, r.lastRun
	l := lease{r.launch.Own, []order{{local: r.launch.Own}}}
	if r.earlier > 0 {
		l = s.plan(0, 0)
	}
	for launch := 1; launch <= launches; launch++ {
		if l.orders[0].after--; l.orders[0].after >= 0 {
			total += r.timeOf(l.local)
			continue
		}
		timing := sample{local: l.orders[0].local, time: r.timeOf(l.orders[0].local)}
		total += timing.time + timingCost
		s.addTiming(timing)
		l = s.plan(launch, 0)
	}
	r.earlier, r.lastRun = r.earlier+launches, launches
	return total
}

func newReplay(t *testing.T, index string, own tune.Size, timeOf func(tune.Size) time.Duration) *replay {
	source := "kernel void k(global float *a) { int x = get_global_id(0), y = get_global_id(1); a[" + index + "] *= 2; }"
	noise := rand.New(rand.NewPCG(1, 2))
	return &replay{
		tb: t, dir: t.TempDir(), kernel: tune.Kernel{Name: "k", Source: source, MaxWorkGroupSize: 256},
		launch: tune.Launch{Dataset: tune.Grid(2048, 2048), Own: own, HasOwn: true},
		timeOf: func(local tune.Size) time.Duration {
			return time.Duration(float64(timeOf(local)) * (1 + noise.Float64()/100))
		},
	}
}

// Every size but the program's own is slower by a tenth, which the model cannot know.
func TestNoRunLosesMuchWhereNothingIsToBeGained(t *testing.T) {
	own := tune.Size{32, 8}
	for _, elapsed := range []time.Duration{6 * time.Microsecond, 200 * time.Microsecond, 20 * time.Millisecond} {
		for _, launches := range []int{1, 20, 2000} {
			r := newReplay(t, "y * 2048 + x", own, func(local tune.Size) time.Duration {
				if local == own {
					return elapsed
				}
				return elapsed * 11 / 10
			})
			plain := time.Duration(launches) * elapsed
			for run := range 25 {
				if lost := r.run(launches) - plain; lost > max(plain*3/100, 100*time.Microsecond) {
					t.Errorf("run %d of %d launches of %v lost %v", run+1, launches, elapsed, lost)
				}
			}
		}
	}
}

// The kernel's first index is the row, so wide groups are slow, as the model expects.
func TestKernelLaunchedOnceGainsFromTheSecondRun(t *testing.T) {
	r := newReplay(t, "x * 2048 + y", tune.Size{256, 1}, func(local tune.Size) time.Duration {
		if local[1] < 4 {
			return 4 * time.Millisecond
		}
		return time.Millisecond
	})
	r.run(1)
	for run := 2; run <= 5; run++ {
		if elapsed := r.run(1); elapsed > 2*time.Millisecond {
			t.Errorf("run %d took %v", run, elapsed)
		}
	}
}

func TestSavingsCompareOnlyEqualWork(t *testing.T) {
	own, other := tune.Size{64}, tune.Size{128}
	s := &scenario{launch: tune.Launch{Own: own}, standing: other, counts: counts{100, 90}, timed: map[tune.Size]int{own: 1, other: 1}}
	s.samples = []sample{{own, 190, 1}, {other, 100, 2}}
	stored := map[tune.Size]time.Duration{own: 190, other: 100}
	if saved := s.saved(stored); saved != 0 {
		t.Errorf("launches with different arguments saved %v", saved)
	}
	s.samples = append(s.samples, sample{own, 110, 2})
	if saved := s.saved(stored); saved != 90*10 {
		t.Errorf("90 launches that are each 10 ns faster saved %v", saved)
	}
}
