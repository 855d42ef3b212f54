package cltune

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Task is one kernel that can run on each of a mapper's devices.
type Task struct {
	mapper    *Mapper
	on        []taskDevice
	work      func(tune.Dataset) (operations, bytes float64)
	scenarios map[tune.Dataset]*scenario
	latest    *scenario
	weighed   weighing   // by the latest call that was made
	steady    steadyCall // what that call was, if it was steady
	calls     int
	hasRun    bool // on any device
}

// A taskDevice is a task's state on one device.
type taskDevice struct {
	kernel *Kernel      // nil if the host launches for itself
	site   *lookup.Site // nil if there is a kernel, whose site may change
	curve  devicecost.Curve
	stored []tunedb.Pair // as of the first call
	// compile is what a first call here costs, less what calls elsewhere have lost by avoiding it.
	compile time.Duration
	hasRun  bool
	rest    rest
}

// Prepare returns the task of one kernel, given as it was prepared on each device
// in turn. Set the kernels' scalar arguments before each call, since they bear on its work.
func (m *Mapper) Prepare(kernels ...*Kernel) (*Task, error) {
	if slices.Contains(kernels, nil) {
		return nil, errors.New("a kernel is nil")
	}
	t, err := m.newTask(len(kernels))
	if err != nil {
		return nil, err
	}
	for i, kernel := range kernels {
		t.on[i].kernel, t.on[i].compile = kernel, SwitchCost(m.devices[i].Device)
	}
	return t, nil
}

// Sites describes a task that the host launches and records for itself.
type Sites struct {
	// Each holds the kernel's site on each device.
	Each []*lookup.Site
	// Compile is how long the first call on a device stalls. Once the task has run
	// on one device, it goes to another only for a gain that repays this.
	Compile time.Duration
	// Work, if set, gives the simple operations that a call does and the bytes that
	// it reads and writes. Without it they come from the source, with one work-item
	// for each point of the dataset.
	Work func(tune.Dataset) (operations, bytes float64)
}

// PrepareSites is [Mapper.Prepare] for a host that launches for itself, on any binding.
func (m *Mapper) PrepareSites(sites Sites) (*Task, error) {
	if slices.Contains(sites.Each, nil) {
		return nil, errors.New("a site is nil")
	}
	t, err := m.newTask(len(sites.Each))
	if err != nil {
		return nil, err
	}
	t.work = sites.Work
	for i, site := range sites.Each {
		t.on[i].site, t.on[i].compile = site, max(sites.Compile, 0)
	}
	return t, nil
}

func (m *Mapper) newTask(devices int) (*Task, error) {
	if devices != len(m.devices) {
		return nil, fmt.Errorf("a task needs its kernel on each of the mapper's %d devices, and has it on %d", len(m.devices), devices)
	}
	t := &Task{mapper: m, on: make([]taskDevice, devices), scenarios: map[tune.Dataset]*scenario{}}
	for i, d := range m.devices {
		t.on[i].curve.Line = d.model.Kernel
	}
	return t, nil
}

// Host stands for the host's memory in [Input].On.
const Host = -1

// An Input is data that a call reads.
type Input struct {
	Bytes int
	// On lists the devices that hold it now, and [Host] if the host does. If it is
	// empty, only the host does.
	On []int
	// Reused says that an earlier call of the chain read or wrote it, so that it
	// would not have to move had the chain run elsewhere.
	Reused bool
}

// A Call is one launch of a task, with the data that it needs.
type Call struct {
	Dataset tune.Dataset
	// Args are as in [tune.Launch], for a task of sites.
	Args   []float64
	Inputs []Input
	// Result is the bytes that must come back to the host: after this call, or at
	// the end of its chain.
	Result int
	// Chain joins calls that work on the same data. It is nil for one that stands alone.
	Chain *Chain
	// Following is the number of calls like this one that are known to come next in its chain.
	Following int
}

