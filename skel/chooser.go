package skel

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/cltune"
	"github.com/tunedb/tunedb/skel/internal/array"
	"github.com/tunedb/tunedb/skel/internal/engine"
	"github.com/tunedb/tunedb/skel/internal/gen"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A chooser describes a runtime's calls and containers to a [cltune.Mapper].
type chooser struct {
	mapper      *cltune.Mapper
	devices     []*engine.Device
	tasks       map[string][]*task // by function, which is much quicker to hash than a whole spec
	compileCost time.Duration
	downloading *cltune.Chain // of the container whose values the program is asking for
	// Room that each call uses again.
	contents []*content
	inputs   []cltune.Input
	places   []int
}

// A task is a skeleton on all devices.
type task struct {
	*cltune.Task
	spec gen.Spec
}

func newChooser(tuner *lookup.Tuner, devices []*engine.Device) (_ *chooser, err error) {
	ch := &chooser{devices: devices, tasks: map[string][]*task{}, compileCost: engine.CompileCost}
	targets := make([]cltune.Target, len(devices))
	for i, device := range devices {
		targets[i] = cltune.Target{Device: device.Describe(), InPlace: device.InPlace}
	}
	if ch.mapper, err = cltune.NewMapper(tuner, targets...); err != nil {
		return nil, err
	}
	for i, device := range devices {
		device.Meter = meter{ch, i}
	}
	return ch, nil
}

// Explain returns the sums by which the device of the latest call was chosen, which
// print as a table. It is nil unless [Options].ChooseDevice is set and a call has been made.
func (rt *Runtime) Explain() cltune.Sums {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.chooser == nil {
		return nil
	}
	return rt.chooser.mapper.Explain()
}

// run calls launch with the layout of the best device, and then of the others while they fail.
func (ch *chooser) run(c *call, j job, launch func(array.Layout) error) error {
	task, err := ch.task(&c.spec)
	if err != nil {
		return err
	}
	chain := ch.describeInputs(c, j)
	described := cltune.Call{Dataset: j.dataset, Inputs: ch.inputs, Result: j.out.array.Bytes(), Chain: chain, Following: j.following}
	_, err = task.Run(described, func(device int) error {
		err := launch(array.Whole(j.shape.units(), ch.devices[device]))
		if err == nil {
			return nil
		}
		if _, isMistake := errors.AsType[*gen.Mistake](err); isMistake {
			return fmt.Errorf("%w: %w", tune.Compile, err) // another device may have what the function needs
		}
		return err
	})
	if err == nil {
		for _, input := range ch.contents {
			input.chain = chain
		}
		j.out.chain = chain
	}
	clear(ch.contents) // they must not outlive their containers
	return err
}

func (ch *chooser) task(spec *gen.Spec) (*task, error) {
	for _, t := range ch.tasks[spec.Function] {
		if t.spec == *spec {
			return t, nil
		}
	}
	sites, err := ch.sitesOf(spec)
	if err != nil {
		return nil, err
	}
	t := &task{spec: *spec}
	if t.Task, err = ch.mapper.PrepareSites(sites); err == nil {
		ch.tasks[spec.Function] = append(ch.tasks[spec.Function], t)
	}
	return t, err
}

func (ch *chooser) sitesOf(spec *gen.Spec) (sites cltune.Sites, err error) {
	sites = cltune.Sites{Each: make([]*lookup.Site, len(ch.devices)), Compile: ch.compileCost}
	for i, device := range ch.devices {
		if sites.Each[i], err = device.Site(spec); err != nil {
			return sites, err
		}
	}
	sites.Work, err = spec.Work()
	return sites, err
}

// describeInputs says where the call's containers lie, and returns its chain: that
// of the largest, which a small table that many calls share should not decide.
func (ch *chooser) describeInputs(c *call, j job) (chain *cltune.Chain) {
	ch.contents, ch.inputs, ch.places = ch.contents[:0], ch.inputs[:0], ch.places[:0]
	largest := 0
	for _, in := range append([]*content{j.x, j.y}, c.containers...) {
		if in == nil || in.array == nil || slices.Contains(ch.contents, in) {
			continue
		}
		ch.contents = append(ch.contents, in)
		input := cltune.Input{Bytes: in.array.Bytes(), On: ch.placesOf(in.array), Reused: in.chain != nil}
		if input.Bytes > largest || input.Bytes == largest && chain == nil {
			largest, chain = input.Bytes, in.chain
		}
		if len(input.On) > 0 { // else it is zeros, which any device makes for itself
			ch.inputs = append(ch.inputs, input)
		}
	}
	if chain == nil {
		chain = &cltune.Chain{}
	}
	return chain
}

func (ch *chooser) placesOf(a *array.Array) []int {
	first := len(ch.places)
	if a.OnHost() {
		ch.places = append(ch.places, cltune.Host)
	}
	for i, device := range ch.devices {
		if a.HeldBy(device) {
			ch.places = append(ch.places, i)
		}
	}
	return ch.places[first:]
}

// A meter passes one device's transfers and waits through the mapper.
type meter struct {
	*chooser
	device int
}

func (m meter) Upload(bytes int, move func() error) error {
	return m.mapper.Upload(m.device, bytes, move)
}

func (m meter) Download(bytes int, move func() error) error {
	return m.mapper.Download(m.device, bytes, m.downloading, move)
}

func (m meter) Wait(wait func() error) error { return m.mapper.Wait(m.device, wait) }
