package rewrite

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// Plans are stored with the original kernel's own timings, under datasets of
// their own. A tag tells those from datasets of work-group sizes, and ends in a
// key for the kind of launch, since two kinds may share a grid.
const (
	checkedTag = "rewrite "
	trialsTag  = "rewrite-trials "
)

// Datasets returns where the plans for a kind of launch are stored: those that
// passed every check, beside the original launch, and those that were only timed.
func Datasets(grid tune.Size, key string) (checked, trials tune.Dataset) {
	dataset := tune.Grid(grid.Slice()...)
	return dataset.WithTag(checkedTag + key), dataset.WithTag(trialsTag + key)
}

// FirstDataset sorts just before the datasets of checked plans, of which a host reads at most MostDatasets.
var FirstDataset = tune.Tag(checkedTag)

// MostDatasets is far above the kinds of launch that one program has for a kernel.
const MostDatasets = 64

func isChecked(r tune.Result) bool {
	return strings.HasPrefix(r.Dataset.Tag(), checkedTag) && len(r.Measurements) > 0
}

// HasChecked reports whether any of the results holds checked plans.
func HasChecked(results []tune.Result) bool { return slices.ContainsFunc(results, isChecked) }

// maxRecipes bounds the builds that one kernel's plans cost a host.
const maxRecipes = 8

// Recipes returns the winning plans among a kernel's results on one device, in
// the order in which a launch should try them. It tells rejected of each that it cannot use.
func Recipes(described tune.Kernel, results []tune.Result, rejected func(error)) []*Recipe {
	checked := slices.DeleteFunc(slices.Clone(results), func(r tune.Result) bool { return !isChecked(r) })
	latest := func(r tune.Result) int64 {
		return slices.MaxFunc(r.Measurements, func(a, b tune.Measurement) int { return cmp.Compare(a.Updated, b.Updated) }).Updated
	}
	slices.SortStableFunc(checked, func(a, b tune.Result) int { return cmp.Compare(latest(b), latest(a)) })
	var recipes []*Recipe
	for _, result := range checked {
		if recipe := Winner(described, result.Measurements, rejected); recipe != nil && len(recipes) < maxRecipes {
			recipes = append(recipes, recipe)
		}
	}
	// A plan for buffers that may overlap also fits those that do not, but is the slower one there.
	slices.SortStableFunc(recipes, func(a, b *Recipe) int { return boolOrder(b.Distinct) - boolOrder(a.Distinct) })
	return recipes
}

func boolOrder(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Winner returns the fastest usable plan among the checked ones for a kind of
// launch, or nil if the original launch is.
func Winner(described tune.Kernel, checked []tune.Measurement, rejected func(error)) *Recipe {
	for _, standing := range tune.Rank(checked) {
		plan, err := PlanOf(standing.Config)
		if standing.Failure != "" || standing.Time == 0 || err == nil && !plan.Changes() {
			return nil
		}
		var recipe *Recipe
		if err == nil {
			recipe, err = plan.Recipe(described)
		}
		if err == nil {
			recipe.Time, recipe.OriginalTime = standing.Time, Original(checked)
			return recipe
		}
		rejected(err)
	}
	return nil
}

// Original returns the time of the unchanged launch among the checked plans, or zero.
func Original(checked []tune.Measurement) time.Duration {
	for _, standing := range tune.Rank(checked) {
		if plan, err := PlanOf(standing.Config); err == nil && !plan.Changes() {
			return standing.Time
		}
	}
	return 0
}
