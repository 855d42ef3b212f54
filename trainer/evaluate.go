package trainer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Split says what a cross-validation holds out.
type Split string

// The splits.
const (
	ByKernel  Split = "kernel"
	ByDataset Split = "dataset"
	ByDevice  Split = "device"
)

// A Score says how near some choices came to the fastest size that was timed.
type Score struct {
	Scenarios int     `json:"scenarios"` // in which there was such a choice
	Percent   float64 `json:"percent"`   // the geometric mean of best time over chosen time
	P10       float64 `json:"p10"`       // its tenth percentile
}

// An Evaluation compares ways to choose a work-group size with no timing of the
// scenario. Each chooses among the sizes that were timed.
type Evaluation struct {
	By Split `json:"by"`
	// Groups is the number of kernels, datasets or devices. With fewer than two
	// nothing can be held out, and Trained and Fixed are empty.
	Groups int `json:"groups"`
	// Trained is the model after training on the other parts, and Builtin before.
	Trained Score `json:"trained"`
	Builtin Score `json:"builtin"`
	// Fixed is the one size that did best in the other parts, or where that was
	// not timed, the next best.
	Fixed  Score `json:"best_fixed"`
	Driver Score `json:"driver"`
}

// Evaluate cross-validates the model of work-group sizes on the scenarios in db
// that have three timed sizes or more, once for each split. It stores nothing.
func Evaluate(ctx context.Context, db *tunedb.DB, parts int, splits ...Split) ([]Evaluation, error) {
	if parts < 2 {
		return nil, fmt.Errorf("cross-validation takes at least 2 folds, not %d", parts)
	}
	keys := map[Split]func(*profile) string{
		ByKernel:  func(p *profile) string { return p.kernel },
		ByDataset: func(p *profile) string { return p.grid.String() },
		ByDevice:  func(p *profile) string { return p.device.Model() },
	}
	for _, by := range splits {
		if keys[by] == nil {
			return nil, fmt.Errorf("cannot hold out by %q, only by kernel, dataset or device", by)
		}
	}
	profiles, err := readProfiles(ctx, db)
	if err != nil {
		return nil, err
	}
	var builtin, driver []float64
	for _, p := range profiles {
		builtin = append(builtin, p.regret(p.expected))
		if i := slices.IndexFunc(p.sizes, tune.Size.IsZero); i >= 0 {
			driver = append(driver, float64(p.measured[i]))
		}
	}
	var evaluations []Evaluation
	for _, by := range splits {
		groupOf, groups := numbered(profiles, keys[by])
		var trained, fixed []float64
		for part := 0; part < min(parts, groups) && groups > 1; part++ {
			var seen, unseen []*profile
			for i, p := range profiles {
				if groupOf[i]%parts == part {
					unseen = append(unseen, p)
				} else {
					seen = append(seen, p)
				}
			}
			regrets, err := trainedRegrets(ctx, seen, unseen)
			if err != nil {
				return nil, err
			}
			trained, fixed = append(trained, regrets...), append(fixed, fixedRegrets(seen, unseen)...)
		}
		evaluations = append(evaluations, Evaluation{by, groups, scoreOf(trained), scoreOf(builtin), scoreOf(fixed), scoreOf(driver)})
	}
	return evaluations, nil
}

// trainedRegrets goes through the stored form, as a host's answers do.
func trainedRegrets(ctx context.Context, seen, unseen []*profile) ([]float64, error) {
	corrections, _, err := fitCorrections(ctx, seen)
	if err != nil {
		return nil, err
	}
	sizes, err := model.DecodeSizes(sizenet.EncodeCorrections(corrections))
	if err != nil {
		return nil, err
	}
	var regrets []float64
	var predictor *model.Predictor
	for i, p := range unseen {
		if i == 0 || p.subject != unseen[i-1].subject {
			predictor = sizes.For(p.device, p.features, p.dims)
		}
		regrets = append(regrets, p.regret(p.predict(predictor)))
	}
	return regrets, nil
}

// fixedRegrets ranks sizes by their mean regret in the same domain, or if none of
// that was seen, on all devices.
func fixedRegrets(seen, unseen []*profile) []float64 {
	type key struct {
		domain
		size tune.Size
	}
	// A size that was seldom timed must not win by luck, so each starts with one made-up slow result.
	sums, counts := map[key]float64{}, map[key]float64{}
	for _, p := range seen {
		for _, d := range []domain{p.domain(), {dims: p.dims}} {
			for i, size := range p.sizes {
				sums[key{d, size}] += float64(p.measured[i])
				counts[key{d, size}]++
			}
		}
	}
	var regrets []float64
	for _, p := range unseen {
		chosen, least, own := -1, math.Inf(1), p.domain()
		for _, d := range []domain{own, {dims: p.dims}} {
			for i, size := range p.sizes {
				at := key{d, size}
				if mean := (sums[at] + 1) / (counts[at] + 1); counts[at] > 0 && !size.IsZero() && mean < least {
					chosen, least = i, mean
				}
			}
			if chosen >= 0 {
				regrets = append(regrets, float64(p.measured[chosen]))
				break
			}
		}
	}
	return regrets
}

func scoreOf(regrets []float64) Score {
	if len(regrets) == 0 {
		return Score{}
	}
	worstFirst := slices.SortedFunc(slices.Values(regrets), func(a, b float64) int { return cmp.Compare(b, a) })
	return Score{len(regrets), percentOf(regrets), 100 * math.Exp(-worstFirst[len(regrets)/10])}
}
