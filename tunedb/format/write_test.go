package format_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tunedb/format"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var awkward = rapid.SampledFrom([]string{
	"plain", "=1+1", "'quoted", " padded ", "a,b;c\td", `"`, "two\nlines", "128", "1,024", "1E+3", "*/ ??/ \\", "é世", "NaN", "device", "../up",
})

// anyResult has up to three origins of each configuration, both timers, and every field.
var anyResult = rapid.Custom(func(t *rapid.T) tune.Result {
	maybe := func(label string) bool { return rapid.Bool().Draw(t, label) }
	r := tune.Result{Scenario: tune.Scenario{
		Device:  tune.Device{Name: awkward.Draw(t, "device")},
		Kernel:  tune.Kernel{Name: awkward.Draw(t, "kernel")},
		Dataset: tune.Grid(rapid.SliceOfN(rapid.IntRange(1, 1<<30), 0, 3).Draw(t, "extents")...),
	}}
	if maybe("details") {
		r.Device.Driver, r.Device.ComputeUnits, r.Device.MaxItemSizes = awkward.Draw(t, "driver"), 8, tune.Size{4, 5, 6}
		r.Kernel.Source, r.Kernel.Padded, r.Kernel.MaxWorkGroupSize = "source", true, 256
		r.Dataset = r.Dataset.WithTypes("float", "int").WithFeatures(map[string]float64{awkward.Draw(t, "feature"): 0.1})
	}
	if maybe("tagged") {
		r.Dataset = r.Dataset.WithTag(awkward.Draw(t, "tag"))
	}
	values := []tune.Value{tune.Int(2), tune.Text("2"), tune.Float(0.5), tune.Bool(true), tune.ParseValue(`{"a": [1]}`), tune.Text(awkward.Draw(t, "value"))}
	name, times := awkward.Draw(t, "parameter"), rapid.Map(rapid.Int64Range(1, int64(tune.MaxTime)), func(n int64) time.Duration { return time.Duration(n) })
	for i := range rapid.IntRange(1, len(values)).Draw(t, "configurations") {
		for origin := range rapid.IntRange(1, 3).Draw(t, "origins") {
			m := tune.Measurement{
				Config: tune.Local(i+1, 2, 3).With(tune.Param{Name: name, Value: values[i]}), Origin: fmt.Sprint(origin),
				Timer: tune.Timer(rapid.IntRange(0, 1).Draw(t, "timer")), Updated: rapid.Int64Range(0, 2).Draw(t, "updated"),
				Samples: rapid.SliceOfN(times, 0, tune.MaxSamples).Draw(t, "samples"),
				Failure: rapid.SampledFrom([]tune.Failure{"", "", "", "", tune.Refused, tune.Wrong, tune.Crashed}).Draw(t, "failure"),
			}
			if maybe("rare fields") {
				m.Reported, m.Count, m.Group, m.Accuracy = times.Draw(t, "reported"), 100, tune.Size{4, 1, 1}, new(-0.25)
			}
			m.Winner = m.Failure == "" && m.Time() == 0
			r.Measurements = append(r.Measurements, m)
		}
	}
	return r
})

func identity(s tune.Scenario) string {
	return fmt.Sprintf("%+v %+v %#v", s.Device, s.Kernel.WithoutSource(), s.Dataset)
}

func TestExportsImportBackWithTheSameWinner(t *testing.T) {
	for _, f := range format.Writable() {
		t.Run(string(f), rapid.MakeCheck(func(t *rapid.T) {
			result := anyResult.Draw(t, "result")
			ranked := tune.Rank(result.Measurements)
			if len(ranked) == 0 || ranked[0].Failure != "" {
				t.Skip("no winner")
			}
			file, back := mustRead(t, "f", written(t, f, []tune.Result{result}), format.Options{})
			if file.Format != f || len(back) != 1 || identity(back[0].Scenario) != identity(result.Scenario) {
				t.Fatalf("%s came back as %s: %+v", identity(result.Scenario), file.Format, back)
			}
			if got, want := tune.Rank(back[0].Measurements)[0], ranked[0]; got.Config != want.Config || got.Time != want.Time || got.Group != want.Group {
				t.Fatalf("the winner %+v came back as %+v", want, got)
			}
		}))
	}
}

