package optimize

import (
	"math"

	"github.com/tunedb/tunedb/internal/clc/rewrite"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// The sizes to try, by the grid's dimensions, the most promising first. Groups
// smaller than a warp spread a small grid over more of a GPU's compute units.
var (
	gpuSizes = [...][]tune.Size{
		1: {{128}, {32}, {8}, {256}, {64}, {16}, {4}, {2}, {1}, {512}, {}},
		2: {
			{128, 2}, {32, 4}, {8, 8}, {16, 16}, {256, 1}, {64, 4}, {32, 8}, {128, 1}, {64, 2}, {16, 8}, {64, 1}, {32, 2}, {16, 4},
			{8, 16}, {8, 32}, {8, 4}, {32, 1}, {4, 8}, {4, 32}, {16, 2}, {2, 32}, {1, 64}, {32, 16}, {512, 1}, {8, 1}, {},
		},
		3: {
			{32, 4, 2}, {128, 2, 1}, {8, 8, 4}, {32, 8, 1}, {64, 2, 2}, {16, 4, 4}, {64, 1, 1}, {32, 1, 8}, {32, 2, 2}, {256, 1, 1},
			{16, 16, 1}, {4, 4, 4}, {8, 4, 2}, {4, 32, 1}, {4, 1, 32}, {1, 8, 16}, {},
		},
	}
	cpuSizes = [...][]tune.Size{
		1: {{64}, {512}, {8}},
		2: {{256, 1}, {16, 16}, {4, 32}},
		3: {{64, 2, 1}, {8, 8, 4}, {2, 4, 16}},
	}
)

// longLaunchSizes is how many sizes are tried where each launch takes long.
const longLaunchSizes = 4

func (s *search) likelySizes() []tune.Size {
	sizes := gpuSizes[s.launch.Grid.Dims()]
	if s.costly || s.device.Type == "cpu" {
		sizes = cpuSizes[s.launch.Grid.Dims()]
	}
	if grid := s.launch.Grid; grid.Dims() > 1 && grid.Items() == grid[0] { // a row that is launched as a grid
		sizes = nil
		for _, size := range gpuSizes[1][:longLaunchSizes] {
			sizes = append(sizes, tune.Size{size[0], 1, min(grid[2], 1)})
		}
	}
	if s.isLong() {
		return sizes[:min(len(sizes), longLaunchSizes)]
	}
	return sizes
}

func (s *search) mayResize() bool { return s.kernel.MayResize(s.launch.Own) && !s.loaded.UsesLocal }

func (s *search) mayRemap() bool { return s.kernel.MayRemap() == nil && s.mayResize() }

// atSizes returns a rewrite at the legal size that is nearest to each of the given ones.
func (s *search) atSizes(r rewrite.Rewrite, sizes []tune.Size) []rewrite.Plan {
	if !s.mayResize() {
		return []rewrite.Plan{s.plan(r, s.launch.Own)}
	}
	plans := make([]rewrite.Plan, len(sizes))
	for i, size := range sizes {
		plans[i] = s.plan(r, s.nearest(r, size))
	}
	return plans
}

// nearest returns the size, of those that a rewrite may be launched with, that differs by the fewest doublings from a wish.
func (s *search) nearest(r rewrite.Rewrite, wish tune.Size) (size tune.Size) {
	if wish.IsZero() {
		return wish
	}
	grid, divided := r.Grid(s.launch.Grid, tune.Size{}), s.launch.Step
	if r.Remaps() {
		divided = grid
	}
	limits := tune.LimitsOf(s.device, s.loaded.Limits)
	room := max(limits.MaxItems, 1)
	for dim := range grid.Dims() {
		most := min(room, grid[dim], 2*max(wish[dim], 1))
		if limits.MaxExtents[dim] > 0 {
			most = min(most, limits.MaxExtents[dim])
		}
		least := math.Inf(1)
		for extent := 1; extent <= most; extent++ {
			if distance := math.Abs(math.Log2(float64(extent) / float64(max(wish[dim], 1)))); (r.Tail || divided[dim]%extent == 0) && distance < least {
				size[dim], least = extent, distance
			}
		}
		room /= size[dim]
	}
	return size
}

// dividesPoorly reports whether a rewrite's grid is wide and yet has no divisor near a usual width, so that padding may gain.
func (s *search) dividesPoorly(r rewrite.Rewrite) bool {
	const usualWidth = 64
	wish := tune.Size{usualWidth, 1, 1}
	return r.Grid(s.launch.Grid, tune.Size{})[0] > usualWidth && s.nearest(r, wish)[0] < usualWidth/2
}
