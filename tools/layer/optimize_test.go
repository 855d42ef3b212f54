package layer

import (
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/capture"
	"github.com/tunedb/tunedb/tools/internal/layer"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
	"github.com/tunedb/tunedb/tools/internal/optimize"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// newOptimizeBench returns a bench whose host is testdata/optimized.c.
func newOptimizeBench(t *testing.T) *bench {
	b := newBench(t)
	b.host = nativetest.C(t, "optimized", "-lOpenCL")
	b.Write("include/scale.h", "#define SCALE 3\n")
	return b
}

func (b *bench) optimized(scenarios ...string) (results []optimize.Result) {
	b.tb.Helper()
	out := b.Run(b.under("optimize --json --budget 1h", append([]string{b.host}, scenarios...)...)...).Out
	must(b.tb, json.Unmarshal([]byte(out), &results))
	return results
}

func rewrittenLaunches(g layer.Gains) (launches int) {
	for _, gain := range g.Tuned {
		if gain.Rewrite != "" {
			launches += gain.Launches
		}
	}
	return launches
}

func TestOptimizeThenRun(t *testing.T) {
	b := newOptimizeBench(t)
	if launches := rewrittenLaunches(b.gains("", b.host, "usual")); launches != 0 {
		t.Fatalf("%d launches were rewritten before anybody asked", launches)
	}
	results := b.optimized("usual")
	if len(results) != 1 || !strings.Contains(results[0].Rewrite, "constants (divisor terms)") {
		t.Fatalf("got %+v; step varies, and the other scalars do not", results)
	}
	expect := func(flags string, launches int, scenarios ...string) layer.Gains {
		t.Helper()
		g := b.gains("--mode frozen "+flags, append([]string{b.host}, scenarios...)...)
		if got := rewrittenLaunches(g); got != launches || launchesOf(g, "sums") != 3*len(scenarios) {
			t.Errorf("%v with %q: %d launches were rewritten, not %d, in %+v", scenarios, flags, got, launches, g)
		}
		return g
	}
	expect("--inject layers", 6, "usual", "apart")
	expect("--inject preload", 3, "usual", "same")
	expect("", 0, "same", "parts", "host", "scalar", "grid", "offset")
	expect("--no-rewrites", 0, "usual")

	if again := b.optimized("usual"); !again[0].Stored || again[0].Rewrite != results[0].Rewrite {
		t.Errorf("a second search gave %+v", again)
	}
	if answer := b.Run(b.tunedb, "query", "--kernel", "sums", "--dataset", "8192", "--json"); strings.Contains(answer.Out+answer.Err, "digest") {
		t.Errorf("a plan passes for a work-group size: %+v", answer)
	}

	b.Write("include/scale.h", "#define SCALE 4\n")
	expect("", 0, "usual")
	b.Write("include/scale.h", "#define SCALE 3\n")

	stored := b.stored("sums")
	b.Run(b.tunedb, "bundle", "shipped.tunedb")
	must(t, os.RemoveAll(b.DB))
	b.Run(b.tunedb, "restore", "shipped.tunedb")
	if shipped := b.stored("sums"); len(shipped) == 0 || shipped[0].Kernel.Source != "" {
		t.Errorf("the bundle holds %d results, or their source", len(shipped))
	}
	expect("", 3, "usual")

	must(t, os.RemoveAll(b.DB))
	for i := range stored {
		stored[i].Device.Driver = "0.1"
	}
	db, err := tunedb.Open(b.DB, tunedb.Options{})
	must(t, err)
	must(t, db.Append(stored))
	must(t, db.Close())
	nativetest.Contains(t, strings.Join(expect("", 0, "usual").Notes, "\n"), "another driver")
}

func TestOneRewriteServesARangeOfGrids(t *testing.T) {
	b := newOptimizeBench(t)
	if results := b.optimized("shrinking"); len(results) != 1 || results[0].Launches != 24 {
		t.Fatalf("got %+v", results)
	}
	if g := b.gains("--mode frozen", b.host, "shrinking", "grid", "usual"); rewrittenLaunches(g) != 24 {
		t.Errorf("got %+v", g)
	}
}

func TestCaptureSavesEveryKindOfArgument(t *testing.T) {
	b := newOptimizeBench(t)
	nativetest.Contains(t, b.same("capture --out saved", b.host, "kinds", "usual", "grid"), "saved/kinds,", "saved/sums,", "saved/sums-2,")
	must(t, os.RemoveAll(filepath.Join(b.Dir, "include")))
	must(t, filepath.WalkDir(filepath.Join(b.Dir, "saved"), func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); info.Mode().Perm()&0o077 != 0 || strings.HasPrefix(entry.Name(), ".") {
			t.Errorf("%s is left over, or has the mode %v", path, info.Mode())
		}
		return err
	}))
	nativetest.Contains(t, b.Run(b.tunedb, "inspect", "saved/kinds", "--json").Out, `"findings"`)
	nativetest.Contains(t, b.Run(b.tunedb, "tune", "saved/sums", "--trials", "1", "--rounds", "1", "--arg", "terms=4").Out, "measured")
	nativetest.Contains(t, b.Run(b.tunedb, "tune", "saved/kinds", "--rounds", "1").Out, "16 (measured", "1 of 1 candidates")
	nativetest.Contains(t, b.Try(b.tunedb, "tune", "saved").Err, "holds 3 launches")

	// The saved launch must give what the program printed.
	b.Write("include/scale.h", "#define SCALE 3\n")
	const elements = 4096
	file, bytes := measure.BufferHeader(clc.Param{Type: "uint"}, 4*elements)
	data := make([]byte, bytes)
	for i, text := range strings.Fields(b.Run(b.host, "kinds").Out) {
		value, _ := strconv.Atoi(text)
		binary.LittleEndian.PutUint32(data[4*i:], uint32(value))
	}
	b.Write("printed.npy", string(file)+string(data))
	l, err := capture.Read(filepath.Join(b.Dir, "saved/kinds"))
	must(t, err)
	remove, err := l.PlaceHeaders()
	must(t, err)
	defer remove()
	own := tune.Local(l.Own.Slice()...)
	replay, err := measure.NewBench(cltest.Queue(t), l.Launch, own)
	must(t, err)
	defer replay.Close()
	_, err = replay.Calibrate(measure.Reference{Panel: []tune.Config{own}, Files: map[string]string{"out": filepath.Join(b.Dir, "printed.npy")}}, func(tune.Config) {})
	must(t, err)
	_, err = replay.Run(t.Context(), own)
	must(t, err)
}

func TestCaptureNamesWhatItCannotSave(t *testing.T) {
	b := newOptimizeBench(t)
	summary := b.same("capture --out saved --limit 20KiB --kernel sums --kernel absent", b.host, "kinds", "usual")
	nativetest.Contains(t, summary, "could not save sums, 3 launches", "limit of 20 KiB", `"absent"`)
	if left, _ := os.ReadDir(filepath.Join(b.Dir, "saved")); len(left) > 0 || strings.Contains(summary, "kinds") {
		t.Errorf("it left %v, and said %s", left, summary)
	}
	if failed := b.Try(b.under("optimize", "true")...); failed.End == "exit status 0" || !strings.Contains(failed.Err, "no OpenCL launch") {
		t.Errorf("got %+v", failed)
	}
}
