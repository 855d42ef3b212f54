package inspect

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tunedb/tunedb/internal/clc/instrument"
	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Each case begins with "// launch: GRID LOCAL [padded] [NAME=VALUE]...", and
// marks each line that has a finding with "// want: KIND [DEGREE]".
//
//go:embed testdata/*.cl
var cases embed.FS

func eachCase(t *testing.T, test func(t *testing.T, name, source string)) {
	files, _ := fs.Glob(cases, "testdata/*.cl")
	for _, file := range files {
		source, err := cases.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(path.Base(file), ".cl")
		t.Run(name, func(t *testing.T) { test(t, name, string(source)) })
	}
}

func launchOf(t *testing.T, name, source, how string) (measure.Launch, tune.Size) {
	t.Helper()
	if how == "" {
		how, _, _ = strings.Cut(strings.TrimPrefix(source, "// launch:"), "\n")
	}
	words := strings.Fields(how)
	grid, _ := tune.ParseSize(words[0])
	local, _ := tune.ParseSize(words[1])
	l := measure.Launch{Kernel: tune.Kernel{Name: name, Source: source}, Grid: grid, Args: map[string]string{}}
	for _, word := range words[2:] {
		if arg, value, ok := strings.Cut(word, "="); ok {
			l.Args[arg] = value
		} else {
			l.Kernel.Padded = true
		}
	}
	return l, local
}

func run(t *testing.T, name, source, how string, o Options) *Result {
	t.Helper()
	l, local := launchOf(t, name, source, how)
	o.NoCopy = true
	r, err := Run(cltest.Queue(t), l, local, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func summary(r *Result) (lines []string) {
	for _, f := range r.Findings {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%d: %s %d", f.Line, f.Kind, f.Degree), " 0"))
	}
	return lines
}

func has(r *Result, kind FindingKind) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
}

func TestFindings(t *testing.T) {
	eachCase(t, func(t *testing.T, name, source string) {
		var want []string
		for i, line := range strings.Split(source, "\n") {
			if _, finding, ok := strings.Cut(line, "// want: "); ok {
				want = append(want, fmt.Sprintf("%d: %s", i+1, finding))
			}
		}
		r := run(t, name, source, "", Options{})
		if diff := cmp.Diff(want, summary(r)); diff != "" {
			t.Errorf("findings (-want +got):\n%s", diff)
		}
		if len(r.NotFollowed) > 0 {
			t.Errorf("not followed: %v", r.NotFollowed)
		}
		if has(r, OutOfBounds) != (r.Timing == nil) {
			t.Errorf("timing is %v; the original must run unless it is out of bounds", r.Timing)
		} else if r.Timing != nil && !has(r, Race) && !has(r, Uninitialized) && !r.Timing.SameOutput {
			t.Error("the instrumented kernel gives another output")
		}
	})
}

func TestSweepKernelsKeepTheirOutput(t *testing.T) {
	files, _ := filepath.Glob(testenv.Shared(t, "sweeps/kernels") + "/*.cl")
	if len(files) == 0 {
		t.Fatal("no kernels")
	}
	want := map[string][]FindingKind{
		"downsample": {Uncoalesced}, "gather": {Uncoalesced}, "pair_distance": {Uncoalesced}, "scale_colmajor": {Uncoalesced},
		"transpose_read": {Uncoalesced}, "mandelbrot": {Divergence},
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".cl")
		t.Run(name, func(t *testing.T) {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			how, halo := "123x37 32x4 padded w=x h=y", 0
			if n, _ := fmt.Sscanf(string(source), "// halo %d", &halo); n == 1 {
				how += fmt.Sprintf(" tile=local:(local_x+%d)*(local_y+%[1]d)", 2*halo)
			}
			r := run(t, name, string(source), how, Options{})
			if r.Timing == nil || !r.Timing.SameOutput || r.Counts.Global.Stores != 123*37 {
				t.Errorf("timing %+v, counts %+v", r.Timing, r.Counts)
			}
			var kinds []FindingKind
			for _, f := range r.Findings {
				kinds = append(kinds, f.Kind)
			}
			if !slices.Equal(slices.Compact(kinds), want[name]) {
				t.Errorf("findings %q, want %q", summary(r), want[name])
			}
		})
	}
}

