package model

import (
	"fmt"
	"sync"

	"github.com/tunedb/tunedb/internal/sizenet"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// SizesName is the name that a database keeps its work-group size model under.
const SizesName = "sizes"

// Sizes is a model of work-group sizes: the built-in one, with whatever
// corrections a database's own timings gave.
type Sizes struct {
	corrections []sizenet.Correction
}

// Builtin returns the model that needs no training. It was fitted on NVIDIA's
// GPUs, PoCL and Intel's CPU driver, and reasons from the properties of other devices.
func Builtin() *Sizes { return &Sizes{} }

// DecodeSizes reads a model that package trainer stored.
func DecodeSizes(data []byte) (*Sizes, error) {
	corrections, err := sizenet.DecodeCorrections(data)
	if err != nil {
		return nil, fmt.Errorf("reading the model of work-group sizes: %w", err)
	}
	return &Sizes{corrections}, nil
}

// A Predictor is a model narrowed to one kernel on one device.
type Predictor struct {
	base
	dims   int
	limits sizenet.Limits
	doubt  float32 // multiplies the usual errors

	correction *sizenet.Correction // nil if there is none
	row        []float32           // what its trees test

	// Grids that are not padded each have their own list of sizes, and those
	// lists share most of their entries.
	mu      sync.Mutex
	entries map[tune.Size]*entry
}

// A base gives the two sides of the dot product that package sizenet describes.
type base interface {
	shape(size tune.Size, driver bool) sizenet.Shape
	weigh(grid gridInputs) sizenet.Weights
	errors(sizenet.Weights) *sizenet.Factors
}

type gridInputs = [sizenet.NumGridInputs]float32

// guessedLoopDoubt widens the errors for a kernel with a loop whose length had to
// be guessed, which may make it far lighter or heavier than it looks.
const guessedLoopDoubt = 1.4

// For narrows the model to a device, and to a kernel with package clc's features
// that runs on grids of dims dimensions. With no features it predicts for an
// average kernel, and it does so the more, the less the kernel is like any that
// the model has learnt from.
func (s *Sizes) For(d tune.Device, features map[string]float64, dims int) *Predictor {
	class := sizenet.ClassOf(d)
	p := &Predictor{dims: min(max(dims, 1), 3), limits: sizenet.LimitsOf(d), entries: map[tune.Size]*entry{}}
	if p.doubt = 1; features["loop_arg"] > 0 {
		p.doubt = guessedLoopDoubt
	}
	inputs := sizenet.Describe(d, features, p.dims)
	if network := sizenet.Builtin(class); network != nil {
		l := &learned{network: network, code: network.Code(inputs), dims: p.dims, unknown: inputs[sizenet.Unknown] != 0}
		if l.novelty = network.Novelty(inputs); l.novelty > 0 {
			l.average = network.Code(sizenet.Describe(d, nil, p.dims))
		}
		p.base, p.doubt = l, p.doubt+l.novelty
	} else {
		p.base = assume(class, features)
	}
	for i := range s.corrections {
		if c := &s.corrections[i]; c.Class == class && c.Dims == p.dims {
			p.correction, p.row = c, c.Row(inputs)
		}
	}
	return p
}

// learned is a built-in network that has read a kernel.
type learned struct {
	network *sizenet.Network
	code    []float32
	dims    int
	unknown bool
	// novelty is the share of the prediction that goes by average, the code of a kernel with no source.
	novelty float32
	average []float32
}

func (l *learned) shape(size tune.Size, driver bool) sizenet.Shape {
	var room [sizenet.MaxTerms]sizenet.Term
	return l.network.ShapeOf(sizenet.Terms(room[:0], size, driver))
}

func (l *learned) weigh(grid gridInputs) sizenet.Weights {
	weights := l.network.Weigh(l.code, &grid)
	if l.novelty > 0 {
		for i, safe := range l.network.Weigh(l.average, &grid) {
			weights[i] += l.novelty * (safe - weights[i])
		}
	}
	return weights
}

func (l *learned) errors(w sizenet.Weights) *sizenet.Factors {
	return l.network.ErrorsOf(&w, l.dims, l.unknown || l.novelty > 0.5)
}
