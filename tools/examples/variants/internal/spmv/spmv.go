// Package spmv multiplies a sparse matrix by a vector on an OpenCL device.
//
// One call is a run of products with one matrix, as an iterative solver makes.
// Converting and uploading the matrix is done once, and is not timed.
package spmv

import (
	_ "embed"
	"fmt"
	"math"
	"math/bits"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/examples/variants/internal/workload"
)

// Source is the program that the workload's device must have built.
//
//go:embed spmv.cl
var Source string

// New returns the workload.
func New(d *workload.Device) *workload.Workload[*Matrix, []float32] {
	e, entries := &engine{Device: d, products: 12}, 400_000.0
	if d.IsGPU() {
		e.products, entries = 200, 2_000_000
	}
	return &workload.Workload[*Matrix, []float32]{
		FuncSpec: lookup.FuncSpec[*Matrix, []float32]{
			Name: "spmv", Source: Source, Device: d.Device, Features: features,
			Variants: []lookup.Variant[*Matrix, []float32]{
				{Name: "csr-scalar", Setup: e.uploadCSR, Run: e.csrScalar},
				{Name: "csr-vector", Setup: e.uploadCSR, Run: e.csrVector, Params: map[string][]int{"lanes": {32, 4}}},
				{Name: "ell", Setup: e.uploadELL, Run: e.runELL, Allowed: func(m *Matrix) bool { return fits(m, m.longest) }},
				{Name: "dia", Setup: e.uploadDIA, Run: e.runDIA, Allowed: func(m *Matrix) bool { return fits(m, len(m.offsets)) }},
			},
		},
		Families: families(entries),
		Check:    check,
	}
}

// fits reports whether padding every row to a width wastes little enough memory.
func fits(m *Matrix, width int) bool {
	const maxFill, maxValues = 3, 1 << 27
	return m.fill(width) <= maxFill && float64(m.Rows)*float64(width) <= maxValues
}

var features = []lookup.Feature[*Matrix]{
	{Name: "rows", Of: func(m *Matrix, _ int) float64 { return float64(m.Rows) }},
	{Name: "row_length", Of: func(m *Matrix, _ int) float64 { return float64(m.Entries()) / float64(m.Rows) }},
	{Name: "ell_fill", Of: func(m *Matrix, _ int) float64 { return m.fill(m.longest) }},
	{Name: "dia_fill", Of: func(m *Matrix, _ int) float64 { return m.fill(len(m.offsets)) }},
	{Name: "row_spread", Levels: 2, Of: func(m *Matrix, level int) float64 {
		mean, deviation, n := float64(m.Entries()+1)/float64(m.Rows), 0.0, 0.0
		for r := range workload.Sample(m.Rows, 32<<(4*level)) {
			deviation, n = deviation+math.Abs(float64(m.length(r))-mean), n+1
		}
		return deviation / n / mean
	}},
}

// An engine keeps one matrix on the device, in the formats that were asked for.
type engine struct {
	*workload.Device
	products int
	loaded
}

type loaded struct {
	matrix        *Matrix
	x, y          *opencl.Buffer[float32]
	result        []float32
	csr, ell, dia []any // the kernels' arguments
}

func vector(col int) float32 { return float32(col%17-8) / 8 }

func (e *engine) load(m *Matrix) {
	if e.matrix == m {
		return
	}
	x := make([]float32, m.Cols)
	for col := range x {
		x[col] = vector(col)
	}
	e.Free()
	e.loaded = loaded{matrix: m, x: workload.Upload(e.Device, x), y: workload.Alloc[float32](e.Device, m.Rows), result: make([]float32, m.Rows)}
}

// ready ends a setup. It clears y, so that a variant cannot pass on another's result.
func (e *engine) ready() error {
	clear(e.result)
	workload.Write(e.Device, e.y, e.result)
	err := e.Finish()
	if err != nil {
		e.matrix = nil
	}
	return err
}

func (e *engine) uploadCSR(m *Matrix, _ lookup.Params) error {
	if e.load(m); e.csr == nil {
		d := e.Device
		e.csr = []any{int32(m.Rows), workload.Upload(d, m.starts), workload.Upload(d, m.columns), workload.Upload(d, m.values), e.x, e.y}
	}
	return e.ready()
}

func (e *engine) uploadELL(m *Matrix, _ lookup.Params) error {
	if e.load(m); e.ell == nil {
		columns, values := m.ell()
		e.ell = []any{int32(m.Rows), int32(m.longest), workload.Upload(e.Device, columns), workload.Upload(e.Device, values), e.x, e.y}
	}
	return e.ready()
}

func (e *engine) uploadDIA(m *Matrix, _ lookup.Params) error {
	if e.load(m); e.dia == nil {
		d := e.Device
		e.dia = []any{int32(m.Rows), int32(m.Cols), int32(len(m.offsets)), workload.Upload(d, m.offsets), workload.Upload(d, m.dia()), e.x, e.y}
	}
	return e.ready()
}

func (e *engine) multiply(kernel string, items int, args []any) ([]float32, error) {
	e.Launch(kernel, items, e.products, args...)
	workload.Read(e.Device, e.y, 0, e.result)
	return e.result, e.Finish()
}

func (e *engine) csrScalar(m *Matrix, _ lookup.Params) ([]float32, error) {
	return e.multiply("csr_scalar", m.Rows, e.csr)
}

func (e *engine) csrVector(m *Matrix, p lookup.Params) ([]float32, error) {
	return e.multiply("csr_vector", m.Rows*p["lanes"], append(e.csr, int32(bits.TrailingZeros(uint(p["lanes"])))))
}

func (e *engine) runELL(m *Matrix, _ lookup.Params) ([]float32, error) {
	return e.multiply("ell", m.Rows, e.ell)
}

func (e *engine) runDIA(m *Matrix, _ lookup.Params) ([]float32, error) {
	return e.multiply("dia", m.Rows, e.dia)
}

// check compares with the product in double precision, allowing for the
// rounding of a single-precision sum in any order.
func check(m *Matrix, y []float32) error {
	const epsilon, smallest = 0x1p-23, 0x1p-126
	for r := range m.Rows {
		var want, size float64
		for at := m.starts[r]; at < m.starts[r+1]; at++ {
			term := float64(m.values[at]) * float64(vector(int(m.columns[at])))
			want, size = want+term, size+math.Abs(term)
		}
		if !(math.Abs(float64(y[r])-want) <= float64(m.length(r)+1)*(epsilon*size+smallest)) {
			return fmt.Errorf("row %d of the product is %g, not %g", r+1, y[r], want)
		}
	}
	return nil
}
