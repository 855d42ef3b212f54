package spmv

import "slices"

// A Matrix is a sparse matrix in compressed rows. A row may name a column twice,
// and the values then add up.
type Matrix struct {
	Rows, Cols int
	starts     []int32 // of each row, and the end of the last
	columns    []int32
	values     []float32

	// What assembly notes on its way, for the other formats.
	longest int     // entries in a row
	offsets []int32 // column minus row, for each diagonal in use
}

// assemble returns the matrix whose rows come from a function.
func assemble(rows, cols int, row func(r int, add func(col int, value float32))) *Matrix {
	m := &Matrix{Rows: rows, Cols: cols, starts: make([]int32, 1, rows+1)}
	used := make([]bool, rows+cols)
	var r int
	add := func(col int, value float32) {
		m.columns, m.values = append(m.columns, int32(col)), append(m.values, value)
		if !used[rows+col-r] {
			used[rows+col-r], m.offsets = true, append(m.offsets, int32(col-r))
		}
	}
	for r = range rows {
		row(r, add)
		m.starts = append(m.starts, int32(len(m.values)))
		m.longest = max(m.longest, m.length(r))
	}
	slices.Sort(m.offsets)
	return m
}

// Entries returns the number of stored values.
func (m *Matrix) Entries() int { return len(m.values) }

func (m *Matrix) length(row int) int { return int(m.starts[row+1] - m.starts[row]) }

// fill returns how many values a format stores for each real entry, if it pads every row to width.
func (m *Matrix) fill(width int) float64 {
	return float64(m.Rows) * float64(width) / float64(max(m.Entries(), 1))
}

// ell returns the rows padded to the longest, column by column.
func (m *Matrix) ell() (columns []int32, values []float32) {
	columns, values = make([]int32, m.Rows*m.longest), make([]float32, m.Rows*m.longest)
	for r := range m.Rows {
		for i := range m.length(r) {
			columns[i*m.Rows+r], values[i*m.Rows+r] = m.columns[int(m.starts[r])+i], m.values[int(m.starts[r])+i]
		}
	}
	return columns, values
}

// dia returns the diagonals, one after another.
func (m *Matrix) dia() []float32 {
	values, place := make([]float32, m.Rows*len(m.offsets)), make([]int32, m.Rows+m.Cols)
	for i, offset := range m.offsets {
		place[m.Rows+int(offset)] = int32(i)
	}
	for r := range m.Rows {
		for at := m.starts[r]; at < m.starts[r+1]; at++ {
			values[int(place[m.Rows+int(m.columns[at])-r])*m.Rows+r] += m.values[at]
		}
	}
	return values
}
