package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tunedb/tunedb/internal/clc/proof"
	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tools/internal/measure/worker"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// A Builder measures scenarios and stores the results.
type Builder struct {
	Tuner    *lookup.Tuner
	Worker   []string // the command that starts a worker process
	Shard    Shard
	Deadline time.Time // of the whole build; zero for none
	Observer Observer
}

// An Observer follows a build.
type Observer interface {
	// Progress says that done of total steps of a phase, "trying" or "racing", are over.
	Progress(phase string, done, total int)
	// Failed says why a candidate failed.
	Failed(c tune.Config, cause error)
	// Note says how outputs are compared or launches timed, where that is unusual.
	Note(text string)
}

// An Outcome is the state of one scenario after a run.
type Outcome struct {
	Device     string `json:"device"`
	Kernel     string `json:"kernel"`
	Dataset    string `json:"dataset"`
	Candidates int    `json:"candidates"` // of this shard
	Tried      int    `json:"tried"`      // in this run, for the first time
	Launches   int    `json:"launches"`   // of the search, warm-up included
	// OutOfTime says that a time budget ended the run, so that another would go on.
	OutOfTime bool        `json:"out_of_time,omitempty"`
	Reference tune.Config `json:"reference,omitzero"`
	// Standings rank the candidates that have a result, from this run or an earlier one.
	Standings []tune.Standing `json:"standings"`

	Scenario tune.Scenario `json:"-"`
	// Answer is what a host with these candidates is now told.
	Answer lookup.Choice `json:"-"`
}

// Winner returns the fastest candidate, and false if none has a time.
func (o *Outcome) Winner() (tune.Standing, bool) {
	if len(o.Standings) == 0 || o.Standings[0].Failure != "" {
		return tune.Standing{}, false
	}
	return o.Standings[0], true
}

// Run tunes one scenario of a job. What it measured is stored even if it fails.
func (b *Builder) Run(ctx context.Context, job *Job, device *opencl.Device, dataset tune.Dataset) (Outcome, error) {
	if !b.Deadline.IsZero() && time.Now().After(b.Deadline) {
		return Outcome{OutOfTime: true}, nil
	}
	launch := job.Launch
	launch.Grid = dataset.Extents()
	remove, err := launch.PlaceHeaders()
	if err != nil {
		return Outcome{}, err
	}
	defer remove()
	reference, err := job.referenceFor(launch)
	if err != nil {
		return Outcome{}, err
	}
	settings, err := job.Space.settings(launch.Grid)
	if err != nil {
		return Outcome{}, err
	} else if len(settings) == 0 {
		return Outcome{}, errors.New("no configuration meets the constraints")
	}
	options := worker.Options{Command: b.Worker, Device: device, Timeout: job.Timeout, Note: b.Observer.Note}
	w, err := worker.Start(ctx, options, launch, slices.Concat(reference.Panel, spread(settings)))
	if err != nil {
		return Outcome{}, err
	}
	defer w.Close()
	s := &search{Builder: b, job: job, worker: w, reference: reference, scenario: scenarioOf(job, device, dataset, w.Limits)}
	plan, err := measure.NewPlan(launch, w.Params)
	if err != nil {
		return Outcome{}, err
	}
	if s.all, err = job.Space.candidates(settings, launch.Grid, plan, tune.LimitsOf(s.scenario.Device, s.scenario.Kernel)); err != nil {
		return Outcome{}, err
	} else if len(s.all) == 0 {
		return Outcome{}, fmt.Errorf("no configuration meets the constraints and the limits of %s", device.Name())
	}
	if launch.HasOwn {
		s.trustOwn(launch, plan)
	}
	site, err := s.site(lookup.Frozen, s.all)
	if err != nil {
		return Outcome{}, err
	}
	s.launch = tune.Launch{Dataset: dataset, Args: plan.Numbers(site.Arguments()), Own: launch.Own, HasOwn: launch.HasOwn}
	s.scenario.Dataset = site.BestFor(s.launch).Dataset()
	return s.run(ctx)
}

// trustOwn makes a captured program's size a candidate, and its output the right
// one. Local memory of a fixed size was meant for that size, and a larger group
// may overrun it and still look right, so then only smaller ones remain.
func (s *search) trustOwn(launch measure.Launch, plan *measure.Plan) {
	if limits := tune.LimitsOf(s.scenario.Device, s.scenario.Kernel); limits.Check(launch.Own, launch.Grid) != nil {
		return
	}
	own := tune.Local(launch.Own[:launch.Grid.Dims()]...)
	if len(s.reference.Panel) == 0 {
		s.reference.Panel = []tune.Config{own}
	}
	if !launch.Own.IsZero() && !plan.UsesLocal() && proof.Of(launch.Kernel).UsesLocal {
		s.Observer.Note("its local memory has a fixed size, so no group larger than the program's " + own.String() + " is tried")
		s.all = slices.DeleteFunc(s.all, func(c tune.Config) bool {
			size, _ := c.Local()
			return size.IsZero() || size[0] > launch.Own[0] || size[1] > launch.Own[1] || size[2] > launch.Own[2]
		})
	}
	s.all = distinct(append(s.all, own))
}

// referenceFor completes the job's reference with what depends on the scenario.
func (j *Job) referenceFor(launch measure.Launch) (measure.Reference, error) {
	reference := j.Reference
	if reference.Kernel != nil && reference.Kernel.Dir == j.Launch.Dir && reference.Kernel.Kernel.Source == launch.Kernel.Source {
		reference.Kernel = &measure.Launch{Kernel: reference.Kernel.Kernel, Dir: launch.Dir}
	}
	reference.Panel = slices.Clone(reference.Panel)
	for i, c := range reference.Panel {
		var err error
		if reference.Panel[i], err = j.Space.withDerivedLocal(c, launch.Grid); err != nil {
			return reference, fmt.Errorf("reference: %w", err)
		}
	}
	return reference, nil
}

func scenarioOf(job *Job, device *opencl.Device, dataset tune.Dataset, built tune.Kernel) tune.Scenario {
	kernel := job.Launch.Kernel
	if job.ByName {
		kernel = tune.Kernel{Name: kernel.Name, Padded: kernel.Padded}
	}
	// Where defines vary, so do the limits, and the worker checks those of each build.
	if !job.Space.hasDefines() {
		kernel.MaxWorkGroupSize, kernel.RequiredSize, kernel.LocalMemBytes = built.MaxWorkGroupSize, built.RequiredSize, built.LocalMemBytes
	}
	return tune.Scenario{Device: device.Describe(), Kernel: kernel, Dataset: dataset}
}