func TestLanesAndBanks(t *testing.T) {
	const source = `__kernel void k(__global float *out) {
		__local float t[64 * 32];
		t[get_local_id(0) * 32] = 1;
		out[get_global_id(0)] = 0;
	}`
	for model, degree := range map[Model]int{{}: 32, {Lanes: 16, Banks: 16}: 16, {Lanes: 64, Banks: 32}: 64, {Lanes: 32, Banks: 64}: 16, {Lanes: 1}: 0} {
		var want []string
		if degree > 0 {
			want = []string{fmt.Sprint("3: bank-conflict ", degree)}
		}
		if got := summary(run(t, "k", source, "64 64", Options{Model: model})); !slices.Equal(got, want) {
			t.Errorf("%+v: %q, want %q", model, got, want)
		}
	}
}

func TestCapSamplesTheTraceButNotBoundsOrCounts(t *testing.T) {
	const source = `__kernel void k(__global const float *in, __global float *out) {
		size_t i = get_global_id(0);
		float s = 0;
		for (int k = 0; k < 4; k++) s += in[i == 3001 && k == 3 ? 4096 : i];
		out[i] += s;
	}`
	for limit, want := range map[int]Sampling{
		1 << 20: {Groups: 128, RecordedGroups: 128, Records: 4096 * 14},
		1000:    {Groups: 128, RecordedGroups: 2, Records: 64 * 14, Sampled: true},
		100:     {Groups: 128, RecordedGroups: 1, Records: 32 * 3, Sampled: true, Truncated: true},
	} {
		r := run(t, "k", source, "4096 32", Options{MaxRecords: limit})
		if want.MaxRecords = limit; r.Sampling != want {
			t.Errorf("sampling %+v, want %+v", r.Sampling, want)
		}
		if said := strings.Contains(strings.Join(r.Notes, ""), "a sample of"); said != want.Sampled {
			t.Errorf("cap %d: notes %q", limit, r.Notes)
		}
		if want := (Traffic{Loads: 5 * 4096, Stores: 4096, LoadBytes: 20 * 4096, StoreBytes: 4 * 4096}); r.Counts.Global != want {
			t.Errorf("cap %d: counts %+v", limit, r.Counts)
		}
		if len(r.Findings) != 1 || r.Findings[0].Count != 1 || !strings.Contains(r.Findings[0].Message, "global id (3001) reaches element 4096") {
			t.Errorf("cap %d: findings %+v", limit, r.Findings)
		}
	}
}

func TestAccessOutOfBoundsIsNotPerformed(t *testing.T) {
	l, local := launchOf(t, "k", `__kernel void k(__global const uchar *in, __global uchar *out) {
		size_t i = get_global_id(0);
		out[i + 4] = 7 + in[i + 8];
	}`, "8 8 in=random:8 out=zero:8")
	s, err := newSession(cltest.Queue(t), l, local)
	if err != nil {
		t.Fatal(err)
	}
	defer s.release()
	if _, _, err := s.launch(nil, 0); err != nil {
		t.Fatal(err)
	}
	outputs, err := s.args.Outputs()
	if want := []byte{0, 0, 0, 0, 7, 7, 7, 7, 0, 0, 0, 0}; err != nil || !slices.Equal(outputs[0][:12], want) {
		t.Errorf("the buffer and what follows it are %v, want %v (%v)", outputs[0][:12], want, err)
	}
}

func TestSearchThatRunsOffItsBufferEnds(t *testing.T) {
	r := run(t, "k", `__kernel void k(__global int *in) {
		int i = 0;
		while (in[i] != -1) i++;
		in[0] = i;
	}`, "1 1", Options{})
	if got, want := summary(r), []string{"3: out-of-bounds"}; !slices.Equal(got, want) {
		t.Errorf("findings %q, want %q", got, want)
	}
}

