package skel

import (
	"errors"
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/skel/internal/gen"
)

var (
	mebibytes    = flag.Int("mib", 256, "the size of each container in the benchmarks")
	benchColumns = flag.Int("columns", 8192, "the width of the matrices in the benchmarks")
)

const (
	pairsDepth = 4 // so little that writing the result bounds AllPairs
	fivePoints = "0.2f * (at(x,0,0) + at(x,-1,0) + at(x,1,0) + at(x,0,-1) + at(x,0,1))"
	boxMean    = `float box(Window w) {
		float sum = 0;
		for (int dy = -1; dy <= 1; dy++)
			for (int dx = -1; dx <= 1; dx++)
				sum += at(w, dx, dy);
		return sum * (1.0f / 9);
	}`
)

// A workload is a skeleton over float32 containers of one size.
type workload struct {
	name    string
	traffic int // containers that it must read or write
	dims    int
	prepare func(rt *Runtime, values []float32) (apply func() error)
}

func benchMatrix(rt *Runtime, values []float32) *Matrix[float32] {
	rows := len(values) / *benchColumns
	return must(NewMatrix(rt, rows, *benchColumns, values[:rows**benchColumns]))
}

var workloads = []workload{
	{"Map", 2, 1, func(rt *Runtime, values []float32) func() error {
		m, x, dst := NewMap[float32, float32]("2*x + 1"), NewVector(rt, values), &Vector[float32]{}
		return func() error { return m.Apply(dst, x) }
	}},
	{"Zip", 3, 1, func(rt *Runtime, values []float32) func() error {
		z, x, y, dst := NewZip[float32, float32, float32]("a*x + y"), NewVector(rt, values), NewVector(rt, values), &Vector[float32]{}
		return func() error { return z.Apply(dst, x, y, float32(2)) }
	}},
	{"Reduce", 1, 1, func(rt *Runtime, values []float32) func() error {
		r, x, dst := NewReduce[float32]("x + y", 0), NewVector(rt, values), &Vector[float32]{}
		return func() error { return r.Into(dst, x) }
	}},
	{"Scan", 2, 1, func(rt *Runtime, values []float32) func() error {
		s, x, dst := NewScan[float32]("x + y", 0), NewVector(rt, values), &Vector[float32]{}
		return func() error { return s.Inclusive(dst, x) }
	}},
	{"Stencil", 2, 2, func(rt *Runtime, values []float32) func() error {
		s, x, dst := NewStencil(fivePoints, Radius(1), Nearest[float32]()), benchMatrix(rt, values), &Matrix[float32]{}
		return func() error { return s.Apply(dst, x) }
	}},
	{"MapOverlap", 2, 2, func(rt *Runtime, values []float32) func() error {
		m, x, dst := NewMapOverlap[float32, float32](boxMean, 1, Constant[float32](0)), benchMatrix(rt, values), &Matrix[float32]{}
		return func() error { return m.Apply(dst, x) }
	}},
	{"AllPairs", 1, 2, func(rt *Runtime, values []float32) func() error {
		rows := len(values) / *benchColumns
		x := must(NewMatrix(rt, rows, pairsDepth, values[:rows*pairsDepth]))
		y := must(NewMatrix(rt, pairsDepth, *benchColumns, values[:pairsDepth**benchColumns]))
		p, dst := NewZipReduce[float32, float32, float32]("x * y", "x + y", 0), &Matrix[float32]{}
		return func() error { return p.Apply(dst, x, y) }
	}},
}

func randomFloats(n int) []float32 {
	values, random := make([]float32, n), rand.New(rand.NewPCG(1, 2))
	for i := range values {
		values[i] = random.Float32()
	}
	return values
}

// newCopier returns clEnqueueCopyBuffer of the values.
func newCopier(tb testing.TB, values []float32) *contender {
	queue := cltest.Queue(tb)
	from, to := cltest.Buffer(tb, queue, values), must(opencl.NewBuffer[float32](queue.Context(), len(values)))
	tb.Cleanup(to.Release)
	return queued(func() error {
		event, err := to.CopyFrom(queue, 0, from, 0, len(values))
		event.Release()
		return errors.Join(err, queue.Flush())
	}, queue.Finish)
}

// BenchmarkBandwidth reports the bytes that each skeleton must move in a second
// over those of clEnqueueCopyBuffer: %copy once tuned, and %untuned for the
// answer of an empty database. x-fixed is the gain over one element for each
// work-item in groups of 256 or 16x16.
func BenchmarkBandwidth(b *testing.B) {
	b.Logf("%s, %d MiB", cltest.Device(b).Name(), *mebibytes)
	values := randomFloats(*mebibytes << 20 / 4)
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			on := func(rt *Runtime) *contender { return queued(w.prepare(rt, values), rt.Wait) }
			plain := gen.Config{LocalX: 256, LocalY: 1, Vector: 1, Items: 1}
			if w.dims == 2 {
				plain.LocalX, plain.LocalY = 16, 16
			}
			tuned := searched(b, func(rt *Runtime) func() error { return w.prepare(rt, values) })
			copier, untuned, fixed := newCopier(b, values), on(open(b)), on(restrict(open(b), plain))
			race(b, tuned, copier, untuned, fixed)
			share := 100 * float64(w.traffic) / 2 * copier.seconds()
			b.ReportMetric(share/tuned.seconds(), "%copy")
			b.ReportMetric(share/untuned.seconds(), "%untuned")
			b.ReportMetric(fixed.seconds()/tuned.seconds(), "x-fixed")
			b.ReportMetric(float64(w.traffic*len(values)*4)/tuned.seconds()/1e9, "GB/s")
		})
	}
}
