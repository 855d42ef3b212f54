package trainer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/model"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// fewestSizes is how many timed sizes make a scenario worth learning from.
const fewestSizes = 3

// A subject is a kernel on a device, over grids of so many dimensions.
type subject struct {
	device   tune.Device
	kernel   string // its name: versions of one kernel are held out together
	features map[string]float64
	dims     int
	inputs   map[string]float64 // what trees may test
	builtin  *model.Predictor
}

// A profile is how the timed work-group sizes of one scenario fared.
type profile struct {
	*subject
	grid     tune.Size
	sizes    []tune.Size
	measured []float32 // the log of each size's time over the best
	expected []float32 // the same, by the built-in model
}

// readProfiles returns each stored scenario that has extents and enough timed sizes.
func readProfiles(ctx context.Context, db *tunedb.DB) ([]*profile, error) {
	pairs, err := db.Pairs("")
	if err != nil {
		return nil, err
	}
	var profiles []*profile
	for _, pair := range pairs {
		subjects := map[subjectKey]*subject{}
		for result, err := range db.Results(pair) {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			p, dims := profileOf(result), result.Dataset.Dims()
			if p == nil {
				continue
			}
			key := subjectKey{dims, fmt.Sprint(result.Dataset.Args())}
			if subjects[key] == nil {
				kernel, _, err := db.Kernel(pair.Kernel.ID())
				if err != nil {
					return nil, err
				}
				kernel.Name = pair.Kernel.Name
				subjects[key] = subjectOf(pair.Device, kernel, result.Dataset)
			}
			p.subject = subjects[key]
			p.expected = p.predict(p.builtin)
			profiles = append(profiles, p)
		}
	}
	return profiles, nil
}

type subjectKey struct {
	dims int
	args string
}

// featuresOf analyses a kernel with the arguments that a dataset keeps, and guesses the rest.
func featuresOf(k tune.Kernel, dataset tune.Dataset) map[string]float64 {
	analysis, stored := clc.Analyze(k), dataset.Args()
	if len(stored) == 0 {
		return analysis.Features
	}
	args := slices.Repeat([]float64{math.NaN()}, len(analysis.Arguments))
	for i, a := range analysis.Arguments {
		if value, known := stored[a.Name]; known {
			args[i] = value
		}
	}
	return clc.AnalyzeLaunch(k, tune.Launch{Args: args}).Features
}

func subjectOf(d tune.Device, k tune.Kernel, dataset tune.Dataset) *subject {
	dims := dataset.Dims()
	s := &subject{device: d, kernel: k.Name, dims: dims}
	if k.Source != "" {
		s.features = featuresOf(k, dataset)
	}
	s.inputs, s.builtin = sizenet.Describe(d, s.features, dims), model.Builtin().For(d, s.features, dims)
	return s
}

// profileOf returns nil for a result that says too little about sizes.
// Configurations with other parameters are different programs, and do not count.
func profileOf(result tune.Result) *profile {
	if result.Dataset.Dims() == 0 || len(result.Measurements) < fewestSizes {
		return nil
	}
	p := &profile{grid: result.Dataset.Extents()}
	var best float64
	sized := slices.DeleteFunc(slices.Clone(result.Measurements), func(m tune.Measurement) bool { return !m.Config.IsLocal() })
	for _, standing := range tune.Rank(sized) {
		if standing.Failure == "" && standing.Time > 0 {
			size, _ := standing.Config.Local()
			best = cmp.Or(best, float64(standing.Time))
			p.sizes, p.measured = append(p.sizes, size), append(p.measured, float32(math.Log(float64(standing.Time)/best)))
		}
	}
	if len(p.sizes) < fewestSizes {
		return nil
	}
	// If the sizes stayed in the order of their times, a tie between predictions would go to the true winner.
	slices.Reverse(p.sizes)
	slices.Reverse(p.measured)
	return p
}

func (p *profile) predict(predictor *model.Predictor) []float32 {
	means := make([]float32, len(p.sizes))
	predictor.Over(p.sizes).Mean(p.grid, means)
	return means
}

// regret returns the log time, over the best, of the size that is predicted best.
func (p *profile) regret(predicted []float32) float64 {
	return float64(p.measured[slices.Index(predicted, slices.Min(predicted))])
}
