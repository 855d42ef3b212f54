package trainer

import (
	"context"
	"slices"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/trainer/internal/selection"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Active is [Exhaustive] with a part of the measurements. It computes the
// features of all inputs, and measures a few typical ones whole. Then, until the
// budget is spent, it takes the inputs that the model so far is least sure of, and
// times on them the configurations that might win. It measures at least eight inputs.
func Active[In, Out any](ctx context.Context, f *lookup.Func[In, Out], inputs []In, o FuncOptions) (*FuncReport, error) {
	b, err := newFuncBench(ctx, f, inputs, o)
	if err == nil {
		err = b.listConfigs()
	}
	if err != nil {
		return nil, err
	}
	allowed, total := b.allowedPairs()
	budget, spent := int(b.Budget*float64(total)), 0
	share := int(b.Budget * float64(len(inputs))) // how many inputs the budget could measure with every configuration
	points := selection.NewSpace(b.rows).Points(b.rows)
	table, doubts := selection.Table{Configs: b.Configs}, make([]selection.Doubt, len(inputs))
	var taken []int
	for next := selection.Clusters(points, max(share/3, selection.MinRows)); len(next) > 0; {
		for _, i := range next {
			configs := slices.DeleteFunc(slices.Clone(allowed[i]), func(c tune.Config) bool { return slices.Contains(doubts[i].Hopeless, c) })
			if len(configs) < 2 {
				configs = allowed[i]
			}
			if spent += len(configs); spent > budget && len(taken) >= selection.MinRows {
				return b.fit(ctx)
			}
			measurements, err := b.measure(ctx, i, configs)
			if err != nil {
				return nil, err
			}
			taken, table.Rows = append(taken, i), append(table.Rows, selection.NewRow(b.scenarios[i].Dataset, b.Configs, measurements))
			b.progress(min(spent, budget), budget)
		}
		if doubts, err = selection.Doubts(ctx, table, b.rows); err != nil {
			return nil, err
		}
		next = selection.Next(points, doubts, taken, max(share/10, 1))
	}
	return b.fit(ctx)
}

// allowedPairs returns the configurations that each input's constraints allow,
// and how many of those [Exhaustive] would time.
func (b *funcBench[In, Out]) allowedPairs() (allowed [][]tune.Config, total int) {
	seen := map[tune.Dataset]bool{}
	for i, in := range b.inputs {
		allowed = append(allowed, slices.DeleteFunc(slices.Clone(b.Configs), func(c tune.Config) bool {
			p, found := b.space.Point(c)
			return found && b.spec.Variants[p.Variant].Allowed != nil && !b.spec.Variants[p.Variant].Allowed(in)
		}))
		if d := b.scenarios[i].Dataset; !seen[d] {
			seen[d], total = true, total+len(allowed[i])
		}
	}
	return allowed, total
}
