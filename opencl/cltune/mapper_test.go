package cltune

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	onCPU, onGPU = 0, 1
	elements     = 1 << 22
	arrayBytes   = 4 * elements

	mappedSource = `
__kernel void light(__global float *x) { x[get_global_id(0)] += 1; }
__kernel void loop(__global float *x, int steps) {
	float v = x[get_global_id(0)];
	for (int i = 0; i < steps; i++) v = v * v + 1;
	x[get_global_id(0)] = v;
}`
)

var cpuAndGPU = []Target{
	{tune.Device{Name: "cpu", Type: "cpu", ComputeUnits: 8, ClockMHz: 3000}, true},
	{tune.Device{Name: "gpu", Type: "gpu", ComputeUnits: 100, ClockMHz: 2000}, false},
}

func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A simulated is a task whose kernel takes given times, over one array that stays where it last was.
type simulated struct {
	*Task
	sites []*lookup.Site
	times [2]time.Duration
}

func simulate(m *Mapper, kernel string, compile time.Duration, times ...time.Duration) *simulated {
	s := &simulated{times: [2]time.Duration(times)}
	for _, target := range cpuAndGPU {
		s.sites = append(s.sites, value(m.tuner.Prepare(target.Device, tune.Kernel{Name: kernel, Source: mappedSource}, lookup.Candidates(tune.Local(64)))))
	}
	s.Task = value(m.PrepareSites(Sites{Each: s.sites, Compile: compile}))
	return s
}

// call runs the task on an array that lies on a device or the host, and returns where it lies then.
func (s *simulated) call(from int, chain *Chain) int {
	call := Call{Dataset: tune.Grid(elements), Inputs: []Input{{arrayBytes, []int{from}, from != Host}}, Result: arrayBytes, Chain: chain}
	return value(s.Run(call, func(device int) error {
		s.sites[device].Record(s.sites[device].Best(call.Dataset), s.times[device], nil)
		return nil
	}))
}

func newMapper(t *testing.T, dir string) *Mapper { return value(NewMapper(open(t, dir), cpuAndGPU...)) }

func TestTheFirstChoiceComesFromFeaturesAndProperties(t *testing.T) {
	m := newMapper(t, t.TempDir())
	for _, test := range []struct {
		kernel              string
		steps               float64
		from, follow, wants int
	}{
		{"light", 0, Host, 0, onCPU}, {"light", 0, onGPU, 0, onGPU}, {"light", 0, Host, 50, onGPU},
		{"loop", 1, Host, 0, onCPU}, {"loop", 1000, Host, 0, onGPU},
	} {
		sums := value(simulate(m, test.kernel, 0, 0, 0).Explain(Call{
			Dataset: tune.Grid(elements), Args: []float64{0, test.steps}, Following: test.follow,
			Inputs: []Input{{Bytes: arrayBytes, On: []int{test.from}}}, Result: arrayBytes,
		}))
		s := sums[test.wants]
		if !s.Chosen || s.Kernel.Source != lookup.Predicted || s.Total != s.Upload.Time+s.Launch.Time+s.Kernel.Time+s.Download.Time+s.Later {
			t.Errorf("%+v:\n%v", test, sums)
		}
	}
}

func TestTimingsTakeOverAndAreRemembered(t *testing.T) {
	dir := t.TempDir()
	m := newMapper(t, dir)
	// The CPU is far slower than it looks, and the GPU's bus far faster.
	task := simulate(m, "light", 0, 2*time.Millisecond, 50*time.Microsecond)
	var devices []int
	for range 20 {
		device := task.call(Host, nil)
		if devices = append(devices, device); device == onGPU {
			m.devices[onGPU].upload.record(arrayBytes, 200*time.Microsecond)
			m.devices[onGPU].download.record(arrayBytes, 200*time.Microsecond)
		}
	}
	if devices[0] != onCPU || slices.Contains(devices[10:], onCPU) {
		t.Errorf("the calls went to %v", devices)
	}
	check(t, m.tuner.Flush())

	next := simulate(newMapper(t, dir), "light", 0, 0, 0)
	for size, source := range map[int]lookup.Source{1: lookup.Measured, 4: lookup.Similar} {
		sums := value(next.Explain(Call{Dataset: tune.Grid(size * elements), Inputs: []Input{{Bytes: size * arrayBytes}}, Result: size * arrayBytes}))
		s, want := sums[onGPU], time.Duration(size)*200*time.Microsecond
		if !s.Chosen || s.Upload.Source != source || s.Kernel.Source != source || (s.Upload.Time-want).Abs() > want/10 {
			t.Errorf("at %d times the size, the next program has\n%v", size, sums)
		}
	}
}

