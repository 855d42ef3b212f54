package sizefit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Options are the settings of a fit. [Defaults] holds those that did best on
// held-out families.
type Options struct {
	Widths []int // of the kernel's hidden layers
	Epochs int
	Batch  int // kernels in a step
	Seed   uint64

	Rate, Decay float32 // AdamW's
	Noise       float32 // added to each scaled input
	Dropout     float32 // the share of the kernel's hidden units left out of a step

	Near     float32 // a size this far behind the best counts a quarter
	Bound    float32 // the error beyond which the loss is linear
	Regret   float32 // the weight of the time lost by the first choice
	Softness float32 // how far behind a size may look and still be chosen at times
}

// Defaults returns the settings of the built-in model.
func Defaults() Options {
	return Options{
		Widths: []int{96, 96}, Epochs: 120, Batch: 8, Rate: 0.003, Decay: 0.05, Noise: 0.05, Dropout: 0.15,
		Near: 0.25, Bound: 0.05, Regret: 0.3, Softness: 0.03,
	}
}

// A fitting is a network, and the slope of the loss by each of its values.
type fitting struct {
	Options
	random       *rand.Rand
	net, slopes  *sizenet.Network
	shapes       map[*[]sizenet.Term]*shapeSlope // of the sizes in this step
	shapesInStep []*[]sizenet.Term               // in a fixed order, so that sums repeat
}

type shapeSlope struct{ shape, slope sizenet.Shape }

// viewShares says how often a kernel is shown with its arguments, on its device and
// on a sibling; likewise with guessed arguments; and without source, which teaches
// the best size for an average kernel.
var viewShares = [...]float64{0.46, 0.2, 0.2, 0.1, 0.04}

// Fit returns a network without [sizenet.Errors]. The same arguments give the
// same network.
func Fit(kernels []*Kernel, o Options) *sizenet.Network {
	f := &fitting{Options: o, random: rand.New(rand.NewPCG(o.Seed, 1)), shapes: map[*[]sizenet.Term]*shapeSlope{}}
	inputs := Inputs(kernels)
	f.net, f.slopes = newNetwork(inputs, o.Widths), newNetwork(inputs, o.Widths)
	f.randomise()
	views := make([][len(viewShares)][]float32, len(kernels))
	for i, k := range kernels {
		for j, inputs := range [len(viewShares)]map[string]float64{
			k.describe(k.Device, k.Features), k.describe(tune.Device{}, k.Features),
			k.describe(k.Device, k.Guessed), k.describe(tune.Device{}, k.Guessed), k.describe(k.Device, nil),
		} {
			views[i][j] = f.net.Scale(inputs)
		}
	}
	optimiser := newAdam(layers(f.net), layers(f.slopes))
	steps := o.Epochs * ((len(kernels) + o.Batch - 1) / o.Batch)
	for range o.Epochs {
		for batch := range slices.Chunk(f.random.Perm(len(kernels)), o.Batch) {
			for _, i := range batch {
				view := 0
				for lot := f.random.Float64(); lot >= viewShares[view] && view < len(viewShares)-1; view++ {
					lot -= viewShares[view]
				}
				f.learnKernel(kernels[i], views[i][view])
			}
			f.learnTable()
			done := float32(optimiser.steps+1) / float32(steps)
			optimiser.step(o.Rate*min(done/0.03, 1.01-done), o.Decay)
		}
	}
	addExamples(f.net, kernels)
	return f.net
}

func newNetwork(inputs []sizenet.Input, widths []int) *sizenet.Network {
	layer := func(in, out int) sizenet.Layer {
		return sizenet.Layer{In: in, Out: out, Values: make([]float32, (in+1)*out)}
	}
	n := &sizenet.Network{
		Inputs: inputs,
		Grid:   layer(sizenet.NumGridInputs, sizenet.Hidden),
		Join:   layer(sizenet.Hidden, sizenet.NumWeights),
		Table:  layer(sizenet.NumTerms, sizenet.Rank),
	}
	in := len(inputs)
	for _, out := range append(slices.Clone(widths), sizenet.CodeLen) {
		n.Kernel, in = append(n.Kernel, layer(in, out)), out
	}
	return n
}

func layers(n *sizenet.Network) []sizenet.Layer {
	return append(slices.Clone(n.Kernel), n.Grid, n.Join, n.Table)
}

func (f *fitting) randomise() {
	fill := func(l sizenet.Layer, spread float64) {
		for i := range l.In * l.Out {
			l.Values[i] = float32(f.random.NormFloat64() * spread / math.Sqrt(float64(l.In)))
		}
	}
	for i, l := range f.net.Kernel {
		if i < len(f.Widths) {
			fill(l, 1)
		} else {
			fill(l, 0.2)
		}
	}
	fill(f.net.Grid, 1)
	fill(f.net.Join, 0.2)
	fill(f.net.Table, 0.2)
}
