package offline

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const minimal = "jobs:\n- kernel: k\n  code: __kernel void k() {}\n  datasets: [64, 8x8]\n"

func readText(t *testing.T, text string) ([]Job, error) {
	path := filepath.Join(t.TempDir(), "jobs.yaml")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadJobs(path)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := readText(t, minimal)
	check(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(minimal)
	check(t, err)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + minimal, "CRLF": strings.ReplaceAll(minimal, "\n", "\r\n"), "UTF-16": utf16,
		"blank lines and documents": "\n# title\n---\njobs: []\n---\n\n" + minimal + "\n---\n",
		"letter case":               strings.ReplaceAll(minimal, "8x8", "8X8") + "  strategy: Exhaustive",
		"JSON":                      `{"jobs": [{"kernel": "k", "code": "__kernel void k() {}", "datasets": ["64", "8x8"]}]}`,
	} {
		if got, err := readText(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                         "no list of jobs",
		"jobs: [{kernel: k, code: c}]":             "job 1: it has no datasets",
		"jobs: [{datasets: 4}]":                    "either source",
		"jobs: [{datasets: 4, source: none.cl}]":   "none.cl",
		"jobs: [{datasets: large}]":                `line 1: dataset "large"`,
		"jobs: [{datasets: 0x10}]":                 "above zero",
		"jobs: [{datasets: {sise: 4}}]":            `not "sise"`,
		"jobs: " + strings.Repeat("[", 100_000):    "depth",
		minimal + "  params: {}":                   "line 5: field params not found",
		minimal + "\tpadded: true":                 "spaces, not tabs",
		minimal + "  strategy: best":               "not exhaustive, random or guided",
		minimal + "  strategy: random":             "needs a budget",
		minimal + "  budget: {time: 10}":           "line 5",
		minimal + "  rounds: 99":                   "from 1 to 32",
		minimal + "  parameters: {A: []}":          "A has no values",
		minimal + "  parameters: {A B: 1}":         "C identifier",
		minimal + "  parameters: {A: 1 -DB}":       "without spaces",
		minimal + "  constraints: A <":             "constraints: expression",
		minimal + "  reference: {config: {B: 1}}":  `"B" is no parameter`,
		minimal + "  reference: {tolerance: .nan}": "tolerance",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "offline.") {
			t.Errorf("%.80q: got %v, want %q", text, err, cause)
		}
	}
}

func candidatesOf(job Job, params []clc.Param, limits tune.Limits) ([]tune.Config, error) {
	job.Launch.Grid = job.Datasets[0].Extents()
	plan, err := measure.NewPlan(job.Launch, params)
	if err != nil {
		return nil, err
	}
	settings, err := job.Space.settings(job.Launch.Grid)
	if err != nil {
		return nil, err
	}
	return job.Space.candidates(settings, job.Launch.Grid, plan, limits)
}

