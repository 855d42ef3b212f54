package profile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/profile"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const scale = "kernel void scale(global float *x) { x[get_global_id(0)] *= 2; }"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTuner(t *testing.T) *lookup.Tuner {
	tuner, err := lookup.Open(t.TempDir(), lookup.WithMode(lookup.Learn))
	must(t, err)
	t.Cleanup(func() { must(t, tuner.Close()) })
	return tuner
}

func TestWatch(t *testing.T) {
	queue, seenBefore := cltest.Queue(t), 0
	queue.Context().Observe(func(opencl.Activity) { seenBefore++ })
	buffer := cltest.Buffer(t, queue, make([]float32, 122))
	p := profile.New()
	stop := p.Watch(queue.Context(), openTuner(t))
	kernel := cltest.Kernel(t, queue, scale, "", "scale")
	must(t, kernel.SetArgs(buffer))
	launch := opencl.Range{Global: tune.Size{122}, Local: tune.Size{2}}
	cltest.Read(t, queue, buffer)
	for range 600 {
		must(t, queue.Enqueue(kernel, launch))
	}
	stop()
	must(t, queue.Enqueue(kernel, launch))
	report, err := p.Close()
	must(t, err)

	if len(report.Rows) != 3 || seenBefore != 603 {
		t.Fatalf("the earlier observer saw %d calls of 603; rows: %+v", seenBefore, report.Rows)
	}
	build, read, launches := report.Rows[0], report.Rows[1], report.Rows[2]
	if build.Kind != profile.Build || build.Total <= 0 || read.Name != "read buffer" || read.Bytes != 488 {
		t.Errorf("got %+v and %+v", build, read)
	}
	if launches.Name != "scale" || launches.Count != 600 || launches.Min <= 0 || launches.Local != launch.Local ||
		launches.Ops.Loads != 1 || launches.Advice.Source != "predicted" {
		t.Errorf("got %+v", launches)
	}
}

func TestAdvice(t *testing.T) {
	tuner := openTuner(t)
	device := tune.Device{Name: "GPU", Type: "gpu", ComputeUnits: 100, MaxWorkGroupSize: 1024}
	kernel, grid := tune.Kernel{Name: "scale", Source: scale}, tune.Size{1 << 22}
	advice := func(local int) profile.Advice {
		r := profile.Record{Global: grid, Local: tune.Size{local}}
		profile.NewKernel(tuner, device, kernel).Describe(&r)
		return r.Advice
	}
	if got := advice(1); got.Source != "predicted" || got.Speedup < 2 || got.ChangesShape {
		t.Errorf("groups of one item on a GPU: %+v", got)
	}

	site, err := tuner.Prepare(device, kernel)
	must(t, err)
	for local, elapsed := range map[int]time.Duration{32: 30 * us, 128: 10 * us} {
		choice, _ := site.Insist(tune.Grid(grid[0]), tune.Local(local))
		for range 5 {
			site.Record(choice, elapsed, nil)
		}
	}
	if got, want := advice(32), (profile.Advice{Local: tune.Size{128}, Source: "measured", Speedup: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	for factor, safe := range map[string]bool{
		"get_group_id(0) * get_local_size(0) + get_local_id(0)": true,
		"get_local_id(0)":               false,
		"1; local float tile[16]":       false,
		"atomic_inc((global int *)x)":   false,
		"a_function_of_some_vendor(32)": false,
	} {
		kernel.Source = strings.Replace(scale, "2", factor, 1)
		if got := advice(1); (got != profile.Advice{}) != safe || got.ChangesShape {
			t.Errorf("%s: %+v", factor, got)
		}
	}
}

func TestClockNeverMovesCommandsBack(t *testing.T) {
	var clock profile.Clock
	var first, second, untimed profile.Record
	clock.Place(&first, 100, opencl.Times{Queued: 5000, Started: 5010, Ended: 5500})
	clock.Place(&second, 110, opencl.Times{Queued: 5400, Started: 5500, Ended: 5600}) // a slow enqueue
	if first.Start != 110 || first.End != 600 || second.Start != first.End || second.Duration() != 100 {
		t.Errorf("got %+v and %+v", first, second)
	}
	if clock.Place(&untimed, 700, opencl.Times{}) || untimed.Start != 700 || untimed.Duration() != 0 {
		t.Errorf("got %+v", untimed)
	}
}
