package engine

import (
	"errors"
	"fmt"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Device is an OpenCL device with a context and a queue of its own, so that
// devices of different platforms can work together.
type Device struct {
	// Candidates gives the configurations that the tuner chooses among.
	Candidates func(*gen.Spec, tune.Device) []gen.Config
	// InPlace says that the device's buffers are host memory; see [Device.Adopt].
	InPlace bool
	// Meter, if set, is given the device's waits, and its transfers while it is idle.
	Meter Meter

	info     tune.Device
	largest  int64 // the bytes of a buffer
	calls    int   // that have been queued whole
	busy     bool  // commands may be under way
	context  *opencl.Context
	queue    *opencl.Queue
	tuner    *lookup.Tuner
	tracker  *cltune.Queue
	programs map[gen.Spec]*program
	pool     pool
	fault    fault
}

// Open returns a device whose launches the tuner chooses.
func Open(device *opencl.Device, tuner *lookup.Tuner) (*Device, error) {
	context, err := opencl.NewContext(device)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", device.Name(), err)
	}
	queue, err := context.NewQueue(device)
	if err != nil {
		context.Release()
		return nil, fmt.Errorf("opening %s: %w", device.Name(), err)
	}
	d := &Device{
		Candidates: (*gen.Spec).Candidates,
		info:       device.Describe(), largest: device.MaxBufferBytes(), context: context, queue: queue, tuner: tuner,
		tracker:  cltune.NewQueue(tuner, queue),
		programs: map[gen.Spec]*program{},
		pool:     pool{live: map[*Buffer]backing{}},
	}
	d.InPlace = d.worksInPlace()
	openDevices.Store(d, nil)
	return d, nil
}

// Describe returns the device's identity and limits.
func (d *Device) Describe() tune.Device { return d.info }

// Calls returns the number of skeleton calls that have been queued whole. One that
// fails before that has not written to its output.
func (d *Device) Calls() int { return d.calls }

// Queue returns the device's only queue.
func (d *Device) Queue() *opencl.Queue { return d.queue }

// Wait waits for all launches, records their times, and reports what went wrong in them.
func (d *Device) Wait() error {
	return errors.Join(d.finish(), d.checkFault())
}

// finish is Wait without the stencils' faults, which are no failure of the device.
func (d *Device) finish() (err error) {
	switch {
	case !d.busy:
	case d.Meter != nil:
		err = d.Meter.Wait(d.tracker.Finish)
	default:
		err = d.tracker.Finish()
	}
	d.busy, d.pool.retired, d.pool.retiredBytes = false, nil, 0
	return err
}

// Close waits, and releases everything, buffers in use included.
func (d *Device) Close() error {
	err := d.Wait()
	for _, p := range d.programs {
		p.release()
	}
	for buffer := range d.pool.live {
		buffer.Release()
	}
	d.queue.Release()
	d.context.Release()
	d.programs, d.pool = nil, pool{}
	openDevices.Delete(d)
	return err
}
