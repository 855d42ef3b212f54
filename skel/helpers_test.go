package skel

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if os.Getenv("POCL_DEVICES") == "" {
		os.Setenv("POCL_DEVICES", "basic pthread pthread")
	}
	// PoCL lists its device of one thread first, and only the choice of a device needs that.
	if device, err := opencl.Select(""); err == nil && device.Describe().Type == "cpu" && os.Getenv("TUNEDB_TEST_DEVICE") == "" {
		os.Setenv("TUNEDB_TEST_DEVICE", strconv.Itoa(len(must(opencl.Devices()))-1))
	}
	dir := must(os.MkdirTemp("", "skel"))
	defer os.RemoveAll(dir)
	os.Setenv("TUNEDB_DIR", dir)
	for name, value := range map[string]string{"rapid.checks": "40", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func ok(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func newTuner(tb testing.TB, dir string, mode lookup.Mode) *lookup.Tuner {
	tuner, err := lookup.Open(dir, lookup.WithMode(mode))
	ok(tb, err)
	tb.Cleanup(func() { ok(tb, tuner.Close()) })
	return tuner
}

// openWith fills in the test device, and a frozen tuner, which compiles least.
func openWith(tb testing.TB, o Options) *Runtime {
	tb.Helper()
	if o.Devices == nil {
		o.Devices = []*opencl.Device{cltest.Device(tb)}
	}
	if o.Tuner == nil {
		o.Tuner = newTuner(tb, tb.TempDir(), lookup.Frozen)
	}
	rt, err := Open(o)
	ok(tb, err)
	tb.Cleanup(func() { ok(tb, rt.Close()) })
	return rt
}

func open(tb testing.TB) *Runtime { return openWith(tb, Options{}) }

func twoDevices(tb testing.TB) []*opencl.Device {
	first := cltest.Device(tb)
	for _, other := range slices.Backward(must(opencl.Devices())) {
		if other.Handle() != first.Handle() {
			return []*opencl.Device{first, other}
		}
	}
	tb.Skip("there is only one OpenCL device; PoCL gives two with POCL_DEVICES")
	return nil
}

// restrict leaves the tuner only the given configurations.
func restrict(rt *Runtime, configs ...gen.Config) *Runtime {
	for _, device := range rt.devices {
		device.Candidates = func(*gen.Spec, tune.Device) []gen.Config { return configs }
	}
	return rt
}

// everywhere runs a property on two devices, and on one under each form
// of the kernel that spec has on a CPU or on a GPU.
func everywhere(t *testing.T, spec gen.Spec, property func(*rapid.T, *Runtime)) {
	check := func(t *testing.T, rt *Runtime) { rapid.Check(t, func(t *rapid.T) { property(t, rt) }) }
	t.Run("two devices", func(t *testing.T) {
		check(t, openWith(t, Options{Devices: twoDevices(t), Speeds: []float64{2, 1}}))
	})
	device := cltest.Device(t).Describe()
	configs := spec.Candidates(device)
	if device.Type == "cpu" {
		gpu := device
		gpu.Type, gpu.Vendor = "gpu", "NVIDIA"
		// Compiling takes most of the time, so one of each kind has to do.
		seen := map[[5]int]bool{}
		configs = slices.DeleteFunc(append(configs, spec.Candidates(gpu)...), func(c gen.Config) bool {
			kind := [5]int{min(c.LocalX, 2), min(c.Vector, 2), min(c.Items, 2), int(c.Staging)}
			if c.LookBack {
				kind[4] = 1
			}
			defer func() { seen[kind] = true }()
			return seen[kind]
		})
	}
	for _, c := range configs {
		if device.Type == "cpu" && spec.Kind == gen.ZipReduce {
			c.Items = min(c.Items, 8) // PoCL takes three times as long to compile 16
		}
		t.Run(spec.Params(c).String(), func(t *testing.T) { check(t, restrict(open(t), c)) })
	}
}

func inputOf[T Scalar]() gen.Input { return gen.Input{Type: typeOf[T]()} }

// drawExtent favours what breaks kernels: nothing, one, primes, and sizes at
// and beside a multiple of a tile.
func drawExtent(t *rapid.T, name string, limit int) int {
	near := rapid.Custom(func(t *rapid.T) int {
		return rapid.IntRange(1, 3).Draw(t, "tiles")<<rapid.IntRange(2, 16).Draw(t, "shift") + rapid.IntRange(-1, 1).Draw(t, "off")
	})
	extent := rapid.OneOf(rapid.SampledFrom([]int{0, 1, 2, 7, 61, 257, 10007, 65537}), near, near, rapid.IntRange(0, limit)).Draw(t, name)
	return extent % (limit + 1)
}

func drawShape(t *rapid.T, matrix bool, limit int) shape {
	if !matrix {
		return shape{rows: 1, columns: drawExtent(t, "length", limit)}
	}
	columns := drawExtent(t, "columns", min(limit, 1100))
	return shape{rows: drawExtent(t, "rows", min(limit/max(columns, 1), 300)), columns: columns, matrix: true}
}

func drawValues[T Scalar](t *rapid.T, n int) []T {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	values := make([]T, n)
	for i := range values {
		values[i] = T(random.Uint64())
	}
	return values
}

func drawDistribution(t *rapid.T, rt *Runtime) Distribution {
	return rapid.SampledFrom([]Distribution{Block(), Block(), Overlap(1), Overlap(40), Copy(), Single(0), Single(len(rt.devices) - 1)}).Draw(t, "distribution")
}

func drawContainer[T Scalar](t *rapid.T, rt *Runtime, s shape, values []T) Container[T] {
	var c Container[T] = NewVector(rt, values)
	if s.matrix {
		c = must(NewMatrix(rt, s.rows, s.columns, values))
	}
	ok(t, c.content().distribute(drawDistribution(t, rt)))
	return c
}

// drawDestination returns a zero container, one full of other values, or the input itself.
func drawDestination[T Scalar](t *rapid.T, rt *Runtime, s shape, input Container[T]) Container[T] {
	switch kind := rapid.IntRange(0, 2).Draw(t, "destination"); {
	case kind == 0 && input != nil:
		return input
	case kind == 1:
		return drawContainer(t, rt, s, drawValues[T](t, s.len()))
	case s.matrix:
		return &Matrix[T]{}
	}
	return &Vector[T]{}
}

func expect[T Scalar](t failer, c Container[T], want []T) {
	t.Helper()
	got, err := c.Values()
	ok(t, err)
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("element %d of %v is %v, want %v", i, fmt.Sprint(c.content().shape), got[i], want[i])
		}
	}
}
