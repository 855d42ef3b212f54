package skel

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
	"pgregory.net/rapid"
)

// openCPUAndGPU returns a choosing runtime on real devices, of which the second
// copies its data and is described to the mapper as a large GPU. It is frozen,
// so its choices do not depend on this machine's speed.
func openCPUAndGPU(t *testing.T) *Runtime {
	tuner := newTuner(t, t.TempDir(), lookup.Frozen)
	rt := openWith(t, Options{Devices: twoDevices(t), ChooseDevice: true, Tuner: tuner})
	rt.devices[gpu].InPlace = false
	rt.chooser.compileCost = 0
	rt.chooser.mapper = must(cltune.NewMapper(tuner,
		cltune.Target{Device: tune.Device{Name: "cpu", Type: "cpu", ComputeUnits: 8, ClockMHz: 3000}, InPlace: true},
		cltune.Target{Device: tune.Device{Name: "gpu", Type: "gpu", ComputeUnits: 132, ClockMHz: 2000}}))
	return rt
}

func chosen(rt *Runtime) int {
	return slices.IndexFunc(rt.Explain(), func(s cltune.Sum) bool { return s.Chosen })
}

const million = 1 << 20

func TestALongChainMovesToTheGPUOnce(t *testing.T) {
	const calls = 40
	rt := openCPUAndGPU(t)
	x := NewVector(rt, make([]uint32, million))
	chain := func() (devices []int) {
		ok(t, x.Set(make([]uint32, million)))
		for range calls {
			ok(t, increment.Apply(x, x))
			devices = append(devices, chosen(rt))
		}
		expect(t, x, slices.Repeat([]uint32{calls}, million))
		return slices.Compact(devices)
	}
	if devices := chain(); !slices.Equal(devices, []int{cpu, gpu}) {
		t.Errorf("the first chain ran on %v, want the CPU and then the GPU", devices)
	}
	if devices := chain(); !slices.Equal(devices, []int{gpu}) {
		t.Errorf("the next chain ran on %v, want the GPU from its start", devices)
	}
}

func TestTheChoiceFollowsTheDataAndTheFunction(t *testing.T) {
	rt := openCPUAndGPU(t)
	want := func(what string, device int) {
		t.Helper()
		if chosen(rt) != device {
			t.Errorf("%s ran on device %d:\n%v", what, chosen(rt), rt.Explain())
		}
	}
	x, dst := NewVector(rt, make([]uint32, million)), &Vector[uint32]{}
	for range 40 {
		ok(t, errors.Join(x.Set(make([]uint32, million)), increment.Apply(dst, x)))
		must(dst.Values())
		want("a light call on new host data", cpu)
	}
	ok(t, errors.Join(x.Distribute(Single(gpu)), increment.Apply(x, x), x.Distribute(Block()), increment.Apply(dst, x)))
	want("a light call on the GPU's data", gpu)

	heavy := NewMap[uint32, uint32]("uint f(uint x) { for (int i = 0; i < 100; i++) x = x*x + 1; return x; }")
	ok(t, heavy.Apply(dst, NewVector(rt, make([]uint32, million))))
	want("a heavy call on host data", gpu)

	blur := NewStencil("at(x, -1) + at(x, 1)", Radius(1), Nearest[uint32]())
	ok(t, blur.Iterate(dst, NewVector(rt, make([]uint32, million)), 1))
	want("one step", cpu)
	before := rt.devices[cpu].Calls()
	ok(t, blur.Iterate(dst, NewVector(rt, make([]uint32, million)), 40))
	if steps := rt.devices[cpu].Calls() - before; steps != 0 {
		t.Errorf("%d of 40 steps that were known ahead ran on the CPU", steps)
	}
}

func TestAFailingDeviceGivesWay(t *testing.T) {
	rt := openCPUAndGPU(t)
	x := NewVector(rt, []uint32{1, 2})
	ok(t, errors.Join(x.Distribute(Single(gpu)), NewMap[uint32, uint32]("x").Apply(x, x), x.Distribute(Block())))
	rt.devices[gpu].Candidates = func(*gen.Spec, tune.Device) []gen.Config {
		return []gen.Config{{LocalX: 64, LocalY: 1, Vector: 5, Items: 1}} // does not build
	}
	ok(t, increment.Apply(x, x))
	if sums := rt.Explain(); chosen(rt) != cpu || !strings.Contains(sums[gpu].Failure, "no configuration runs") {
		t.Errorf("the sums are %+v", sums)
	}
	expect(t, x, []uint32{2, 3})
}

func TestADeviceOutOfMemoryGivesWay(t *testing.T) {
	rt := openCPUAndGPU(t)
	full := rt.devices[cpu]
	if !full.InPlace {
		t.Skip("only memory that is never touched can be used up cheaply")
	}
	x, dst := NewVector(rt, make([]uint32, million)), &Vector[uint32]{}
	untouched := make([]byte, 64<<20)
	var held []*engine.Buffer
	for size := len(untouched); size >= million; size /= 2 {
		for buffer := full.Adopt(untouched[:size]); buffer != nil; buffer = full.Adopt(untouched[:size]) {
			held = append(held, buffer)
		}
	}
	ok(t, increment.Apply(dst, x))
	if sums := rt.Explain(); chosen(rt) != gpu || !strings.Contains(sums[cpu].Failure, opencl.MemObjectAllocationFailure.Error()) {
		t.Errorf("with %d buffers held, the sums are %+v", len(held), sums)
	}
	expect(t, dst, slices.Repeat([]uint32{1}, million))
}

