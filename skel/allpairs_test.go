package skel

import (
	"testing"

	"github.com/tunedb/tunedb/skel/internal/gen"
	"pgregory.net/rapid"
)

// The reduction neither commutes nor ignores a padded pair.
func pairsProperty(p *AllPairs[uint32, uint8, uint32]) func(*rapid.T, *Runtime) {
	return func(t *rapid.T, rt *Runtime) {
		rows, depth, columns := drawExtent(t, "rows", 140), drawExtent(t, "depth", 40), drawExtent(t, "columns", 270)
		if rapid.Bool().Draw(t, "aligned") { // the staged kernel has a loop of its own for these
			depth, columns = 12+depth&^3, columns&^3
		}
		xs, ys := drawValues[uint32](t, rows*depth), drawValues[uint8](t, depth*columns)
		x := drawContainer(t, rt, shape{rows, depth, true}, xs).(*Matrix[uint32])
		y := drawContainer(t, rt, shape{depth, columns, true}, ys).(*Matrix[uint8])
		dst := drawDestination[uint32](t, rt, shape{rows, columns, true}, nil).(*Matrix[uint32])
		if depth == columns {
			dst = x
		}
		ok(t, p.Apply(dst, x, y, uint32(5)))
		want := make([]uint32, rows*columns)
		for i := range want {
			want[i] = 1
			for k := range depth {
				want[i] = want[i]*3 + xs[i/columns*depth+k]*uint32(ys[k*columns+i%columns]) + 5
			}
		}
		expect(t, dst, want)
	}
}

func TestAllPairs(t *testing.T) {
	p := NewAllPairs[uint32, uint8, uint32](`uint pair(Row row, Column column, uint offset) {
		uint h = 1;
		for (int k = 0; k < row.length; k++)
			h = h*3 + at(row, k)*at(column, k) + offset;
		return h;
	}`)
	everywhere(t, gen.Spec{Kind: gen.AllPairs, X: inputOf[uint32](), Y: inputOf[uint8]()}, pairsProperty(p))
}

func TestZipReduce(t *testing.T) {
	p := NewZipReduce[uint32, uint8, uint32]("uint f(uint x, uchar y, uint a) { return x*y + a; }", "uint f(uint x, uint y) { return x*3 + y; }", 1)
	everywhere(t, gen.Spec{Kind: gen.ZipReduce, X: inputOf[uint32](), Y: inputOf[uint8]()}, pairsProperty(p))
}
