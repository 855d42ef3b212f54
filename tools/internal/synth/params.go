package synth

import (
	"fmt"
	"math"
	"strings"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// A param is one of a generated kernel's parameters: a number, an image, local
// memory, or else one of the bench's buffers.
type param struct {
	declaration string
	number      func(problem tune.Size) any // gives an int32 or a float32
	image       *imageFormat
	local       bool
	memory      int // which buffer, or which image of that format
}

// The bench's buffers, of which the first three are larger than the rest. Inputs
// hold floats from 0 up to 1, and no kernel writes them.
var inputBuffers, outputBuffers = [...]int{0, 1, 3, 4, 5}, [...]int{2, 6, 7}

const largeBuffers, allBuffers = 3, len(inputBuffers) + len(outputBuffers)

// A measure works out a number from the extents of a problem.
type measure func(problem tune.Size) int

func extent(axis int) measure { return func(p tune.Size) int { return max(p[axis], 1) } }

func fixed(n int) measure { return func(tune.Size) int { return n } }

func (m measure) times(factor float64) measure {
	return func(p tune.Size) int { return max(int(float64(m(p))*factor), 1) }
}

func (m measure) by(other measure) measure { return func(p tune.Size) int { return m(p) * other(p) } }

// integer declares an integer parameter, and returns its name.
func (g *builder) integer(name string, value measure) string {
	g.params = append(g.params, param{declaration: "int " + name, number: func(p tune.Size) any { return int32(value(p)) }})
	return name
}

// float declares a float parameter, and returns its name.
func (g *builder) float(name string, value float64) string {
	g.params = append(g.params, param{declaration: "float " + name, number: func(tune.Size) any { return float32(value) }})
	return name
}

// setting returns a number that libraries fix when they build a kernel, or else pass to it.
func (g *builder) setting(name string, value int) string {
	if g.chance(0.5) {
		return fmt.Sprint(value)
	}
	return g.integer(name, fixed(value))
}

// buffer declares a pointer to a buffer that the kernel has not used yet, and returns its name.
func (g *builder) buffer(elem string, written bool, bytes measure) string {
	p, name := param{memory: inputBuffers[g.inputs%len(inputBuffers)]}, fmt.Sprint("in", g.inputs)
	if written {
		p.memory, name = outputBuffers[g.outputs%len(outputBuffers)], fmt.Sprint("out", g.outputs)
		g.outputs++
	} else {
		elem = "const " + elem
		g.inputs++
	}
	p.declaration = fmt.Sprintf("__global %s *%s%s", elem, g.restrict, name)
	g.params, g.bufferBytes = append(g.params, p), append(g.bufferBytes, bytes)
	return name
}

func (g *builder) signature() string {
	declarations := make([]string, len(g.params))
	for i, p := range g.params {
		declarations[i] = p.declaration
	}
	return fmt.Sprintf("__kernel void %s(%s)", g.Name, strings.Join(declarations, ", "))
}

// Args returns the kernel's arguments for a problem, as [tune.Launch.Args] holds them.
func (k *Kernel) Args(problem tune.Size) []float64 {
	args := make([]float64, len(k.params))
	for i, p := range k.params {
		args[i] = math.NaN()
		if p.number == nil {
			continue
		}
		switch n := p.number(problem).(type) {
		case int32:
			args[i] = float64(n)
		case float32:
			args[i] = float64(n)
		}
	}
	return args
}
