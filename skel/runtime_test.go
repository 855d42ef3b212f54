package skel

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/skel/internal/gen"
)

func TestAFirstCallCompilesOnce(t *testing.T) {
	tuner := newTuner(t, t.TempDir(), lookup.Learn)
	rt := openWith(t, Options{Tuner: tuner})
	seen, x := watch(rt), NewVector(rt, make([]uint32, 1000))
	ok(t, increment.Apply(x, x))
	if counters := tuner.Counters(); seen[opencl.OpBuild] != 1 || counters.Predictions != 1 {
		t.Errorf("%d builds and the answers %+v, want one build and one prediction", seen[opencl.OpBuild], counters)
	}
}

func TestProgramsAreKept(t *testing.T) {
	rt := open(t)
	seen := watch(rt)
	for n := range 20 {
		x := NewVector(rt, make([]uint32, 1+n*n*n))
		ok(t, NewMap[uint32, uint32]("x + 1").Apply(x, x))
	}
	if seen[opencl.OpBuild] != 1 {
		t.Errorf("%d builds, want 1", seen[opencl.OpBuild])
	}
}

func TestTrialsRunOnceAndAreRemembered(t *testing.T) {
	const calls = 60
	dir := t.TempDir()
	run := func(mode lookup.Mode) lookup.Counters {
		tuner := newTuner(t, dir, mode)
		rt := openWith(t, Options{Tuner: tuner})
		x := NewVector(rt, make([]uint32, 10007))
		for range calls {
			ok(t, increment.Apply(x, x))
		}
		expect(t, x, slices.Repeat([]uint32{calls}, x.Len()))
		ok(t, tuner.Flush())
		return tuner.Counters()
	}
	if counters := run(lookup.Search); counters.Trials == 0 || counters.Written == 0 {
		t.Errorf("a search counts %+v", counters)
	}
	if counters := run(lookup.Frozen); counters.Hits != calls {
		t.Errorf("the next program counts %+v, want %d hits", counters, calls)
	}
}

func TestAConfigurationThatDoesNotBuildGivesWay(t *testing.T) {
	broken, sound := gen.Config{LocalX: 64, LocalY: 1, Vector: 5, Items: 1}, gen.Config{LocalX: 64, LocalY: 1, Vector: 1, Items: 1}
	x := NewVector(restrict(open(t), broken, sound), []uint32{1})
	ok(t, increment.Apply(x, x))
	expect(t, x, []uint32{2})

	x = NewVector(restrict(open(t), broken), []uint32{1})
	if err := increment.Apply(x, x); err == nil || !strings.Contains(err.Error(), "no configuration runs") {
		t.Errorf("got %v", err)
	}
}

func TestBlocksFollowTheSpeeds(t *testing.T) {
	rt := openWith(t, Options{Devices: twoDevices(t), Speeds: []float64{3, 1}})
	x := NewVector(rt, make([]uint32, 1000))
	var uploads []int
	for _, device := range rt.devices {
		device.InPlace = false
		device.Queue().Context().Observe(func(a opencl.Activity) {
			if a.Op == opencl.OpWrite {
				uploads = append(uploads, a.Bytes/4)
			}
		})
	}
	ok(t, increment.Apply(x, x))
	if !slices.Equal(uploads, []int{750, 250}) {
		t.Errorf("the devices got %v elements", uploads)
	}
}

func TestSpeedsAreMeasured(t *testing.T) {
	shares := openWith(t, Options{Devices: twoDevices(t)}).Shares()
	if len(shares) != 2 || min(shares[0], shares[1]) <= 0 || math.Abs(shares[0]+shares[1]-1) > 1e-9 {
		t.Errorf("the shares are %v", shares)
	}
}

func TestBadOptions(t *testing.T) {
	one := []*opencl.Device{cltest.Device(t)}
	for want, o := range map[string]Options{
		"a device is nil":      {Devices: []*opencl.Device{nil}},
		"2 speeds for 1":       {Devices: one, Speeds: []float64{1, 1}},
		"the speed 0 is not":   {Devices: one, Speeds: []float64{0}},
		"takes no speeds":      {Devices: one, Speeds: []float64{1}, ChooseDevice: true},
		"the speed NaN is not": {Devices: one, Speeds: []float64{math.NaN()}},
	} {
		if _, err := Open(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
