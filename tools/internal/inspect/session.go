package inspect

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tunedb/tunedb/internal/clc/cpp"
	"github.com/tunedb/tunedb/internal/clc/instrument"
	"github.com/tunedb/tunedb/internal/clc/syntax"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A session is a kernel and its instrumented twin on a device, with their arguments.
type session struct {
	queue                  *opencl.Queue
	original, instrumented *opencl.Kernel
	program                *instrument.Program
	args                   *measure.Arguments
	launched               opencl.Range
	local, groups          [3]int // 1 in dimensions that are not used
	owned                  []interface{ Release() }
}

func newSession(q *opencl.Queue, l measure.Launch, local tune.Size) (_ *session, err error) {
	s := &session{queue: q}
	defer func() {
		if err != nil {
			s.release()
		}
	}()
	// The original is built first, so that faults in it get the driver's message.
	params, err := l.Params(q.Context(), tune.Config{})
	if err != nil {
		return nil, err
	}
	if s.original, err = s.build(l.Kernel.Source, l.Options(tune.Config{}), l.Kernel.Name); err != nil {
		return nil, err
	}
	plan, err := measure.NewPlan(l, params)
	if err != nil {
		return nil, err
	}
	config, err := s.setRange(plan, l.Grid.Dims(), local)
	if err != nil {
		return nil, err
	}
	if err := s.instrument(l.Kernel); err != nil {
		return nil, fmt.Errorf("cannot instrument kernel %s: %w", l.Kernel.Name, err)
	}
	s.args = plan.Bind(q)
	s.owned = append(s.owned, s.args)
	for _, k := range []*opencl.Kernel{s.original, s.instrumented} {
		if err := s.args.Set(k, config); err != nil {
			return nil, err
		}
	}
	for i, b := range s.program.Buffers {
		if b.Param >= 0 {
			if s.program.Buffers[i].Bytes, err = s.args.Bytes(b.Param, config); err != nil {
				return nil, err
			}
		}
	}
	return s, s.checkLimits()
}

func (s *session) release() {
	for _, object := range s.owned {
		object.Release()
	}
}

func (s *session) build(source, options, name string) (*opencl.Kernel, error) {
	program, err := s.queue.Context().Build(source, options)
	if err != nil {
		return nil, err
	}
	defer program.Release()
	k, err := program.Kernel(name)
	if err == nil {
		s.owned = append(s.owned, k)
	}
	return k, err
}

func (s *session) setRange(plan *measure.Plan, dims int, local tune.Size) (config tune.Config, err error) {
	for d, extent := range local {
		switch {
		case d >= dims && extent > 1:
			return config, fmt.Errorf("the work-group size %v has more dimensions than the dataset", local)
		case d < max(local.Dims(), 1) && (extent < 1 || extent > tune.MaxLocalExtent):
			return config, fmt.Errorf("the work-group size %v needs extents from 1 to %d", local, tune.MaxLocalExtent)
		}
		s.local[d] = max(extent, 1)
	}
	config = tune.Local(s.local[:dims]...)
	if s.launched, err = plan.Range(config); err != nil {
		return config, err
	}
	for d, extent := range s.launched.Global {
		if s.groups[d] = max(extent, 1) / s.local[d]; max(extent, 1)%s.local[d] != 0 {
			return config, fmt.Errorf("the work-group size %v does not divide the grid %v; if the kernel checks its bounds, give --padded",
				local, s.launched.Global)
		}
	}
	if tune.Size(s.groups).Items() > math.MaxInt32 {
		return config, fmt.Errorf("the launch has more than %d work-groups", math.MaxInt32)
	}
	return config, nil
}

func (s *session) instrument(k tune.Kernel) error {
	options := strings.Join(cpp.ParseOptions(k.Options).Others, " ")
	macros, err := measure.DriverMacros(s.queue, k)
	if err != nil {
		return err
	}
	parsed, err := syntax.ParseKernel(k, macros)
	if err != nil {
		return err
	}
	entry, err := parsed.Entry(k.Name)
	if err != nil {
		return err
	}
	if s.program, err = instrument.Rewrite(parsed, entry); err != nil {
		return err
	}
	// The compiler's warnings would be about generated code, which the user has not seen.
	s.instrumented, err = s.build(s.program.Source, strings.ReplaceAll(options, "-Werror", "")+" -w", k.Name)
	return err
}

// checkLimits refuses what some drivers answer with a crash.
func (s *session) checkLimits() error {
	device := s.queue.Device().Describe()
	k, err := s.instrumented.Describe(s.queue.Device())
	switch size := tune.Size(s.local); {
	case err != nil:
		return err
	case size.Items() > device.MaxWorkGroupSize:
		return fmt.Errorf("the work-group size %v is above the device's limit of %d work-items", s.launched.Local, device.MaxWorkGroupSize)
	case !k.RequiredSize.IsZero() && k.RequiredSize != size && k.RequiredSize != s.launched.Local:
		return fmt.Errorf("kernel %s requires the work-group size %v", k.Name, k.RequiredSize)
	case k.LocalMemBytes > device.LocalMemBytes:
		return fmt.Errorf("with instrumentation the kernel needs %d bytes of local memory, and the device has %d", k.LocalMemBytes, device.LocalMemBytes)
	}
	return nil
}

// launch runs the instrumented kernel from the first contents of its buffers. It
// records up to stride records of each work-item of the given groups.
func (s *session) launch(groups []uint32, stride int) (control, []uint64, error) {
	words := newControl(s.program, groups, stride)
	trace := make([]uint64, instrument.TraceStart+2*len(groups)*tune.Size(s.local).Items()*(stride+1))
	onDevice, err := opencl.BufferOf(s.queue.Context(), words)
	if err != nil {
		return nil, nil, err
	}
	defer onDevice.Release()
	traceOnDevice, err := opencl.BufferOf(s.queue.Context(), trace)
	if err != nil {
		return nil, nil, err
	}
	defer traceOnDevice.Release()
	k := s.instrumented
	if err := errors.Join(k.SetArg(s.program.Params, onDevice), k.SetArg(s.program.Params+1, traceOnDevice), s.args.Reset()); err != nil {
		return nil, nil, err
	}
	if err := s.queue.Enqueue(k, s.launched); opencl.IsRefusal(err) {
		return nil, nil, fmt.Errorf("the driver refuses the instrumented kernel at the size %v; it may accept a smaller one: %w", s.launched.Local, err)
	} else if err != nil {
		return nil, nil, err
	}
	return words, trace, errors.Join(onDevice.Read(s.queue, 0, words), traceOnDevice.Read(s.queue, 0, trace))
}
