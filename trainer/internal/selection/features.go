package selection

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tunedb/tunedb/tunedb/model"
)

// informative returns the inputs that are more than noise: those whose values,
// when shuffled between rows, make held-out predictions measurably worse.
func informative(ctx context.Context, t Table, inputs []string) ([]string, error) {
	f, err := fitStage(ctx, t, inputs, screening, 0)
	if err != nil {
		return nil, err
	}
	// Few rows cannot show that a feature is noise, and dropping a useful one costs more than keeping a useless one.
	standardErrors := min(float64(len(t.Rows))/150, 2)
	rng := rand.New(rand.NewPCG(1, 1))
	return slices.DeleteFunc(slices.Clone(inputs), func(input string) bool {
		const shuffles = 4
		rises, usual := make([]float64, len(t.Rows)), 0.0
		for r := range rises {
			before, x := f.heldOutError(r, f.x[r]), slices.Clone(f.x[r])
			usual += before / float64(len(rises))
			for range shuffles {
				other := f.x[rng.IntN(len(rises))]
				for i, column := range f.columns {
					if column.Input == input {
						x[i] = other[i]
					}
				}
				rises[r] += (f.heldOutError(r, x) - before) / shuffles
			}
		}
		mean, deviation := stat.MeanStdDev(rises, nil)
		return mean <= standardErrors*max(stat.StdErr(deviation, float64(len(rises))), 0.015*usual)
	}), nil
}

// heldOutError returns the loss on row r, with x for its columns, of the network
// that did not learn from it.
func (f *fitted) heldOutError(r int, x []float32) float64 {
	predicted, out := make([]float32, f.outputs), make([]float64, f.outputs)
	f.Networks[r%len(f.Networks)].Predict(x, predicted, f.outputs)
	for o, value := range predicted {
		if out[o] = float64(value); o < len(f.Configs) {
			out[o] /= f.spread
		}
	}
	return f.rowLoss(r, out, make([]float64, f.outputs))
}

// leastGain is the part of the run time that one more feature or stage must save
// to be believed.
const leastGain = 0.001

// price returns the log of the slowdown from computing some inputs.
func (g Goal) price(inputs []string) float64 {
	total := 0.0
	for _, input := range inputs {
		total += g.Costs[input]
	}
	return math.Log1p(total)
}

// affordable returns the inputs that give the least run time plus feature time.
// To the free ones that are informative it adds the most useful other one at a
// time, and looks one step past a failure to gain, since a ratio needs both terms.
func affordable(ctx context.Context, t Table, inputs []string, g Goal) ([]string, error) {
	// A feature counts as free if its cost is below the smallest gain that this number of rows can show.
	const resolution = 0.12
	var free, left []string
	for _, input := range inputs {
		if g.Costs[input] <= max(leastGain, resolution/float64(len(t.Rows))) {
			free = append(free, input)
		} else {
			left = append(left, input)
		}
	}
	best, err := informative(ctx, t, free)
	if err != nil || len(left) == 0 {
		return best, err
	}
	costOf := func(subset []string) (float64, error) {
		f, err := fitStage(ctx, t, subset, quick, g.Share)
		if err != nil {
			return 0, err
		}
		return f.cost + g.price(subset) + leastGain*float64(len(subset)), nil
	}
	chosen := slices.Clone(best)
	least, err := costOf(chosen)
	for err == nil && len(chosen) < len(best)+2 {
		left = slices.DeleteFunc(left, func(input string) bool { return g.price(append(chosen, input)) >= least })
		if len(left) == 0 {
			break
		}
		costs := make([]float64, len(left))
		for i := 0; i < len(left) && err == nil; i++ {
			costs[i], err = costOf(append(chosen, left[i]))
		}
		at := argmin(len(left), func(i int) float64 { return costs[i] })
		chosen, left = append(chosen, left[at]), slices.Delete(left, at, at+1)
		if costs[at] < least {
			best, least = slices.Clone(chosen), costs[at]
		}
	}
	return best, err
}

// shortcut returns a stage to try before the last, which does without the
// costliest input, or nil if no margin of confidence makes that pay.
func shortcut(ctx context.Context, last *fitted, inputs []string, g Goal) (*fitted, error) {
	if g.price(inputs) < 10*leastGain {
		return nil, nil
	}
	costliest := argmin(len(inputs), func(i int) float64 { return -g.Costs[inputs[i]] })
	fewer := slices.Delete(slices.Clone(inputs), costliest, costliest+1)
	first, err := fitStage(ctx, last.Table, fewer, thorough, g.Share)
	if err != nil {
		return nil, err
	}
	least := last.cost + g.price(inputs) - 3*leastGain
	for _, margin := range []float32{0.05, 0.1, 0.2, 0.4, 0.8, 1.6} {
		scores, price := slices.Clone(last.scores), g.price(inputs)
		for r := range scores {
			if model.Lead(first.scores[r]) >= margin {
				scores[r] = first.scores[r]
				price -= (g.price(inputs) - g.price(fewer)) / float64(len(scores))
			}
		}
		if cost := assess(last.Rows, scores, g.Share).cost + price; cost < least {
			least, first.Margin = cost, margin
		}
	}
	if first.Margin == 0 {
		return nil, nil
	}
	return first, nil
}
