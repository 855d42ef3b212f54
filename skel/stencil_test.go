package skel

import (
	"testing"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"pgregory.net/rapid"
)

// hashSource depends on every neighbour within uneven, on its place, and on the position.
const hashSource = `
uint hash(Window w, uint factor) {
	uint h = w.row * 131 + w.column;
	for (int dy = -1; dy <= 2; dy++)
		for (int dx = -3; dx <= 1; dx++)
			h = h * factor + at(w, dx, dy);
	return h;
}`

var uneven = Borders{North: 1, South: 2, West: 3, East: 1}

// neighbors applies f to each element as plain Go would.
func neighbors[X, Out Scalar](s shape, values, initial []X, edge Edge[X], f func(at func(dx, dy int) X, column, row int) Out) []Out {
	result := make([]Out, len(values))
	for i := range values {
		column, row := i%s.columns, i/s.columns
		result[i] = f(func(dx, dy int) X {
			x, y := min(max(column+dx, 0), s.columns-1), min(max(row+dy, 0), s.rows-1)
			switch {
			case x == column+dx && y == row+dy, edge.kind == gen.Nearest:
				return values[y*s.columns+x]
			case edge.kind == gen.NearestInitial:
				return initial[y*s.columns+x]
			}
			return edge.fill
		}, column, row)
	}
	return result
}

func hash(at func(dx, dy int) uint32, column, row int) uint32 {
	h := uint32(row*131 + column)
	for dy := -1; dy <= 2; dy++ {
		for dx := -3; dx <= 1; dx++ {
			h = h*31 + at(dx, dy)
		}
	}
	return h
}

func TestStencil(t *testing.T) {
	edge := NearestInitial[uint32]()
	stencil := NewStencil(hashSource, uneven, edge)
	spec := gen.Spec{Kind: gen.Stencil, X: inputOf[uint32](), Borders: gen.Borders(uneven)}
	everywhere(t, spec, func(t *rapid.T, rt *Runtime) {
		s, n := drawShape(t, true, 10_000), rapid.IntRange(0, 3).Draw(t, "iterations")
		initial := drawValues[uint32](t, s.len())
		x := drawContainer(t, rt, s, initial)
		dst := drawDestination(t, rt, s, x)
		ok(t, stencil.Iterate(dst, x, n, uint32(31)))
		want := initial
		for range n {
			want = neighbors(s, want, initial, edge, hash)
		}
		expect(t, dst, want)
	})
}

func TestStencilOverAVector(t *testing.T) {
	edge := Constant[uint16](9)
	stencil := NewStencil("at(x, -2) + 3*at(x, 0) + 5*at(x, 3) + x.column", Borders{West: 2, East: 3}, edge)
	spec := gen.Spec{Kind: gen.Stencil, X: inputOf[uint16](), Borders: gen.Borders{West: 2, East: 3}, Flat: true}
	everywhere(t, spec, func(t *rapid.T, rt *Runtime) {
		s, n := drawShape(t, false, 20_000), rapid.IntRange(1, 4).Draw(t, "iterations")
		want := drawValues[uint16](t, s.len())
		x := drawContainer(t, rt, s, want)
		dst := drawDestination(t, rt, s, x)
		ok(t, stencil.Iterate(dst, x, n))
		for range n {
			want = neighbors(s, want, nil, edge, func(at func(dx, dy int) uint16, column, _ int) uint16 {
				return at(-2, 0) + 3*at(0, 0) + 5*at(3, 0) + uint16(column)
			})
		}
		expect(t, dst, want)
	})
}

