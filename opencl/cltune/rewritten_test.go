package cltune_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestRewritesApplyOnlyUnderTheirConditions(t *testing.T) {
	const source = `kernel void scale(global int *out, global const int *in, int by, int4 add) {
		size_t i = get_global_id(0); out[i] = in[i] * by + add.w; }`
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	q := cltest.Queue(t)
	tuner, err := lookup.Open(t.TempDir())
	must(err)
	defer tuner.Close()
	described := tune.Kernel{Name: "scale", Source: source}
	plan := rewrite.Plan{
		Rewrite: rewrite.Rewrite{Restrict: true, Constants: "by=3", Tail: true}.Coarsened(0, 4, 1), Group: tune.Size{8},
		Conditions: rewrite.Conditions{Smallest: tune.Size{100}, Largest: tune.Size{256}, Distinct: true},
	}
	parsed, err := rewrite.Parse(described, "")
	must(err)
	text, err := parsed.Source(plan.Rewrite, plan.Conditions)
	must(err)
	plan.Digest = rewrite.DigestOf(text, parsed.Options())
	checked, _ := rewrite.Datasets(plan.Largest, "test")
	must(tuner.DB().Append([]tune.Result{{
		Scenario:     tune.Scenario{Device: q.Device().Describe(), Kernel: described, Dataset: checked},
		Measurements: []tune.Measurement{{Config: plan.Config(), Samples: []time.Duration{time.Microsecond}}},
	}}))

	kernel := cltest.Kernel(t, q, source, "", "scale")
	tuned, err := cltune.NewQueue(tuner, q).Prepare(kernel, cltune.Site(lookup.InMode(lookup.Frozen)))
	must(err)
	rewritten, err := tuned.Rewritten()
	must(err)
	defer rewritten.Release()
	for name, c := range map[string]struct {
		grid, by, inAt int
		applies        bool
	}{
		"as checked": {256, 3, 256, true}, "with a tail": {101, 3, 256, true},
		"another scalar": {256, 2, 256, false}, "a smaller grid": {64, 3, 256, false}, "overlapping parts": {256, 3, 0, false},
	} {
		whole := cltest.Buffer(t, q, slices.Repeat([]int32{5}, 512))
		var parts [2]*opencl.Buffer[int32]
		for i, at := range []int{0, c.inAt} {
			parts[i], err = whole.Part(at, 256)
			must(err)
			defer parts[i].Release()
		}
		must(kernel.SetArgs(parts[0], parts[1], int32(c.by), [4]int32{3: 1}))
		applied, err := rewritten.Launch(tune.Grid(c.grid))
		must(err)
		want := append(slices.Repeat([]int32{int32(5*c.by + 1)}, c.grid), slices.Repeat([]int32{5}, 512-c.grid)...)
		if got := cltest.Read(t, q, whole); (applied != "") != c.applies || !slices.Equal(got, want) {
			t.Errorf("%s: applied %q of %v, and gave %v", name, applied, rewritten.Unused, got)
		}
	}
}