func TestSpaceHoldsJustWhatIsAllowed(t *testing.T) {
	values := rapid.SliceOfNDistinct(rapid.IntRange(1, 12), 1, 6, rapid.ID)
	rapid.Check(t, func(r *rapid.T) {
		as, bs, most := values.Draw(r, "A"), values.Draw(r, "B"), rapid.IntRange(1, 24).Draw(r, "most")
		list := func(ns []int) string { return strings.ReplaceAll(fmt.Sprint(ns), " ", ",") }
		jobs, err := readText(t, fmt.Sprintf("%s  parameters: {B: %s, A: %s}\n  local: A / B\n  constraints: [A != 5, A + B + local_x <= %d]",
			minimal, list(bs), list(as), most))
		check(t, err)
		got, err := candidatesOf(jobs[0], nil, tune.Limits{MaxItems: 4})
		check(t, err)
		var want []tune.Config
		for _, a := range as {
			for _, b := range bs {
				if local := a / b; a != 5 && local > 0 && local <= 4 && 64%local == 0 && a+b+local <= most {
					want = append(want, tune.Local(local).With(tune.Param{Name: "A", Value: tune.Int(a)}, tune.Param{Name: "B", Value: tune.Int(b)}))
				}
			}
		}
		if !slices.Equal(got, want) {
			r.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAutoLocalCombinesParametersWithSizes(t *testing.T) {
	jobs, err := readText(t, minimal+"  parameters: {FAST: [true, false]}\n  local: auto\n  constraints: FAST || local_x == 32")
	check(t, err)
	got, err := candidatesOf(jobs[0], nil, tune.Limits{MaxItems: 64})
	want := "[FAST=true,local_x=16 FAST=true,local_x=32 FAST=true,local_x=64 FAST=true,local_x=0 FAST=false,local_x=32]"
	if err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestHugeSpaceIsRefused(t *testing.T) {
	text := minimal + "  parameters:\n"
	for i := range 70 {
		text += fmt.Sprintf("    P%d: [0, 1]\n", i)
	}
	jobs, err := readText(t, text)
	check(t, err)
	if _, err := jobs[0].Space.settings(tune.Size{64}); err == nil || !strings.Contains(err.Error(), "combinations") {
		t.Error(err)
	}
}

func TestExampleHasOverAThousandConfigurations(t *testing.T) {
	jobs, err := ReadJobs(filepath.Join(testenv.Root(t), "tools/examples/matmul/jobs.yaml"))
	check(t, err)
	params := []clc.Param{{Name: "m", Type: "int"}, {Name: "n", Type: "int"}, {Name: "k", Type: "int"}}
	if got, err := candidatesOf(jobs[0], params, tune.Limits{MaxItems: 256}); err != nil || len(got) != 1160 {
		t.Errorf("%d configurations, %v", len(got), err)
	}
}

func TestMissesTakeArgumentsFromNamesOrAJobsFile(t *testing.T) {
	dir := t.TempDir()
	source := "__kernel void k(__global float *p, int width, int h, float gain) {}"
	like := "jobs: [{source: k.cl, datasets: 1, args: {gain: 3}, parameters: {T: [8, on, 0.5]}, budget: {time: 90s}}]"
	check(t, os.WriteFile(filepath.Join(dir, "k.cl"), []byte(source), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "like.yaml"), []byte(like), 0o600))
	miss := func(k tune.Kernel, d tune.Dataset) tunedb.Miss {
		return tunedb.Miss{Scenario: tune.Scenario{Device: tune.Device{Name: "gpu: #1"}, Kernel: k, Dataset: d}}
	}
	misses := []tunedb.Miss{miss(tune.Kernel{Name: "k"}, tune.Grid(4, 4)), miss(tune.Kernel{Name: "k"}, tune.Tag("small"))}
	for _, c := range []struct {
		options MissesOptions
		skipped int
		want    string
	}{
		{MissesOptions{}, 2, ""},
		{MissesOptions{Sources: dir}, 1, "true [gpu: #1] [4x4] map[gain:1 h:y width:x] map[] 0s"},
		{MissesOptions{Like: filepath.Join(dir, "like.yaml")}, 1, "true [gpu: #1] [4x4] map[gain:3] map[T:[8 on 0.5]] 1m30s"},
	} {
		c.options.Skipped = func(tunedb.Miss, string) { c.skipped-- }
		var text bytes.Buffer
		check(t, WriteMisses(&text, misses, c.options))
		jobs, err := readText(t, text.String())
		check(t, err)
		got := ""
		for _, j := range jobs {
			got += fmt.Sprint(j.ByName, j.Devices, j.Datasets, j.Launch.Args, j.Space.Parameters, j.Time)
		}
		if got != c.want || c.skipped != 0 {
			t.Errorf("got %q and %d skips too few, want %q; from\n%s", got, c.skipped, c.want, &text)
		}
	}
}

func TestMissesCarryTheRealScalars(t *testing.T) {
	k := tune.Kernel{Name: "k", Source: `__kernel void k(__global float *p, int pitch, float gain, int width, image2d_t picture) {
		p[get_global_id(1) * pitch + get_global_id(0)] *= gain; }`}
	var misses []tunedb.Miss
	for _, pitch := range []float64{1000, 64} {
		scenario := tune.Scenario{Device: tune.Device{Name: "gpu"}, Kernel: k, Dataset: tune.Grid(64, 64)}
		misses = append(misses, tunedb.Miss{Scenario: scenario, Args: []float64{math.NaN(), pitch, 0.25, math.NaN(), math.NaN()}})
	}
	var text bytes.Buffer
	check(t, WriteMisses(&text, misses, MissesOptions{}))
	jobs, err := readText(t, text.String())
	check(t, err)
	if len(jobs) != 2 || fmt.Sprint(jobs[0].Launch.Args, jobs[1].Launch.Args) != "map[gain:0.25 p:random:64000 pitch:1000 width:x] map[gain:0.25 pitch:64 width:x]" {
		t.Errorf("got %s", &text)
	}
}

func TestCostlyFilesAreRefused(t *testing.T) {
	var keys, aliases strings.Builder
	for i := range maxMappingKeys + 1 {
		fmt.Fprintf(&keys, "a%d: 1,", i)
		aliases.WriteString("- {datasets: *many}\n")
	}
	for text, cause := range map[string]string{
		minimal + "  args: {" + keys.String() + "}":                                          "line 5: a mapping has more than 1000 keys",
		minimal + "  args: {" + strings.Repeat("a: 1,", 900) + "}":                           `key "a" is already defined`,
		minimal + "  local: [" + strings.Repeat("1,", maxJobsValues) + "]":                   "split it",
		minimal + "#" + strings.Repeat(" ", maxJobsBytes):                                    "larger than 16 MiB",
		"jobs:\n- datasets: &many [" + strings.Repeat("1,", 1000) + "]\n" + aliases.String(): "aliases",
		"jobs: &self [*self]": "aliases",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80q: got %.200v, want %q", text, err, cause)
		}
	}
}
