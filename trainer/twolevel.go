package trainer

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tunedb/tunedb/internal/variantspace"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/trainer/internal/selection"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A TwoLevelReport describes a training by [TwoLevel]. Compared holds the landmarks.
type TwoLevelReport[In any] struct {
	FuncReport
	// OneLevel is the baseline that the second level improves on: it returns the
	// landmark that was tuned for the cluster nearest to an input.
	OneLevel func(In) tune.Config `json:"-"`
}

// TwoLevel trains a function with more configurations than can be measured on
// every input.
//
// The first level clusters the inputs by their features, and searches for the
// best configuration on each cluster's most typical input: its landmark. The
// second measures every landmark on every input, and fits to those results the
// selector with the least run time plus feature time that is accurate enough.
// Inputs that look alike need not run alike, which is why the clusters are not
// used to choose.
func TwoLevel[In, Out any](ctx context.Context, f *lookup.Func[In, Out], inputs []In, o FuncOptions) (*TwoLevelReport[In], error) {
	b, err := newFuncBench(ctx, f, inputs, o)
	if err != nil {
		return nil, err
	}
	// The default is always a landmark, since it takes every input.
	fallback := slices.IndexFunc(b.space, func(v variantspace.Variant) bool { return v.Name == b.spec.Default })
	landmarks := []tune.Config{b.space.Config(b.space.First(max(fallback, 0)))}
	tuneFor := func(i int) (tune.Config, error) {
		best, err := b.search(ctx, inputs[i], landmarks, rand.New(rand.NewPCG(uint64(i), 1)))
		if err == nil && !slices.Contains(landmarks, best) {
			landmarks = append(landmarks, best)
		}
		return best, b.onInput(i, err)
	}
	// Only one level of each feature is used, since more would weigh that feature twice.
	rows := make([]selection.Row, len(inputs))
	for i, in := range inputs {
		rows[i] = b.cheapestRow(in)
	}
	space := selection.NewSpace(rows)
	points := space.Points(rows)
	var centres [][]float64
	var tuned []tune.Config
	for _, i := range selection.Clusters(points, b.Landmarks) {
		best, err := tuneFor(i)
		if err != nil {
			return nil, err
		}
		centres, tuned = append(centres, points[i]), append(tuned, best)
	}
	// What is accurate for a typical input fails on the harder half of its cluster,
	// and the hardest inputs of all would be left with the default.
	for i, spare := 0, b.Landmarks/2; b.spec.Accuracy != nil && i < len(inputs) && spare > 0; i++ {
		served, err := b.anyPasses(ctx, inputs[i], landmarks[1:])
		if err != nil {
			return nil, b.onInput(i, err)
		}
		if !served {
			spare--
			if _, err := tuneFor(i); err != nil {
				return nil, err
			}
		}
	}
	b.Configs = landmarks
	if err := b.measureAll(ctx); err != nil {
		return nil, err
	}
	report, err := b.fit(ctx)
	if err != nil {
		return nil, err
	}
	return &TwoLevelReport[In]{FuncReport: *report, OneLevel: func(in In) tune.Config {
		at, _ := selection.Nearest(centres, space.Points([]selection.Row{b.cheapestRow(in)})[0])
		return tuned[at]
	}}, nil
}

// cheapestRow returns an input's features at their cheapest levels.
func (b *funcBench[In, Out]) cheapestRow(in In) selection.Row {
	row := selection.Row{Inputs: map[string]float64{}}
	for _, feature := range b.spec.Features {
		row.Inputs[feature.Name] = feature.Of(in, 0)
	}
	return row
}

// anyPasses reports whether one of the configurations is accurate on an input.
func (b *funcBench[In, Out]) anyPasses(ctx context.Context, in In, configs []tune.Config) (bool, error) {
	for _, config := range slices.Backward(configs) {
		m := tune.Measurement{Config: config}
		if err := b.racer.sample(ctx, in, &m); err != nil || m.Failure == "" {
			return err == nil, err
		}
	}
	return false, nil
}
