package offline

import (
	"cmp"
	"slices"
	"time"

	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// stored returns what the database knows of a scenario, as one measurement for
// each configuration that holds the latest timings of all origins.
func stored(db *tunedb.DB, s tune.Scenario) ([]tune.Measurement, error) {
	if _, err := db.Refresh(); err != nil {
		return nil, err
	}
	measurements, err := db.Get(tunedb.Pair{Device: s.Device, Kernel: s.Kernel}, s.Dataset)
	if err != nil {
		return nil, err
	}
	var merged []tune.Measurement
	index := map[tune.Config]int{}
	for i, standing := range tune.Rank(measurements) {
		index[standing.Config] = i
		merged = append(merged, tune.Measurement{Config: standing.Config, Timer: standing.Timer, Failure: standing.Failure})
	}
	slices.SortStableFunc(measurements, func(a, b tune.Measurement) int { return cmp.Compare(a.Updated, b.Updated) })
	for _, m := range measurements {
		i, ranked := index[m.Config]
		if !ranked || m.Timer != merged[i].Timer {
			continue
		}
		if m.Reported > 0 {
			m.Samples = slices.Repeat([]time.Duration{m.Reported}, min(m.Timings(), tune.MaxSamples))
		}
		samples := append(merged[i].Samples, m.Samples...)
		merged[i].Samples = samples[max(len(samples)-tune.MaxSamples, 0):]
	}
	return merged, nil
}

// among returns the measurements of the given configurations.
func among(measurements []tune.Measurement, configs []tune.Config) []tune.Measurement {
	wanted := make(map[tune.Config]bool, len(configs))
	for _, c := range configs {
		wanted[c] = true
	}
	return slices.DeleteFunc(slices.Clone(measurements), func(m tune.Measurement) bool { return !wanted[m.Config] })
}

func withoutFailed(configs []tune.Config, known []tune.Measurement) []tune.Config {
	failed := map[tune.Config]bool{}
	for _, m := range known {
		failed[m.Config] = m.Failure != ""
	}
	return slices.DeleteFunc(slices.Clone(configs), func(c tune.Config) bool { return failed[c] })
}
