package trainer

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/trainer/internal/cart"
	"github.com/tunedb/tunedb/tunedb/model"
)

const (
	forestTrees = 24
	// golearn sees at most this many rows for each tree; all rows then fill the leaves.
	rowsForGolearn = 2000
	// leafPrior is how many rows' worth of the whole bag each leaf starts with.
	leafPrior = 1
)

// growForest gives a correction its inputs and bagged trees. It returns, for each
// profile, the clusters' shares by the trees that did not see its kernel.
func growForest(ctx context.Context, c *sizenet.Correction, profiles []*profile, labels, kernelOf []int) ([]sizenet.Clusters, error) {
	c.Inputs = inputNames(profiles)
	rows := make([][]float32, len(profiles))
	for i, p := range profiles {
		rows[i] = c.Row(p.inputs)
		grid := sizenet.GridInputs(p.grid, sizenet.LimitsOf(p.device).Units)
		copy(rows[i], grid[:])
	}
	kernels := slices.Max(kernelOf) + 1
	c.Trees, c.Leaves = make([]model.Tree, forestTrees), make([][]float32, forestTrees)
	// Trees come in threes, each of which leaves out another third of the kernels.
	thirds := make([][]int, forestTrees/3)
	for i := range thirds {
		thirds[i] = rand.New(rand.NewPCG(uint64(i), 2)).Perm(kernels)
	}
	inBag := func(tree, row int) bool { return thirds[tree/3][kernelOf[row]]%3 != tree%3 }

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for tree := range forestTrees {
		group.Go(func() (err error) {
			var bag []int
			for row := range rows {
				if inBag(tree, row) {
					bag = append(bag, row)
				}
			}
			if err = ctx.Err(); err == nil {
				c.Trees[tree], err = growTree(rand.New(rand.NewPCG(uint64(tree), 3)), rows, labels, bag)
				c.Leaves[tree] = fillLeaves(c.Trees[tree], c.Table.Out, rows, labels, bag)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	outOfBag := make([]sizenet.Clusters, len(rows))
	for tree := range c.Trees {
		for row := range rows {
			if !inBag(tree, row) {
				sizenet.AddScaled(outOfBag[row][:c.Table.Out], 3.0/forestTrees, c.Leaves[tree][c.Trees[tree].Leaf(rows[row])*c.Table.Out:])
			}
		}
	}
	return outOfBag, nil
}

// inputNames returns the inputs that the profiles have, in a stable order.
func inputNames(profiles []*profile) []string {
	names := map[string]bool{}
	for i, p := range profiles {
		if i == 0 || p.subject != profiles[i-1].subject {
			for name := range p.inputs {
				names[name] = true
			}
		}
	}
	// It takes about a hundred kinds of device to pass the limit. The columns of their names are then dropped first.
	isDevice := func(name string) int { return strings.Count(name, " ") }
	sorted := slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Or(isDevice(a)-isDevice(b), cmp.Compare(a, b)) })
	return sorted[:min(len(sorted), sizenet.MaxInputs-sizenet.NumGridInputs)]
}

// growTree fits one tree to a sample of the bag, with the amount of work and a
// third of the other inputs.
func growTree(random *rand.Rand, rows [][]float32, labels, bag []int) (model.Tree, error) {
	var sampleRows [][]float32
	var sampleLabels []int
	for range min(len(bag), rowsForGolearn) {
		row := bag[random.IntN(len(bag))]
		sampleRows, sampleLabels = append(sampleRows, rows[row]), append(sampleLabels, labels[row])
	}
	var features []int
	for feature := range rows[0] {
		if feature == 0 || random.IntN(3) == 0 {
			features = append(features, feature)
		}
	}
	tree, _, err := cart.Fit(sampleRows, sampleLabels, cart.Options{MaxDepth: 8, Levels: 8, Features: features})
	return tree, err
}

// fillLeaves returns each cluster's share of the bag's rows in each leaf.
func fillLeaves(tree model.Tree, clusters int, rows [][]float32, labels, bag []int) []float32 {
	prior := make([]float32, clusters)
	for _, row := range bag {
		prior[labels[row]] += leafPrior / float32(len(bag))
	}
	shares, counts := slices.Repeat(prior, tree.Leaves()), make([]float32, tree.Leaves())
	for _, row := range bag {
		leaf := tree.Leaf(rows[row])
		shares[leaf*clusters+labels[row]]++
		counts[leaf]++
	}
	for i := range shares {
		shares[i] /= counts[i/clusters] + leafPrior
	}
	return shares
}