func TestReturnBeforeABarrier(t *testing.T) {
	r := run(t, "k", `__kernel void k(__global float *out, int n) {
		if (get_global_id(0) >= n) return;
		barrier(CLK_LOCAL_MEM_FENCE);
		out[get_global_id(0)] = 1;
	}`, "128 64 n=100", Options{})
	// Whether the barrier's own line is found too depends on the driver.
	if got := summary(r); len(got) == 0 || got[0] != "2: divergence" || r.Findings[0].Count != 1 {
		t.Errorf("findings %+v", r.Findings)
	}
}

func TestAnnotationsNarrowTheTrace(t *testing.T) {
	r := run(t, "k", `#pragma tunedb watch a
	#pragma tunedb group 2
	float get(__global const float *p, int i) { return p[i]; }
	__kernel void k(__global const float *a, __global const float *b, __global float *out) {
		int i = get_global_id(0);
		float s = a[i * 8 % 256] + get(a, 0);
	#pragma tunedb begin
		s += get(a, i) + get(b, i * 8 % 256);
	#pragma tunedb end
		float half_i = i / 2.0f;
	#pragma tunedb value i, half_i
		out[i] = s;
	}`, "256 32", Options{})
	if len(r.Groups) != 1 || r.Groups[0].ID != [3]int{2, 0, 0} || r.Sampling.Sampled || len(r.Findings) > 0 {
		t.Fatalf("%d groups, findings %q", len(r.Groups), summary(r))
	}
	var got []string
	for request, site := range r.requests() {
		if site.Kind != instrument.Value {
			got = append(got, fmt.Sprint(site.Line, " ", r.Buffers[request.Lanes[0].Buffer].Name, " ", request.Lanes[1].Value))
		}
	}
	if want := []string{"3 a 260"}; !slices.Equal(got, want) {
		t.Errorf("requests %q, want %q", got, want)
	}
	want := []ValueRange{{Name: "i", Line: 11, Count: 32, Min: 64, Max: 95}, {Name: "half_i", Line: 11, Count: 32, Min: 32, Max: 47.5}}
	if diff := cmp.Diff(want, r.Values); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsNotFollowedIsReportedByLine(t *testing.T) {
	r := run(t, "k", `__kernel void k(__global const float *in, __global float *out, __global float *whole) {
		__local float tile[32];
		event_t copied = async_work_group_copy(tile, in, 32, 0);
		wait_group_events(1, &copied);
		out[get_global_id(0)] = modf(tile[get_local_id(0)], whole + get_global_id(0));
	}`, "32 32", Options{})
	want := []instrument.Gap{{Line: 3, What: "the accesses of async_work_group_copy"}, {Line: 5, What: "the accesses of modf"}}
	if !slices.Equal(r.NotFollowed, want) || !r.Timing.SameOutput {
		t.Errorf("not followed: %v; timing %+v", r.NotFollowed, r.Timing)
	}
}

func TestBadLaunches(t *testing.T) {
	const plain = "__kernel void k(__global float *out) {\n%s\nout[get_global_id(0)] = 1; }"
	bad := map[string][2]string{
		"does not divide the grid 100":           {"", "100 32"},
		"more dimensions than the dataset":       {"", "64 8x8"},
		"needs extents from 1":                   {"", "64 0"},
		"above the device's limit":               {"", "1048576 1048576"},
		"is outside the launch's 2x1x1 groups":   {"#pragma tunedb group 2", "64 32"},
		"line 2: #pragma tunedb watch: kernel k": {"#pragma tunedb watch in", "64 32"},
		"undeclared identifier":                  {"oops;", "64 32"},
	}
	for _, want := range slices.Sorted(maps.Keys(bad)) {
		l, local := launchOf(t, "k", fmt.Sprintf(plain, bad[want][0]), bad[want][1])
		if _, err := Run(cltest.Queue(t), l, local, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}
