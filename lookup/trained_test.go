package lookup_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// The first release trained the bundle's model, over the networks that it had, on
// made-up timings of a device that likes 8x8 along rows and 16x4 down columns.
func TestAModelThatAReleaseTrainedKeepsServing(t *testing.T) {
	bundle, err := os.ReadFile(filepath.Join(testenv.Root(t), "testdata", "format-1", "trained.bundle"))
	must(t, err)
	var warnings bytes.Buffer
	trained := openTuner(t, t.TempDir(), lookup.WithBundle(bundle), lookup.WithLogger(slog.New(slog.NewTextHandler(&warnings, nil))))
	device := tune.Device{Name: "NVIDIA Oddity", Type: "gpu", ComputeUnits: 100, MaxWorkGroupSize: 256}
	for index, want := range map[string]tune.Size{"y * w + x": {8, 8}, "x * h + y": {16, 4}} {
		kernel := tune.Kernel{Name: "unseen", Padded: true, Source: `kernel void unseen(global const float *in, global float *out, int w, int h) {
			int x = get_global_id(0), y = get_global_id(1);
			if (x < w && y < h) out[` + index + `] = 2 * in[` + index + `] + 1;
		}`}
		expectChoice(t, prepareSite(t, trained, device, kernel).Best(fullHD), lookup.Predicted, want)
		if prepareSite(t, openTuner(t, t.TempDir()), device, kernel).Best(fullHD).Local() == want {
			t.Error("the built-in model is right already, so the test shows nothing")
		}
	}
	if must(t, trained.Close()); warnings.Len() > 0 {
		t.Error(warnings.String())
	}
}
