package offline

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// panelSize leaves room for members that do not compile or are refused.
const panelSize = 12

// usualSizes are, by the grid's dimensions, the sizes that a kernel's author most
// likely tested. The first three are far apart, since their agreement settles the reference.
var usualSizes = [...][]tune.Size{
	1: {{64}, {}, {16}, {256}, {32}},
	2: {{16, 16}, {}, {4, 4}, {8, 8}, {32, 8}},
	3: {{4, 4, 4}, {}, {4, 2, 2}, {8, 8, 4}, {8, 4, 2}},
}

// panelOf returns the candidates whose outputs decide what the right one is.
func panelOf(candidates []tune.Config, dims int) []tune.Config {
	var panel []tune.Config
	if len(candidates) > 0 && candidates[0].IsLocal() {
		for _, usual := range usualSizes[dims] {
			panel = append(panel, slices.MinFunc(candidates, func(a, b tune.Config) int {
				return cmp.Compare(distance(a, usual), distance(b, usual))
			}))
		}
	}
	panel = distinct(slices.Concat(panel, spread(candidates)))
	return panel[:min(len(panel), panelSize)]
}

// spread returns the first configuration, which has each parameter's first value, and some others.
func spread(configs []tune.Config) []tune.Config {
	return distinct(slices.Concat(configs[:min(len(configs), 1)], shuffled(configs, 1)[:min(len(configs), panelSize-1)]))
}

// distance is how many doublings part a configuration's size from another. The
// driver's choice counts as a large size, which stands in for it where it is not allowed.
func distance(c tune.Config, to tune.Size) (doublings float64) {
	size, _ := c.Local()
	switch {
	case size == to:
		return 0
	case size.IsZero():
		return math.Inf(1)
	case to.IsZero():
		return 1 + math.Abs(math.Log2(float64(size.Items())/1024))
	}
	for i := range size {
		doublings += math.Abs(math.Log2(float64(max(size[i], 1)) / float64(max(to[i], 1))))
	}
	return doublings
}

func shuffled(configs []tune.Config, seed uint64) []tune.Config {
	configs = slices.Clone(configs)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(configs), func(i, j int) { configs[i], configs[j] = configs[j], configs[i] })
	return configs
}

// distinct keeps the first of each configuration.
func distinct(configs []tune.Config) []tune.Config {
	seen := make(map[tune.Config]bool, len(configs))
	return slices.DeleteFunc(configs, func(c tune.Config) bool {
		again := seen[c]
		seen[c] = true
		return again
	})
}
