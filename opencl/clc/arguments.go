package clc

import (
	"encoding/binary"
	"math"

	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/opencl/clc/internal/sample"
)

// An Argument says what an analysis took one of a kernel's arguments to be, and
// what the argument bears on.
type Argument struct {
	Name string `json:"name"`
	Type string `json:"type"` // with typedefs resolved, and a star for a pointer
	// Value was either Given by the host or Guessed. It is neither for an
	// argument that is not a single number.
	Value   float64 `json:"value"`
	Given   bool    `json:"given"`
	Guessed bool    `json:"guessed"`
	// Strides says that it sets how far apart the accesses of neighbouring
	// work-items are, and Work that it sets how long a loop is or whether one runs.
	Strides bool `json:"strides"`
	Work    bool `json:"work"`
}

// Number returns the value in the bytes that clSetKernelArg was given for the
// argument, or NaN if it is not a single number.
func (a *Argument) Number(value []byte) float64 {
	var word [8]byte
	copy(word[:], value)
	bits := binary.LittleEndian.Uint64(word[:])
	unused := 64 - 8*len(value)
	switch {
	case !a.Given && !a.Guessed || len(value) == 0 || unused < 0 || a.Type == "half":
		return math.NaN()
	case a.Type == "float":
		return float64(math.Float32frombits(uint32(bits)))
	case a.Type == "double":
		return math.Float64frombits(bits)
	case a.Type[0] == 'u':
		return float64(bits)
	}
	return float64(int64(bits<<unused) >> unused)
}

func argumentsOf(kernel *syntax.Function, sampled []sample.Argument) []Argument {
	all := make([]Argument, len(sampled))
	for i, s := range sampled {
		param := describe(kernel.Params[i])
		if param.Pointer {
			param.Type += "*"
		}
		all[i] = Argument{Name: param.Name, Type: param.Type, Value: s.Value, Given: s.Given, Guessed: s.Guessed, Strides: s.Strides, Work: s.Work}
	}
	return all
}