func TestAMistakeIsReportedWhenDevicesAreChosen(t *testing.T) {
	rt := openCPUAndGPU(t)
	x := NewVector(rt, []uint32{1})
	if _, is := errors.AsType[*FunctionError](NewMap[uint32, uint32]("x + nothing").Apply(x, x)); !is {
		t.Error("a mistake is no FunctionError")
	}
	if err := NewStencil("at(x, 2)", Radius(1), Nearest[uint32]()).Apply(x, x); err == nil || !strings.Contains(err.Error(), "outside its borders") {
		t.Errorf("got %v", err)
	}
	expect(t, x, []uint32{1})
}

// Random programs give the results of plain Go, wherever the learner and the pins send their calls.
func TestResultsDoNotDependOnTheDevice(t *testing.T) {
	rt := openWith(t, Options{Devices: twoDevices(t), ChooseDevice: true, Tuner: newTuner(t, t.TempDir(), lookup.Learn)})
	rt.devices[gpu].InPlace, rt.chooser.compileCost = false, 0
	for _, device := range rt.devices {
		device.Candidates = func(s *gen.Spec, d tune.Device) []gen.Config { return s.Candidates(d)[:1] }
	}
	mix, sum, prefixes := NewZip[uint32, uint32, uint32]("3*x + y + a[0]"), NewReduce[uint32]("x + y", 0), NewScan[uint32]("x + y", 0)
	edge := Nearest[uint32]()
	blur := NewStencil("at(x, -1) + at(x, 1)", Radius(1), edge)
	rapid.Check(t, func(t *rapid.T) {
		s := shape{rows: 1, columns: 1 + drawExtent(t, "length", 20_000)}
		want := [2][]uint32{drawValues[uint32](t, s.len()), drawValues[uint32](t, s.len())}
		v := [2]*Vector[uint32]{NewVector(rt, want[0]), NewVector(rt, want[1])}
		total, wantTotal := NewVector(rt, []uint32{0}), uint32(0)
		for range 30 {
			to, from := rapid.IntRange(0, 1).Draw(t, "to"), rapid.IntRange(0, 1).Draw(t, "from")
			next := slices.Clone(want[from])
			switch rapid.IntRange(0, 6).Draw(t, "step") {
			case 0:
				ok(t, mix.Apply(v[to], v[from], v[1-from], total))
				for i := range next {
					next[i] = 3*next[i] + want[1-from][i] + wantTotal
				}
			case 1:
				ok(t, prefixes.Inclusive(v[to], v[from]))
				for i := 1; i < len(next); i++ {
					next[i] += next[i-1]
				}
			case 2:
				ok(t, blur.Iterate(v[to], v[from], 2))
				for range 2 {
					next = neighbors(s, next, nil, edge, func(at func(dx, dy int) uint32, _, _ int) uint32 { return at(-1, 0) + at(1, 0) })
				}
			case 3:
				ok(t, v[to].Set(next))
			case 4:
				ok(t, sum.Into(total, v[from]))
				wantTotal, to = 0, from
				for _, value := range next {
					wantTotal += value
				}
			case 5:
				ok(t, v[from].Distribute(rapid.SampledFrom([]Distribution{Block(), Block(), Single(cpu), Single(gpu), Copy()}).Draw(t, "pin")))
				to = from
			case 6:
				expect(t, v[from], next)
				to = from
			}
			want[to] = next
		}
		expect(t, v[0], want[0])
		expect(t, v[1], want[1])
	})
}

func TestChoosingLaunchesNothingAheadAndStoresWhatItTimes(t *testing.T) {
	dir := t.TempDir()
	run := func(mode lookup.Mode, calls int) cltune.Sum {
		tuner := newTuner(t, dir, mode)
		rt := openWith(t, Options{Devices: twoDevices(t)[:1], ChooseDevice: true, Tuner: tuner})
		if rt.devices[0].Calls() != 0 {
			t.Error("Open launched a kernel")
		}
		x := NewVector(rt, make([]uint32, 1000))
		for range calls {
			ok(t, errors.Join(x.Set(make([]uint32, 1000)), increment.Apply(x, x)))
			must(x.Values())
		}
		ok(t, tuner.Flush())
		return rt.Explain()[0]
	}
	if sum := run(lookup.Frozen, 1); sum.Kernel.Source != lookup.Predicted || sum.Download.Source != lookup.Predicted {
		t.Errorf("with an empty database, the sum is %+v", sum)
	}
	run(lookup.Learn, 10)
	if sum := run(lookup.Frozen, 1); sum.Kernel.Source != lookup.Measured || sum.Download.Source != lookup.Measured {
		t.Errorf("in the next program, the sum is %+v", sum)
	}
}

func TestACPUCopiesNothing(t *testing.T) {
	rt := open(t)
	if rt.devices[0].Describe().Type != "cpu" {
		rt = openWith(t, Options{Devices: unlikeDevices(t)[:1]})
	}
	moved := 0
	rt.devices[0].Queue().Context().Observe(func(a opencl.Activity) { moved += a.Bytes })
	x := NewVector(rt, make([]uint32, million))
	memory := x.c.array
	ok(t, increment.Apply(x, x))
	if expect(t, x, slices.Repeat([]uint32{1}, million)); moved != 0 || memory.OnHost() {
		t.Errorf("the driver moved %d bytes", moved)
	}
}
