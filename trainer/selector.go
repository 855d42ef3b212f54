package trainer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/trainer/internal/selection"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A SelectorReport describes the selector of one kernel on one device. Its
// figures are cross-validated, against noisy timings and without feature time.
type SelectorReport struct {
	Device   string   `json:"device"`
	Kernel   string   `json:"kernel"`
	Inputs   int      `json:"inputs"`
	Configs  int      `json:"configs"`
	Features []string `json:"features"` // those that it reads
	// Percent is of the best configuration that was timed on each input.
	Percent float64 `json:"percent_of_best"`
	// Passed is the share of inputs on which the choice ran and was accurate.
	Passed float64 `json:"passed"`
}

// String describes the selector for people.
func (r SelectorReport) String() string {
	features := "no feature"
	if len(r.Features) > 0 {
		features = strings.Join(r.Features, ", ")
	}
	text := fmt.Sprintf("%s on %s: chooses among %d configurations by %s; %.1f%% of the best on %d held-out inputs",
		r.Kernel, r.Device, r.Configs, features, r.Percent, r.Inputs)
	if r.Passed < 1 {
		text += fmt.Sprintf(", of which %.1f%% pass", 100*r.Passed)
	}
	return text
}

// TrainSelector fits and stores the model that chooses by the features of a
// pair's datasets. It returns nil if fewer than eight datasets have features.
// The feature costs and the accuracy that the last selector was given still hold.
func TrainSelector(ctx context.Context, db *tunedb.DB, pair tunedb.Pair) (*SelectorReport, error) {
	var goal selection.Goal
	if data, err := db.Model(selectorName(pair)); err == nil && data != nil {
		if last, err := model.DecodeSelector(data); err == nil { // a damaged one is replaced
			goal = selection.Goal{Costs: last.Costs, Share: last.Share}
		}
	}
	report, err := fitSelector(ctx, db, pair, goal)
	if errors.Is(err, selection.ErrTooLittle) {
		return nil, nil
	}
	return report, err
}

func selectorName(pair tunedb.Pair) string {
	return model.SelectorName(pair.Device.ID(), pair.Kernel.ID())
}

func fitSelector(ctx context.Context, db *tunedb.DB, pair tunedb.Pair, goal selection.Goal) (*SelectorReport, error) {
	table, err := readTable(db, pair, goal)
	if err != nil {
		return nil, err
	}
	fit, err := selection.Fit(ctx, table, goal)
	if err != nil {
		return nil, fmt.Errorf("training a selector for %s: %w", pair.Kernel.Name, err)
	}
	data, err := fit.Encode()
	if err != nil {
		return nil, err
	}
	if err := db.PutModel(selectorName(pair), data); err != nil {
		return nil, err
	}
	return &SelectorReport{
		Device: pair.Device.Name, Kernel: pair.Kernel.Name, Inputs: fit.Rows, Configs: len(fit.Choices),
		Features: fit.Features, Percent: fit.Percent, Passed: fit.Passed,
	}, nil
}

const (
	// maxTableConfigs bounds the width of a table, and so the memory for its rows.
	maxTableConfigs = 256
	// fewestInputs is how often a configuration must be measured to be predicted.
	fewestInputs = 3
)

// readTable returns the datasets that have features, by the configurations of
// the parameter set that has the most measurements.
func readTable(db *tunedb.DB, pair tunedb.Pair, goal selection.Goal) (selection.Table, error) {
	var results []tune.Result
	counts := map[tune.Config]int{}
	for result, err := range db.Results(pair) {
		if err != nil {
			return selection.Table{}, err
		}
		if result.Dataset.WithArgs(nil).Features() == nil {
			continue
		}
		if goal.Share > 0 { // a timing with no score may come from an inaccurate result
			result.Measurements = slices.DeleteFunc(slices.Clone(result.Measurements), func(m tune.Measurement) bool {
				return m.Accuracy == nil && m.Failure == ""
			})
		}
		results = append(results, result)
		for _, m := range result.Measurements {
			counts[m.Config]++
		}
	}
	table := selection.Table{Configs: commonConfigs(counts)}
	for _, result := range results {
		table.Rows = append(table.Rows, selection.NewRow(result.Dataset, table.Configs, result.Measurements))
	}
	return table, nil
}

// commonConfigs returns the most measured configurations of the most measured
// parameter set.
func commonConfigs(counts map[tune.Config]int) []tune.Config {
	setOf := func(c tune.Config) string { return strings.Join(c.Names(), "\x00") }
	configs := slices.SortedFunc(maps.Keys(counts), func(a, b tune.Config) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), a.Compare(b))
	})
	totals, most := map[string]int{}, ""
	for _, config := range configs {
		set := setOf(config)
		if totals[set] += counts[config]; totals[set] > totals[most] {
			most = set
		}
	}
	configs = slices.DeleteFunc(configs, func(c tune.Config) bool { return setOf(c) != most || counts[c] < fewestInputs })
	return configs[:min(len(configs), maxTableConfigs)]
}
