package model

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/tunedb/tune"
)

// extentNames are the names that a dataset's extents have among its features.
var extentNames = [3]string{"dataset.x", "dataset.y", "dataset.z"}

// A Column turns one feature or extent into a number of about unit size.
type Column struct {
	Input string
	// Knee is the magnitude above which the input is taken logarithmically.
	// Zero leaves it linear.
	Knee float64
	// Center and Scale standardise the result.
	Center, Scale float64
	// Seen holds quantiles of the input in training, from least to greatest.
	// Values beyond them count as the nearest end: nothing is known out there.
	Seen []float64
}

// Value returns the column's number for a value of its input.
func (c *Column) Value(input float64) float32 {
	input = min(max(input, c.Seen[0]), c.Seen[len(c.Seen)-1])
	if c.Knee != 0 {
		input = math.Asinh(input / c.Knee)
	}
	return float32((input - c.Center) / c.Scale)
}

// Inputs returns a dataset's features and its extents, by name.
func Inputs(d tune.Dataset) map[string]float64 {
	inputs := d.WithArgs(nil).Features()
	if inputs == nil {
		inputs = map[string]float64{}
	}
	for axis, extent := range d.Extents() {
		inputs[extentNames[axis]] = float64(extent)
	}
	return inputs
}

// IsExtent reports whether a name from [Inputs] is an extent, and no feature.
func IsExtent(input string) bool { return slices.Contains(extentNames[:], input) }

// Row returns the value of each column, or false if an input is missing.
func Row(columns []Column, inputs map[string]float64) ([]float32, bool) {
	x := make([]float32, len(columns))
	for i := range columns {
		input, known := inputs[columns[i].Input]
		if !known || math.IsNaN(input) {
			return nil, false
		}
		x[i] = columns[i].Value(input)
	}
	return x, true
}

// Project returns a copy of the row x, followed by its position along each axis.
func Project(x []float32, axes [][]float32) []float32 {
	wide := append(make([]float32, 0, len(x)+len(axes)), x...)
	for _, axis := range axes {
		var position float32
		for i, weight := range axis {
			position += weight * x[i]
		}
		wide = append(wide, position)
	}
	return wide
}
