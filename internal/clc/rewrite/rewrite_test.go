package rewrite

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

var square = Conditions{Smallest: tune.Size{64, 64}, Largest: tune.Size{64, 64}, Distinct: true}

func sourceOf(source string, r Rewrite, c Conditions) (string, error) {
	k, err := Parse(tune.Kernel{Name: "k", Source: source}, "")
	if err != nil {
		return "", err
	}
	return k.Source(r, c)
}

const product = `kernel void k(global const float *a, global const float *b, global float *c, int n) {
	int j = get_global_id(0), i = get_global_id(1), k;
	if (i >= n || j >= n) return;
	float sum = 0;
	for (k = 0; k < n; k++) { float shared = b[k * n + j]; sum += a[i * n + k] * shared; }
	c[i * n + j] = sum;
}`

func TestUniformLoopsAndLoadsRunOnce(t *testing.T) {
	source, err := sourceOf(product, Rewrite{}.Coarsened(1, 4, 1), square)
	if err != nil {
		t.Fatal(err)
	}
	_, all, _ := strings.Cut(source, "tunedb_k_all(")
	all, _, _ = strings.Cut(all, "kernel void")
	for text, want := range map[string]int{"for (": 1, "b[k * n + j]": 1, "+= a[": 4} {
		if got := strings.Count(all, text); got != want {
			t.Errorf("%q occurs %d times, not %d, in %s", text, got, want, all)
		}
	}
}

func TestCopiesHoldTheirSumsInVariables(t *testing.T) {
	const loop = "for (int k = 0; k < n; k++) { c[i] += a[k]; %s }"
	for _, c := range []struct {
		before, inLoop string
		restrict, held bool
	}{
		{"", "", true, true},
		{"c[i + 1] = 0;", "", true, true},
		{"", "", false, false},
		{"global float *p = c + i;", "*p += 1;", true, false},
		{"global float *p = &c[i];", "*p += 1;", true, false},
	} {
		body := "int i = 2 * get_global_id(0);" + c.before + fmt.Sprintf(loop, c.inLoop)
		source, err := sourceOf("kernel void k(global const float *a, global float *c, int n) {"+body+"}", Rewrite{Restrict: c.restrict}.Coarsened(0, 2, 1), square)
		if err != nil || strings.Contains(source, "tunedb_sum1_1 += a[k]") != c.held {
			t.Errorf("%+v gave %v and %s", c, err, source)
		}
	}
}

func TestUnsoundRewritesAreRefused(t *testing.T) {
	coarse, overlapping := Rewrite{}.Coarsened(0, 2, 1), square
	overlapping.Distinct = false
	body := func(text string) string { return "kernel void k(global int *a, int n) { " + text + " }" }
	for _, c := range []struct {
		source     string
		rewrite    Rewrite
		conditions Conditions
		want       string
	}{
		{body("local int t[4]; t[0] = 1; barrier(CLK_LOCAL_MEM_FENCE); a[0] = t[1];"), Rewrite{Restrict: true}, square, "synchronize"},
		{body("atomic_inc(a);"), Rewrite{Restrict: true}, square, "synchronize"},
		{body("atomic_inc(a);"), coarse, square, "atomic"},
		{body("a[0] = *(volatile global int *)a;"), coarse, square, "volatile"},
		{body("a[get_local_id(0)] = 1;"), coarse, square, "get_local_id"},
		{body("a[0] = 1;"), Rewrite{Restrict: true}, overlapping, "overlap"},
		{body("a[0] = 1;"), Rewrite{}.Coarsened(0, 3, 1), square, "tail"},
		{body("a[0] = 1;"), Rewrite{}.Coarsened(2, 2, 1), square, "not in the grid"},
		{body("a[get_global_id(n++)] = 1;"), coarse, square, "cannot be replaced"},
		{body(`printf("%d", n);`), Rewrite{Constants: "n=1"}, square, "printf"},
		{"global int calls;" + body("a[0] = calls++;"), Rewrite{Constants: "n=1"}, square, "variable calls"},
		{body("static global int calls; a[0] = calls++;"), Rewrite{Constants: "n=1"}, square, "static"},
		{"#include \"gone.h\"\n" + body(""), Rewrite{Constants: "n=1"}, square, "gone.h"},
		{body("a[0] = n;"), Rewrite{Constants: "n=1;a[1]=2"}, square, "constant n"},
		{body("a[0] = n;"), Rewrite{Constants: "a=1"}, square, "no scalar argument"},
	} {
		if _, err := sourceOf(c.source, c.rewrite, c.conditions); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %v: got %v, want an error with %q", c.source, c.rewrite, err, c.want)
		}
	}
}