// Each step has its own borders and edge, and a Map in between sees fresh halos.
func TestSequence(t *testing.T) {
	rt := openWith(t, Options{Devices: twoDevices(t), Speeds: []float64{1, 2}})
	first := NewStencil("at(x, 0, -4) + a*at(x, 1, 0)", Borders{North: 4, East: 1}, Nearest[uint32]())
	second := NewStencil("at(x, -1, 1) ^ a[x.row % 2]", Radius(1), Constant[uint32](77))
	third := NewStencil(hashSource, uneven, NearestInitial[uint32]())
	increment := NewMap[uint32, uint32]("x + 1")
	rapid.Check(t, func(t *rapid.T) {
		s, n := drawShape(t, true, 5_000), rapid.IntRange(1, 2).Draw(t, "iterations")
		want, masks := drawValues[uint32](t, s.len()), drawValues[uint32](t, 2)
		x := drawContainer(t, rt, s, want)
		sequence := Sequence[uint32]{first.Step(uint32(3)), second.Step(NewVector(rt, masks)), third.Step(uint32(31))}
		for range 2 {
			ok(t, sequence.Iterate(x, x, n))
			ok(t, increment.Apply(x, x))
			initial := want
			for range n {
				want = neighbors(s, want, initial, first.edge, func(at func(dx, dy int) uint32, _, _ int) uint32 { return at(0, -4) + 3*at(1, 0) })
				want = neighbors(s, want, initial, second.edge, func(at func(dx, dy int) uint32, _, row int) uint32 { return at(-1, 1) ^ masks[row%2] })
				want = neighbors(s, want, initial, third.edge, hash)
			}
			for i := range want {
				want[i]++
			}
		}
		expect(t, x, want)
	})
}

func TestMapOverlap(t *testing.T) {
	edge := Nearest[uint8]()
	// The offsets depend on the data, and a tile of this radius is too large for registers.
	m := NewMapOverlap[uint8, float32]("at(x, at(x, 0, 0) % 13 - 6, 6) - 0.5f*at(x, 6, -6)", 6, edge)
	spec := gen.Spec{Kind: gen.MapOverlap, X: inputOf[uint8](), Out: typeOf[float32](), Borders: gen.Borders(Radius(6))}
	everywhere(t, spec, func(t *rapid.T, rt *Runtime) {
		s := drawShape(t, true, 30_000)
		values := drawValues[uint8](t, s.len())
		dst := drawDestination[float32](t, rt, s, nil)
		ok(t, m.Apply(dst, drawContainer(t, rt, s, values)))
		expect(t, dst, neighbors(s, values, nil, edge, func(at func(dx, dy int) uint8, _, _ int) float32 {
			return float32(at(int(at(0, 0))%13-6, 6)) - 0.5*float32(at(6, -6))
		}))
	})
}

// A GPU's grid has at most 65,535 groups along y.
func TestVeryTallMatrix(t *testing.T) {
	s := shape{rows: 1_200_007, columns: 1, matrix: true}
	values := make([]uint32, s.len())
	for i := range values {
		values[i] = uint32(i)
	}
	x, edge := must(NewMatrix(open(t), s.rows, s.columns, values)), NearestInitial[uint32]()
	ok(t, NewStencil(hashSource, uneven, edge).Apply(x, x, uint32(31)))
	expect(t, x, neighbors(s, values, values, edge, hash))
}

// A large matrix whose width is no multiple of the vector is read in leaning tiles.
func TestStencilAtEveryMisalignment(t *testing.T) {
	edge := NearestInitial[uint32]()
	stencil := NewStencil(hashSource, uneven, edge)
	rt := restrict(open(t), gen.Config{LocalX: 32, LocalY: 2, Vector: 4, Items: 3, Staging: gen.Private})
	seen := watch(rt)
	for _, columns := range []int{509, 510, 511, 1027} {
		s := shape{rows: 521, columns: columns, matrix: true}
		values := make([]uint32, s.len())
		for i := range values {
			values[i] = uint32(i) * 2654435761
		}
		x := must(NewMatrix(rt, s.rows, s.columns, values))
		ok(t, stencil.Iterate(x, x, 2, uint32(31)))
		expect(t, x, neighbors(s, neighbors(s, values, values, edge, hash), values, edge, hash))
	}
	if seen[opencl.OpBuild] != 3 {
		t.Errorf("%d builds, want one for each of three skews", seen[opencl.OpBuild])
	}
}
