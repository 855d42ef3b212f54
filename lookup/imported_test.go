package lookup_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestParametersThatFormAGroupKeepToTheLimits(t *testing.T) {
	tuner := openTuner(t, t.TempDir())
	for i, c := range []struct {
		over, within string
		group        tune.Size // that a file gives for the first
	}{
		{over: `{"COPY_DIMX": 32, "COPY_DIMY": 32}`, within: `{"COPY_DIMX": 16, "COPY_DIMY": 16}`},
		{over: `{"PAD_DIMX": 32, "PAD_DIMY": 16}`, within: `{"PAD_DIMX": 32, "PAD_DIMY": 8}`},
		{over: `{"TRA_DIM": 32}`, within: `{"TRA_DIM": 16}`},
		{over: `{"PADTRA_TILE": 32}`, within: `{"PADTRA_TILE": 16}`},
		{over: `{"MDIMC": 32, "NDIMC": 16, "MDIMA": 8}`, within: `{"MDIMC": 16, "NDIMC": 16, "MDIMA": 32}`},
		{over: `{"MDIMCD": 32, "NDIMCD": 32}`, within: `{"MDIMCD": 8, "NDIMCD": 32}`},
		{over: `{"WGS": 512, "WPT": 1}`, within: `{"WGS": 256, "WPT": 8}`},
		{over: `{"WGS3": 512}`, within: `{"WGS3": 128}`},
		{over: `{"WGS1": 128, "WGS2": 4, "WPT": 1}`, within: `{"WGS1": 64, "WGS2": 4, "WPT": 1}`},
		{over: `{"WGS1": 64, "WGS2": 512, "VW": 1}`, within: `{"WGS1": 256, "WGS2": 256, "VW": 1}`},
		{over: `{"threads": 2}`, within: `{"threads": 1}`, group: tune.Size{512, 1, 1}},
	} {
		over, within, kernel := configOf(t, c.over), configOf(t, c.within), tune.Kernel{Name: fmt.Sprint("k", i), MaxWorkGroupSize: 256}
		importResults(t, tuner, tune.Result{Scenario: tune.Scenario{Device: gpu, Kernel: kernel, Dataset: fullHD}, Measurements: []tune.Measurement{
			{Config: over, Reported: time.Millisecond, Group: c.group}, {Config: within, Reported: time.Second},
		}})
		for _, option := range []lookup.SiteOption{lookup.StoredParams(), lookup.Candidates(over, within)} {
			if x := prepareSite(t, tuner, gpu, kernel, option).Explain(fullHD); x.Answer.Config() != within || len(x.Excluded) != 1 {
				t.Errorf("%v: the answer is %v, and %v is excluded", over, x.Answer.Config(), x.Excluded)
			}
		}
		kernel.MaxWorkGroupSize = 1024
		if got := prepareSite(t, tuner, gpu, kernel, lookup.StoredParams()).Best(fullHD).Config(); got != over {
			t.Errorf("within the limit, the answer is %v, not %v", got, over)
		}
	}
}

func TestTableOfWinnersServesTheNearestListedSize(t *testing.T) {
	tuner, kernel := openTuner(t, t.TempDir()), tune.Kernel{Name: "moe"}
	entry := func(batch, tile int) tune.Result {
		return tune.Result{Scenario: tune.Scenario{Device: gpu, Kernel: kernel, Dataset: tune.Grid(batch)}, Measurements: []tune.Measurement{
			{Config: configOf(t, fmt.Sprintf(`{"tile": %d}`, tile)), Winner: true},
		}}
	}
	importResults(t, tuner, entry(1, 1), entry(1024, 2), entry(1536, 3), entry(2048, 3), entry(3072, 3), entry(4096, 4))
	site := prepareSite(t, tuner, gpu, kernel, lookup.StoredParams())
	for batch, want := range map[int]string{2: "tile=1", 512: "tile=1", 513: "tile=2", 1025: "tile=2", 1280: "tile=2", 1281: "tile=3", 3584: "tile=3", 3585: "tile=4", 99999: "tile=4"} {
		if got := site.Best(tune.Grid(batch)); got.Config().String() != want || got.Source() != lookup.Similar {
			t.Errorf("%d: got %v (%v), want %s", batch, got.Config(), got.Source(), want)
		}
	}
	for _, tile := range []int{64, 2, 16} { // a retuned table, a return to the first, and another
		importResults(t, tuner, entry(1024, tile))
		site = prepareSite(t, tuner, gpu, kernel, lookup.StoredParams())
		for _, batch := range []int{1024, 1025} {
			if got := site.Best(tune.Grid(batch)).Config().String(); got != fmt.Sprint("tile=", tile) {
				t.Errorf("%d: got %s after a table with %d", batch, got, tile)
			}
		}
	}
}

func TestLatestVersionAnswersAHostThatNamesNone(t *testing.T) {
	tuner := openTuner(t, t.TempDir())
	for version, size := range map[string]tune.Size{"2.9.1": {8, 8}, "2.10.0": {16, 16}, "2.4.0": {32, 4}} {
		importResults(t, tuner, times{size: time.Duration(size.Items())}.result(tune.Device{Name: "d", Driver: version}, brighten, fullHD))
	}
	expectChoice(t, prepareSite(t, tuner, tune.Device{Name: "d"}, brighten).Best(fullHD), lookup.Measured, tune.Size{16, 16})
}

func TestWarnings(t *testing.T) {
	tuner := openTuner(t, t.TempDir())
	for want, kernel := range map[string]tune.Kernel{
		"":                          brighten,
		`no kernel "darken"`:        {Name: "darken", Source: brighten.Source},
		"limit of 1024 work-items":  {Name: "k", RequiredSize: tune.Size{64, 32, 1}},
		"1024x1024x64 in each":      {Name: "k", RequiredSize: tune.Size{1, 1, 128}},
		"do not rest on its source": {Name: "k", Source: " "},
	} {
		if got := strings.Join(prepareSite(t, tuner, gpu, kernel).Warnings(), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
