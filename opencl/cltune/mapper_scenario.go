package cltune

import (
	"maps"
	"slices"

	"github.com/tunedb/tunedb/internal/devicecost"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	// maxScenarios bounds a task's memory where its sizes never repeat.
	maxScenarios = 1024
	// neighbours is how many stored datasets on each side of a new one are read.
	neighbours = 2
)

// A scenario is a task with one dataset.
type scenario struct {
	task  *Task
	work  devicecost.Work
	on    []scenarioDevice
	calls int
	// callsInRow counts the calls that have gone to the same device as the last.
	callsInRow, device int
	openings           map[uint64]*opening // by where the inputs lie
}

type scenarioDevice struct {
	launch  tune.Launch
	busy    float64 // the scenario's place on the task's curve
	timings int     // stored ones, and calls since
}

// launchOn returns the site that times a call on a device, and the launch that it is there.
func (d *taskDevice) launchOn(call *Call) (*lookup.Site, tune.Launch) {
	if d.kernel != nil {
		return d.kernel.Site(), d.kernel.launchOver(call.Dataset)
	}
	return d.site, tune.Launch{Dataset: call.Dataset, Args: call.Args}
}

func (d *taskDevice) currentSite() *lookup.Site {
	if d.kernel != nil {
		return d.kernel.Site()
	}
	return d.site
}

// scenarioOf returns a call's scenario, with the task's curves up to date for it.
func (t *Task) scenarioOf(call *Call) *scenario {
	site, launch := t.on[0].launchOn(call)
	s := t.latest
	if s == nil || !s.isFor(launch) {
		s = t.findScenario(call, site.BestFor(launch).Dataset())
	}
	if t.latest != nil && t.latest != s {
		t.latest.followLearner() // its last call was timed after it was weighed
	}
	if t.latest != s || s.asksLearner() {
		s.followLearner()
	}
	t.latest = s
	return s
}

// isFor takes the launch on the first device.
func (s *scenario) isFor(launch tune.Launch) bool {
	return launch.Dataset == s.on[0].launch.Dataset && slices.Equal(launch.Args, s.on[0].launch.Args)
}

// asksLearner reports whether the next call is to take up new times. Asking costs
// a tenth of a small call, and times change little once there are many.
func (s *scenario) asksLearner() bool {
	const manyCalls, askOneIn = 16, 8
	return s.callsInRow < manyCalls || s.calls%askOneIn == 0
}

func (t *Task) findScenario(call *Call, dataset tune.Dataset) *scenario {
	s := t.scenarios[dataset]
	if s == nil {
		if len(t.scenarios) == maxScenarios {
			clear(t.scenarios)
		}
		s = t.newScenario(call, dataset)
		t.scenarios[dataset] = s
	}
	return s
}

func (t *Task) newScenario(call *Call, dataset tune.Dataset) *scenario {
	s := &scenario{task: t, on: make([]scenarioDevice, len(t.on)), openings: map[uint64]*opening{}}
	db := t.mapper.tuner.DB()
	for i, d := range t.mapper.devices {
		site, launch := t.on[i].launchOn(call)
		launch.Args = slices.Clone(launch.Args)
		var x lookup.Explanation // slow, and so only asked for where it is needed
		if t.latest == nil || t.work == nil {
			x = site.ExplainFor(launch)
		}
		if t.latest == nil {
			t.on[i].stored = storedPairs(db, d.Device, x.Kernel, x.KernelID)
		}
		s.work = t.workOf(call.Dataset, x.Features)
		s.on[i] = scenarioDevice{launch: launch, busy: d.model.Busy(s.work)}
		for _, pair := range t.on[i].stored {
			for _, stored := range storedNear(db, pair, dataset, neighbours) {
				if stored.dataset == dataset {
					s.on[i].timings += stored.timings
				} else if differInSizeOnly(stored.dataset, dataset) {
					t.on[i].curve.Set(d.model.Busy(t.workOf(stored.dataset, x.Features)), float64(stored.time), stored.timings)
				}
			}
		}
		if len(x.Ranking) > 0 { // it knows of timings that have not reached the disk
			s.on[i].timings = max(s.on[i].timings, x.Ranking[0].Timings)
		}
	}
	return s
}

func (t *Task) workOf(dataset tune.Dataset, features map[string]float64) (w devicecost.Work) {
	if t.work == nil {
		return devicecost.ItemWork(features).Times(float64(dataset.Extents().Items()))
	}
	operations, bytes := t.work(dataset)
	if operations >= 0 && bytes >= 0 { // and not NaN
		w = devicecost.Work{Operations: operations, Bytes: bytes}
	}
	return w
}

func differInSizeOnly(a, b tune.Dataset) bool {
	return a.Dims() == b.Dims() && a.Tag() == b.Tag() && a.Types() == b.Types() && maps.Equal(a.Features(), b.Features())
}

// followLearner puts the learner's times for the scenario on the task's curves.
func (s *scenario) followLearner() {
	for i := range s.on {
		on, d := &s.on[i], &s.task.on[i]
		if typical := d.currentSite().BestFor(on.launch).Time(); typical > 0 {
			d.curve.Set(on.busy, float64(typical), on.timings)
		}
	}
}

// kernelTime returns the kernel's expected time on a device.
func (s *scenario) kernelTime(device int) Term {
	return termOf(s.task.on[device].curve.At(s.on[device].busy))
}