func TestConstantsServeKernelsWithLocalMemory(t *testing.T) {
	source, err := sourceOf(`kernel void k(global float *a, const int n, float x, long big) {
		#pragma OPENCL FP_CONTRACT OFF
		local float t[4]; t[0] = x; barrier(CLK_LOCAL_MEM_FENCE); a[n] = t[1] + big; }`,
		Rewrite{Constants: "n=-3 x=0.1 big=-9223372036854775808"}, square)
	want := "OFF\n    const int n = -3;\n    float x = 0x1.99999ap-04f;\n    long big = 0x8000000000000000UL;\n    local float t[4];"
	if err != nil || !strings.Contains(source, want) {
		t.Errorf("got %v and %s", err, source)
	}
}

func TestTheDriversMacrosPickTheBranch(t *testing.T) {
	described := tune.Kernel{Name: "k", Options: "-DN=7 -Werror -cl-mad-enable", Source: `
		#if defined(cl_khr_fp64) && defined(M_PI_F)
		#define VALUE M_PI_F * N
		#else
		#define VALUE 3
		#endif
		kernel void k(global float *a) { a[0] = VALUE; }`}
	for macros, want := range map[Macros]string{"": "= 3;", MacrosOf([]string{"cl_khr_fp64 1", "M_PI_F 3.14f"}): "= M_PI_F * 7;"} {
		k, err := Parse(described, macros)
		if err != nil {
			t.Fatal(err)
		}
		if source, _ := k.Source(Rewrite{Restrict: true}, square); !strings.Contains(source, want) || k.Options() != "-cl-mad-enable -w" {
			t.Errorf("with %q the options are %q and the source %s", macros, k.Options(), source)
		}
	}
	if _, err := Parse(described, "M_PI_F=1;a[1]=2"); err == nil {
		t.Error("code passes as a macro's value")
	}
}

func TestOnlyLoadsCountAsReading(t *testing.T) {
	k, err := Parse(tune.Kernel{Name: "k", Source: `typedef struct { int x[2]; } pair;
		kernel void k(global int *a, global const int *b, global int *c, global const int *d, global int2 *e, global pair *f, int n, image2d_t g) {
			global int *copy = (global int *)d;
			c[a[0]] = vload2(0, b + 1).x + *(a + 2); e[0].x++; *copy = 1; f[0].x[1] = 2;
		}`}, "")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := k.Accesses(), []Access{Reads, Reads, Writes, Writes, Writes, Writes, NoMemory, Writes}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyTheCheckedSourceIsUsed(t *testing.T) {
	described := tune.Kernel{Name: "k", Source: product}
	original := Plan{Conditions: square}
	plan := Plan{Rewrite: Rewrite{Restrict: true, Constants: "n=64"}.Coarsened(1, 4, 1), Group: tune.Size{8, 8}, Conditions: square}
	source, _ := sourceOf(product, plan.Rewrite, square)
	plan.Digest = DigestOf(source, "-w")
	respelled := plan
	respelled.Digest = "another"
	timed := func(c tune.Config, elapsed time.Duration) tune.Measurement {
		return tune.Measurement{Config: c, Samples: []time.Duration{elapsed}}
	}
	checked, trials := Datasets(square.Largest, "key")
	for name, c := range map[string]struct {
		dataset        tune.Dataset
		rival          tune.Measurement
		used, rejected int
	}{
		"a winner":          {checked, timed(plan.Config(), 5), 1, 0},
		"only timed":        {trials, timed(plan.Config(), 5), 0, 0},
		"slower":            {checked, timed(plan.Config(), 50), 0, 0},
		"found wrong":       {checked, tune.Measurement{Config: plan.Config(), Samples: []time.Duration{5}, Failure: tune.Wrong}, 0, 0},
		"other source":      {checked, timed(respelled.Config(), 5), 0, 1},
		"unknown condition": {checked, timed(plan.Config().With(tune.Param{Name: "if_new", Value: tune.Int(1)}), 5), 0, 1},
	} {
		results := []tune.Result{{Scenario: tune.Scenario{Dataset: c.dataset}, Measurements: []tune.Measurement{timed(original.Config(), 10), c.rival}}}
		rejected := 0
		recipes := Recipes(described, results, func(error) { rejected++ })
		if len(recipes) != c.used || rejected != c.rejected || c.used > 0 && (recipes[0].Plan != plan || recipes[0].Source != source) {
			t.Errorf("%s: %d recipes, %d rejected", name, len(recipes), rejected)
		}
	}
}
