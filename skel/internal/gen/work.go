package gen

import (
	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Work returns a function that estimates a call's arithmetic and memory traffic
// from its dataset: the elements, or for AllPairs the columns, rows and depth.
// The error is a [*Mistake].
func (s *Spec) Work() (func(tune.Dataset) (operations, bytes float64), error) {
	// The plainest kernel that calls the function shows its work. An operator is
	// called once for each element, as a Zip's function is.
	plain := *s
	if s.combines() {
		plain.Kind, plain.Y = Zip, s.X
	}
	source, err := plain.Source(Config{LocalX: 1, LocalY: 1, Vector: 1, Items: 1})
	if err != nil {
		return nil, err
	}
	features := clc.Analyze(tune.Kernel{Name: string(plain.Kind), Source: source}).Features
	each := devicecost.ItemWork(features).Operations
	x, y, out := s.X.storedBytes(), s.Y.storedBytes(), float64(s.Out.Bytes)
	switch s.Kind {
	case Reduce:
		out = 0
	case Scan: // it reads the elements twice
		each, x = 2*each, 2*x
	case AllPairs, ZipReduce:
		// The analysis assumed a depth, and read two elements for each step of it.
		each /= max(features["reads"]/2, 1)
		if s.Kind == ZipReduce {
			each = max(each-2, 1) // most of its operands are in registers
		}
		return func(d tune.Dataset) (operations, bytes float64) {
			extents := d.Extents()
			columns, rows, depth := float64(extents[0]), float64(extents[1]), float64(extents[2])
			return each * rows * columns * depth, x*rows*depth + y*depth*columns + out*rows*columns
		}, nil
	}
	return func(d tune.Dataset) (operations, bytes float64) {
		elements := float64(d.Extents().Items())
		return each * elements, (x + y + out) * elements
	}, nil
}

func (in Input) storedBytes() float64 {
	if in.Supply != FromMemory {
		return 0
	}
	return float64(in.Bytes)
}
