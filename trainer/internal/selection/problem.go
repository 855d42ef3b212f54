package selection

import (
	"math"
	"slices"

	"github.com/tunedb/tunedb/tunedb/model"
)

// A problem is a table laid out for fitting on one set of inputs.
type problem struct {
	Table
	columns []model.Column
	x       [][]float32
	// outputs is the number of configurations, or twice that if any failed.
	outputs int
	// targets are the log times, centred and divided by spread. A weight is zero
	// where there is no time, and small for a configuration that is far behind.
	targets, weights [][]float64
	spread           float64
	// absolute says that rows hold lone timings, so that the time itself must be
	// learned, and not only the differences within a row.
	absolute bool
}

func newProblem(t Table, inputs []string) *problem {
	p := &problem{Table: t, columns: Columns(t.Rows, inputs), outputs: len(t.Configs)}
	p.x = Matrix(t.Rows, p.columns)
	var lone, overall float64
	for _, row := range t.Rows {
		if !row.Compared() {
			lone++
		}
		if slices.ContainsFunc(row.Cells, func(c Cell) bool { return c.Failed }) {
			p.outputs = 2 * len(t.Configs)
		}
		overall += row.Best() / float64(len(t.Rows))
	}
	p.absolute = 2*lone > float64(len(t.Rows))
	var squares, weight float64
	for _, row := range t.Rows {
		targets, weights := make([]float64, len(row.Cells)), make([]float64, len(row.Cells))
		best := row.Best()
		for c, cell := range row.Cells {
			if !cell.Timed {
				continue
			}
			targets[c], weights[c] = cell.LogTime-best, 1/(1+math.Abs(cell.LogTime-best))
			if p.absolute {
				targets[c] = cell.LogTime - overall
			}
			squares, weight = squares+weights[c]*targets[c]*targets[c], weight+weights[c]
		}
		p.targets, p.weights = append(p.targets, targets), append(p.weights, weights)
	}
	p.spread = min(max(math.Sqrt(squares/weight), 0.01), 0.5)
	for _, targets := range p.targets {
		for c := range targets {
			targets[c] /= p.spread
		}
	}
	return p
}

// others returns the rows outside one of several parts. Row r is in part r%parts.
func (p *problem) others(part, parts int) []int {
	var rows []int
	for r := range p.Rows {
		if r%parts != part {
			rows = append(rows, r)
		}
	}
	return rows
}
