package cltune

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// Launch queues the kernel once over a dataset's extents, after the given
// events, and returns the choice that the driver accepted. An empty dataset
// launches nothing. For a dataset that it has seen, it does not allocate.
func (k *Kernel) Launch(dataset tune.Dataset, after ...opencl.Event) (lookup.Choice, error) {
	choice, _, err := k.launch(dataset, after, false)
	return choice, err
}

// LaunchEvent is Launch for a host that needs the launch's event, and releases it.
func (k *Kernel) LaunchEvent(dataset tune.Dataset, after ...opencl.Event) (lookup.Choice, opencl.Event, error) {
	return k.launch(dataset, after, true)
}

func (k *Kernel) launch(dataset tune.Dataset, after []opencl.Event, wantEvent bool) (lookup.Choice, opencl.Event, error) {
	if dataset.Dims() == 0 {
		return lookup.Choice{}, opencl.Event{}, fmt.Errorf("kernel %s: dataset %q has no extents to launch over", k.kernel.Name(), dataset.Name())
	}
	if dataset.Empty() {
		return lookup.Choice{}, opencl.Event{}, dataset.Validate()
	}
	if k.timer != k.queue.Timer() {
		if err := k.prepareSite(); err != nil {
			return lookup.Choice{}, opencl.Event{}, err
		}
	}
	var refused []tune.Config
	var refusal error
	for {
		choice, timed := k.choose(dataset)
		if refusal != nil && slices.Contains(refused, choice.Config()) {
			return choice, opencl.Event{}, fmt.Errorf("kernel %s: the driver refused all %d work-group sizes: %w", k.kernel.Name(), len(refused), refusal)
		}
		event, err := k.enqueue(choice, after, timed, wantEvent)
		if err == nil {
			return choice, event, nil
		}
		// The site tells whether the refusals were the fault of the sizes or of the device.
		if !opencl.IsRefusal(err) || errors.Is(err, opencl.OutOfResources) && len(refused) >= maxOutOfResources {
			return choice, opencl.Event{}, fmt.Errorf("kernel %s: %w", k.kernel.Name(), err)
		}
		k.site.Record(choice, 0, tune.Refused)
		refused, refusal = append(refused, choice.Config()), err
	}
}

// maxOutOfResources bounds the sizes that one launch tries on a device that has no resources left.
const maxOutOfResources = 32

// choose returns what to launch, and whether to time it.
func (k *Kernel) choose(dataset tune.Dataset) (lookup.Choice, bool) {
	if k.queue.backlog.Load() == maxPending {
		if k.queue.Poll(); k.queue.backlog.Load() == maxPending {
			return k.site.BestFor(k.launchOver(dataset)), false // a trial's time would be lost
		}
	}
	choice := k.site.ChooseFor(k.launchOver(dataset))
	return choice, choice.ShouldTime()
}

func (k *Kernel) enqueue(choice lookup.Choice, after []opencl.Event, timed, wantEvent bool) (opencl.Event, error) {
	if choice != k.last {
		k.last, k.lastRange = choice, opencl.Range{Global: choice.Global(), Local: choice.Local()}
	}
	q, r := k.queue.queue, k.lastRange
	for _, arg := range k.localArgs {
		if r.Local.IsZero() {
			return opencl.Event{}, errNoSize
		}
		if err := k.kernel.SetLocal(arg.index, arg.bytesFor(r.Local)); err != nil {
			return opencl.Event{}, err
		}
	}
	if !timed && !wantEvent {
		return opencl.Event{}, q.Enqueue(k.kernel, r, after...)
	}
	var event opencl.Event
	var err error
	if timed && k.timer == tune.Wall {
		event, err = k.launchByWallClock(choice, r, after)
	} else if event, err = q.Launch(k.kernel, r, after...); err == nil && timed {
		k.queue.Track(k.site, choice, event)
	}
	if err != nil || !wantEvent {
		event.Release()
		return opencl.Event{}, err
	}
	return event, nil
}

var errNoSize = errors.New("no work-group size is left for which its __local arguments fit")

// launchByWallClock lets earlier work end first, so that it does not count.
func (k *Kernel) launchByWallClock(choice lookup.Choice, r opencl.Range, after []opencl.Event) (opencl.Event, error) {
	// Errors of commands that ran are flattened, lest one be taken for a refusal and run again.
	if err := errors.Join(opencl.Wait(after...), k.queue.queue.Finish()); err != nil {
		return opencl.Event{}, fmt.Errorf("an earlier command failed with %s", err.Error())
	}
	start := time.Now()
	event, err := k.queue.queue.Launch(k.kernel, r)
	if err != nil {
		return event, err
	}
	if err := event.Wait(); err != nil {
		return event, fmt.Errorf("the launch ended with %s", err.Error())
	}
	k.site.Record(choice, time.Since(start), nil)
	return event, nil
}
