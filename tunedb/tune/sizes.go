package tune

import "slices"

// ladder holds the extents worth trying: the powers of two and three times them.
var ladder = []int{1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096}

const (
	// assumedMaxItems stands in for an unknown limit. Nearly every device allows it.
	assumedMaxItems = 256
	// Smaller groups leave most of a GPU's lanes and a CPU's vectors idle, so
	// they are offered only where little else is legal.
	fewestUsefulItems = 16
	// maxExtentsPerAxis keeps a grid with very many divisors from giving thousands of sizes.
	maxExtentsPerAxis = 14
)

// Sizes returns the legal work-group sizes worth trying for a grid, in a stable
// order. It is never empty. The driver's choice, the zero Size, is among them
// unless the kernel is CUDA, requires a size, or has local memory that may depend on one.
func (l *Limits) Sizes(grid Size) []Size {
	dims := max(grid.Dims(), 1)
	if !l.Required.IsZero() {
		var size Size
		for i := range max(dims, l.Required.Dims()) {
			if i < dims || l.Required[i] > 1 {
				size[i] = max(l.Required[i], 1)
			}
		}
		return []Size{size}
	}
	maxItems := l.MaxItems
	if maxItems == 0 {
		maxItems = assumedMaxItems
	}
	axes := [3][]int{{0}, {0}, {0}}
	for i := range dims {
		axes[i] = l.extents(grid[i], i, dims, maxItems)
	}
	sizes := make([]Size, 0, min(len(axes[0])*len(axes[1])*len(axes[2]), 128)+1)
	largest := 0
	for _, x := range axes[0] {
		for _, y := range axes[1] {
			for _, z := range axes[2] {
				// The extents are legal, so only their product and local memory remain.
				size, items := Size{x, y, z}, x*max(y, 1)*max(z, 1)
				if items <= maxItems && l.fitsLocalMemory(size) {
					sizes, largest = append(sizes, size), max(largest, items)
				}
			}
		}
	}
	fewest := min(fewestUsefulItems, largest/4)
	sizes = slices.DeleteFunc(sizes, func(size Size) bool { return size.Items() < fewest })
	if len(sizes) == 0 || !l.CUDA && (l.LocalBytes == nil || l.LocalBytes(sizes[0]) == l.LocalBytes(sizes[len(sizes)-1])) {
		sizes = append(sizes, Size{})
	}
	return sizes
}

// extents returns the extents worth trying along one axis of a grid.
func (l *Limits) extents(global, axis, dims, maxItems int) []int {
	limit := min(maxItems, ladder[len(ladder)-1])
	if l.MaxExtents[axis] > 0 {
		limit = min(limit, l.MaxExtents[axis])
	}
	extents := make([]int, 0, 32)
	if l.Ragged || global == 0 {
		for _, n := range ladder {
			// Three dimensions would give a thousand sizes with the whole ladder.
			if n <= limit && (dims < 3 || n&(n-1) == 0) && (global == 0 || n < 2*global) {
				extents = append(extents, n)
			}
		}
		if limit < fewestUsefulItems && !slices.Contains(extents, limit) {
			extents = append(extents, limit)
		}
		return extents
	}
	for n := 1; n <= limit && n*n <= global; n++ {
		if global%n != 0 {
			continue
		}
		if extents = append(extents, n); global/n != n && global/n <= limit {
			extents = append(extents, global/n)
		}
	}
	slices.Sort(extents)
	if dims == 1 {
		return extents
	}
	return thin(extents, maxExtentsPerAxis/(dims-1))
}

// thin drops extents until at most keep are left, each time the one that is
// closest to its neighbours, and those with many factors of two last.
func thin(extents []int, keep int) []int {
	for len(extents) > keep {
		drop, least := 0, 0.0
		for i := 1; i < len(extents); i++ {
			n := extents[i]
			next := 2 * n
			if i+1 < len(extents) {
				next = extents[i+1]
			}
			worth := (float64(next)/float64(extents[i-1]) - 1) * float64(min(n&-n, 32))
			if n&(n-1) == 0 {
				worth *= 8
			}
			if drop == 0 || worth < least {
				drop, least = i, worth
			}
		}
		extents = slices.Delete(extents, drop, drop+1)
	}
	return extents
}