func (t *Task) check(c *Call) error {
	m := t.mapper
	if c.Result < 0 || c.Following < 0 {
		return fmt.Errorf("a call has a result of %d bytes and %d following calls; neither may be negative", c.Result, c.Following)
	}
	if c.Chain != nil && c.Chain.mapper != nil && c.Chain.mapper != m {
		return errors.New("the chain belongs to another mapper")
	}
	for i, input := range c.Inputs {
		if input.Bytes < 0 {
			return fmt.Errorf("input %d has %d bytes", i, input.Bytes)
		}
		for _, device := range input.On {
			if device != Host && m.checkDevice(device) != nil {
				return fmt.Errorf("input %d: %w", i, m.checkDevice(device))
			}
		}
	}
	if t.latest != nil && c.Dataset == t.latest.on[0].launch.Dataset {
		return nil
	}
	return c.Dataset.Validate()
}

// Explain returns the sums that [Task.Run] would choose by. It launches nothing.
func (t *Task) Explain(call Call) (Sums, error) {
	if err := t.check(&call); err != nil {
		return nil, err
	}
	w := t.weigh(&call, nil)
	w.sums[w.sums.cheapest()].Chosen = true
	return w.sums, nil
}

// Run chooses a device and calls run, which uploads what that device lacks and
// launches the kernel once. It returns the device on which run succeeded.
//
// If run's error wraps an [opencl.Status] or a [tune.Failure], the next best device
// gets the call, so run must then have left the inputs intact. Later calls of that
// size or more avoid the device for a while. If all fail, the error is the first's.
// Run must not be called from within run.
func (t *Task) Run(call Call, run func(device int) error) (int, error) {
	m := t.mapper
	m.call = call // so that it is not copied to the heap
	if err := t.check(&m.call); err != nil {
		return 0, err
	}
	w := &t.weighed
	if steady := steadyCallOf(&m.call); steady.chain == nil || steady != t.steady || !t.mayReuseSums(&m.call) {
		*w, t.steady = t.weigh(&m.call, w.sums), steady
	}
	m.last = w.sums
	t.calls++
	var first error
	for range m.devices {
		device := w.sums.cheapest()
		sum := &w.sums[device]
		m.burst.calling(m.devices[device], sum.Kernel)
		err := run(device)
		if err == nil {
			m.burst.called()
			t.ran(w, device)
			return device, nil
		}
		m.burst.device, t.steady = nil, steadyCall{}
		if sum.Failure = err.Error(); !isDeviceFailure(err) {
			return device, err
		}
		first = cmp.Or(first, err)
	}
	return 0, first
}

func isDeviceFailure(err error) bool {
	if err == nil {
		return false
	}
	_, isStatus := errors.AsType[opencl.Status](err)
	_, isFailure := errors.AsType[tune.Failure](err)
	return isStatus || isFailure
}

// ran notes that a call has been queued on a device. Only now are the devices that
// failed it blamed: a call that fails everywhere says nothing of any.
func (t *Task) ran(w *weighing, device int) {
	s := w.scenario
	w.sums[device].Chosen = true
	for i := range w.sums {
		if w.sums[i].Failure != "" {
			t.on[i].rest.fail(t.calls, s.work.Bytes)
		}
	}
	if d := t.mapper.devices[device]; d.running == nil {
		// The host has waited since any earlier call, so one that failed late is known.
		t.on[device].rest.succeed(t.calls, s.work.Bytes)
	}
	w.settle(device)
	t.hasRun, t.on[device].hasRun = true, true
	t.mapper.devices[device].running = s
	s.on[device].timings++
	if s.calls++; s.device != device {
		s.device, s.callsInRow = device, 0
	}
	s.callsInRow++
}

// A rest keeps a task's calls from a device that has failed one.
type rest struct {
	failures  int
	until     int     // the task's count of calls
	fromBytes float64 // smaller calls may still fit the device's memory
}

// A rest is shortestRest calls at first, and doubles with each failure in a row.
const (
	shortestRest = 8
	mostDoubling = 10
)

func (r *rest) applies(calls int, bytes float64) bool { return calls < r.until && bytes >= r.fromBytes }

func (r *rest) fail(calls int, bytes float64) {
	*r = rest{r.failures + 1, calls + shortestRest<<min(r.failures, mostDoubling), bytes}
}

func (r *rest) succeed(calls int, bytes float64) {
	if bytes >= r.fromBytes && calls > r.until+shortestRest {
		r.failures = 0
	}
}
