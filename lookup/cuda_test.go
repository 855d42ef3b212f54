package lookup

import (
	"testing"

	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestCUDASites(t *testing.T) {
	const source = `__global__ void __launch_bounds__(128) fill(float *out, int w, int h) {
		int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
		if (x < w && y < h) out[y * w + x] = 1;
	}`
	tuner, err := Open(t.TempDir(), WithMode(Search))
	if err != nil {
		t.Fatal(err)
	}
	defer tuner.Close()
	gpu := tune.Device{Name: "NVIDIA H100", MaxWorkGroupSize: 1024}
	for name, c := range map[string]struct {
		kernel   tune.Kernel
		grid     tune.Size
		options  []SiteOption
		maxItems int
	}{
		"told from the source": {tune.Kernel{Name: "fill", Source: source}, tune.Size{1009, 1013}, nil, 128},
		"with no source":       {tune.Kernel{Name: "other", Language: tune.CUDA}, tune.Size{1009, 1013}, nil, 1024},
		"of many rows":         {tune.Kernel{Name: "fill", Source: source}, tune.Size{512, 300_000}, nil, 128},
		"of one thread":        {tune.Kernel{Name: "fill", Source: source}, tune.Size{1, 1}, nil, 128},
		"with dividing sizes":  {tune.Kernel{Name: "fill", Source: source}, tune.Size{1009, 24}, []SiteOption{DividingSizes()}, 128},
	} {
		site, err := tuner.Prepare(gpu, c.kernel, c.options...)
		if err != nil {
			t.Fatal(err)
		}
		dataset := tune.Grid(c.grid.Slice()...)
		for i := range 200 {
			choice := site.ChooseFor(tune.Launch{Dataset: dataset, HasOwn: i%2 == 0})
			local, global := choice.Local(), choice.Global()
			if local.IsZero() || local.Items() > c.maxItems || global != c.grid.RoundUp(local) || global[1]/local[1] > 65535 || c.options != nil && global != c.grid {
				t.Fatalf("%s: blocks of %v over %v", name, local, global)
			}
			site.Record(choice, 1000, nil)
		}
		if site.Best(tune.Dataset{}).Local().IsZero() {
			t.Errorf("%s: with no dataset, the size is left to the driver", name)
		}
	}
	if _, err := tuner.Prepare(gpu, tune.Kernel{Name: "k", Language: "metal"}); err == nil {
		t.Error("an unknown language was accepted")
	}
	triton := tune.NewConfig(tune.Param{Name: "BLOCK_SIZE", Value: tune.Int(4096)}, tune.Param{Name: "num_warps", Value: tune.Int(4)})
	if _, err := tuner.Prepare(gpu, tune.Kernel{Name: "k"}, Candidates(triton)); err != nil {
		t.Errorf("Triton's BLOCK_SIZE was taken for a work-group size: %v", err)
	}
}
