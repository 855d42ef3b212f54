package skel

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/skel/internal/engine"
)

// ErrClosed is the error of any use of a closed [Runtime] or its containers.
var ErrClosed = errors.New("skel: the runtime is closed")

// Options configure a [Runtime]. The zero value is ready to use.
type Options struct {
	// Devices are the devices to run on. With none, it is the first GPU, or
	// else the first device; or with ChooseDevice, all that can be opened.
	Devices []*opencl.Device
	// ChooseDevice runs each call whole on the device that is expected to be
	// fastest, transfers included, in place of splitting it among the devices.
	// [Single] and [Copy] still say where a container's calls run.
	ChooseDevice bool
	// Speeds are the devices' relative speeds, by which blocks are split. With
	// none, Open measures them.
	Speeds []float64
	// Tuner chooses the launches, and stays open after Close. With none, the
	// runtime opens the default database.
	Tuner *lookup.Tuner
}

// A Runtime is a set of devices with their memory and compiled programs.
type Runtime struct {
	shares   []float64     // of a block distribution, summing to 1
	ownTuner *lookup.Tuner // nil if it is the caller's

	mu      sync.Mutex       // guards the devices and the containers' contents
	devices []*engine.Device // nil once closed
	chooser *chooser         // nil unless it chooses a device for each call
}

// Open returns a runtime, which the caller closes.
func Open(o Options) (*Runtime, error) {
	rt := &Runtime{}
	if err := rt.open(o); err != nil {
		return nil, fmt.Errorf("skel: %w", errors.Join(err, rt.release()))
	}
	return rt, nil
}

func (rt *Runtime) open(o Options) (err error) {
	if o.ChooseDevice && len(o.Speeds) > 0 {
		return errors.New("a runtime that chooses devices splits nothing, and takes no speeds")
	}
	named := len(o.Devices) > 0
	if !named {
		if o.Devices, err = defaultDevices(o.ChooseDevice); err != nil {
			return err
		}
	}
	if slices.Contains(o.Devices, nil) {
		return errors.New("a device is nil")
	}
	if o.Tuner == nil {
		if o.Tuner, err = lookup.Open(""); err != nil {
			return err
		}
		rt.ownTuner = o.Tuner
	}
	for _, device := range o.Devices {
		opened, failure := engine.Open(device, o.Tuner)
		if err = errors.Join(err, failure); failure == nil {
			rt.devices = append(rt.devices, opened)
		}
	}
	if err != nil && (named || len(rt.devices) == 0) {
		return err
	}
	if o.ChooseDevice {
		rt.shares = make([]float64, len(rt.devices))
		rt.shares[0] = 1
		rt.chooser, err = newChooser(o.Tuner, rt.devices)
		return err
	}
	if len(o.Speeds) == 0 {
		if o.Speeds, err = measure(rt.devices); err != nil {
			return err
		}
	}
	if len(o.Speeds) != len(o.Devices) {
		return fmt.Errorf("there are %d speeds for %d devices", len(o.Speeds), len(o.Devices))
	}
	rt.shares, err = sharesOf(o.Speeds)
	return err
}

func defaultDevices(all bool) ([]*opencl.Device, error) {
	if all {
		return opencl.Devices()
	}
	device, err := opencl.Select("")
	return []*opencl.Device{device}, err
}

func measure(devices []*engine.Device) (speeds []float64, err error) {
	if len(devices) == 1 {
		return []float64{1}, nil
	}
	speeds = make([]float64, len(devices))
	for i, device := range devices {
		if speeds[i], err = device.Speed(); err != nil {
			return nil, fmt.Errorf("measuring device %d: %w", i, err)
		}
	}
	return speeds, nil
}

func sharesOf(speeds []float64) ([]float64, error) {
	sum := 0.0
	for _, speed := range speeds {
		if sum += speed; speed <= 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, fmt.Errorf("the speed %v is not a positive, finite number", speed)
		}
	}
	shares := make([]float64, len(speeds))
	for i, speed := range speeds {
		shares[i] = speed / sum
	}
	return shares, nil
}

// Shares returns the part of a block distribution that each device gets.
// It means nothing for a runtime that chooses devices.
func (rt *Runtime) Shares() []float64 { return slices.Clone(rt.shares) }

// Wait waits until all queued work has ended, and reports any failure in it.
func (rt *Runtime) Wait() error { return rt.locked("Wait", rt.wait) }

func (rt *Runtime) wait() (err error) {
	for _, device := range rt.devices {
		err = errors.Join(err, device.Wait())
	}
	return err
}

// Close waits for queued work, and frees the devices' memory and programs. If
// the runtime opened the database, Close saves what was learned.
func (rt *Runtime) Close() error {
	if err := rt.locked("Close", rt.release); !errors.Is(err, ErrClosed) {
		return err
	}
	return nil
}

func (rt *Runtime) release() (err error) {
	for _, device := range rt.devices {
		err = errors.Join(err, device.Close())
	}
	rt.devices = nil
	if rt.ownTuner != nil {
		err = errors.Join(err, rt.ownTuner.Close())
	}
	return err
}

// locked calls f with the runtime to itself, and names the operation in its error.
func (rt *Runtime) locked(operation string, f func() error) error {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.devices == nil {
		return ErrClosed
	}
	return failed(operation, f())
}

func failed(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("skel: %s: %w", operation, err)
}
