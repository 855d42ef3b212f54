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

// A Kernel is one kernel's profiles on one device, for launches whose arguments give alike features.
type Kernel struct {
	Name, Family string
	Device       tune.Device
	Features     map[string]float64 // with the launches' arguments
	Guessed      map[string]float64 // without them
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
		guessed, first := clc.Analyze(sweep.Kernel).Features, len(kernels)
		for _, grid := range sweep.Grids {
			launch := tune.Launch{Dataset: tune.Grid(grid.Extents.Slice()...), Args: grid.Args}
			k := &Kernel{
				Name: sweep.Kernel.Name, Family: sweep.Family, Device: sweep.Device,
				Features: clc.AnalyzeLaunch(sweep.Kernel, launch).Features, Guessed: guessed,
			}
			p := Profile{Grid: grid.Extents, inputs: sizenet.GridInputs(grid.Extents, k.Device.ComputeUnits)}
			onDevice := sizenet.LaunchOf(p.Grid, k.Device.ComputeUnits)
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
				onDevice.Waste(&group, &point.waste)
				point.items, point.terms, best = at.size.Items(), shared[at], min(best, point.Log)
				p.Points = append(p.Points, point)
			}
			for i := range p.Points {
				p.Points[i].Log -= best
			}
			if len(p.Points) < 2 {
				continue
			}
			if same := slices.IndexFunc(kernels[first:], k.isLike); same >= 0 {
				k = kernels[first+same]
			} else {
				kernels = append(kernels, k)
			}
			k.Profiles = append(k.Profiles, p)
		}
	}
	return kernels
}

// isLike reports whether two launches can share one pass through the kernel's
// layers, which saves a fit most of its time.
func (k *Kernel) isLike(other *Kernel) bool {
	const margin, ratio = 0.5, 1.6
	within := func(a, b map[string]float64) bool {
		for name, value := range a {
			if value+margin > ratio*(b[name]+margin) {
				return false
			}
		}
		return true
	}
	return within(k.Features, other.Features) && within(other.Features, k.Features)
}

func (k *Kernel) describe(d tune.Device, features map[string]float64) map[string]float64 {
	return sizenet.Describe(d, features, k.Profiles[0].Grid.Dims())
}

// Inputs returns each input that varies among the kernels, with its spread.
func Inputs(kernels []*Kernel) []sizenet.Input {
	columns := map[string][]float64{sizenet.Unknown: make([]float64, 2*len(kernels))}
	for i, k := range kernels {
		for j, features := range []map[string]float64{k.Features, k.Guessed} {
			for name, value := range k.describe(k.Device, features) {
				if columns[name] == nil {
					columns[name] = make([]float64, 2*len(kernels))
				}
				columns[name][2*i+j] = value
			}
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
