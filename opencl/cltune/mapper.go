package cltune

import (
	"fmt"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Mapper chooses the device for each call of a kernel, with the transfers that
// the call would need. [Mapper.Prepare] makes a [Task] of one kernel built on every
// device, and [Task.Run] chooses and calls the host back.
//
// The host does its own transfers and waits. Passing them through [Mapper.Upload],
// [Mapper.Download] and [Mapper.Wait] times them, so that the database learns each
// device's transfer rates and the cost of its launches.
//
// Devices are known by their index in [NewMapper]. Only one goroutine at a time may
// use a mapper, its tasks and its chains.
type Mapper struct {
	tuner   *lookup.Tuner
	devices []*mappedDevice
	burst   burst
	call    Call // the latest, and its sums
	last    Sums
}

// A Target is a device that a [Mapper] may choose.
type Target struct {
	Device tune.Device
	// InPlace says that the device works on the host's memory, as a CPU does through
	// [opencl.BufferOver]. Nothing is uploaded to it, and a download is a plain copy.
	InPlace bool
}

type mappedDevice struct {
	Target
	model                    devicecost.Model
	upload, download, launch *overhead
	bursts                   int       // that began on it
	running                  *scenario // of the latest call, until the host has waited for it
}

// maxTargets lets one word hold a set of devices and the host.
const maxTargets = 63

// NewMapper returns a mapper over the given devices. It launches nothing.
func NewMapper(tuner *lookup.Tuner, targets ...Target) (*Mapper, error) {
	if len(targets) == 0 || len(targets) > maxTargets {
		return nil, fmt.Errorf("a mapper takes from 1 to %d devices, not %d", maxTargets, len(targets))
	}
	m := &Mapper{tuner: tuner}
	for _, target := range targets {
		d := &mappedDevice{Target: target, model: devicecost.Predict(target.Device)}
		download, line := downloadKernel, d.model.Transfer
		if d.InPlace {
			download, line = copyKernel, devicecost.HostCopy
		}
		var errs [3]error
		d.upload, errs[0] = openOverhead(tuner, d.Device, uploadKernel, d.model.Transfer)
		d.download, errs[1] = openOverhead(tuner, d.Device, download, line)
		d.launch, errs[2] = openOverhead(tuner, d.Device, launchKernel, d.model.Launch)
		for _, err := range errs {
			if err != nil {
				return nil, fmt.Errorf("device %d: %w", len(m.devices), err)
			}
		}
		m.devices = append(m.devices, d)
	}
	return m, nil
}

// Explain returns the sums behind the latest [Task.Run], or nil before the first.
func (m *Mapper) Explain() Sums { return slices.Clone(m.last) }

func (m *Mapper) checkDevice(device int) error {
	if device < 0 || device >= len(m.devices) {
		return fmt.Errorf("there is no device %d among the mapper's %d", device, len(m.devices))
	}
	return nil
}

// Upload calls move, which copies bytes to a device and waits until they are there.
func (m *Mapper) Upload(device, bytes int, move func() error) error {
	if err := m.checkDevice(device); err != nil {
		return err
	}
	return m.transfer(m.devices[device], m.devices[device].upload, bytes, move)
}

// Download calls move, which copies bytes from a device and waits until they are
// back. Call [Mapper.Wait] first, or the copy cannot be timed. If the bytes are a
// result of a chain, pass it, so that their cost counts in its choices; else nil.
func (m *Mapper) Download(device, bytes int, chain *Chain, move func() error) error {
	if err := m.checkDevice(device); err != nil {
		return err
	}
	err := m.transfer(m.devices[device], m.devices[device].download, bytes, move)
	if err == nil && chain != nil && chain.mapper == m {
		chain.downloaded(bytes)
	}
	return err
}

func (m *Mapper) transfer(d *mappedDevice, o *overhead, bytes int, move func() error) error {
	defer m.burst.transferred(bytes)
	if d.running != nil || !o.wantsTiming(bytes) { // on a busy device, the time would include a kernel's
		return move()
	}
	start := time.Now()
	err := move()
	if err == nil {
		o.record(bytes, time.Since(start))
	}
	return err
}

// Wait calls wait, which waits until a device has ended its work, as [Queue.Finish]
// does. If the device has failed, the task that last ran on it avoids it for a while.
func (m *Mapper) Wait(device int, wait func() error) error {
	if err := m.checkDevice(device); err != nil {
		return err
	}
	d := m.devices[device]
	m.burst.resume()
	err := wait()
	if calls, elapsed, ok := m.burst.end(d); ok && err == nil {
		d.launch.record(calls, elapsed)
	}
	if s := d.running; s != nil && isDeviceFailure(err) {
		s.task.on[device].rest.fail(s.task.calls, s.work.Bytes)
	}
	d.running = nil
	return err
}
