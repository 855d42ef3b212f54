package synth

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// drawGrid returns a grid of about 2^bits items. Its extents are powers of two,
// round numbers or any numbers, since caches and padding treat those differently.
// Few are much wider than tall, or the reverse, unless anyShape is set.
func drawGrid(random *rand.Rand, dims int, bits float64, anyShape bool) tune.Size {
	var shares [3]float64
	spread := 0.6
	if lot := random.Float64(); lot < 0.08 || anyShape && lot < 0.38 {
		spread = (bits/float64(dims) - 4) * 0.9
	}
	mean := 0.0
	for axis := range dims {
		shares[axis] = spread * (2*random.Float64() - 1)
		if dims == 2 && axis == 1 {
			shares[1] = -shares[0]
		}
		mean += shares[axis] / float64(dims)
	}
	var grid tune.Size
	style := random.Float64()
	for axis := range dims {
		octave := max(bits/float64(dims)+shares[axis]-mean, 3)
		extent := math.Exp2(octave)
		switch {
		case style < 0.42:
			extent = math.Exp2(math.Round(octave))
		case style < 0.74:
			step := []float64{4, 10, 20, 40, 100, 120, 32, 64, 128, 160}[random.IntN(10)]
			if extent > step {
				extent = step * math.Round(extent/step)
			}
		}
		grid[axis] = int(extent)
	}
	return grid
}

// drawSizes returns at most count sizes to time a kernel with: the driver's
// choice, a few odd sizes, and usual ones, those of 48 to 256 items first.
func drawSizes(random *rand.Rand, limits tune.Limits, dims, count int) []tune.Size {
	var wide tune.Size
	for axis := range dims {
		wide[axis] = 1 << 20
	}
	limits.MaxItems = min(limits.MaxItems, 1024)
	usual := limits.Sizes(wide)
	lots := map[tune.Size]float64{}
	for _, size := range usual {
		switch lots[size] = random.Float64(); {
		case size.IsZero():
			lots[size] = -1
		case size.Items() < 48 || size.Items() > 256:
			lots[size] += 0.6
		}
	}
	for range max(count/5, 4) {
		if size := oddSize(random, dims, limits.MaxItems); limits.Check(size, wide) == nil && !slices.Contains(usual, size) {
			usual, lots[size] = append(usual, size), 0
		}
	}
	slices.SortStableFunc(usual, func(a, b tune.Size) int { return cmp.Compare(lots[a], lots[b]) })
	usual = usual[:min(count, len(usual))]
	slices.SortFunc(usual, func(a, b tune.Size) int { return slices.Compare(a[:], b[:]) })
	return usual
}

// oddSize returns a size such as divides a grid that is not padded.
func oddSize(random *rand.Rand, dims, maxItems int) tune.Size {
	bits := math.Log2(float64(maxItems)) * (1 - 0.85*random.Float64()*random.Float64())
	var size tune.Size
	for i, axis := range random.Perm(dims) {
		share := bits
		if i < dims-1 {
			share *= min(max(1.3*random.Float64()-0.15, 0), 1)
		}
		size[axis] = max(int(math.Exp2(share)), 1)
		if multiple := []int{1, 1, 5, 8, 10}[random.IntN(5)]; size[axis] > multiple {
			size[axis] -= size[axis] % multiple // as divides the width of a screen
		}
		bits -= math.Log2(float64(size[axis]))
	}
	return size
}