func TestAHopelessDeviceIsNeverTried(t *testing.T) {
	task := simulate(newMapper(t, t.TempDir()), "loop", 0, time.Second, 10*time.Microsecond)
	task.work = func(tune.Dataset) (float64, float64) { return 1e11, 0 }
	for i := range 300 {
		if task.call(Host, nil) != onGPU {
			t.Fatalf("call %d:\n%v", i, task.mapper.Explain())
		}
	}
}

// Whatever two kernels take, a chain of them in turn settles, and ends on a device that is about the best.
func TestAChainDoesNotBounce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		m := newMapper(t, t.TempDir())
		draw := func() time.Duration { return time.Duration(20+random.IntN(500)) * time.Microsecond }
		tasks := []*simulated{simulate(m, "light", 0, draw(), draw()), simulate(m, "loop", 0, draw(), draw())}
		var chain Chain
		place, moves := Host, 0
		for i := range 1000 {
			device := tasks[i%2].call(place, &chain)
			if device != place && place != Host {
				moves++
			}
			place = device
		}
		pair := func(device int) time.Duration { return tasks[0].times[device] + tasks[1].times[device] }
		if moves > 5 || pair(place) > pair(1-place)*3/2 {
			t.Errorf("with %v and %v, it moved %d times and ended on %d", tasks[0].times, tasks[1].times, moves, place)
		}
	}
}

// Calls of a settled chain share their sums, which must not hide a change.
func TestASettledChainStillAnswersToChanges(t *testing.T) {
	for calls := 200; calls < 208; calls++ {
		task := simulate(newMapper(t, t.TempDir()), "light", 0, time.Millisecond, 10*time.Microsecond)
		var chain Chain
		place := Host
		for range calls {
			place = task.call(place, &chain)
		}
		if sums := task.mapper.Explain(); place != onGPU || !sums[onGPU].Chosen || sums[onCPU].Chosen {
			t.Fatalf("after %d calls:\n%v", calls, sums)
		}
		switch calls % 3 {
		case 0:
			_ = task.mapper.Wait(onGPU, func() error { return opencl.OutOfResources })
			place = task.call(place, &chain)
		case 1:
			place = value(task.Run(Call{Dataset: tune.Grid(elements), Inputs: []Input{{Bytes: 8 * arrayBytes}}, Result: arrayBytes, Chain: &chain}, func(int) error { return nil }))
		case 2:
			task.times[onGPU] = 5 * time.Millisecond
			for range 100 {
				place = task.call(place, &chain)
			}
		}
		if place != onCPU {
			t.Errorf("after %d calls and change %d:\n%v", calls, calls%3, task.mapper.Explain())
		}
	}
}

func TestASecondCompileMustBeRepaid(t *testing.T) {
	const compile, gain = 300 * time.Millisecond, 10 * time.Millisecond
	task := simulate(newMapper(t, t.TempDir()), "light", compile, gain, time.Microsecond)
	calls := 0
	for calls < 1000 && task.call(Host, nil) == onCPU {
		calls++
	}
	if least := int(compile / gain / 2); calls < least || calls > 6*least {
		t.Errorf("it compiled for the GPU after %d calls", calls)
	}
}

func TestAFailingDeviceGivesWayAndIsRetried(t *testing.T) {
	task := simulate(newMapper(t, t.TempDir()), "light", 0, 0, 0)
	failure, attempts := error(opencl.MemObjectAllocationFailure), 0
	run := func(n int) (int, error) {
		return task.Run(Call{Dataset: tune.Grid(n), Inputs: []Input{{Bytes: 4 * n, On: []int{onGPU}}}}, func(device int) error {
			if device == onCPU || n < elements {
				return nil
			}
			attempts++
			return failure
		})
	}
	for range 100 {
		if device := value(run(elements)); device != onCPU {
			t.Fatalf("it ran on %d", device)
		}
	}
	if attempts < 2 || attempts > 5 {
		t.Errorf("100 calls made %d attempts on the failing device", attempts)
	}
	if value(run(elements/4)) != onGPU {
		t.Error("a smaller call avoids the device too")
	}
	failure = nil
	for range 200 {
		value(run(elements))
	}
	if value(run(elements)) != onGPU {
		t.Error("the device is avoided for good")
	}
	failure = errors.New("the host's own")
	if _, err := run(elements); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	everywhere := func(device int) error { return fmt.Errorf("device %d: %w", device, tune.Compile) }
	if _, err := task.Run(Call{Dataset: tune.Grid(elements), Inputs: []Input{{Bytes: arrayBytes}}, Result: arrayBytes}, everywhere); err == nil || !strings.HasPrefix(err.Error(), "device 0") {
		t.Errorf("got %v", err)
	}

	failure = nil
	value(run(elements))
	if err := task.mapper.Wait(onGPU, func() error { return opencl.OutOfResources }); err == nil || value(run(elements)) != onCPU {
		t.Errorf("after a failure at the wait, which gave %v:\n%v", err, task.mapper.Explain())
	}
}

