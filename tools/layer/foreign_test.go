package layer

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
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
