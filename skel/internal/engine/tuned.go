package engine

import (
	"errors"
	"fmt"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Call is a skeleton with its extra arguments: scalars and buffers.
type Call struct {
	Spec   *gen.Spec
	Extras []any
}

// A run is one call under one configuration, which may take several launches.
type run struct {
	Call
	gen.Config
	build  *build
	device *Device
	timed  bool
	events []opencl.Event
}

// tuned queues body's launches under the tuner's choice, and under its next
// choices while they do not build or are refused. Only body's last launch may
// write to the caller's buffers.
func (d *Device) tuned(call Call, dataset tune.Dataset, body func(*run) error) error {
	p, err := d.program(call.Spec)
	if err != nil {
		return err
	}
	d.tracker.Poll()
	for range p.configs {
		choice := p.site.Choose(dataset)
		r := run{Call: call, device: d, timed: choice.ShouldTime() || d.Meter != nil && p.isNew(dataset)}
		extents := dataset.Extents()
		r.Config = call.Spec.ForGrid(p.configs[max(choice.Index(), 0)], extents[0], extents[1])
		if r.build, err = p.build(d.context, r.Config); err == nil {
			err = body(&r)
		}
		if err == nil && r.timed {
			d.tracker.Track(p.site, choice, r.events...)
		}
		for _, event := range r.events {
			event.Release()
		}
		if err == nil {
			d.calls++
			return d.queue.Flush() // so that several devices work at once
		}
		if !errors.Is(err, tune.Compile) && !errors.Is(err, tune.Refused) {
			return err
		}
		p.site.Record(choice, 0, err)
	}
	return fmt.Errorf("no configuration runs on %s: %w", d.info.Name, err)
}

// launch queues a kernel over a grid of elements. The extras follow args.
func (r *run) launch(kernel *opencl.Kernel, grid tune.Size, args ...any) error {
	err := kernel.SetArgs(append(args, r.Extras...)...)
	if err != nil {
		return err
	}
	r.device.busy = true
	items := opencl.Range{Global: r.Spec.Global(r.Config, grid), Local: r.Spec.Local(r.Config)}
	if r.timed {
		var event opencl.Event
		event, err = r.device.queue.Launch(kernel, items)
		r.events = append(r.events, event)
	} else {
		err = r.device.queue.Enqueue(kernel, items)
	}
	if opencl.IsRefusal(err) {
		return fmt.Errorf("%w: %w", tune.Refused, err)
	}
	return err
}
