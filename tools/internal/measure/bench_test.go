package measure

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func sizes(extents ...int) (configs []tune.Config) {
	for _, extent := range extents {
		configs = append(configs, tune.Local(extent))
	}
	return configs
}

const (
	inOut  = "__kernel void k(__global const float *in, __global float *out) { int i = get_global_id(0), n = get_local_size(0); "
	reduce = `__kernel void k(__global const float *in, __global float *out, __local float *s) {
		int l = get_local_id(0);
		s[l] = in[get_global_id(0)];
		for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
			barrier(CLK_LOCAL_MEM_FENCE);
			if (l < step) s[l] = OP(s[l], s[l + step]);
		}
		if (l == 0) out[get_group_id(0)] = s[0];
	}`
)

func TestOutputsAreJudged(t *testing.T) {
	q := cltest.Queue(t)
	expected := filepath.Join(t.TempDir(), "expected.npy")
	writeNpy(t, expected, "<f8", "(4,)", []float64{0, 1, 2, 3})
	for _, c := range []struct {
		name, source string
		args         map[string]string
		grid         int
		padded       bool
		ref          Reference
		sizes        []int          // default 16 and 64; with no panel, all are the panel
		wrong        map[int]string // the cause, by size
		note, err    string
	}{
		{name: "in place", source: "__kernel void k(__global float *x) { x[get_global_id(0)] *= 2; }"},
		{name: "atomic sum", source: "__kernel void k(__global const int *x, __global int *sum) { atomic_add(sum, x[get_global_id(0)]); }",
			args: map[string]string{"sum": "zero:1"}},
		{name: "half written after a whole", source: inOut + "if (n < 64 || i < 96) out[i] = in[i]; }",
			wrong: map[int]string{64: "out[96] is not written"}},
		{name: "half written by most", source: inOut + "if (n < 32 || i % 2) out[i] = in[i]; }", sizes: []int{64, 32, 16},
			wrong: map[int]string{64: "not written", 32: "not written"}},
		{name: "rounding and NaN", source: inOut + "out[i] = i ? in[i] * (1 + 1e-7f * n) : NAN; }"},
		{name: "tolerance", source: inOut + "out[i] = in[i] * (1 + 1e-7f * n); }", ref: Reference{Tolerance: 1e-6},
			wrong: map[int]string{64: "out["}},
		{name: "NaN for a number", source: inOut + "out[i] = n == 64 && i == 7 ? NAN : in[i]; }", wrong: map[int]string{64: "out[7] is NaN"}},
		{name: "padded with no bounds check", source: inOut + "out[i] = 2; }", grid: 80, padded: true,
			wrong: map[int]string{64: "past the 80 elements of out"}},
		{name: "partial sums", source: "#define OP(a, b) a + b\n" + reduce, sizes: []int{16, 64, 24},
			args: map[string]string{"s": "local:local_x", "out": "zero:x/local_x"}, note: "for each work-group", wrong: map[int]string{24: "out"}},
		{name: "partial maxima", source: "#define OP max\n" + reduce, args: map[string]string{"s": "local:local_x"}, note: "for each work-group"},
		{name: "appended in any order", source: `__kernel void k(__global int *out, __global int *count) {
			out[atomic_inc(count)] = get_group_id(0) * get_local_size(0) + get_local_size(0) - get_local_id(0); }`,
			args: map[string]string{"count": "zero:1"}, note: "any order"},
		{name: "padding does harm", source: "__kernel void k(__global int *x) { atomic_inc(x + get_global_id(0) % 80); }", grid: 80, padded: true,
			wrong: map[int]string{64: "x[0]"}},
		{name: "no consensus", source: inOut + "out[i] = n; }", sizes: []int{16, 32, 64}, err: "no two of 16, 32, 64 agree"},
		{name: "a named reference", source: inOut + "out[i] = n; }", ref: Reference{Panel: sizes(64)}, wrong: map[int]string{16: "is 16, not 64"}},
		{name: "unchecked", source: inOut + "out[i] = n; }", ref: Reference{Unchecked: []string{"out"}}},
		{name: "unchecked input", source: inOut + "out[i] = n; }", ref: Reference{Unchecked: []string{"in"}}, err: `no buffer "in"`},
		{name: "a file", source: inOut + "out[i] = n == 2 ? i : 0; }", grid: 4, sizes: []int{4, 2},
			ref: Reference{Files: map[string]string{"out": expected}}, wrong: map[int]string{4: "is 0, not 1"}},
		{name: "another kernel", source: inOut + "out[i] = in[i] + n; }", wrong: map[int]string{16: "out[0]"},
			ref: Reference{Kernel: &Launch{Kernel: tune.Kernel{Name: "r", Source: `__kernel void r(__global float *out, __global float *in) {
				out[get_global_id(0)] = in[get_global_id(0)] + 64; }`}}}},
		{name: "a table left by an earlier size", source: `__kernel void k(__global const int *a, __global int *out) {
			__local int t[64]; int l = get_local_id(0); t[l] = a[l]; barrier(CLK_LOCAL_MEM_FENCE);
			out[get_global_id(0)] = t[get_global_id(0) % 64]; }`, sizes: []int{64, 16, 32}, wrong: map[int]string{16: "out", 32: "out"}},
		{name: "local memory taken for zero", source: `__kernel void k(__global float *out, __local float *s) {
			out[get_global_id(0)] = max(s[get_local_id(0)], 1.0f); }`, args: map[string]string{"s": "local:local_x"}, sizes: []int{16},
			err: "local memory that nothing wrote"},
		{name: "a whole number in a struct", source: `typedef struct { float x; int id; } item;
			__kernel void k(__global item *p) { p[get_global_id(0)] = (item){1, get_local_size(0)}; }`, wrong: map[int]string{64: "p[0] is 64, not 16"}},
		{name: "typedefs and structs", source: `typedef ushort count; typedef struct { float x, y, z; } point;
			__kernel void k(__global point *p, count n, float3 v) { p[get_global_id(0)].z += n * v.z; }`,
			args: map[string]string{"n": "x", "v": "1, 2, 1/3"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.sizes == nil {
				c.sizes = []int{16, 64}
			}
			if c.ref.Panel == nil {
				c.ref.Panel = sizes(c.sizes...)
			}
			l := Launch{Kernel: tune.Kernel{Name: "k", Source: c.source, Padded: c.padded}, Grid: tune.Size{cmp.Or(c.grid, 192)}, Args: c.args}
			bench, err := NewBench(q, l, tune.Config{})
			check(t, err)
			defer bench.Close()
			notes := ""
			bench.Note = func(text string) { notes += text }
			if _, err := bench.Calibrate(c.ref, func(tune.Config) {}); c.err != "" {
				wantError(t, err, c.err)
				return
			} else if err != nil {
				t.Fatal(err)
			}
			for _, size := range c.sizes {
				_, err := bench.Run(t.Context(), tune.Local(size))
				if cause, isWrong := c.wrong[size]; isWrong != errors.Is(err, tune.Wrong) {
					t.Errorf("size %d: %v", size, err)
				} else if isWrong {
					wantError(t, err, cause)
				} else if timing, err := bench.Run(t.Context(), tune.Local(size)); err != nil || timing.Cold || timing.Elapsed <= 0 {
					t.Errorf("size %d again: %+v, %v", size, timing, err)
				}
			}
			if !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
				t.Errorf("notes %q, want %q", notes, c.note)
			}
		})
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestFailuresAreClassified(t *testing.T) {
	l := Launch{
		Kernel: tune.Kernel{Name: "k", Source: "__kernel void k(__global int *x, __local int *s) { *s = N; x[get_global_id(0)] = *s; }"},
		Grid:   tune.Size{64}, Args: map[string]string{"s": "local:1 + 1000000 * (local_x / 64)", "x": "zero:x*(local_x/2)"},
	}
	with := func(size int, n string) tune.Config {
		return tune.Local(size).With(tune.Param{Name: "N", Value: tune.Text(n)})
	}
	bench, err := NewBench(cltest.Queue(t), l, with(16, "1"))
	check(t, err)
	defer bench.Close()
	for c, want := range map[tune.Config]tune.Failure{
		with(16, "nonsense"): tune.Compile, with(24, "1"): tune.Refused, with(64, "1"): tune.Refused, with(1, "1"): tune.Invalid,
	} {
		if _, err := bench.Run(t.Context(), c); !errors.Is(err, want) {
			t.Errorf("%v: got %v, want %v", c, err, want)
		}
	}
}

func TestQueueWithoutProfilingUsesTheWallClock(t *testing.T) {
	timed := cltest.Queue(t)
	q, err := timed.Context().NewUntimedQueue(timed.Device())
	check(t, err)
	defer q.Release()
	bench, err := NewBench(q, Launch{Kernel: tune.Kernel{Name: "k", Source: inOut + "out[i] = n; }"}, Grid: tune.Size{192}}, tune.Config{})
	check(t, err)
	defer bench.Close()
	if timing, err := bench.Run(t.Context(), tune.Local(16)); err != nil || timing.Timer != tune.Wall || timing.Elapsed <= 0 {
		t.Errorf("%+v, %v", timing, err)
	}
}

func TestRandomIntegersAreSafeAsIndices(t *testing.T) {
	q := cltest.Queue(t)
	l := Launch{Grid: tune.Size{4096}, Args: map[string]string{"bins": "zero:10", "count": "zero:1", "wide": "random:x:100000"}}
	plan, err := NewPlan(l, paramsOf(t, "__global int *index, __global int *bins, __global int *count, __global int *wide"))
	check(t, err)
	args := plan.Bind(q)
	defer args.Release()
	check(t, args.allocate(VarsOf(l.Grid, tune.Config{})))
	for i, want := range map[int][2]float64{0: {9, 9}, 3: {90_000, 99_999}} {
		b, largest := args.buffers[i], 0.0
		for offset := 0; offset < len(b.initial); offset += 4 {
			largest = max(largest, b.element.value(b.initial[offset:]))
		}
		if largest < want[0] || largest > want[1] || args.Len(i) != 4096 {
			t.Errorf("%s has %d elements, up to %v", b.Name, args.Len(i), largest)
		}
	}
}

func TestOutputThatVariesByItselfIsNotBlamedOnASize(t *testing.T) {
	int32s, _ := elementOf("int", 0)
	ran := func(size, global int, last byte) *outcome {
		return &outcome{tune.Local(size), opencl.Range{Global: tune.Size{global}, Local: tune.Size{size}},
			[]output{{"out", int32s, make([]byte, 4), []byte{last, 0, 0, 0}}}}
	}
	for _, c := range []struct {
		blind, varies bool
		got           *outcome
	}{
		{false, true, ran(16, 80, 2)}, {false, false, ran(8, 80, 2)}, {true, true, ran(8, 80, 2)}, {true, false, ran(64, 128, 2)},
	} {
		j := judge{shapeBlind: c.blind, unchecked: map[string]bool{}, note: func(string) {}}
		if err := j.check(ran(16, 80, 1), c.got); (err == nil) != c.varies || j.unchecked["out"] != c.varies {
			t.Errorf("blind to the shape: %v, size %v: %v", c.blind, c.got.config, err)
		}
	}
}
