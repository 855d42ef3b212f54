package layer

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tools/internal/layer"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// These tests run kernels and host code that others wrote.

func TestPyOpenCL(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	script, err := filepath.Abs("testdata/arrays.py")
	must(t, err)
	python := nativetest.Python(t)
	b.Env = append(b.Env, "PYTHONWARNINGS=ignore")
	for _, way := range []string{"layers", "preload"} {
		if g := b.gains("--inject "+way, python, script); !isTuned(g, "twice") || !isTuned(g, "axpb") || len(g.LeftAlone) == 0 {
			t.Errorf("%s: want the script's kernel and the elementwise ones tuned, and the reduction left alone: %+v", way, g)
		}
	}
	if versions := b.stored("twice"); len(versions) != 1 {
		t.Errorf("two runs stored %d scenarios, so the kernel was not recognised", len(versions))
	}
	b.same("profile --out p.csv", python, script)
	if rows := b.rows("p.csv"); len(named(rows, "twice")) != 10 || len(named(rows, "sqrt_knl"))+len(named(rows, "sqrt_kernel")) != 1 {
		t.Errorf("got %v", rows)
	}
}

// CLBlast's tuner checks each configuration's output against a reference run.
func TestCLBlast(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	tuner := []string{testenv.Program(t, "clblast_tuner_xdot"), "-n", "4096", "-runs", "2"}
	verdicts := regexp.MustCompile(`results match|L2 error|error -?\d+|compilation error`)
	want := verdicts.FindAllString(b.Run(tuner...).Out, -1)
	if !slices.Contains(want, "results match") {
		t.Fatalf("CLBlast's own verdicts are %q", want)
	}
	for _, command := range []string{"run", "profile --out p.csv"} {
		result := b.Run(b.under(command, tuner...)...)
		if got := verdicts.FindAllString(result.Out, -1); !slices.Equal(got, want) {
			t.Errorf("under %s the verdicts are %q, want %q", command, got, want)
		}
		nativetest.Contains(t, result.Err, "XdotEpilogue")
	}
	if launches := len(named(b.rows("p.csv"), "XdotEpilogue")); launches < len(want) {
		t.Errorf("the profile has %d launches for %d configurations", launches, len(want))
	}
}

// twice runs a program two times under "run", and demands the plain output and
// the kernel tuned each time. The plain run comes last, so that it fills no cache.
func twice(t *testing.T, b *bench, kernel string, program ...string) {
	t.Helper()
	var outputs []string
	var ids []tune.ID
	for run := range 2 {
		result := b.Run(b.under("run --json", program...)...)
		g := decodeGains(t, result.Err)
		i := slices.IndexFunc(g.Tuned, func(gain layer.Gain) bool { return gain.Kernel == kernel })
		if i < 0 || b.timings(kernel) == 0 || run == 1 && g.Tuned[i].Resized == 0 {
			t.Fatalf("run %d did not tune %s: %s", run+1, kernel, result.Err)
		}
		outputs, ids = append(outputs, result.Out), append(ids, g.Tuned[i].ID)
		b.pin(kernel, 8, 1) // so that the second run has another size, whatever was fastest
	}
	if plain := b.Run(program...).Out; plain == "" || outputs[0] != plain || outputs[1] != plain {
		t.Errorf("the outputs are %q, and without tunedb %q", outputs, plain)
	}
	if ids[0] != ids[1] {
		t.Errorf("the two runs saw different kernels: %v", ids)
	}
}

// OpenCV makes a kernel object for each launch, and loads binaries from its second run on.
func TestOpenCV(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	b := newBench(t, "OPENCV_OPENCL_DEVICE=:CPU:", "OPENCV_OPENCL_CACHE_DIR="+cache)
	script, err := filepath.Abs("testdata/pictures.py")
	must(t, err)
	twice(t, b, "RGB2Gray", nativetest.Python(t), script)
	if binaries, _ := filepath.Glob(filepath.Join(cache, "*", "*.bin")); len(binaries) == 0 {
		t.Error("OpenCV cached no binary")
	}
}

// ffmpeg's filters work on images.
func TestFFmpeg(t *testing.T) {
	t.Parallel()
	twice(t, newBench(t), "transpose", testenv.Program(t, "ffmpeg"), "-nostdin", "-v", "error", "-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl",
		"-f", "lavfi", "-i", "testsrc2=size=160x96:rate=5:duration=1", "-vf", "format=rgba,hwupload,transpose_opencl,hwdownload,format=rgba", "-f", "framemd5", "-")
}