func TestCSVKeepsEveryStanding(t *testing.T) {
	standings := func(r tune.Result) []tune.Standing {
		ranked := tune.Rank(r.Measurements)
		for i := range ranked {
			ranked[i].Reported, ranked[i].Imported = false, false // these say where the timings came from
		}
		return ranked
	}
	rapid.Check(t, func(t *rapid.T) {
		result := anyResult.Draw(t, "result")
		text := written(t, format.CSV, []tune.Result{result})
		_, back := mustRead(t, "f", text, format.Options{})
		if diff := cmp.Diff(standings(result), standings(back[0]), cmp.AllowUnexported(tune.Standing{}, tune.Config{})); diff != "" {
			t.Fatal(diff)
		}
		result.Measurements = rapid.Permutation(result.Measurements).Draw(t, "order")
		if diff := cmp.Diff(text, written(t, format.CSV, []tune.Result{result})); diff != "" {
			t.Fatalf("the order of arrival shows: %s", diff)
		}
	})
}

func TestSeveralFiles(t *testing.T) {
	_, results := mustRead(t, "f", samples(t)["table.csv"]+"Other GPU,blur,640x480,8,8,ok,7,7\nOther GPU,../Blur,1,8,,ok,7,7\n", format.Options{})
	for f, want := range map[format.Format][]string{
		format.Wisdom:      {"blur.wisdom", "saxpy.wisdom", "_._Blur.wisdom"},
		format.KernelTuner: {"blur-Example_GPU-640x480.json", "saxpy-Example_GPU-4194304.json", "blur-Other_GPU-640x480.json", "_._Blur-Other_GPU-1.json"},
	} {
		var text strings.Builder
		if err := format.Write(&text, f, all(results)); !errors.Is(err, format.ErrSeveralFiles) || text.Len() > 0 {
			t.Errorf("%s: got %v after %d bytes", f, err, text.Len())
		}
		paths, err := format.WriteDir(t.TempDir(), f, all(results))
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		scenarios := 0
		for _, path := range paths {
			file, _ := mustOpen(t, path, format.Options{})
			names, scenarios = append(names, filepath.Base(path)), scenarios+file.Scenarios
		}
		if !slices.Equal(names, want) || scenarios != len(results) {
			t.Errorf("%s: got %d scenarios in %q", f, scenarios, names)
		}
	}
}

func TestCHeaderCompilesAndAnswers(t *testing.T) {
	_, results := mustRead(t, "f", `device,kernel,dataset,local_x,local_y,time_ns,params
NVIDIA H200,blur,640x480,32,8,10
NVIDIA H200,blur,640x480,16,16,20
NVIDIA H200,blur,4096x4096,64,4,900
NVIDIA H200,"*/ ""é??/\",64,,,5,"{""block_size_x"":16,""x"":""*/""}"
`, format.Options{})
	const program = `#include <stdio.h>
#include "winners.h"
static void show(const char *device, const char *kernel, size_t x, size_t y) {
    const struct tunedb_winner *w = tunedb_find(device, kernel, x, y, 0);
    if (w) printf("%dx%d%s\n", (int)w->local[0], (int)w->local[1], w->defines); else puts("none");
}
int main(void) {
    show("NVIDIA H200", "blur", 640, 480);
    show("h200 ", "blur", 4096, 2048);
    show("NVIDIA H200", "blur", 4128, 4096);
    show("NVIDIA H200", "blur", 4093, 4099);
    show("NVIDIA H200 NVL", "blur", 640, 480);
    show("GH200", "blur", 640, 480);
    show("200", "blur", 640, 480);
    show("H200", "*/ \"\303\251?\?/\\", 64, 0);
    return 0;
}`
	const want = "32x8\n64x4\n32x8\nnone\nnone\nnone\nnone\n16x0-Dblock_size_x=16 -Dx=*/\n"
	for compiler, language := range map[string][]string{"cc": {"-std=c99"}, "c++": {"-std=c++11", "-x", "c++"}} {
		t.Run(compiler, func(t *testing.T) {
			dir := t.TempDir()
			for name, text := range map[string]string{"main.c": program, "winners.h": written(t, format.CHeader, results)} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			build := exec.Command(testenv.Program(t, compiler), append(language, "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c", "-o", "main")...)
			build.Dir = dir
			if out, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if got, err := exec.Command(filepath.Join(dir, "main")).Output(); err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}
