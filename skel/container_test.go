package skel

import (
	"errors"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tunedb/tunedb/opencl"
)

var increment = NewMap[uint32, uint32]("x + 1")

// watch sums, from now on, the bytes of each kind of transfer and counts the builds.
// It makes a CPU copy as a GPU does, so call it before the runtime has buffers.
func watch(rt *Runtime) map[opencl.Op]int {
	seen := map[opencl.Op]int{}
	for _, device := range rt.devices {
		device.InPlace = false
		device.Queue().Context().Observe(func(a opencl.Activity) {
			if seen[a.Op] += a.Bytes; a.Op == opencl.OpBuild {
				seen[a.Op]++
			}
		})
	}
	return seen
}

func TestTransfersAreLazy(t *testing.T) {
	rt := open(t)
	seen := watch(rt)
	moved := func(up, down int) {
		t.Helper()
		if seen[opencl.OpWrite] != up || seen[opencl.OpRead] != down {
			t.Fatalf("%d bytes went up and %d down, want %d and %d", seen[opencl.OpWrite], seen[opencl.OpRead], up, down)
		}
	}
	x := NewVector(rt, []uint32{1, 2, 3})
	expect(t, x, []uint32{1, 2, 3})
	moved(0, 0)

	var y, z Vector[uint32]
	ok(t, errors.Join(increment.Apply(&y, x), increment.Apply(&y, &y), increment.Apply(&z, x), increment.Apply(&z, &y)))
	moved(12, 0)
	expect(t, &z, []uint32{4, 5, 6})
	expect(t, &z, []uint32{4, 5, 6})
	expect(t, x, []uint32{1, 2, 3})
	moved(12, 12)

	ok(t, x.Set([]uint32{7, 8, 9}))
	moved(12, 12)
	ok(t, increment.Apply(&z, x))
	expect(t, &z, []uint32{8, 9, 10})
	moved(24, 24)

	zeros := must(NewMatrix[uint32](rt, 1, 2, nil))
	ok(t, increment.Apply(zeros, zeros))
	expect(t, zeros, []uint32{1, 1})
	moved(24, 32)
}

func TestIterationMovesOnlyHalos(t *testing.T) {
	rt := openWith(t, Options{Devices: twoDevices(t), Speeds: []float64{1, 1}})
	const rows, columns, iterations = 100, 50, 10
	x := must(NewMatrix[uint32](rt, rows, columns, nil))
	stencil := NewStencil(hashSource, uneven, NearestInitial[uint32]())
	seen := watch(rt)
	ok(t, stencil.Apply(x, x, uint32(31)))
	clear(seen)
	ok(t, stencil.Iterate(x, x, iterations, uint32(31)))
	if want := iterations * 2 * uneven.South * columns * 4; seen[opencl.OpRead] != want || seen[opencl.OpWrite] != want {
		t.Errorf("moved %v, want %d bytes each way", seen, want)
	}
}

func TestContainersKeepTheirOwnValues(t *testing.T) {
	values := []uint32{1, 2}
	x := NewVector(open(t), values)
	values[0] = 9
	must(x.Values())[1] = 9
	expect(t, x, []uint32{1, 2})
	x.Release()
	if x.Len() != 0 || len(must(x.Values())) != 0 {
		t.Errorf("a released vector has %d elements", x.Len())
	}
}

func TestGarbageGivesItsMemoryBack(t *testing.T) {
	rt := open(t)
	buffer := func() any {
		var dst Vector[uint32]
		ok(t, increment.Apply(&dst, NewVector(rt, make([]uint32, 77))))
		rt.mu.Lock()
		defer rt.mu.Unlock()
		return must(dst.c.read(rt.layout(Block(), dst.c.shape)))[0]
	}
	seen := map[any]bool{}
	for range 1000 {
		b := buffer()
		if seen[b] {
			return
		}
		seen[b] = true
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
	t.Error("no buffer was used again")
}

func TestConcurrentCalls(t *testing.T) {
	x := NewVector(open(t), make([]uint32, 3))
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 25 {
				_, err := x.Values()
				if err = errors.Join(err, increment.Apply(x, x)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	expect(t, x, []uint32{100, 100, 100})
}

func TestBadInput(t *testing.T) {
	rt, closed := open(t), open(t)
	three, two, foreign := NewVector(rt, []uint32{1, 2, 3}), NewVector(rt, []uint32{4, 5}), NewVector(closed, []uint32{1, 2, 3})
	row := must(NewMatrix(rt, 1, 3, []uint32{1, 2, 3}))
	ok(t, closed.Close())
	add, blur := NewZip[uint32, uint32, uint32]("x + y"), NewStencil("at(x, 0)", Radius(1), Nearest[uint32]())
	sum := NewReduce[uint32]("x + y", 0)
	second := func(_ any, err error) error { return err }
	for _, test := range []struct {
		err  error
		want string
	}{
		{add.Apply(three, three, two), "shapes do not match: x is a vector of 3, and y a vector of 2"},
		{add.Apply(three, three, row), "y a 1x3 matrix"},
		{add.Apply(three, three, foreign), "different runtimes"},
		{add.Apply(three, three, nil), "is nil"},
		{increment.Apply(two, three), "the destination a vector of 2"},
		{increment.Apply(&Matrix[uint32]{}, three), "cannot hold"},
		{increment.Apply(nil, three), "destination is nil"},
		{increment.Apply((*Vector[uint32])(nil), three), "destination is nil"},
		{increment.Apply(three, &Vector[uint32]{}), "no elements yet"},
		{increment.Apply(three, NewVector[uint32](nil, nil)), "runtime is nil"},
		{increment.Apply(foreign, foreign), "closed"},
		{increment.Apply(three, three, "text"), "extra argument 1: a string"},
		{increment.Apply(three, three, 1, nil), "extra argument 2"},
		{increment.Apply(three, three, math.MaxInt), "does not fit"},
		{increment.Apply(three, three, NewIndexVector(rt, 1)), "index container"},
		{increment.Apply(three, three, make([]any, 17)...), "limit of 16"},
		{NewMap[int32, uint32]("x").Apply(three, NewIndexVector(rt, -1)), "outside the limits"},
		{sum.Into(three, three), "the result is a vector of 1"},
		{second(sum.Apply(nil)), "is nil"},
		{blur.Iterate(three, three, -1), "-1 is not a number of iterations"},
		{NewStencil("0", Radius(-1), Edge[uint32]{}).Apply(three, three), "borders"},
		{Sequence[uint32]{{}}.Apply(three, three), "no stencil"},
		{NewAllPairs[uint32, uint32, uint32]("0").Apply(row, row, row), "y needs 3 rows"},
		{second(NewMatrix(rt, 2, 2, []uint32{1})), "1 values for a 2x2 matrix"},
		{second(NewMatrix[uint32](rt, 1<<30, 1<<30, nil)), "outside the limits"},
		{three.Set([]uint32{1}), "1 values for a vector of 3"},
		{three.Distribute(Single(1)), "no device 1"},
		{three.Distribute(Overlap(-1)), "negative"},
		{second(foreign.Values()), "closed"},
	} {
		if test.err == nil || !strings.Contains(test.err.Error(), test.want) {
			t.Errorf("got %v, want %q", test.err, test.want)
		}
	}
	expect(t, three, []uint32{1, 2, 3})
	expect(t, two, []uint32{4, 5})
}
