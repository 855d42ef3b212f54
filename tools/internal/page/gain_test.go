package page

import (
	"io"
	"testing"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestOnlyCheckedRewritesCountAsGains(t *testing.T) {
	original := rewrite.Plan{Conditions: rewrite.Conditions{Smallest: tune.Size{64}, Largest: tune.Size{64}}}
	faster := original
	faster.Group = tune.Size{32}
	checked, trials := rewrite.Datasets(tune.Size{64}, "key")
	summary, err := Report(io.Discard, func(yield func(tune.Result, error) bool) {
		for _, dataset := range []tune.Dataset{checked, trials} {
			yield(tune.Result{Scenario: tune.Scenario{Device: tune.Device{Name: "d"}, Kernel: tune.Kernel{Name: "k"}, Dataset: dataset}, Measurements: []tune.Measurement{
				{Config: original.Config(), Reported: 400}, {Config: faster.Config(), Reported: 100},
			}}, nil)
		}
	}, func(tune.Scenario) (tune.Config, error) { return tune.Config{}, nil })
	if err != nil || summary.Scenarios != 1 || summary.OverOwn.Most != 4 || summary.OverMedian.Scenarios != 0 {
		t.Errorf("got %+v, %v", summary, err)
	}
}
