package race

import (
	"slices"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestTheSlowAndTheFailedLeaveAndTheLeaderKeepsChallengersCompany(t *testing.T) {
	rules := Rules{
		Typical: tune.Median,
		Enough:  func(m *tune.Measurement, _ time.Duration) bool { return len(m.Samples) >= 4 },
		Margin:  func(*tune.Measurement, time.Duration) float64 { return 1.5 },
	}
	resumed := &tune.Measurement{Samples: []time.Duration{100, 100, 100, 100}}
	near, slow, failing := &tune.Measurement{}, &tune.Measurement{}, &tune.Measurement{}
	all := []*tune.Measurement{resumed, near, slow, failing}
	times := map[*tune.Measurement]time.Duration{resumed: 100, near: 120, slow: 200}
	launches := make([]int, len(all))
	err := rules.Run(all, 1, func(field []*tune.Measurement) error {
		for _, m := range field {
			if launches[slices.Index(all, m)]++; m == failing {
				m.Failure = tune.Refused
			} else {
				Add(m, times[m])
			}
		}
		return nil
	})
	if want := []int{4, 4, 1, 1}; err != nil || !slices.Equal(launches, want) {
		t.Errorf("launches %v, want %v: %v", launches, want, err)
	}
}
