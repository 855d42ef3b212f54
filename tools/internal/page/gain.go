package page

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Gain is the speed-up over a baseline, in the scenarios that have one.
type Gain struct {
	Mean      float64 `json:"mean"` // geometric
	Most      float64 `json:"most"`
	Scenarios int     `json:"scenarios"`
	logs      float64
}

func (g *Gain) add(speedup float64) {
	if speedup > 0 {
		g.Scenarios++
		g.logs += math.Log(speedup)
		g.Mean, g.Most = math.Exp(g.logs/float64(g.Scenarios)), max(g.Most, speedup)
	}
}

// A KernelGain is the gain of one kernel on one device, in the scenarios with one kind of baseline.
type KernelGain struct {
	Kernel string `json:"kernel"`
	Device string `json:"device"`
	Over   string `json:"over"` // "own", "driver" or "median"
	Gain
	// Awkward has the scenarios that Gain leaves out; see [Summary].
	Awkward Gain `json:"awkward"`
}

// kernelGains gathers each kernel's gains by its name, device and baseline.
type kernelGains map[[3]string]*KernelGain

func (k kernelGains) add(s *scenario) {
	if s.Gain == 0 {
		return
	}
	key := [3]string{s.Kernel, s.Device, s.Over}
	if k[key] == nil {
		k[key] = &KernelGain{Kernel: s.Kernel, Device: s.Device, Over: s.Over}
	}
	if s.Awkward {
		k[key].Awkward.add(s.Gain)
	} else {
		k[key].add(s.Gain)
	}
}

// sorted returns the largest gains first.
func (k kernelGains) sorted() []*KernelGain {
	return slices.SortedFunc(maps.Values(k), func(a, b *KernelGain) int {
		return cmp.Or(cmp.Compare(b.Mean, a.Mean), cmp.Compare(a.Kernel, b.Kernel), cmp.Compare(a.Device, b.Device), cmp.Compare(a.Over, b.Over))
	})
}

// over returns the chosen configuration's speed-up over a time, or zero if either is unknown.
func (s *scenario) over(baseline time.Duration) float64 {
	if s.Chosen == nil || s.Chosen.Time == 0 {
		return 0
	}
	return float64(baseline) / float64(s.Chosen.Time)
}

// setGain picks the baseline that is nearest to what would run without tuning.
func (s *scenario) setGain(grid tune.Size) {
	switch {
	case s.over(s.Own) > 0:
		s.Over, s.Gain = "own", s.over(s.Own)
	case s.over(s.Driver) > 0:
		s.Over, s.Gain = "driver", s.over(s.Driver)
		s.Awkward = isAwkward(grid) && grid.RoundUp(s.Chosen.Size) != grid
	case s.over(s.Median) > 0:
		s.Over, s.Gain = "median", s.over(s.Median)
	}
}

// isAwkward reports whether a grid's width has no divisor that makes a usable
// row of a work-group, as a prime has none. The driver must divide the grid, so it
// is then very slow, and the gain is that of padding.
func isAwkward(grid tune.Size) bool {
	const narrowest, widest = 8, 256
	for width := narrowest; width <= widest; width++ {
		if grid[0]%width == 0 {
			return false
		}
	}
	return grid[0] > widest
}
