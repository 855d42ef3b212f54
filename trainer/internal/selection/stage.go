package selection

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/tunedb/tunedb/tunedb/model"
)

// An effort is the size of an ensemble: one network and some trees for each part.
type effort struct{ parts, units, steps, trees int }

var (
	// quick is enough to compare sets of features.
	quick = effort{parts: 3, units: 8, steps: 60}
	// screening is enough to tell a feature from noise.
	screening = effort{parts: 3, units: 12, steps: 150}
	committee = effort{parts: 6, units: 12, steps: 100}
	thorough  = effort{parts: 8, units: 16, steps: 300, trees: 4}
)

// A fitted stage comes with what it predicts for rows that it did not learn from.
type fitted struct {
	model.Stage
	*problem
	scores [][]float32
	outcome
}

// fitStage fits an ensemble on some inputs. The same table gives the same stage.
func fitStage(ctx context.Context, t Table, inputs []string, e effort, share float64) (*fitted, error) {
	p := newProblem(t, inputs)
	f := &fitted{problem: p, Stage: model.Stage{Columns: p.columns, Networks: make([]model.Network, e.parts)}}
	err := each(ctx, e.parts, func(part int, rng *rand.Rand) error {
		f.Networks[part] = fitNetwork(p, p.others(part, e.parts), e, rng)
		return nil
	})
	if err != nil {
		return nil, err
	}
	byNetwork := make([][]float32, len(p.Rows))
	for r := range byNetwork {
		byNetwork[r] = make([]float32, p.outputs)
		f.Networks[r%e.parts].Predict(p.x[r], byNetwork[r], len(p.Configs))
	}
	byTrees := byNetwork
	if e.trees > 0 && len(p.columns) > 0 && !p.absolute {
		if byTrees, err = f.fitForest(ctx, byNetwork, e); err != nil {
			return nil, err
		}
	}
	f.blend(byNetwork, byTrees, share)
	return f, nil
}

// blend sets the weight of the trees and the penalty for risk to those whose
// held-out choices cost least.
func (f *fitted) blend(byNetwork, byTrees [][]float32, share float64) {
	weights, penalties := []float32{0, 0.25, 0.5, 0.75, 1}, []float32{0}
	if len(f.Trees) == 0 {
		weights = weights[:1]
	}
	if f.outputs > len(f.Configs) {
		penalties = []float32{2, 4, 8, 16, 32, 64, 128}
	}
	// An even blend is the safest, so another must beat it by more than one lucky row could explain.
	lean := func(weight float32) float64 { return 3 * math.Abs(float64(weight)-0.5) / float64(len(f.Rows)) }
	n := len(f.Configs)
	for _, weight := range weights {
		for _, penalty := range penalties {
			scores := make([][]float32, len(f.Rows))
			for r := range scores {
				scores[r] = make([]float32, n)
				for o := range f.outputs {
					value := (1-weight)*byNetwork[r][o] + weight*byTrees[r][o]
					if o >= n {
						value *= penalty
					}
					scores[r][o%n] += value
				}
			}
			if o := assess(f.Rows, scores, share); f.scores == nil || o.cost+lean(weight) < f.cost+lean(f.TreeWeight) {
				f.TreeWeight, f.Penalty, f.scores, f.outcome = weight, penalty, scores, o
			}
		}
	}
	switch f.TreeWeight {
	case 0:
		f.Axes, f.Trees, f.Leaves = nil, nil, nil
	case 1:
		f.Networks = nil
	}
}

// each runs n jobs on all processors, each with its own seed.
func each(ctx context.Context, n int, job func(i int, rng *rand.Rand) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return job(i, rand.New(rand.NewPCG(uint64(i), uint64(n))))
		})
	}
	return group.Wait()
}
