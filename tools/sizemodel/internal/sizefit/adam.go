package sizefit

import (
	"math"

	"github.com/tunedb/tunedb/internal/sizenet"
)

// adam is the AdamW optimiser.
type adam struct {
	values, slopes []sizenet.Layer
	means, squares [][]float32
	steps          int
}

func newAdam(values, slopes []sizenet.Layer) *adam {
	a := &adam{values: values, slopes: slopes}
	for _, l := range values {
		a.means, a.squares = append(a.means, make([]float32, len(l.Values))), append(a.squares, make([]float32, len(l.Values)))
	}
	return a
}

// step moves the values down their slopes, and clears those.
func (a *adam) step(rate, decay float32) {
	const keepMean, keepSquare = 0.9, 0.995
	a.steps++
	pace := rate * float32(math.Sqrt(1-math.Pow(keepSquare, float64(a.steps)))/(1-math.Pow(keepMean, float64(a.steps))))
	for i := range a.values {
		values, means, squares := a.values[i].Values, a.means[i], a.squares[i]
		for j, slope := range a.slopes[i].Values {
			slope += 1e-12 // keeps an idle value's averages from turning subnormal, which is slow
			means[j] = keepMean*means[j] + (1-keepMean)*slope
			squares[j] = keepSquare*squares[j] + (1-keepSquare)*slope*slope
			values[j] -= pace*means[j]/(float32(math.Sqrt(float64(squares[j])))+1e-4) + rate*decay*values[j]
		}
		clear(a.slopes[i].Values)
	}
}
