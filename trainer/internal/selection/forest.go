package selection

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/tunedb/tunedb/trainer/internal/cart"
	"github.com/tunedb/tunedb/tunedb/model"
)

const (
	treeDepth  = 6
	treeLevels = 64
	// maxTreeRows bounds golearn's time, which grows with rows times levels.
	maxTreeRows = 500
)

// A profile is one row as a tree learns it.
type profile struct {
	x       []float32 // the columns, then the axes
	outputs []float32 // each configuration's loss, then whether it failed
	winner  int       // the fastest configuration that did not fail
	stake   float64   // what a wrong label costs, roughly
}

// newProfile fills the cells that were not tried from a prediction for the row.
func newProfile(row Row, predicted []float32) profile {
	n := len(row.Cells)
	outputs := slices.Clone(predicted)
	var offset, timed float64
	for c, cell := range row.Cells {
		if cell.Timed {
			offset, timed = offset+cell.LogTime-float64(predicted[c]), timed+1
		}
	}
	losses := make([]float64, n)
	for c, cell := range row.Cells {
		if cell.Timed {
			outputs[c] = float32(cell.LogTime - offset/timed)
		}
		losses[c] = float64(outputs[c])
		if n < len(outputs) {
			if cell.tried() {
				outputs[n+c] = 0
			}
			if cell.Failed {
				outputs[n+c] = 1
			}
			losses[c] += 10 * failureLoss * float64(outputs[n+c])
		}
	}
	p := profile{outputs: outputs, winner: argmin(n, func(c int) float64 { return losses[c] })}
	best := outputs[p.winner]
	for c := range n {
		outputs[c] -= best
	}
	slices.Sort(losses)
	p.stake = 0.1 + min(losses[min(1, n-1)]-losses[0], 0.3)
	return p
}

// fitTree fits a cost-sensitive tree to some rows. golearn's trees only count
// labels, so rows are drawn in proportion to their stakes, and each leaf then
// holds the mean losses of its rows: the cheapest label wins, not the commonest.
func fitTree(p *problem, profiles []profile, rows, features []int, rng *rand.Rand) (model.Tree, []float32, error) {
	stakes, total := make([]float64, len(rows)), 0.0
	for i, r := range rows {
		total += profiles[r].stake
		stakes[i] = total
	}
	var x [][]float32
	var labels []int
	for range min(2*len(rows), maxTreeRows) {
		r := rows[sort.SearchFloat64s(stakes, rng.Float64()*total)]
		x, labels = append(x, profiles[r].x), append(labels, profiles[r].winner)
	}
	tree, _, err := cart.Fit(x, labels, cart.Options{MaxDepth: treeDepth, Levels: treeLevels, Features: features})
	if err != nil {
		return nil, nil, err
	}
	leaves, counts := make([]float32, tree.Leaves()*p.outputs), make([]float32, tree.Leaves())
	for _, r := range rows {
		leaf := tree.Leaf(profiles[r].x)
		counts[leaf]++
		mean := leaves[leaf*p.outputs:]
		for o, value := range profiles[r].outputs {
			mean[o] += (value - mean[o]) / counts[leaf]
		}
	}
	return tree, leaves, nil
}

// fitForest adds trees to the stage, e.trees for each part, and returns what
// they predict for the rows of that part.
func (f *fitted) fitForest(ctx context.Context, byNetwork [][]float32, e effort) ([][]float32, error) {
	profiles := make([]profile, len(f.Rows))
	for r, row := range f.Rows {
		profiles[r] = newProfile(row, byNetwork[r])
	}
	var shared []int
	for i, column := range f.columns {
		if i == 0 || column.Input != f.columns[i-1].Input { // a second column of one input would give the same splits
			shared = append(shared, i)
		}
	}
	shared = append(shared, f.addAxes(ratioAxes(f.columns))...)
	features := make([][]int, e.parts)
	for part := range features {
		features[part] = slices.Concat(shared, f.addAxes(boundaryAxes(f.x, profiles, f.others(part, e.parts))))
	}
	for r := range profiles {
		profiles[r].x = model.Project(f.x[r], f.Axes)
	}
	f.Trees, f.Leaves = make([]model.Tree, e.parts*e.trees), make([][]float32, e.parts*e.trees)
	err := each(ctx, len(f.Trees), func(i int, rng *rand.Rand) (err error) {
		// Every other tree of a part gets only some features, so that they do not
		// all repeat a split that suits the rows by chance.
		allowed := features[i%e.parts]
		if i/e.parts%2 == 1 {
			allowed = pick(allowed, rng.Perm(len(allowed))[:1+len(allowed)*2/5])
		}
		f.Trees[i], f.Leaves[i], err = fitTree(f.problem, profiles, f.others(i%e.parts, e.parts), allowed, rng)
		return err
	})
	if err != nil {
		return nil, err
	}
	predicted := make([][]float32, len(f.Rows))
	for r := range predicted {
		predicted[r] = make([]float32, f.outputs)
		for i := r % e.parts; i < len(f.Trees); i += e.parts {
			for o, value := range f.Leaves[i][f.Trees[i].Leaf(profiles[r].x)*f.outputs:][:f.outputs] {
				predicted[r][o] += value / float32(e.trees)
			}
		}
	}
	return predicted, nil
}

// addAxes returns the numbers that trees know the new axes by.
func (f *fitted) addAxes(axes [][]float32) (features []int) {
	for _, axis := range axes {
		features, f.Axes = append(features, len(f.columns)+len(f.Axes)), append(f.Axes, axis)
	}
	return features
}
