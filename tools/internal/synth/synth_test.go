package synth

import (
	"context"
	"errors"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

var simulated = flag.Int("simulated", 50, "how many kernels to run under Oclgrind")

func TestKernelsAreSeededAndVaried(t *testing.T) {
	bodies, kinds := map[string]bool{}, map[string]bool{}
	for number := range 1000 {
		k := Generate(number)
		if k.Source != Generate(number).Source {
			t.Fatalf("kernel %d differs between two calls", number)
		}
		bodies[strings.Replace(k.Source, k.Name, "", 1)] = true
		kinds[k.Family+strconv.Itoa(k.Dims)] = true
	}
	if len(bodies) < 900 || len(kinds) < 38 {
		t.Errorf("1000 kernels hold %d different bodies of %d kinds", len(bodies), len(kinds))
	}
}

// The test runs itself under Oclgrind, which reports every access outside a buffer.
func TestKernelsStayInsideTheirBuffers(t *testing.T) {
	if os.Getenv("SYNTH_SIMULATED") == "" {
		path, err := exec.LookPath("oclgrind")
		if err != nil {
			t.Skip("oclgrind is not installed")
		}
		command := exec.Command(path, os.Args[0], "-test.v", "-test.run", t.Name(), "-simulated", strconv.Itoa(*simulated))
		command.Env = append(os.Environ(), "SYNTH_SIMULATED=1", "TUNEDB_OPENCL_LIBRARY=liboclgrind-rt.so")
		out, err := command.CombinedOutput()
		if err != nil || strings.Contains(string(out), "Invalid") || strings.Contains(string(out), "divergence") {
			t.Fatalf("%v\n%.6000s", err, out)
		}
		if strings.Contains(string(out), "SKIP") {
			t.Skipf("%s", out)
		}
		return
	}
	device, err := opencl.Select("oclgrind")
	if err != nil {
		t.Skip(err)
	}
	cl := must(opencl.NewContext(device))
	queue := must(cl.NewQueue(device))
	for number := range *simulated {
		k := Generate(number)
		grid, local := []tune.Size{{77}, {9, 13}, {8, 9, 8}}[k.Dims-1], []tune.Size{{24}, {6, 4}, {3, 2, 5}}[k.Dims-1]
		m, bytes := memory{imageSize: grid}, k.BufferBytes(grid)+4
		if err := errors.Join(m.allocate(cl, bytes, bytes), m.allocateImages(cl, k)); err != nil {
			t.Fatal(err)
		}
		program, err := cl.Build(k.Source, "")
		if err != nil {
			t.Errorf("%v\n%s", err, k.Source)
			continue
		}
		timer := Timer{Queue: queue, Kernel: must(program.Kernel(k.Name))}
		if k.TileBytes != nil {
			timer.Before = func(local tune.Size) error { return timer.Kernel.SetLocal(7, k.TileBytes(local)) }
		}
		if err := m.bind(timer.Kernel, k, grid); err != nil {
			t.Fatal(err)
		}
		if times, err := timer.Round(context.Background(), k.Grid(grid), []tune.Size{local}); err != nil || times[0] == 0 {
			t.Errorf("%s took %v: %v", k.Name, times, err)
		}
		m.release()
	}
}

func TestSweepTimesEverySizeOnEveryGrid(t *testing.T) {
	bench := must(NewBench(cltest.Device(t)))
	defer bench.Close()
	bench.sizes, bench.grids, bench.manyBits = 5, 2, 15
	sweep := must(bench.Sweep(context.Background(), Generate(2)))
	results := sweep.Results()
	if len(results) != 2 {
		t.Fatalf("got %d results", len(results))
	}
	for _, result := range results {
		standings := tune.Rank(result.Measurements)
		if len(standings) != 5 || standings[4].Time <= 0 {
			t.Errorf("%v has the standings %v", result.Dataset, standings)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRunResumesAfterWhatIsStored(t *testing.T) {
	device := cltest.Device(t)
	bench := must(NewBench(device))
	defer bench.Close()
	bench.sizes, bench.grids, bench.manyBits = 3, 1, 14
	db := must(tunedb.Open(t.TempDir(), tunedb.Options{}))
	defer db.Close()
	for range 2 {
		stored := must(Stored(db, device.Describe()))
		ctx, cancel := context.WithCancel(context.Background())
		err := bench.Run(ctx, func(number int) bool { return !stored[number] }, func(sweep *corpus.Sweep) error {
			cancel()
			return db.Append(sweep.Results())
		})
		if cancel(); err != nil {
			t.Fatal(err)
		}
	}
	if stored := must(Stored(db, device.Describe())); len(stored) != 2 || !stored[0] || !stored[1] {
		t.Errorf("two runs stored %v", stored)
	}
}
