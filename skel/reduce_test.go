package skel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tunedb/tunedb/skel/internal/gen"
	"pgregory.net/rapid"
)

// An element is the function t -> m*t + c modulo 2^16, with m in its high half.
// Composing those is associative and does not commute. With an odd m, every
// operand and its place show in the result.
const (
	composeSource = `uint compose(uint f, uint g, uint mask) {
		return (f >> 16) * (g >> 16) << 16 | ((f & mask) * (g >> 16) + g & mask);
	}`
	composeIdentity uint32 = 1 << 16
	composeMask     uint32 = 0xffff
)

func compose(f, g uint32) uint32 {
	return (f>>16)*(g>>16)<<16 | ((f&composeMask)*(g>>16)+g)&composeMask
}

func drawFunctions(t *rapid.T, n int) []uint32 {
	values := drawValues[uint32](t, n)
	for i := range values {
		values[i] |= 1 << 16
	}
	return values
}

// prefixes returns the combinations of none of the values, of one, and so on up to all.
func prefixes[T any](values []T, identity T, op func(T, T) T) []T {
	all := append(make([]T, 0, len(values)+1), identity)
	for i, v := range values {
		all = append(all, op(all[i], v))
	}
	return all
}

func TestReduce(t *testing.T) {
	r := NewReduce(composeSource, composeIdentity)
	everywhere(t, gen.Spec{Kind: gen.Reduce, X: inputOf[uint32]()}, func(t *rapid.T, rt *Runtime) {
		s := drawShape(t, rapid.Bool().Draw(t, "matrix"), 200_000)
		values := drawFunctions(t, s.len())
		want := prefixes(values, composeIdentity, compose)[s.len()]
		x := drawContainer(t, rt, s, values)
		got, err := r.Apply(x, composeMask)
		if err != nil || got != want {
			t.Fatalf("got %#x, %v; want %#x", got, err, want)
		}
		var dst Vector[uint32]
		ok(t, r.Into(&dst, x, composeMask))
		expect(t, &dst, []uint32{want})
	})
}

func scanProperty(limit int) func(*rapid.T, *Runtime) {
	scan := NewScan(composeSource, composeIdentity)
	return func(t *rapid.T, rt *Runtime) {
		s := drawShape(t, rapid.Bool().Draw(t, "matrix"), limit)
		values := drawFunctions(t, s.len())
		want := prefixes(values, composeIdentity, compose)
		x := drawContainer(t, rt, s, values)
		dst := drawDestination(t, rt, s, x)
		if rapid.Bool().Draw(t, "exclusive") {
			ok(t, scan.Exclusive(dst, x, composeMask))
			expect(t, dst, want[:s.len()])
		} else {
			ok(t, scan.Inclusive(dst, x, composeMask))
			expect(t, dst, want[1:])
		}
	}
}

func TestScan(t *testing.T) {
	everywhere(t, gen.Spec{Kind: gen.Scan, X: inputOf[uint32]()}, scanProperty(200_000))
}

// Tiny tiles give short inputs the many levels, and the long look back, of huge ones.
func TestScanOfManyTiles(t *testing.T) {
	for _, lookBack := range []bool{false, true} {
		rt := restrict(open(t), gen.Config{LocalX: 2, LocalY: 1, Vector: 2, Items: 2, Staging: gen.Local, LookBack: lookBack})
		rapid.Check(t, func(t *rapid.T) { scanProperty(20_000)(t, rt) })
	}
}

// This is long enough for a GPU to have more groups than it can run at once.
func TestLongReductionsAndScans(t *testing.T) {
	rt := open(t)
	values := make([]uint32, 12_000_017)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range values {
		values[i] = random.Uint32() | 1<<16
	}
	want := prefixes(values, composeIdentity, compose)
	x := NewVector(rt, values)
	if got, err := NewReduce(composeSource, composeIdentity).Apply(x, composeMask); err != nil || got != want[len(values)] {
		t.Errorf("got %#x, %v; want %#x", got, err, want[len(values)])
	}
	ok(t, NewScan(composeSource, composeIdentity).Inclusive(x, x, composeMask))
	expect(t, x, want[1:])
}

func TestScanOfNarrowAndWideTypes(t *testing.T) {
	rt := open(t)
	rapid.Check(t, func(t *rapid.T) {
		lastNotZero[int8](t, rt)
		lastNotZero[uint64](t, rt)
	})
}

func lastNotZero[T int8 | uint64](t *rapid.T, rt *Runtime) {
	values := drawValues[T](t, drawExtent(t, "length", 100_000))
	for i, v := range values {
		if v%32 != 0 {
			values[i] = 0
		}
	}
	x := NewVector(rt, values)
	ok(t, NewScan[T]("y ? y : x", 0).Inclusive(x, x))
	expect(t, x, prefixes(values, 0, func(x, y T) T {
		if y != 0 {
			return y
		}
		return x
	})[1:])
}

// The tolerance is the one that the docs state: 1e-5 of the sum of the magnitudes.
func TestFloatSums(t *testing.T) {
	values, exact := make([]float32, 1_000_003), make([]float64, 1_000_003)
	random := rand.New(rand.NewPCG(2, 2))
	for i := range values {
		values[i] = random.Float32()
		exact[i] = float64(values[i])
	}
	want := prefixes(exact, 0, func(x, y float64) float64 { return x + y })[1:]
	spec := gen.Spec{Kind: gen.Scan, X: inputOf[float32]()}
	rt := open(t)
	for _, c := range spec.Candidates(rt.devices[0].Queue().Device().Describe()) {
		x := NewVector(restrict(open(t), c), values)
		ok(t, NewScan[float32]("x + y", 0).Inclusive(x, x))
		for i, got := range must(x.Values()) {
			if math.Abs(float64(got)-want[i]) > 1e-5*want[i] {
				t.Fatalf("%v: prefix %d is %v, want %v", spec.Params(c), i, got, want[i])
			}
		}
	}
}
