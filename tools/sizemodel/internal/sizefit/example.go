// Package sizefit fits the built-in model's networks to a corpus.
package sizefit

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tunedb/tunedb/internal/corpus"
	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Kernel is one kernel's profiles on one device.
type Kernel struct {
	Name, Family string
	Device       tune.Device
	Features     map[string]float64
	Profiles     []Profile
}

// A Profile is how each size fared on one grid.
type Profile struct {
	Grid   tune.Size
	inputs [sizenet.NumGridInputs]float32
	Points []Point
}

// A Point is one size of a profile.
type Point struct {
	Size  tune.Size // zero for the driver's choice
	Log   float32   // of its time over the best time
	items int
	terms *[]sizenet.Term
	waste sizenet.Waste
}

// Prepare analyses the kernels of a corpus and works out their profiles.
func Prepare(sweeps []corpus.Sweep) []*Kernel {
	type key struct {
		size   tune.Size
		driver bool
	}
	shared := map[key]*[]sizenet.Term{}
	var kernels []*Kernel
	for _, sweep := range sweeps {
		k := &Kernel{Name: sweep.Kernel.Name, Family: sweep.Family, Device: sweep.Device, Features: clc.Analyze(sweep.Kernel).Features}
		for _, grid := range sweep.Grids {
			p := Profile{Grid: grid.Extents, inputs: sizenet.GridInputs(grid.Extents, k.Device.ComputeUnits)}
			launch := sizenet.LaunchOf(p.Grid, k.Device.ComputeUnits)
			best := float32(math.Inf(1))
			for i, elapsed := range grid.Times {
				if elapsed <= 0 {
					continue
				}
				point := Point{Size: sweep.Sizes[i], Log: float32(math.Log(float64(elapsed)))}
				at := key{point.Size, point.Size.IsZero()}
				if at.driver {
					at.size = sizenet.DriverSize(p.Grid, k.Device.MaxWorkGroupSize)
				}
				if shared[at] == nil {
					shared[at] = new(sizenet.Terms(nil, at.size, at.driver))
				}
				group := sizenet.GroupOf(at.size)
				launch.Waste(&group, &point.waste)
				point.items, point.terms, best = at.size.Items(), shared[at], min(best, point.Log)
				p.Points = append(p.Points, point)
			}
			for i := range p.Points {
				p.Points[i].Log -= best
			}
			if len(p.Points) > 1 {
				k.Profiles = append(k.Profiles, p)
			}
		}
		if len(k.Profiles) > 0 {
			kernels = append(kernels, k)
		}
	}
	return kernels
}

func (k *Kernel) describe(d tune.Device, features map[string]float64) map[string]float64 {
	return sizenet.Describe(d, features, k.Profiles[0].Grid.Dims())
}

// Inputs returns each input that varies among the kernels, with its spread.
func Inputs(kernels []*Kernel) []sizenet.Input {
	columns := map[string][]float64{sizenet.Unknown: make([]float64, len(kernels))}
	for row, k := range kernels {
		for name, value := range k.describe(k.Device, k.Features) {
			if columns[name] == nil {
				columns[name] = make([]float64, len(kernels))
			}
			columns[name][row] = value
		}
	}
	var inputs []sizenet.Input
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		column := columns[name]
		mean, spread := stat.PopMeanStdDev(column, nil)
		low, high := min(slices.Min(column), 0), slices.Max(column)
		if name == sizenet.Unknown {
			high = 1
		}
		if high > low {
			// The floor keeps a rare input from being magnified.
			inputs = append(inputs, sizenet.Input{
				Name: name, Mean: float32(mean), Spread: float32(max(spread, (high-low)/4)), Low: float32(low), High: float32(high),
			})
		}
	}
	return inputs
}

// Predict returns the network's log time, up to a constant, for each point of
// each of the kernel's profiles.
func Predict(n *sizenet.Network, k *Kernel) [][]float32 {
	code := n.Code(k.describe(k.Device, k.Features))
	predictions := make([][]float32, len(k.Profiles))
	for i := range k.Profiles {
		p := &k.Profiles[i]
		weights := n.Weigh(code, &p.inputs)
		for j := range p.Points {
			shape := n.ShapeOf(*p.Points[j].terms)
			predictions[i] = append(predictions[i], weights.Dot(&shape, &p.Points[j].waste))
		}
	}
	return predictions
}
