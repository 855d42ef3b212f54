package demo

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Live is a real device, with a frame and room for the result.
type Live struct {
	*opencl.Device
	context *opencl.Context
	queue   *opencl.Queue
	in, out *opencl.Buffer[float32]
}

// NewLive sets a device up. What it holds is freed by the end of the process.
func NewLive(device *opencl.Device) (d *Live, err error) {
	d = &Live{Device: device}
	if d.context, err = opencl.NewContext(device); err != nil {
		return nil, err
	}
	if d.queue, err = d.context.NewQueue(device); err != nil {
		return nil, err
	}
	pixels := make([]float32, width*height)
	for i := range pixels {
		pixels[i] = rand.Float32()
	}
	if d.in, err = opencl.BufferOf(d.context, pixels); err != nil {
		return nil, err
	}
	d.out, err = opencl.BufferOf(d.context, pixels)
	return d, err
}

type liveStage struct {
	queue      *opencl.Queue
	kernel     *opencl.Kernel
	tunedQueue *cltune.Queue
	tuned      *cltune.Kernel
}

func (d *Live) prepare(tuner *lookup.Tuner, k tune.Kernel) (stage, error) {
	program, err := d.context.Build(k.Source, "")
	if err != nil {
		return nil, err
	}
	defer program.Release()
	s := &liveStage{queue: d.queue, tunedQueue: cltune.NewQueue(tuner, d.queue)}
	if s.kernel, err = program.Kernel(k.Name); err != nil {
		return nil, err
	}
	if err = s.kernel.SetArgs(d.in, d.out, int32(width), int32(height)); err == nil {
		s.tuned, err = s.tunedQueue.Prepare(s.kernel, cltune.Padded())
	}
	return s, err
}

func (s *liveStage) frame() (lookup.Choice, error) {
	choice, err := s.tuned.Launch(Frame)
	return choice, cmp.Or(err, s.tunedQueue.Finish()) // as an application does before it shows a frame
}

func (s *liveStage) time(local tune.Size) (time.Duration, error) {
	start := time.Now()
	event, err := s.queue.Launch(s.kernel, opencl.Range{Global: Frame.Extents().RoundUp(local), Local: local})
	if opencl.IsRefusal(err) {
		return 0, tune.Refused
	}
	defer event.Release()
	if err = cmp.Or(err, event.Wait()); err != nil {
		return 0, err
	}
	wall := time.Since(start)
	elapsed, _ := event.Elapsed() // zero where the device has no timer
	return cmp.Or(elapsed, wall), nil
}

func (s *liveStage) close() { s.kernel.Release() }