func TestBadCallsOfAMapper(t *testing.T) {
	m := newMapper(t, t.TempDir())
	task, foreign := simulate(m, "light", 0, 1, 1), &Chain{}
	simulate(newMapper(t, t.TempDir()), "light", 0, 1, 1).call(Host, foreign)
	second := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"from 1 to 63 devices": second(NewMapper(m.tuner)),
		"device 0: ":           second(NewMapper(m.tuner, Target{})),
		"has it on 1":          second(m.PrepareSites(Sites{Each: task.sites[:1]})),
		"a kernel is nil":      second(m.Prepare(nil, nil)),
		"input 0 has -1 bytes": second(task.Explain(Call{Inputs: []Input{{Bytes: -1}}})),
		"no device 2":          second(task.Explain(Call{Inputs: []Input{{On: []int{2}}}})),
		"may be negative":      second(task.Run(Call{Result: -1}, nil)),
		"another mapper":       second(task.Run(Call{Chain: foreign}, nil)),
		"no device -1":         m.Upload(Host, 1, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Two queues of the test device stand for two devices.
func TestAHostWithItsOwnKernel(t *testing.T) {
	const n, calls = 256, 40
	tuner := open(t, t.TempDir())
	var hosts []*host
	var targets []Target
	for range 2 {
		hosts = append(hosts, newHost(t, NewQueue(tuner, cltest.Queue(t)), n, Site(lookup.Candidates(tune.Local(64)))))
		targets = append(targets, Target{Device: cltest.Device(t).Describe()})
	}
	m := value(NewMapper(tuner, targets...))
	task := value(m.Prepare(hosts[0].Kernel, hosts[1].Kernel))
	for i := range uint32(calls) {
		data := slices.Repeat([]uint32{i}, n)
		device := value(task.Run(Call{Dataset: tune.Grid(n), Inputs: []Input{{Bytes: 4 * n}}, Result: 4 * n}, func(device int) error {
			h := hosts[device]
			if err := m.Upload(device, 4*n, func() error { return h.x.Write(h.queue.queue, 0, data) }); err != nil {
				return err
			}
			_, err := h.Launch(h.dataset)
			return err
		}))
		h := hosts[device]
		check(t, m.Wait(device, h.queue.Finish))
		check(t, m.Download(device, 4*n, nil, func() error { return h.x.Read(h.queue.queue, 0, data) }))
		if !slices.Equal(data, slices.Repeat([]uint32{2 * i}, n)) {
			t.Fatalf("call %d gave %v", i, data[:4])
		}
	}
	if sums := m.Explain(); !slices.ContainsFunc(sums, func(s Sum) bool {
		return s.Upload.Source == lookup.Measured && s.Kernel.Source == lookup.Measured && s.Download.Source == lookup.Measured
	}) {
		t.Errorf("after %d calls:\n%v", calls, sums)
	}
}

func TestABurstGivesTheCostOfLaunching(t *testing.T) {
	const launch, kernel = 2 * time.Millisecond, 50 * time.Microsecond
	m := newMapper(t, t.TempDir())
	task := simulate(m, "light", 0, kernel, time.Second)
	for range 10 {
		device := task.call(Host, nil)
		check(t, m.Wait(device, func() error { time.Sleep(launch); return nil }))
	}
	if got := m.Explain()[onCPU].Launch; got.Source != lookup.Measured || got.Time < launch-kernel {
		t.Errorf("a launch costs %+v, want at least %v", got, launch-kernel)
	}
}
